/* Sampling an image: taps are found for a vector of points, then blended a pixel at a time. */
#include "kernels/window/sample_loops.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"

enum { MOST_TAPS = 4 /* along an axis */, ROWS_AHEAD = 6 };

typedef struct Taps {
    Mask pixels[MOST_TAPS * MOST_TAPS]; /* 0 outside the image */
    Mask inside[MOST_TAPS * MOST_TAPS];
    Vec weights[MOST_TAPS * MOST_TAPS];
} Taps;

/* Moves a coordinate into the image, unless the outside is zeros. NaN moves to 0. */
static inline Vec pad(const TnSampling *sampling, Vec x, Elem size) {
    if (sampling->padding == TN_OUTSIDE_ZEROS)
        return x;
    if (sampling->padding == TN_OUTSIDE_REFLECTED) {
        Elem low = sampling->aligns_corners ? 0 : (Elem)-0.5;
        Elem period = 2 * (sampling->aligns_corners ? size - 1 : size);
        Vec distance = vec_abs(x - low), rest = distance - vec_trunc(distance / period) * period;
        x = vec_min(rest, period - rest) + low;
    }
    return vec_min(vec_max(x, vec_splat(0)), vec_splat(size - 1));
}

TN_INLINE Mask pixel_at(Vec x, Elem size) {
    return __builtin_convertvector(vec_select((x >= 0) & (x < size), x, vec_splat(-1)), Mask);
}

/* Keys' kernel with a = -0.75, for a distance below 1 and for one above. */
TN_INLINE Vec near_cubic(Vec x) {
    return ((Elem)1.25 * x - (Elem)2.25) * x * x + 1;
}
TN_INLINE Vec far_cubic(Vec x) {
    return (Elem)-0.75 * (x - 1) * (x - 2) * (x - 2);
}

static void find_axis_taps(const TnSampling *sampling, Vec point, Elem size, int taps, Mask *pixels,
                           Vec *weights) {
    Vec x = sampling->aligns_corners
                ? (point + 1) * ((size - 1) / 2)
                : vec_fma(point + 1, vec_splat(size / 2), vec_splat((Elem)-0.5));
    if (taps < MOST_TAPS)
        x = pad(sampling, x, size);
    Vec whole = taps == 1 ? vec_round(x) : vec_floor(x), t = x - whole;
    if (taps < MOST_TAPS) {
        weights[0] = taps == 1 ? vec_splat(1) : 1 - t;
        weights[1] = t;
        pixels[0] = pixel_at(whole, size);
        pixels[1] = pixel_at(whole + 1, size);
        return;
    }
    weights[0] = far_cubic(t + 1);
    weights[1] = near_cubic(t);
    weights[2] = near_cubic(1 - t);
    weights[3] = far_cubic(2 - t);
    for (int i = 0; i < MOST_TAPS; i++)
        pixels[i] = pixel_at(pad(sampling, whole + (Elem)(i - 1), size), size);
}

static void load_points(const Elem *points, size_t count, int axes, Vec coordinates[3]) {
    Vec loaded[3] = {0};
    for (int64_t i = 0, left = axes * (int64_t)count; left > 0; i++, left -= LANES)
        loaded[i] = vec_load_upto(points + i * LANES, (size_t)tn_min(left, LANES));
    TN_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        Bits lanes = vec_lane_numbers();
        Bits pairs = 2 * lanes + (ElemBits)axis, triples = 3 * lanes + (ElemBits)axis;
        coordinates[axis] =
            axes == 2 ? vec_shuffle(loaded[0], loaded[1], pairs % (2 * LANES))
                      : vec_select(triples < 2 * LANES,
                                   vec_shuffle(loaded[0], loaded[1], triples % (2 * LANES)),
                                   vec_shuffle(loaded[2], loaded[2], triples % LANES));
    }
}

/* Repeats the `count` taps of a plane for each slice of a volume. */
static void add_slices(const TnSampling *sampling, Vec point, int taps, int count, Taps *found) {
    Mask slices[MOST_TAPS];
    Vec weights[MOST_TAPS];
    find_axis_taps(sampling, point, (Elem)sampling->depth, taps, slices, weights);
    for (int z = taps - 1; z >= 0; z--) {
        Bits first = (Bits)slices[z] * (ElemBits)(sampling->height * sampling->width);
        for (int i = 0; i < count; i++) {
            Mask inside = found->inside[z * count + i] = found->inside[i] & (slices[z] >= 0);
            found->pixels[z * count + i] = (Mask)(first + (Bits)found->pixels[i]) & inside;
            found->weights[z * count + i] = found->weights[i] * weights[z];
        }
    }
}

static void find_taps(const TnSampling *sampling, const Elem *points, size_t count, int taps,
                      Taps *found) {
    Vec at[3], across[MOST_TAPS], down[MOST_TAPS];
    Mask columns[MOST_TAPS], rows[MOST_TAPS];
    load_points(points, count, sampling->axes, at);
    find_axis_taps(sampling, at[0], (Elem)sampling->width, taps, columns, across);
    find_axis_taps(sampling, at[1], (Elem)sampling->height, taps, rows, down);
    for (int y = 0; y < taps; y++) {
        for (int x = 0; x < taps; x++) {
            Bits pixel = (Bits)rows[y] * (ElemBits)sampling->width + (Bits)columns[x];
            Mask inside = found->inside[y * taps + x] = (rows[y] | columns[x]) >= 0;
            found->pixels[y * taps + x] = (Mask)pixel & inside;
            found->weights[y * taps + x] = down[y] * across[x];
        }
    }
    if (sampling->axes == 3)
        add_slices(sampling, at[2], taps, taps * taps, found);
}

TN_INLINE Vec blend_vector(const Elem *const *pixels, const Vec *weights, int count, int64_t at,
                           size_t lanes) {
    Vec sum = weights[0] * vec_load_upto(pixels[0] + at, lanes);
    TN_UNROLL
    for (int i = 1; i < count; i++)
        sum = vec_fma(weights[i], vec_load_upto(pixels[i] + at, lanes), sum);
    return sum;
}

TN_INLINE void blend_pixels(const TnSampling *sampling, Elem *to, const Elem *image,
                            const Taps *taps, int count, size_t points) {
    const int64_t channels = sampling->channels;
    const Elem *zeros = sampling->zeros;
    for (size_t point = 0; point < points; point++, to += channels) {
        const Elem *pixels[MOST_TAPS * MOST_TAPS];
        Vec weights[MOST_TAPS * MOST_TAPS];
        TN_UNROLL
        for (int i = 0; i < count; i++) {
            pixels[i] =
                (taps->inside[i][point] ? image : zeros) + taps->pixels[i][point] * channels;
            weights[i] = vec_splat(taps->weights[i][point]);
        }
        int64_t at = 0;
        for (; at + LANES <= channels; at += LANES)
            vec_store(to + at, blend_vector(pixels, weights, count, at, LANES));
        if (at < channels)
            vec_store(to + at, blend_vector(pixels, weights, count, at, (size_t)channels % LANES));
    }
}

TN_INLINE Vec gather(const Elem *from, const Mask *indices) {
    Elem values[LANES];
    TN_UNROLL
    for (int i = 0; i < LANES; i++)
        values[i] = from[(*indices)[i]];
    return vec_load(values);
}

/* Gathers each indexed element and the one after it, with one load for both. */
TN_INLINE void gather_pairs(Vec both[2], const Elem *from, const Mask *indices) {
    typedef uint64_t Pairs __attribute__((vector_size(VECTOR_BYTES)));
    enum { WORDS = 2 * ELEM_BYTES / sizeof(uint64_t) };
    uint64_t words[WORDS * LANES];
    TN_UNROLL
    for (int i = 0; i < LANES; i++)
        memcpy(&words[WORDS * i], from + (*indices)[i], 2 * sizeof(Elem));
    Pairs halves[2];
    memcpy(halves, words, sizeof halves);
    both[0] = vec_shuffle((Vec)halves[0], (Vec)halves[1], 2 * vec_lane_numbers());
    both[1] = vec_shuffle((Vec)halves[0], (Vec)halves[1], 2 * vec_lane_numbers() + 1);
}

/* Whether each odd tap follows the one before it in memory, as all do away from the edges. */
static bool come_in_pairs(const Taps *taps, int count, int64_t pixels) {
    Mask apart = (Mask)(Bits){0};
    for (int i = 0; i + 1 < count; i += 2) {
        Mask next = taps->pixels[i] + 1;
        apart |= (taps->inside[i + 1] & (taps->pixels[i + 1] != next)) |
                 ((Bits)next == (ElemBits)pixels);
    }
    return count > 1 && !vec_any(apart);
}

TN_INLINE Vec add_tap(Vec sum, Vec values, const Taps *taps, int tap) {
    return vec_fma(taps->weights[tap], (Vec)((Mask)values & taps->inside[tap]), sum);
}

/* With one channel, vectors run across the points. The planes' results are `stride` apart. */
static void blend_planes(const TnSampling *sampling, Elem *to, int64_t stride, const Elem *image,
                         const Taps *taps, int count, size_t points) {
    int64_t pixels = sampling->depth * sampling->height * sampling->width;
    bool in_pairs = come_in_pairs(taps, count, pixels);
    for (int64_t plane = 0; plane < sampling->planes; plane++, image += pixels) {
        /* A grid is mostly smooth, so its later rows will want what lies a little further down. */
        __builtin_prefetch(
            image + tn_min(taps->pixels[0][0] + ROWS_AHEAD * sampling->width, pixels), 0, 2);
        Vec sum = {0}, both[2];
        for (int i = 0; i < count && in_pairs; i += 2) {
            gather_pairs(both, image, &taps->pixels[i]);
            sum = add_tap(add_tap(sum, both[0], taps, i), both[1], taps, i + 1);
        }
        for (int i = 0; i < count && !in_pairs; i++)
            sum = add_tap(sum, gather(image, &taps->pixels[i]), taps, i);
        vec_store_upto(to + plane * stride, sum, points);
    }
}

void TN_LOOP(sample)(const TnSampling *sampling, void *results, const void *image,
                     const void *points, int64_t count) {
    int taps = sampling->mode == TN_SAMPLE_NEAREST    ? 1
               : sampling->mode == TN_SAMPLE_BILINEAR ? 2
                                                      : MOST_TAPS;
    const int all_taps = taps * taps * (sampling->axes == 3 ? taps : 1);
    for (int64_t done = 0; done < count; done += LANES) {
        size_t length = (size_t)tn_min(count - done, LANES);
        Elem *to = (Elem *)results + done * sampling->channels;
        Taps found;
        find_taps(sampling, (const Elem *)points + sampling->axes * done, length, taps, &found);
        if (sampling->channels == 1)
            blend_planes(sampling, to, count, image, &found, all_taps, length);
        else if (taps == 1)
            blend_pixels(sampling, to, image, &found, 1, length);
        else if (all_taps == 4)
            blend_pixels(sampling, to, image, &found, 4, length);
        else if (all_taps == 8)
            blend_pixels(sampling, to, image, &found, 8, length);
        else
            blend_pixels(sampling, to, image, &found, MOST_TAPS * MOST_TAPS, length);
    }
}
