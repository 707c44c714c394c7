/*
 * Means and variances, and normalising rows by them.
 *
 * One sweep sums the deviations from a centre and their squares. The centre is zero at first, which
 * serves most data; where the mean then proves large beside the spread, so that the variance would
 * lose digits, a second sweep centres on it. Until the end, the planes hold the centre, the mean's
 * distance from it, and the sum of squares.
 */
#include "kernels/loops/norm.h"

#include "kernels/loops/fold.h"

enum { SQUARES = TN_VARIANCES, CENTERS = TN_MEANS, OFFSETS = TN_MEAN_ERRORS };

typedef struct Row {
    const Elem *data;
    Vec center;
} Row;

TN_INLINE Totals add_deviation(Totals totals, Vec deviation) {
    return (Totals){totals.first + deviation, vec_fma(deviation, deviation, totals.second)};
}

TN_INLINE Totals take_in(Totals totals, const void *state, int64_t col, size_t count) {
    const Row *row = state;
    return add_deviation(totals, vec_load_or(row->data + col, count, row->center) - row->center);
}

TN_INLINE Totals take_in_uncentered(Totals totals, const void *row, int64_t col, size_t count) {
    return add_deviation(totals, vec_load_upto((const Elem *)row + col, count));
}

/* Lane i gets the sums for row i, of at most LANES. */
static Totals sum_rows(const Elem *data, int64_t stride, int64_t rows, int64_t cols, Vec centers) {
    Vec sums[LANES], squares[LANES];
    bool centered = CHAINS == 1 || vec_any(centers != 0);
    int64_t i = 0;
    do {
        const Elem *row = data + i * stride;
        Totals totals =
            centered ? fold_row(&(Row){row, vec_splat(centers[i])}, cols, take_in, vec_add, 0)
                     : fold_row(row, cols, take_in_uncentered, vec_add, 0);
        sums[i] = totals.first;
        squares[i] = totals.second;
    } while (++i < rows);
    return (Totals){fold_each(sums, rows, vec_add), fold_each(squares, rows, vec_add)};
}

typedef struct Moments {
    Vec center, offset, squares;
} Moments;

TN_INLINE Moments load_moments(const TnPartial *from, int64_t at) {
    Elem *const *planes = (Elem *const *)from->planes;
    return (Moments){vec_load(planes[CENTERS] + at), vec_load(planes[OFFSETS] + at),
                     vec_load(planes[SQUARES] + at)};
}

TN_INLINE void store_moments(const TnPartial *to, int64_t at, Moments moments) {
    Elem *const *planes = (Elem *const *)to->planes;
    vec_store(planes[CENTERS] + at, moments.center);
    vec_store(planes[OFFSETS] + at, moments.offset);
    vec_store(planes[SQUARES] + at, moments.squares);
}

TN_INLINE Moments moments_of(Totals totals, Vec center, int64_t count) {
    Vec offset = totals.first / (Elem)count;
    return (Moments){center, offset, vec_max((Vec){0}, totals.second - offset * totals.first)};
}

/* Zero where sums about zero are good, as they lose under two bits; elsewhere the mean. */
TN_INLINE Vec better_center(Totals totals, int64_t count) {
    Moments moments = moments_of(totals, (Vec){0}, count);
    Mask good = (totals.second <= 4 * moments.squares) & (totals.second < ELEM_HIGHEST);
    return vec_select(good, (Vec){0}, moments.offset);
}

TN_INLINE Moments row_moments(const Elem *data, int64_t stride, int64_t rows, int64_t cols) {
    Totals totals = sum_rows(data, stride, rows, cols, (Vec){0});
    Vec center = better_center(totals, cols);
    if (vec_any(center != 0))
        totals = sum_rows(data, stride, rows, cols, center);
    return moments_of(totals, center, cols);
}

typedef struct Stack {
    TnPartial sums;
    const Elem *rows;
    int64_t stride;
    int height;
} Stack;

TN_INLINE void take_in_stack(const void *state, int64_t col, size_t count) {
    const Stack *stack = state;
    Moments sums = load_moments(&stack->sums, col);
    Totals totals = {0};
    TN_UNROLL
    for (int row = 0; row < stack->height; row++)
        totals = add_deviation(
            totals, vec_load_upto(stack->rows + row * stack->stride + col, count) - sums.center);
    vec_store((Elem *)stack->sums.planes[OFFSETS] + col, sums.offset + totals.first);
    vec_store((Elem *)stack->sums.planes[SQUARES] + col, sums.squares + totals.second);
}

static void sum_columns(const TnPartial *sums, TnPiece piece) {
    const Elem *data = piece.data;
    int64_t row = 0, stride = piece.stride;
    for (; CHAINS > 1 && row + 2 * CHAINS <= piece.rows; row += 2 * CHAINS)
        sweep(&(Stack){*sums, data + row * stride, stride, 2 * CHAINS}, piece.cols, take_in_stack);
    for (; row < piece.rows; row++)
        sweep(&(Stack){*sums, data + row * stride, stride, 1}, piece.cols, take_in_stack);
}

/* Turns the sums of columns into moments, or else empties them for a sweep about new centres. */
static void settle_columns(const TnPartial *results, const TnPiece *piece, bool recenters) {
    for (int64_t col = 0; col < piece->cols; col += LANES) {
        Moments sums = load_moments(results, col);
        Totals totals = {sums.offset, sums.squares};
        store_moments(results, col,
                      recenters ? (Moments){better_center(totals, piece->rows)}
                                : moments_of(totals, sums.center, piece->rows));
    }
}

static void column_moments(const TnPartial *results, const TnPiece *piece) {
    for (int64_t col = 0; col < piece->cols; col += LANES)
        store_moments(results, col, (Moments){0});
    sum_columns(results, *piece);
    Bits off_center = {0};
    for (int64_t col = 0; col < piece->cols; col += LANES) {
        Moments sums = load_moments(results, col);
        off_center |= (Bits)(better_center((Totals){sums.offset, sums.squares}, piece->rows) != 0);
    }
    if (vec_any((Mask)off_center)) {
        settle_columns(results, piece, true);
        sum_columns(results, *piece);
    }
    settle_columns(results, piece, false);
}

static void moments(const TnPartial *results, const TnPiece *piece) {
    if (piece->direction != TN_ALONG) {
        column_moments(results, piece);
        return;
    }
    for (int64_t row = 0; row < piece->rows; row += LANES)
        store_moments(results, row,
                      row_moments((const Elem *)piece->data + row * piece->stride, piece->stride,
                                  tn_min(LANES, piece->rows - row), piece->cols));
}

/* Chan, Golub and LeVeque's rule. */
static void merge_moments(const TnReducer *reducer, const TnPartial *earlier,
                          const TnPartial *later, int64_t width) {
    (void)reducer;
    Elem share = (Elem)later->count / (Elem)(earlier->count + later->count);
    Elem weight = share * (Elem)earlier->count;
    for (int64_t i = 0; i < width; i += LANES) {
        Moments a = load_moments(earlier, i), b = load_moments(later, i);
        Vec gap = (b.center - a.center) + (b.offset - a.offset);
        a.offset += gap * share;
        a.squares += b.squares + gap * gap * weight;
        store_moments(earlier, i, a);
    }
}

static void finish_moments(const TnPartial *results, int64_t width, double divisor) {
    for (int64_t i = 0; i < width; i += LANES) {
        Moments total = load_moments(results, i);
        Vec mean = total.center + total.offset;
        Vec error = total.offset - (mean - total.center);
        store_moments(results, i, (Moments){mean, error, total.squares / (Elem)divisor});
    }
}

typedef struct Scaling {
    const Elem *input, *weight, *bias;
    Elem *out;
    Vec center, scale, shift;
} Scaling;

TN_INLINE void scale(const void *state, int64_t col, size_t count) {
    const Scaling *row = state;
    Vec v = vec_fma(vec_load_upto(row->input + col, count) - row->center, row->scale, row->shift);
    if (row->weight && row->bias)
        v = vec_fma(v, vec_load_upto(row->weight + col, count),
                    vec_load_upto(row->bias + col, count));
    else if (row->weight)
        v *= vec_load_upto(row->weight + col, count);
    else if (row->bias)
        v += vec_load_upto(row->bias + col, count);
    vec_store_upto(row->out + col, v, count);
}

/* Rows are measured a few at a time: enough to overlap their latencies, and to stay in cache. */
enum { GROUP_BYTES = 12 * 1024 };

static void normalize(const TnNormRows *job) {
    const int64_t cols = job->cols;
    int64_t group = tn_min(LANES, tn_ceil_div(GROUP_BYTES / ELEM_BYTES, cols));
    for (int64_t first = 0; first < job->rows; first += group) {
        int64_t rows = tn_min(group, job->rows - first);
        const Elem *input = (const Elem *)job->input + first * job->input_stride;
        Moments found = {0};
        if (job->centers)
            found = row_moments(input, job->input_stride, rows, cols);
        else
            found.squares = sum_rows(input, job->input_stride, rows, cols, (Vec){0}).second;
        Vec rstd = 1 / vec_sqrt(found.squares / (Elem)cols + (Elem)job->eps);
        vec_store_part((Elem *)job->means + first, found.center + found.offset, (size_t)rows);
        vec_store_part((Elem *)job->rstds + first, rstd, (size_t)rows);
        Vec shift = job->centers ? -found.offset * rstd : vec_splat(-0.0F);
        for (int64_t i = 0; i < rows; i++) {
            Elem *out = (Elem *)job->out + (first + i) * job->out_stride;
            sweep(&(Scaling){input + i * job->input_stride, job->weight, job->bias, out,
                             vec_splat(found.center[i]), vec_splat(rstd[i]), vec_splat(shift[i])},
                  cols, scale);
        }
    }
}

/* The out, the input, and the centres, scales and shifts. */
typedef struct AffineRow {
    Elem *operands[5];
    bool input_repeats, coefficients_repeat;
} AffineRow;

TN_INLINE void transform(const void *state, int64_t col, size_t count) {
    const AffineRow *row = state;
    Vec x[5];
    TN_UNROLL
    for (int i = 1; i < 5; i++)
        x[i] = (i == 1 ? row->input_repeats : row->coefficients_repeat)
                   ? vec_splat(*row->operands[i])
                   : vec_load_upto(row->operands[i] + col, count);
    vec_store_upto(row->operands[0] + col, vec_fma(x[1] - x[2], x[3], x[4]), count);
}

static void affine(const TnMapWork *work) {
    const TnTile *tiles = work->tiles;
    for (int64_t index = 0; index < work->rows; index++) {
        AffineRow row = {{0}, tiles[1].col_stride == 0, tiles[2].col_stride == 0};
        TN_UNROLL
        for (int i = 0; i < 5; i++)
            row.operands[i] = (Elem *)tiles[i].data + index * tiles[i].row_stride;
        if (row.coefficients_repeat && !row.input_repeats)
            sweep(&(Scaling){row.operands[1], NULL, NULL, row.operands[0],
                             vec_splat(*row.operands[2]), vec_splat(*row.operands[3]),
                             vec_splat(*row.operands[4])},
                  work->cols, scale);
        else
            sweep(&row, work->cols, transform);
    }
}

const TnNormLoops TN_LOOP(norm) = {
    {TN_MAX_PLANES, moments, merge_moments, finish_moments}, normalize, affine};
