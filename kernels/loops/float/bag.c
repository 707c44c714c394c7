/* Pooling some rows of a table, a few vectors of columns at a time, in registers. */
#include "kernels/loops/bag.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/stored.h"

enum { WIDE = 4 };

TN_INLINE const char *table_at(const TnBag *bag, int64_t item, int64_t col, Storage storage) {
    return bag->table + (bag->indices[item] * bag->cols + col) * (int64_t)stored_size(storage);
}

TN_INLINE void sum_columns(const TnBag *bag, Elem divisor, char *pooled, int64_t col, int vectors,
                           size_t lanes, Storage storage) {
    const size_t size = stored_size(storage);
    Vec sums[WIDE] = {0};
    for (int64_t item = 0; item < bag->count; item++) {
        if (bag->indices[item] == bag->skipped)
            continue;
        const char *row = table_at(bag, item, col, storage);
        Vec weight = vec_splat(bag->weights ? ((const Elem *)bag->weights)[item] : 1);
        TN_UNROLL
        for (int i = 0; i < vectors; i++)
            sums[i] = vec_fma(vec_load_stored(row + (size_t)i * LANES * size, storage, lanes),
                              weight, sums[i]);
    }
    TN_UNROLL
    for (int i = 0; i < vectors; i++)
        vec_store_stored(pooled + (size_t)(col + i * LANES) * size, storage,
                         divisor == 1 ? sums[i] : sums[i] / divisor, lanes);
}

TN_INLINE void sum_stored(const TnBag *bag, Elem divisor, char *pooled, Storage storage) {
    int64_t col = 0;
    for (; col + WIDE * LANES <= bag->cols; col += WIDE * LANES)
        sum_columns(bag, divisor, pooled, col, WIDE, LANES, storage);
    for (; col + LANES <= bag->cols; col += LANES)
        sum_columns(bag, divisor, pooled, col, 1, LANES, storage);
    if (col < bag->cols)
        sum_columns(bag, divisor, pooled, col, 1, (size_t)(bag->cols - col), storage);
}

static void sum(const TnBag *bag, int64_t divisor, void *pooled) {
    Storage storage = storage_of(bag->dtype);
    if (storage == STORED_PLAIN)
        sum_stored(bag, (Elem)divisor, pooled, STORED_PLAIN);
    else
        sum_stored(bag, (Elem)divisor, pooled, storage);
}

TN_INLINE void max_columns(const TnBag *bag, int64_t *winners, char *pooled, int64_t col,
                           size_t lanes) {
    Storage storage = storage_of(bag->dtype);
    Vec best = {0};
    Bits places = {0}, unset = ~places;
    for (int64_t item = 0; item < bag->count; item++) {
        if (bag->indices[item] == bag->skipped)
            continue;
        Vec row = vec_load_stored(table_at(bag, item, col, storage), storage, lanes);
        Mask wins = (row > best) | (Mask)unset;
        best = vec_select(wins, row, best);
        places = (Bits)vec_select(wins, (Vec)((Bits){0} + (ElemBits)item), (Vec)places);
        unset = (Bits){0};
    }
    vec_store_stored(pooled + (size_t)col * stored_size(storage), storage, best, lanes);
    for (size_t lane = 0; lane < lanes; lane++)
        winners[(size_t)col + lane] = unset[0] ? 0 : bag->indices[places[lane]];
}

static void max(const TnBag *bag, int64_t *winners, void *pooled) {
    for (int64_t col = 0; col < bag->cols; col += LANES)
        max_columns(bag, winners, pooled, col, (size_t)tn_min(LANES, bag->cols - col));
}

const TnBagLoops TN_LOOP(bag) = {sum, max};
