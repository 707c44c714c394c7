/* Keys, filters and binary searches. Compilers vectorise the plain loops well. */
#include "kernels/sort/order_loops.h"

#include "kernels/common/fold.h"

#if ELEM_IS_FLOAT
TN_INLINE int64_t bits_of(Elem x) {
    ElemBits bits;
    memcpy(&bits, &x, sizeof bits);
    return (int64_t)bits;
}

#define NAN_KEY bits_of(NAN)

/*
 * Negating the magnitude gives both zeros one key, and leaves the unused low bits of a half at
 * zero.
 */
TN_INLINE int64_t key_of(Elem x) {
    int64_t magnitude = bits_of(ELEM_LIBM(fabs)(x)), sign = -(int64_t)(x < 0);
    return magnitude > bits_of(INFINITY) ? NAN_KEY : (magnitude ^ sign) - sign;
}
#else
#define NAN_KEY 0

TN_INLINE int64_t key_of(Elem x) {
    return x;
}
#endif

static void make_keys(TnKeys *keys, const TnSequence *sequence, const int64_t *indices) {
    const Elem *data = sequence->data;
    int64_t *restrict items = keys->items;
    int64_t count = keys->count, flip = -(int64_t)sequence->descending;
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (int64_t i = 0; i < count; i++) {
        items[i] = key_of(data[indices ? indices[i] : i]) ^ flip;
        least = tn_min(least, items[i]);
        greatest = tn_max(greatest, items[i]);
    }
    *keys = (TnKeys){items, count, least, greatest,
                     .has_nan = ELEM_IS_FLOAT && (flip ? ~least : greatest) == NAN_KEY};
}

TN_INLINE Mask comes_before(Vec v, Vec bound, bool descending) {
    Vec low = descending ? bound : v, high = descending ? v : bound;
    return ~((low >= high) | vec_is_nan(low));
}

static int64_t list_before(const TnSequence *sequence, int64_t bound, int64_t *next,
                           int64_t *indices, int64_t room) {
    const Elem *data = sequence->data;
    const Vec limit = vec_splat(data[bound]);
    const bool descending = sequence->descending;
    int64_t listed = 0, at = *next, length = sequence->length;
    for (; at < length; at += LANES) {
        size_t count = (size_t)tn_min(LANES, length - at);
        Mask hits = comes_before(vec_load_upto(data + at, count), limit, descending);
        if (!vec_any(hits))
            continue;
        for (uint64_t bits = vec_lane_bits(hits & vec_first_lanes(count)); bits; bits &= bits - 1) {
            int64_t index = at + __builtin_ctzll(bits);
            if (listed == room) {
                *next = index;
                return listed;
            }
            indices[listed++] = index;
        }
    }
    *next = length;
    return listed;
}

static void gather(void *restrict values, const void *data, const int64_t *indices, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((Elem *)values)[i] = ((const Elem *)data)[indices[i]];
}

/* Searches that advance in step, so that their loads overlap. */
enum { SEARCHES = 8 };

/*
 * `places` come with where each value's sequence starts. Probes as PyTorch does, so the answers
 * agree even on NaN and unsorted sequences.
 */
TN_INLINE void search_together(int64_t *restrict places, const TnSearch *search, const Elem *values,
                               int count) {
    const Elem *data = search->sequences;
    const int64_t length = search->length;
    const bool right = search->right;
    int64_t starts[SEARCHES], spans[SEARCHES];
    for (int i = 0; i < count; i++) {
        starts[i] = places[i];
        spans[i] = length;
    }
    /* No span empties before the last step, which is the only one that must check. */
    for (int64_t left = length; left > 1; left /= 2) {
        TN_UNROLL
        for (int i = 0; i < count; i++) {
            int64_t half = spans[i] >> 1;
            Elem middle = data[starts[i] + half];
            int64_t passes = !(right ? middle > values[i] : middle >= values[i]);
            starts[i] += (half + 1) & -passes;
            spans[i] = (spans[i] - passes) >> 1;
        }
    }
    TN_UNROLL
    for (int i = 0; i < count; i++) {
        int64_t place = starts[i] - places[i];
        Elem last = data[starts[i] - (place == length)];
        places[i] = place + (spans[i] & !(right ? last > values[i] : last >= values[i]));
    }
}

static void search(int64_t *places, const TnSearch *search, int64_t first, int64_t count) {
    const int64_t each = search->values_each, length = search->length;
    int64_t start = first / each * length, left = each - first % each, i = 0;
    ROLLED
    for (; i < count; i++) {
        places[i] = start;
        if (--left == 0)
            start += length, left = each;
    }
    const Elem *values = (const Elem *)search->values + first;
    for (i = 0; !TN_SMALL && i + SEARCHES <= count; i += SEARCHES)
        search_together(places + i, search, values + i, SEARCHES);
    ROLLED
    for (; i < count; i++)
        search_together(places + i, search, values + i, 1);
}

/* As key_of(), in signed lanes. */
TN_INLINE Mask keys_of(Vec v) {
#if ELEM_IS_FLOAT
    Mask magnitudes = (Mask)vec_select(vec_is_nan(v), vec_splat(NAN), vec_abs(v)), signs = v < 0;
    return (magnitudes ^ signs) - signs;
#else
    return (Mask)(ELEM_LOWEST == 0 ? v - (ELEM_HIGHEST / 2 + 1) : v);
#endif
}

enum { FEW = LANES < 16 ? 8 * LANES : TN_MOST_FEW };

/* An element's place is the number of smaller ones, and of equal ones before it. */
static void sort_few(int64_t *order, const TnSequence *sequence) {
    const int64_t length = sequence->length;
    const Bits flip = (Bits){0} - (ElemBits)sequence->descending;
    typedef __typeof__(keys_of((Vec){0})[0]) Key;
    Key keys[FEW];
    ROLLED
    for (int64_t at = 0; at < length; at += LANES) {
        Vec some =
            vec_load_upto((const Elem *)sequence->data + at, (size_t)tn_min(LANES, length - at));
        vec_store((Elem *)keys + at, (Vec)((Bits)keys_of(some) ^ flip));
    }
    ROLLED
    for (int64_t first = 0; first < length; first += LANES) {
        int64_t end = tn_min(first + LANES, length), i = 0;
        Mask some = (Mask)vec_load((const Elem *)keys + first);
        Bits places = {0}, equals = {0}, lanes = vec_lane_numbers();
        for (; i < first; i++)
            places -= (Bits)(keys[i] <= some);
        ROLLED
        for (; i < end; i++, lanes -= 1) {
            places -= (Bits)(keys[i] < some);
            equals -= (Bits)((keys[i] == some) & ((Mask)lanes > 0));
        }
        for (; i < length; i++)
            places -= (Bits)(keys[i] < some);
        places += equals;
        ROLLED
        for (i = first; i < end; i++)
            order[places[i - first]] = i;
    }
}

/* One rank in each of a vector of sequences. */
typedef struct Rank {
    Mask keys, indices;
} Rank;

TN_INLINE Rank select_rank(Mask mask, Rank yes, Rank no) {
    return (Rank){(mask & yes.keys) | (~mask & no.keys),
                  (mask & yes.indices) | (~mask & no.indices)};
}

/* A step of insertion sort, without branches, in which the rank after `last` is lost. */
TN_INLINE void insert(Rank *ranks, int64_t last, bool last_is_free, Rank next) {
    Mask goes_before = last_is_free ? vec_first_lanes(LANES) : next.keys < ranks[last].keys;
    Rank here = last_is_free ? next : ranks[last];
    ROLLED
    for (; last > 0; last--) {
        Rank earlier = ranks[last - 1];
        Mask goes_further = next.keys < earlier.keys;
        ranks[last] = select_rank(goes_further, earlier, select_rank(goes_before, next, here));
        goes_before = goes_further;
        here = earlier;
    }
    ranks[0] = select_rank(goes_before, next, here);
}

static void order_columns(const TnColumns *given) {
    const TnColumns columns = *given;
    const Elem *data = columns.data;
    const Bits flip = (Bits){0} - (ElemBits)columns.descending;
    Rank ranks[TN_MOST_KEPT];
    for (int64_t i = 0; i < columns.length; i++)
        insert(ranks, tn_min(i, columns.kept - 1), i < columns.kept,
               (Rank){(Mask)((Bits)keys_of(vec_load(data + i * LANES)) ^ flip),
                      (Mask)((Bits){0} + (ElemBits)i)});
    for (int64_t rank = 0; rank < columns.kept; rank++) {
        const ElemBits *found = (const ElemBits *)&ranks[rank].indices;
        Elem *values = (Elem *)tn_tile_at(columns.values, 0, rank).data;
        int64_t *indices = (int64_t *)tn_tile_at(columns.indices, 0, rank).data;
        ROLLED
        for (int64_t lane = 0; lane < columns.count; lane++) {
            int64_t index = (int64_t)found[lane];
            values[lane * columns.values.row_stride] = data[index * LANES + lane];
            indices[lane * columns.indices.row_stride] = index;
        }
    }
}

const TnOrderLoops TN_LOOP(order) = {
    make_keys, list_before, gather, search, sort_few, FEW, TN_SMALL ? NULL : order_columns, LANES};
