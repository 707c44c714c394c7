/* Sums, products and extremes of a matrix's rows or columns. */
#include "kernels/reduce/reduce_loops.h"

#include "kernels/common/fold.h"
#include "runtime/loops.h"

/* Rows that are combined in registers before their columns' totals are touched. */
enum { STACKED_ROWS = 8 };

typedef struct Job {
    Elem *results;
    TnPiece piece;
    Combine *combine;
    Elem identity;
} Job;

typedef struct Source {
    Elements elements;
    Combine *combine;
    Elem identity;
} Source;

TN_INLINE Source source_at(const Job *job, Storage storage, int64_t row, int64_t col) {
    return (Source){elements_at(job->piece.data, storage, row * job->piece.stride + col),
                    job->combine, job->identity};
}

TN_INLINE Totals take_in_columns(Totals totals, const void *state, int64_t at, size_t count) {
    const Source *source = state;
    totals.first = source->combine(totals.first, load_at(source->elements, at, count));
    return totals;
}

TN_INLINE Totals take_in_row(Totals totals, const void *state, int64_t at, size_t count) {
    const Source *source = state;
    prefetch_at(source->elements, at, STREAM_AHEAD);
    Vec next = vec_pad(load_at(source->elements, at, count), count, vec_splat(source->identity));
    totals.first = source->combine(totals.first, next);
    return totals;
}

TN_INLINE void along(const Job *job, Storage storage) {
    for (int64_t first = 0; first < job->piece.rows; first += LANES) {
        Vec totals[LANES + 1];
        int64_t count = tn_min(LANES, job->piece.rows - first), i = 0;
        ROLLED
        do {
            Source row = source_at(job, storage, first + i, 0);
            totals[i] =
                fold_row(&row, job->piece.cols, take_in_row, job->combine, job->identity).first;
        } while (++i < count);
        vec_store(job->results + first, fold_each(totals, count, job->combine));
    }
}

/* Goes through wide rows in the order of memory, a few at a time. */
TN_INLINE void take_in_stack(const Job *job, Storage storage, int64_t row, int height,
                             int64_t cols) {
    Elements top = source_at(job, storage, row, 0).elements;
    for (int64_t col = 0; col < cols; col += LANES) {
        Vec total = load_at(top, col, LANES);
        TN_UNROLL
        for (int i = 1; i < height; i++)
            total = job->combine(total, load_at(top, i * job->piece.stride + col, LANES));
        vec_store(job->results + col, job->combine(vec_load(job->results + col), total));
    }
}

TN_INLINE void go_down(const Job *job, Storage storage, int64_t col, size_t count) {
    Source columns = source_at(job, storage, 0, col);
    Totals totals = fold_steps(&columns, (size_t)job->piece.rows, job->piece.stride, count,
                               take_in_columns, job->combine, job->identity);
    vec_store(job->results + col, job->combine(vec_load(job->results + col), totals.first));
}

TN_INLINE void across(const Job *job, Storage storage) {
    const int64_t rows = job->piece.rows, cols = job->piece.cols, whole = cols & -LANES;
    for (int64_t col = 0; job->piece.direction != TN_ONTO && col < cols; col += LANES)
        vec_store(job->results + col, vec_splat(job->identity));
    if (CHAINS > 1 && job->piece.stride >= 8 * LANES) {
        int64_t row = 0;
        for (; row + STACKED_ROWS <= rows; row += STACKED_ROWS)
            take_in_stack(job, storage, row, STACKED_ROWS, whole);
        ROLLED
        for (; row < rows; row++)
            take_in_stack(job, storage, row, 1, whole);
    } else {
        for (int64_t col = 0; col < whole; col += LANES)
            go_down(job, storage, col, LANES);
    }
    if (whole < cols)
        go_down(job, storage, whole, (size_t)cols % LANES);
}

TN_INLINE void reduce(const Job *job, Storage storage) {
    if (job->piece.direction == TN_ALONG)
        along(job, storage);
    else
        across(job, storage);
}

TN_INLINE Vec greater(Vec a, Vec b) {
    return vec_select(vec_is_nan(b), b, vec_max(b, a));
}

TN_INLINE Vec lesser(Vec a, Vec b) {
    return vec_select(vec_is_nan(b), b, vec_min(b, a));
}

static void max(const TnPartial *results, const TnPiece *piece) {
    reduce(&(Job){results->planes[TN_VALUES], *piece, greater, ELEM_LOWEST}, STORED_PLAIN);
}

static void min(const TnPartial *results, const TnPiece *piece) {
    reduce(&(Job){results->planes[TN_VALUES], *piece, lesser, ELEM_HIGHEST}, STORED_PLAIN);
}

#define HAS_SUMS (ELEM_IS_FLOAT || ELEM_BYTES == 8)
#if HAS_SUMS
/*
 * Contiguous rows that fit a vector evenly are summed as one long row, and the lanes are
 * combined by column at the end.
 */
static void sum_interleaved(const Job *job) {
    Source all = source_at(job, STORED_PLAIN, 0, 0);
    all.combine = vec_add;
    Vec totals = fold_row(&all, job->piece.rows * job->piece.cols, take_in_row, vec_add, 0).first;
    TN_UNROLL
    for (int gap = LANES / 2; gap > 1; gap /= 2)
        if (gap >= job->piece.cols)
            totals =
                vec_add(totals, vec_shuffle(totals, totals, vec_lane_numbers() ^ (ElemBits)gap));
    vec_store(job->results, totals);
}

static void sum(const TnPartial *results, const TnPiece *piece) {
    const Job job = {results->planes[TN_VALUES], *piece, vec_add, 0};
    if (!TN_SMALL && piece->direction == TN_INTERLEAVED)
        sum_interleaved(&job);
    else if (!TAKES_HALVES || piece->dtype == TN_FLOAT32)
        reduce(&job, STORED_PLAIN);
    else if (piece->dtype == TN_FLOAT16)
        reduce(&job, STORED_NARROW);
    else
        reduce(&job, STORED_OTHER_NARROW);
}

static void product(const TnPartial *results, const TnPiece *piece) {
    reduce(&(Job){results->planes[TN_VALUES], *piece, vec_mul, 1}, STORED_PLAIN);
}
#endif

#if ELEM_IS_FLOAT
static void divide(const TnPartial *results, int64_t width, double divisor) {
    Elem *values = results->planes[TN_VALUES];
    for (int64_t i = 0; i < width; i += LANES)
        vec_store(values + i, vec_load(values + i) / (Elem)divisor);
}
#endif

/* An extreme is found first, and then searched for in the piece, which is still in cache. */

TN_INLINE Mask matches(Vec candidates, Vec extremes) {
    return (candidates == extremes) | vec_is_nan(candidates);
}

static int64_t find(const Elem *row, int64_t cols, Elem extreme) {
    int64_t col = 0;
    while (col + LANES < cols && !vec_any(matches(vec_load(row + col), vec_splat(extreme))))
        col += LANES;
    Vec last = vec_load_part(row + col, (size_t)tn_min(LANES, cols - col));
    return col + __builtin_ctzll(vec_lane_bits(matches(last, vec_splat(extreme))));
}

static void locate_along(const TnPartial *results, const TnPiece *piece) {
    const Elem *data = piece->data, *extremes = results->planes[TN_VALUES];
    int64_t *indices = results->planes[TN_INDICES];
    for (int64_t row = 0; row < piece->rows; row++)
        indices[row] = piece->first + find(data + row * piece->stride, piece->cols, extremes[row]);
}

static void locate_across(const TnPartial *results, const TnPiece *piece) {
    const Elem *data = piece->data, *extremes = results->planes[TN_VALUES];
    int64_t *indices = results->planes[TN_INDICES], first = piece->first;
    for (int64_t col = 0; col < piece->cols; col += LANES) {
        size_t count = (size_t)tn_min(LANES, piece->cols - col);
        Vec extreme = vec_load(extremes + col);
        Bits found = {0}, number = found + (ElemBits)piece->rows;
        for (int64_t row = piece->rows - 1; row >= 0; row--) {
            number -= 1;
            Mask here = matches(vec_load_upto(data + row * piece->stride + col, count), extreme);
            found = (Bits)vec_select(here, (Vec)number, (Vec)found);
        }
        for (int i = 0; i < LANES; i++)
            indices[col + i] = first + (int64_t)found[i];
    }
}

static void locate(const TnPartial *results, const TnPiece *piece) {
    if (piece->direction == TN_ALONG)
        locate_along(results, piece);
    else
        locate_across(results, piece);
}

static void merge(const TnReducer *reducer, const TnPartial *into, const TnPartial *other,
                  int64_t width) {
    reducer->reduce(into,
                    &(TnPiece){other->planes[TN_VALUES], ELEM_DTYPE, width, 1, width, TN_ONTO});
}

static void merge_located(const TnReducer *reducer, const TnPartial *earlier,
                          const TnPartial *later, int64_t width) {
    merge(reducer, later, earlier, width);
    Elem *values = earlier->planes[TN_VALUES];
    const Elem *extremes = later->planes[TN_VALUES];
    int64_t *indices = earlier->planes[TN_INDICES];
    const int64_t *later_indices = later->planes[TN_INDICES];
    for (int64_t col = 0; col < width; col += LANES) {
        Vec value = vec_load(values + col), extreme = vec_load(extremes + col);
        Mask beaten = ~matches(value, extreme);
        vec_store(values + col, vec_select(beaten, extreme, value));
        for (uint64_t bits = vec_lane_bits(beaten); bits; bits &= bits - 1)
            indices[col + __builtin_ctzll(bits)] = later_indices[col + __builtin_ctzll(bits)];
    }
}

const TnReduceLoops TN_LOOP(reduce) = {
    .max = {1, max, merge},
    .min = {1, min, merge},
    .argmax = {2, max, merge_located, .locate = locate},
    .argmin = {2, min, merge_located, .locate = locate},
#if HAS_SUMS
    .sum = {1, sum, merge, .takes_halves = TAKES_HALVES, .most_interleaved = TN_SMALL ? 0 : LANES},
    .product = {1, product, merge},
#endif
#if ELEM_IS_FLOAT
    .mean = {1, sum, merge, divide, .takes_halves = TAKES_HALVES,
             .most_interleaved = TN_SMALL ? 0 : LANES},
#endif
};
