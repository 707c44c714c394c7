/* Distances from differences, in register tiles: a matrix product would lose the small ones. */
#include "kernels/distance/distance_loops.h"

#include "kernels/common/fold.h"
#include "kernels/math/math.h"
#include "runtime/loops.h"

enum {
    ROWS = TN_DISTANCE_ROWS,
    VECTORS = 2,
    SHORT_SUM = 128 /* coordinates that are summed apart from the total, to keep it accurate */
};

typedef Vec Term(Vec total, Vec difference, const TnDistances *job);

__attribute__((noinline)) static Vec power(Vec x, Elem exponent) {
    return vec_exp(vec_log(x) * exponent);
}

TN_INLINE Vec add_square(Vec total, Vec difference, const TnDistances *job) {
    (void)job;
    return vec_fma(difference, difference, total);
}

TN_INLINE Vec add_magnitude(Vec total, Vec difference, const TnDistances *job) {
    (void)job;
    return total + vec_abs(difference);
}

TN_INLINE Vec keep_largest(Vec total, Vec difference, const TnDistances *job) {
    Vec largest = vec_max(vec_abs(difference), total);
    return job->max_keeps_nan ? vec_select(vec_is_nan(difference), difference, largest) : largest;
}

TN_INLINE Vec add_nonzero(Vec total, Vec difference, const TnDistances *job) {
    (void)job;
    Vec magnitude = vec_abs(difference);
    return total + vec_select(magnitude > 0, vec_splat(1), magnitude);
}

TN_INLINE Vec add_power(Vec total, Vec difference, const TnDistances *job) {
    return total + power(vec_abs(difference), (Elem)job->p);
}

/* Rows past the last repeat it. */
TN_INLINE void measure_tile(Vec *results, const TnDistances *job, int64_t row, int64_t col,
                            int64_t begin, int64_t end, Term term) {
    Vec totals[ROWS * VECTORS] = {0};
    const Elem *points[ROWS], *panel = (const Elem *)job->panel + col;
    for (int i = 0; i < ROWS; i++)
        points[i] = (const Elem *)job->points + tn_min(row + i, job->rows - 1) * job->coordinates;
    for (int64_t at = begin; at < end; at++) {
        TN_UNROLL
        for (int i = 0; i < ROWS * VECTORS; i++) {
            Vec others = vec_load(panel + at * TN_PANEL_POINTS + i % VECTORS * LANES);
            totals[i] = term(totals[i], points[i / VECTORS][at] - others, job);
        }
    }
    TN_UNROLL
    for (int i = 0; i < ROWS * VECTORS; i++)
        results[i] += totals[i];
}

TN_INLINE Vec root(Vec total, double p) {
    if (p == 0 || p == 1 || p == INFINITY)
        return total;
    return p == 2 ? vec_sqrt(total) : power(total, (Elem)(1 / p));
}

static void write_tile(const TnDistances *job, int64_t row, int64_t col) {
    Vec totals[ROWS * VECTORS] = {0};
    const double p = job->p;
    if (p == INFINITY)
        measure_tile(totals, job, row, col, 0, job->coordinates, keep_largest);
    for (int64_t begin = 0; p != INFINITY && begin < job->coordinates; begin += SHORT_SUM) {
        int64_t end = tn_min(begin + SHORT_SUM, job->coordinates);
        if (p == 2)
            measure_tile(totals, job, row, col, begin, end, add_square);
        else if (p == 1)
            measure_tile(totals, job, row, col, begin, end, add_magnitude);
        else if (p == 0)
            measure_tile(totals, job, row, col, begin, end, add_nonzero);
        else
            measure_tile(totals, job, row, col, begin, end, add_power);
    }
    Elem *results = (Elem *)job->results + row * TN_PANEL_POINTS + col;
    for (int i = 0; i < ROWS * VECTORS; i++)
        vec_store(results + i / VECTORS * TN_PANEL_POINTS + i % VECTORS * LANES,
                  root(totals[i], p));
}

static void measure_panel(const TnDistances *job) {
    for (int64_t row = 0; row < job->rows; row += ROWS)
        for (int64_t col = 0; col < job->cols; col += VECTORS * LANES)
            write_tile(job, row, col);
}

/* Leaves sums whose lanes are still to be added. Idle lanes differ by 0, which adds nothing. */
TN_INLINE void sum_pairs(Vec *sums, const TnDistances *job, const TnPointPair *pairs, int64_t count,
                         Term term) {
    const int64_t coordinates = job->coordinates, whole = coordinates & -LANES;
    const size_t rest = (size_t)(coordinates - whole);
    ROLLED
    for (int64_t i = 0; i < count; i++) {
        const Elem *first = pairs[i].first, *second = pairs[i].second;
        Vec total = {0};
        if (rest)
            total =
                term(total,
                     vec_load_part(first + whole, rest) - vec_load_part(second + whole, rest), job);
        for (int64_t at = 0; at < whole;) {
            Vec recent = {0};
            for (int64_t end = tn_min(at + SHORT_SUM, whole); at < end; at += LANES)
                recent = term(recent, vec_load(first + at) - vec_load(second + at), job);
            total += recent;
        }
        sums[i] = total;
    }
}

static void measure_pairs(const TnDistances *job, const TnPointPair *pairs) {
    for (int64_t done = 0; done < job->rows; done += LANES) {
        Vec sums[LANES];
        int64_t count = tn_min(LANES, job->rows - done);
        if (job->p == 2)
            sum_pairs(sums, job, pairs + done, count, add_square);
        else if (job->p == 1)
            sum_pairs(sums, job, pairs + done, count, add_magnitude);
        else if (job->p == 0)
            sum_pairs(sums, job, pairs + done, count, add_nonzero);
        else
            sum_pairs(sums, job, pairs + done, count, add_power);
        vec_store((Elem *)job->results + done, root(fold_each(sums, count, vec_add), job->p));
    }
}

const TnDistanceLoops TN_LOOP(distance) = {measure_panel, TN_SMALL ? NULL : measure_pairs};
