/* Counting and finding the true elements of a mask, eight bytes at a time. */
#include "kernels/index/masks.h"

#include <string.h>

#include "runtime/arithmetic.h"
#include "runtime/walk.h"

/* A mask is cut into at most this many shares for threads. */
enum { MAX_SHARES = TN_BLOCK / 16, GRAIN = 16 * 1024 };

static const uint64_t EACH_BYTE = UINT64_C(0x0101010101010101);

/* Up to eight bytes, the first lowest, each turned into 0 or 1. */
static inline uint64_t load_flags(const uint8_t *bytes, int64_t count) {
    uint64_t word = 0, low_bits = 0x7f * EACH_BYTE;
    memcpy(&word, bytes, (size_t)count);
    return (((word & low_bits) + low_bits) | word) >> 7 & EACH_BYTE;
}

static int64_t count_bytes(const uint8_t *bytes, int64_t count) {
    int64_t total = 0, i = 0;
    for (; i + 128 <= count; i += 128) {
        uint8_t found = 0;
        for (int j = 0; j < 128; j++)
            found += bytes[i + j] != 0;
        total += found;
    }
    for (; i < count; i++)
        total += bytes[i] != 0;
    return total;
}

/* Bit i says whether byte i is true, for up to 64 bytes. */
static uint64_t pack_flags(const uint8_t *bytes, int64_t count) {
    const uint64_t gatherer = UINT64_C(0x0102040810204080);
    uint64_t bits = 0;
    int64_t i = 0;
    for (; i + 8 <= count; i += 8)
        bits |= (load_flags(bytes + i, 8) * gatherer >> 56) << i;
    for (; i < count; i++)
        bits |= (uint64_t)(bytes[i] != 0) << i;
    return bits;
}

typedef struct Tally {
    TnIsa isa;
    int64_t counts[MAX_SHARES];
} Tally;

static void tally_tile(void *argument, const TnTile *tiles, int64_t rows, int64_t cols,
                       int worker) {
    Tally *tally = argument;
    if (tn_dtype_size(tiles->dtype) == 1 && tiles->col_stride == 1 && rows == 1) {
        tally->counts[worker] += count_bytes((const uint8_t *)tiles->data, cols);
        return;
    }
    uint8_t flags[4 * TN_BLOCK];
    int64_t total = 0;
    for (TnBlocks at = tn_blocks(rows, cols, false, sizeof flags); tn_next_block(&at);) {
        tn_copy_tile(tally->isa, tn_dense_tile(flags, TN_BOOL, at.cols),
                     tn_tile_at(*tiles, at.row, at.col), at.rows, at.cols);
        total += count_bytes(flags, at.rows * at.cols);
    }
    tally->counts[worker] += total;
}

int64_t tn_count_true(const TnKernelContext *ctx, const TnTensor *tensor) {
    TnWalk walk;
    Tally tally = {ctx->isa};
    tn_walk_init(&walk, &tensor, 1);
    int64_t grain = TN_GRAIN_BYTES / (int64_t)tn_dtype_size(tensor->dtype);
    tn_walk_run(ctx, &walk, tn_max(grain, tn_ceil_div(walk.numel, MAX_SHARES / 2)), tally_tile,
                &tally);
    int64_t total = 0;
    for (int i = 0; i < tn_min(tn_thread_count(ctx), MAX_SHARES); i++)
        total += tally.counts[i];
    return total;
}

typedef struct Search {
    const uint8_t *bytes;
    int64_t length, share;
    TnTrueTask *task;
    void *argument;
    int64_t earlier[MAX_SHARES]; /* true elements before each share */
} Search;

static void count_shares(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    Search *search = argument;
    for (int64_t i = begin; i < end; i++)
        search->earlier[i + 1] = count_bytes(search->bytes + i * search->share, search->share);
}

static void search_shares(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Search *search = argument;
    int64_t positions[TN_BLOCK / 2 + 64], found = 0, earlier = search->earlier[begin];
    int64_t limit = tn_min(end * search->share, search->length);
    for (int64_t at = begin * search->share; at < limit; at += 64) {
        uint64_t bits = pack_flags(search->bytes + at, tn_min(limit - at, 64));
        for (; bits; bits &= bits - 1)
            positions[found++] = at + __builtin_ctzll(bits);
        if (found > TN_BLOCK / 2 || (found > 0 && at + 64 >= limit)) {
            search->task(search->argument, positions, found, earlier);
            earlier += found;
            found = 0;
        }
    }
}

void tn_for_each_true(const TnKernelContext *ctx, const TnTensor *mask, TnTrueTask *task,
                      void *argument) {
    int64_t length = tn_numel(mask);
    int64_t shares = tn_min(tn_min(tn_thread_count(ctx), MAX_SHARES), tn_max(length / GRAIN, 1));
    Search search = {mask->data, length, tn_ceil_div(length, shares), task, argument};
    tn_parallel_for(ctx, shares - 1, 1, count_shares, &search);
    for (int64_t i = 1; i < shares; i++)
        search.earlier[i] += search.earlier[i - 1];
    tn_parallel_for(ctx, shares, 1, search_shares, &search);
}
