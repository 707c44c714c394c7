/* Between real numbers and the integers that stand for them: x = (q - zero point) * scale. */
#ifndef TENON_KERNELS_QUANTIZE_QUANTIZE_LOOPS_H
#define TENON_KERNELS_QUANTIZE_QUANTIZE_LOOPS_H

#include "kernels/elementwise/map_loops.h"

/* The constants of the loops that write integers. */
typedef struct TnQuantizing {
    int32_t lowest, highest;
    bool rounds_last; /* after the zero point is added, which decides ties differently */
    /* For sums: of the two terms, and then of the result, whose scale is inverted. */
    double scales[3], zero_points[3];
} TnQuantizing;

/* Any function of a byte is a table of this many, which the loop `look_up` takes as its constants.
 */
enum { TN_BYTE_VALUES = 256 };

typedef struct TnQuantizeLoops {
    /* From value, inverse scale and zero point to int32, or to a dtype of one byte. */
    TnMapLoop *quantize;

    /* From code, scale and zero point. Codes are floats; float32 also takes them as bytes. */
    TnMapLoop *dequantize;

    /* The rest are for float32 alone. This takes bytes to bytes, or floats to int32. */
    TnMapLoop *add;

    /* Widens `range`, the least and the greatest, to hold `count` values. NaN spreads to both. */
    void (*extend_range)(float range[2], const void *values, size_t count);

    /* The signed codes of 2 or 4 bits in `count` bytes, as int8. */
    void (*unpack)(void *codes, const uint8_t *bytes, size_t count, int bits);

    /* Dequantizes in place, with a scale and, unless NULL, a zero point for each group. */
    void (*dequantize_groups)(void *codes, const void *scales, const void *zero_points,
                              size_t groups, size_t group_size);
} TnQuantizeLoops;

#endif
