/* Casts into and out of the compute type. Compilers vectorise the plain loops well. */
#include "runtime/simd/stored.h"
#include "runtime/tile.h"

/* A float that an integer cannot hold gives what the CPU gives, as in PyTorch. */
#define CPU_DEFINED __attribute__((no_sanitize("float-cast-overflow")))

/* Floats reach uint8 through a wider integer, so that negative ones wrap. */
#ifdef TN_ELEM_u8
typedef int32_t FromFloat;
#else
typedef Elem FromFloat;
#endif

#if ELEM_IS_FLOAT32
TN_INLINE void widen_halves(Elem *to, const uint16_t *from, size_t count,
                            Vec load(const uint16_t *, size_t)) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(to + i, load(from + i, LANES));
    if (i < count)
        vec_store_part(to + i, load(from + i, count - i), count - i);
}

TN_INLINE void narrow_halves(uint16_t *to, const Elem *from, size_t count,
                             void store(uint16_t *, Vec, size_t)) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(to + i, vec_load(from + i), LANES);
    if (i < count)
        store(to + i, vec_load_part(from + i, count - i), count - i);
}

/* By way of float32, as in PyTorch. */
void TN_LOOP(doubles_to_halves)(uint16_t *to, TnDtype dtype, const double *from, size_t count) {
    Storage storage = storage_of(dtype);
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        double __attribute__((vector_size(LANES * sizeof(double)))) doubles;
        memcpy(&doubles, from + i, sizeof doubles);
        vec_store_narrow(to + i, storage, __builtin_convertvector(doubles, Vec), LANES);
    }
    for (; i < count; i++)
        vec_store_narrow(to + i, storage, vec_splat((float)from[i]), 1);
}
#else
/* Halves convert in float32's vectors, a piece at a time. */
extern const TnCastLoops TN_JOIN_LOOP_NAME(cast, f32, TN_TARGET);
#define FLOAT32_LOOPS TN_JOIN_LOOP_NAME(cast, f32, TN_TARGET)
enum { PIECE = TN_BLOCK / 4 };

CPU_DEFINED static void widen_halves(Elem *to, const uint16_t *from, TnDtype dtype, size_t count) {
    float floats[PIECE];
    for (size_t done = 0; done < count; done += PIECE) {
        size_t length = count - done < PIECE ? count - done : PIECE;
        FLOAT32_LOOPS.widen(floats, from + done, dtype, length);
        for (size_t i = 0; i < length; i++)
            to[done + i] = (Elem)(FromFloat)floats[i];
    }
}
#endif

#ifdef TN_ELEM_f64
static void narrow_halves(uint16_t *to, TnDtype dtype, const Elem *from, size_t count) {
    float floats[PIECE];
    for (size_t done = 0; done < count; done += PIECE) {
        size_t length = count - done < PIECE ? count - done : PIECE;
        for (size_t i = 0; i < length; i++)
            floats[i] = tn_round_to_odd(from[done + i]);
        FLOAT32_LOOPS.narrow(to + done, dtype, floats, length);
    }
}
#endif

/* The dtypes that C can read: name, C type, and the type to convert through. */
#define PLAIN_SOURCES(X)                                                                           \
    X(TN_UINT8, uint8_t, int32_t)                                                                  \
    X(TN_INT8, int8_t, int32_t)                                                                    \
    X(TN_INT16, int16_t, int32_t)                                                                  \
    X(TN_UINT16, uint16_t, int32_t)                                                                \
    X(TN_INT32, int32_t, Elem)                                                                     \
    X(TN_INT64, int64_t, Elem)                                                                     \
    X(TN_FLOAT32, float, FromFloat)                                                                \
    X(TN_FLOAT64, double, FromFloat)

#define WIDEN_CASE(name, Source, Through)                                                          \
    case name:                                                                                     \
        for (size_t i = 0; i < count; i++)                                                         \
            to[i] = (Elem)(Through)((const Source *)from)[i];                                      \
        break;

CPU_DEFINED static void widen(void *restrict target, const void *restrict from, TnDtype dtype,
                              size_t count) {
    Elem *to = target;
    switch (dtype == TN_BOOL ? TN_UINT8 : dtype) {
        PLAIN_SOURCES(WIDEN_CASE)
#if ELEM_IS_FLOAT32
    case TN_FLOAT16: widen_halves(to, from, count, vec_load_float16); break;
    default: widen_halves(to, from, count, vec_load_bfloat16); break;
#else
    default: widen_halves(to, from, dtype, count); break;
#endif
    }
}

static void narrow(void *restrict to, TnDtype dtype, const void *restrict source, size_t count) {
    const Elem *from = source;
    switch (dtype) {
#if ELEM_IS_FLOAT32
    case TN_FLOAT16: narrow_halves(to, from, count, vec_store_float16); break;
    case TN_BFLOAT16: narrow_halves(to, from, count, vec_store_bfloat16); break;
#elif defined(TN_ELEM_f64)
    case TN_FLOAT16:
    case TN_BFLOAT16: narrow_halves(to, dtype, from, count); break;
#elif defined(TN_ELEM_i32)
    case TN_INT8:
        for (size_t i = 0; i < count; i++)
            ((int8_t *)to)[i] = (int8_t)from[i];
        break;
    case TN_UINT16:
    case TN_INT16:
        for (size_t i = 0; i < count; i++)
            ((int16_t *)to)[i] = (int16_t)from[i];
        break;
#endif
    default:
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)to)[i] = from[i] != 0;
    }
}

const TnCastLoops TN_LOOP(cast) = {widen, narrow};
