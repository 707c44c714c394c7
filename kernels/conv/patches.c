/* Six-dimensional views of a convolution's tensors, and the matrix of its patches. */
#include "kernels/conv/patches.h"

#include "runtime/loops.h"
#include "tenon/view.h"

TN_SIZED_LOOPS(TnPatchLoop, patches);

enum { GROUP = TN_GROUP_DIM, IMAGE = TN_IMAGE_DIM, CHANNEL = TN_CHANNEL_DIM, PIXEL = TN_PIXEL_DIM };
enum { RANK = TN_CONVOLUTION_RANK, WIDTH = RANK - 1 };

const uint8_t tn_channels_first[RANK] = {IMAGE, GROUP, CHANNEL, PIXEL, PIXEL + 1, PIXEL + 2};
const uint8_t tn_channels_last[RANK] = {IMAGE, PIXEL, PIXEL + 1, PIXEL + 2, GROUP, CHANNEL};
const uint8_t tn_filters_first[RANK] = {GROUP, IMAGE, PIXEL, PIXEL + 1, WIDTH, CHANNEL};
const uint8_t tn_filters_last[RANK] = {GROUP, PIXEL, PIXEL + 1, WIDTH, CHANNEL, IMAGE};

TnTensor tn_grouped_view(const TnTensor *tensor, int grouped_dim, int64_t groups) {
    TnTensor view = {.data = tensor->data, .dtype = tensor->dtype, .rank = RANK};
    for (int dim = IMAGE; dim < RANK; dim++) {
        int from = dim < PIXEL ? dim - IMAGE : dim - RANK + tensor->rank;
        bool exists = dim < PIXEL || from >= 2;
        view.sizes[dim] = exists ? tensor->sizes[from] : 1;
        view.strides[dim] = view.sizes[dim] > 1 ? tensor->strides[from] : 0;
    }
    int64_t size = view.sizes[IMAGE + grouped_dim] /= groups;
    view.sizes[GROUP] = groups;
    view.strides[GROUP] = groups > 1 ? size * view.strides[IMAGE + grouped_dim] : 0;
    return view;
}

TnTensor tn_swapped_view(TnTensor view) {
    int64_t size = view.sizes[IMAGE], stride = view.strides[IMAGE];
    view.sizes[IMAGE] = view.sizes[CHANNEL];
    view.strides[IMAGE] = view.strides[CHANNEL];
    view.sizes[CHANNEL] = size;
    view.strides[CHANNEL] = stride;
    return view;
}

void tn_keep_positions(TnTensor *view, int axis, int64_t first, int64_t step, int64_t count) {
    int64_t *stride = &view->strides[PIXEL + axis];
    if (count > 0 && view->data)
        view->data = (char *)view->data + first * *stride * (int64_t)tn_dtype_size(view->dtype);
    *stride = count > 1 ? *stride * step : 0;
    view->sizes[PIXEL + axis] = count;
}

bool tn_has_channels_last(const TnTensor *view) {
    int64_t stride;
    return tn_merge_dims(view, tn_channels_last + RANK - 2, 2, &stride) && stride == 1;
}

void tn_measure_axes(TnConvolution *convolution) {
    for (int i = 0; i < TN_AXES; i++) {
        TnKernelAxis *axis = &convolution->axes[i];
        axis->in = convolution->input.sizes[PIXEL + i];
        axis->out = convolution->out.sizes[PIXEL + i];
        axis->taps = convolution->weight.sizes[PIXEL + i];
        axis->stride = axis->out > 1 ? axis->stride : 1;
        axis->dilation = axis->taps > 1 ? axis->dilation : 1;
    }
}

void tn_keep_band(TnConvolution *part, int64_t image, int64_t first, int64_t count) {
    TnKernelAxis *axis = &part->axes[1];
    tn_view_narrow(&part->input, IMAGE, image, 1);
    tn_view_narrow(&part->out, IMAGE, image, 1);
    if (part->residual.rank) {
        tn_view_narrow(&part->residual, IMAGE, image, 1);
        tn_view_narrow(&part->residual, PIXEL + 1, first, count);
    }
    if (count == axis->out)
        return;
    int64_t top = first * axis->stride - axis->padding;
    int64_t bottom = top + (count - 1) * axis->stride + (axis->taps - 1) * axis->dilation + 1;
    int64_t begin = tn_min(tn_max(top, 0), axis->in - 1);
    axis->in = tn_min(tn_max(bottom, begin + 1), axis->in) - begin;
    axis->out = count;
    axis->padding = begin - top;
    tn_view_narrow(&part->input, PIXEL + 1, begin, axis->in);
    tn_view_narrow(&part->out, PIXEL + 1, first, count);
}

TnPixelsOut tn_pixels_out(const TnConvolution *convolution, const int64_t at[1 + TN_AXES],
                          int64_t channel) {
    const TnTensor *tensors[] = {&convolution->out, &convolution->residual};
    const int64_t size = (int64_t)tn_dtype_size(convolution->out.dtype);
    char *pixels[] = {NULL, NULL};
    for (int i = 0; i < 2 && tensors[i]->data; i++) {
        const int64_t *strides = tensors[i]->strides;
        int64_t offset = at[0] * strides[IMAGE] + at[1] * strides[PIXEL] +
                         at[2] * strides[PIXEL + 1] + at[3] * strides[WIDTH] + channel;
        pixels[i] = (char *)tensors[i]->data + offset * size;
    }
    const TnTensor *bias = convolution->bias;
    return (TnPixelsOut){.out = pixels[0],
                         .residual = pixels[1],
                         .bias = bias ? (const char *)bias->data + channel * size : NULL,
                         .clamp = convolution->epilogue.clamp,
                         .out_stride = convolution->out.strides[WIDTH],
                         .residual_stride = convolution->residual.strides[WIDTH]};
}

static void gather_rows(const void *argument, const int64_t batch[2], TnTile to, int64_t row,
                        int64_t col, int64_t rows, int64_t cols) {
    const TnPatchSource *source = argument;
    const TnTensor *input = source->input;
    int64_t offset = batch[0] * input->strides[IMAGE] + batch[1] * input->strides[GROUP];
    source->loop(&source->patches,
                 (const char *)input->data + offset * (int64_t)tn_dtype_size(input->dtype), &to,
                 (TnIndexRange){row, row + rows}, (TnIndexRange){col, col + cols});
}

static void gather_columns(const void *argument, const int64_t batch[2], TnTile to, int64_t row,
                           int64_t col, int64_t rows, int64_t cols) {
    int64_t pixel = col, pixels = cols, tap = row, taps = rows;
    gather_rows(argument, batch, tn_transposed_tile(to), pixel, tap, pixels, taps);
}

TnMatrix tn_patch_matrix(TnPatchSource *source, TnIsa isa, const TnConvolution *convolution,
                         bool taps_first, bool pixel_rows) {
    const TnTensor *input = &convolution->input;
    const int64_t *strides = input->strides;
    const TnQuantization *codes = convolution->epilogue.quantization;
    *source = (TnPatchSource){{convolution->axes,
                               input->sizes[CHANNEL],
                               strides[IMAGE],
                               strides[CHANNEL],
                               {strides[PIXEL], strides[PIXEL + 1], strides[PIXEL + 2]},
                               taps_first,
                               codes ? (uint8_t)codes->zero_points[0] : 0},
                              input,
                              TN_PICK_SIZED(patches_loops, isa, tn_dtype_size(input->dtype))};
    return (TnMatrix){.gather = pixel_rows ? gather_rows : gather_columns, .source = source};
}
