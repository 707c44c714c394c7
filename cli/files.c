/* Writes beside the target, then renames. */
#include "cli/files.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool fail_with_errno(TnKernelContext *ctx, const char *path) {
    return tn_fail(ctx, TN_IO_ERROR, "%s: %s", path, strerror(errno));
}

static bool write_and_close(TnKernelContext *ctx, const char *path, FILE *stream,
                            FileWriter *writer, const void *content) {
    if (writer(ctx, stream, content) && (fflush(stream) != 0 || ferror(stream)))
        fail_with_errno(ctx, path);
    if (fclose(stream) != 0)
        fail_with_errno(ctx, path);
    return tn_ok(ctx);
}

bool write_file(TnKernelContext *ctx, const char *path, FileWriter *writer, const void *content) {
    /* Renaming would replace a device or a pipe, where the user means to write to it. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        FILE *stream = fopen(path, "wb");
        return stream ? write_and_close(ctx, path, stream, writer, content)
                      : fail_with_errno(ctx, path);
    }
    /* A link stays, and the file that it leads to is replaced. */
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) ? resolved : path;
    char draft[PATH_MAX];
    int length = snprintf(draft, sizeof draft, "%s.%ld.tmp", target, (long)getpid());
    TN_CHECK(ctx, length < (int)sizeof draft, "the path is too long: %s", path);
    FILE *stream = fopen(draft, "wbx");
    if (!stream)
        return fail_with_errno(ctx, path);
    if (write_and_close(ctx, path, stream, writer, content) && rename(draft, target) != 0)
        fail_with_errno(ctx, path);
    if (!tn_ok(ctx))
        remove(draft);
    return tn_ok(ctx);
}

bool make_directories(TnKernelContext *ctx, const char *path) {
    char prefix[PATH_MAX];
    size_t length = strlen(path);
    TN_CHECK(ctx, length > 0 && length < sizeof prefix, "'%s' cannot name a directory", path);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        snprintf(prefix, end + 1, "%s", path);
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return fail_with_errno(ctx, prefix);
    }
    return true;
}
