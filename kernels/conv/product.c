/* Convolution as a product of the patches and the filters, either way round. */
#include "kernels/conv/product.h"

enum { GROUP = TN_GROUP_DIM, IMAGE = TN_IMAGE_DIM, CHANNEL = TN_CHANNEL_DIM, PIXEL = TN_PIXEL_DIM };
enum { RANK = TN_CONVOLUTION_RANK };

/* With fewer, vectors along one image's pixels would be mostly empty. */
enum { ENOUGH_PIXELS = 64 };

/* More filters than stay in the cache are better packed by each thread as it goes. */
enum { MOST_PACKED = 256 * 1024 };

/* Tensors as matrices. These return false if the strides do not allow that. */

static bool images_as_matrix(const TnTensor *view, bool pixel_rows, TnMatrix *matrix) {
    const int64_t *strides = view->strides;
    *matrix = (TnMatrix){{view->data, view->dtype}, {strides[IMAGE], strides[GROUP]}};
    if (pixel_rows) {
        matrix->tile.col_stride = strides[CHANNEL];
        return tn_merge_dims(view, tn_channels_last, 1 + TN_AXES, &matrix->tile.row_stride);
    }
    matrix->tile.row_stride = strides[CHANNEL];
    return tn_merge_dims(view, tn_channels_first + PIXEL, TN_AXES, &matrix->tile.col_stride);
}

/* With a column for each filter. */
static bool weight_as_matrix(const TnTensor *weight, bool taps_first, TnMatrix *matrix) {
    *matrix = (TnMatrix){{weight->data, weight->dtype, weight->strides[IMAGE]},
                         {0, weight->strides[GROUP]}};
    return tn_merge_dims(weight, (taps_first ? tn_filters_first : tn_channels_first) + 2, 4,
                         &matrix->tile.row_stride);
}

/* Choices. */

/* Whether patches are best gathered in runs along the pixels. */
static bool is_planar(const TnTensor *input) {
    return input->strides[RANK - 1] == 1 &&
           (input->strides[CHANNEL] != 1 || input->sizes[CHANNEL] == 1);
}

static bool is_pointwise(const TnKernelAxis *axes) {
    for (int axis = 0; axis < TN_AXES; axis++)
        if (axes[axis].taps != 1 || axes[axis].stride != 1 || axes[axis].padding != 0 ||
            axes[axis].in != axes[axis].out)
            return false;
    return true;
}

bool tn_gathers_patches(const TnConvolution *convolution, bool pixel_rows) {
    return !is_pointwise(convolution->axes) ||
           !images_as_matrix(&convolution->input, pixel_rows, &(TnMatrix){0});
}

bool tn_prefers_pixel_rows(const TnConvolution *convolution) {
    const TnTensor *out = &convolution->out;
    const int64_t images = out->sizes[IMAGE], pixels = tn_pixel_count(out);
    bool small_images = images > 1 && pixels < ENOUGH_PIXELS && pixels / 16 < images;
    bool writes_interleaved = tn_has_channels_last(out) && pixels > 1;
    return convolution->packing ||
           (out->sizes[CHANNEL] >= TN_ENOUGH_CHANNELS &&
            (tn_is_interleaved(&convolution->input) || writes_interleaved || small_images));
}

static bool copies_input(const TnConvolution *convolution, bool pixel_rows) {
    const TnTensor *input = &convolution->input;
    const TnMatrixKernel *kernel = convolution->kernel;
    bool reads_runs = is_planar(input) ? !pixel_rows || kernel->kr == 1
                                       : pixel_rows && input->strides[CHANNEL] == 1;
    return tn_overwrites_input(convolution) ||
           (tn_gathers_patches(convolution, pixel_rows) &&
            (input->dtype != kernel->factor_dtype || (!reads_runs && tn_pixel_count(input) > 1)));
}

/*
 * A plain weight's own order, by channel, spares it a copy, and runs of pixels can be gathered in
 * that order too. Copying the input does not change the answer, unless there is just one channel.
 */
static bool goes_taps_first(const TnConvolution *convolution, bool pixel_rows) {
    return pixel_rows &&
           (convolution->packing || !is_planar(&convolution->input) ||
            copies_input(convolution, true) || tn_pixel_count(&convolution->out) <= TN_MR);
}

const uint8_t *tn_copy_for_taps_first(const TnConvolution *convolution) {
    const TnTensor *weight = &convolution->weight;
    return tn_copy_if(!convolution->packing && !weight_as_matrix(weight, true, &(TnMatrix){0}),
                      weight->strides[IMAGE] == 1 ? tn_filters_last : tn_filters_first);
}

/* Whether the product can use a residual or an out where it lies. */
static bool takes_result(const TnConvolution *convolution, const TnTensor *view, bool pixel_rows) {
    TnMatrix matrix;
    return images_as_matrix(view, pixel_rows, &matrix) &&
           (!tn_is_integer_kernel(convolution->kernel) || tn_has_channels_last(view));
}

static TnCopies copies(const TnConvolution *convolution, bool pixel_rows) {
    const uint8_t *order = pixel_rows ? tn_channels_last : tn_channels_first;
    const TnTensor *residual = &convolution->residual;
    TnMatrix matrix;
    return (TnCopies){
        .input = tn_copy_if(copies_input(convolution, pixel_rows), order),
        .weight = goes_taps_first(convolution, pixel_rows)
                      ? tn_copy_for_taps_first(convolution)
                      : tn_copy_if(!weight_as_matrix(&convolution->weight, false, &matrix),
                                   tn_channels_first),
        .residual =
            tn_copy_if(residual->rank && !takes_result(convolution, residual, pixel_rows), order),
        .out = tn_copy_if(!takes_result(convolution, &convolution->out, pixel_rows), order),
        .dtype = convolution->kernel->factor_dtype};
}

/* The product. */

static TnProduct product_sizes(const TnConvolution *convolution, bool pixel_rows) {
    const TnTensor *out = &convolution->out;
    int64_t images = out->sizes[IMAGE], channels = out->sizes[CHANNEL];
    return (TnProduct){.batches = {pixel_rows ? 1 : images, out->sizes[GROUP]},
                       .rows = pixel_rows ? images * tn_pixel_count(out) : channels,
                       .cols = pixel_rows ? channels : tn_pixel_count(out),
                       .depth = tn_size_between(&convolution->weight, CHANNEL, RANK),
                       .kernel = convolution->kernel};
}

static bool pack_filters(TnKernelContext *ctx, const TnConvolution *convolution, bool taps_first,
                         TnMatrix *filters) {
    const TnTensor *weight = &convolution->weight;
    const TnMatrixKernel *kernel = convolution->kernel;
    TnPanels panels = {kernel, NULL, tn_size_between(weight, CHANNEL, RANK), weight->sizes[IMAGE]};
    const int64_t group_size = tn_packed_size(kernel, panels.depth, panels.cols);
    *filters = (TnMatrix){{NULL, kernel->factor_dtype, 1, group_size}, {0, group_size}};
    TN_TRY(filters->tile.data =
               tn_scratch(ctx, tn_saturating_bytes(weight->sizes[GROUP] * group_size,
                                                   tn_dtype_size(kernel->factor_dtype))));
    TnMatrix plain;
    weight_as_matrix(weight, taps_first, &plain);
    for (int64_t group = 0; group < weight->sizes[GROUP]; group++) {
        TnTile from = plain.tile;
        from.data += group * weight->strides[GROUP] * (int64_t)tn_dtype_size(from.dtype);
        panels.data = tn_tile_at(filters->tile, group, 0).data;
        tn_pack_panels(&panels, from);
    }
    return true;
}

static void widen_filters(const TnPanels *narrow, const TnPanels *wide) {
    for (int64_t col = 0; col < narrow->cols; col += narrow->kernel->nr) {
        const TnTile panel = tn_panel_at(narrow, 0, col);
        TnStrip strip = {.cols = tn_min(narrow->kernel->nr, narrow->cols - col),
                         .depth = tn_panel_rows(narrow->kernel, narrow->depth),
                         .b = panel.data,
                         .b_stride = panel.row_stride,
                         .scales = tn_scales_at(narrow, 0, col),
                         .widened = tn_panel_at(wide, 0, col).data};
        narrow->kernel->widen(&strip);
    }
}

bool tn_packed_filters(TnKernelContext *ctx, const TnConvolution *convolution, TnFilters *filters) {
    const TnPacking *packing = convolution->packing;
    const TnTensor *weight = &convolution->weight;
    const TnMatrixKernel *kernel = convolution->kernel;
    const TnPanels given = {kernel, weight->data, tn_size_between(weight, CHANNEL, RANK),
                            weight->sizes[IMAGE], packing ? packing->scales : (TnScaleFormat){0}};
    const int64_t size = (int64_t)tn_dtype_size(kernel->panel_dtype);
    if (!packing) {
        TnMatrix packed;
        TN_TRY(pack_filters(ctx, convolution, true, &packed));
        *filters = (TnFilters){given, packed.batch_strides[1] * size};
        filters->first.data = packed.tile.data;
        return true;
    }
    *filters = (TnFilters){given, packing->group_size * size};
    if (!kernel->widen)
        return true;
    TnPanels wide = {tn_plain_matrix_kernel(kernel->isa, TN_FLOAT32), NULL,
                     tn_round_up(given.depth, kernel->kr), given.cols};
    const int64_t stride =
        tn_packed_size(wide.kernel, wide.depth, wide.cols) * wide.kernel->lane_size;
    TN_TRY(wide.data = tn_scratch(ctx, tn_saturating_bytes(packing->groups, (size_t)stride)));
    const TnFilters narrow = *filters;
    *filters = (TnFilters){wide, stride};
    for (int64_t group = 0; group < packing->groups; group++) {
        const TnPanels from = tn_group_filters(&narrow, group),
                       to = tn_group_filters(filters, group);
        widen_filters(&from, &to);
    }
    return true;
}

void tn_plan_packed_filters(const TnKernelContext *ctx, TnPlan *plan,
                            const TnConvolution *convolution) {
    (void)ctx;
    const TnProduct sizes = product_sizes(convolution, true);
    const size_t row_size = tn_saturating_bytes(sizes.cols, tn_dtype_size(sizes.kernel->sum_dtype));
    if (!convolution->packing || sizes.kernel->widen)
        tn_plan_scratch(plan, sizes.batches[1] * tn_round_up(sizes.depth, sizes.kernel->kr),
                        tn_saturating_add(row_size, TN_ALIGNMENT));
}

static bool multiply(TnKernelContext *ctx, const TnConvolution *convolution, bool pixel_rows) {
    const TnTensor *input = &convolution->input, *bias = convolution->bias;
    const bool gathers = tn_gathers_patches(convolution, pixel_rows),
               taps_first = goes_taps_first(convolution, pixel_rows);
    TnProduct product = product_sizes(convolution, pixel_rows);
    TnMatrix *patches = pixel_rows ? &product.a : &product.b,
             *filters = pixel_rows ? &product.b : &product.a;
    /* With the filters packed once, the many blocks of patches that meet them can be small. */
    product.packed = pixel_rows && gathers && product.rows >= TN_MANY_PIXELS && product.depth > 0 &&
                     tn_numel(&convolution->weight) <= MOST_PACKED;
    if (convolution->packing)
        tn_use_packed(&product, convolution->packing, convolution->weight.data);
    else if (product.packed)
        TN_TRY(pack_filters(ctx, convolution, taps_first, filters));
    else
        weight_as_matrix(&convolution->weight, taps_first, filters);
    if (!pixel_rows)
        filters->tile = tn_transposed_tile(filters->tile);
    TnPatchSource source;
    if (gathers) {
        *patches = tn_patch_matrix(&source, ctx->isa, convolution, taps_first, pixel_rows);
        patches->transposes = pixel_rows && is_planar(input) && product.kernel->kr == 1;
    } else {
        images_as_matrix(input, pixel_rows, patches);
    }
    images_as_matrix(&convolution->out, pixel_rows, &product.out);
    if (convolution->packing) {
        product.epilogue = convolution->epilogue;
        product.epilogue.bias = bias ? bias->data : NULL;
        if (convolution->residual.data)
            images_as_matrix(&convolution->residual, pixel_rows, &product.addend);
    } else if (bias) {
        product.addend = (TnMatrix){{bias->data, bias->dtype, pixel_rows, !pixel_rows},
                                    {0, convolution->out.sizes[CHANNEL]}};
    }
    return tn_multiply(ctx, &product);
}

/* A row for each pixel. */

static bool rows_support(const TnConvolution *convolution) {
    const TnPacking *packing = convolution->packing;
    return !packing || !(packing->depthwise || packing->tile_side);
}

static TnCost rows_cost(const TnConvolution *convolution) {
    return tn_prefers_pixel_rows(convolution) ? TN_COST_LOW : TN_COST_HIGH;
}

static TnCopies rows_copies(const TnConvolution *convolution) {
    return copies(convolution, true);
}

static int64_t rows_band_height(const TnConvolution *convolution, TnCopies copied, int threads) {
    (void)copied, (void)threads;
    return convolution->input.sizes[GROUP] > 1 ? convolution->axes[1].out : 0;
}

static void rows_plan(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution) {
    const TnProduct sizes = product_sizes(convolution, true);
    if (sizes.rows >= TN_MANY_PIXELS && !convolution->packing)
        tn_plan_packed_filters(ctx, plan, convolution);
    tn_plan_product_with(ctx, plan, sizes.kernel, sizes.rows, sizes.cols, sizes.depth);
}

static bool rows_run(TnKernelContext *ctx, const TnConvolution *convolution) {
    return multiply(ctx, convolution, true);
}

const TnConvolutionMethod tn_pixel_rows_method = {
    "pixel rows", rows_support, rows_cost, rows_copies, rows_band_height, rows_plan, rows_run};

/* A column for each pixel. */

static bool columns_support(const TnConvolution *convolution) {
    return !convolution->packing;
}

static TnCost columns_cost(const TnConvolution *convolution) {
    (void)convolution;
    return TN_COST_USUAL;
}

static TnCopies columns_copies(const TnConvolution *convolution) {
    return copies(convolution, false);
}

static void columns_plan(const TnKernelContext *ctx, TnPlan *plan,
                         const TnConvolution *convolution) {
    const TnProduct sizes = product_sizes(convolution, false);
    tn_plan_product(ctx, plan, convolution->input.dtype, sizes.rows, sizes.cols, sizes.depth);
}

static bool columns_run(TnKernelContext *ctx, const TnConvolution *convolution) {
    return multiply(ctx, convolution, false);
}

const TnConvolutionMethod tn_pixel_columns_method = {
    "pixel columns", columns_support, columns_cost, columns_copies, NULL,
    columns_plan,    columns_run};
