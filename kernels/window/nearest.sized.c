/* Resizing by copying the nearest pixel. */
#include "kernels/window/nearest_loops.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/bytes.h"

/* Whether the instruction set can shuffle these lanes by picks that are not constants. */
#if defined(TN_TARGET_baseline) || defined(__clang__) ||                                           \
    (VECTOR_BYTES > 16 && ELEM_BYTES * VECTOR_BYTES <= 64)
#define SHUFFLES false
#else
#define SHUFFLES true
#endif

static void copy_pixels(const TnNearest *nearest, Elem *to, const Elem *row) {
    const int64_t *start = nearest->starts, pixel = nearest->pixel;
    for (const Elem *end = to + nearest->out_row; to < end; to += pixel)
        copy_elements(to, row + *start++, (size_t)pixel);
}

TN_INLINE void pick_vector(const TnNearest *nearest, Elem *to, const Elem *row, int64_t at,
                           size_t count) {
    const int64_t *starts = nearest->starts + at;
    int64_t span = SHUFFLES ? starts[count - 1] + nearest->pixel - starts[0] : INT64_MAX;
    if (span > 2 * LANES) {
        for (size_t i = 0; i < count; i++)
            to[at + i] = row[nearest->sources[at + i]];
        return;
    }
    const Elem *from = row + starts[0];
    Vec low = span < LANES ? vec_load_part(from, (size_t)span) : vec_load(from);
    Vec high = span > LANES ? vec_load_part(from + LANES, (size_t)span - LANES) : low;
    Bits lanes = vec_load_upto((const Elem *)nearest->picks + at, count) - (Elem)starts[0];
    vec_store_upto(to + at, vec_shuffle(low, high, lanes), count);
}

static void pick_elements(const TnNearest *shared, Elem *to, const Elem *row) {
    const TnNearest nearest = *shared; /* which no store can alias */
    int64_t at = 0;
    for (; at + LANES <= nearest.out_row; at += LANES)
        pick_vector(&nearest, to, row, at, LANES);
    if (at < nearest.out_row)
        pick_vector(&nearest, to, row, at, (size_t)(nearest.out_row - at));
}

void TN_LOOP(nearest)(const TnNearest *nearest, void *to, const void *plane, int64_t begin,
                      int64_t end) {
    Elem *target = to;
    for (int64_t y = begin; y < end; y++, target += nearest->out_row) {
        const Elem *row = (const Elem *)plane + nearest->rows[y];
        if (nearest->pixel * ELEM_BYTES >= TN_LONG_PIXEL_BYTES)
            copy_pixels(nearest, target, row);
        else if (y > begin && nearest->rows[y] == nearest->rows[y - 1] &&
                 (!SHUFFLES || nearest->out_row > 4 * LANES))
            memcpy(target, target - nearest->out_row, (size_t)nearest->out_row * ELEM_BYTES);
        else
            pick_elements(nearest, target, row);
    }
}
