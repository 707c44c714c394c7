/* The microkernel that product.h describes, for any way of multiplying two vectors. */
#ifndef TENON_KERNELS_LOOPS_MICROKERNEL_H
#define TENON_KERNELS_LOOPS_MICROKERNEL_H

#include "kernels/loops/product.h"
#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"

/* A tile's sums, a row of b and one element of a fill the registers: 24 + 4 + 1, or 12 + 2 + 1. */
#define TILE_VECTORS (VECTOR_REGISTERS / 8)
#define PANEL_WIDTH (TILE_VECTORS * LANES)

typedef Vec Sums[TN_TILE_ROWS][TILE_VECTORS];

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

/* Walks through the strip's upcoming memory, so that the last tile reaches its end. */
typedef struct Prefetcher {
    const char *next;
    size_t step;
} Prefetcher;

enum { CACHE_LINE = 64, PREFETCHES_PER_STEP = VECTOR_BYTES == 64 ? 2 : 1 };

TN_INLINE Prefetcher start_prefetching(const TnStrip *strip) {
    if (!strip->upcoming_bytes)
        return (Prefetcher){strip->b, 0};
    int64_t count = tn_ceil_div(strip->rows, TN_TILE_ROWS) * strip->depth * PREFETCHES_PER_STEP;
    int64_t step = (int64_t)strip->upcoming_bytes / tn_max(count, 1);
    return (Prefetcher){strip->upcoming, (size_t)tn_min(step, CACHE_LINE)};
}

TN_INLINE void accumulate(Sums sums, const TnStrip *strip, Place at, Factors factors,
                          Prefetcher *prefetcher) {
    const int64_t a_stride = strip->a.row_stride * factors.a_size, b_stride = strip->b_stride;
    const int64_t a_step = strip->a.col_stride * factors.a_size * factors.a_per_step;
    const char *a = strip->a.data + at.row * a_stride;
    const Elem *b = (const Elem *)strip->b + at.col;
    const int prefetches = at.vectors > 1 && at.rows > 1 ? PREFETCHES_PER_STEP : 0;
    for (int64_t k = strip->depth; k > 0; k--, a += a_step, b += b_stride) {
        Vec b_row[TILE_VECTORS];
        TN_UNROLL
        for (int v = 0; v < at.vectors; v++)
            b_row[v] = vec_load(b + v * LANES);
        TN_UNROLL
        for (int i = 0; i < prefetches; i++) {
            __builtin_prefetch(prefetcher->next, 0, 2);
            prefetcher->next += prefetcher->step;
        }
        TN_UNROLL
        for (int r = 0; r < at.rows; r++) {
            ElemBits bits;
            memcpy(&bits, a + r * a_stride, sizeof bits);
            Vec factor = (Vec)(bits + (Bits){0});
            TN_UNROLL
            for (int v = 0; v < at.vectors; v++)
                sums[r][v] = factors.multiply_add(factor, b_row[v], sums[r][v]);
        }
    }
}

/* Runs the statement that follows for each vector `v` of each row `r` of a tile. */
#define FOR_EACH_SUM(r, v, at)                                                                     \
    TN_UNROLL for (int r = 0; r < (at).rows; r++) TN_UNROLL for (int v = 0; v < (at).vectors; v++)

/* Only a tile's last vector can be ragged, and has `last` lanes. */
TN_INLINE size_t lanes_in(int vector, Place at, size_t last) {
    return vector == at.vectors - 1 ? last : LANES;
}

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
    size_t last = (size_t)tn_min(strip->cols - at.col - (at.vectors - 1) * LANES, LANES);
    if (strip->alpha) {
        Vec alpha = vec_splat(*(const Elem *)strip->alpha);
        FOR_EACH_SUM(r, v, at)
            sums[r][v] = vec_mul(sums[r][v], alpha);
    }
    if (ELEM_IS_FLOAT32 && strip->bias) {
        Vec bias[TILE_VECTORS];
        TN_UNROLL
        for (int v = 0; v < at.vectors; v++)
            bias[v] = vec_load_upto((const Elem *)strip->bias + at.col + v * LANES,
                                    lanes_in(v, at, last));
        FOR_EACH_SUM(r, v, at)
            sums[r][v] = vec_add(sums[r][v], bias[v]);
    }
    if (strip->addend.data)
        add_addend(sums, strip, at, last);
    if (ELEM_IS_FLOAT32 && strip->clamp) {
        Vec min = vec_splat((Elem)strip->clamp->min), max = vec_splat((Elem)strip->clamp->max);
        FOR_EACH_SUM(r, v, at)
            sums[r][v] = vec_min(max, vec_max(min, sums[r][v]));
    }
    const int64_t stride = strip->out_stride;
    Elem *out = (Elem *)strip->out + at.row * stride + at.col;
    FOR_EACH_SUM(r, v, at)
        vec_store_upto(out + r * stride + v * LANES, sums[r][v], lanes_in(v, at, last));
}

TN_INLINE void multiply_tile(const TnStrip *strip, Place at, Factors factors,
                             Prefetcher *prefetcher) {
    Sums sums;
    FOR_EACH_SUM(r, v, at)
        sums[r][v] = (Vec){0};
    accumulate(sums, strip, at, factors, prefetcher);
    finish_tile(sums, strip, at);
}

/* Float32 has a tile of every shape. The other types make do with a few, to keep the code small. */
#define HAS_EVERY_TILE ELEM_IS_FLOAT32

/* A low tile waits on memory, so the last two share their rows evenly. */
TN_INLINE int tile_height(int64_t rows_left) {
    if (!HAS_EVERY_TILE)
        return rows_left >= TN_TILE_ROWS ? TN_TILE_ROWS : rows_left >= 2 && ELEM_IS_FLOAT ? 2 : 1;
    if (rows_left >= 2 * TN_TILE_ROWS)
        return TN_TILE_ROWS;
    return (int)(rows_left > TN_TILE_ROWS ? (rows_left + 1) / 2 : rows_left);
}

TN_INLINE void multiply_tiles(const TnStrip *strip, int64_t col, int vectors, Factors factors) {
    Prefetcher prefetcher = start_prefetching(strip);
    for (int64_t row = 0, height = 0; row < strip->rows; row += height) {
        height = tile_height(strip->rows - row);
#ifdef __OPTIMIZE_SIZE__
        multiply_tile(strip, (Place){row, col, (int)height, vectors}, factors, &prefetcher);
#else
        if (height == TN_TILE_ROWS)
            multiply_tile(strip, (Place){row, col, TN_TILE_ROWS, vectors}, factors, &prefetcher);
        else if (height == 5 && HAS_EVERY_TILE)
            multiply_tile(strip, (Place){row, col, 5, vectors}, factors, &prefetcher);
        else if (height == 4 && HAS_EVERY_TILE)
            multiply_tile(strip, (Place){row, col, 4, vectors}, factors, &prefetcher);
        else if (height == 3 && HAS_EVERY_TILE)
            multiply_tile(strip, (Place){row, col, 3, vectors}, factors, &prefetcher);
        else if (height == 2 && ELEM_IS_FLOAT)
            multiply_tile(strip, (Place){row, col, 2, vectors}, factors, &prefetcher);
        else
            multiply_tile(strip, (Place){row, col, 1, vectors}, factors, &prefetcher);
#endif
    }
}

TN_INLINE void multiply_strip(const TnStrip *strip, Factors factors) {
    int vectors = (int)((size_t)(strip->cols + LANES - 1) / LANES);
#ifdef __OPTIMIZE_SIZE__
    multiply_tiles(strip, 0, vectors, factors);
#else
    if (vectors == TILE_VECTORS)
        multiply_tiles(strip, 0, TILE_VECTORS, factors);
#if TILE_VECTORS == 4 && HAS_EVERY_TILE
    else if (vectors == 3)
        multiply_tiles(strip, 0, 3, factors);
    else if (vectors == 2)
        multiply_tiles(strip, 0, 2, factors);
#endif
    else
        for (int v = 0; v < vectors; v++)
            multiply_tiles(strip, v * LANES, 1, factors);
#endif
}

#endif
