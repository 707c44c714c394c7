/* Gathering a block of a convolution's patches, one tap and one output row at a time. */
#include "kernels/loops/convolution.h"
#include "runtime/simd/vector.h"

/* `count` runs, each contiguous where it goes to. */
typedef struct Runs {
    Elem *to;
    int64_t to_stride, count, length;
} Runs;

TN_INLINE void clear_runs(Runs runs) {
    for (int64_t i = 0; i < runs.length; i += LANES)
        for (int64_t run = 0; run < runs.count; run++)
            vec_store_upto(runs.to + run * runs.to_stride + i, (Vec){0},
                           (size_t)tn_min(runs.length - i, LANES));
}

/* `count` elements that are 1 or 2 apart. Nothing beyond the last is read. */
TN_INLINE Vec load_stepping(const Elem *from, size_t count, int step) {
    if (step == 1)
        return vec_load_upto(from, count);
    size_t span = 2 * count - 1;
    Vec low = vec_load_upto(from, span < LANES ? span : LANES);
    Vec high = span > LANES ? vec_load_part(from + LANES, span - LANES) : low;
    return vec_shuffle(low, high, vec_lane_numbers() * 2);
}

TN_INLINE void copy_vectors(Runs runs, const Elem *from, int64_t from_stride, int step) {
    const int64_t whole = runs.length / LANES * LANES;
    const size_t rest = (size_t)(runs.length - whole);
    for (int64_t run = 0; run < runs.count; run++, runs.to += runs.to_stride, from += from_stride) {
        for (int64_t i = 0; i < whole; i += LANES)
            vec_store(runs.to + i, load_stepping(from + i * step, LANES, step));
        if (rest)
            vec_store_part(runs.to + whole, load_stepping(from + whole * step, rest, step), rest);
    }
}

#ifdef HAS_PARTS
#define SHUFFLES_WELL (ELEM_BYTES > 1)
#else
#define SHUFFLES_WELL 0
#endif

TN_INLINE void copy_runs(Runs runs, const Elem *from, int64_t from_stride, int64_t step) {
    if (step == 1) {
        copy_vectors(runs, from, from_stride, 1);
    } else if (step == 2 && SHUFFLES_WELL) {
        copy_vectors(runs, from, from_stride, 2);
    } else {
        for (int64_t run = 0; run < runs.count; run++)
            for (int64_t i = 0; i < runs.length; i++)
                runs.to[run * runs.to_stride + i] = from[run * from_stride + i * step];
    }
}

/* The columns of a block that belong to one tap. */
typedef struct Tap {
    int64_t offsets[TN_AXES]; /* of the input position, at output position 0 */
    const Elem *input;        /* at the first of its channels */
    Elem *to;
    int64_t channels, to_pixel_stride, to_channel_stride;
} Tap;

/* Pixels [begin, end) of the block; planar runs go along the pixels, the others along channels. */
TN_INLINE Runs runs_of(const Tap *tap, int64_t begin, int64_t end, bool planar) {
    Elem *to = tap->to + begin * tap->to_pixel_stride;
    return planar ? (Runs){to, tap->to_channel_stride, tap->channels, end - begin}
                  : (Runs){to, tap->to_pixel_stride, end - begin, tap->channels};
}

typedef struct Pixel {
    int64_t image, at[TN_AXES];
} Pixel;

TN_INLINE void go_to_next_row(Pixel *pixel, const TnKernelAxis *axes) {
    pixel->at[2] = 0;
    if (++pixel->at[1] < axes[1].out)
        return;
    pixel->at[1] = 0;
    if (++pixel->at[0] < axes[0].out)
        return;
    pixel->at[0] = 0;
    pixel->image++;
}

TN_INLINE void gather_tap(const TnPatches *patches, const Tap *tap, Pixel pixel, int64_t count,
                          bool planar) {
    const TnKernelAxis *axes = patches->axes;
    const TnIndexRange inside =
        tn_indices_within(tap->offsets[2], axes[2].stride, axes[2].out, axes[2].in);
    const int64_t step = tn_min(axes[2].stride, axes[2].in) * patches->strides[2];
    for (int64_t done = 0; done < count; go_to_next_row(&pixel, axes)) {
        int64_t z = pixel.at[0] * axes[0].stride + tap->offsets[0];
        int64_t y = pixel.at[1] * axes[1].stride + tap->offsets[1];
        int64_t shift = done - pixel.at[2], stop = tn_min(count, axes[2].out + shift);
        int64_t begin = tn_max(inside.begin + shift, done), end = tn_min(inside.end + shift, stop);
        if ((uint64_t)z >= (uint64_t)axes[0].in || (uint64_t)y >= (uint64_t)axes[1].in ||
            begin >= end) {
            begin = end = stop;
        } else {
            int64_t x = (begin - shift) * axes[2].stride + tap->offsets[2];
            const Elem *from = tap->input + pixel.image * patches->image_stride +
                               z * patches->strides[0] + y * patches->strides[1] +
                               x * patches->strides[2];
            copy_runs(runs_of(tap, begin, end, planar), from,
                      planar ? patches->channel_stride : step,
                      planar ? step : patches->channel_stride);
        }
        if (done < begin)
            clear_runs(runs_of(tap, done, begin, planar));
        if (end < stop)
            clear_runs(runs_of(tap, end, stop, planar));
        done = stop;
    }
}

static Pixel pixel_number(int64_t number, const TnKernelAxis *axes) {
    Pixel pixel;
    for (int axis = TN_AXES - 1; axis >= 0; axis--) {
        pixel.at[axis] = number % axes[axis].out;
        number /= axes[axis].out;
    }
    pixel.image = number;
    return pixel;
}

static void go_to_next_tap(int64_t *position, const TnKernelAxis *axes) {
    for (int axis = TN_AXES - 1; axis >= 0 && ++position[axis] == axes[axis].taps; axis--)
        position[axis] = 0;
}

void TN_LOOP(patches)(const TnPatches *patches, const void *input, const TnTile *to,
                      TnIndexRange pixels, TnIndexRange columns) {
    const TnKernelAxis *axes = patches->axes;
    const int64_t taps = axes[0].taps * axes[1].taps * axes[2].taps;
    const int64_t tap_step = patches->taps_first ? patches->channels : 1;
    const int64_t channel_step = patches->taps_first ? 1 : taps;
    const int64_t width = columns.end - columns.begin;
    const Pixel first = pixel_number(pixels.begin, axes);

    /* Taps come round in order, starting from that of the block's first column. */
    int64_t number = columns.begin / tap_step % taps;
    int64_t position[TN_AXES] = {number / axes[2].taps / axes[1].taps,
                                 number / axes[2].taps % axes[1].taps, number % axes[2].taps};
    for (int64_t i = 0; i < taps; i++, number = number + 1 < taps ? number + 1 : 0) {
        int64_t start = number * tap_step - columns.begin;
        TnIndexRange channels = tn_indices_within(start, channel_step, patches->channels, width);
        if (channels.begin >= channels.end)
            break;
        Tap tap = {.input = (const Elem *)input + channels.begin * patches->channel_stride,
                   .to =
                       (Elem *)to->data + (start + channels.begin * channel_step) * to->col_stride,
                   .channels = channels.end - channels.begin,
                   .to_pixel_stride = to->row_stride,
                   .to_channel_stride = channel_step * to->col_stride};
        for (int axis = 0; axis < TN_AXES; axis++)
            tap.offsets[axis] = position[axis] * axes[axis].dilation - axes[axis].padding;
        if (to->row_stride == 1)
            gather_tap(patches, &tap, first, pixels.end - pixels.begin, true);
        else
            gather_tap(patches, &tap, first, pixels.end - pixels.begin, false);
        go_to_next_tap(position, axes);
    }
}
