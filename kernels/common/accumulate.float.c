/* Adding elements into an image at places that may repeat. */
#include "kernels/common/accumulate_loops.h"

#include "runtime/simd/vector.h"

TN_INLINE const int64_t *route(Elem *sums, int64_t pixels, int64_t channels, const Elem *values,
                               const int64_t *positions, int64_t count) {
    for (const int64_t *end = positions + count; positions < end;
         positions += channels, values += channels) {
        for (int64_t channel = 0; channel < channels; channel++) {
            if (TN_UNLIKELY((uint64_t)positions[channel] >= (uint64_t)pixels))
                return &positions[channel];
            sums[positions[channel] * channels + channel] += values[channel];
        }
    }
    return NULL;
}

const int64_t *TN_LOOP(route)(void *image, int64_t pixels, int64_t channels, const void *from,
                              const int64_t *positions, int64_t count) {
    return channels == 1 ? route(image, pixels, 1, from, positions, count)
                         : route(image, pixels, channels, from, positions, count);
}

static void add_row(Elem *sums, const Elem *values, size_t count) {
    for (; count >= LANES; count -= LANES, sums += LANES, values += LANES)
        vec_store(sums, vec_load(sums) + vec_load(values));
    if (count)
        vec_store_part(sums, vec_load_part(sums, count) + vec_load_part(values, count), count);
}

void TN_LOOP(add_tile)(const TnTile *to, const TnTile *from, int64_t rows, int64_t cols) {
    int64_t step = to->col_stride;
    for (int64_t row = 0; row < rows; row++) {
        Elem *sums = (Elem *)to->data + row * to->row_stride;
        const Elem *values = (const Elem *)from->data + row * from->row_stride;
        if (step == 1 && cols >= LANES)
            add_row(sums, values, (size_t)cols);
        else
            for (int64_t col = 0; col < cols; col++)
                sums[col * step] += values[col];
    }
}
