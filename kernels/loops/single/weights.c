/* Turning a row of int8 weights into float32. */
#include "kernels/loops/weights.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"

void TN_LOOP(weights)(float *to, const TnQuantizedRow *row, int64_t first, int64_t count) {
    const int8_t *restrict from = row->weights + first;
    int64_t group = first / row->group_size, end = (group + 1) * row->group_size - first;
    for (int64_t begin = 0; begin < count; begin = end, end += row->group_size, group++) {
        const float scale = row->scales[group];
        const float zero_point = row->zero_points ? row->zero_points[group] : 0;
        for (int64_t i = begin; i < tn_min(end, count); i++)
            to[i] = ((float)from[i] - zero_point) * scale;
    }
}
