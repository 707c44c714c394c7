/* Constants that overlap, as a weight and its views or tied weights do, still share their copy. */
#include "interpreter/detach.h"

#include <string.h>

#include "runtime/layout.h"
#include "runtime/sort.h"

/* No more than this is in memory twice. */
enum { PIECE_SIZE = 2 << 20 };

typedef struct Constant {
    TnTensorSpec *spec;
    TnSpan span;
} Constant;

static bool is_mapped(const TnProgram *program, const void *data) {
    for (size_t i = 0; i < program->mapping_count; i++)
        if ((uintptr_t)data - (uintptr_t)program->mappings[i].data < program->mappings[i].size)
            return true;
    return false;
}

/* Only counts them if `constants` is NULL. */
static size_t list_constants(const TnProgram *program, Constant *constants) {
    size_t count = 0;
    for (size_t i = 0; i < program->method_count; i++) {
        const TnCode *code = &program->methods[i].code;
        for (uint32_t slot = 0; slot < code->slot_count; slot++) {
            TnTensorSpec *spec = tn_slot_tensor(code, slot);
            if (!spec || !spec->size || !is_mapped(program, spec->data))
                continue;
            TnTensor tensor;
            tn_spec_describe(spec, &tensor);
            tensor.data = (void *)spec->data;
            if (constants)
                constants[count] = (Constant){spec, tn_span(&tensor)};
            count++;
        }
    }
    return count;
}

static bool begins_earlier(const void *state, uint32_t a, uint32_t b) {
    const Constant *constants = state;
    return constants[a].span.begin < constants[b].span.begin;
}

/* Returns the copy, which is aligned for every dtype that the original was. */
static char *copy_out(TnKernelContext *ctx, TnProgram *program, const char *bytes, size_t size,
                      TnReleasePages *release_pages) {
    char *room = tn_slab_take_uninitialised(ctx, &program->slab, size + TN_ALIGNMENT);
    if (!room)
        return NULL;
    char *copy = room + ((uintptr_t)bytes % sizeof(double[2]) - (uintptr_t)room) % TN_ALIGNMENT;
    for (size_t done = 0; done < size; done += PIECE_SIZE) {
        TnBytes piece = {bytes + done, size - done < PIECE_SIZE ? size - done : PIECE_SIZE};
        memcpy(copy + done, piece.data, piece.size);
        release_pages(program, piece);
    }
    return copy;
}

static bool copy_runs(TnKernelContext *ctx, TnProgram *program, const Constant *constants,
                      TnSlotList order, size_t largest, TnReleasePages *release_pages) {
    for (uint32_t first = 0, end; first < order.count; first = end) {
        const char *bytes = constants[order.items[first]].spec->data;
        TnSpan run = constants[order.items[first]].span;
        for (end = first; end < order.count && constants[order.items[end]].span.begin < run.end;
             end++)
            if (constants[order.items[end]].span.end > run.end)
                run.end = constants[order.items[end]].span.end;
        if (run.end - run.begin > largest)
            continue;
        const char *copy = copy_out(ctx, program, bytes, run.end - run.begin, release_pages);
        TN_TRY(copy);
        for (uint32_t i = first; i < end; i++) {
            const Constant *constant = &constants[order.items[i]];
            constant->spec->data = copy + (constant->span.begin - run.begin);
        }
    }
    return true;
}

bool tn_detach_constants(TnKernelContext *ctx, TnProgram *program, size_t largest,
                         TnReleasePages *release_pages) {
    if (__builtin_add_overflow(program->budget.limit, program->file_size, &program->budget.limit))
        program->budget.limit = UINT64_MAX;
    TnSlab temporary = {.budget = &program->budget};
    size_t count = list_constants(program, NULL);
    Constant *constants = tn_slab_take(ctx, &temporary, count, sizeof *constants);
    TnSlotList order = {tn_slab_take(ctx, &temporary, count, sizeof(uint32_t)), (uint32_t)count};
    if (tn_ok(ctx)) {
        list_constants(program, constants);
        for (uint32_t i = 0; i < order.count; i++)
            order.items[i] = i;
        tn_sort_indices(order.items, order.count, begins_earlier, constants);
        copy_runs(ctx, program, constants, order, largest, release_pages);
    }
    tn_slab_release(&temporary, ctx->allocator);
    return tn_ok(ctx);
}
