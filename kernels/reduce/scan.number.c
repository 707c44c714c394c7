/* Running sums and products. Integers are kept in 64 bits, so the narrower have no loop. */
#include "kernels/common/fold.h"
#include "kernels/common/line_loops.h"
#include "runtime/loops.h"

#if ELEM_IS_FLOAT || ELEM_BYTES == 8
/* Lane i becomes the combination of lanes 0 to i, in steps that double. */
TN_INLINE Vec scan_vector(Vec v, Combine combine, Elem identity) {
    TN_UNROLL
    for (int step = 0; step < __builtin_ctz(LANES); step++)
        v = combine(v, vec_shuffle(vec_splat(identity), v,
                                   vec_lane_numbers() + (ElemBits)(LANES - (1 << step))));
    return v;
}

TN_INLINE Vec last_line(Vec v) {
    return vec_shuffle(v, v, (Bits){0} + (LANES - 1));
}

/* Float32 is scanned in float64, and may be read and written as it is. */
typedef float Singles __attribute__((vector_size(LANES * sizeof(float))));

/* A row that is a line. */
typedef struct Line {
    const void *input;
    void *out;
    bool multiplies, is_float32;
} Line;

TN_INLINE Line line_at(const TnLineMatrix *matrix, int64_t row, bool multiplies, bool is_float32) {
    int64_t size = is_float32 ? (int64_t)sizeof(float) : ELEM_BYTES;
    return (Line){(const char *)matrix->input + row * matrix->input_stride * size,
                  (char *)matrix->out + row * matrix->out_stride * size, multiplies, is_float32};
}

TN_INLINE Elem take_in(Line line, int64_t col, Elem total) {
    Elem next =
        line.is_float32 ? (Elem)((const float *)line.input)[col] : ((const Elem *)line.input)[col];
    total = (Elem)(line.multiplies ? (Wrapping)total * (Wrapping)next
                                   : (Wrapping)total + (Wrapping)next);
    if (line.is_float32)
        ((float *)line.out)[col] = (float)total;
    else
        ((Elem *)line.out)[col] = total;
    return total;
}

TN_INLINE Elem scan_in_order(Line line, int64_t begin, int64_t end, Elem total) {
    ROLLED
    for (int64_t col = begin; col < end; col++)
        total = take_in(line, col, total);
    return total;
}

TN_INLINE Vec load_line(Line line, int64_t col) {
    if (!line.is_float32) {
        prefetch((const Elem *)line.input + col, STREAM_AHEAD);
        return vec_load((const Elem *)line.input + col);
    }
    Singles singles;
    prefetch((const float *)line.input + col, STREAM_AHEAD);
    memcpy(&singles, (const float *)line.input + col, sizeof singles);
#if defined(TN_TARGET_avx512) && defined(TN_ELEM_f64)
    return _mm512_cvtps_pd(singles); /* which gcc 12 would do in halves */
#else
    return __builtin_convertvector(singles, Vec);
#endif
}

TN_INLINE void store_line(Line line, int64_t col, Vec v) {
    Singles singles = __builtin_convertvector(v, Singles);
    char *to = (char *)line.out + (size_t)col * (line.is_float32 ? sizeof(float) : sizeof(Elem));
    prefetch(to, STREAM_AHEAD);
    if (line.is_float32)
        memcpy(to, &singles, sizeof singles);
    else
        vec_store((Elem *)to, v);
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

/* Returns the total at the end. */
TN_INLINE Elem scan_line(Line line, int64_t cols, Elem carry) {
    Combine *combine = line.multiplies ? vec_mul : vec_add;
    Vec total = vec_splat(carry);
    int64_t col = 0;
    for (; col + LANES <= cols; col += LANES) {
        Vec partials = scan_vector(load_line(line, col), combine, line.multiplies);
        if (line.multiplies && !are_moderate(partials)) {
            total = vec_splat(scan_in_order(line, col, col + LANES, total[0]));
        } else {
            store_line(line, col, combine(total, partials));
            total = combine(total, last_line(partials));
        }
    }
    return scan_in_order(line, col, cols, total[0]);
}

/* Short rows go an element at a time, but several abreast. Returns how many were done. */
TN_INLINE int64_t scan_short_rows(const TnLineMatrix *matrix, bool multiplies, bool is_float32) {
    enum { ABREAST = 4 };
    for (int64_t row = 0; row < matrix->rows; row += ABREAST) {
        Line lines[ABREAST];
        Elem totals[ABREAST];
        if (row + ABREAST > matrix->rows)
            return row;
        TN_UNROLL
        for (int i = 0; i < ABREAST; i++) {
            lines[i] = line_at(matrix, row + i, multiplies, is_float32);
            totals[i] = multiplies;
        }
        ROLLED
        for (int64_t col = 0; col < matrix->cols; col++) {
            TN_UNROLL
            for (int i = 0; i < ABREAST; i++)
                totals[i] = take_in(lines[i], col, totals[i]);
        }
    }
    return matrix->rows;
}

TN_INLINE void scan_rows(TnLineMatrix matrix, const TnScan *scan, bool multiplies,
                         bool is_float32) {
    Elem *carries = scan->carries;
    int64_t row =
        !TN_SMALL && scan->is_short ? scan_short_rows(&matrix, multiplies, is_float32) : 0;
    for (; row < matrix.rows; row++) {
        Line line = line_at(&matrix, row, multiplies, is_float32);
        if (scan->is_short)
            scan_in_order(line, 0, matrix.cols, multiplies);
        else
            carries[row] = scan_line(line, matrix.cols, carries[row]);
    }
}

static void scan_along(const TnLineMatrix *matrix, const TnScan *scan) {
    bool is_float32 = !TN_SMALL && ELEM_IS_FLOAT && ELEM_BYTES == 8 && scan->is_float32;
    if (is_float32 && scan->multiplies)
        scan_rows(*matrix, scan, true, true);
    else if (is_float32)
        scan_rows(*matrix, scan, false, true);
    else if (scan->multiplies)
        scan_rows(*matrix, scan, true, false);
    else
        scan_rows(*matrix, scan, false, false);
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
static void scan_narrow_columns(TnLineMatrix matrix, bool multiplies, Elem *carries) {
    size_t count = (size_t)matrix.cols;
    Vec totals = vec_load(carries);
    for (int64_t row = 0; row < matrix.rows; row++) {
        Vec next = vec_load_part((const Elem *)matrix.input + row * matrix.input_stride, count);
        totals = multiplies ? vec_mul(totals, next) : vec_add(totals, next);
        vec_store_part((Elem *)matrix.out + row * matrix.out_stride, totals, count);
    }
    vec_store(carries, totals);
}

static void scan_across(TnLineMatrix matrix, bool multiplies, Elem *carries) {
    for (int64_t row = 0; row < matrix.rows; row++)
        sweep(&(Crossing){(Elem *)matrix.out + row * matrix.out_stride,
                          (const Elem *)matrix.input + row * matrix.input_stride, carries,
                          multiplies},
              matrix.cols, advance_columns);
}

static void scan(const TnLineMatrix *matrix, const TnScan *scan) {
    int64_t lines = matrix->across ? matrix->cols : scan->is_short ? 0 : matrix->rows;
    for (int64_t i = 0; scan->starts && i < lines; i += LANES)
        vec_store((Elem *)scan->carries + i, vec_splat(scan->multiplies));
    if (!matrix->across)
        scan_along(matrix, scan);
    else if (matrix->cols <= LANES)
        scan_narrow_columns(*matrix, scan->multiplies, scan->carries);
    else
        scan_across(*matrix, scan->multiplies, scan->carries);
}

const TnScanLoops TN_LOOP(scan) = {scan};
#else
const TnScanLoops TN_LOOP(scan) = {0};
#endif
