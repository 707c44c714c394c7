/* Running sums and products. They are kept in 64 bits, so the other types have no loop. */
#include "kernels/loops/fold.h"
#include "kernels/loops/lanewise.h"

#if ELEM_BYTES == 8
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

static void sum_along(Elem *out, const Elem *input, int64_t cols, Elem *carry) {
    Vec total = vec_splat(*carry);
    int64_t col = 0;
    for (; col + LANES <= cols; col += LANES) {
        Vec sums = scan_vector(vec_load(input + col), vec_add, 0);
        vec_store(out + col, vec_add(total, sums));
        total = vec_add(total, last_lane(sums));
    }
    if (col < cols) {
        size_t count = (size_t)(cols - col);
        Vec sums = scan_vector(vec_load_part(input + col, count), vec_add, 0);
        vec_store_part(out + col, vec_add(total, sums), count);
        total = vec_add(total, last_lane(sums));
    }
    *carry = total[0];
}

/* In order, as regrouping could overflow where an earlier zero would have prevented it. */
static void multiply_along(Elem *out, const Elem *input, int64_t cols, Elem *carry) {
    Elem product = *carry;
    for (int64_t col = 0; col < cols; col++)
        out[col] = product =
            ELEM_IS_FLOAT ? product * input[col] : (Elem)((ElemBits)product * (ElemBits)input[col]);
    *carry = product;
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

static void scan(const TnLaneMatrix *matrix, bool multiplies, void *carries) {
    for (int64_t row = 0; row < matrix->rows; row++) {
        const Elem *input = (const Elem *)matrix->input + row * matrix->input_stride;
        Elem *out = (Elem *)matrix->out + row * matrix->out_stride;
        if (matrix->across)
            sweep(&(Crossing){out, input, carries, multiplies}, matrix->cols, advance_columns);
        else if (multiplies)
            multiply_along(out, input, matrix->cols, (Elem *)carries + row);
        else
            sum_along(out, input, matrix->cols, (Elem *)carries + row);
    }
}

TnScanLoop TN_LOOP(scan) = scan;
#else
TnScanLoop TN_LOOP(scan) = NULL;
#endif
