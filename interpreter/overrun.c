/* Follows a failed step's inputs back through views, to a slice that came out short. */
#include "interpreter/overrun.h"

#include <inttypes.h>

#include "runtime/match.h"
#include "tenon/ops_names.h"

static bool explain_slice(TnKernelContext *ctx, const TnInstance *instance, const TnStep *step) {
    const uint32_t *slots = step->args;
    const TnValue *source = &instance->values[slots[SLICE_COPY_TENSOR_SELF]];
    const TnValue *dim = &instance->values[slots[SLICE_COPY_TENSOR_DIM]];
    const TnValue *end = &instance->values[slots[SLICE_COPY_TENSOR_END]];
    TN_ONLY_IF(source->tag == TN_TAG_TENSOR && dim->tag == TN_TAG_INT && end->tag == TN_TAG_INT &&
               instance->code->slots[slots[SLICE_COPY_TENSOR_END]].varies);
    const int rank = source->tensor->rank;
    TN_ONLY_IF(dim->integer >= -rank && dim->integer < rank);
    const int64_t size = source->tensor->sizes[(dim->integer + rank) % rank];
    TN_ONLY_IF(end->integer > size);
    tn_fail_within(ctx, "this call needs %" PRId64 " positions, but the model has %" PRId64,
                   end->integer, size);
    return true;
}

static bool explain_input(TnKernelContext *ctx, const TnInstance *instance, uint32_t index,
                          uint32_t slot) {
    while (index-- > 0) {
        const TnStep *step = &instance->code->steps[index];
        const TnSchema *schema = step->kernel ? step->kernel->schema : NULL;
        if (!schema || schema->arg_count == 0 || step->args[schema->arg_count - 1] != slot)
            continue;
        if (schema->op == OP_SLICE_COPY_TENSOR && explain_slice(ctx, instance, step))
            return true;
        TN_ONLY_IF(step->kind == TN_STEP_VIEW || schema->flags & TN_OP_VIEW);
        slot = step->args[0];
    }
    return false;
}

void tn_explain_overrun(TnKernelContext *ctx, const TnInstance *instance, uint32_t failed) {
    const TnStep *step = &instance->code->steps[failed];
    if (!step->kernel || ctx->status != TN_INVALID_ARGUMENT)
        return;
    const TnSchema *schema = step->kernel->schema;
    for (int arg = 0; arg < schema->arg_count - schema->out_count; arg++) {
        size_t count;
        const uint32_t *slots = tn_slot_tensors(instance->code, &step->args[arg], &count);
        for (size_t i = 0; i < count; i++)
            if (explain_input(ctx, instance, failed, slots[i]))
                return;
    }
}
