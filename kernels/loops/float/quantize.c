/* Quantizing and dequantizing. */
#include "kernels/loops/quantize.h"

#include "runtime/simd/vector.h"

typedef int32_t Words __attribute__((vector_size(4 * LANES)));

/* One row of an input, which has one element if its step is 0. */
typedef struct Row {
    const Elem *at;
    bool repeats;
} Row;

typedef void Step(void *to, const Vec *inputs, const TnQuantizing *constants, size_t lanes);

TN_INLINE void step_at(char *to, const Row *rows, int inputs, Vec *values, int64_t col,
                       size_t lanes, const TnQuantizing *constants, Step step) {
    TN_UNROLL
    for (int i = 0; i < inputs; i++)
        if (!rows[i].repeats)
            values[i] = vec_load_upto(rows[i].at + col, lanes);
    step(to, values, constants, lanes);
}

/* Unlike a formula's, these results need not be as wide as the inputs. */
TN_INLINE void each_vector(const TnMapWork *work, int inputs, int64_t result_size, Step step) {
    const TnQuantizing constants = *(const TnQuantizing *)work->constants;
    const int64_t cols = work->cols;
    for (int64_t row = 0; row < work->rows; row++) {
        char *to = work->tiles[0].data + row * work->tiles[0].row_stride * result_size;
        Row rows[3];
        Vec values[3];
        TN_UNROLL
        for (int i = 0; i < inputs; i++) {
            const TnTile *tile = &work->tiles[1 + i];
            rows[i] = (Row){(const Elem *)tile->data + row * tile->row_stride, !tile->col_stride};
            values[i] = vec_splat(*rows[i].at);
        }
        int64_t col = 0;
        for (; col + LANES <= cols; col += LANES)
            step_at(to + col * result_size, rows, inputs, values, col, LANES, &constants, step);
        if (col < cols)
            step_at(to + col * result_size, rows, inputs, values, col, (size_t)cols % LANES,
                    &constants, step);
    }
}

/* NaN gives the lowest. Float32 cannot hold the highest int32, so that is put in afterwards. */
TN_INLINE void quantize_step(void *to, const Vec *inputs, const TnQuantizing *constants,
                             size_t lanes) {
    Vec scaled = inputs[0] * inputs[1];
    Vec whole =
        constants->rounds_last ? vec_round(scaled + inputs[2]) : vec_round(scaled) + inputs[2];
    whole = vec_max(whole, vec_splat((Elem)constants->lowest));
    Mask fits = whole < (Elem)constants->highest;
    Words below = __builtin_convertvector(fits, Words);
    Words words = __builtin_convertvector((Vec)((Mask)whole & fits), Words);
    words |= ~below & constants->highest;
    if (ELEM_IS_FLOAT32) {
        Vec same = {0};
        memcpy(&same, &words, sizeof words);
        vec_store_upto(to, same, lanes);
    } else {
        memcpy(to, &words, lanes * sizeof(int32_t));
    }
}

TN_INLINE void dequantize_step(void *to, const Vec *inputs, const TnQuantizing *constants,
                               size_t lanes) {
    (void)constants;
    vec_store_upto(to, (inputs[0] - inputs[2]) * inputs[1], lanes);
}

TN_INLINE void add_step(void *to, const Vec *inputs, const TnQuantizing *constants, size_t lanes) {
    const double *scales = constants->scales, *zero_points = constants->zero_points;
    Vec sum = (inputs[0] - (Elem)zero_points[0]) * (Elem)scales[0] +
              (inputs[1] - (Elem)zero_points[1]) * (Elem)scales[1];
    Vec result[] = {sum, vec_splat((Elem)(1 / scales[2])), vec_splat((Elem)zero_points[2])};
    quantize_step(to, result, constants, lanes);
}

static void quantize(const TnMapWork *work) {
    each_vector(work, 3, sizeof(int32_t), quantize_step);
}

static void dequantize(const TnMapWork *work) {
    each_vector(work, 3, sizeof(Elem), dequantize_step);
}

#if ELEM_IS_FLOAT32
static void add(const TnMapWork *work) {
    each_vector(work, 2, sizeof(int32_t), add_step);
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
