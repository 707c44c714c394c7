/* Making an elementwise loop of a formula on vectors. */
#ifndef TENON_KERNELS_LOOPS_FORMULA_H
#define TENON_KERNELS_LOOPS_FORMULA_H

#include "kernels/loops/map.h"
#include "runtime/simd/stored.h"

enum { MAX_INPUTS = 3, MAX_OPERANDS = 4 };

/* One of the functions is set. It gets the tensor inputs, and then the constants. */
typedef struct Formula {
    int inputs;
    Vec (*unary)(Vec);
    Vec (*binary)(Vec, Vec);
    Vec (*ternary)(Vec, Vec, Vec);
    Vec (*quaternary)(Vec, Vec, Vec, Vec);
    bool is_test;       /* its result is a mask, which is stored as bools */
    bool has_condition; /* its first input is bools, which it gets as a mask */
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

TN_INLINE Storage input_storage(Formula formula, int input, Storage storage) {
    return formula.has_condition && input == 0 ? STORED_BOOLS : storage;
}

/* Where a row's operands are. An input that stays the same along the row has a step of 0. */
typedef struct Cursor {
    char *out;
    const char *inputs[MAX_INPUTS];
    size_t steps[MAX_INPUTS];
} Cursor;

TN_INLINE void map_vector(Cursor *at, Vec *operands, size_t count, Formula formula,
                          Storage storage) {
    TN_UNROLL
    for (int i = 0; i < formula.inputs; i++) {
        operands[i] = vec_load_stored(at->inputs[i], input_storage(formula, i, storage), count);
        at->inputs[i] += at->steps[i];
    }
    Storage result = formula.is_test ? STORED_BOOLS : storage;
    vec_store_stored(at->out, result, apply(formula, operands), count);
    at->out += LANES * stored_size(result);
}

/* `repeated` is room for the inputs that stay the same along the row. */
TN_INLINE Cursor start_row(const TnTile *tiles, int64_t row, Bits *repeated, Formula formula,
                           Storage storage) {
    int64_t out_size = (int64_t)stored_size(formula.is_test ? STORED_BOOLS : storage);
    Cursor at = {.out = tiles[0].data + row * tiles[0].row_stride * out_size};
    TN_UNROLL
    for (int i = 0; i < formula.inputs; i++) {
        size_t size = stored_size(input_storage(formula, i, storage));
        at.inputs[i] = tiles[1 + i].data + row * tiles[1 + i].row_stride * (int64_t)size;
        at.steps[i] = LANES * size;
        if (tiles[1 + i].col_stride == 0) {
            repeated[i] = vec_repeat_bytes(at.inputs[i], size);
            at.inputs[i] = (const char *)&repeated[i];
            at.steps[i] = 0;
        }
    }
    return at;
}

TN_INLINE Elem to_elem(TnScalar scalar) {
    return scalar.tag == TN_TAG_INT ? (Elem)scalar.integer : (Elem)tn_scalar_real(scalar);
}

TN_INLINE void map_stored(const TnMapWork *work, Formula formula, Storage storage) {
    Vec operands[MAX_OPERANDS] = {0};
    const TnScalar *constants = work->constants;
    TN_UNROLL
    for (int i = formula.inputs; i < operand_count(formula); i++)
        operands[i] = vec_splat(to_elem(*constants++));
    Bits repeated[MAX_INPUTS];
    int64_t row = 0;
    do {
        Cursor at = start_row(work->tiles, row, repeated, formula, storage);
        size_t left = (size_t)work->cols;
        for (; left >= LANES; left -= LANES)
            map_vector(&at, operands, LANES, formula, storage);
        if (left)
            map_vector(&at, operands, left, formula, storage);
    } while (++row < work->rows);
}

/* One copy of the loop for all formulas and storages: small, and slower by a call a vector. */
__attribute__((noinline, unused)) static void map_shared(const TnMapWork *work,
                                                         const Formula *formula) {
    map_stored(work, *formula, storage_of(work->tiles[formula->inputs].dtype));
}

/* Each storage gets a loop of its own with the formula inlined, where that is worth its size. */
TN_INLINE void map(const TnMapWork *work, Formula formula) {
#ifdef __OPTIMIZE_SIZE__
    map_shared(work, &formula);
#else
    Storage storage = storage_of(work->tiles[formula.inputs].dtype);
    if (storage == STORED_PLAIN)
        map_stored(work, formula, STORED_PLAIN);
    else if (!HAS_NARROW_INSTRUCTIONS)
        map_shared(work, (Formula[]){formula});
    else if (storage == STORED_NARROW)
        map_stored(work, formula, STORED_NARROW);
    else
        map_stored(work, formula, STORED_OTHER_NARROW);
#endif
}

TN_INLINE void map_unary(const TnMapWork *work, Vec formula(Vec)) {
    map(work, (Formula){.inputs = 1, .unary = formula});
}

TN_INLINE void map_binary(const TnMapWork *work, Vec formula(Vec, Vec)) {
    map(work, (Formula){.inputs = 2, .binary = formula});
}

#endif
