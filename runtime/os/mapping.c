/* Mapping files with POSIX. */
#include "runtime/os/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/os/pages.h"

static bool fail_with_errno(TnKernelContext *ctx) {
    return tn_fail(ctx, TN_IO_ERROR, "%s", strerror(errno));
}

static bool map_descriptor(TnKernelContext *ctx, int descriptor, const void **data, size_t *size) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail_with_errno(ctx);
    if (!S_ISREG(status.st_mode))
        return tn_fail(ctx, TN_IO_ERROR, "expected a regular file, found %s",
                       S_ISDIR(status.st_mode) ? "a directory" : "a pipe or a device");
    if (status.st_size == 0)
        return true;
    void *mapped = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (mapped == MAP_FAILED)
        return fail_with_errno(ctx);
    *data = mapped;
    *size = (size_t)status.st_size;
    return true;
}

bool tn_map_file(TnKernelContext *ctx, const char *path, const void **data, size_t *size) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return fail_with_errno(ctx);
    bool is_mapped = map_descriptor(ctx, descriptor, data, size);
    close(descriptor);
    return is_mapped;
}

void tn_unmap_file(const void *data, size_t size) {
    if (data)
        munmap((void *)data, size);
}

/* Reading a page maps its neighbours too, so those before the part go as well. */
void tn_evict_mapped(const void *data, size_t offset, size_t size) {
    const size_t start = offset / TN_HUGE_PAGE * TN_HUGE_PAGE;
    madvise((char *)data + start, offset - start + size, MADV_DONTNEED);
}
