/* Making an elementwise loop of a formula on vectors. */
#ifndef TENON_KERNELS_ELEMENTWISE_FORMULA_H
#define TENON_KERNELS_ELEMENTWISE_FORMULA_H

#include "kernels/elementwise/map_loops.h"
#include "runtime/simd/stored.h"

enum { MAX_INPUTS = 3, MAX_OPERANDS = 4 };

#if VECTOR_BYTES > 16 || defined(TN_TARGET_neon)
#define IS_BASELINE false
#else
#define IS_BASELINE true
#endif

typedef uint16_t Shorts __attribute__((vector_size(VECTOR_BYTES)));

/* One of the first four functions is set. It gets the tensor inputs, and then the constants. */
typedef struct Formula {
    Vec (*unary)(Vec);
    Vec (*binary)(Vec, Vec);
    Vec (*ternary)(Vec, Vec, Vec);
    Vec (*quaternary)(Vec, Vec, Vec, Vec);
    /* May be NULL: the same for elements of two bytes as they are, if it needs no more bits. */
    Shorts (*on_shorts)(const Shorts *inputs);
    int inputs;
    bool is_test;       /* its result is a mask, which is stored as bools */
    bool has_condition; /* its first input is bools, which it gets as a mask */
    bool orders;        /* it only compares, so uint8's loop can serve int8 too */
    bool is_long;       /* so long that a few branches cost less than more copies of it */
} Formula;

TN_INLINE int operand_count(Formula formula) {
    return formula.unary ? 1 : formula.binary ? 2 : formula.ternary ? 3 : 4;
}

TN_INLINE Vec apply(Formula formula, const Vec *x) {
    if (formula.unary)
        return formula.unary(x[0]);
    if (formula.binary)
        return formula.binary(x[0], x[1]);
    return formula.ternary ? formula.ternary(x[0], x[1], x[2])
                           : formula.quaternary(x[0], x[1], x[2], x[3]);
}

TN_INLINE Storage storage_for(const TnMapWork *work, Formula formula) {
    return ELEM_BYTES == 1 && !formula.orders ? STORED_PLAIN
                                              : storage_of(work->tiles[formula.inputs].dtype);
}

TN_INLINE Storage input_storage(Formula formula, int input, Storage storage) {
    return formula.has_condition && input == 0 ? STORED_BOOLS : storage;
}

TN_INLINE Storage result_storage(Formula formula, Storage storage) {
    return formula.is_test ? STORED_BOOLS : storage;
}

/* What takes more than a few instructions is kept out of the loops. */
__attribute__((noinline, unused)) static Vec load_slowly(const void *from, Storage storage,
                                                         size_t count) {
    return vec_load_stored(from, storage, count);
}

__attribute__((noinline, unused)) static void store_slowly(void *to, Storage storage, Vec v,
                                                           size_t count) {
    vec_store_stored(to, storage, v, count);
}

TN_INLINE Vec load(const void *from, Storage storage, size_t count) {
    if (__builtin_expect(count == LANES, true) && (storage == STORED_PLAIN || !IS_BASELINE))
        return vec_load_stored(from, storage, LANES);
    return storage == STORED_PLAIN ? vec_load_part(from, count) : load_slowly(from, storage, count);
}

#ifdef STORED_IN_PAIRS
/*
 * Puts the bfloat16 or int16 of each lane in its high half. A NaN made of bfloat16 inputs has no
 * low bits to carry, so it rounds like any number.
 */
TN_INLINE Vec rounded_high(Vec v) {
    return (Vec)(ELEM_IS_FLOAT ? (Bits)v + 0x7fff + ((Bits)v >> 16 & 1) : (Bits)v << 16);
}
#endif

TN_INLINE void store_whole(void *to, Storage storage, Vec v) {
#if ELEM_IS_FLOAT32
    if (storage == STORED_OTHER_NARROW) {
        vec_store_halves(to, (Bits)rounded_high(v) >> 16, LANES);
        return;
    }
#endif
    vec_store_stored(to, storage, v, LANES);
}

TN_INLINE void store(void *to, Storage storage, Vec v, size_t count) {
    if (__builtin_expect(count == LANES, true) && (storage == STORED_PLAIN || !IS_BASELINE))
        store_whole(to, storage, v);
    else if (storage == STORED_PLAIN)
        vec_store_part(to, v, count);
    else
        store_slowly(to, storage, v, count);
}

/* An input that stays the same along the row has a mask of 0, and the others one of all ones. */
typedef struct Row {
    char *out;
    const char *inputs[MAX_INPUTS];
    size_t masks[MAX_INPUTS];
    size_t cols;
} Row;

TN_INLINE void map_vector(Row row, size_t col, size_t count, Vec *operands, Formula formula,
                          Storage storage) {
    TN_UNROLL
    for (int i = 0; i < formula.inputs; i++) {
        Storage input = input_storage(formula, i, storage);
        const char *from = row.inputs[i] + (col & row.masks[i]) * stored_size(input);
        if ((formula.is_long || formula.has_condition) && !IS_BASELINE)
            prefetch(from, STREAM_AHEAD);
        operands[i] = load(from, input, count);
    }
    Storage result = result_storage(formula, storage);
    store(row.out + col * stored_size(result), result, apply(formula, operands), count);
}

#ifdef STORED_IN_PAIRS
TN_INLINE bool takes_pairs(Formula formula, Storage storage) {
    return !formula.is_test && !formula.has_condition &&
           (formula.on_shorts ? stored_size(storage) == 2 : storage == STORED_IN_PAIRS);
}

/* Two vectors' worth of elements, as they lie: two to a lane. */
TN_INLINE void map_pairs(Row row, size_t col, Vec *operands, Formula formula) {
    Shorts pairs[MAX_INPUTS];
    Vec results[2];
    Elem *to = (Elem *)(row.out + 2 * col);
    TN_UNROLL
    for (int i = 0; i < formula.inputs; i++)
        pairs[i] = (Shorts)vec_load((const Elem *)(row.inputs[i] + 2 * (col & row.masks[i])));
    if (formula.on_shorts) {
        vec_store(to, (Vec)formula.on_shorts(pairs));
        return;
    }
    TN_UNROLL
    for (int half = 0; half < 2; half++) {
        TN_UNROLL
        for (int i = 0; i < formula.inputs; i++)
            operands[i] = vec_from_pairs((Bits)pairs[i], half);
        results[half] = rounded_high(apply(formula, operands));
    }
    vec_store(to, (Vec)((Bits)results[0] >> 16 | ((Bits)results[1] & 0xffff0000)));
}
#endif

TN_INLINE void map_whole_vectors(Row row, size_t end, Vec *operands, Formula formula,
                                 Storage storage) {
    size_t col = 0;
#ifdef STORED_IN_PAIRS
    if (takes_pairs(formula, storage))
        for (; col + 2 * LANES <= end; col += 2 * LANES)
            map_pairs(row, col, operands, formula);
#endif
    /* Narrow vectors go a cache line at a time. */
    for (; VECTOR_BYTES == 32 && storage == STORED_PLAIN && col + 2 * LANES <= end;
         col += 2 * LANES) {
        map_vector(row, col, LANES, operands, formula, storage);
        map_vector(row, col + LANES, LANES, operands, formula, storage);
    }
    for (; col < end; col += LANES)
        map_vector(row, col, LANES, operands, formula, storage);
}

/* A short formula gets a tight loop for each storage. */
TN_INLINE void map_short_row(Row row, Vec *operands, Formula formula, Storage storage) {
    size_t tail = row.cols % LANES, end = row.cols - tail;
    if (storage == STORED_PLAIN)
        map_whole_vectors(row, end, operands, formula, STORED_PLAIN);
    else if (storage == STORED_NARROW || ELEM_BYTES == 1)
        map_whole_vectors(row, end, operands, formula, STORED_NARROW);
    else
        map_whole_vectors(row, end, operands, formula, STORED_OTHER_NARROW);
    if (tail)
        map_vector(row, end, tail, operands, formula, storage);
}

TN_INLINE void map_long_row(Row row, Vec *operands, Formula formula, Storage storage) {
    for (size_t col = 0; col < row.cols; col += LANES)
        map_vector(row, col, row.cols - col < LANES ? row.cols - col : LANES, operands, formula,
                   storage);
}

/* `repeated` is room for the inputs that stay the same along the row. */
TN_INLINE Row find_row(const TnMapWork *work, int64_t index, Bits *repeated, Formula formula,
                       Storage storage) {
    const TnTile *out = work->tiles, *inputs = out + 1;
    int64_t out_size = (int64_t)stored_size(result_storage(formula, storage));
    Row row = {out->data + index * out_size * out->row_stride, .cols = (size_t)work->cols};
    TN_UNROLL
    for (int i = 0; i < formula.inputs; i++) {
        size_t size = stored_size(input_storage(formula, i, storage));
        row.inputs[i] = inputs[i].data + index * (int64_t)size * inputs[i].row_stride;
        row.masks[i] = (size_t)-inputs[i].col_stride;
        if (row.masks[i] == 0) {
            repeated[i] = vec_repeat_bytes(row.inputs[i], size);
            row.inputs[i] = (const char *)&repeated[i];
        }
    }
    return row;
}

TN_INLINE Elem to_elem(TnScalar scalar, Storage storage) {
    if (ELEM_BYTES == 1 && storage != STORED_PLAIN)
        return (Elem)(scalar.integer + INT8_BIAS);
    if (scalar.tag == TN_TAG_INT)
        return (Elem)scalar.integer;
    double real = tn_scalar_real(scalar);
    return (Elem)(ELEM_IS_FLOAT32 && isnan(real) ? NAN : real);
}

TN_INLINE void map_rows(const TnMapWork *work, Formula formula, Storage storage) {
    Vec operands[MAX_OPERANDS] = {0};
    const TnScalar *constants = work->constants;
    TN_UNROLL
    for (int i = formula.inputs; i < operand_count(formula); i++)
        operands[i] = vec_splat(to_elem(*constants++, storage));
    Bits repeated[MAX_INPUTS];
    int64_t index = 0;
    do {
        Row row = find_row(work, index, repeated, formula, storage);
        if (formula.is_long)
            map_long_row(row, operands, formula, storage);
        else
            map_short_row(row, operands, formula, storage);
    } while (++index < work->rows);
}

/* One loop for all of a file's formulas, at the price of a call for each vector. */
__attribute__((noinline, unused)) static void map_shared(const TnMapWork *work, Formula formula) {
    formula.is_long = true;
    map_rows(work, formula, storage_for(work, formula));
}

/* Baseline vectors earn a loop of their own only for a short formula on plain elements. */
TN_INLINE void map(const TnMapWork *work, Formula formula) {
#if TN_SMALL
    map_shared(work, formula);
#else
    Storage storage = storage_for(work, formula);
    if (IS_BASELINE && (formula.is_long || storage != STORED_PLAIN))
        map_shared(work, formula);
    else
        map_rows(work, formula, IS_BASELINE ? STORED_PLAIN : storage);
#endif
}

TN_INLINE void map_unary(const TnMapWork *work, Vec formula(Vec)) {
    map(work, (Formula){.inputs = 1, .unary = formula});
}
TN_INLINE void map_binary(const TnMapWork *work, Vec formula(Vec, Vec)) {
    map(work, (Formula){.inputs = 2, .binary = formula});
}
TN_INLINE void map_long_unary(const TnMapWork *work, Vec formula(Vec)) {
    map(work, (Formula){.inputs = 1, .unary = formula, .is_long = true});
}
TN_INLINE void map_long_binary(const TnMapWork *work, Vec formula(Vec, Vec)) {
    map(work, (Formula){.inputs = 2, .binary = formula, .is_long = true});
}

/* Input number `repeating`, if there is such a one, stays the same along each row. */
TN_INLINE void map_plain_rows(const TnMapWork *work, Vec formula(Vec, Vec), int repeating) {
    const TnTile out = work->tiles[0], a = work->tiles[1], b = work->tiles[2];
    size_t tail = (size_t)work->cols % LANES, end = (size_t)work->cols - tail;
    int64_t row = 0, rows = work->rows;
    do {
        Elem *to = (Elem *)out.data + row * out.row_stride;
        const Elem *x = (Elem *)a.data + row * a.row_stride,
                   *y = (Elem *)b.data + row * b.row_stride;
        Vec repeated = vec_splat(repeating == 0 ? *x : *y);
        for (size_t col = 0; col < end; col += LANES)
            vec_store(to + col, formula(repeating == 0 ? repeated : vec_load(x + col),
                                        repeating == 1 ? repeated : vec_load(y + col)));
        if (tail)
            vec_store_part(to + end,
                           formula(repeating == 0 ? repeated : vec_load_part(x + end, tail),
                                   repeating == 1 ? repeated : vec_load_part(y + end, tail)),
                           tail);
    } while (++row < rows);
}

/* For the operators that broadcast biases and scales over many short rows. */
TN_INLINE void map_arithmetic(const TnMapWork *work, Vec formula(Vec, Vec)) {
    if (IS_BASELINE || !ELEM_IS_FLOAT || (ELEM_IS_FLOAT32 && work->tiles[0].dtype != TN_FLOAT32) ||
        work->tiles[1].col_stride + work->tiles[2].col_stride == 0)
        map_binary(work, formula);
    else if (work->tiles[1].col_stride == 0)
        map_plain_rows(work, formula, 0);
    else if (work->tiles[2].col_stride == 0)
        map_plain_rows(work, formula, 1);
    else
        map_plain_rows(work, formula, -1);
}

#endif
