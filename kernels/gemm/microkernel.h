/* The microkernel that matrix_kernel.h describes, for any way of multiplying two vectors. */
#ifndef TENON_KERNELS_GEMM_MICROKERNEL_H
#define TENON_KERNELS_GEMM_MICROKERNEL_H

#include "kernels/gemm/matrix_kernel.h"
#include "runtime/arithmetic.h"
#include "runtime/cpu/caches.h"
#include "runtime/simd/vector.h"

/* A tile's sums, a row of b and one element of a fill the registers: 24 + 4 + 1, or 12 + 2 + 1. */
#define TILE_VECTORS (VECTOR_REGISTERS / 8)
#define PANEL_WIDTH (TILE_VECTORS * LANES)

/* A tile of one vector needs more rows, to hide the latency of its multiply-adds. */
enum { TALL_ROWS = 8 };

typedef Vec Sums[TALL_ROWS][TILE_VECTORS];

/* How factors are multiplied. One step of k takes `a_per_step` elements of a, of `a_size` bytes. */
typedef struct Factors {
    Vec (*multiply_add)(Vec a, Vec b, Vec sum);
    int a_size, a_per_step;
} Factors;

/* Which part of a strip a tile is. Constant `rows` and `vectors` keep its sums in registers. */
typedef struct Place {
    int64_t row, col;
    int rows, vectors;
} Place;

/* Only where masks cost nothing, and not in the widest tiles, which must leave every port free. */
#define MASKS_B (VECTOR_BYTES == 64)

#define PREFETCHES (!TN_SMALL && ELEM_IS_FLOAT)

/* CPUs drop prefetches that come in long bursts, so a few lines are asked for every few steps. */
enum { BURST_LINES = 8, FEWEST_STEPS = 4 };

typedef struct Prefetcher {
    TnUpcoming left;
    int64_t offset;
    int64_t steps; /* between bursts, so that the last tile reaches the end */
} Prefetcher;

TN_INLINE void start_prefetching(Prefetcher *prefetcher, const TnStrip *strip) {
    if (strip->upcoming.runs == 0)
        return;
    TnUpcoming left = strip->upcoming;
    if (((uintptr_t)left.data | (uintptr_t)left.stride) % TN_CACHE_LINE)
        left.bytes += TN_CACHE_LINE - 1;
    int64_t steps =
        tn_ceil_div(strip->rows, TN_MR) * strip->depth * tn_ceil_div(strip->cols, PANEL_WIDTH);
    int64_t lines = left.runs * tn_ceil_div(left.bytes, TN_CACHE_LINE);
    *prefetcher = (Prefetcher){left, 0, tn_max(steps * BURST_LINES / lines, FEWEST_STEPS)};
}

/* Addresses are integers here, as they may run past the memory's end. */
TN_INLINE void prefetch_some(Prefetcher *prefetcher) {
    TnUpcoming *left = &prefetcher->left;
    uintptr_t run = (uintptr_t)left->data;
    int64_t offset = prefetcher->offset, runs = left->runs;
#pragma GCC unroll 1
    for (int line = 0; line < BURST_LINES; line++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __builtin_prefetch((const void *)(run + (uintptr_t)offset), 0, 2);
        offset += TN_CACHE_LINE;
        int64_t ended = -(int64_t)(offset >= left->bytes);
        run += (uintptr_t)(left->stride & ended);
        offset &= ~ended;
        runs += ended;
    }
    left->data = (const char *)run; /* NOLINT(performance-no-int-to-ptr) */
    left->runs = runs;
    prefetcher->offset = offset;
}

/* Only a tile's last vector can be ragged, and has `last` lanes. */
TN_INLINE size_t last_lanes(const TnStrip *strip, Place at) {
    return (size_t)tn_min(strip->cols - at.col - (at.vectors - 1) * LANES, LANES);
}

TN_INLINE size_t lanes_in(int vector, Place at, size_t last) {
    return vector == at.vectors - 1 ? last : LANES;
}

TN_INLINE void add_step(Sums sums, const char *a, int64_t a_stride, const Elem *b, Place at,
                        size_t last, Factors factors) {
    Vec b_row[TILE_VECTORS];
    TN_ALWAYS_UNROLL
    for (int v = 0; v < at.vectors; v++) {
        bool masked = MASKS_B && v == at.vectors - 1 && at.vectors < TILE_VECTORS;
        b_row[v] = masked ? vec_load_part(b + v * LANES, last) : vec_load(b + v * LANES);
    }
    TN_ALWAYS_UNROLL
    for (int r = 0; r < at.rows; r++) {
        ElemBits bits;
        memcpy(&bits, a + r * a_stride, sizeof bits);
        Vec factor = (Vec)(bits + (Bits){0});
        TN_ALWAYS_UNROLL
        for (int v = 0; v < at.vectors; v++)
            sums[r][v] = factors.multiply_add(factor, b_row[v], sums[r][v]);
    }
}

TN_INLINE void accumulate(Sums sums, const TnStrip *strip, Place at, Factors factors,
                          Prefetcher *prefetcher) {
    const int64_t a_stride = strip->a.row_stride * factors.a_size, b_stride = strip->b_stride;
    const int64_t a_step = strip->a.col_stride * factors.a_size * factors.a_per_step;
    const char *const first_a = strip->a.data + at.row * a_stride, *a = first_a;
    const Elem *const first_b = (const Elem *)strip->b + at.col, *b = first_b;
    const size_t last = last_lanes(strip, at);
    const int64_t segment_count = TN_SMALL ? 0 : strip->segment_count;
    const TnSegment *segment = segment_count ? strip->segments : NULL;
    for (int64_t left = strip->depth * tn_max(segment_count, 1); left > 0;) {
        int64_t steps = left;
        if (segment) {
            a = first_a + segment->a * factors.a_size;
            b = first_b + segment++->b * b_stride;
            steps = strip->depth;
        } else if (PREFETCHES && prefetcher->left.runs > 0) {
            prefetch_some(prefetcher);
            steps = tn_min(left, prefetcher->steps);
        }
        left -= steps;
        do {
            add_step(sums, a, a_stride, b, at, last, factors);
            a += a_step;
            b += b_stride;
        } while (--steps);
    }
}

/* Asks for an addend that is a whole matrix, which is needed when the tile's steps are done. */
TN_INLINE void prefetch_addend(const TnStrip *strip, Place at) {
    const TnTile *addend = &strip->addend;
    if (!PREFETCHES || !addend->data || addend->row_stride == 0 || addend->col_stride == 0)
        return;
    for (int r = 0; r < at.rows; r++)
        for (int col = 0; col < at.vectors * LANES; col += TN_CACHE_LINE / ELEM_BYTES)
            __builtin_prefetch((const Elem *)addend->data + (at.row + r) * addend->row_stride +
                               at.col + col);
}

/* Runs the statement that follows for each vector `v` of each row `r` of a tile. */
#define FOR_EACH_SUM(r, v, at)                                                                     \
    TN_ALWAYS_UNROLL for (int r = 0; r < (at).rows; r++)                                           \
        TN_ALWAYS_UNROLL for (int v = 0; v < (at).vectors; v++)

TN_INLINE void add_addend(Sums sums, const TnStrip *strip, Place at, size_t last) {
    const int64_t stride = strip->addend.row_stride;
    const Elem *addend = (const Elem *)strip->addend.data + at.row * stride;
    Vec beta = vec_splat(strip->beta ? *(const Elem *)strip->beta : 1);
    if (strip->addend.col_stride == 0) {
        FOR_EACH_SUM(r, v, at)
            sums[r][v] = vec_fma(vec_splat(addend[r * stride]), beta, sums[r][v]);
    } else {
        FOR_EACH_SUM(r, v, at) {
            const Elem *from = addend + r * stride + at.col + v * LANES;
            sums[r][v] = vec_fma(vec_load_upto(from, lanes_in(v, at, last)), beta, sums[r][v]);
        }
    }
}

TN_INLINE void finish_tile(Sums sums, const TnStrip *strip, Place at) {
    size_t last = last_lanes(strip, at);
    if (strip->alpha) {
        Vec alpha = vec_splat(*(const Elem *)strip->alpha);
        FOR_EACH_SUM(r, v, at)
            sums[r][v] = vec_mul(sums[r][v], alpha);
    }
    if (strip->epilogue.bias) {
        Vec bias[TILE_VECTORS];
        TN_ALWAYS_UNROLL
        for (int v = 0; v < at.vectors; v++)
            bias[v] = vec_load_upto((const Elem *)strip->epilogue.bias + at.col + v * LANES,
                                    lanes_in(v, at, last));
        FOR_EACH_SUM(r, v, at)
            sums[r][v] = vec_add(sums[r][v], bias[v]);
    }
    if (strip->addend.data)
        add_addend(sums, strip, at, last);
    if (ELEM_IS_FLOAT32 && strip->epilogue.clamp) {
        Vec min = vec_splat((Elem)strip->epilogue.clamp->min),
            max = vec_splat((Elem)strip->epilogue.clamp->max);
        FOR_EACH_SUM(r, v, at)
            sums[r][v] = vec_min(max, vec_max(min, sums[r][v]));
    }
    const int64_t stride = strip->out_stride;
    Elem *out = (Elem *)strip->out + at.row * stride + at.col;
    FOR_EACH_SUM(r, v, at)
        vec_store_upto(out + r * stride + v * LANES, sums[r][v], lanes_in(v, at, last));
}

/* For loops in which finishing takes little of the time. */
__attribute__((unused)) static void finish_vector(const TnStrip *strip, Vec sum, int64_t row,
                                                  int64_t col) {
    Sums sums;
    sums[0][0] = sum;
    finish_tile(sums, strip, (Place){row, col, 1, 1});
}

TN_INLINE void multiply_tile(const TnStrip *strip, Place at, Factors factors,
                             Prefetcher *prefetcher) {
    Sums sums;
    FOR_EACH_SUM(r, v, at)
        sums[r][v] = (Vec){0};
    accumulate(sums, strip, at, factors, prefetcher);
    finish_tile(sums, strip, at);
}

/* Float32 has a tile of every shape. Other types and builds make do with few, to stay small. */
#define HAS_EVERY_TILE (!TN_SMALL && ELEM_IS_FLOAT32)
#define HAS_TWO_ROWS (!TN_SMALL && ELEM_IS_FLOAT)
#define HAS_FULL_HEIGHT ((ELEM_IS_FLOAT32 && LANES > 1) || (!TN_SMALL && ELEM_BYTES > 1))

/* A low tile waits on memory, so the last two share their rows evenly. */
TN_INLINE int tile_height(int64_t rows_left, int vectors) {
    if (HAS_EVERY_TILE && vectors == 1 &&
        (rows_left == TALL_ROWS || rows_left >= TALL_ROWS + TN_MR))
        return TALL_ROWS;
    if (!HAS_EVERY_TILE && (rows_left < TN_MR || !HAS_FULL_HEIGHT))
        return rows_left >= 2 && HAS_TWO_ROWS ? 2 : 1;
    if (rows_left >= 2 * TN_MR || !HAS_EVERY_TILE)
        return TN_MR;
    return (int)(rows_left > TN_MR ? (rows_left + 1) / 2 : rows_left);
}

TN_INLINE void multiply_tiles(const TnStrip *strip, int64_t col, int vectors, Factors factors,
                              Prefetcher *prefetcher) {
    for (int64_t row = 0, height = 0; row < strip->rows; row += height) {
        height = tile_height(strip->rows - row, vectors);
        prefetch_addend(strip, (Place){row, col, (int)height, vectors});
        if (height == TALL_ROWS && vectors == 1 && HAS_EVERY_TILE)
            multiply_tile(strip, (Place){row, col, TALL_ROWS, 1}, factors, prefetcher);
        else if (height == TN_MR && HAS_FULL_HEIGHT)
            multiply_tile(strip, (Place){row, col, TN_MR, vectors}, factors, prefetcher);
        else if (height == 5 && HAS_EVERY_TILE)
            multiply_tile(strip, (Place){row, col, 5, vectors}, factors, prefetcher);
        else if (height == 4 && HAS_EVERY_TILE)
            multiply_tile(strip, (Place){row, col, 4, vectors}, factors, prefetcher);
        else if (height == 3 && HAS_EVERY_TILE)
            multiply_tile(strip, (Place){row, col, 3, vectors}, factors, prefetcher);
        else if (height == 2 && HAS_TWO_ROWS)
            multiply_tile(strip, (Place){row, col, 2, vectors}, factors, prefetcher);
        else
            multiply_tile(strip, (Place){row, col, 1, vectors}, factors, prefetcher);
    }
}

TN_INLINE void multiply_strip(const TnStrip *strip, Factors factors) {
    Prefetcher prefetcher = {0};
    if (PREFETCHES)
        start_prefetching(&prefetcher, strip);
    for (int64_t col = 0, vectors = 0; col < strip->cols; col += vectors * LANES) {
        size_t cols = (size_t)tn_min(strip->cols - col, PANEL_WIDTH);
        vectors = (int64_t)((cols + LANES - 1) / LANES);
        if (MASKS_B && strip->b_is_bare && cols < PANEL_WIDTH)
            vectors = tn_min(vectors, TILE_VECTORS - 1);
        if (vectors == TILE_VECTORS) {
            multiply_tiles(strip, col, TILE_VECTORS, factors, &prefetcher);
#if TILE_VECTORS == 4 && HAS_EVERY_TILE
        } else if (vectors == 3) {
            multiply_tiles(strip, col, 3, factors, &prefetcher);
        } else if (vectors == 2) {
            multiply_tiles(strip, col, 2, factors, &prefetcher);
#endif
        } else {
            vectors = 1;
            multiply_tiles(strip, col, 1, factors, &prefetcher);
        }
    }
}

#endif
