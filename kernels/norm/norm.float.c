/*
 * Means and variances, and normalising rows by them.
 *
 * One sweep sums the deviations from a centre and their squares. The centre is zero at first, which
 * serves most data; where the mean then proves large beside the spread, so that the variance would
 * lose digits, a second sweep centres on it. Until the end, the planes hold the centre, the mean's
 * distance from it, and the sum of squares.
 */
#include "kernels/norm/norm_loops.h"

#include "kernels/common/fold.h"
#include "runtime/simd/rows.h"

enum { SQUARES = TN_VARIANCES, CENTERS = TN_MEANS, OFFSETS = TN_MEAN_ERRORS };

typedef struct Source {
    Elements elements;
    Vec center;
    size_t ahead; /* bytes from what is read to what is worth fetching meanwhile */
} Source;

TN_INLINE Totals take_in(Totals totals, const void *state, int64_t at, size_t count) {
    const Source *source = state;
    prefetch_at(source->elements, at, source->ahead);
    Vec deviation = vec_pad(load_at(source->elements, at, count) - source->center, count, (Vec){0});
    return (Totals){totals.first + deviation, vec_fma(deviation, deviation, totals.second)};
}

/* Up to LANES of a piece's rows or columns, from `first`: each has a lane of the vectors. */
typedef struct Band {
    const TnPiece *piece;
    int64_t first, count;
    Vec centers;
    size_t ahead;
    Totals *sums;
} Band;

TN_INLINE void sum_rows(const void *state, Storage storage) {
    const Band *band = state;
    const TnPiece *piece = band->piece;
    Vec sums[LANES], squares[LANES];
    int64_t i = 0;
    ROLLED
    do {
        Source row = {elements_at(piece->data, storage, (band->first + i) * piece->stride),
                      vec_splat(band->centers[i]), band->ahead};
        Totals totals = fold_row(&row, piece->cols, take_in, vec_add, 0);
        sums[i] = totals.first;
        squares[i] = totals.second;
    } while (++i < band->count && LANES > 1);
    *band->sums = (Totals){fold_each(sums, i, vec_add), fold_each(squares, i, vec_add)};
}

TN_INLINE void sum_columns(const void *state, Storage storage) {
    const Band *band = state;
    Source columns = {elements_at(band->piece->data, storage, band->first), band->centers,
                      band->ahead};
    size_t rows = (size_t)band->piece->rows, count = (size_t)band->count;
    int64_t stride = band->piece->stride;
    *band->sums = count == LANES
                      ? fold_steps(&columns, rows, stride, LANES, take_in, vec_add, 0)
                      : fold_steps(&columns, rows, stride, count % LANES, take_in, vec_add, 0);
}

static Totals sum_band(const TnPiece *piece, int64_t first, int64_t count, Vec centers,
                       size_t ahead) {
    Totals sums;
    if (piece->direction == TN_ALONG)
        with_storage(piece->dtype, &(Band){piece, first, count, centers, ahead, &sums}, sum_rows);
    else
        with_storage(piece->dtype, &(Band){piece, first, count, centers, ahead, &sums},
                     sum_columns);
    return sums;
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

static Moments band_moments(const TnPiece *piece, int64_t first, int64_t count, size_t ahead) {
    int64_t length = piece->direction == TN_ALONG ? piece->cols : piece->rows;
    Totals totals = sum_band(piece, first, count, (Vec){0}, ahead);
    Moments moments = moments_of(totals, (Vec){0}, length);
    /*
     * The variance may come from the plain sum of squares where that loses less than two bits.
     */
    Mask good = (totals.second <= 4 * moments.squares) & (totals.second < ELEM_HIGHEST);
    if (!vec_any(~good))
        return moments;
    Vec centers = vec_select(good, (Vec){0}, moments.offset);
    return moments_of(sum_band(piece, first, count, centers, ahead), centers, length);
}

static void moments(const TnPartial *results, const TnPiece *piece) {
    int64_t width = piece->direction == TN_ALONG ? piece->rows : piece->cols;
    size_t ahead = piece->direction == TN_ALONG ? STREAM_AHEAD : 2 * TN_ALIGNMENT;
    for (int64_t first = 0; first < width; first += LANES)
        store_moments(results, first,
                      band_moments(piece, first, tn_min(LANES, width - first), ahead));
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

/*
 * The row's statistics, and a weight and a bias for every column. A parameter whose mask is 0
 * is one vector that all columns share.
 */
typedef struct Scaling {
    Elements input, out;
    Vec center, scale, shift;
    const Elem *weight, *bias;
    int64_t weight_mask, bias_mask;
    size_t ahead;
} Scaling;

TN_INLINE Vec standardize(const Scaling *row, int64_t col, size_t count) {
    return vec_fma(load_at(row->input, col, count) - row->center, row->scale, row->shift);
}

TN_INLINE void scale_and_weigh(const void *state, int64_t col, size_t count) {
    const Scaling *row = state;
    prefetch_at(row->input, col, row->ahead);
    Vec weight = vec_load_upto(row->weight + (col & row->weight_mask), count);
    Vec bias = vec_load_upto(row->bias + (col & row->bias_mask), count);
    store_at(row->out, col, vec_fma(standardize(row, col, count), weight, bias), count);
}

TN_INLINE void scale_row(const void *state, int64_t col, size_t count) {
    const Scaling *row = state;
    store_at(row->out, col, standardize(row, col, count), count);
}

TN_INLINE void scale_channel(const void *state, int64_t col, size_t count) {
    const Scaling *row = state;
    prefetch_at(row->input, col, row->ahead);
    scale_row(row, col, count);
}

/* A channel's weight and bias fold into the row's numbers. `channel` counts on through the rows. */
TN_INLINE void scale_channels(const Scaling *row, int64_t cols, int64_t area, int64_t *channel) {
    for (int64_t col = 0; col < cols; col += area, ++*channel) {
        Elem weight = row->weight[*channel & row->weight_mask];
        Scaling run = {elements_at(row->input.data, row->input.storage, col),
                       elements_at(row->out.data, row->out.storage, col),
                       row->center,
                       row->scale * weight,
                       row->shift * weight + row->bias[*channel & row->bias_mask],
                       .ahead = row->ahead};
        sweep(&run, area, scale_channel);
    }
}

/* Rows are measured a few at a time: enough to overlap their latencies, and to stay in cache. */
enum { BATCH_BYTES = 8 * 1024 };

TN_INLINE void normalize_stored(const void *state, Storage storage) {
    const TnNormRows job = *(const TnNormRows *)state;
    const TnPiece piece = {job.input, job.dtype, job.input_stride, job.rows, job.cols, TN_ALONG};
    const Vec one = vec_splat(1), zero = vec_splat(-0.0F);
    Scaling row = {.weight = job.weight ? job.weight : (const void *)&one,
                   .bias = job.bias ? job.bias : (const void *)&zero,
                   .weight_mask = job.weight ? -1 : 0,
                   .bias_mask = job.bias ? -1 : 0};
    int64_t batch = tn_min(LANES, tn_ceil_div(BATCH_BYTES / ELEM_BYTES, job.cols));
    /* To keep memory busy, measuring fetches the out, and writing fetches the next input. */
    size_t to_out = (uintptr_t)job.out - (uintptr_t)job.input + STREAM_AHEAD / 2;
    row.ahead = (size_t)(batch * job.input_stride) * stored_size(storage) + STREAM_AHEAD / 2;
    int64_t members = job.area ? job.cols / job.area : 0, channel = job.group * members;
    for (int64_t first = 0; first < job.rows; first += batch) {
        int64_t rows = tn_min(batch, job.rows - first);
        Moments found =
            job.centers ? band_moments(&piece, first, rows, to_out)
                        : (Moments){.squares = sum_band(&piece, first, rows, zero, to_out).second};
        Vec rstd = 1 / vec_sqrt(found.squares / (Elem)job.cols + (Elem)job.eps);
        Vec shift = job.centers ? -found.offset * rstd : zero;
        vec_store_part((Elem *)job.means + first, found.center + found.offset, (size_t)rows);
        vec_store_part((Elem *)job.rstds + first, rstd, (size_t)rows);
        ROLLED
        for (int64_t i = 0; i < rows; i++) {
            row.input = elements_at(job.input, storage, (first + i) * job.input_stride);
            row.out = elements_at(job.out, storage, (first + i) * job.out_stride);
            row.center = vec_splat(found.center[i]);
            row.scale = vec_splat(rstd[i]);
            row.shift = vec_splat(shift[i]);
            channel = channel == members * job.groups ? 0 : channel;
            if (job.area)
                scale_channels(&row, job.cols, job.area, &channel);
            else
                sweep(&row, job.cols, scale_and_weigh);
        }
    }
}

static void normalize(const TnNormRows *job) {
    with_storage(job->dtype, job, normalize_stored);
}

/* What rounding takes from a mean goes into the shift. */
static void find_coefficients(TnCoefficients all, Elem *restrict centers, Elem *restrict scales,
                              Elem *restrict shifts) {
    const double flat = all.zero_for_flat ? 0 : INFINITY;
    for (int64_t i = 0; i < all.count; i++) {
        double spread = all.variances[i] + all.eps, rstd = 1 / sqrt(spread);
        all.rstds[i] = spread == 0 ? flat : rstd;
    }
    for (int64_t i = 0; i < all.count; i++) {
        double mean = all.means[i], scale = all.rstds[i] * all.weights[i], lost = mean - (Elem)mean;
        centers[i] = (Elem)mean;
        scales[i] = (Elem)scale;
        shifts[i] = (Elem)(all.biases[i] - (isfinite(lost * scale) ? lost * scale : 0));
    }
}

static void coefficients(const TnCoefficients *job) {
    find_coefficients(*job, job->centers, job->scales, job->shifts);
}

typedef struct Crossing {
    Elements input, out;
    const Elem *coefficients[3];
} Crossing;

TN_INLINE void scale_columns(const void *state, int64_t col, size_t count) {
    const Crossing *row = state;
    Scaling some = {row->input, row->out, vec_load_upto(row->coefficients[0] + col, count),
                    vec_load_upto(row->coefficients[1] + col, count),
                    vec_load_upto(row->coefficients[2] + col, count)};
    scale_row(&some, col, count);
}

TN_INLINE void affine_stored(const void *state, Storage storage) {
    const TnMapWork *work = state;
    const TnTile out = work->tiles[0], input = work->tiles[1], centers = work->tiles[2];
    const Elem *scales = (const Elem *)work->tiles[3].data,
               *shifts = (const Elem *)work->tiles[4].data;
    for (int64_t row = 0, rows = work->rows, cols = work->cols; row < rows; row++) {
        Elements from = elements_at(input.data, storage, row * input.row_stride);
        Elements to = elements_at(out.data, storage, row * out.row_stride);
        if (is_uncached(rows, cols))
            prefetch_rows(from.data, to.data, (size_t)cols * stored_size(storage));
        int64_t at = row * centers.row_stride;
        const Elem *center = (const Elem *)centers.data + at;
        if (centers.col_stride == 0)
            sweep(&(Scaling){from, to, vec_splat(*center), vec_splat(scales[at]),
                             vec_splat(shifts[at])},
                  cols, scale_row);
        else
            sweep(&(Crossing){from, to, {center, scales + at, shifts + at}}, cols, scale_columns);
    }
}

static void affine(const TnMapWork *work) {
    with_storage(work->tiles[0].dtype, work, affine_stored);
}

const TnNormLoops TN_LOOP(norm) = {
    {TN_MAX_PLANES, moments, merge_moments, finish_moments, .takes_halves = TAKES_HALVES},
    normalize,
    coefficients,
    affine};
