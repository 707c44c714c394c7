/* Choosing how to convolve. */
#include "kernels/drivers/convolution_route.h"

#include "runtime/loops.h"

enum { GROUP = TN_GROUP_DIM, IMAGE = TN_IMAGE_DIM, CHANNEL = TN_CHANNEL_DIM, PIXEL = TN_PIXEL_DIM };
enum { RANK = TN_CONVOLUTION_RANK, WIDTH = RANK - 1 };

/* Below these, vectors along channels or along one image's pixels would be mostly empty. */
enum { ENOUGH_CHANNELS = TN_ENOUGH_CHANNELS, ENOUGH_PIXELS = 64 };

/* Pixels in a row that is slow to gather, and steps in a sum that outweigh copying it. */
enum { SHORT_ROW = 32, DEEP = 128 };

const uint8_t tn_filters_first[RANK] = {GROUP, IMAGE, PIXEL, PIXEL + 1, WIDTH, CHANNEL};
const uint8_t tn_filters_last[RANK] = {GROUP, PIXEL, PIXEL + 1, WIDTH, CHANNEL, IMAGE};

bool tn_images_as_matrix(const TnTensor *view, TnConvolutionMethod method, TnMatrix *matrix) {
    const int64_t *strides = view->strides;
    *matrix = (TnMatrix){{view->data, view->dtype}, {strides[IMAGE], strides[GROUP]}};
    if (method == TN_PIXEL_ROWS) {
        matrix->tile.col_stride = strides[CHANNEL];
        return tn_merge_dims(view, tn_channels_last, 1 + TN_AXES, &matrix->tile.row_stride);
    }
    matrix->tile.row_stride = strides[CHANNEL];
    return tn_merge_dims(view, tn_channels_first + PIXEL, TN_AXES, &matrix->tile.col_stride);
}

bool tn_weight_as_matrix(const TnTensor *weight, const TnRoute *route, TnMatrix *matrix) {
    bool is_right = route->method == TN_PIXEL_ROWS;
    int64_t depth_stride, stride = weight->strides[IMAGE];
    bool merged = tn_merge_dims(
        weight, (route->taps_first ? tn_filters_first : tn_channels_first) + 2, 4, &depth_stride);
    *matrix = (TnMatrix){{weight->data, weight->dtype, is_right ? stride : depth_stride,
                          is_right ? depth_stride : stride},
                         {0, weight->strides[GROUP]}};
    return merged;
}

static TnConvolutionMethod choose_method(const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out;
    const TnPacking *packing = convolution->packing;
    if (packing)
        return packing->depthwise ? TN_DEPTHWISE : packing->tile_side ? TN_WINOGRAD : TN_PIXEL_ROWS;
    int64_t groups = out->sizes[GROUP], channels = out->sizes[CHANNEL];
    bool interleaved = tn_has_channels_last(input) && groups * input->sizes[CHANNEL] > 1 &&
                       tn_pixel_count(input) > 1;
    bool forwards = true;
    for (int axis = 0; axis < TN_AXES; axis++)
        forwards &= convolution->axes[axis].dilation > 0 && convolution->axes[axis].taps > 0;
    if (channels == 1 && input->sizes[CHANNEL] == 1 && forwards && tn_is_float(input->dtype) &&
        groups >= (interleaved ? ENOUGH_CHANNELS / 2 : ENOUGH_CHANNELS))
        return TN_DEPTHWISE;
    bool small_images = out->sizes[IMAGE] > 1 && tn_pixel_count(out) < ENOUGH_PIXELS &&
                        tn_pixel_count(out) / 16 < out->sizes[IMAGE];
    bool writes_interleaved = tn_has_channels_last(out) && tn_pixel_count(out) > 1;
    return channels >= ENOUGH_CHANNELS && (interleaved || writes_interleaved || small_images)
               ? TN_PIXEL_ROWS
               : TN_PIXEL_COLUMNS;
}

static bool is_pointwise(const TnKernelAxis *axes) {
    for (int axis = 0; axis < TN_AXES; axis++)
        if (axes[axis].taps != 1 || axes[axis].stride != 1 || axes[axis].padding != 0 ||
            axes[axis].in != axes[axis].out)
            return false;
    return true;
}

static void route_product(const TnConvolution *convolution, TnRoute *route) {
    const TnTensor *input = &convolution->input;
    TnMatrix matrix;
    route->gathers =
        !is_pointwise(convolution->axes) || !tn_images_as_matrix(input, route->method, &matrix);
    bool reads_runs = tn_is_planar(input)
                          ? route->method == TN_PIXEL_COLUMNS || route->factor_dtype != TN_BFLOAT16
                          : route->method == TN_PIXEL_ROWS && input->strides[CHANNEL] == 1;
    route->copies_input = route->gathers && (input->dtype != route->factor_dtype ||
                                             (!reads_runs && tn_pixel_count(input) > 1));
    /* A plain weight's own order spares it a copy. Runs of pixels can be gathered in that too. */
    bool runs_along_pixels = tn_is_planar(input) && !route->copies_input &&
                             tn_pixel_count(&convolution->out) > TN_TILE_ROWS;
    route->taps_first =
        route->method == TN_PIXEL_ROWS && (convolution->packing || !runs_along_pixels);
    route->copies_weight =
        !convolution->packing && !tn_weight_as_matrix(&convolution->weight, route, &matrix);
    route->copies_residual = convolution->residual.rank &&
                             !tn_images_as_matrix(&convolution->residual, route->method, &matrix);
    route->copies_out = !tn_images_as_matrix(&convolution->out, route->method, &matrix);
}

static bool reads_halves(TnIsa isa, const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out;
    return TN_ISA_ROWS > 1 && tn_is_half(input->dtype) && input->dtype == out->dtype &&
           input->data != out->data && tn_has_channels_last(input) && tn_has_channels_last(out) &&
           tn_find_band_loop(isa, convolution);
}

static TnRoute choose_gathering_route(TnIsa isa, const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out;
    TnRoute route = {choose_method(convolution), .factor_dtype = tn_compute_dtype(input->dtype)};
    if (route.method == TN_PIXEL_ROWS || route.method == TN_PIXEL_COLUMNS) {
        route.factor_dtype = convolution->packing ? convolution->packing->panels.factor_dtype
                                                  : tn_factor_dtype(isa, input->dtype);
        route_product(convolution, &route);
    } else {
        route.copies_input = input->dtype != route.factor_dtype || !tn_has_channels_last(input);
        route.copies_weight = !convolution->packing;
        /* The residual may be the out, whose last channels a depthwise loop may write twice. */
        bool overlaps = route.method == TN_DEPTHWISE && out->sizes[GROUP] % TN_WIDEST_VECTOR != 0;
        route.copies_residual = convolution->residual.rank &&
                                (overlaps || !tn_has_channels_last(&convolution->residual));
        route.copies_out = out->dtype != route.factor_dtype || !tn_has_channels_last(out);
        if (route.method == TN_DEPTHWISE && reads_halves(isa, convolution))
            route.copies_input = route.copies_out = false;
    }
    /* The out may be the input itself, which must outlast it. */
    route.copies_input |= input->data && input->data == out->data;
    return route;
}

static bool is_better_direct(const TnConvolution *convolution, TnRoute route) {
    const TnTensor *out = &convolution->out;
    const int64_t filters = out->sizes[CHANNEL];
    if (!TN_HAS_SEGMENTS || !route.gathers || !tn_suits_direct(convolution, route.factor_dtype))
        return false;
    if (convolution->packing)
        return true;
    if (out->sizes[IMAGE] * tn_pixel_count(out) < TN_MANY_PIXELS)
        return false;
    if (route.method == TN_PIXEL_ROWS)
        return true;
    /* The out is then transposed, which must take little beside its sums. */
    const TnKernelAxis *axis = &convolution->axes[2];
    const bool has_short_runs = axis->out <= SHORT_ROW || axis->stride > 1;
    return tn_size_between(&convolution->weight, CHANNEL, RANK) >= DEEP &&
           (convolution->input.sizes[CHANNEL] >= ENOUGH_CHANNELS || axis->stride > 1) &&
           tn_pixel_count(&convolution->weight) > 1 &&
           (filters > ENOUGH_CHANNELS || has_short_runs);
}

TnRoute tn_choose_route(TnIsa isa, const TnConvolution *convolution, bool allows_direct) {
    const TnTensor *input = &convolution->input, *out = &convolution->out;
    TnRoute route = choose_gathering_route(isa, convolution);
    if (!allows_direct || !is_better_direct(convolution, route))
        return route;
    TnMatrix filters;
    route = (TnRoute){TN_PIXEL_ROWS, .direct = true, .taps_first = true,
                      .factor_dtype = route.factor_dtype};
    route.copies_input = input->dtype != route.factor_dtype ||
                         (input->data && input->data == out->data) ||
                         (input->strides[CHANNEL] != 1 && input->sizes[CHANNEL] > 1);
    route.copies_weight =
        !convolution->packing && !tn_weight_as_matrix(&convolution->weight, &route, &filters);
    route.copies_residual =
        convolution->residual.rank && !tn_has_channels_last(&convolution->residual);
    route.copies_out =
        out->dtype != tn_compute_dtype(route.factor_dtype) || !tn_has_channels_last(out);
    return route;
}
