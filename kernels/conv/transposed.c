/*
 * Transposed convolution, as plain convolutions. Output positions that are a stride apart form a
 * phase. They all use the same few taps, which walk backwards over neighbouring input positions.
 */
#include "kernels/conv/patches.h"
#include "runtime/walk.h"

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Narrows one axis of a convolution to the phase that starts at output position `first`. */
static void select_phase(TnConvolution *convolution, int axis, int64_t first) {
    const TnKernelAxis whole = convolution->axes[axis];
    int64_t outs = convolution->out.sizes[TN_PIXEL_DIM + axis];
    int64_t taps = convolution->weight.sizes[TN_PIXEL_DIM + axis];
    int64_t divisor = greatest_common_divisor(whole.stride, whole.dilation);
    int64_t tap_step = whole.stride / divisor, tap = 0;
    while (tap < taps && (first + whole.padding - tap * whole.dilation) % whole.stride != 0)
        tap++;
    tn_keep_positions(&convolution->out, axis, first, whole.stride,
                      tn_ceil_div(outs - first, whole.stride));
    tn_keep_positions(&convolution->weight, axis, tap, tap_step, tn_ceil_div(taps - tap, tap_step));
    convolution->axes[axis] =
        (TnKernelAxis){.stride = 1,
                       .dilation = -whole.dilation / divisor,
                       .padding = (tap * whole.dilation - first - whole.padding) / whole.stride};
}

static int64_t phase_count(const TnConvolution *convolution, int axis) {
    return tn_min(convolution->axes[axis].stride, convolution->out.sizes[TN_PIXEL_DIM + axis]);
}

static bool convolve_phases(TnKernelContext *ctx, const TnConvolution *convolution) {
    int64_t phases[TN_AXES], count = 1;
    for (int axis = 0; axis < TN_AXES; axis++)
        count *= phases[axis] = phase_count(convolution, axis);
    for (int64_t number = 0; number < count; number++) {
        TnConvolution phase = *convolution;
        int64_t rest = number;
        for (int axis = TN_AXES - 1; axis >= 0; rest /= phases[axis--])
            select_phase(&phase, axis, rest % phases[axis]);
        TN_TRY(tn_convolve(ctx, &phase));
    }
    return true;
}

/* Phases pick single pixels and taps, which is quick only if each is a run of channels. */
static bool is_worth_interleaving(const TnConvolution *convolution) {
    return phase_count(convolution, TN_AXES - 1) > 1 &&
           convolution->out.sizes[TN_CHANNEL_DIM] >= TN_ENOUGH_CHANNELS;
}

bool tn_convolve_transposed(TnKernelContext *ctx, const TnConvolution *convolution) {
    static const uint8_t filters_last[] = {TN_PIXEL_DIM, TN_PIXEL_DIM + 1, TN_PIXEL_DIM + 2,
                                           TN_GROUP_DIM, TN_CHANNEL_DIM,   TN_IMAGE_DIM};
    if (tn_numel(&convolution->out) == 0)
        return true;
    TnConvolution staged = *convolution;
    TnDtype dtype = staged.input.dtype;
    size_t mark = ctx->scratch.used;
    if (is_worth_interleaving(convolution)) {
        TN_TRY(tn_has_channels_last(&staged.input) ||
               tn_stage(ctx, &staged.input, dtype, tn_channels_last));
        TN_TRY(staged.weight.strides[TN_IMAGE_DIM] == 1 ||
               tn_stage(ctx, &staged.weight, dtype, filters_last));
        TN_TRY(tn_has_channels_last(&staged.out) ||
               tn_move_to_scratch(ctx, &staged.out, dtype, tn_channels_last));
    }
    TN_TRY(convolve_phases(ctx, &staged));
    tn_copy(ctx, &convolution->out, &staged.out);
    tn_scratch_rewind(ctx, mark);
    return true;
}

void tn_plan_transposed(const TnKernelContext *ctx, TnPlan *plan,
                        const TnConvolution *convolution) {
    const TnTensor *copied[] = {&convolution->input, &convolution->weight, &convolution->out};
    for (size_t i = 0; i < TN_COUNT(copied) && is_worth_interleaving(convolution); i++)
        tn_plan_scratch(plan, tn_numel(copied[i]), tn_dtype_size(convolution->input.dtype));
    tn_plan_convolution(ctx, plan, convolution, true);
}
