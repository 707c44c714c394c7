/* Pooling some rows of a table, a few vectors of columns at a time, in registers. */
#include "kernels/index/bag_loops.h"

#include "kernels/common/fold.h"
#include "runtime/tile.h"

enum { WIDE = 4, ROWS_AHEAD = 16 };

/* The items of one bag, and where its result goes. */
typedef struct Bag {
    int64_t begin, end;
    Elements pooled;
} Bag;

TN_INLINE Bag bag_at(const TnBags *bags, int64_t bag, Storage storage) {
    return (Bag){bags->offsets[bag], tn_bag_end(bags, bag),
                 elements_at(bags->pooled, storage, bag * bags->cols)};
}

TN_INLINE Elements row_of(const TnBags *bags, int64_t item, Storage storage) {
    return elements_at(bags->table, storage, bags->indices[item] * bags->cols);
}

/* Asks for all of a row at once, which memory serves far faster than its parts in turns. */
TN_INLINE void prefetch_row(const TnBags *bags, int64_t item, Storage storage) {
    if (TN_SMALL || !bags->prefetches || item >= bags->index_count)
        return;
    const char *row = row_of(bags, item, storage).data;
    for (size_t at = 0; at < (size_t)bags->cols * stored_size(storage); at += TN_ALIGNMENT)
        prefetch(row, at);
}

TN_INLINE void sum_columns(const TnBags *bags, Bag bag, bool averages, int64_t col, int vectors,
                           size_t lanes) {
    Vec sums[WIDE] = {0};
    int64_t taken = 0;
    for (int64_t item = bag.begin; item < bag.end; item++) {
        if (col == 0)
            prefetch_row(bags, item + ROWS_AHEAD, bag.pooled.storage);
        if (bags->indices[item] == bags->skipped)
            continue;
        Elements row = row_of(bags, item, bag.pooled.storage);
        Vec weight = vec_splat(bags->weights ? ((const Elem *)bags->weights)[item] : 1);
        TN_UNROLL
        for (int i = 0; i < vectors; i++)
            sums[i] = vec_fma(load_at(row, col + i * LANES, lanes), weight, sums[i]);
        taken++;
    }
    TN_UNROLL
    for (int i = 0; i < vectors; i++)
        store_at(bag.pooled, col + i * LANES,
                 averages && taken > 1 ? sums[i] / (Elem)taken : sums[i], lanes);
}

TN_INLINE void sum_stored(TnBags bags, int64_t begin, int64_t end, bool averages, Storage storage) {
    for (int64_t number = begin; number < end; number++) {
        Bag bag = bag_at(&bags, number, storage);
        int64_t col = 0;
        for (; !TN_SMALL && col + WIDE * LANES <= bags.cols; col += WIDE * LANES)
            sum_columns(&bags, bag, averages, col, WIDE, LANES);
        for (; col < bags.cols; col += LANES)
            sum_columns(&bags, bag, averages, col, 1, (size_t)tn_min(LANES, bags.cols - col));
    }
}

static void sum(const TnBags *bags, int64_t begin, int64_t end, bool averages) {
    Storage storage = storage_of(bags->dtype);
    if (TAKES_HALVES && storage == STORED_PLAIN)
        sum_stored(*bags, begin, end, averages, STORED_PLAIN);
    else
        sum_stored(*bags, begin, end, averages, storage);
}

TN_INLINE void max_columns(const TnBags *bags, Bag bag, int64_t *winners, int64_t col,
                           size_t lanes) {
    Vec best = {0};
    Bits places = {0}, unset = ~places;
    for (int64_t item = bag.begin; item < bag.end; item++) {
        if (col == 0)
            prefetch_row(bags, item + ROWS_AHEAD, bag.pooled.storage);
        if (bags->indices[item] == bags->skipped)
            continue;
        Vec row = load_at(row_of(bags, item, bag.pooled.storage), col, lanes);
        Mask wins = (row > best) | (Mask)unset;
        best = vec_select(wins, row, best);
        places =
            (Bits)vec_select(wins, (Vec)((Bits){0} + (ElemBits)(item - bag.begin)), (Vec)places);
        unset = (Bits){0};
    }
    store_at(bag.pooled, col, best, lanes);
    for (size_t lane = 0; lane < lanes; lane++)
        winners[(size_t)col + lane] =
            unset[0] ? 0 : bags->indices[bag.begin + (int64_t)places[lane]];
}

static void max(const TnBags *bags, int64_t number, int64_t *winners) {
    Bag bag = bag_at(bags, number, storage_of(bags->dtype));
    for (int64_t col = 0; col < bags->cols; col += LANES)
        max_columns(bags, bag, winners, col, (size_t)tn_min(LANES, bags->cols - col));
}

const TnBagLoops TN_LOOP(bag) = {sum, max};
