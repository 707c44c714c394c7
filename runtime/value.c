/* Moving scalars into and out of elements. */
#include "tenon/value.h"

#include <float.h>
#include <math.h>

#include "runtime/half.h"

const char *tn_tag_name(TnTag tag) {
    static const char names[TN_TAG_COUNT][sizeof "Tensor[]"] = {
        "None", "bool", "int", "float", "str", "Tensor", "bool[]", "int[]", "float[]", "Tensor[]"};
    return (unsigned)tag < TN_TAG_COUNT ? names[tag] : "unknown";
}

int64_t tn_scalar_integer(TnScalar scalar) {
    if (scalar.tag != TN_TAG_FLOAT)
        return scalar.tag == TN_TAG_INT ? scalar.integer : scalar.boolean;
    return fabs(scalar.real) < 0x1p63 ? (int64_t)scalar.real : INT64_MIN;
}

bool tn_scalar_fits(TnScalar scalar, TnDtype dtype) {
    double value = tn_scalar_real(scalar);
    switch (tn_real_dtype(dtype)) {
    /* PyTorch lets a negative int wrap into uint8, so that a - b can be a + -1 * b. */
    case TN_UINT8: return value >= (scalar.tag == TN_TAG_INT ? -255 : 0) && value <= UINT8_MAX;
    case TN_INT8: return value >= INT8_MIN && value <= INT8_MAX;
    case TN_INT16: return value >= INT16_MIN && value <= INT16_MAX;
    case TN_UINT16:
        return value >= (scalar.tag == TN_TAG_INT ? -UINT16_MAX : 0) && value <= UINT16_MAX;
    case TN_INT32: return value >= INT32_MIN && value <= INT32_MAX;
    case TN_INT64: return fabs(value) <= 0x1p63;
    case TN_FLOAT16: return !isfinite(value) || fabs(value) <= 65504;
    case TN_BFLOAT16: return !isfinite(value) || fabs(value) <= 0x1.fep127;
    case TN_FLOAT32: return !isfinite(value) || fabs(value) <= FLT_MAX;
    default: return true;
    }
}

TnScalar tn_scalar_load(TnDtype dtype, const void *element) {
    switch (tn_real_dtype(dtype)) {
    case TN_BOOL: return tn_bool(*(const uint8_t *)element);
    case TN_UINT8: return tn_int(*(const uint8_t *)element);
    case TN_INT8: return tn_int(*(const int8_t *)element);
    case TN_INT16: return tn_int(*(const int16_t *)element);
    case TN_UINT16: return tn_int(*(const uint16_t *)element);
    case TN_INT32: return tn_int(*(const int32_t *)element);
    case TN_INT64: return tn_int(*(const int64_t *)element);
    case TN_FLOAT16: return tn_float(tn_float16_to_float(*(const uint16_t *)element));
    case TN_BFLOAT16: return tn_float(tn_bfloat16_to_float(*(const uint16_t *)element));
    case TN_FLOAT32: return tn_float(*(const float *)element);
    case TN_FLOAT64: return tn_float(*(const double *)element);
    default: return tn_no_scalar();
    }
}

void tn_scalar_store(TnScalar scalar, TnDtype dtype, void *element) {
    double real = tn_scalar_real(scalar);
    switch (dtype) {
    case TN_BOOL: *(uint8_t *)element = real != 0; break;
    case TN_UINT8:
    case TN_INT8: *(uint8_t *)element = (uint8_t)tn_scalar_integer(scalar); break;
    case TN_UINT16:
    case TN_INT16: *(int16_t *)element = (int16_t)tn_scalar_integer(scalar); break;
    case TN_INT32: *(int32_t *)element = (int32_t)tn_scalar_integer(scalar); break;
    case TN_INT64: *(int64_t *)element = tn_scalar_integer(scalar); break;
    case TN_FLOAT16: *(uint16_t *)element = tn_float_to_float16(tn_round_to_odd(real)); break;
    case TN_BFLOAT16: *(uint16_t *)element = tn_float_to_bfloat16(tn_round_to_odd(real)); break;
    case TN_FLOAT32: *(float *)element = (float)real; break;
    case TN_FLOAT64: *(double *)element = real; break;
    case TN_COMPLEX64: memcpy(element, (float[]){(float)real, 0}, 2 * sizeof(float)); break;
    case TN_COMPLEX128: memcpy(element, (double[]){real, 0}, 2 * sizeof(double)); break;
    default: break;
    }
}
