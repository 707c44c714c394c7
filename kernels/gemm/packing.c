/* Choosing how to pack a weight, and telling how one was packed. */
#include "kernels/gemm/packing.h"

#include <string.h>

#include "kernels/conv/convolution_loops.h"
#include "tenon/kernel.h"

/* With fewer channels, Winograd's transforms and gathering in pairs cost more than they save. */
enum { FEW_CHANNELS = 8 };

/* Keeps every size of a packed weight, and of the buffers that go with it, far from overflow. */
#define MOST_WEIGHTS ((int64_t)1 << 44)

/* Any deeper, and a sum of products of 255 and 128 might not fit in int32. */
enum { DEEPEST_INTEGER_SUM = 1 << 16 };

static int point_count(int tile_side) {
    return tile_side ? (tile_side + 2) * (tile_side + 2) : 1;
}

static bool describe(TnKernelContext *ctx, TnPacking *packing, TnIntList size, int64_t groups) {
    TN_CHECK(ctx, size.count >= 2 && size.count <= 2 + TN_AXES,
             "expected a weight of 2 to 5 dimensions, found %zu", size.count);
    int64_t count = 1, taps = 1;
    for (size_t dim = 0; dim < size.count; dim++) {
        TN_CHECK(ctx,
                 size.items[dim] >= (dim >= 2) &&
                     !__builtin_mul_overflow(count, tn_max(size.items[dim], 1), &count) &&
                     count <= MOST_WEIGHTS,
                 "no weight has the shape %s", tn_ints_text(size).chars);
        taps *= dim >= 2 ? size.items[dim] : 1;
    }
    int64_t cols = size.items[0];
    TN_CHECK(ctx, groups == 1 || (groups > 1 && groups <= cols && cols % groups == 0),
             "expected 'groups' to divide the %" PRId64 " output channels, found %" PRId64, cols,
             groups);
    packing->scales = (TnScaleFormat){0};
    packing->groups = groups;
    packing->cols = groups == 1 ? cols : cols / groups;
    packing->channels = size.items[1];
    packing->taps = taps;
    packing->depthwise = groups > 1 && packing->cols == 1 && packing->channels == 1;
    return true;
}

/* Change the version with any change to the layout. */
enum { TAG_VERSION = 0x544e02 };

typedef struct Tag {
    int64_t format; /* the version, and a byte each for NR, KR, the lanes and Winograd's tile */
    int64_t groups, cols, channels, taps;
    int64_t scale_depth, scale_dtype;
} Tag;

static Tag tag_of(const TnPacking *packing) {
    const TnMatrixKernel *kernel = packing->kernel;
    const int64_t layout =
        kernel->nr << 24 | kernel->kr << 16 | kernel->lanes << 8 | packing->tile_side;
    return (Tag){(int64_t)TAG_VERSION << 32 | layout,
                 packing->groups,
                 packing->cols,
                 packing->channels,
                 packing->taps,
                 packing->scales.group_depth,
                 packing->scales.dtype};
}

/* Elements of the weights themselves, with their totals and scales. */
static int64_t weights_size(const TnPacking *packing) {
    if (!packing->depthwise)
        return packing->groups * packing->group_size;
    const int64_t scale_size = tn_is_narrow(packing->kernel) ? sizeof(float) : 0;
    return (scale_size + packing->taps) * packing->depthwise_stride;
}

static int64_t group_size(const TnPacking *packing) {
    const TnMatrixKernel *kernel = packing->kernel;
    const TnPanels panels = {kernel, NULL, tn_packed_depth(packing), packing->cols,
                             packing->scales};
    if (!tn_is_narrow(kernel))
        return tn_packed_size(kernel, panels.depth, panels.cols);
    const int64_t column_size =
        (tn_panel_rows(kernel, panels.depth) + 1) * kernel->lane_size +
        tn_scale_groups(&panels) * (int64_t)tn_dtype_size(packing->scales.dtype);
    return column_size * tn_padded_cols(kernel, panels.cols) /
           (int64_t)tn_dtype_size(kernel->panel_dtype);
}

static void lay_out(TnPacking *packing, const TnMatrixKernel *kernel, int tile_side) {
    packing->kernel = kernel;
    packing->tile_side = tile_side;
    packing->depthwise_stride = tn_padded_cols(kernel, packing->groups);
    packing->group_size = group_size(packing);
    const int64_t tag_size = (int64_t)(sizeof(Tag) / tn_dtype_size(kernel->panel_dtype));
    packing->sizes[0] = point_count(tile_side);
    packing->sizes[1] =
        tn_ceil_div(weights_size(packing) + tag_size, packing->sizes[0] * kernel->nr);
    packing->sizes[2] = kernel->nr;
}

static bool allows_winograd(TnIntList size, int64_t groups) {
    return !TN_SMALL && size.count == 4 && groups == 1 && size.items[2] == 3 &&
           size.items[3] == 3 && size.items[0] >= FEW_CHANNELS && size.items[1] >= FEW_CHANNELS;
}

/*
 * Time per weight of the kernel's centre, in multiply-adds. A matrix that meets few rows takes as
 * long to fetch from memory as FETCH_ROWS rows take to multiply.
 */
static double convolution_cost(const TnPacking *packing, TnIntList output_size, int tile_side) {
    enum { FETCH_ROWS = 13, TRANSFORM_COST = 6 };
    int side = tile_side ? tile_side : 1;
    double rows = (double)tn_ceil_div(output_size.items[0], side) *
                  (double)tn_ceil_div(output_size.items[1], side);
    double product = (rows > FETCH_ROWS ? rows : FETCH_ROWS) + 3;
    double per_channel = 1 / (double)packing->channels + 1 / (double)packing->cols;
    return tile_side ? point_count(side) * (product + TRANSFORM_COST * rows * per_channel)
                     : (double)packing->taps * product;
}

/* The side of the Winograd tile that is faster than multiplying `kr` steps at a time, or 0. */
static int best_tile_side(const TnPacking *packing, TnIntList output_size, int64_t kr) {
    double best = convolution_cost(packing, output_size, 0) / (double)kr;
    int best_side = 0;
    for (int side = 2; side <= 4; side += 2) {
        double cost = convolution_cost(packing, output_size, side);
        if (cost < best) {
            best = cost;
            best_side = side;
        }
    }
    return best_side;
}

static bool is_valid_format(const TnPacking *packing, TnScaleFormat scales) {
    const int64_t depth = packing->channels * packing->taps, group = scales.group_depth;
    if (group == depth)
        return scales.dtype == TN_FLOAT32;
    return packing->taps == 1 && group > 0 && group % 8 == 0 && depth % group == 0 &&
           (scales.dtype == TN_FLOAT32 || scales.dtype == TN_BFLOAT16);
}

/* Only codes can have several groups. */
static bool describe_scales(TnKernelContext *ctx, TnPacking *packing, const TnTensor *scales,
                            bool has_codes) {
    const int64_t cols = packing->groups * packing->cols, depth = packing->channels * packing->taps;
    const int64_t count = scales->rank == 2 && has_codes ? scales->sizes[1] : 1;
    TN_CHECK(ctx, scales->rank == 1 + (scales->rank == 2 && has_codes) && scales->sizes[0] == cols,
             "expected 'scale' to have shape [%" PRId64 "]%s, found %s", cols,
             has_codes ? ", or a row of groups for each of those" : "", TN_SIZES_TEXT(scales));
    if (count > 1)
        packing->scales =
            (TnScaleFormat){depth / count, scales->dtype == TN_BFLOAT16 ? TN_BFLOAT16 : TN_FLOAT32};
    TN_CHECK(ctx,
             count == 1 || (count > 1 && depth >= count && depth % count == 0 &&
                            is_valid_format(packing, packing->scales)),
             "expected the %" PRId64 " groups of 'scale' to split a matrix's rows of %" PRId64
             " into multiples of 8",
             count, depth);
    return true;
}

const TnMatrixKernel *tn_packed_kernel(TnIsa isa, TnDtype dtype, TnDtype format) {
    if (dtype == TN_FLOAT32 && (format == TN_FLOAT32 || format == TN_BFLOAT16))
        return tn_best_matrix_kernel(isa, format);
    return tn_next_narrow_kernel(isa, dtype, format, NULL);
}

bool tn_choose_packing(TnKernelContext *ctx, TnPacking *packing, const TnTensor *weight,
                       const TnTensor *scales, int64_t groups, TnIntList output_size,
                       bool prefers_bfloat16) {
    const TnDtype dtype = weight->dtype;
    const bool has_codes = !tn_is_float(dtype);
    TN_TRY(describe(ctx, packing, tn_sizes(weight), groups));
    if (dtype == TN_NIBBLES) {
        TN_CHECK(ctx, weight->rank == 2 && groups == 1,
                 "expected 4-bit weights to be one matrix, found shape %s", TN_SIZES_TEXT(weight));
        packing->channels *= 2;
    }
    /* Narrow weights always have scales, so that giving them some does not change their shape. */
    packing->scales = (TnScaleFormat){packing->channels * packing->taps, TN_FLOAT32};
    TN_TRY(!scales || describe_scales(ctx, packing, scales, has_codes));
    if (has_codes) {
        lay_out(packing, tn_packed_kernel(ctx->isa, TN_INT8, dtype), 0);
        return true;
    }
    const TnMatrixKernel *plain = tn_plain_matrix_kernel(ctx->isa, TN_FLOAT32), *kernel = plain;
    if (prefers_bfloat16 && !packing->depthwise &&
        (packing->taps == 1 || packing->channels >= FEW_CHANNELS))
        kernel = tn_best_matrix_kernel(ctx->isa, TN_BFLOAT16);
    const bool may_transform = output_size.count == 2 && output_size.items[0] > 0 &&
                               output_size.items[1] > 0 &&
                               allows_winograd(tn_sizes(weight), groups);
    const int side = may_transform ? best_tile_side(packing, output_size, kernel->kr) : 0;
    if (side)
        kernel = plain;
    else if (kernel == plain && tn_is_half(dtype) && !packing->depthwise)
        kernel = tn_packed_kernel(ctx->isa, TN_FLOAT32,
                                  dtype == TN_BFLOAT16 ? TN_WIDENED_BFLOAT16 : dtype);
    if (!tn_is_narrow(kernel))
        packing->scales = (TnScaleFormat){0};
    lay_out(packing, kernel, side);
    return true;
}

/* Scales, which only the tag tells of, make a narrow weight longer. */
static bool has_shape(TnPacking *packing, const TnMatrixKernel *kernel, int tile_side,
                      const TnTensor *packed) {
    lay_out(packing, kernel, tile_side);
    if (tn_is_narrow(kernel) && packed->rank == 3)
        packing->sizes[1] = tn_max(packing->sizes[1], packed->sizes[1]);
    return packed->dtype == kernel->panel_dtype &&
           tn_has_sizes(packed, (TnIntList){packing->sizes, 3});
}

bool tn_match_packing(TnKernelContext *ctx, TnPacking *packing, TnDtype dtype,
                      TnIntList weight_size, int64_t groups, const TnTensor *packed) {
    TN_TRY(describe(ctx, packing, weight_size, groups));
    const TnMatrixKernel *kernel = tn_packed_kernel(ctx->isa, dtype, packed->dtype);
    const TnDtype depthwise_format = dtype == TN_FLOAT32 ? TN_FLOAT32 : TN_INT8;
    bool matches = kernel && (!packing->depthwise || packed->dtype == depthwise_format) &&
                   has_shape(packing, kernel, 0, packed);
    const bool may_transform =
        kernel && packed->dtype == TN_FLOAT32 && allows_winograd(weight_size, groups);
    for (int side = 2; !matches && side <= 4 && may_transform; side += 2)
        matches = has_shape(packing, kernel, side, packed);
    TN_CHECK(ctx, matches,
             "expected 'packed' to be a weight %s as packed for %s and inputs of %s, found %s %s",
             tn_ints_text(weight_size).chars, tn_isa_name(ctx->isa), tn_dtype_name(dtype),
             tn_dtype_name(packed->dtype), TN_SIZES_TEXT(packed));
    /* A depthwise sum is kept in float32, which has 7 bits fewer. */
    const int64_t deepest = DEEPEST_INTEGER_SUM >> (packing->depthwise ? 7 : 0);
    TN_CHECK(ctx, dtype == TN_FLOAT32 || tn_packed_depth(packing) <= deepest,
             "a sum of %" PRId64 " integer products might not be exact; the limit is %" PRId64,
             tn_packed_depth(packing), deepest);
    return true;
}

bool tn_read_tag(TnKernelContext *ctx, TnPacking *packing, const TnTensor *packed,
                 const void *data) {
    Tag found;
    memcpy(&found, (const char *)data + tn_nbytes(packed) - sizeof found, sizeof found);
    const TnScaleFormat scales = {found.scale_depth, (TnDtype)(uint8_t)found.scale_dtype};
    const bool is_narrow = tn_is_narrow(packing->kernel);
    if (is_narrow && is_valid_format(packing, scales)) {
        packing->scales = scales;
        lay_out(packing, packing->kernel, 0);
    }
    const Tag expected = tag_of(packing);
    TN_CHECK(ctx,
             memcmp(&found, &expected, sizeof found) == 0 &&
                 is_narrow == (packing->scales.dtype != 0) &&
                 (!is_narrow || packed->sizes[1] == packing->sizes[1]),
             "'packed' was packed from another shape, for another CPU or by another version of "
             "Tenon; pack the weight again");
    TN_CHECK(ctx,
             packing->kernel->sum_dtype == TN_FLOAT32 ||
                 scales.group_depth == tn_packed_depth(packing),
             "int8 weights with several groups of scales need a float32 input");
    return true;
}

void tn_write_tag(const TnPacking *packing, void *packed) {
    const size_t size = tn_dtype_size(packing->kernel->panel_dtype);
    const size_t used = tn_packed_depth(packing) ? (size_t)weights_size(packing) * size : 0;
    const size_t whole = (size_t)(packing->sizes[0] * packing->sizes[1] * packing->sizes[2]) * size;
    const Tag tag = tag_of(packing);
    memset((char *)packed + used, 0, whole - used);
    memcpy((char *)packed + whole - sizeof tag, &tag, sizeof tag);
}
