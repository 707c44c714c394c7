/* Replacing each byte by its entry in a table. */
#include "kernels/quantize/quantize_loops.h"
#include "runtime/simd/vector.h"

#if defined(X86)
/*
 * A shuffle looks up 16 entries, and gives 0 for a negative index. So each row of 16 is stored as
 * its difference from the one before, and an index collects rows until it has counted down past 0.
 */
typedef struct Table {
    Register rows[16];
} Table;

TN_INLINE void load_table(Table *table, const uint8_t *entries) {
    for (int i = 0; i < 16; i++) {
        Bits row;
        for (int piece = 0; piece < VECTOR_BYTES; piece += 16)
            memcpy((char *)&row + piece, entries + 16 * i, 16);
        table->rows[i] = (Register)row;
    }
    for (int i = 15; i > 0; i--)
        if (i != 8)
            table->rows[i] ^= table->rows[i - 1];
}

TN_INLINE Vec look_up_vector(const Table *table, Vec bytes) {
    Register low = (Register)bytes, high = low ^ X86(set1_epi8)(INT8_MIN), found = {0};
    TN_UNROLL
    for (int i = 0; i < 8; i++) {
        found ^=
            X86(shuffle_epi8)(table->rows[i], low) ^ X86(shuffle_epi8)(table->rows[8 + i], high);
        low = X86(subs_epi8)(low, X86(set1_epi8)(16));
        high = X86(subs_epi8)(high, X86(set1_epi8)(16));
    }
    return (Vec)found;
}
#elif defined(NEON)
typedef struct Table {
    uint8x16x4_t quarters[4];
} Table;

TN_INLINE void load_table(Table *table, const uint8_t *entries) {
    memcpy(table, entries, sizeof *table);
}

TN_INLINE Vec look_up_vector(const Table *table, Vec bytes) {
    uint8x16_t found = {0};
    TN_UNROLL
    for (int i = 0; i < 4; i++)
        found |= vqtbl4q_u8(table->quarters[i], (uint8x16_t)bytes - (uint8_t)(64 * i));
    return (Vec)found;
}
#endif

void TN_LOOP(look_up)(const TnMapWork *work) {
    const uint8_t *entries = work->constants;
    const int64_t cols = work->cols, step = work->tiles[1].col_stride;
#if defined(X86) || defined(NEON)
    Table table;
    load_table(&table, entries);
#endif
    for (int64_t row = 0; row < work->rows; row++) {
        uint8_t *to = (uint8_t *)work->tiles[0].data + row * work->tiles[0].row_stride;
        const uint8_t *from =
            (const uint8_t *)work->tiles[1].data + row * work->tiles[1].row_stride;
        int64_t col = 0;
#if defined(X86) || defined(NEON)
        for (; step && col + VECTOR_BYTES <= cols; col += VECTOR_BYTES)
            vec_store((Elem *)(to + col),
                      look_up_vector(&table, vec_load((const Elem *)(from + col))));
        const size_t lanes = step ? (size_t)(cols - col) / ELEM_BYTES : 0;
        if (lanes > 1) {
            const Vec bytes = vec_load_part((const Elem *)(from + col), lanes);
            vec_store_part((Elem *)(to + col), look_up_vector(&table, bytes), lanes);
            col += (int64_t)lanes * ELEM_BYTES;
        }
#endif
        for (; col < cols; col++)
            to[col] = entries[from[col * step]];
    }
}
