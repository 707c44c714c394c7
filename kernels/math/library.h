/* The functions that come from SLEEF, or lane by lane from libm where there is none. */
#ifndef TENON_KERNELS_MATH_LIBRARY_H
#define TENON_KERNELS_MATH_LIBRARY_H

#include "runtime/simd/vector.h"

/* clang-format off */
#if TN_HAS_SLEEF && defined(TN_TARGET_avx512)
#define SLEEF_FLOAT32(name) Sleef_##name##f16_u10avx512f
#define SLEEF_FLOAT64(name) Sleef_##name##d8_u10avx512f
#elif TN_HAS_SLEEF && defined(TN_TARGET_avx2)
#define SLEEF_FLOAT32(name) Sleef_##name##f8_u10avx2
#define SLEEF_FLOAT64(name) Sleef_##name##d4_u10avx2
#elif TN_HAS_SLEEF && defined(TN_TARGET_neon)
#define SLEEF_FLOAT32(name) Sleef_##name##f4_u10advsimd
#define SLEEF_FLOAT64(name) Sleef_##name##d2_u10advsimd
#endif
/* clang-format on */

#ifndef SLEEF_FLOAT32
#define LIBRARY_CALL(name, x) vec_each(x, ELEM_LIBM(name))
#else
#include <sleef.h>
#if ELEM_IS_FLOAT32
#define LIBRARY_CALL(name, x) SLEEF_FLOAT32(name)(x)
#else
#define LIBRARY_CALL(name, x) SLEEF_FLOAT64(name)(x)
#endif
#endif

#endif
