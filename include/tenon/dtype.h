/* Element types and PyTorch's rules for mixing them. Everything here is pure and thread-safe. */
#ifndef TENON_DTYPE_H
#define TENON_DTYPE_H

#include "tenon/base.h"

TN_BEGIN_DECLS

/* Numbered as PyTorch's ScalarType. Halves are stored as uint16_t, a bool as a byte of 0 or 1. */
typedef enum TnDtype {
    TN_NO_DTYPE = -1,
    TN_UINT8 = 0,
    TN_INT8 = 1,
    TN_INT16 = 2,
    TN_INT32 = 3,
    TN_INT64 = 4,
    TN_FLOAT16 = 5,
    TN_FLOAT32 = 6,
    TN_FLOAT64 = 7,
    TN_COMPLEX64 = 9,
    TN_COMPLEX128 = 10,
    TN_BOOL = 11,
    TN_BFLOAT16 = 15,
    TN_UINT16 = 27, /* only quantized, cast and copied, so it is not among the integers below */
    TN_DTYPE_LIMIT = 32
} TnDtype;

/* A set of dtypes, one bit each. */
typedef uint32_t TnDtypeSet;

#define TN_ONLY(dtype) ((TnDtypeSet)1 << (dtype))
#define TN_INTEGER_DTYPES                                                                          \
    (TN_ONLY(TN_UINT8) | TN_ONLY(TN_INT8) | TN_ONLY(TN_INT16) | TN_ONLY(TN_INT32) |                \
     TN_ONLY(TN_INT64))
#define TN_HALF_DTYPES (TN_ONLY(TN_FLOAT16) | TN_ONLY(TN_BFLOAT16))
#define TN_FLOAT_DTYPES (TN_HALF_DTYPES | TN_ONLY(TN_FLOAT32) | TN_ONLY(TN_FLOAT64))
#define TN_COMPLEX_DTYPES (TN_ONLY(TN_COMPLEX64) | TN_ONLY(TN_COMPLEX128))
#define TN_REAL_DTYPES (TN_ONLY(TN_BOOL) | TN_INTEGER_DTYPES | TN_FLOAT_DTYPES)
#define TN_EVERY_DTYPE (TN_REAL_DTYPES | TN_COMPLEX_DTYPES | TN_ONLY(TN_UINT16))

/* Runs the statement that follows with `dtype` set to each member of `set`. */
#define TN_FOR_EACH_DTYPE(dtype, set)                                                              \
    for (TnDtype dtype = TN_UINT8; (dtype) < TN_DTYPE_LIMIT; (dtype) = (TnDtype)((dtype) + 1))     \
        if (tn_dtype_in(dtype, set))

/* False for TN_NO_DTYPE and for numbers that name no dtype. */
static inline bool tn_dtype_in(TnDtype dtype, TnDtypeSet set) {
    return (unsigned)dtype < TN_DTYPE_LIMIT && (set >> dtype & 1);
}

static inline bool tn_is_float(TnDtype dtype) {
    return tn_dtype_in(dtype, TN_FLOAT_DTYPES);
}
static inline bool tn_is_half(TnDtype dtype) {
    return tn_dtype_in(dtype, TN_HALF_DTYPES);
}
static inline bool tn_is_complex(TnDtype dtype) {
    return tn_dtype_in(dtype, TN_COMPLEX_DTYPES);
}

/* Bool is not an integer. */
static inline bool tn_is_integer(TnDtype dtype) {
    return tn_dtype_in(dtype, TN_INTEGER_DTYPES);
}

/* Bytes in one element. */
static inline size_t tn_dtype_size(TnDtype dtype) {
    static const uint8_t sizes[TN_DTYPE_LIMIT] = {1, 1, 2, 4, 8, 2, 4, 8, 0, 8, 16, 1, 0, 0,
                                                  0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0,  0, 0, 2};
    return sizes[(unsigned)dtype % TN_DTYPE_LIMIT];
}

/* The dtype of a complex number's parts; any other dtype is returned as it is. */
static inline TnDtype tn_real_dtype(TnDtype dtype) {
    return dtype == TN_COMPLEX64 ? TN_FLOAT32 : dtype == TN_COMPLEX128 ? TN_FLOAT64 : dtype;
}

/* "float32", or "unknown". Static storage. */
TN_API const char *tn_dtype_name(TnDtype dtype);

/* The dtype that tn_dtype_name() calls `name`, or TN_NO_DTYPE. */
TN_API TnDtype tn_dtype_named(const char *name);

/* torch.promote_types. TN_NO_DTYPE on either side gives the other. */
TN_API TnDtype tn_promote_dtypes(TnDtype a, TnDtype b);

/* The dtypes that torch.can_cast allows `from` to be written to. */
static inline TnDtypeSet tn_castable_dtypes(TnDtype from) {
    if (tn_is_float(from))
        return TN_FLOAT_DTYPES | TN_COMPLEX_DTYPES;
    if (tn_is_complex(from))
        return TN_COMPLEX_DTYPES;
    return from == TN_BOOL ? TN_EVERY_DTYPE : TN_EVERY_DTYPE & ~TN_ONLY(TN_BOOL);
}

TN_END_DECLS
#endif
