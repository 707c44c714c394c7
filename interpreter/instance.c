/* Lays out an instance in one block, and creates, resets and destroys it. */
#include "interpreter/instance.h"

#include <string.h>

#include "runtime/memory.h"

/* Carves up a block. With a NULL `base` it only measures. */
typedef struct Carver {
    char *base;
    uint64_t used;
} Carver;

static void *carve(Carver *carver, size_t count, size_t size, size_t alignment) {
    uint64_t start = (carver->used + alignment - 1) / alignment * alignment;
    carver->used = start + (uint64_t)count * size;
    return carver->base ? carver->base + start : NULL;
}

#define CARVE(carver, Type, count) ((Type *)carve(carver, count, sizeof(Type), _Alignof(Type)))

static TnValue carve_value(Carver *carver, const TnSlot *slot) {
    TnValue value = slot->value;
    if (value.tag == TN_TAG_TENSOR)
        value.tensor = CARVE(carver, TnTensor, 1);
    else if (value.tag == TN_TAG_TENSOR_LIST)
        value.tensors.items = CARVE(carver, TnTensor *, value.tensors.count);
    else if (value.tag == TN_TAG_INT_LIST && slot->varies)
        value.ints.items = CARVE(carver, int64_t, value.ints.count);
    return value;
}

static TnInstance *carve_instance(Carver *carver, const TnCode *code) {
    TnInstance *instance = CARVE(carver, TnInstance, 1);
    const TnKernel **prepared = CARVE(carver, const TnKernel *, code->step_count);
    uint64_t *changed_at = CARVE(carver, uint64_t, TN_SMALL ? 0 : code->slot_count);
    uint64_t *settled_at = CARVE(carver, uint64_t, TN_SMALL ? 0 : code->step_count);
    TnValue *values = CARVE(carver, TnValue, code->slot_count);
    for (uint32_t i = 0; i < code->slot_count; i++) {
        TnValue value = carve_value(carver, &code->slots[i]);
        if (values)
            values[i] = value;
    }
    char *arena = carve(carver, code->arena_size, 1, TN_ALIGNMENT);
    if (instance)
        *instance = (TnInstance){.code = code,
                                 .prepared = prepared,
                                 .changed_at = changed_at,
                                 .settled_at = settled_at,
                                 .values = values,
                                 .arena = arena,
                                 .shared = arena};
    return instance;
}

size_t tn_method_instance_size(const TnMethod *method) {
    Carver carver = {NULL, 0};
    carve_instance(&carver, &method->code);
    return carver.used < SIZE_MAX ? (size_t)carver.used : SIZE_MAX;
}

static void link_tensor_lists(TnInstance *instance) {
    const TnCode *code = instance->code;
    for (uint32_t i = 0; i < code->slot_count; i++) {
        if (instance->values[i].tag != TN_TAG_TENSOR_LIST)
            continue;
        TnTensorList list = instance->values[i].tensors;
        for (size_t position = 0; position < list.count; position++) {
            uint32_t item = code->slots[i].items[position];
            if (tn_slot_tensor(code, item))
                ((TnTensor **)list.items)[position] = instance->values[item].tensor;
        }
    }
}

static bool lies_within(const TnTensorSpec *spec, size_t begin, size_t end) {
    return spec && spec->storage == TN_STORAGE_ARENA && spec->offset >= begin && spec->offset < end;
}

/* Copies in the values that `code` has for the buffers from `begin` up to `end` in the arena. */
static void initialise(TnInstance *instance, const TnCode *code, size_t begin, size_t end) {
    for (uint32_t i = 0; i < code->slot_count; i++) {
        const TnTensorSpec *spec = tn_slot_tensor(code, i);
        if (lies_within(spec, begin, end) && spec->data)
            memcpy(tn_arena_address(instance, spec->offset), spec->data, spec->size);
    }
}

static void reset_own(TnInstance *instance) {
    const TnCode *code = instance->code;
    memset(instance->arena + code->shared_size, 0, code->state_size - code->shared_size);
    initialise(instance, code, code->shared_size, SIZE_MAX);
    tn_instance_rewind(instance);
    instance->next_step = TN_NOT_RUNNING;
}

/*
 * A method knows only the buffers that it uses, so each has its say. The instance's own has the
 * last, since the buffers may be private after all.
 */
static void reset_shared(TnInstance *instance) {
    const TnProgram *program = instance->method->program;
    size_t size = instance->code->shared_size;
    memset(instance->shared, 0, size);
    for (size_t i = 0; size && i < program->method_count; i++)
        if (program->methods[i].code.shared_size == size)
            initialise(instance, &program->methods[i].code, 0, size);
    for (uint32_t i = 0; i < instance->code->slot_count; i++) {
        const TnTensorSpec *spec = tn_slot_tensor(instance->code, i);
        if (lies_within(spec, 0, size) && !spec->data)
            memset(tn_arena_address(instance, spec->offset), 0, spec->size);
    }
    initialise(instance, instance->code, 0, size);
}

void tn_instance_reset(TnInstance *instance) {
    reset_own(instance);
    reset_shared(instance);
}

/* An instance that has yet to be reset. */
static TnInstance *build(TnKernelContext *ctx, const TnMethod *method) {
    if (!tn_ok(ctx))
        return NULL;
    if (method->problem) {
        tn_fail(ctx, method->problem_status, "%s", method->problem);
        return NULL;
    }
    TnBudget budget = {method->program->options.memory_limit, 0};
    size_t size = tn_method_instance_size(method);
    if (!tn_budget_allows(ctx, &budget, size))
        return NULL;
    char *block = tn_allocate_from(ctx, ctx->allocator, size, TN_ALIGNMENT);
    if (!block)
        return NULL;
    memset(block, 0, size - method->code.arena_size);
    TnInstance *instance = carve_instance(&(Carver){block, 0}, &method->code);
    instance->method = method;
    instance->allocator = ctx->allocator;
    budget.spent = size;
    tn_growth_init(&instance->growth, ctx->allocator, budget);
    link_tensor_lists(instance);
    if (!tn_rehearse(ctx, instance) || !tn_context_reserve_scratch(ctx, instance->scratch_size)) {
        tn_instance_destroy(instance);
        return NULL;
    }
    return instance;
}

TnInstance *tn_instance_create(TnKernelContext *ctx, const TnMethod *method) {
    TnInstance *instance = build(ctx, method);
    if (instance)
        tn_instance_reset(instance);
    return instance;
}

size_t tn_method_shared_size(const TnMethod *method) {
    return method->code.shared_size;
}

static bool check_owner(TnKernelContext *ctx, const TnMethod *method, const TnMethod *owner) {
    TN_CHECK(ctx,
             method->program == owner->program &&
                 method->code.shared_size == owner->code.shared_size,
             "method '%s' does not have the shared buffers of '%s'", method->name, owner->name);
    return true;
}

TnInstance *tn_instance_create_sharing(TnKernelContext *ctx, const TnMethod *method,
                                       TnInstance *owner) {
    TnInstance *instance =
        tn_ok(ctx) && check_owner(ctx, method, owner->method) ? build(ctx, method) : NULL;
    if (instance) {
        instance->shared = owner->shared;
        reset_own(instance);
    }
    return instance;
}

void tn_instance_destroy(TnInstance *instance) {
    if (!instance)
        return;
    tn_growth_collect(&instance->growth, true);
    tn_release(instance->allocator, instance);
}

size_t tn_instance_scratch_size(const TnInstance *instance) {
    return instance->scratch_size;
}

void tn_instance_observe(TnInstance *instance, const TnObserver *observer) {
    instance->observer = observer;
}
