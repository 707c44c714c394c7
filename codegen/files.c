/* Reads the input, and replaces the output without ever leaving half a file. */
#include "codegen/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "codegen/limits.h"

static bool report_errno(const char *action, const char *path) {
    fprintf(stderr, "tenon-gen: cannot %s %s: %s\n", action, path, strerror(errno));
    return false;
}

bool tn_load_text(Pool *pool, TextFile *file) {
    FILE *stream = fopen(file->path, "rb");
    if (!stream)
        return report_errno("read", file->path);
    char *text = tn_pool_array(pool, MAX_FILE_BYTES + 1, 1);
    file->text = text;
    file->size = fread(text, 1, MAX_FILE_BYTES + 1, stream);
    bool ok = !ferror(stream) || report_errno("read", file->path);
    fclose(stream);
    return ok;
}

static bool make_directories(Pool *pool, const char *directory) {
    for (size_t length = 1; length <= strlen(directory); length++) {
        if (directory[length] != '/' && directory[length] != '\0')
            continue;
        const char *prefix = tn_pool_string(pool, directory, length);
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return report_errno("create", prefix);
    }
    return true;
}

typedef struct Output {
    const char *path;
    const char *draft;
    const char *text;
} Output;

static Output plan_output(Pool *pool, const char *base, const char *suffix, const char *text) {
    const char *path = tn_pool_format(pool, "%s%s", base, suffix);
    return (Output){path, tn_pool_format(pool, "%s.%ld.tmp", path, (long)getpid()), text};
}

static bool write_draft(const Output *output) {
    FILE *stream = fopen(output->draft, "wb");
    if (!stream)
        return report_errno("write", output->path);
    bool is_written = fputs(output->text, stream) >= 0;
    return (fclose(stream) == 0 && is_written) || report_errno("write", output->path);
}

static bool publish(const Output *output) {
    return rename(output->draft, output->path) == 0 || report_errno("replace", output->path);
}

/* The kernels of my_ops.yaml may well be in my_ops.c, beside it. */
static bool may_replace(const Output *output) {
    char start[sizeof TN_GENERATED_NOTICE + 3] = {0};
    FILE *stream = fopen(output->path, "rb");
    if (!stream)
        return true;
    size_t size = fread(start, 1, sizeof start - 1, stream);
    fclose(stream);
    if (size == 0 || strcmp(start, "/* " TN_GENERATED_NOTICE) == 0)
        return true;
    fprintf(stderr, "tenon-gen: will not replace %s, which it did not write; change -o or --name\n",
            output->path);
    return false;
}

bool tn_save_generated(Pool *pool, const Generated *generated, const char *directory) {
    const char *base = tn_pool_format(pool, "%s/%s", directory, generated->stem);
    const Output outputs[] = {plan_output(pool, base, ".h", generated->header),
                              plan_output(pool, base, ".c", generated->source),
                              plan_output(pool, base, "_names.h", generated->names)};
    const Output *end = outputs + (generated->names ? 3 : 2);
    bool ok = true;
    for (const Output *output = outputs; output < end; output++)
        ok = ok && may_replace(output);
    ok = ok && make_directories(pool, directory);
    for (const Output *output = outputs; output < end; output++)
        ok = ok && write_draft(output);
    for (const Output *output = outputs; output < end; output++)
        ok = ok && publish(output);
    for (const Output *output = outputs; !ok && output < end; output++)
        remove(output->draft);
    return ok;
}
