/* The element type that a loop is being compiled for. Editors and linters see float32. */
#ifndef TENON_RUNTIME_SIMD_ELEMENT_H
#define TENON_RUNTIME_SIMD_ELEMENT_H

#include <math.h>

#include "tenon/dtype.h"

#if defined(TN_ELEM_u8)
typedef uint8_t Elem, ElemBits;
#define ELEM_NAME u8
#define ELEM_BYTES 1
#define ELEM_DTYPE TN_UINT8
#define ELEM_LOWEST 0
#define ELEM_HIGHEST UINT8_MAX
#elif defined(TN_ELEM_u16)
typedef uint16_t Elem, ElemBits;
#define ELEM_NAME u16
#define ELEM_BYTES 2
#elif defined(TN_ELEM_u32)
typedef uint32_t Elem, ElemBits;
#define ELEM_NAME u32
#define ELEM_BYTES 4
#elif defined(TN_ELEM_u64)
typedef uint64_t Elem, ElemBits;
#define ELEM_NAME u64
#define ELEM_BYTES 8
#elif defined(TN_ELEM_i32)
typedef int32_t Elem;
typedef uint32_t ElemBits;
#define ELEM_NAME i32
#define ELEM_BYTES 4
#define ELEM_DTYPE TN_INT32
#define ELEM_LOWEST INT32_MIN
#define ELEM_HIGHEST INT32_MAX
#elif defined(TN_ELEM_i64)
typedef int64_t Elem;
typedef uint64_t ElemBits;
#define ELEM_NAME i64
#define ELEM_BYTES 8
#define ELEM_DTYPE TN_INT64
#define ELEM_LOWEST INT64_MIN
#define ELEM_HIGHEST INT64_MAX
#elif defined(TN_ELEM_f64)
typedef double Elem;
typedef uint64_t ElemBits;
#define ELEM_NAME f64
#define ELEM_BYTES 8
#define ELEM_DTYPE TN_FLOAT64
#define ELEM_IS_FLOAT 1
#define ELEM_LIBM(name) name
#else
typedef float Elem;
typedef uint32_t ElemBits;
#define ELEM_NAME f32
#define ELEM_BYTES 4
#define ELEM_DTYPE TN_FLOAT32
#define ELEM_IS_FLOAT 1
#define ELEM_IS_FLOAT32 1
#define ELEM_LIBM(name) name##f
#endif

#ifdef ELEM_IS_FLOAT
#define ELEM_LOWEST (-(Elem)INFINITY)
#define ELEM_HIGHEST ((Elem)INFINITY)
#else
#define ELEM_IS_FLOAT 0
#endif

/* For arithmetic on single elements. Integers wrap, which C promises only for unsigned types. */
#if ELEM_IS_FLOAT
typedef Elem Wrapping;
#else
typedef ElemBits Wrapping;
#endif

#ifndef ELEM_IS_FLOAT32
#define ELEM_IS_FLOAT32 0
#endif

#endif
