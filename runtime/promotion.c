/* torch.result_type: tensors outrank 0-d tensors, which outrank numbers, within a category. */
#include "tenon/tensor.h"

static int category(TnDtype dtype) {
    return tn_is_complex(dtype) ? 3 : tn_is_float(dtype) ? 2 : dtype != TN_BOOL;
}

/* The weaker side counts only if it is of a higher category. */
static TnDtype combine(TnDtype stronger, TnDtype weaker) {
    if (stronger == TN_NO_DTYPE)
        return weaker;
    if (weaker == TN_NO_DTYPE || category(weaker) <= category(stronger))
        return stronger;
    /* A float keeps its precision as it turns complex. */
    return tn_is_float(stronger) ? tn_promote_dtypes(stronger, TN_COMPLEX64) : weaker;
}

TnDtype tn_result_dtype(const TnTensor *const *tensors, size_t count) {
    TnDtype dimensioned = TN_NO_DTYPE, zero_dim = TN_NO_DTYPE, number = TN_NO_DTYPE;
    for (size_t i = 0; i < count; i++) {
        const TnTensor *tensor = tensors[i];
        if (!tensor)
            continue;
        TnDtype dtype = tensor->dtype;
        if (tensor->rank > 0)
            dimensioned = tn_promote_dtypes(dimensioned, dtype);
        else if (!tensor->is_number)
            zero_dim = tn_promote_dtypes(zero_dim, dtype);
        else
            number = tn_promote_dtypes(number, tn_is_float(dtype)     ? TN_FLOAT32
                                               : tn_is_complex(dtype) ? TN_COMPLEX64
                                                                      : dtype);
    }
    return combine(dimensioned, combine(zero_dim, number));
}
