/* Key-value caches, which are [batch, position, head, feature]. */
#ifndef TENON_KERNELS_LLAMA_CACHE_H
#define TENON_KERNELS_LLAMA_CACHE_H

#include "tenon/kernel.h"

enum { TN_POSITION_DIM = 1 };

/* Fails unless a cache of `capacity` positions has `count` of them from `start`. */
bool tn_check_positions(TnKernelContext *ctx, int64_t start, int64_t count, int64_t capacity);

/* Fails unless `tokens` can be written to `cache` from `start`. The names are for the message. */
bool tn_check_cache_write(TnKernelContext *ctx, const char *name, const TnTensor *tokens,
                          const char *cache_name, const TnTensor *cache, int64_t start);

void tn_write_cache(const TnKernelContext *ctx, const TnTensor *cache, const TnTensor *tokens,
                    int64_t start);

#endif
