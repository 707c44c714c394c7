/* Sampling an image: taps are found for a vector of points, then blended a pixel at a time. */
#include "kernels/loops/sample.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"

enum { MOST_TAPS = 4 }; /* along an axis */

typedef struct Taps {
    Mask pixels[MOST_TAPS * MOST_TAPS]; /* 0 outside the image */
    Mask inside[MOST_TAPS * MOST_TAPS];
    Vec weights[MOST_TAPS * MOST_TAPS];
} Taps;

/* Moves a coordinate into the image, unless the outside is zeros. NaN moves to 0. */
TN_INLINE Vec pad(const TnSampling *sampling, Vec x, Elem size) {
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

TN_INLINE void find_axis_taps(const TnSampling *sampling, Vec point, Elem size, int taps,
                              Mask *pixels, Vec *weights) {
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

TN_INLINE void find_taps(const TnSampling *sampling, const Elem *points, size_t count, int taps,
                         Taps *found) {
    Vec low = vec_load_upto(points, (size_t)tn_min(2 * (int64_t)count, LANES));
    Vec high = 2 * count > LANES ? vec_load_upto(points + LANES, 2 * count - LANES) : low;
    Mask columns[MOST_TAPS], rows[MOST_TAPS];
    Vec across[MOST_TAPS], down[MOST_TAPS];
    find_axis_taps(sampling, vec_shuffle(low, high, 2 * vec_lane_numbers()), (Elem)sampling->width,
                   taps, columns, across);
    find_axis_taps(sampling, vec_shuffle(low, high, 2 * vec_lane_numbers() + 1),
                   (Elem)sampling->height, taps, rows, down);
    for (int y = 0; y < taps; y++) {
        for (int x = 0; x < taps; x++) {
            Bits pixel = (Bits)rows[y] * (ElemBits)sampling->width + (Bits)columns[x];
            Mask inside = found->inside[y * taps + x] = (rows[y] | columns[x]) >= 0;
            found->pixels[y * taps + x] = (Mask)pixel & inside;
            found->weights[y * taps + x] = down[y] * across[x];
        }
    }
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
    Vec v = {0};
    TN_UNROLL
    for (int i = 0; i < LANES; i++)
        v[i] = from[(*indices)[i]];
    return v;
}

/* With one channel, vectors run across the points. */
__attribute__((noinline)) static void blend_elements(Elem *to, const Elem *image, const Taps *taps,
                                                     int count, size_t points) {
    Vec sum = {0};
    for (int i = 0; i < count; i++)
        sum = vec_fma(taps->weights[i],
                      (Vec)((Mask)gather(image, &taps->pixels[i]) & taps->inside[i]), sum);
    vec_store_upto(to, sum, points);
}

TN_INLINE void sample(const TnSampling *sampling, Elem *results, const Elem *image,
                      const Elem *points, int64_t count, int taps) {
    int64_t plane_size = sampling->height * sampling->width * sampling->channels;
    for (int64_t done = 0; done < count; done += LANES) {
        size_t length = (size_t)tn_min(count - done, LANES);
        Taps found;
        find_taps(sampling, points + 2 * done, length, taps, &found);
        if (sampling->channels > 1)
            blend_pixels(sampling, results + done * sampling->channels, image, &found, taps * taps,
                         length);
        else
            for (int64_t plane = 0; plane < sampling->planes; plane++)
                blend_elements(results + plane * count + done, image + plane * plane_size, &found,
                               taps * taps, length);
    }
}

void TN_LOOP(sample)(const TnSampling *sampling, void *results, const void *image,
                     const void *points, int64_t count) {
    switch (sampling->mode) {
    case TN_SAMPLE_NEAREST: sample(sampling, results, image, points, count, 1); break;
    case TN_SAMPLE_BILINEAR: sample(sampling, results, image, points, count, 2); break;
    default: sample(sampling, results, image, points, count, MOST_TAPS);
    }
}
