/* Keys, filters and binary searches. Compilers vectorise the plain loops well. */
#include "kernels/loops/order.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"

#if ELEM_IS_FLOAT
TN_INLINE int64_t bits_of(Elem x) {
    ElemBits bits;
    memcpy(&bits, &x, sizeof bits);
    return (int64_t)bits;
}

#define NAN_KEY bits_of(NAN)

/* Negating the magnitude joins the zeros, and keeps clear the low bits that a half leaves clear. */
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

/* Probes as PyTorch does, so the answers agree even on NaN and unsorted sequences. */
TN_INLINE void search_together(int64_t *restrict places, const Elem *data, int64_t length,
                               const Elem *values, int count, bool right) {
    int64_t starts[SEARCHES] = {0}, ends[SEARCHES];
    for (int i = 0; i < count; i++)
        ends[i] = length;
    /* No range empties before the last step, which is the only one that must check. */
    for (int64_t left = length; left > 1; left /= 2) {
        TN_UNROLL
        for (int i = 0; i < count; i++) {
            int64_t middle = (starts[i] + ends[i]) >> 1;
            int64_t before =
                -(int64_t)(right ? data[middle] > values[i] : data[middle] >= values[i]);
            ends[i] += (middle - ends[i]) & before;
            starts[i] += (middle + 1 - starts[i]) & ~before;
        }
    }
    for (int i = 0; i < count; i++) {
        Elem last = data[tn_min(starts[i], length - 1)];
        places[i] =
            starts[i] + ((starts[i] < ends[i]) & !(right ? last > values[i] : last >= values[i]));
    }
}

static void search(int64_t *places, const TnSequence *sequence, const void *values, int64_t count,
                   bool right) {
    const Elem *sought = values;
    int64_t i = 0;
    for (; i + SEARCHES <= count; i += SEARCHES)
        search_together(places + i, sequence->data, sequence->length, sought + i, SEARCHES, right);
    for (; i < count; i++)
        search_together(places + i, sequence->data, sequence->length, sought + i, 1, right);
}

#ifdef TN_ELEM_i64
/* A word's place is the number of smaller ones. */
static void sort_few(int64_t *sorted, const int64_t *words, int64_t count) {
    for (int64_t first = 0; first < count; first += LANES) {
        size_t width = (size_t)tn_min(LANES, count - first);
        Vec some = vec_load_upto(words + first, width), places = {0}, more = {0};
        for (int64_t i = 1; i < count; i += 2) {
            places -= (Vec)(words[i - 1] < some);
            more -= (Vec)(words[i] < some);
        }
        if (count % 2)
            places -= (Vec)(words[count - 1] < some);
        places += more;
        for (size_t i = 0; i < width; i++)
            sorted[places[i]] = words[first + (int64_t)i];
    }
}

const TnOrderLoops TN_LOOP(order) = {make_keys, list_before, gather, search, sort_few, 16 * LANES};
#else
const TnOrderLoops TN_LOOP(order) = {make_keys, list_before, gather, search};
#endif
