/*
 * Sorting and selecting by radix. What is sorted are words, each with some leading bits of a key
 * above the position that it came from: all are distinct, so ties keep their order.
 */
#include "kernels/sort/order.h"

#include <string.h>

#include "runtime/arithmetic.h"
#include "runtime/loops.h"

TN_NUMBER_LOOPS(const TnOrderLoops, order);

enum {
    DIGIT_BITS = 8,
    RADIX = 1 << DIGIT_BITS,
    DIGITS = 4,            /* of a key in one word; further ones matter only to the few that tie */
    LEAST_CANDIDATES = 32, /* that a top few are chosen from at a time */
    ARRAYS = 4
};

typedef struct Sorter {
    const TnOrderLoops *loops, *word_loops;
    size_t (*counts)[RADIX]; /* for each digit */
    TnKeys keys;
    int64_t *words, *spare, *candidates;
} Sorter;

const TnOrderLoops *tn_order_loops(TnIsa isa, TnDtype dtype) {
    return TN_PICK(order_loops, isa, dtype);
}

/* How many elements are held at once. */
static int64_t capacity_for(int64_t length, int64_t count) {
    return count >= length / 4 ? length : tn_min(length, tn_max(3 * count, LEAST_CANDIDATES));
}

size_t tn_order_workspace(int64_t length, int64_t count) {
    int64_t capacity = count >= length / 4 ? length : tn_max(4 * count + 4, LEAST_CANDIDATES);
    return tn_saturating_add(sizeof(size_t[DIGITS][RADIX]),
                             tn_saturating_bytes(capacity, ARRAYS * sizeof(int64_t)));
}

static Sorter make_sorter(TnIsa isa, TnDtype dtype, void *workspace, int64_t capacity) {
    int64_t *arrays = (int64_t *)((char *)workspace + sizeof(size_t[DIGITS][RADIX]));
    return (Sorter){tn_order_loops(isa, dtype),
                    tn_order_loops(isa, TN_INT64),
                    workspace,
                    .keys = {arrays, capacity},
                    arrays + capacity,
                    arrays + 2 * capacity,
                    arrays + 3 * capacity};
}

static int bit_length(uint64_t x) {
    return x ? 64 - __builtin_clzll(x) : 0;
}

static uint64_t distance(int64_t from, int64_t to) {
    return (uint64_t)to - (uint64_t)from;
}

static size_t digit_at(int64_t word, int shift) {
    return (size_t)((uint64_t)word >> shift) % RADIX;
}

/* One stable pass. `places` comes with the count of each digit. */
static void distribute(int64_t *restrict to, const int64_t *from, int64_t count, int shift,
                       size_t *restrict places) {
    for (size_t digit = 0, total = 0; digit < RADIX; digit++) {
        size_t here = places[digit];
        places[digit] = total;
        total += here;
    }
    for (int64_t i = 0; i < count; i++)
        to[places[digit_at(from[i], shift)]++] = from[i];
}

/* Sorts `words`, already in order of their `index_bits`, by the `key_bits` above those. */
static void sort_words(const Sorter *sorter, int64_t *words, int64_t count, int index_bits,
                       int key_bits) {
    int64_t *from = words, *to = sorter->spare;
    size_t(*counts)[RADIX] = memset(sorter->counts, 0, sizeof(size_t[DIGITS][RADIX]));
    for (int digit = 0; digit * DIGIT_BITS < key_bits; digit += 2) {
        for (int64_t i = 0; i < count; i++) {
            int64_t key = words[i] >> (index_bits + digit * DIGIT_BITS);
            counts[digit][digit_at(key, 0)]++;
            counts[digit + 1][digit_at(key, DIGIT_BITS)]++;
        }
    }
    for (int digit = 0; digit * DIGIT_BITS < key_bits; digit++) {
        int shift = index_bits + digit * DIGIT_BITS;
        if (counts[digit][digit_at(*from, shift)] == (size_t)count)
            continue;
        distribute(to, from, count, shift, counts[digit]);
        int64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != words)
        memcpy(words, from, (size_t)count * sizeof *words);
}

/* The part of a word that says which key it stands for, and the bits of the key above it. */
typedef struct Packing {
    int index_bits, key_bits;
    int dropped; /* low bits of the key that are left for a later round */
} Packing;

static uint64_t key_at(const Sorter *sorter, int64_t position) {
    return distance(sorter->keys.least, sorter->keys.items[position]);
}

/* Sorts a few `indices` by the elements of `sequence` that they point to. */
static void sort_few_indices(const TnOrderLoops *loops, const TnSequence *sequence,
                             int64_t *indices, int64_t count) {
    int64_t values[TN_MOST_FEW], order[TN_MOST_FEW];
    loops->gather(values, sequence->data, indices, count);
    loops->sort_few(order, &(TnSequence){values, count, sequence->descending});
    for (int64_t i = 0; i < count; i++)
        order[i] = indices[order[i]];
    memcpy(indices, order, (size_t)count * sizeof *indices);
}

/* Sorts some positions by at least the bits of their keys that `packing` covers. */
static void sort_run(const Sorter *sorter, int64_t *run, int64_t count, Packing packing) {
    const uint64_t key_mask = ((uint64_t)1 << packing.key_bits) - 1;
    const int64_t *keys = sorter->keys.items, least = sorter->keys.least;
    if (count <= sorter->word_loops->few) {
        sort_few_indices(sorter->word_loops, &(TnSequence){keys}, run, count);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        run[i] |= (int64_t)((distance(least, keys[run[i]]) >> packing.dropped & key_mask)
                            << packing.index_bits);
    sort_words(sorter, run, count, packing.index_bits, packing.key_bits);
    for (int64_t i = 0; i < count; i++)
        run[i] &= ((int64_t)1 << packing.index_bits) - 1;
}

static Packing next_packing(Packing packing) {
    int room = (int)tn_min(DIGITS * DIGIT_BITS, 63 - packing.index_bits);
    packing.key_bits = (int)tn_min(room, packing.dropped);
    packing.dropped -= packing.key_bits;
    return packing;
}

/* Leaves in `words` the positions of the keys in ascending order. */
static void sort_keys(const Sorter *sorter) {
    int64_t count = sorter->keys.count, *order = sorter->words;
    for (int64_t i = 0; i < count; i++)
        order[i] = i;
    int bits = bit_length(distance(sorter->keys.least, sorter->keys.greatest));
    Packing packing = {bit_length((uint64_t)count - 1), .dropped = bits};
    sort_run(sorter, order, count, packing = next_packing(packing));
    while (packing.dropped > 0) {
        int unsorted = packing.dropped;
        packing = next_packing(packing);
        for (int64_t begin = 0, end = 1; begin < count; begin = end++) {
            uint64_t shared = key_at(sorter, order[begin]) >> unsorted;
            while (end < count && key_at(sorter, order[end]) >> unsorted == shared)
                end++;
            if (end - begin > 1)
                sort_run(sorter, order + begin, end - begin, packing);
        }
    }
}

/* A key, and which of those that equal it is meant. */
typedef struct Selection {
    int64_t key, repeat;
} Selection;

/* Narrows down, a digit at a time, to the key that `rank` others come before. */
static Selection select_key(const Sorter *sorter, int64_t rank) {
    TnKeys pool = sorter->keys;
    while (pool.least != pool.greatest) {
        int shift = (int)tn_max(bit_length(distance(pool.least, pool.greatest)) - DIGIT_BITS, 0);
        size_t(*counts)[RADIX] = memset(sorter->counts, 0, sizeof(size_t[2][RADIX]));
        for (int64_t i = 0; i < pool.count; i++) /* two tables, as neighbours often share a digit */
            counts[i & 1][distance(pool.least, pool.items[i]) >> shift]++;
        uint64_t digit = 0;
        for (; rank >= (int64_t)(counts[0][digit] + counts[1][digit]); digit++)
            rank -= (int64_t)(counts[0][digit] + counts[1][digit]);

        TnKeys kept = {sorter->spare, 0, INT64_MAX, INT64_MIN};
        for (int64_t i = 0; i < pool.count; i++) {
            int64_t key = kept.items[kept.count] = pool.items[i];
            kept.count += distance(pool.least, key) >> shift == digit;
        }
        for (int64_t i = 0; i < kept.count; i++) {
            kept.least = tn_min(kept.least, kept.items[i]);
            kept.greatest = tn_max(kept.greatest, kept.items[i]);
        }
        pool = kept;
    }
    return (Selection){pool.least, rank};
}

static int64_t position_of(const TnKeys *keys, Selection selection) {
    int64_t position = 0;
    while (keys->items[position] != selection.key || selection.repeat-- > 0)
        position++;
    return position;
}

int64_t tn_order_select(TnIsa isa, TnDtype dtype, const TnSequence *sequence, int64_t rank,
                        bool nan_wins, void *workspace) {
    Sorter sorter = make_sorter(isa, dtype, workspace, sequence->length);
    sorter.loops->make_keys(&sorter.keys, sequence, NULL);
    if (nan_wins && sorter.keys.has_nan)
        return position_of(&sorter.keys, (Selection){sorter.keys.greatest, 0});
    if (sequence->length > sorter.loops->few)
        return position_of(&sorter.keys, select_key(&sorter, rank));
    sorter.loops->sort_few(sorter.words, sequence);
    return sorter.words[rank];
}

static void make_keys(Sorter *sorter, const TnSequence *sequence, int64_t held) {
    sorter->keys.count = held;
    sorter->loops->make_keys(&sorter->keys, sequence, sorter->candidates);
}

/* Sorts the `held` candidates. */
static void sort_candidates(Sorter *sorter, const TnSequence *sequence, int64_t held) {
    if (held <= sorter->loops->few) {
        sort_few_indices(sorter->loops, sequence, sorter->candidates, held);
        return;
    }
    make_keys(sorter, sequence, held);
    sort_keys(sorter);
    sorter->word_loops->gather(sorter->spare, sorter->candidates, sorter->words, held);
    memcpy(sorter->candidates, sorter->spare, (size_t)held * sizeof(int64_t));
}

/* Keeps the `count` candidates that come first, with equals in order. Returns the last to come. */
static int64_t keep_first(Sorter *sorter, const TnSequence *sequence, int64_t held, int64_t count) {
    if (held <= sorter->loops->few) {
        sort_candidates(sorter, sequence, held);
        return sorter->candidates[count - 1];
    }
    make_keys(sorter, sequence, held);
    Selection last = select_key(sorter, count - 1);
    int64_t position = position_of(&sorter->keys, last), index = sorter->candidates[position];
    for (int64_t i = 0, kept = 0; i < held; i++) {
        int64_t key = sorter->keys.items[i];
        sorter->candidates[kept] = sorter->candidates[i];
        kept += (key < last.key) | ((key == last.key) & (i <= position));
    }
    return index;
}

/*
 * Whenever the candidates fill their room, only the best `count` are kept. The worst of those
 * is then a bound that rules out most later elements with one comparison.
 */
static void find_first(Sorter *sorter, const TnSequence *sequence, int64_t capacity,
                       int64_t count) {
    int64_t held = capacity, next = capacity;
    for (int64_t i = 0; i < capacity; i++)
        sorter->candidates[i] = i;
    while (next < sequence->length || held > tn_max(sorter->loops->few, count)) {
        int64_t bound = keep_first(sorter, sequence, held, count);
        held = count + sorter->loops->list_before(sequence, bound, &next,
                                                  sorter->candidates + count, capacity - count);
    }
    sort_candidates(sorter, sequence, held);
}

const int64_t *tn_order_first(TnIsa isa, TnDtype dtype, const TnSequence *sequence, int64_t count,
                              void *workspace) {
    int64_t length = sequence->length, capacity = capacity_for(length, count);
    const TnOrderLoops *loops = tn_order_loops(isa, dtype);
    if (capacity == length && length <= loops->few) {
        loops->sort_few(workspace, sequence);
        return workspace;
    }
    Sorter sorter = make_sorter(isa, dtype, workspace, capacity);
    if (count <= length / 2) {
        find_first(&sorter, sequence, capacity, count);
        return sorter.candidates;
    }
    loops->make_keys(&sorter.keys, sequence, NULL);
    sort_keys(&sorter);
    return sorter.words;
}
