/* Writes files whole or not at all. */
#ifndef TENON_CLI_FILES_H
#define TENON_CLI_FILES_H

#include <stdio.h>

#include "tenon/context.h"

/* Errors of the stream are found afterwards, so a writer need not check each write. */
typedef bool FileWriter(TnKernelContext *ctx, FILE *stream, const void *content);

/* On failure, whatever was at `path` is still there. */
bool write_file(TnKernelContext *ctx, const char *path, FileWriter *writer, const void *content);

/* As `mkdir -p`. */
bool make_directories(TnKernelContext *ctx, const char *path);

/* Fails with "PATH: " and what errno says. */
bool fail_with_errno(TnKernelContext *ctx, const char *path);

#endif
