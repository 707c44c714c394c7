/* The names of dtypes, and promotion between two. */
#include "tenon/dtype.h"

#include <string.h>

static const char names[TN_DTYPE_LIMIT][sizeof "complex128"] = {
    [TN_BOOL] = "bool",       [TN_UINT8] = "uint8",         [TN_INT8] = "int8",
    [TN_INT16] = "int16",     [TN_INT32] = "int32",         [TN_INT64] = "int64",
    [TN_FLOAT16] = "float16", [TN_BFLOAT16] = "bfloat16",   [TN_FLOAT32] = "float32",
    [TN_FLOAT64] = "float64", [TN_COMPLEX64] = "complex64", [TN_COMPLEX128] = "complex128",
    [TN_UINT16] = "uint16",
};

const char *tn_dtype_name(TnDtype dtype) {
    return tn_dtype_in(dtype, TN_EVERY_DTYPE) ? names[dtype] : "unknown";
}

TnDtype tn_dtype_named(const char *name) {
    TN_FOR_EACH_DTYPE(dtype, TN_EVERY_DTYPE) {
        if (strcmp(name, names[dtype]) == 0)
            return dtype;
    }
    return TN_NO_DTYPE;
}

TnDtype tn_promote_dtypes(TnDtype a, TnDtype b) {
    if (a == b || b == TN_NO_DTYPE)
        return a;
    if (a == TN_NO_DTYPE || a == TN_BOOL)
        return b;
    if (b == TN_BOOL)
        return a;
    if (tn_is_complex(a) || tn_is_complex(b)) {
        bool wide = tn_real_dtype(a) == TN_FLOAT64 || tn_real_dtype(b) == TN_FLOAT64;
        return wide ? TN_COMPLEX128 : TN_COMPLEX64;
    }
    if (tn_is_float(a) != tn_is_float(b))
        return tn_is_float(a) ? a : b;
    if (a == TN_UINT16 || b == TN_UINT16) /* PyTorch has no rule for this */
        return a == TN_INT64 || b == TN_INT64 ? TN_INT64 : TN_INT32;
    /* uint8 and int8, like the two halves, cannot hold each other. */
    if (tn_dtype_size(a) == tn_dtype_size(b))
        return tn_is_float(a) ? TN_FLOAT32 : TN_INT16;
    return tn_dtype_size(a) > tn_dtype_size(b) ? a : b;
}
