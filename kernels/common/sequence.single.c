/* Writing and checking runs of numbers. Compilers vectorise these plain loops well. */
#include "kernels/common/sequence_loops.h"
#include "runtime/simd/vector.h"

static void integers(int64_t *to, int64_t start, int64_t step, int64_t first, int count) {
    uint64_t value = (uint64_t)start + (uint64_t)step * (uint64_t)first;
    for (int i = 0; i < count; i++, value += (uint64_t)step)
        to[i] = (int64_t)value;
}

static void reals(double *to, double start, double step, int64_t first, int count) {
    for (int i = 0; i < count; i++)
        to[i] = start + step * ((double)first + i);
}

/* Only an item outside the range makes one of the two differences negative. */
TN_INLINE uint64_t outside(const int64_t *items, int64_t stride, int64_t count, uint64_t low,
                           uint64_t last) {
    uint64_t signs = 0;
    for (int64_t i = 0; i < count; i++)
        signs |= ((uint64_t)items[i * stride] - low) | (last - (uint64_t)items[i * stride]);
    return signs >> 63;
}

static bool all_within(const TnTile *tile, int64_t rows, int64_t cols, int64_t low, int64_t high) {
    uint64_t found = 0, last = (uint64_t)high - 1;
    for (int64_t row = 0; row < rows; row++) {
        const int64_t *items = (const int64_t *)tile->data + row * tile->row_stride;
        found |= tile->col_stride == 1
                     ? outside(items, 1, cols, (uint64_t)low, last)
                     : outside(items, tile->col_stride, cols, (uint64_t)low, last);
    }
    return !found;
}

const TnSequenceLoops TN_LOOP(sequence) = {integers, reals, all_within};
