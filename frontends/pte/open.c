/* Loads a program from files, by mapping them. Systems without files leave this out. */
#include "frontends/pte/bundle.h"
#include "frontends/pte/container.h"
#include "frontends/pte/optimise.h"
#include "interpreter/detach.h"
#include "runtime/os/mapping.h"

/* The kind of file is checked here too, where a failure can name which file is at fault. */
static bool map_file(TnKernelContext *ctx, const char *path, TnFileKind kind, TnBytes *mapping) {
    TnContainer container;
    TnBytes inner;
    return (tn_map_file(ctx, path, &mapping->data, &mapping->size) &&
            tn_unbundle(ctx, *mapping, &inner) &&
            tn_container_open(ctx, &container, kind, inner)) ||
           tn_fail_within(ctx, "%s", path);
}

static void unmap_files(const TnAllocator *allocator, TnBytes *mappings, size_t count) {
    for (size_t i = 0; i < count; i++)
        tn_unmap_file(mappings[i].data, mappings[i].size);
    tn_release(allocator, mappings);
}

static void release_pages(const TnProgram *program, TnBytes unused) {
    for (size_t i = 0; i < program->mapping_count; i++) {
        TnBytes mapping = program->mappings[i];
        size_t offset = (uintptr_t)unused.data - (uintptr_t)mapping.data;
        if (offset < mapping.size)
            tn_evict_mapped(mapping.data, offset, unused.size);
    }
}

/*
 * A program that stays mapped still copies its small constants. They lie between the weights that
 * packing replaced, and reading them would bring those back, in pieces of up to 2 MB.
 */
static TnProgram *detach(TnKernelContext *ctx, TnProgram *program) {
    enum { SMALL_CONSTANT = 256 * 1024 };
    const bool stays_mapped = program->options.stay_mapped;
    for (size_t i = 0; i < program->mapping_count; i++)
        release_pages(program, program->mappings[i]);
    if (!tn_detach_constants(ctx, program, stays_mapped ? SMALL_CONSTANT : SIZE_MAX,
                             release_pages)) {
        tn_program_destroy(program);
        return NULL;
    }
    if (!stays_mapped) {
        unmap_files(program->allocator, program->mappings, program->mapping_count);
        program->unmap = NULL;
        program->mapping_count = 0;
    }
    return program;
}

TnProgram *tn_program_open(TnKernelContext *ctx, const TnRegistry *registry, const char *path,
                           const char *const *data_paths, size_t data_count,
                           const TnLoadOptions *options) {
    size_t count = data_count + 1;
    TnBytes *mappings = tn_ok(ctx) ? tn_allocate(ctx, count, sizeof *mappings) : NULL;
    if (!mappings)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (!map_file(ctx, i ? data_paths[i - 1] : path, i ? TN_DATA_FILE : TN_PROGRAM_FILE,
                      &mappings[i])) {
            unmap_files(ctx->allocator, mappings, count);
            return NULL;
        }
    }
    TnProgram *program =
        tn_read_whole(ctx, registry, mappings[0], mappings + 1, data_count, options);
    if (program) {
        program->mappings = mappings;
        program->mapping_count = count;
        program->unmap = unmap_files;
        program = tn_optimise(ctx, program, release_pages);
        program = program ? detach(ctx, program) : NULL;
    } else {
        unmap_files(ctx->allocator, mappings, count);
    }
    if (!program)
        tn_fail_within(ctx, "%s", path);
    return program;
}
