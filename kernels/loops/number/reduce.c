/* Sums, products and extremes of a matrix's rows or columns. */
#include "kernels/loops/reduce.h"

#include "kernels/loops/fold.h"

/* Rows that are combined in registers before their column's total is touched. */
enum { STACKED_ROWS = 2 * CHAINS };

typedef struct Operation {
    Combine *combine;
    Elem identity;
} Operation;

typedef struct Row {
    const Elem *data;
    Operation operation;
} Row;

TN_INLINE Totals take_in(Totals totals, const void *state, int64_t col, size_t count) {
    const Row *row = state;
    Vec next = vec_load_or(row->data + col, count, vec_splat(row->operation.identity));
    totals.first = row->operation.combine(totals.first, next);
    return totals;
}

TN_INLINE void along(const TnPartial *results, TnPiece piece, Operation operation) {
    Elem *values = results->planes[TN_VALUES];
    for (int64_t first = 0; first < piece.rows; first += LANES) {
        Vec totals[LANES];
        int64_t count = tn_min(LANES, piece.rows - first), i = 0;
        do {
            Row row = {(const Elem *)piece.data + (first + i) * piece.stride, operation};
            totals[i] =
                fold_row(&row, piece.cols, take_in, operation.combine, operation.identity).first;
        } while (++i < count);
        vec_store(values + first, fold_each(totals, count, operation.combine));
    }
}

typedef struct Stack {
    Elem *totals;
    const Elem *rows;
    int64_t stride;
    int height;
    Combine *combine;
} Stack;

TN_INLINE void take_in_stack(const void *state, int64_t col, size_t count) {
    const Stack *stack = state;
    Vec total = vec_load_upto(stack->rows + col, count);
    TN_UNROLL
    for (int row = 1; row < stack->height; row++)
        total =
            stack->combine(total, vec_load_upto(stack->rows + row * stack->stride + col, count));
    vec_store(stack->totals + col, stack->combine(vec_load(stack->totals + col), total));
}

TN_INLINE void across(const TnPartial *results, TnPiece piece, Operation operation) {
    Elem *totals = results->planes[TN_VALUES];
    for (int64_t col = 0; piece.direction != TN_ONTO && col < piece.cols; col += LANES)
        vec_store(totals + col, vec_splat(operation.identity));
    const Elem *data = piece.data;
    int64_t row = 0, stride = piece.stride;
    for (; CHAINS > 1 && row + STACKED_ROWS <= piece.rows; row += STACKED_ROWS)
        sweep(&(Stack){totals, data + row * stride, stride, STACKED_ROWS, operation.combine},
              piece.cols, take_in_stack);
    for (; row < piece.rows; row++)
        sweep(&(Stack){totals, data + row * stride, stride, 1, operation.combine}, piece.cols,
              take_in_stack);
}

TN_INLINE void reduce(const TnPartial *results, TnPiece piece, Operation operation) {
    if (piece.direction == TN_ALONG)
        along(results, piece, operation);
    else
        across(results, piece, operation);
}

TN_INLINE Vec greater(Vec a, Vec b) {
    return vec_select(vec_is_nan(b), b, vec_max(b, a));
}

TN_INLINE Vec lesser(Vec a, Vec b) {
    return vec_select(vec_is_nan(b), b, vec_min(b, a));
}

static void max(const TnPartial *results, const TnPiece *piece) {
    reduce(results, *piece, (Operation){greater, ELEM_LOWEST});
}

static void min(const TnPartial *results, const TnPiece *piece) {
    reduce(results, *piece, (Operation){lesser, ELEM_HIGHEST});
}

#define HAS_SUMS (ELEM_IS_FLOAT || ELEM_BYTES == 8)
#if HAS_SUMS
static void sum(const TnPartial *results, const TnPiece *piece) {
    reduce(results, *piece, (Operation){vec_add, 0});
}

static void product(const TnPartial *results, const TnPiece *piece) {
    reduce(results, *piece, (Operation){vec_mul, 1});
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
    reducer->reduce(into, &(TnPiece){other->planes[TN_VALUES], 0, 1, width, TN_ONTO});
}

static void merge_located(const TnReducer *reducer, const TnPartial *earlier,
                          const TnPartial *later, int64_t width) {
    merge(reducer, later, earlier, width);
    Elem *values = earlier->planes[TN_VALUES];
    int64_t *restrict indices = earlier->planes[TN_INDICES];
    const Elem *extremes = later->planes[TN_VALUES];
    const int64_t *later_indices = later->planes[TN_INDICES];
    for (int64_t col = 0; col < width; col += LANES) {
        Vec value = vec_load(values + col), extreme = vec_load(extremes + col);
        Mask stays = matches(value, extreme);
        vec_store(values + col, vec_select(stays, value, extreme));
        for (int64_t i = 0; i < tn_min(LANES, width - col); i++) {
            int64_t later_index = later_indices[col + i];
            indices[col + i] = stays[i] ? indices[col + i] : later_index;
        }
    }
}

const TnReduceLoops TN_LOOP(reduce) = {
    .max = {1, max, merge},
    .min = {1, min, merge},
    .argmax = {2, max, merge_located, .locate = locate},
    .argmin = {2, min, merge_located, .locate = locate},
#if HAS_SUMS
    .sum = {1, sum, merge},
    .product = {1, product, merge},
#endif
#if ELEM_IS_FLOAT
    .mean = {1, sum, merge, divide},
#endif
};
