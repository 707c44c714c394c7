/* Choosing how to convolve, staging for that method, and convolution as a matrix product. */
#include "kernels/drivers/patches.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/threads.h"
#include "tenon/view.h"

enum { GROUP = TN_GROUP_DIM, IMAGE = TN_IMAGE_DIM, CHANNEL = TN_CHANNEL_DIM, PIXEL = TN_PIXEL_DIM };
enum { RANK = TN_CONVOLUTION_RANK, WIDTH = RANK - 1 };

/* Below these, vectors along channels or along one image's pixels would be mostly empty. */
enum { ENOUGH_CHANNELS = TN_ENOUGH_CHANNELS, ENOUGH_PIXELS = 64 };

/* Elements of an image that is worth a pass of its own, and pixels that are worth packing for. */
enum { LARGE_IMAGE = 64 * 1024, MANY_PIXELS = 256 };

/* Pixels in a row that is slow to gather, and steps in a sum that outweigh copying it. */
enum { SHORT_ROW = 32, DEEP = 128 };

typedef enum Method {
    PIXEL_ROWS,    /* patches times weights, with vectors along the output channels */
    PIXEL_COLUMNS, /* weights times patches, with vectors along the pixels */
    DEPTHWISE,
    WINOGRAD
} Method;

/* Orders for the weights of PIXEL_ROWS. The first also keeps each group of an input together. */
static const uint8_t filters_first[RANK] = {GROUP, IMAGE, PIXEL, PIXEL + 1, WIDTH, CHANNEL};
static const uint8_t filters_last[RANK] = {GROUP, PIXEL, PIXEL + 1, WIDTH, CHANNEL, IMAGE};

/* How a convolution will be computed, and which tensors must be copied for that. */
typedef struct Route {
    Method method;
    bool gathers; /* the patches are not simply the input */
    bool direct;  /* but are read from it, and not gathered */
    TnDtype factor_dtype;
    bool copies_input, copies_weight, copies_residual, copies_out;
} Route;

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

/* Images as the matrices of a method, if their strides allow. */
static bool as_matrix(const TnTensor *view, Method method, TnMatrix *matrix) {
    const int64_t *strides = view->strides;
    *matrix = (TnMatrix){{view->data, view->dtype}, {strides[IMAGE], strides[GROUP]}};
    if (method == PIXEL_ROWS) {
        matrix->tile.col_stride = strides[CHANNEL];
        return tn_merge_dims(view, tn_channels_last, 1 + TN_AXES, &matrix->tile.row_stride);
    }
    matrix->tile.row_stride = strides[CHANNEL];
    return tn_merge_dims(view, tn_channels_first + PIXEL, TN_AXES, &matrix->tile.col_stride);
}

static bool weight_as_matrix(const TnTensor *weight, Method method, TnMatrix *matrix) {
    bool is_right = method == PIXEL_ROWS;
    int64_t depth_stride, stride = weight->strides[IMAGE];
    bool merged =
        tn_merge_dims(weight, (is_right ? filters_first : tn_channels_first) + 2, 4, &depth_stride);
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
        tn_has_channels_last(input) && groups * input->sizes[CHANNEL] > 1 && pixel_count(input) > 1;
    bool forwards = true;
    for (int axis = 0; axis < TN_AXES; axis++)
        forwards &= convolution->axes[axis].dilation > 0 && convolution->axes[axis].taps > 0;
    if (channels == 1 && input->sizes[CHANNEL] == 1 && forwards && tn_is_float(input->dtype) &&
        groups >= (interleaved ? ENOUGH_CHANNELS / 2 : ENOUGH_CHANNELS))
        return DEPTHWISE;
    bool small_images = out->sizes[IMAGE] > 1 && pixel_count(out) < ENOUGH_PIXELS &&
                        pixel_count(out) / 16 < out->sizes[IMAGE];
    bool writes_interleaved = tn_has_channels_last(out) && pixel_count(out) > 1;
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

static bool reads_halves(TnIsa isa, const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out;
    return TN_ISA_ROWS > 1 && tn_is_half(input->dtype) && input->dtype == out->dtype &&
           input->data != out->data && tn_has_channels_last(input) && tn_has_channels_last(out) &&
           tn_find_band_loop(isa, convolution);
}

static Route choose_gathering_route(TnIsa isa, const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out;
    Route route = {choose_method(convolution), .factor_dtype = tn_compute_dtype(input->dtype)};
    if (route.method == PIXEL_ROWS || route.method == PIXEL_COLUMNS) {
        route.factor_dtype = convolution->packing ? convolution->packing->panels.factor_dtype
                                                  : tn_factor_dtype(isa, input->dtype);
        route_product(convolution, &route);
    } else {
        route.copies_input = input->dtype != route.factor_dtype || !tn_has_channels_last(input);
        route.copies_weight = !convolution->packing;
        /* The residual may be the out, whose last channels a depthwise loop may write twice. */
        bool overlaps = route.method == DEPTHWISE && out->sizes[GROUP] % TN_WIDEST_VECTOR != 0;
        route.copies_residual = convolution->residual.rank &&
                                (overlaps || !tn_has_channels_last(&convolution->residual));
        route.copies_out = out->dtype != route.factor_dtype || !tn_has_channels_last(out);
        if (route.method == DEPTHWISE && reads_halves(isa, convolution))
            route.copies_input = route.copies_out = false;
    }
    /* The out may be the input itself, which must outlast it. */
    route.copies_input |= input->data && input->data == out->data;
    return route;
}

static bool is_better_direct(const TnConvolution *convolution, Route route) {
    const TnTensor *out = &convolution->out;
    const int64_t filters = out->sizes[CHANNEL];
    if (!TN_HAS_SEGMENTS || !route.gathers || !tn_suits_direct(convolution, route.factor_dtype))
        return false;
    if (convolution->packing)
        return true;
    if (out->sizes[IMAGE] * pixel_count(out) < MANY_PIXELS)
        return false;
    if (route.method == PIXEL_ROWS)
        return true;
    /* The out is then transposed, which must take little beside its sums. */
    const TnKernelAxis *axis = &convolution->axes[2];
    const bool has_short_runs = axis->out <= SHORT_ROW || axis->stride > 1;
    return tn_size_between(&convolution->weight, CHANNEL, RANK) >= DEEP &&
           (convolution->input.sizes[CHANNEL] >= ENOUGH_CHANNELS || axis->stride > 1) &&
           pixel_count(&convolution->weight) > 1 && (filters > ENOUGH_CHANNELS || has_short_runs);
}

static Route choose_route(TnIsa isa, const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out;
    Route route = choose_gathering_route(isa, convolution);
    if (!is_better_direct(convolution, route))
        return route;
    TnMatrix filters;
    return (Route){.method = PIXEL_ROWS,
                   .direct = true,
                   .factor_dtype = route.factor_dtype,
                   .copies_input = input->dtype != route.factor_dtype ||
                                   (input->data && input->data == out->data) ||
                                   (input->strides[CHANNEL] != 1 && input->sizes[CHANNEL] > 1),
                   .copies_weight = !convolution->packing &&
                                    !weight_as_matrix(&convolution->weight, PIXEL_ROWS, &filters),
                   .copies_residual =
                       convolution->residual.rank && !tn_has_channels_last(&convolution->residual),
                   .copies_out = out->dtype != tn_compute_dtype(route.factor_dtype) ||
                                 !tn_has_channels_last(out)};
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

/* Packs b once, so that the many blocks of patches that meet it can be small. */
static bool pack_filters(TnKernelContext *ctx, TnProduct *product) {
    TnPanels panels;
    tn_choose_panels(&panels, ctx->isa, product->factor_dtype);
    const TnMatrix filters = product->b;
    const int64_t groups = product->batches[1], cols = product->cols;
    const int64_t lanes = tn_panel_rows(&panels, product->depth) * tn_padded_cols(&panels, cols);
    char *packed = tn_scratch(ctx, tn_saturating_bytes(groups * lanes, (size_t)panels.lane_size));
    TN_TRY(packed);
    for (int64_t group = 0; group < groups; group++) {
        TnTile tile = filters.tile;
        tile.data += group * filters.batch_strides[1] * (int64_t)tn_dtype_size(tile.dtype);
        tn_pack_panels(&panels, packed + group * lanes * panels.lane_size, tile, product->depth,
                       cols);
    }
    product->packed = true;
    product->b = (TnMatrix){{packed, product->factor_dtype}, {0, lanes << panels.pairs}};
    return true;
}

static bool multiply_patches(TnKernelContext *ctx, const TnConvolution *convolution, Route route) {
    const TnTensor *input = &convolution->input, *bias = convolution->bias;
    const bool by_rows = route.method == PIXEL_ROWS;
    TnProduct product = product_sizes(convolution, route.method);
    product.factor_dtype = route.factor_dtype;
    TnMatrix *patches = by_rows ? &product.a : &product.b;
    TnPatchSource source;
    if (route.gathers) {
        *patches = tn_patch_matrix(&source, ctx->isa, convolution, by_rows, by_rows);
        patches->transposes = by_rows && is_planar(input) && route.factor_dtype != TN_BFLOAT16;
    } else {
        as_matrix(input, route.method, patches);
    }
    as_matrix(&convolution->out, route.method, &product.out);

    if (convolution->packing) {
        tn_use_packed(&product, convolution->packing, convolution->weight.data);
        product.epilogue =
            (TnEpilogue){bias ? bias->data : NULL, convolution->clamp, convolution->activate};
        if (convolution->residual.data)
            as_matrix(&convolution->residual, route.method, &product.addend);
    } else {
        weight_as_matrix(&convolution->weight, route.method, by_rows ? &product.b : &product.a);
        if (by_rows && route.gathers && product.rows >= MANY_PIXELS && product.depth > 0)
            TN_TRY(pack_filters(ctx, &product));
        if (bias)
            product.addend = (TnMatrix){{bias->data, bias->dtype, by_rows, !by_rows},
                                        {0, convolution->out.sizes[CHANNEL]}};
    }
    return tn_multiply(ctx, &product);
}

static bool multiply_in_place(TnKernelContext *ctx, const TnConvolution *convolution, Route route) {
    TnProduct product = product_sizes(convolution, PIXEL_ROWS);
    product.factor_dtype = route.factor_dtype;
    if (convolution->packing) {
        tn_use_packed(&product, convolution->packing, convolution->weight.data);
    } else {
        weight_as_matrix(&convolution->weight, PIXEL_ROWS, &product.b);
        TN_TRY(pack_filters(ctx, &product));
    }
    tn_convolve_direct(ctx, convolution, &product.b);
    return true;
}

static bool run_method(TnKernelContext *ctx, const TnConvolution *convolution, Route route) {
    if (TN_HAS_SEGMENTS && route.direct)
        return multiply_in_place(ctx, convolution, route);
    if (route.method == WINOGRAD)
        return convolution->winograd->convolve(ctx, convolution);
    if (route.method != DEPTHWISE)
        return multiply_patches(ctx, convolution, route);
    tn_convolve_depthwise(ctx, convolution);
    return true;
}

static bool stage_inputs(TnKernelContext *ctx, TnConvolution *convolution, Route route,
                         const uint8_t *order) {
    const uint8_t *weight_order = order;
    if (route.method == PIXEL_ROWS)
        weight_order = convolution->weight.strides[IMAGE] == 1 ? filters_last : filters_first;
    if (route.copies_input)
        TN_TRY(tn_stage(ctx, &convolution->input, route.factor_dtype,
                        route.direct ? filters_first : order));
    if (route.copies_weight)
        TN_TRY(tn_stage(ctx, &convolution->weight, route.factor_dtype, weight_order));
    return !route.copies_residual || tn_stage(ctx, &convolution->residual, TN_FLOAT32, order);
}

static bool stage_and_run(TnKernelContext *ctx, const TnConvolution *convolution, Route route) {
    TnConvolution staged = *convolution;
    const uint8_t *order = route.method == PIXEL_COLUMNS ? tn_channels_first : tn_channels_last;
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

/*
 * Copies, and one group after another, pass over the images again: best while they are cached.
 * Returns how many rows of one image to do at a time, or 0 to do everything at once.
 */
static int64_t rows_at_a_time(const TnConvolution *convolution, Route route, int threads) {
    const TnTensor *input = &convolution->input;
    const TnKernelAxis *axes = convolution->axes;
    const int64_t image_size = input->sizes[GROUP] * tn_size_between(input, CHANNEL, RANK);
    if (convolution->packing || image_size < LARGE_IMAGE)
        return 0;
    if (route.method != DEPTHWISE && !route.direct)
        return route.method == PIXEL_ROWS && input->sizes[GROUP] > 1 ? axes[1].out : 0;
    if (!route.copies_input && !route.copies_out)
        return 0;
    /* Neighbouring bands both copy the rows between them, and one must not overwrite those. */
    if (route.direct || input->data == convolution->out.data)
        return axes[1].out;
    int64_t shared = (axes[1].taps - 1) * axes[1].dilation / axes[1].stride;
    int64_t fitting = axes[1].out / tn_max(image_size / LARGE_IMAGE / threads, 1);
    return tn_even_piece(axes[1].out, tn_max(fitting, 3 * shared + 2), 2);
}

/* Narrows a convolution to `count` rows of one image's out, and the input under them. */
static void keep_band(TnConvolution *part, int64_t image, int64_t first, int64_t count) {
    TnKernelAxis *axis = &part->axes[1];
    tn_view_narrow(&part->input, IMAGE, image, 1);
    tn_view_narrow(&part->out, IMAGE, image, 1);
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

bool tn_convolve(TnKernelContext *ctx, const TnConvolution *convolution) {
    if (tn_numel(&convolution->out) == 0)
        return true;
    TnConvolution whole = *convolution;
    tn_measure_axes(&whole);
    const Route route = choose_route(ctx->isa, &whole);
    const int64_t height = whole.axes[1].out,
                  rows = TN_ISA_ROWS > 1 ? rows_at_a_time(&whole, route, tn_thread_count(ctx)) : 0;
    if (rows == 0)
        return stage_and_run(ctx, &whole, route);
    for (int64_t image = 0; image < whole.out.sizes[IMAGE]; image++) {
        for (int64_t row = 0; row < height; row += rows) {
            TnConvolution part = whole;
            keep_band(&part, image, row, tn_min(rows, height - row));
            TN_TRY(stage_and_run(ctx, &part, route));
        }
    }
    return true;
}

void tn_plan_convolution(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution,
                         bool any_layout) {
    if (tn_numel(&convolution->out) == 0)
        return;
    TnConvolution measured = *convolution;
    tn_measure_axes(&measured);
    Route route = choose_route(ctx->isa, &measured);
    /* The method may change as the images shrink. */
    any_layout |=
        !measured.packing && (measured.out.sizes[IMAGE] > 1 || route.direct ||
                              (route.method == DEPTHWISE && tn_is_half(measured.input.dtype)));
    if (route.direct) {
        const Route smaller = choose_gathering_route(ctx->isa, &measured);
        route.copies_input |= smaller.copies_input;
        route.copies_residual |= smaller.copies_residual;
        route.copies_out |= smaller.copies_out;
    }
    const TnTensor *out = &measured.out;
    const int64_t copied[] = {measured.bias ? tn_numel(measured.bias) : 0,
                              any_layout || route.copies_input ? tn_numel(&measured.input) : 0,
                              any_layout || route.copies_weight ? tn_numel(&measured.weight) : 0,
                              route.copies_residual ? tn_numel(out) : 0,
                              any_layout || route.copies_out ? tn_numel(out) : 0};
    const size_t sum_size = tn_dtype_size(tn_compute_dtype(measured.input.dtype));
    for (size_t i = 0; i < TN_COUNT(copied); i++)
        tn_plan_scratch(plan, copied[i], sum_size);

    TnProduct sizes = product_sizes(&measured, any_layout ? PIXEL_ROWS : route.method);
    if (!measured.packing && (any_layout || route.method == PIXEL_ROWS) &&
        sizes.rows >= MANY_PIXELS)
        tn_plan_scratch(plan, out->sizes[GROUP] * sizes.depth,
                        tn_saturating_add(tn_saturating_bytes(sizes.cols, sum_size), TN_ALIGNMENT));
    if (route.method == WINOGRAD)
        measured.winograd->plan(ctx, plan, &measured);
    else if (any_layout || route.method != DEPTHWISE)
        tn_plan_product(ctx, plan, measured.input.dtype, sizes.rows, sizes.cols, sizes.depth);
}
