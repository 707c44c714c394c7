/* Loads a program from files, by mapping them. Systems without files leave this out. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frontends/pte/container.h"
#include "frontends/pte/optimise.h"
#include "interpreter/detach.h"

static bool fail_with_errno(TnKernelContext *ctx) {
    return tn_fail(ctx, TN_IO_ERROR, "%s", strerror(errno));
}

static bool map_descriptor(TnKernelContext *ctx, int descriptor, TnBytes *mapping) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail_with_errno(ctx);
    if (!S_ISREG(status.st_mode))
        return tn_fail(ctx, TN_IO_ERROR, "expected a regular file, found %s",
                       S_ISDIR(status.st_mode) ? "a directory" : "a pipe or a device");
    if (status.st_size == 0)
        return true;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return fail_with_errno(ctx);
    *mapping = (TnBytes){data, (size_t)status.st_size};
    return true;
}

/* The kind of file is checked here too, where a failure can name which file is at fault. */
static bool map_file(TnKernelContext *ctx, const char *path, TnFileKind kind, TnBytes *mapping) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        fail_with_errno(ctx);
    } else {
        map_descriptor(ctx, descriptor, mapping);
        close(descriptor);
    }
    TnContainer container;
    return (tn_ok(ctx) && tn_container_open(ctx, &container, kind, *mapping)) ||
           tn_fail_within(ctx, "%s", path);
}

static void unmap_files(const TnAllocator *allocator, TnBytes *mappings, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (mappings[i].data)
            munmap((void *)mappings[i].data, mappings[i].size);
    tn_release(allocator, mappings);
}

/*
 * The pages are clean, so any that are needed after all come back from the file. Reading one maps
 * its neighbours too, so those before it go as well.
 */
static void release_pages(const TnProgram *program, TnBytes unused) {
    const size_t page_size = 2 << 20;
    for (size_t i = 0; i < program->mapping_count; i++) {
        TnBytes mapping = program->mappings[i];
        size_t offset = (uintptr_t)unused.data - (uintptr_t)mapping.data;
        if (offset >= mapping.size)
            continue;
        size_t start = offset / page_size * page_size;
        madvise((char *)mapping.data + start, offset - start + unused.size, MADV_DONTNEED);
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
        tn_program_load_plain(ctx, registry, mappings[0], mappings + 1, data_count, options);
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
