/* Giving a kernel only the layouts that it declared. */
#include "registry/staging.h"

#include "runtime/arithmetic.h"
#include "runtime/layout.h"
#include "runtime/walk.h"
#include "tenon/broadcast.h"

bool tn_check_written(TnKernelContext *ctx, const TnCall *call) {
    const TnSchema *schema = call->kernel->schema;
    const TnValue *args = call->args;
    for (int i = 0; i < schema->arg_count; i++) {
        const TnArgument *argument = &schema->args[i];
        if (!tn_is_written(argument))
            continue;
        TnTensorList tensors = tn_tensors_in(&args[i]);
        for (size_t item = 0; item < tensors.count; item++)
            TN_CHECK(ctx, !tensors.items[item] || !tn_may_overlap_itself(tensors.items[item]),
                     "argument '%s' is written, but its elements share memory", argument->name);
        for (int j = 0; j < i && args[i].tag == TN_TAG_TENSOR; j++)
            if (tn_is_written(&schema->args[j]) && args[j].tag == TN_TAG_TENSOR)
                TN_CHECK(ctx, !tn_spans_overlap(tn_span(args[i].tensor), tn_span(args[j].tensor)),
                         "arguments '%s' and '%s' are both written, but overlap",
                         schema->args[j].name, argument->name);
    }
    return true;
}

static bool would_clobber_input(const TnKernel *kernel, const TnValue *args,
                                const TnTensor *written) {
    TnSpan span = tn_span(written);
    for (int i = 0; i < kernel->schema->arg_count; i++) {
        TnTensorList inputs = tn_tensors_in(&args[i]);
        for (size_t item = 0; item < inputs.count && !tn_is_written(&kernel->schema->args[i]);
             item++) {
            const TnTensor *input = inputs.items[item];
            if (input && tn_spans_overlap(span, tn_span(input)) &&
                !(kernel->flags & TN_KERNEL_ALIASED && tn_same_elements(written, input)))
                return true;
        }
    }
    return false;
}

/* The sizes that the kernel is to see. */
static TnIntList staged_sizes(const TnCall *call, int index, const TnTensor *tensor) {
    bool stretches = call->common.items && !tn_is_written(&call->kernel->schema->args[index]) &&
                     tn_broadcastable_to(tn_sizes(tensor), call->common);
    return stretches ? call->common : tn_sizes(tensor);
}

static bool needs_staging(const TnCall *call, int index, const TnTensor *tensor) {
    const TnKernel *kernel = call->kernel;
    if (!tensor)
        return false;
    if (!(kernel->flags & TN_KERNEL_STRIDED) &&
        !(tn_is_contiguous(tensor) && tn_has_sizes(tensor, staged_sizes(call, index, tensor))))
        return true;
    return tn_is_written(&kernel->schema->args[index]) &&
           would_clobber_input(kernel, call->args, tensor);
}

static size_t staged_capacity(const TnCall *call, int index, const TnTensor *tensor) {
    TnIntList sizes = staged_sizes(call, index, tensor);
    size_t bytes = tn_dtype_size(tensor->dtype);
    for (size_t dim = 0; dim < sizes.count; dim++)
        bytes = tn_saturating_bytes(sizes.items[dim], bytes);
    /* A kernel that resizes its own outs must find as much room in their stand-ins. */
    const TnSchema *schema = call->kernel->schema;
    bool may_resize = !schema->shape && tn_is_written(&schema->args[index]) &&
                      tensor->dynamism == TN_DYNAMIC_BOUND;
    return may_resize && tensor->capacity > bytes ? tensor->capacity : bytes;
}

bool tn_plan_staging(const TnCall *call, TnPlan *plan) {
    bool any = false;
    for (int i = 0; i < call->kernel->schema->arg_count; i++) {
        TnTensorList tensors = tn_tensors_in(&call->args[i]);
        bool staged = false;
        for (size_t item = 0; item < tensors.count; item++) {
            if (!needs_staging(call, i, tensors.items[item]))
                continue;
            tn_plan_scratch(plan, 1, sizeof(TnTensor));
            tn_plan_scratch(plan, 1, staged_capacity(call, i, tensors.items[item]));
            staged = true;
        }
        if (staged)
            tn_plan_scratch(plan, (int64_t)tensors.count, sizeof(TnTensor *));
        any |= staged;
    }
    return any;
}

static TnTensor *make_stand_in(TnKernelContext *ctx, const TnCall *call, int index,
                               const TnTensor *tensor) {
    size_t capacity = staged_capacity(call, index, tensor);
    TnTensor *stand_in = tn_scratch(ctx, sizeof *stand_in);
    void *data = tn_scratch(ctx, capacity);
    if (!data ||
        !tn_tensor_wrap(ctx, stand_in, tensor->dtype, staged_sizes(call, index, tensor), data))
        return NULL;
    /* The scratch that such a kernel asked for was reckoned for the original's layout. */
    if (call->kernel->flags & TN_KERNEL_STRIDED) {
        uint8_t order[TN_MAX_RANK];
        tn_tensor_dim_order(tensor, order);
        tn_tensor_set_dim_order(stand_in, order);
    }
    stand_in->capacity = capacity;
    stand_in->dynamism = tensor->dynamism;
    if (!(call->kernel->schema->args[index].flags & TN_ARG_OUT))
        tn_copy(ctx, stand_in, tensor);
    return stand_in;
}

static bool stage_argument(TnKernelContext *ctx, const TnCall *call, int index, TnValue *staged) {
    TnTensorList tensors = tn_tensors_in(&call->args[index]);
    TnTensor **items = NULL;
    *staged = call->args[index];
    for (size_t item = 0; item < tensors.count; item++) {
        if (!needs_staging(call, index, tensors.items[item]))
            continue;
        if (!items) {
            TN_TRY(items = tn_scratch(ctx, tensors.count * sizeof(TnTensor *)));
            for (size_t i = 0; i < tensors.count; i++)
                items[i] = tensors.items[i];
        }
        TN_TRY(items[item] = make_stand_in(ctx, call, index, tensors.items[item]));
    }
    if (items)
        *staged = staged->tag == TN_TAG_TENSOR
                      ? tn_box_tensor(items[0])
                      : tn_box_tensors((TnTensorList){items, tensors.count});
    return true;
}

/* After a failure this only frees the stand-ins that grew. */
static void copy_back(TnKernelContext *ctx, TnTensorList originals, TnTensorList stand_ins) {
    for (size_t item = 0; item < originals.count; item++) {
        TnTensor *original = originals.items[item], *stand_in = stand_ins.items[item];
        if (stand_in == original)
            continue;
        if (tn_tensor_resize(ctx, original, tn_sizes(stand_in)))
            tn_copy(ctx, original, stand_in);
        tn_tensor_release(stand_in);
    }
}

bool tn_run_staged(TnKernelContext *ctx, const TnCall *call, TnValue *result) {
    const TnSchema *schema = call->kernel->schema;
    const int count = schema->arg_count;
    TnValue staged[TN_MAX_ARGS] = {0};
    for (int i = 0; i < count; i++)
        TN_TRY(stage_argument(ctx, call, i, &staged[i]));
    if (!call->kernel->run(ctx, staged, result))
        tn_fail(ctx, TN_INVALID_ARGUMENT, "failed without giving a cause");
    for (int i = 0; i < count; i++)
        if (tn_is_written(&schema->args[i]))
            copy_back(ctx, tn_tensors_in(&call->args[i]), tn_tensors_in(&staged[i]));
    return tn_ok(ctx);
}
