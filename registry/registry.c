/* The table of operators by name, each with its kernels by dtype in order of precedence. */
#include "tenon/registry.h"

#include <string.h>

#include "registry/suggestions.h"
#include "runtime/memory.h"

/* Eight bytes at a time: uthash's own functions would be most of the cost of a lookup. */
static unsigned hash_name(const char *name, size_t length) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = length, word = 0;
    for (size_t at = 0; at < length; at += sizeof word) {
        if (length < sizeof word)
            memcpy(&word, name, length);
        else /* the last word overlaps the one before it */
            memcpy(&word, name + (at + sizeof word < length ? at : length - sizeof word),
                   sizeof word);
        hash = (hash ^ word) * golden_ratio;
        hash ^= hash >> 32;
    }
    return (unsigned)(hash * golden_ratio >> 32);
}

#define HASH_FUNCTION(name, length, hash) ((hash) = hash_name(name, length))

/* uthash allocates through the `ctx` and `registry` in scope, and reports failure in `ctx`. */
#define HASH_NONFATAL_OOM 1
#define uthash_malloc(size) allocate(ctx, registry, size)
#define uthash_free(memory, size) tn_release(registry->allocator, memory)
#include <uthash.h>

/* With uthash's chains of up to 10, a lookup in a large table would be mostly cache misses. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 5U

typedef struct Operator {
    const TnKernel *kernels;
    UT_hash_handle hh;
} Operator;

/* The registry's copies of the kernels that were added together. */
typedef struct Batch {
    struct Batch *older;
    TnKernel kernels[];
} Batch;

struct TnRegistry {
    const TnAllocator *allocator;
    Operator *operators;
    Batch *batches;
};

static void *allocate(TnKernelContext *ctx, const TnRegistry *registry, size_t size) {
    return tn_allocate_from(ctx, registry->allocator, size, _Alignof(max_align_t));
}

static Operator *find_operator(const TnRegistry *registry, const char *name) {
    Operator *found;
    HASH_FIND_STR(registry->operators, name, found);
    return found;
}

static void remove_operator(TnRegistry *registry, Operator *op) {
    HASH_DEL(registry->operators, op);
    tn_release(registry->allocator, op);
}

TnRegistry *tn_registry_create(TnKernelContext *ctx) {
    TnRegistry *registry = tn_allocate(ctx, 1, sizeof *registry);
    if (registry)
        registry->allocator = ctx->allocator;
    return registry;
}

void tn_registry_destroy(TnRegistry *registry) {
    if (!registry)
        return;
    Operator *op = registry->operators;
    HASH_CLEAR(hh, registry->operators);
    for (Operator *next; op; op = next) {
        next = op->hh.next;
        tn_release(registry->allocator, op);
    }
    for (Batch *batch = registry->batches, *older; batch; batch = older) {
        older = batch->older;
        tn_release(registry->allocator, batch);
    }
    tn_release(registry->allocator, registry);
}

static bool same_signature(const TnSchema *a, const TnSchema *b) {
    bool same = a->arg_count == b->arg_count && a->result == b->result;
    for (int i = 0; same && i < a->arg_count; i++)
        same = a->args[i].type == b->args[i].type && a->args[i].flags == b->args[i].flags;
    return same;
}

static const char *next_name(const void *registry, const char *previous) {
    const TnKernel *next =
        tn_registry_next(registry, previous ? tn_registry_find(registry, previous) : NULL);
    return next ? next->schema->name : NULL;
}

static bool add_operator(TnKernelContext *ctx, TnRegistry *registry, TnKernel *kernel) {
    const char *name = kernel->schema->name;
    if (kernel->flags & TN_KERNEL_OVERRIDE) {
        tn_fail_unknown_name(ctx, next_name, registry, name);
        return tn_fail_within(ctx, "%s in %s has nothing to override", kernel->name,
                              kernel->source);
    }
    Operator *op = allocate(ctx, registry, sizeof *op);
    TN_TRY(op);
    kernel->next = NULL;
    op->kernels = kernel;
    HASH_ADD_KEYPTR(hh, registry->operators, name, strlen(name), op);
    if (!op->hh.tbl)
        tn_release(registry->allocator, op);
    return tn_ok(ctx);
}

/* The registry owns its kernels, and shows them as const only to others. */
static const TnKernel **link_after(const TnKernel *kernel) {
    return &((TnKernel *)kernel)->next;
}

static bool check_unclaimed(TnKernelContext *ctx, const Operator *op, const TnKernel *kernel) {
    for (const TnKernel *other = op->kernels; other; other = other->next) {
        bool alike = (other->dtypes == TN_ANY_DTYPE) == (kernel->dtypes == TN_ANY_DTYPE);
        if (alike && other->dtypes & kernel->dtypes)
            return tn_fail(
                ctx, TN_ALREADY_EXISTS,
                "%s has two kernels for %s: %s in %s and %s in %s; to replace the first, "
                "give the second `override: true`",
                kernel->schema->name, tn_dtypes_text(other->dtypes & kernel->dtypes).chars,
                other->name, other->source, kernel->name, kernel->source);
    }
    return true;
}

/* Overrides go first, the newest foremost; then kernels for named dtypes; then the fallback. */
static bool add_kernel(TnKernelContext *ctx, TnRegistry *registry, TnKernel *kernel) {
    Operator *op = find_operator(registry, kernel->schema->name);
    if (!op)
        return add_operator(ctx, registry, kernel);
    const TnSchema *schema = op->kernels->schema;
    TN_CHECK(ctx, same_signature(schema, kernel->schema), "%s declares %s, but %s declared %s",
             kernel->source, kernel->schema->text, op->kernels->source, schema->text);
    const TnKernel **link = &op->kernels;
    if (!(kernel->flags & TN_KERNEL_OVERRIDE)) {
        TN_TRY(check_unclaimed(ctx, op, kernel));
        while (*link && ((*link)->dtypes != TN_ANY_DTYPE || (*link)->flags & TN_KERNEL_OVERRIDE))
            link = link_after(*link);
    }
    kernel->schema = schema;
    kernel->next = *link;
    *link = kernel;
    return true;
}

static void remove_kernel(TnRegistry *registry, const TnKernel *kernel) {
    Operator *op = find_operator(registry, kernel->schema->name);
    const TnKernel **link = &op->kernels;
    while (*link != kernel)
        link = link_after(*link);
    *link = kernel->next;
    if (!op->kernels)
        remove_operator(registry, op);
}

bool tn_registry_add(TnKernelContext *ctx, TnRegistry *registry, const TnKernel *const *kernels,
                     size_t count) {
    TN_CHECK(ctx, registry, "there is no registry");
    Batch *batch = allocate(ctx, registry, sizeof *batch + count * sizeof(TnKernel));
    TN_TRY(batch);
    for (size_t added = 0; added < count; added++) {
        batch->kernels[added] = *kernels[added];
        if (add_kernel(ctx, registry, &batch->kernels[added]))
            continue;
        while (added-- > 0)
            remove_kernel(registry, &batch->kernels[added]);
        tn_release(registry->allocator, batch);
        return false;
    }
    batch->older = registry->batches;
    registry->batches = batch;
    return true;
}

const TnKernel *tn_registry_find(const TnRegistry *registry, const char *name) {
    const Operator *op = find_operator(registry, name);
    return op ? op->kernels : NULL;
}

const TnKernel *tn_registry_resolve(TnKernelContext *ctx, const TnRegistry *registry,
                                    const char *name, TnDtype dtype) {
    if (!tn_ok(ctx))
        return NULL;
    const TnKernel *first = tn_registry_find(registry, name);
    for (const TnKernel *kernel = first; kernel; kernel = kernel->next)
        if (dtype == TN_NO_DTYPE || tn_dtype_in(dtype, kernel->dtypes))
            return kernel;
    if (first)
        tn_fail(ctx, TN_NOT_FOUND, "%s has no kernel for %s, only for %s", name,
                tn_dtype_name(dtype), tn_dtypes_text(tn_kernel_dtypes(first)).chars);
    else
        tn_fail_unknown_name(ctx, next_name, registry, name);
    return NULL;
}

const TnKernel *tn_registry_next(const TnRegistry *registry, const TnKernel *previous) {
    const Operator *op = registry->operators;
    if (previous)
        op = find_operator(registry, previous->schema->name)->hh.next;
    return op ? op->kernels : NULL;
}
