/* Scattering values that merge with those in their places. */
#include "kernels/index/picks_loops.h"
#include "runtime/simd/bytes.h"

TN_INLINE Vec vec_merged(Vec old, Vec value, TnMerge merge) {
    switch (merge) {
    case TN_MERGE_SUM: return vec_add(old, value);
    case TN_MERGE_PRODUCT: return vec_mul(old, value);
    case TN_MERGE_MAX: return vec_select(vec_is_nan(value), value, vec_max(value, old));
    default: return vec_select(vec_is_nan(value), value, vec_min(value, old));
    }
}

/* Comparing in vectors keeps out branches, which random values would defeat. */
TN_INLINE Elem merged(Elem old, Elem value, TnMerge merge) {
    switch (merge) {
    case TN_MERGE_SUM: return (Elem)((Wrapping)old + (Wrapping)value);
    case TN_MERGE_PRODUCT: return (Elem)((Wrapping)old * (Wrapping)value);
    default: return vec_merged(vec_splat(old), vec_splat(value), merge)[0];
    }
}

TN_INLINE void merge_rows(TnPickTiles tiles, int64_t rows, int64_t cols, TnMerge merge) {
    int64_t vector_cols = tn_picks_rows(&tiles) ? cols / LANES * LANES : 0;
    for (int64_t row = 0; row < rows; row++) {
        const Elem *values = (const Elem *)tiles.plain.data + row * tiles.plain.row_stride;
        const int64_t *index = (const int64_t *)tiles.index.data + row * tiles.index.row_stride;
        Elem *base = (Elem *)tiles.base.data + row * tiles.base.row_stride;
        Elem *line = base + tn_picked_offset(&tiles, *index);
        for (int64_t col = 0; col < vector_cols; col += LANES)
            vec_store(line + col, vec_merged(vec_load(line + col), vec_load(values + col), merge));
        for (int64_t col = vector_cols; col < cols; col++) {
            Elem *picked = base + col * tiles.base.col_stride +
                           tn_picked_offset(&tiles, index[col * tiles.index.col_stride]);
            *picked = merged(*picked, values[col * tiles.plain.col_stride], merge);
            keep_as_written();
        }
    }
}

TN_INLINE void merge_tile(const TnPickTiles *tiles, int64_t rows, int64_t cols, TnMerge merge) {
    if (ELEM_IS_FLOAT32 && tn_picks_within_rows(tiles))
        merge_rows(tn_within_rows(*tiles, false), rows, cols, merge);
    else
        merge_rows(*tiles, rows, cols, merge);
}

static void sum(const TnPickTiles *tiles, int64_t rows, int64_t cols) {
    merge_tile(tiles, rows, cols, TN_MERGE_SUM);
}

static void product(const TnPickTiles *tiles, int64_t rows, int64_t cols) {
    merge_tile(tiles, rows, cols, TN_MERGE_PRODUCT);
}

static void max(const TnPickTiles *tiles, int64_t rows, int64_t cols) {
    merge_tile(tiles, rows, cols, TN_MERGE_MAX);
}

static void min(const TnPickTiles *tiles, int64_t rows, int64_t cols) {
    merge_tile(tiles, rows, cols, TN_MERGE_MIN);
}

TN_INLINE Elem mean(Elem total, Elem count) {
    count = count > 0 ? count : 1;
#if ELEM_IS_FLOAT || defined(TN_ELEM_u8)
    return total / count;
#else
    return total / count - (total % count < 0);
#endif
}

static void average(const TnTile *sums, const TnTile *counts, int64_t rows, int64_t cols) {
    int64_t step = sums->col_stride, count_step = counts->col_stride;
    for (int64_t row = 0; row < rows; row++) {
        Elem *restrict totals = (Elem *)sums->data + row * sums->row_stride;
        const Elem *divisors = (const Elem *)counts->data + row * counts->row_stride;
        int64_t col = 0;
#if ELEM_IS_FLOAT
        for (; !TN_SMALL && step == 1 && count_step == 0 && col + LANES <= cols; col += LANES)
            vec_store(totals + col, vec_load(totals + col) / (*divisors > 0 ? *divisors : 1));
#endif
        for (; col < cols; col++)
            totals[col * step] = mean(totals[col * step], divisors[col * count_step]);
    }
}

const TnPickMerges TN_LOOP(pick_merges) = {{sum, product, max, min}, average};
