/* Quantizing and dequantizing. */
#include "kernels/quantize/quantize_loops.h"

#include "runtime/match.h"
#include "runtime/simd/stored.h"
#include "runtime/simd/words.h"

/* Bytes in an element of the result and of each input, or 0 where there is no such input. */
typedef struct Sizes {
    int64_t result, inputs[3];
} Sizes;

/* A TnQuantizing, ready for vectors. */
typedef struct Constants {
    Vec lowest, highest, scales[3], zero_points[3];
    int32_t highest_word, byte_mask;
    bool rounds_last;
} Constants;

typedef Vec Step(const Vec *inputs, const Constants *constants);

TN_INLINE Vec load_input(const char *from, int64_t size, const Constants *constants, size_t lanes) {
    if (size > 1)
        return vec_load_upto((const Elem *)from, lanes);
    return __builtin_convertvector(words_load_bytes(from, lanes) & constants->byte_mask, Vec);
}

/* NaN gives the lowest. Float32 cannot hold the highest int32, so that is put in afterwards. */
TN_INLINE void store_codes(char *to, Vec whole, int64_t size, const Constants *constants,
                           size_t lanes) {
    whole = vec_max(whole, constants->lowest);
    if (size == 1) {
        words_store_bytes(to, __builtin_convertvector(vec_min(whole, constants->highest), Words),
                          lanes);
        return;
    }
    Mask fits = whole < constants->highest;
    Words words = __builtin_convertvector((Vec)((Mask)whole & fits), Words) |
                  (~__builtin_convertvector(fits, Words) & constants->highest_word);
    memcpy(to, &words, lanes * sizeof(int32_t));
}

TN_INLINE Vec quantized(const Vec *inputs, const Constants *constants) {
    Vec scaled = inputs[0] * inputs[1];
    return constants->rounds_last ? vec_round(scaled + inputs[2]) : vec_round(scaled) + inputs[2];
}

TN_INLINE Vec dequantized(const Vec *inputs, const Constants *constants) {
    (void)constants;
    return (inputs[0] - inputs[2]) * inputs[1];
}

/* An input that stays the same along a row is read from a vector of copies, with a step of 0. */
typedef struct Cursor {
    char *result;
    const char *inputs[3];
    int64_t steps[3];
} Cursor;

TN_INLINE void take_step(Cursor *at, const Constants *constants, size_t lanes, Sizes sizes,
                         Step step) {
    Vec values[3] = {0};
    TN_UNROLL
    for (int i = 0; i < 3; i++) {
        if (sizes.inputs[i])
            values[i] = load_input(at->inputs[i], sizes.inputs[i], constants, lanes);
        at->inputs[i] += at->steps[i];
    }
    if (step == dequantized)
        vec_store_upto((Elem *)at->result, step(values, constants), lanes);
    else
        store_codes(at->result, step(values, constants), sizes.result, constants, lanes);
    at->result += LANES * sizes.result;
}

TN_INLINE Constants constants_of(const TnMapWork *work) {
    const TnQuantizing *given = work->constants;
    Constants constants = {vec_splat((Elem)given->lowest), vec_splat((Elem)given->highest),
                           .highest_word = given->highest,
                           .byte_mask = work->tiles[1].dtype == TN_UINT8 ? UINT8_MAX : -1,
                           .rounds_last = given->rounds_last};
    TN_UNROLL
    for (int i = 0; i < 3; i++) {
        constants.scales[i] = vec_splat((Elem)given->scales[i]);
        constants.zero_points[i] = vec_splat((Elem)given->zero_points[i]);
    }
    return constants;
}

/* Unlike a formula's, these operands differ in width. */
TN_INLINE void each_vector(const TnMapWork *work, Sizes sizes, Step step) {
    const Constants constants = constants_of(work);
    for (int64_t row = 0; row < work->rows; row++) {
        Cursor at = {work->tiles[0].data + row * work->tiles[0].row_stride * sizes.result};
        Bits copies[3];
        TN_UNROLL
        for (int i = 0; i < 3; i++) {
            const TnTile *tile = &work->tiles[sizes.inputs[i] ? 1 + i : 1];
            at.inputs[i] = tile->data + row * tile->row_stride * sizes.inputs[i];
            at.steps[i] = LANES * sizes.inputs[i] * tile->col_stride;
            if (sizes.inputs[i] && !tile->col_stride) {
                copies[i] = vec_repeat_bytes(at.inputs[i], (size_t)sizes.inputs[i]);
                at.inputs[i] = (const char *)&copies[i];
            }
        }
        size_t left = (size_t)work->cols;
        for (; left >= LANES; left -= LANES)
            take_step(&at, &constants, LANES, sizes, step);
        if (left)
            take_step(&at, &constants, left, sizes, step);
    }
}

static bool holds_bytes(const TnTile *tile) {
    return tn_dtype_size(tile->dtype) == 1;
}

#if ELEM_IS_FLOAT32 && !TN_SMALL
/* The common case has loops of its own: bytes with one scale and zero point for a whole row. */

static bool has_uniform_rows(const TnMapWork *work) {
    return work->tiles[1].col_stride && !work->tiles[2].col_stride && !work->tiles[3].col_stride;
}

TN_INLINE Elem row_parameter(const TnMapWork *work, int tile, int64_t row) {
    return ((const Elem *)work->tiles[tile].data)[row * work->tiles[tile].row_stride];
}

/* Returns how many columns it has done. */
static int64_t quantize_rows(const TnMapWork *work) {
    const TnQuantizing *range = work->constants;
    const int64_t cols = work->cols / VECTOR_BYTES * VECTOR_BYTES;
    /* Bytes are packed as int8. */
    const int shift = work->tiles[0].dtype == TN_UINT8 ? 128 : 0;
    const Vec lowest = vec_splat((Elem)(range->lowest - shift)),
              highest = vec_splat((Elem)(range->highest - shift));
    for (int64_t row = 0; row < work->rows; row++) {
        const Elem *from = (const Elem *)work->tiles[1].data + row * work->tiles[1].row_stride;
        char *to = work->tiles[0].data + row * work->tiles[0].row_stride;
        const Elem inverse = row_parameter(work, 2, row),
                   zero_point = row_parameter(work, 3, row) - (Elem)shift;
        for (int64_t col = 0; col < cols; col += VECTOR_BYTES) {
            Words codes[4];
            TN_UNROLL
            for (int i = 0; i < 4; i++) {
                const Vec whole =
                    vec_round(vec_load(from + col + i * LANES) * inverse) + zero_point;
                codes[i] = __builtin_convertvector(vec_min(vec_max(whole, lowest), highest), Words);
            }
            vec_store((Elem *)(to + col),
                      (Vec)(words_pack_bytes(codes) ^ (uint32_t)shift * 0x01010101));
        }
    }
    return cols;
}

TN_INLINE int64_t dequantize_rows_of(const TnMapWork *work, int32_t mask) {
    const int64_t cols = work->cols / LANES * LANES;
    for (int64_t row = 0; row < work->rows; row++) {
        const char *from = work->tiles[1].data + row * work->tiles[1].row_stride;
        Elem *to = (Elem *)work->tiles[0].data + row * work->tiles[0].row_stride;
        const Elem scale = row_parameter(work, 2, row), zero_point = row_parameter(work, 3, row);
#pragma GCC unroll 4
        for (int64_t col = 0; col < cols; col += LANES) {
            const Vec codes =
                __builtin_convertvector(words_load_bytes(from + col, LANES) & mask, Vec);
            vec_store(to + col, (codes - zero_point) * scale);
        }
    }
    return cols;
}

static int64_t dequantize_rows(const TnMapWork *work) {
    return work->tiles[1].dtype == TN_UINT8 ? dequantize_rows_of(work, UINT8_MAX)
                                            : dequantize_rows_of(work, -1);
}

/* Leaves in `rest` what such a loop has not done, and says if there is any. */
static bool leaves_some(int64_t loop(const TnMapWork *), const TnMapWork *work, TnMapWork *rest) {
    const int64_t done = loop(work);
    TN_ONLY_IF(done < work->cols);
    *rest = (TnMapWork){work->rows,
                        work->cols - done,
                        work->constants,
                        {tn_tile_at(work->tiles[0], 0, done), tn_tile_at(work->tiles[1], 0, done),
                         work->tiles[2], work->tiles[3]}};
    return true;
}
#endif

static void quantize(const TnMapWork *work) {
#if ELEM_IS_FLOAT32 && !TN_SMALL
    TnMapWork rest;
    if (holds_bytes(&work->tiles[0]) && has_uniform_rows(work) &&
        !((const TnQuantizing *)work->constants)->rounds_last) {
        if (!leaves_some(quantize_rows, work, &rest))
            return;
        work = &rest;
    }
#endif
    if (holds_bytes(&work->tiles[0]))
        each_vector(work, (Sizes){1, {ELEM_BYTES, ELEM_BYTES, ELEM_BYTES}}, quantized);
    else
        each_vector(work, (Sizes){sizeof(int32_t), {ELEM_BYTES, ELEM_BYTES, ELEM_BYTES}},
                    quantized);
}

static void dequantize(const TnMapWork *work) {
#if ELEM_IS_FLOAT32 && !TN_SMALL
    TnMapWork rest;
    if (holds_bytes(&work->tiles[1]) && has_uniform_rows(work)) {
        if (!leaves_some(dequantize_rows, work, &rest))
            return;
        work = &rest;
    }
#endif
    if (ELEM_IS_FLOAT32 && holds_bytes(&work->tiles[1]))
        each_vector(work, (Sizes){ELEM_BYTES, {1, ELEM_BYTES, ELEM_BYTES}}, dequantized);
    else
        each_vector(work, (Sizes){ELEM_BYTES, {ELEM_BYTES, ELEM_BYTES, ELEM_BYTES}}, dequantized);
}

#if ELEM_IS_FLOAT32
TN_INLINE Vec added(const Vec *inputs, const Constants *constants) {
    const Vec *scales = constants->scales, *zero_points = constants->zero_points;
    Vec sum = (inputs[0] - zero_points[0]) * scales[0] + (inputs[1] - zero_points[1]) * scales[1];
    return vec_round(sum * scales[2]) + zero_points[2];
}

static void add(const TnMapWork *work) {
    if (holds_bytes(&work->tiles[0]))
        each_vector(work, (Sizes){1, {1, 1}}, added);
    else
        each_vector(work, (Sizes){sizeof(int32_t), {ELEM_BYTES, ELEM_BYTES}}, added);
}

static void extend_range(float range[2], const void *values, size_t count) {
    Vec least = vec_splat(range[0]), greatest = vec_splat(range[1]);
    Mask has_nan = vec_is_nan(least);
    for (size_t i = 0; i < count; i += LANES) {
        const Elem *from = (const Elem *)values + i;
        Vec value = i + LANES <= count
                        ? vec_load(from)
                        : vec_select(vec_first_lanes(count - i), vec_load_part(from, count - i),
                                     vec_splat(*from));
        least = vec_min(value, least);
        greatest = vec_max(value, greatest);
        has_nan |= vec_is_nan(value);
    }
    range[0] = vec_any(has_nan) ? NAN : vec_fold(least, vec_min);
    range[1] = vec_any(has_nan) ? NAN : vec_fold(greatest, vec_max);
}

/* Four-bit codes start at a byte's high end, and two-bit codes at its low end. */
static void unpack(void *restrict to, const uint8_t *restrict bytes, size_t count, int bits) {
    int8_t *codes = to;
    if (bits == 4) {
        for (size_t i = 0; i < count; i++) {
            codes[2 * i] = (int8_t)((bytes[i] >> 4) - 8);
            codes[2 * i + 1] = (int8_t)((bytes[i] & 15) - 8);
        }
    } else {
        for (size_t i = 0; i < count; i++)
            for (size_t part = 0; part < 4; part++)
                codes[4 * i + part] = (int8_t)((bytes[i] >> 2 * part & 3) - 2);
    }
}

static void dequantize_groups(void *codes, const void *scales, const void *zero_points,
                              size_t groups, size_t group_size) {
    for (size_t group = 0; group < groups; group++) {
        Elem *at = (Elem *)codes + group * group_size, scale = ((const Elem *)scales)[group];
        Elem zero = zero_points ? ((const Elem *)zero_points)[group] : 0;
        size_t left = group_size;
        for (; left >= LANES; left -= LANES, at += LANES)
            vec_store(at, (vec_load(at) - zero) * scale);
        for (size_t i = 0; i < left; i++)
            at[i] = (at[i] - zero) * scale;
    }
}

const TnQuantizeLoops TN_LOOP(quantize) = {quantize,     dequantize, add,
                                           extend_range, unpack,     dequantize_groups};
#else
const TnQuantizeLoops TN_LOOP(quantize) = {quantize, dequantize};
#endif
