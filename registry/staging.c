/* Giving a kernel only the layouts that it declared. */
#include "registry/staging.h"

#include "registry/arguments.h"
#include "runtime/layout.h"
#include "runtime/walk.h"

bool tn_check_written(TnKernelContext *ctx, const TnSchema *schema, const TnValue *args) {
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

static bool needs_staging(const TnKernel *kernel, const TnValue *args, int index,
                          const TnTensor *tensor) {
    if (!tensor)
        return false;
    if (!(kernel->flags & TN_KERNEL_STRIDED) && !tn_is_contiguous(tensor))
        return true;
    return tn_is_written(&kernel->schema->args[index]) && would_clobber_input(kernel, args, tensor);
}

/* A kernel that resizes its own outs must find as much room in their stand-ins. */
static size_t staged_capacity(const TnSchema *schema, int index, const TnTensor *tensor) {
    bool may_resize = !schema->shape && tn_is_written(&schema->args[index]) &&
                      tensor->dynamism == TN_DYNAMIC_BOUND;
    return may_resize && tensor->capacity > tn_nbytes(tensor) ? tensor->capacity
                                                              : tn_nbytes(tensor);
}

bool tn_plan_staging(const TnKernel *kernel, const TnValue *args, TnPlan *plan) {
    bool any = false;
    for (int i = 0; i < kernel->schema->arg_count; i++) {
        TnTensorList tensors = tn_tensors_in(&args[i]);
        bool staged = false;
        for (size_t item = 0; item < tensors.count; item++) {
            if (!needs_staging(kernel, args, i, tensors.items[item]))
                continue;
            tn_plan_scratch(plan, 1, sizeof(TnTensor));
            tn_plan_scratch(plan, 1, staged_capacity(kernel->schema, i, tensors.items[item]));
            staged = true;
        }
        if (staged)
            tn_plan_scratch(plan, (int64_t)tensors.count, sizeof(TnTensor *));
        any |= staged;
    }
    return any;
}

static TnTensor *make_stand_in(TnKernelContext *ctx, const TnSchema *schema, int index,
                               const TnTensor *tensor) {
    size_t capacity = staged_capacity(schema, index, tensor);
    TnTensor *stand_in = tn_scratch(ctx, sizeof *stand_in);
    void *data = tn_scratch(ctx, capacity);
    if (!data || !tn_tensor_wrap(ctx, stand_in, tensor->dtype, tn_sizes(tensor), data))
        return NULL;
    stand_in->capacity = capacity;
    stand_in->dynamism = tensor->dynamism;
    if (!(schema->args[index].flags & TN_ARG_OUT))
        tn_copy(ctx, stand_in, tensor);
    return stand_in;
}

static bool stage_argument(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                           int index, TnValue *staged) {
    TnTensorList tensors = tn_tensors_in(&args[index]);
    TnTensor **items = NULL;
    *staged = args[index];
    for (size_t item = 0; item < tensors.count; item++) {
        if (!needs_staging(kernel, args, index, tensors.items[item]))
            continue;
        if (!items) {
            TN_TRY(items = tn_scratch(ctx, tensors.count * sizeof(TnTensor *)));
            for (size_t i = 0; i < tensors.count; i++)
                items[i] = tensors.items[i];
        }
        TN_TRY(items[item] = make_stand_in(ctx, kernel->schema, index, tensors.items[item]));
    }
    if (items)
        *staged = args[index].tag == TN_TAG_TENSOR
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

bool tn_run_staged(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                   TnValue *result) {
    const TnSchema *schema = kernel->schema;
    const int count = schema->arg_count;
    TnValue staged[TN_MAX_ARGS] = {0};
    for (int i = 0; i < count; i++)
        TN_TRY(stage_argument(ctx, kernel, args, i, &staged[i]));
    if (!kernel->run(ctx, staged, result))
        tn_fail(ctx, TN_INVALID_ARGUMENT, "failed without giving a cause");
    for (int i = 0; i < count; i++)
        if (tn_is_written(&schema->args[i]))
            copy_back(ctx, tn_tensors_in(&args[i]), tn_tensors_in(&staged[i]));
    return tn_ok(ctx);
}
