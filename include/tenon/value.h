/* Scalars, lists and the boxed values of a call. A value only borrows what it points to. */
#ifndef TENON_VALUE_H
#define TENON_VALUE_H

#include "tenon/dtype.h"

TN_BEGIN_DECLS

typedef struct TnTensor TnTensor;

/* Numbered as PyTorch's MemoryFormat. */
typedef enum TnMemoryFormat {
    TN_NO_FORMAT = -1,
    TN_CONTIGUOUS_FORMAT,
    TN_PRESERVE_FORMAT,
    TN_CHANNELS_LAST,
    TN_CHANNELS_LAST_3D
} TnMemoryFormat;

/* A ScalarType or a MemoryFormat is boxed as an int. */
typedef enum TnTag {
    TN_TAG_NONE,
    TN_TAG_BOOL,
    TN_TAG_INT,
    TN_TAG_FLOAT,
    TN_TAG_STRING,
    TN_TAG_TENSOR,
    TN_TAG_BOOL_LIST,
    TN_TAG_INT_LIST,
    TN_TAG_FLOAT_LIST,
    TN_TAG_TENSOR_LIST,
    TN_TAG_COUNT
} TnTag;

/* A bool, an int or a float; or none, where the schema says `Scalar?`. */
typedef struct TnScalar {
    TnTag tag;
    union {
        bool boolean;
        int64_t integer;
        double real;
    };
} TnScalar;

typedef struct TnBoolList {
    const bool *items;
    size_t count;
} TnBoolList;

typedef struct TnIntList {
    const int64_t *items;
    size_t count;
} TnIntList;

typedef struct TnFloatList {
    const double *items;
    size_t count;
} TnFloatList;

/* In a `Tensor?[]`, None is NULL. */
typedef struct TnTensorList {
    TnTensor *const *items;
    size_t count;
} TnTensorList;

typedef struct TnValue {
    TnTag tag;
    union {
        bool boolean;
        int64_t integer;
        double real;
        const char *string;
        TnTensor *tensor;
        TnBoolList bools;
        TnIntList ints;
        TnFloatList floats;
        TnTensorList tensors;
    };
} TnValue;

/* "int[]" and so on, as the schema language spells them. Static storage. */
TN_API const char *tn_tag_name(TnTag tag);

/* The literals below are C only. Lists last until the end of the enclosing block. */
#define TN_LIST(List, Item, ...)                                                                   \
    ((List){(Item[]){__VA_ARGS__}, sizeof((Item[]){__VA_ARGS__}) / sizeof(Item)})
#define TN_INTS(...) TN_LIST(TnIntList, int64_t, __VA_ARGS__)
#define TN_FLOATS(...) TN_LIST(TnFloatList, double, __VA_ARGS__)
#define TN_TENSORS(...) TN_LIST(TnTensorList, TnTensor *, __VA_ARGS__)
#define TN_NO_INTS ((TnIntList){NULL, 0})

/* clang-format off */
static inline TnScalar tn_no_scalar(void) { TnScalar s; s.tag = TN_TAG_NONE; s.integer = 0; return s; }
static inline TnScalar tn_bool(bool x) { TnScalar s = tn_no_scalar(); s.tag = TN_TAG_BOOL; s.boolean = x; return s; }
static inline TnScalar tn_int(int64_t x) { TnScalar s; s.tag = TN_TAG_INT; s.integer = x; return s; }
static inline TnScalar tn_float(double x) { TnScalar s; s.tag = TN_TAG_FLOAT; s.real = x; return s; }

/* Boxing. A NULL tensor or string is boxed as None. */
static inline TnValue tn_box_scalar(TnScalar x) { TnValue v; v.tag = x.tag; v.integer = x.integer; return v; }
static inline TnValue tn_box_none(void) { return tn_box_scalar(tn_no_scalar()); }
static inline TnValue tn_box_bool(bool x) { return tn_box_scalar(tn_bool(x)); }
static inline TnValue tn_box_int(int64_t x) { return tn_box_scalar(tn_int(x)); }
static inline TnValue tn_box_float(double x) { return tn_box_scalar(tn_float(x)); }
static inline TnValue tn_box_string(const char *x) { TnValue v; v.tag = x ? TN_TAG_STRING : TN_TAG_NONE; v.string = x; return v; }
static inline TnValue tn_box_tensor(const TnTensor *x) { TnValue v; v.tag = x ? TN_TAG_TENSOR : TN_TAG_NONE; v.tensor = (TnTensor *)x; return v; }
static inline TnValue tn_box_bools(TnBoolList x) { TnValue v; v.tag = TN_TAG_BOOL_LIST; v.bools = x; return v; }
static inline TnValue tn_box_ints(TnIntList x) { TnValue v; v.tag = TN_TAG_INT_LIST; v.ints = x; return v; }
static inline TnValue tn_box_floats(TnFloatList x) { TnValue v; v.tag = TN_TAG_FLOAT_LIST; v.floats = x; return v; }
static inline TnValue tn_box_tensors(TnTensorList x) { TnValue v; v.tag = TN_TAG_TENSOR_LIST; v.tensors = x; return v; }

/* Unboxing what is not a plain member. An optional gives NULL, or its TN_NO_ constant, for None. */
static inline TnScalar tn_unbox_scalar(const TnValue *v) { TnScalar s; s.tag = v->tag; s.integer = v->integer; return s; }
static inline TnTensor *tn_optional_tensor(const TnValue *v) { return v->tag == TN_TAG_NONE ? NULL : v->tensor; }
static inline const char *tn_optional_string(const TnValue *v) { return v->tag == TN_TAG_NONE ? NULL : v->string; }
static inline const bool *tn_optional_bool(const TnValue *v) { return v->tag == TN_TAG_NONE ? NULL : &v->boolean; }
static inline const int64_t *tn_optional_int(const TnValue *v) { return v->tag == TN_TAG_NONE ? NULL : &v->integer; }
static inline const double *tn_optional_float(const TnValue *v) { return v->tag == TN_TAG_NONE ? NULL : &v->real; }
static inline const TnBoolList *tn_optional_bools(const TnValue *v) { return v->tag == TN_TAG_NONE ? NULL : &v->bools; }
static inline const TnIntList *tn_optional_ints(const TnValue *v) { return v->tag == TN_TAG_NONE ? NULL : &v->ints; }
static inline const TnFloatList *tn_optional_floats(const TnValue *v) { return v->tag == TN_TAG_NONE ? NULL : &v->floats; }
static inline TnDtype tn_optional_dtype(const TnValue *v) { return v->tag == TN_TAG_NONE ? TN_NO_DTYPE : (TnDtype)v->integer; }
static inline TnMemoryFormat tn_optional_format(const TnValue *v) { return v->tag == TN_TAG_NONE ? TN_NO_FORMAT : (TnMemoryFormat)v->integer; }
/* clang-format on */

/* Bool, int64 or float64: the dtype that holds the scalar as it is. */
static inline TnDtype tn_scalar_dtype(TnScalar scalar) {
    return scalar.tag == TN_TAG_FLOAT ? TN_FLOAT64 : scalar.tag == TN_TAG_INT ? TN_INT64 : TN_BOOL;
}

static inline double tn_scalar_real(TnScalar scalar) {
    if (scalar.tag == TN_TAG_FLOAT)
        return scalar.real;
    return scalar.tag == TN_TAG_INT ? (double)scalar.integer : (double)scalar.boolean;
}

/* A float is truncated; NaN and what int64 cannot hold give INT64_MIN. */
TN_API int64_t tn_scalar_integer(TnScalar scalar);

/* Whether PyTorch would convert `scalar` to `dtype` without reporting an overflow. */
TN_API bool tn_scalar_fits(TnScalar scalar, TnDtype dtype);

/* Reads one element. A complex number gives its real part. */
TN_API TnScalar tn_scalar_load(TnDtype dtype, const void *element);

/* Writes one element, converting as a C cast would; halves round to nearest even. */
TN_API void tn_scalar_store(TnScalar scalar, TnDtype dtype, void *element);

TN_END_DECLS
#endif
