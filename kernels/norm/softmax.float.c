/* Softmax and its logarithm: find each line's peak, sum the exponentials below it, and rescale. */
#include "kernels/common/fold.h"
#include "kernels/common/line_loops.h"
#include "kernels/math/math.h"
#include "runtime/tile.h"

enum {
    GROUP_BYTES = 8 * 1024, /* rows go a few at a time, to overlap their latencies */
    STRIP = TN_BLOCK / 2,   /* and columns this many at a time */
    SHORT_ROW = 8 * LANES,
    SHORT_SUM = 64 /* rows that are summed apart from the total, to keep it accurate */
};

typedef struct Row {
    const Elem *input;
    Elem *out;
    Elem *halfway; /* what is still to be corrected: the out, or whole vectors on the stack */
    bool logarithm;
} Row;

TN_INLINE Row row_at(const TnLineMatrix *matrix, int64_t row, int64_t col, bool logarithm) {
    Elem *out = (Elem *)matrix->out + row * matrix->out_stride + col;
    return (Row){(const Elem *)matrix->input + row * matrix->input_stride + col, out, out,
                 logarithm};
}

/* Idle lanes hold what adds nothing. A NaN may miss the peak, but reaches the sum. */
TN_INLINE Vec load(Row row, int64_t col, size_t count) {
    return vec_pad(vec_load_upto(row.input + col, count), count, vec_splat(ELEM_LOWEST));
}

TN_INLINE Vec exponentiate(Row row, int64_t col, size_t count, Vec peak) {
    Vec shifted = load(row, col, count) - peak, power = vec_exp_weight(shifted);
    vec_store_upto(row.halfway + col, row.logarithm ? shifted : power, count);
    return power;
}

static Vec correction_for(Vec sum, bool logarithm) {
    return logarithm ? vec_log(sum) : 1 / sum;
}

TN_INLINE void correct(Row row, int64_t col, size_t count, Vec correction) {
    Vec v = vec_load_upto(row.halfway + col, count);
    vec_store_upto(row.out + col, row.logarithm ? v - correction : v * correction, count);
}

/* A row that is a line, and one value for all of it. */
typedef struct Line {
    Row row;
    Vec value;
    size_t group_bytes;
} Line;

TN_INLINE Totals peak_of_line(Totals totals, const void *row, int64_t col, size_t count) {
    totals.first = vec_max(totals.first, load(*(const Row *)row, col, count));
    return totals;
}

TN_INLINE Totals exponentiate_line(Totals totals, const void *state, int64_t col, size_t count) {
    const Line *line = state;
    /* Memory has time to spare while this computes. */
    prefetch(line->row.input + col, line->group_bytes);
    prefetch(line->row.out + col, STREAM_AHEAD / 2);
    totals.first += exponentiate(line->row, col, count, line->value);
    return totals;
}

TN_INLINE void correct_line(const void *state, int64_t col, size_t count) {
    const Line *line = state;
    correct(line->row, col, count, line->value);
}

/*
 * Short rows are kept on the stack between the passes. Reading them back from the out would
 * stall on the store of the next row.
 */
TN_INLINE Row line_at(const TnLineMatrix *matrix, int64_t row, Elem *waiting, bool logarithm) {
    Row line = row_at(matrix, row, 0, logarithm);
    line.halfway = matrix->cols <= SHORT_ROW ? waiting : line.out;
    return line;
}

TN_INLINE void group_along(const TnLineMatrix *matrix, int64_t first, int64_t rows,
                           bool logarithm) {
    const int64_t cols = matrix->cols;
    const size_t group_bytes = (size_t)(rows * matrix->input_stride) * sizeof(Elem);
    _Alignas(Vec) Elem waiting[LANES][SHORT_ROW];
    Vec totals[LANES];
    int64_t i = 0;
    ROLLED
    do {
        Row row = row_at(matrix, first + i, 0, logarithm);
        totals[i] = fold_row(&row, cols, peak_of_line, vec_max, ELEM_LOWEST).first;
    } while (++i < rows);
    Vec peaks = fold_each(totals, rows, vec_max);
    ROLLED
    for (i = 0; i < rows; i++) {
        Line line = {line_at(matrix, first + i, waiting[i], logarithm), vec_splat(peaks[i]),
                     group_bytes};
        totals[i] = fold_row(&line, cols, exponentiate_line, vec_add, 0).first;
    }
    Vec corrections = correction_for(fold_each(totals, rows, vec_add), logarithm);
    ROLLED
    for (i = 0; i < rows; i++) {
        Line line = {line_at(matrix, first + i, waiting[i], logarithm), vec_splat(corrections[i])};
        sweep(&line, cols, correct_line);
    }
}

/* A row that crosses the lines, and values for each of them. */
typedef struct Crossing {
    Row row;
    Elem *peaks, *sums;
} Crossing;

TN_INLINE void peak_of_columns(const void *state, int64_t col, size_t count) {
    const Crossing *at = state;
    vec_store(at->peaks + col, vec_max(vec_load(at->peaks + col), load(at->row, col, count)));
}

TN_INLINE void exponentiate_columns(const void *state, int64_t col, size_t count) {
    const Crossing *at = state;
    Vec power = exponentiate(at->row, col, count, vec_load(at->peaks + col));
    vec_store(at->sums + col, vec_load(at->sums + col) + power);
}

TN_INLINE void correct_columns(const void *state, int64_t col, size_t count) {
    const Crossing *at = state;
    correct(at->row, col, count, vec_load(at->sums + col));
}

static void strip_across(const TnLineMatrix *matrix, int64_t first, int64_t cols, bool logarithm) {
    _Alignas(Vec) Elem peaks[STRIP], sums[STRIP], recent[STRIP];
    const int64_t rows = matrix->rows;
    for (int64_t col = 0; col < cols; col += LANES) {
        vec_store(peaks + col, vec_splat(ELEM_LOWEST));
        vec_store(sums + col, (Vec){0});
        vec_store(recent + col, (Vec){0});
    }
    for (int64_t row = 0; row < rows; row++)
        sweep(&(Crossing){row_at(matrix, row, first, logarithm), peaks}, cols, peak_of_columns);
    for (int64_t row = 0; row < rows; row++) {
        sweep(&(Crossing){row_at(matrix, row, first, logarithm), peaks, recent}, cols,
              exponentiate_columns);
        for (int64_t col = 0; (rows - 1 - row) % SHORT_SUM == 0 && col < cols; col += LANES) {
            vec_store(sums + col, vec_load(sums + col) + vec_load(recent + col));
            vec_store(recent + col, (Vec){0});
        }
    }
    for (int64_t col = 0; col < cols; col += LANES)
        vec_store(sums + col, correction_for(vec_load(sums + col), logarithm));
    for (int64_t row = 0; row < rows; row++)
        sweep(&(Crossing){row_at(matrix, row, first, logarithm), peaks, sums}, cols,
              correct_columns);
}

void TN_LOOP(softmax)(const TnLineMatrix *matrix, bool logarithm) {
    if (matrix->across) {
        for (int64_t col = 0; col < matrix->cols; col += STRIP)
            strip_across(matrix, col, tn_min(STRIP, matrix->cols - col), logarithm);
        return;
    }
    int64_t group = tn_min(LANES, tn_ceil_div(GROUP_BYTES / ELEM_BYTES, matrix->cols));
    for (int64_t row = 0; row < matrix->rows; row += group)
        group_along(matrix, row, tn_min(group, matrix->rows - row), logarithm);
}
