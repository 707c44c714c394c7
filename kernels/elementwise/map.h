/* The elementwise driver: broadcasting, casting, blocking and threads around one loop. */
#ifndef TENON_KERNELS_ELEMENTWISE_MAP_H
#define TENON_KERNELS_ELEMENTWISE_MAP_H

#include "kernels/elementwise/map_loops.h"
#include "runtime/loops.h"
#include "tenon/kernel.h"

typedef struct TnMap {
    TnMapLoop *loop;
    const void *constants; /* for the loop */
    TnDtype dtype;         /* the inputs are cast to this, whatever they are */
    TnDtype result;        /* what the loop writes, which is then cast to the out's dtype */
    const TnDtype *dtypes; /* if not NULL, what each input is cast to instead */
    bool is_costly;        /* arithmetic, not memory, sets its pace, so threads pay sooner */
} TnMap;

/* The map that runs a table's loop on `dtype`, and gives `dtype`. */
#define TN_MAP(table, ctx, type)                                                                   \
    ((TnMap){.loop = TN_PICK(table, (ctx)->isa, type), .dtype = (type), .result = (type)})

/* For operations whose uint8 loop takes int8 too, in four times the lanes of int32's. */
#define TN_BYTEWISE_MAP(table, ctx, type)                                                          \
    ((TnMap){.loop = TN_PICK(table, (ctx)->isa, (type) == TN_INT8 ? TN_UINT8 : (type)),            \
             .dtype = (type),                                                                      \
             .result = (type)})

/* The tables that TN_FLOAT_LOOPS defines, and those of TN_NUMBER_LOOPS and TN_INTEGER_LOOPS. */
typedef TnMapLoop *const TnFloatMapLoops[TN_ISA_ROWS][2];
typedef TnMapLoop *const TnMapLoops[TN_ISA_ROWS][5];

/* The last two arguments of tn_map(). */
#define TN_INPUTS(...)                                                                             \
    (const TnTensor *[]){__VA_ARGS__}, (int)TN_COUNT(((const TnTensor *[]){__VA_ARGS__}))

/* A tensor that stands for a TnScalar variable, until the end of the enclosing block. */
#define TN_NUMBER(scalar) tn_number_tensor(&(TnTensor){0}, &(scalar))

/* tn_scalar_store() as PyTorch treats an operand: a half is rounded from the nearest float32. */
void tn_store_operand(TnScalar scalar, TnDtype dtype, void *element);

/*
 * Takes fewer than TN_WALK_OPERANDS inputs that broadcast to `out`, all with any strides and
 * dtypes. `out` may be one of them. It needs no scratch, and always returns true.
 */
bool tn_map(const TnKernelContext *ctx, const TnMap *map, const TnTensor *out,
            const TnTensor *const *inputs, int count);

/* tn_map() of TN_BYTEWISE_MAP, in the dtype that two inputs promote to. */
bool tn_map_pair(const TnKernelContext *ctx, TnMapLoops loops, const TnTensor *a, const TnTensor *b,
                 const TnTensor *out);

#endif
