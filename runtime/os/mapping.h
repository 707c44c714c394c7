/* Files, mapped for reading. */
#ifndef TENON_RUNTIME_OS_MAPPING_H
#define TENON_RUNTIME_OS_MAPPING_H

#include "tenon/context.h"

/* Maps a regular file. An empty one leaves `*data` and `*size` as they are. */
bool tn_map_file(TnKernelContext *ctx, const char *path, const void **data, size_t *size);

/* `data` may be NULL. */
void tn_unmap_file(const void *data, size_t size);

/* Lets the system take back the memory under part of a mapping, until that is read again. */
void tn_evict_mapped(const void *data, size_t offset, size_t size);

#endif
