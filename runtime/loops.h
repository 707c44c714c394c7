/*
 * Reaching loops from code that knows no instruction set.
 *
 * A file named NAME.KIND.c holds loops. It is compiled once for each instruction set and each
 * element type of its kind, and names what it exports with TN_LOOP(name):
 *
 *     float     f32 f64             number   all five compute types
 *     integer   u8 i32 i64          sized    u8 u16 u32 u64, for moving data
 *     single    f32 alone
 *
 * `TN_FLOAT_LOOPS(Type, name);` and its kin declare those and define the table `name_loops`. `Type`
 * is a function type, or a const struct of functions that belong together.
 */
#ifndef TENON_RUNTIME_LOOPS_H
#define TENON_RUNTIME_LOOPS_H

#include "runtime/build.h"
#include "tenon/context.h"
#include "tenon/dtype.h"

/* A row of a table for each instruction set that this build has. */
#if defined(__x86_64__) && !defined(TN_BASELINE_ONLY)
#define TN_HAS_X86_LOOPS 1
#define TN_ISA_ROWS 3
#define TN_EACH_ISA(row, name) row(name, baseline), row(name, avx2), row(name, avx512)
#elif defined(__aarch64__) && !defined(TN_BASELINE_ONLY)
#define TN_HAS_NEON_LOOPS 1
#define TN_ISA_ROWS 2
#define TN_EACH_ISA(row, name) row(name, baseline), row(name, neon)
#else
#define TN_ISA_ROWS 1
#define TN_EACH_ISA(row, name) row(name, baseline)
#endif

/* Floats in the widest vector of any instruction set. */
#define TN_WIDEST_VECTOR 16

static inline int tn_isa_row(TnIsa isa) {
    return TN_ISA_ROWS == 3 ? (int)isa : TN_ISA_ROWS == 2 && isa;
}

/* Arithmetic is done in float32, float64, int64, int32 or uint8: the one that holds `dtype`. */
static inline TnDtype tn_compute_dtype(TnDtype dtype) {
    static const uint8_t compute[TN_DTYPE_LIMIT] = {
        [TN_BOOL] = TN_UINT8,      [TN_UINT8] = TN_UINT8,       [TN_INT8] = TN_INT32,
        [TN_INT16] = TN_INT32,     [TN_INT32] = TN_INT32,       [TN_INT64] = TN_INT64,
        [TN_FLOAT16] = TN_FLOAT32, [TN_BFLOAT16] = TN_FLOAT32,  [TN_FLOAT32] = TN_FLOAT32,
        [TN_FLOAT64] = TN_FLOAT64, [TN_COMPLEX64] = TN_FLOAT32, [TN_COMPLEX128] = TN_FLOAT64,
        [TN_UINT16] = TN_INT32};
    return (TnDtype)compute[(unsigned)dtype % TN_DTYPE_LIMIT];
}

/* The column of a table for the compute type of `dtype`. Floats come first, in every table. */
static inline int tn_compute_column(TnDtype dtype) {
    static const uint8_t column[TN_DTYPE_LIMIT] = {
        [TN_FLOAT64] = 1, [TN_COMPLEX128] = 1, [TN_INT64] = 2, [TN_INT32] = 3, [TN_INT16] = 3,
        [TN_INT8] = 3,    [TN_UINT8] = 4,      [TN_BOOL] = 4,  [TN_UINT16] = 3};
    return column[(unsigned)dtype % TN_DTYPE_LIMIT];
}

/* A build with TINY=1 refuses tensors of other dtypes, so it needs none of their loops. */
#ifdef TN_FLOAT32_ONLY
#define TN_OTHER(loop) NULL
#else
#define TN_OTHER(loop) &loop
#endif

/* clang-format off */
#define TN_SINGLE_NAMES(name, isa) name##_f32_##isa
#define TN_FLOAT_NAMES(name, isa) name##_f32_##isa, name##_f64_##isa
#define TN_INTEGER_NAMES(name, isa) name##_i64_##isa, name##_i32_##isa, name##_u8_##isa
#define TN_NUMBER_NAMES(name, isa) TN_FLOAT_NAMES(name, isa), TN_INTEGER_NAMES(name, isa)
#define TN_SIZED_NAMES(name, isa) name##_u8_##isa, name##_u16_##isa, name##_u32_##isa, name##_u64_##isa
#define TN_ALL_NUMBER_NAMES TN_NUMBER_NAMES
#define TN_ALL_SIZED_NAMES TN_SIZED_NAMES

#define TN_SINGLE_ROW(name, isa) {&name##_f32_##isa}
#define TN_FLOAT_ROW(name, isa) {&name##_f32_##isa, TN_OTHER(name##_f64_##isa)}
#define TN_INTEGER_ROW(name, isa) {NULL, NULL, TN_OTHER(name##_i64_##isa), TN_OTHER(name##_i32_##isa), TN_OTHER(name##_u8_##isa)}
#define TN_NUMBER_ROW(name, isa) {&name##_f32_##isa, TN_OTHER(name##_f64_##isa), TN_OTHER(name##_i64_##isa), TN_OTHER(name##_i32_##isa), TN_OTHER(name##_u8_##isa)}
#define TN_SIZED_ROW(name, isa) {TN_OTHER(name##_u8_##isa), TN_OTHER(name##_u16_##isa), &name##_u32_##isa, TN_OTHER(name##_u64_##isa)}
#define TN_ALL_NUMBER_ROW(name, isa) {&name##_f32_##isa, &name##_f64_##isa, &name##_i64_##isa, &name##_i32_##isa, &name##_u8_##isa}
#define TN_ALL_SIZED_ROW(name, isa) {&name##_u8_##isa, &name##_u16_##isa, &name##_u32_##isa, &name##_u64_##isa}

#define TN_LOOP_TABLE(Type, name, KIND, columns)                                                   \
    extern Type TN_EACH_ISA(TN_##KIND##_NAMES, tn_##name);                                         \
    static Type *const name##_loops[TN_ISA_ROWS][columns] = {TN_EACH_ISA(TN_##KIND##_ROW, tn_##name)}
/* clang-format on */

#define TN_SINGLE_LOOPS(Type, name) TN_LOOP_TABLE(Type, name, SINGLE, 1)
#define TN_FLOAT_LOOPS(Type, name) TN_LOOP_TABLE(Type, name, FLOAT, 2)
#define TN_INTEGER_LOOPS(Type, name) TN_LOOP_TABLE(Type, name, INTEGER, 5)
#define TN_NUMBER_LOOPS(Type, name) TN_LOOP_TABLE(Type, name, NUMBER, 5)
#define TN_SIZED_LOOPS(Type, name) TN_LOOP_TABLE(Type, name, SIZED, 4)

/* For code that works in other types even on float32, so that no build may leave those out. */
#define TN_ALL_NUMBER_LOOPS(Type, name) TN_LOOP_TABLE(Type, name, ALL_NUMBER, 5)
#define TN_ALL_SIZED_LOOPS(Type, name) TN_LOOP_TABLE(Type, name, ALL_SIZED, 4)

/* The entry for the compute type of `dtype`, which the table must have. */
#define TN_PICK(table, isa, dtype) ((table)[tn_isa_row(isa)][tn_compute_column(dtype)])

/* The entry for elements of 1, 2, 4 or 8 bytes. */
#define TN_PICK_SIZED(table, isa, size) ((table)[tn_isa_row(isa)][__builtin_ctz((unsigned)(size))])

#endif
