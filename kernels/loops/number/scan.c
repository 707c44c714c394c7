/* Running sums and products. Integers are kept in 64 bits, so the narrower have no loop. */
#include "kernels/loops/fold.h"
#include "kernels/loops/lanewise.h"

#if ELEM_IS_FLOAT || ELEM_BYTES == 8
/* Lane i becomes the combination of lanes 0 to i, in steps that double. */
TN_INLINE Vec scan_vector(Vec v, Combine combine, Elem identity) {
    TN_UNROLL
    for (int step = 0; step < __builtin_ctz(LANES); step++)
        v = combine(v, vec_shuffle(vec_splat(identity), v,
                                   vec_lane_numbers() + (ElemBits)(LANES - (1 << step))));
    return v;
}

TN_INLINE Vec last_lane(Vec v) {
    return vec_shuffle(v, v, (Bits){0} + (LANES - 1));
}

TN_INLINE Elem multiply_in_order(Elem *out, const Elem *input, size_t count, Elem total) {
    ROLLED
    for (size_t i = 0; i < count; i++)
        out[i] = total *= input[i];
    return total;
}

/* Regrouped, factors could overflow or vanish where in their order they would not have. */
TN_INLINE bool are_moderate(Vec products) {
#if ELEM_IS_FLOAT
    Vec magnitudes = vec_abs(products);
    return !vec_any(~((magnitudes > 0x1p-60F) & (magnitudes < 0x1p60F)));
#else
    (void)products;
    return true;
#endif
}

/* Returns the total after these `count` elements, in every lane. */
TN_INLINE Vec scan_some(Elem *out, const Elem *input, size_t count, Vec total, bool multiplies) {
    Combine *combine = multiplies ? vec_mul : vec_add;
    Vec next = vec_pad(vec_load_upto(input, count), count, vec_splat(multiplies));
    Vec partials = scan_vector(next, combine, multiplies);
    if (multiplies && !are_moderate(partials))
        return vec_splat(multiply_in_order(out, input, count, total[0]));
    vec_store_upto(out, combine(total, partials), count);
    return combine(total, last_lane(partials));
}

TN_INLINE Elem scan_along(Elem *out, const Elem *input, size_t cols, Elem carry, bool multiplies) {
    Vec total = vec_splat(carry);
    for (; cols >= LANES; cols -= LANES, input += LANES, out += LANES) {
        prefetch(input, STREAM_AHEAD);
        prefetch(out, STREAM_AHEAD);
        total = scan_some(out, input, LANES, total, multiplies);
    }
    return (cols ? scan_some(out, input, cols, total, multiplies) : total)[0];
}

typedef struct Crossing {
    Elem *out;
    const Elem *input;
    Elem *carries;
    bool multiplies;
} Crossing;

TN_INLINE void advance_columns(const void *state, int64_t col, size_t count) {
    const Crossing *at = state;
    Vec carries = vec_load(at->carries + col), next = vec_load_upto(at->input + col, count);
    carries = at->multiplies ? vec_mul(carries, next) : vec_add(carries, next);
    vec_store(at->carries + col, carries);
    vec_store_upto(at->out + col, carries, count);
}

/* Columns that fit one vector, whose totals can stay in it. */
static void scan_narrow_columns(TnLaneMatrix matrix, bool multiplies, Elem *carries) {
    size_t count = (size_t)matrix.cols;
    Vec totals = vec_load(carries);
    for (int64_t row = 0; row < matrix.rows; row++) {
        Vec next = vec_load_part((const Elem *)matrix.input + row * matrix.input_stride, count);
        totals = multiplies ? vec_mul(totals, next) : vec_add(totals, next);
        vec_store_part((Elem *)matrix.out + row * matrix.out_stride, totals, count);
    }
    vec_store(carries, totals);
}

/*
 * Short rows that lie end to end: each result takes in those of the elements just before it that
 * are in its row.
 */
static void scan_short_rows(const TnLaneMatrix *given, bool multiplies) {
    const TnLaneMatrix matrix = *given;
    const int64_t cols = matrix.cols, end = matrix.rows * cols;
    const Vec identity = vec_splat(multiplies), width = vec_splat((Elem)cols);
    const Elem step = (Elem)(LANES % cols);
    Vec places = {0};
    ROLLED
    for (int i = 0; i < LANES; i++)
        places[i] = (Elem)(i % (int)cols);
    for (int64_t at = 0; at < end; at += LANES) {
        size_t count = (size_t)tn_min(LANES, end - at);
        Vec totals = identity;
        ROLLED
        for (int64_t back = cols - 1; back >= 0; back--) {
            Vec next = vec_load_upto((const Elem *)matrix.input + at - back, count);
            next = vec_select(places >= (Elem)back, next, identity);
            totals = multiplies ? vec_mul(totals, next) : vec_add(totals, next);
        }
        vec_store_upto((Elem *)matrix.out + at, totals, count);
        places += step;
        places = vec_select(places >= width, places - width, places);
    }
}

static void scan(const TnLaneMatrix *given, bool multiplies, bool starts, void *state) {
    const TnLaneMatrix matrix = *given;
    Elem *carries = state;
    int64_t lanes = matrix.across ? matrix.cols : matrix.rows;
    for (int64_t i = 0; starts && i < lanes; i += LANES)
        vec_store(carries + i, vec_splat(multiplies));
    if (matrix.across && matrix.cols <= LANES) {
        scan_narrow_columns(matrix, multiplies, carries);
        return;
    }
    for (int64_t row = 0; row < matrix.rows; row++) {
        const Elem *input = (const Elem *)matrix.input + row * matrix.input_stride;
        Elem *out = (Elem *)matrix.out + row * matrix.out_stride;
        if (matrix.across)
            sweep(&(Crossing){out, input, carries, multiplies}, matrix.cols, advance_columns);
        else if (multiplies)
            carries[row] = scan_along(out, input, (size_t)matrix.cols, carries[row], true);
        else
            carries[row] = scan_along(out, input, (size_t)matrix.cols, carries[row], false);
    }
}

const TnScanLoops TN_LOOP(scan) = {scan, scan_short_rows};
#else
const TnScanLoops TN_LOOP(scan) = {0};
#endif
