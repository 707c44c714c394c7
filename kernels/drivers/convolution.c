/* Choosing how to convolve, staging for that method, and convolution as a matrix product. */
#include "kernels/drivers/convolution.h"

#include "runtime/loops.h"
#include "runtime/walk.h"

TN_SIZED_LOOPS(TnPatchLoop, patches);

enum { GROUP = TN_GROUP_DIM, IMAGE = TN_IMAGE_DIM, CHANNEL = TN_CHANNEL_DIM, PIXEL = TN_PIXEL_DIM };
enum { RANK = TN_CONVOLUTION_RANK, WIDTH = RANK - 1 };

/* Below these, vectors along channels or along one image's pixels would be mostly empty. */
enum { ENOUGH_CHANNELS = 8, ENOUGH_PIXELS = 32 };

typedef enum Method {
    PIXEL_ROWS,    /* patches times weights, with vectors along the output channels */
    PIXEL_COLUMNS, /* weights times patches, with vectors along the pixels */
    DEPTHWISE,
    WINOGRAD
} Method;

/* Orders of dimensions in memory, outermost first. */
static const uint8_t channels_first[RANK] = {IMAGE, GROUP, CHANNEL, PIXEL, PIXEL + 1, WIDTH};
static const uint8_t channels_last[RANK] = {IMAGE, PIXEL, PIXEL + 1, WIDTH, GROUP, CHANNEL};
static const uint8_t taps_first[RANK] = {GROUP, IMAGE, PIXEL, PIXEL + 1, WIDTH, CHANNEL};

/* How a convolution will be computed, and which tensors must be copied for that. */
typedef struct Route {
    Method method;
    bool gathers; /* the patches are not simply the input */
    TnDtype factor_dtype;
    bool copies_input, copies_weight, copies_residual, copies_out;
} Route;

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
                         .clamp = convolution->clamp,
                         .out_stride = convolution->out.strides[WIDTH],
                         .residual_stride = convolution->residual.strides[WIDTH]};
}

static int64_t pixel_count(const TnTensor *view) {
    return tn_size_between(view, PIXEL, RANK);
}

/* Whether one stride steps through `count` dimensions, given outermost first. */
static bool merges(const TnTensor *view, const uint8_t *dims, int count, int64_t *stride) {
    int64_t size = 1, expected;
    *stride = 1;
    for (int i = count - 1; i >= 0; i--) {
        if (view->sizes[dims[i]] == 1)
            continue;
        if (size == 1)
            *stride = view->strides[dims[i]];
        if (__builtin_mul_overflow(*stride, size, &expected) || view->strides[dims[i]] != expected)
            return false;
        size *= view->sizes[dims[i]];
    }
    return true;
}

static bool has_channels_last(const TnTensor *view) {
    int64_t stride;
    return merges(view, channels_last + RANK - 2, 2, &stride) && stride == 1;
}

/* Images as the matrices of a method, if their strides allow. */
static bool as_matrix(const TnTensor *view, Method method, TnMatrix *matrix) {
    const int64_t *strides = view->strides;
    *matrix = (TnMatrix){{view->data, view->dtype}, {strides[IMAGE], strides[GROUP]}};
    if (method == PIXEL_ROWS) {
        matrix->tile.col_stride = strides[CHANNEL];
        return merges(view, channels_last, 1 + TN_AXES, &matrix->tile.row_stride);
    }
    matrix->tile.row_stride = strides[CHANNEL];
    return merges(view, channels_first + PIXEL, TN_AXES, &matrix->tile.col_stride);
}

static bool weight_as_matrix(const TnTensor *weight, Method method, TnMatrix *matrix) {
    bool is_right = method == PIXEL_ROWS;
    int64_t depth_stride, stride = weight->strides[IMAGE];
    bool merged = merges(weight, (is_right ? taps_first : channels_first) + 2, 4, &depth_stride);
    *matrix = (TnMatrix){{weight->data, weight->dtype, is_right ? stride : depth_stride,
                          is_right ? depth_stride : stride},
                         {0, weight->strides[GROUP]}};
    return merged;
}

static Method choose_method(const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out;
    const TnPacking *packing = convolution->packing;
    if (packing)
        return packing->depthwise ? DEPTHWISE : packing->tile_side ? WINOGRAD : PIXEL_ROWS;
    int64_t groups = out->sizes[GROUP], channels = out->sizes[CHANNEL];
    bool interleaved =
        has_channels_last(input) && groups * input->sizes[CHANNEL] > 1 && pixel_count(input) > 1;
    bool forwards = true;
    for (int axis = 0; axis < TN_AXES; axis++)
        forwards &= convolution->axes[axis].dilation > 0 && convolution->axes[axis].taps > 0;
    if (channels == 1 && input->sizes[CHANNEL] == 1 && forwards && tn_is_float(input->dtype) &&
        groups >= (interleaved ? ENOUGH_CHANNELS / 2 : ENOUGH_CHANNELS))
        return DEPTHWISE;
    bool small_images = out->sizes[IMAGE] > 1 && pixel_count(out) < ENOUGH_PIXELS;
    bool writes_interleaved = has_channels_last(out) && pixel_count(out) > 1;
    return channels >= ENOUGH_CHANNELS && (interleaved || writes_interleaved || small_images)
               ? PIXEL_ROWS
               : PIXEL_COLUMNS;
}

static bool is_pointwise(const TnKernelAxis *axes) {
    for (int axis = 0; axis < TN_AXES; axis++)
        if (axes[axis].taps != 1 || axes[axis].stride != 1 || axes[axis].padding != 0 ||
            axes[axis].in != axes[axis].out)
            return false;
    return true;
}

/* Whether patches are best gathered in runs along the pixels. */
static bool is_planar(const TnTensor *input) {
    return input->strides[WIDTH] == 1 &&
           (input->strides[CHANNEL] != 1 || input->sizes[CHANNEL] == 1);
}

static void route_product(const TnConvolution *convolution, Route *route) {
    const TnTensor *input = &convolution->input;
    TnMatrix matrix;
    route->gathers = !is_pointwise(convolution->axes) || !as_matrix(input, route->method, &matrix);
    bool reads_runs = is_planar(input)
                          ? route->method == PIXEL_COLUMNS || route->factor_dtype != TN_BFLOAT16
                          : route->method == PIXEL_ROWS && input->strides[CHANNEL] == 1;
    route->copies_input = route->gathers && (input->dtype != route->factor_dtype ||
                                             (!reads_runs && pixel_count(input) > 1));
    route->copies_weight =
        !convolution->packing && !weight_as_matrix(&convolution->weight, route->method, &matrix);
    route->copies_residual =
        convolution->residual.rank && !as_matrix(&convolution->residual, route->method, &matrix);
    route->copies_out = !as_matrix(&convolution->out, route->method, &matrix);
}

static Route choose_route(TnIsa isa, const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out;
    Route route = {choose_method(convolution), .factor_dtype = tn_compute_dtype(input->dtype)};
    if (route.method == PIXEL_ROWS || route.method == PIXEL_COLUMNS) {
        route.factor_dtype = convolution->packing ? convolution->packing->panels.factor_dtype
                                                  : tn_factor_dtype(isa, input->dtype);
        route_product(convolution, &route);
    } else {
        route.copies_input = input->dtype != route.factor_dtype || !has_channels_last(input);
        route.copies_weight = !convolution->packing;
        route.copies_residual =
            convolution->residual.rank && !has_channels_last(&convolution->residual);
        route.copies_out = out->dtype != route.factor_dtype || !has_channels_last(out);
    }
    /* The out may be the input itself, which must outlast it. */
    route.copies_input |= input->data && input->data == out->data;
    return route;
}

/* Takes the sizes from the tensors, and drops steps that are never taken, which may be huge. */
static void measure_axes(TnConvolution *convolution) {
    for (int i = 0; i < TN_AXES; i++) {
        TnKernelAxis *axis = &convolution->axes[i];
        axis->in = convolution->input.sizes[PIXEL + i];
        axis->out = convolution->out.sizes[PIXEL + i];
        axis->taps = convolution->weight.sizes[PIXEL + i];
        axis->stride = axis->out > 1 ? axis->stride : 1;
        axis->dilation = axis->taps > 1 ? axis->dilation : 1;
    }
}

static TnProduct product_sizes(const TnConvolution *convolution, Method method) {
    const TnTensor *out = &convolution->out;
    int64_t images = out->sizes[IMAGE], channels = out->sizes[CHANNEL];
    bool by_rows = method == PIXEL_ROWS;
    return (TnProduct){.batches = {by_rows ? 1 : images, out->sizes[GROUP]},
                       .rows = by_rows ? images * pixel_count(out) : channels,
                       .cols = by_rows ? channels : pixel_count(out),
                       .depth = tn_size_between(&convolution->weight, CHANNEL, RANK)};
}

typedef struct Source {
    TnPatches patches;
    const TnTensor *input;
    TnPatchLoop *loop;
} Source;

static void gather_rows(const void *argument, const int64_t batch[2], TnTile to, int64_t row,
                        int64_t col, int64_t rows, int64_t cols) {
    const Source *source = argument;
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

static bool multiply_patches(TnKernelContext *ctx, const TnConvolution *convolution, Route route) {
    const TnTensor *input = &convolution->input, *bias = convolution->bias;
    const int64_t *strides = input->strides;
    const bool by_rows = route.method == PIXEL_ROWS;
    TnProduct product = product_sizes(convolution, route.method);
    product.factor_dtype = route.factor_dtype;
    TnMatrix *patches = by_rows ? &product.a : &product.b;
    Source source = {{convolution->axes,
                      input->sizes[CHANNEL],
                      strides[IMAGE],
                      strides[CHANNEL],
                      {strides[PIXEL], strides[PIXEL + 1], strides[WIDTH]},
                      by_rows},
                     input,
                     TN_PICK_SIZED(patches_loops, ctx->isa, tn_dtype_size(input->dtype))};
    if (route.gathers) {
        bool transposes = by_rows && is_planar(input) && route.factor_dtype != TN_BFLOAT16;
        *patches = (TnMatrix){.gather = by_rows ? gather_rows : gather_columns,
                              .source = &source,
                              .transposes = transposes};
    } else {
        as_matrix(input, route.method, patches);
    }
    as_matrix(&convolution->out, route.method, &product.out);

    if (convolution->packing) {
        tn_use_packed(&product, convolution->packing, convolution->weight.data);
        product.epilogue =
            (TnEpilogue){bias ? bias->data : NULL, convolution->clamp, convolution->activation};
        if (convolution->residual.data)
            as_matrix(&convolution->residual, route.method, &product.addend);
    } else {
        weight_as_matrix(&convolution->weight, route.method, by_rows ? &product.b : &product.a);
        if (bias)
            product.addend = (TnMatrix){{bias->data, bias->dtype, by_rows, !by_rows},
                                        {0, convolution->out.sizes[CHANNEL]}};
    }
    return tn_multiply(ctx, &product);
}

static bool run_method(TnKernelContext *ctx, const TnConvolution *convolution, Route route) {
    if (route.method == WINOGRAD)
        return tn_convolve_winograd(ctx, convolution);
    if (route.method != DEPTHWISE)
        return multiply_patches(ctx, convolution, route);
    tn_convolve_depthwise(ctx, convolution);
    return true;
}

static bool stage_inputs(TnKernelContext *ctx, TnConvolution *convolution, Route route,
                         const uint8_t *order) {
    const uint8_t *weight_order = route.method == PIXEL_ROWS ? taps_first : order;
    if (route.copies_input)
        TN_TRY(tn_stage(ctx, &convolution->input, route.factor_dtype, order));
    if (route.copies_weight)
        TN_TRY(tn_stage(ctx, &convolution->weight, route.factor_dtype, weight_order));
    return !route.copies_residual || tn_stage(ctx, &convolution->residual, TN_FLOAT32, order);
}

bool tn_convolve(TnKernelContext *ctx, const TnConvolution *convolution) {
    if (tn_numel(&convolution->out) == 0)
        return true;
    TnConvolution staged = *convolution;
    measure_axes(&staged);
    Route route = choose_route(ctx->isa, &staged);
    const uint8_t *order = route.method == PIXEL_COLUMNS ? channels_first : channels_last;
    TnDtype sum_dtype = tn_compute_dtype(staged.input.dtype);
    size_t mark = ctx->scratch.used;

    TnTensor bias;
    if (staged.bias && (staged.bias->dtype != sum_dtype || !tn_is_contiguous(staged.bias))) {
        bias = *staged.bias;
        staged.bias = &bias;
        TN_TRY(tn_stage(ctx, &bias, sum_dtype, NULL));
    }
    TN_TRY(stage_inputs(ctx, &staged, route, order));
    if (route.copies_out)
        TN_TRY(tn_move_to_scratch(ctx, &staged.out, sum_dtype, order));
    TN_TRY(run_method(ctx, &staged, route));
    if (route.copies_out)
        tn_copy(ctx, &convolution->out, &staged.out);
    tn_scratch_rewind(ctx, mark);
    return true;
}

void tn_plan_convolution(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution,
                         bool any_layout) {
    if (tn_numel(&convolution->out) == 0)
        return;
    TnConvolution measured = *convolution;
    measure_axes(&measured);
    Route route = choose_route(ctx->isa, &measured);
    /* The method for a batch of plain weights may change as its images shrink. */
    any_layout |= !measured.packing && measured.out.sizes[IMAGE] > 1;
    const TnTensor *out = &measured.out;
    const int64_t copied[] = {measured.bias ? tn_numel(measured.bias) : 0,
                              any_layout || route.copies_input ? tn_numel(&measured.input) : 0,
                              any_layout || route.copies_weight ? tn_numel(&measured.weight) : 0,
                              route.copies_residual ? tn_numel(out) : 0,
                              any_layout || route.copies_out ? tn_numel(out) : 0};
    for (size_t i = 0; i < TN_COUNT(copied); i++)
        tn_plan_scratch(plan, copied[i], tn_dtype_size(tn_compute_dtype(measured.input.dtype)));

    TnProduct sizes = product_sizes(&measured, any_layout ? PIXEL_ROWS : route.method);
    if (route.method == WINOGRAD)
        tn_plan_winograd(ctx, plan, &measured);
    else if (any_layout || route.method != DEPTHWISE)
        tn_plan_product(ctx, plan, measured.input.dtype, sizes.rows, sizes.cols, sizes.depth);
}
