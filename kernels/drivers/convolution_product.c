/* Convolution as a product of the patches and the filters. */
#include "kernels/drivers/convolution_route.h"
#include "runtime/loops.h"

enum { GROUP = TN_GROUP_DIM, IMAGE = TN_IMAGE_DIM, CHANNEL = TN_CHANNEL_DIM };
enum { RANK = TN_CONVOLUTION_RANK };

/* More filters than stay in the cache are better packed by each thread as it goes. */
enum { MOST_PACKED = 256 * 1024 };

static TnProduct product_sizes(const TnConvolution *convolution, TnConvolutionMethod method) {
    const TnTensor *out = &convolution->out;
    int64_t images = out->sizes[IMAGE], channels = out->sizes[CHANNEL];
    bool by_rows = method == TN_PIXEL_ROWS;
    return (TnProduct){.batches = {by_rows ? 1 : images, out->sizes[GROUP]},
                       .rows = by_rows ? images * tn_pixel_count(out) : channels,
                       .cols = by_rows ? channels : tn_pixel_count(out),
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

static bool find_filters(TnKernelContext *ctx, TnProduct *product, const TnConvolution *convolution,
                         TnRoute route) {
    const bool by_rows = route.method == TN_PIXEL_ROWS;
    product->factor_dtype = route.factor_dtype;
    if (convolution->packing) {
        tn_use_packed(product, convolution->packing, convolution->weight.data);
        return true;
    }
    tn_weight_as_matrix(&convolution->weight, &route, by_rows ? &product->b : &product->a);
    bool packs =
        route.direct || (by_rows && route.gathers && product->rows >= TN_MANY_PIXELS &&
                         product->depth > 0 && tn_numel(&convolution->weight) <= MOST_PACKED);
    return !packs || pack_filters(ctx, product);
}

bool tn_multiply_patches(TnKernelContext *ctx, const TnConvolution *convolution, TnRoute route) {
    const TnTensor *input = &convolution->input, *bias = convolution->bias;
    const bool by_rows = route.method == TN_PIXEL_ROWS;
    TnProduct product = product_sizes(convolution, route.method);
    TN_TRY(find_filters(ctx, &product, convolution, route));
    if (TN_HAS_SEGMENTS && route.direct) {
        tn_convolve_direct(ctx, convolution, &product.b);
        return true;
    }
    TnMatrix *patches = by_rows ? &product.a : &product.b;
    TnPatchSource source;
    if (route.gathers) {
        *patches = tn_patch_matrix(&source, ctx->isa, convolution, route.taps_first, by_rows);
        patches->transposes = by_rows && tn_is_planar(input) && route.factor_dtype != TN_BFLOAT16;
    } else {
        tn_images_as_matrix(input, route.method, patches);
    }
    tn_images_as_matrix(&convolution->out, route.method, &product.out);

    if (convolution->packing) {
        product.epilogue =
            (TnEpilogue){bias ? bias->data : NULL, convolution->clamp, convolution->activate};
        if (convolution->residual.data)
            tn_images_as_matrix(&convolution->residual, route.method, &product.addend);
    } else if (bias) {
        product.addend = (TnMatrix){{bias->data, bias->dtype, by_rows, !by_rows},
                                    {0, convolution->out.sizes[CHANNEL]}};
    }
    return tn_multiply(ctx, &product);
}

void tn_plan_patches(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution,
                     TnConvolutionMethod method) {
    const TnDtype dtype = convolution->input.dtype;
    const TnProduct sizes = product_sizes(convolution, method);
    const size_t row_size = tn_saturating_bytes(sizes.cols, tn_dtype_size(tn_compute_dtype(dtype)));
    if (!convolution->packing && method == TN_PIXEL_ROWS &&
        (TN_HAS_SEGMENTS || sizes.rows >= TN_MANY_PIXELS))
        tn_plan_scratch(plan, sizes.batches[1] * sizes.depth,
                        tn_saturating_add(row_size, TN_ALIGNMENT));
    tn_plan_product(ctx, plan, dtype, sizes.rows, sizes.cols, sizes.depth);
}
