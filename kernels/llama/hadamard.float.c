/* The fast Walsh-Hadamard transform of rows. */
#include "kernels/llama/hadamard_loops.h"

#include <math.h>

#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"

/* Scales, and does the butterflies whose two ends lie in one vector. */
static void transform_vectors(Elem *data, int64_t size, int64_t length, Elem factor) {
    const Bits lanes = vec_lane_numbers();
    for (int64_t at = 0; at < size; at += LANES) {
        const size_t count = (size_t)tn_min(size - at, LANES);
        Vec v = vec_load_upto(data + at, count) * factor;
        TN_UNROLL
        for (int round = 0; round < __builtin_ctz(LANES); round++) {
            const ElemBits step = (ElemBits)1 << round;
            if ((int64_t)step < length)
                v = vec_shuffle(v, v, lanes ^ step) + vec_select((lanes & step) != 0, -v, v);
        }
        vec_store_upto(data + at, v, count);
    }
}

static void transform_across_vectors(Elem *data, int64_t size, int64_t length) {
    for (int64_t step = LANES; step < length; step *= 2) {
        for (Elem *low = data; low < data + size; low += 2 * step) {
            for (int64_t at = 0; at < step; at += LANES) {
                const Vec a = vec_load(low + at), b = vec_load(low + step + at);
                vec_store(low + at, a + b);
                vec_store(low + step + at, a - b);
            }
        }
    }
}

/* Williamson's matrix: four circulant blocks, laid out as the product of quaternions. */
static void make_williamson(int8_t signs[TN_WILLIAMSON_ORDER][TN_WILLIAMSON_ORDER]) {
    enum { SIDE = TN_WILLIAMSON_ORDER / 4 };
    static const char first_rows[4][SIDE + 1] = {"+------", "++----+", "+-+--+-", "+--++--"};
    static const char block_signs[4][5] = {"++++", "-+-+", "-++-", "--++"};
    for (int row = 0; row < TN_WILLIAMSON_ORDER; row++) {
        for (int col = 0; col < TN_WILLIAMSON_ORDER; col++) {
            const char *block = first_rows[row / SIDE ^ col / SIDE];
            const char within = block[(col + TN_WILLIAMSON_ORDER - row) % SIDE];
            signs[row][col] = within == block_signs[row / SIDE][col / SIDE] ? 1 : -1;
        }
    }
}

static void mix_pieces(Elem *data, int64_t length,
                       int8_t signs[TN_WILLIAMSON_ORDER][TN_WILLIAMSON_ORDER]) {
    for (int64_t at = 0; at < length; at += LANES) {
        const size_t count = (size_t)tn_min(length, LANES);
        Vec pieces[TN_WILLIAMSON_ORDER];
        for (int i = 0; i < TN_WILLIAMSON_ORDER; i++)
            pieces[i] = vec_load_upto(data + i * length + at, count);
        for (int row = 0; row < TN_WILLIAMSON_ORDER; row++) {
            Vec sum = {0};
            for (int i = 0; i < TN_WILLIAMSON_ORDER; i++)
                sum += pieces[i] * (Elem)signs[row][i];
            vec_store_upto(data + row * length + at, sum, count);
        }
    }
}

void TN_LOOP(hadamard)(void *data, int64_t rows, int64_t pieces, int64_t length) {
    const int64_t size = pieces * length;
    const Elem factor = (Elem)(1 / sqrt((double)length));
    int8_t signs[TN_WILLIAMSON_ORDER][TN_WILLIAMSON_ORDER];
    if (pieces > 1)
        make_williamson(signs);
    for (Elem *row = data; rows > 0; rows--, row += size) {
        transform_vectors(row, size, length, factor);
        transform_across_vectors(row, size, length);
        if (pieces > 1)
            mix_pieces(row, length, signs);
    }
}
