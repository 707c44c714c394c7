/* The shapes of convolutions. */
#include "kernels/conv/shape.h"

#include "tenon/kernel.h"

/* With every option and extent below this, positions in the padded input cannot overflow. */
#define LONGEST ((int64_t)1 << 56)

static int64_t item_for(TnIntList list, int dim) {
    return list.count ? list.items[list.count == 1 ? 0 : dim] : 0;
}

static bool check_list(TnKernelContext *ctx, const char *name, TnIntList list, int dims,
                       int64_t least) {
    TN_CHECK(ctx, list.count == 1 || list.count == (size_t)dims,
             "expected '%s' to have one item or one for each of %d dimensions, found %s", name,
             dims, tn_ints_text(list).chars);
    for (size_t i = 0; i < list.count; i++)
        TN_CHECK(ctx, list.items[i] >= least && list.items[i] < LONGEST,
                 "expected '%s' to be at least %" PRId64 " and below 2^56, found %s", name, least,
                 tn_ints_text(list).chars);
    return true;
}

static bool check_options(TnKernelContext *ctx, const TnConvolutionOptions *options, int dims) {
    TN_TRY(check_list(ctx, "stride", options->stride, dims, 1) &&
           check_list(ctx, "padding", options->padding, dims, 0) &&
           check_list(ctx, "dilation", options->dilation, dims, 1));
    if (options->padding_after.count)
        TN_TRY(check_list(ctx, "padding", options->padding_after, dims, 0));
    if (options->transposed || options->output_padding.count)
        TN_TRY(check_list(ctx, "output_padding", options->output_padding, dims, 0));
    TN_CHECK(ctx, options->groups > 0, "expected 'groups' to be positive, found %" PRId64,
             options->groups);
    return true;
}

static bool count_channels(TnKernelContext *ctx, const TnConvolutionOptions *options,
                           const TnTensor *input, const TnTensor *weight, int64_t *out_channels) {
    int64_t groups = options->groups, whole = weight->sizes[0], joined;
    TN_CHECK(ctx, whole >= groups && whole % groups == 0,
             "expected the first size of 'weight' to be a positive multiple of the %" PRId64
             " groups, found shape %s",
             groups, TN_SIZES_TEXT(weight));
    joined = weight->sizes[1] * groups;
    int64_t in_channels = options->transposed ? whole : joined;
    TN_CHECK(ctx, input->sizes[1] == in_channels,
             "expected 'input' to have %" PRId64 " channels for 'weight' %s in %" PRId64
             " groups, found shape %s",
             in_channels, TN_SIZES_TEXT(weight), groups, TN_SIZES_TEXT(input));
    *out_channels = options->transposed ? joined : whole;
    return true;
}

static bool count_positions(TnKernelContext *ctx, const TnConvolutionOptions *options, int dim,
                            int64_t in, int64_t taps, int64_t *out) {
    int64_t stride = item_for(options->stride, dim), dilation = item_for(options->dilation, dim);
    int64_t padding = item_for(options->padding, dim), reach, spread = 0;
    padding += options->padding_after.count ? item_for(options->padding_after, dim) : padding;
    TN_CHECK(ctx, taps > 0, "expected 'weight' to have taps in spatial dimension %d, found none",
             dim);
    TN_CHECK(ctx,
             !__builtin_mul_overflow(taps - 1, dilation, &reach) && reach < LONGEST &&
                 in < LONGEST &&
                 (!options->transposed ||
                  (!__builtin_mul_overflow(in - 1, stride, &spread) && spread < LONGEST)),
             "spatial dimension %d is too large", dim);
    if (!options->transposed) {
        TN_CHECK(ctx, in + padding > reach,
                 "expected the kernel, which spans %" PRId64 " in spatial dimension %d, to fit the "
                 "padded input, which spans %" PRId64,
                 reach + 1, dim, in + padding);
        *out = (in + padding - reach - 1) / stride + 1;
        return true;
    }
    int64_t extra = item_for(options->output_padding, dim);
    TN_CHECK(ctx, extra < stride || extra < dilation,
             "expected 'output_padding' to be below the stride or the dilation, found %s",
             tn_ints_text(options->output_padding).chars);
    *out = spread + reach + 1 + extra - padding;
    TN_CHECK(ctx, *out > 0,
             "'padding' leaves an output size of %" PRId64 " in spatial dimension %d", *out, dim);
    return true;
}

bool tn_convolution_out_shape(TnKernelContext *ctx, const TnConvolutionOptions *options,
                              const TnTensor *input, const TnTensor *weight, const TnTensor *bias,
                              TnShape *shape) {
    TN_CHECK(ctx, weight->rank >= 3 && weight->rank <= 2 + TN_AXES && input->rank == weight->rank,
             "expected 'input' and 'weight' to both have 3, 4 or 5 dimensions, found %s and %s",
             TN_SIZES_TEXT(input), TN_SIZES_TEXT(weight));
    TN_TRY(check_options(ctx, options, input->rank - 2) &&
           count_channels(ctx, options, input, weight, &shape->sizes[1]));
    TN_CHECK(ctx, !bias || (bias->rank == 1 && bias->sizes[0] == shape->sizes[1]),
             "expected 'bias' to have shape [%" PRId64 "], found %s", shape->sizes[1],
             TN_SIZES_TEXT(bias));
    TN_CHECK(ctx, tn_numel(input) > 0 || input->sizes[0] == 0 || input->sizes[1] == 0,
             "only the batch or the channels of 'input' may be empty, found shape %s",
             TN_SIZES_TEXT(input));
    shape->rank = input->rank;
    shape->sizes[0] = input->sizes[0];
    if (input->sizes[1] == 0) /* as in PyTorch, no channels in gives none out */
        shape->sizes[1] = 0;
    for (int dim = 2; dim < input->rank; dim++)
        TN_TRY(count_positions(ctx, options, dim - 2, input->sizes[dim], weight->sizes[dim],
                               &shape->sizes[dim]));
    return true;
}

void tn_describe_convolution(TnConvolution *convolution, const TnConvolutionOptions *options,
                             const TnTensor *input, const TnTensor *weight, const TnTensor *out) {
    *convolution = (TnConvolution){.input = tn_grouped_view(input, 1, options->groups),
                                   .weight = tn_grouped_view(weight, 0, options->groups),
                                   .out = tn_grouped_view(out, 1, options->groups)};
    if (options->transposed)
        convolution->weight = tn_swapped_view(convolution->weight);
    for (int axis = 0; axis < TN_AXES; axis++) {
        int dim = axis - TN_AXES + input->rank - 2;
        convolution->axes[axis] = dim < 0
                                      ? (TnKernelAxis){.stride = 1, .dilation = 1}
                                      : (TnKernelAxis){.stride = item_for(options->stride, dim),
                                                       .dilation = item_for(options->dilation, dim),
                                                       .padding = item_for(options->padding, dim)};
    }
}
