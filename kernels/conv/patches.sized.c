/* Gathering a block of a convolution's patches, one tap and one output row at a time. */
#include "kernels/conv/convolution_loops.h"
#include "runtime/simd/vector.h"

/* `count` runs, each contiguous where it goes to. */
typedef struct Runs {
    Elem *to;
    int64_t to_stride, count, length;
} Runs;

/* Copies runs of `piece` to 2 * `piece` bytes as two pieces that may overlap. */
TN_INLINE void copy_ends(Runs runs, const Elem *from, int64_t from_stride, size_t piece) {
    const size_t last = (size_t)runs.length * sizeof(Elem) - piece;
    for (int64_t run = 0; run < runs.count; run++) {
        char *to = (char *)(runs.to + run * runs.to_stride);
        const char *source = (const char *)(from + run * from_stride);
        memcpy(to, source, piece);
        memcpy(to + last, source + last, piece);
    }
}

/* For runs shorter than a vector. Masked stores are slow where they cross a cache line. */
static void copy_short(Elem *to, int64_t to_stride, int64_t count, int64_t length, const Elem *from,
                       int64_t from_stride) {
    const Runs runs = {to, to_stride, count, length};
    const size_t bytes = (size_t)length * sizeof(Elem);
    if (!TN_SMALL && VECTOR_BYTES > 32 && bytes >= 32)
        copy_ends(runs, from, from_stride, 32);
    else if (!TN_SMALL && VECTOR_BYTES > 16 && bytes >= 16)
        copy_ends(runs, from, from_stride, 16);
    else if (!TN_SMALL && bytes >= 8)
        copy_ends(runs, from, from_stride, 8);
    else
        for (int64_t i = 0; i < length; i++)
            for (int64_t run = 0; run < count; run++)
                to[run * to_stride + i] = from[run * from_stride + i];
}

TN_INLINE void clear_runs(Runs runs, const TnPatches *patches) {
    const Vec padding = vec_splat(ELEM_BYTES == 1 ? patches->padding : 0);
    if (runs.length <= 0 || runs.count <= 0)
        return;
    if (runs.length < LANES)
        copy_short(runs.to, runs.to_stride, runs.count, runs.length, (const Elem *)&padding, 0);
    else
        for (int64_t run = 0; run < runs.count; run++)
            for (int64_t i = 0; i < runs.length; i += LANES)
                vec_store(runs.to + run * runs.to_stride + tn_min(i, runs.length - LANES), padding);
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

/* A run's last vector overlaps the one before. */
TN_INLINE void copy_vectors(Runs runs, const Elem *from, int64_t from_stride, int step) {
    const int64_t last = runs.length - LANES;
    if (last < 0 && step == 1) {
        copy_short(runs.to, runs.to_stride, runs.count, runs.length, from, from_stride);
        return;
    }
    for (int64_t run = 0; run < runs.count; run++, runs.to += runs.to_stride, from += from_stride) {
        for (int64_t i = 0; i < last; i += LANES)
            vec_store(runs.to + i, load_stepping(from + i * step, LANES, step));
        if (last >= 0)
            vec_store(runs.to + last, load_stepping(from + last * step, LANES, step));
        else
            vec_store_part(runs.to, load_stepping(from, (size_t)runs.length, step),
                           (size_t)runs.length);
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
    int64_t first_channel, channels, to_pixel_stride, to_channel_stride;
} Tap;

/* Pixels [begin, end) of the block; planar runs go along the pixels, the others along channels. */
TN_INLINE Runs runs_of(const Tap *tap, int64_t begin, int64_t end, bool planar) {
    Elem *to = tap->to + begin * tap->to_pixel_stride;
    return planar ? (Runs){to, tap->to_channel_stride, tap->channels, end - begin}
                  : (Runs){to, tap->to_pixel_stride, end - begin, tap->channels};
}

/*
 * In dense channels-last rows, the taps of a row of the kernel are one run. They are then seen as
 * one tap, `span` pixels wide, with all their channels.
 */
typedef struct View {
    TnKernelAxis axes[TN_AXES];
    int64_t channels, span;
} View;

static View view_of(const TnPatches *patches, bool planar) {
    const TnKernelAxis *axes = patches->axes;
    View view = {{axes[0], axes[1], axes[2]}, patches->channels, 1};
    if (!TN_SMALL && !planar && patches->channel_stride == 1 &&
        patches->strides[2] == patches->channels && axes[2].dilation == 1) {
        view.span = axes[2].taps;
        view.channels *= view.span;
        view.axes[2].taps = 1;
    }
    return view;
}

/* For pixels [begin, end) of the block, whose wide tap starts at `x` and lies partly outside. */
static void copy_overhanging(const TnPatches *patches, const Tap *tap, const Elem *row, int64_t x,
                             int64_t span, int64_t begin, int64_t end) {
    const TnKernelAxis *axis = &patches->axes[2];
    for (int64_t pixel = begin; pixel < end; pixel++, x += axis->stride) {
        TnIndexRange taps = tn_indices_within(x, 1, span, axis->in);
        int64_t first = tn_max(taps.begin * patches->channels - tap->first_channel, 0);
        int64_t last = tn_min(taps.end * patches->channels - tap->first_channel, tap->channels);
        if (first < last)
            copy_vectors((Runs){tap->to + pixel * tap->to_pixel_stride + first, 0, 1, last - first},
                         row + (x * patches->channels + first), 0, 1);
    }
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
                          int64_t span, bool planar) {
    const TnKernelAxis *axes = patches->axes;
    const int64_t *strides = patches->strides, stride = axes[2].stride;
    const TnIndexRange inside =
        tn_indices_within(tap->offsets[2], stride, axes[2].out, axes[2].in - span + 1);
    const int64_t step = tn_min(stride, axes[2].in) * strides[2];
    for (int64_t done = 0, stop = 0; done < count; done = stop, go_to_next_row(&pixel, axes)) {
        int64_t z = pixel.at[0] * axes[0].stride + tap->offsets[0];
        int64_t y = pixel.at[1] * axes[1].stride + tap->offsets[1], shift = done - pixel.at[2];
        stop = tn_min(count, axes[2].out + shift);
        if ((uint64_t)z >= (uint64_t)axes[0].in || (uint64_t)y >= (uint64_t)axes[1].in) {
            clear_runs(runs_of(tap, done, stop, planar), patches);
            continue;
        }
        const Elem *row =
            tap->input + pixel.image * patches->image_stride + z * strides[0] + y * strides[1];
        int64_t begin = tn_min(tn_max(inside.begin + shift, done), stop);
        int64_t end = tn_max(tn_min(inside.end + shift, stop), begin);
        if (begin < end)
            copy_runs(runs_of(tap, begin, end, planar),
                      row + ((begin - shift) * stride + tap->offsets[2]) * strides[2],
                      planar ? patches->channel_stride : step,
                      planar ? step : patches->channel_stride);
        const TnIndexRange edges[] = {{done, begin}, {end, stop}};
        for (const TnIndexRange *edge = edges; edge < edges + 2; edge++) {
            clear_runs(runs_of(tap, edge->begin, edge->end, planar), patches);
            if (!planar && span > 1)
                copy_overhanging(patches, tap, row,
                                 (edge->begin - shift) * stride + tap->offsets[2], span,
                                 edge->begin, edge->end);
        }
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
    const bool planar = to->row_stride == 1;
    const View view = view_of(patches, planar);
    const TnKernelAxis *axes = view.axes;
    const int64_t taps = axes[0].taps * axes[1].taps * axes[2].taps;
    const int64_t tap_step = patches->taps_first ? view.channels : 1;
    const int64_t channel_step = patches->taps_first ? 1 : taps;
    const int64_t width = columns.end - columns.begin;
    const Pixel first = pixel_number(pixels.begin, axes);

    /* Taps come round in order, starting from that of the block's first column. */
    int64_t number = columns.begin / tap_step % taps;
    int64_t position[TN_AXES] = {number / axes[2].taps / axes[1].taps,
                                 number / axes[2].taps % axes[1].taps, number % axes[2].taps};
    for (int64_t i = 0; i < taps; i++, number = number + 1 < taps ? number + 1 : 0) {
        int64_t start = number * tap_step - columns.begin;
        TnIndexRange channels = tn_indices_within(start, channel_step, view.channels, width);
        if (channels.begin >= channels.end)
            break;
        Tap tap = {.input = (const Elem *)input + channels.begin * patches->channel_stride,
                   .to =
                       (Elem *)to->data + (start + channels.begin * channel_step) * to->col_stride,
                   .first_channel = channels.begin,
                   .channels = channels.end - channels.begin,
                   .to_pixel_stride = to->row_stride,
                   .to_channel_stride = channel_step * to->col_stride};
        for (int axis = 0; axis < TN_AXES; axis++)
            tap.offsets[axis] = position[axis] * axes[axis].dilation - axes[axis].padding;
        if (!TN_SMALL && planar) /* a copy of the loop for each case, unless size matters more */
            gather_tap(patches, &tap, first, pixels.end - pixels.begin, 1, true);
        else
            gather_tap(patches, &tap, first, pixels.end - pixels.begin, view.span, planar);
        go_to_next_tap(position, axes);
    }
}
