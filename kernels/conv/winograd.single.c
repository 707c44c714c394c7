/*
 * Winograd's transforms. Tiles of 2 interpolate at 0, 1, -1 and infinity. Tiles of 4 take 0,
 * infinity and both signs of NEAR and FAR, which lose fewer digits than 1 and 2 do.
 */
#include "kernels/conv/pixels.h"

#define NEAR 0.625F
#define FAR 1.5F
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

enum { MOST_POINTS = 6 };

/* c + a * factor */
TN_INLINE Vec plus(Vec c, Vec a, float factor) {
    return vec_fma(a, vec_splat(factor), c);
}

/* The three taps as a polynomial, at `point` and at its negative. */
TN_INLINE void evaluate_taps(Vec *to, const Vec *taps, float point, float scale) {
    Vec even = plus(taps[0], taps[2], point * point);
    to[0] = plus(even, taps[1], point) * scale;
    to[1] = plus(even, taps[1], -point) * scale;
}

TN_INLINE void transform_taps(Vec *to, const Vec *taps, int side) {
    if (side == 2) {
        to[0] = taps[0];
        evaluate_taps(to + 1, taps, 1, 0.5F);
    } else {
        to[0] = taps[0] * (1 / (NEAR2 * FAR2));
        evaluate_taps(to + 1, taps, NEAR, 1 / (2 * NEAR2 * (NEAR2 - FAR2)));
        evaluate_taps(to + 3, taps, FAR, 1 / (2 * FAR2 * (FAR2 - NEAR2)));
    }
    to[side + 1] = taps[2];
}

TN_INLINE void evaluate_pixels(Vec *to, const Vec *pixels, float point, float other_squared) {
    Vec even = plus(pixels[4], pixels[2], -other_squared);
    Vec odd = plus(pixels[3], pixels[1], -other_squared);
    to[0] = plus(even, odd, point);
    to[1] = plus(even, odd, -point);
}

TN_INLINE void transform_pixels(Vec *to, const Vec *pixels, int side) {
    if (side == 2) {
        to[0] = pixels[0] - pixels[2];
        to[1] = pixels[1] + pixels[2];
        to[2] = pixels[2] - pixels[1];
        to[3] = pixels[3] - pixels[1];
    } else {
        to[0] = plus(plus(pixels[4], pixels[2], -(NEAR2 + FAR2)), pixels[0], NEAR2 * FAR2);
        evaluate_pixels(to + 1, pixels, NEAR, FAR2);
        evaluate_pixels(to + 3, pixels, FAR, NEAR2);
        to[5] = plus(plus(pixels[5], pixels[3], -(NEAR2 + FAR2)), pixels[1], NEAR2 * FAR2);
    }
}

TN_INLINE void interpolate(Vec *to, const Vec *points, int side) {
    Vec near_even = points[1] + points[2], near_odd = points[1] - points[2];
    if (side == 2) {
        to[0] = points[0] + near_even;
        to[1] = points[3] + near_odd;
    } else {
        Vec far_even = points[3] + points[4], far_odd = points[3] - points[4];
        to[0] = points[0] + near_even + far_even;
        to[1] = plus(near_odd * NEAR, far_odd, FAR);
        to[2] = plus(near_even * NEAR2, far_even, FAR2);
        to[3] = plus(plus(points[5], near_odd, NEAR2 * NEAR), far_odd, FAR2 * FAR);
    }
}

typedef void Transform(Vec *to, const Vec *from, int side);
typedef Vec Square[MOST_POINTS][MOST_POINTS];

/* Transforms a column of `count` rows that have been transformed already. */
TN_INLINE void transform_column(Vec *to, Square rows, int x, int count, int side,
                                Transform transform) {
    Vec column[MOST_POINTS];
    TN_UNROLL
    for (int y = 0; y < count; y++)
        column[y] = rows[y][x];
    transform(to, column, side);
}

TN_INLINE void store_points(const TnWinogradTile *tile, int64_t channel, Square rows, int count,
                            int side, Transform transform) {
    float *to = tile->points + channel;
    const int64_t stride = tile->point_stride;
    TN_UNROLL
    for (int x = 0; x < side + 2; x++) {
        Vec points[MOST_POINTS];
        transform_column(points, rows, x, count, side, transform);
        TN_UNROLL
        for (int y = 0; y < side + 2; y++, to += stride)
            vec_store(to, points[y]);
    }
}

TN_INLINE void weights_to_points(const TnWinogradTile *tile, const float *taps, int64_t tap_stride,
                                 int side) {
    for (int64_t channel = 0; channel < tile->channels; channel += LANES) {
        Square rows;
        TN_UNROLL
        for (int y = 0; y < 3; y++) {
            const float *row = taps + 3 * y * tap_stride + channel;
            Vec row_taps[] = {vec_load(row), vec_load(row + tap_stride),
                              vec_load(row + 2 * tap_stride)};
            transform_taps(rows[y], row_taps, side);
        }
        store_points(tile, channel, rows, 3, side, transform_taps);
    }
}

TN_INLINE void input_to_points(const TnWinogradTile *tile, const TnWinogradInput *shared,
                               int side) {
    const TnWinogradInput in = *shared;
    for (int64_t channel = 0; channel < tile->channels; channel += LANES) {
        size_t count = (size_t)tn_min(tile->channels - channel, LANES);
        Square rows;
        for (int y = 0; y < side + 2; y++) {
            uint64_t width = (uint64_t)(in.y + y) < (uint64_t)in.height ? (uint64_t)in.width : 0;
            const float *row = in.image + (width ? in.y + y : 0) * in.row_stride + channel;
            Vec pixels[MOST_POINTS];
            TN_UNROLL
            for (int x = 0; x < side + 2; x++)
                pixels[x] = (uint64_t)(in.x + x) < width
                                ? vec_load_upto(row + (in.x + x) * in.pixel_stride, count)
                                : (Vec){0};
            transform_pixels(rows[y], pixels, side);
        }
        store_points(tile, channel, rows, side + 2, side, transform_pixels);
    }
}

/* Points are stored column by column, so this transforms columns first and rows last. */
TN_INLINE void points_to_output(const TnWinogradTile *tile, const TnWinogradOutput *shared,
                                int side) {
    const TnWinogradOutput out = *shared;
    const int64_t stride = tile->point_stride;
    for (int64_t channel = 0; channel < tile->channels; channel += LANES) {
        const float *from = tile->points + channel;
        Square columns;
        TN_UNROLL
        for (int x = 0; x < side + 2; x++) {
            Vec points[MOST_POINTS];
            TN_UNROLL
            for (int y = 0; y < side + 2; y++, from += stride)
                points[y] = vec_load(from);
            interpolate(columns[x], points, side);
        }
        const Finish finish =
            start_finish(&out.to, channel, (size_t)tn_min(tile->channels - channel, LANES));
        for (int y = 0; y < out.height; y++) {
            Vec pixels[MOST_POINTS];
            transform_column(pixels, columns, y, side + 2, side, interpolate);
            TN_UNROLL
            for (int x = 0; x < side; x++)
                if (x < out.width)
                    finish_pixel(&finish, pixels[x] + finish.bias,
                                 y * out.out_row_stride + x * out.to.out_stride,
                                 y * out.residual_row_stride + x * out.to.residual_stride);
        }
    }
}

static void transform_weights(const TnWinogradTile *tile, const float *taps, int64_t tap_stride) {
    if (tile->side == 2)
        weights_to_points(tile, taps, tap_stride, 2);
    else
        weights_to_points(tile, taps, tap_stride, 4);
}

static void transform_input(const TnWinogradTile *tile, const TnWinogradInput *input) {
    if (tile->side == 2)
        input_to_points(tile, input, 2);
    else
        input_to_points(tile, input, 4);
}

static void transform_output(const TnWinogradTile *tile, const TnWinogradOutput *output) {
    if (tile->side == 2)
        points_to_output(tile, output, 2);
    else
        points_to_output(tile, output, 4);
}

const TnWinogradLoops TN_LOOP(winograd) = {transform_weights, transform_input, transform_output};
