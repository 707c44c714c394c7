/* Saves and restores an instance's mutable buffers, which lie at the start of its arena. */
#include <string.h>

#include "interpreter/instance.h"
#include "runtime/memory.h"

struct TnSavedState {
    const TnMethod *method;
    const TnAllocator *allocator;
    char bytes[]; /* laid out as in the arena */
};

TnSavedState *tn_instance_save_state(TnKernelContext *ctx, const TnInstance *instance) {
    if (!tn_ok(ctx))
        return NULL;
    const size_t size = instance->code->state_size, shared = instance->code->shared_size;
    TnSavedState *state =
        tn_allocate_from(ctx, ctx->allocator, sizeof *state + size, _Alignof(TnSavedState));
    if (!state)
        return NULL;
    state->method = instance->method;
    state->allocator = ctx->allocator;
    memcpy(state->bytes, instance->shared, shared);
    memcpy(state->bytes + shared, instance->arena + shared, size - shared);
    return state;
}

bool tn_instance_restore_state(TnKernelContext *ctx, TnInstance *instance,
                               const TnSavedState *state) {
    TN_TRY(tn_ok(ctx));
    TN_CHECK(ctx, state->method->program == instance->method->program,
             "the state was saved from another program");
    TN_CHECK(ctx, state->method == instance->method,
             "expected a state of method '%s', found one of '%s'", instance->method->name,
             state->method->name);
    const size_t size = instance->code->state_size, shared = instance->code->shared_size;
    memcpy(instance->shared, state->bytes, shared);
    memcpy(instance->arena + shared, state->bytes + shared, size - shared);
    tn_instance_rewind(instance);
    instance->next_step = TN_NOT_RUNNING;
    return true;
}

void tn_saved_state_destroy(TnSavedState *state) {
    if (state)
        tn_release(state->allocator, state);
}
