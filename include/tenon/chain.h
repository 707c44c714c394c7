/*
 * The steps of tenon::chain.out, which runs several elementwise operators in one pass over memory:
 *
 *     tenon::chain.out(Tensor[] inputs, float[] constants, int[] steps, *, Tensor(a!) out)
 *
 * The inputs broadcast together, and have the out's float dtype. Values are numbered: the inputs,
 * then the constants, then each step's result. A step is TN_CHAIN_STEP_SIZE ints: an operation,
 * then the numbers of earlier values, of which it ignores those that it does not need. The last
 * step gives the out, with the same bits as the separate operators would.
 *
 * relu(x * y + 0.5) is constants [0.5, 0, inf] and steps [MUL 0 1 0, ADD 5 2 0, CLAMP 6 3 4].
 */
#ifndef TENON_CHAIN_H
#define TENON_CHAIN_H

#define TN_CHAIN_STEP_SIZE 4
#define TN_CHAIN_MAX_INPUTS 7
#define TN_CHAIN_MAX_CONSTANTS 16
#define TN_CHAIN_MAX_STEPS 16

typedef enum TnChainOperation {
    /* Of one value. */
    TN_CHAIN_NEG,
    TN_CHAIN_ABS,
    TN_CHAIN_RECIPROCAL,
    TN_CHAIN_SQRT,
    TN_CHAIN_RSQRT,
    TN_CHAIN_CUBE, /* pow(x, 3) */
    TN_CHAIN_EXP,
    TN_CHAIN_LOG,
    TN_CHAIN_SIN,
    TN_CHAIN_COS,
    TN_CHAIN_TANH,
    TN_CHAIN_ERF,
    TN_CHAIN_SIGMOID,
    TN_CHAIN_SILU,
    TN_CHAIN_GELU,
    TN_CHAIN_GELU_TANH,
    /* Of two. */
    TN_CHAIN_ADD,
    TN_CHAIN_SUB,
    TN_CHAIN_MUL,
    TN_CHAIN_DIV,
    TN_CHAIN_MAXIMUM,
    TN_CHAIN_MINIMUM,
    TN_CHAIN_LEAKY_RELU, /* the slope must be a constant */
    /* Of three. */
    TN_CHAIN_CLAMP, /* x, min, max */
    /* These make the chain float32. Their loops are those of the quantized_decomposed operators. */
    TN_CHAIN_DEQUANTIZE, /* an input of int8 or uint8, which no other step may read; scale, zero
                            point */
    TN_CHAIN_QUANTIZE,   /* x, 1 / scale, zero point: the last step, for an out of int8 or uint8 */
    TN_CHAIN_OPERATION_COUNT
} TnChainOperation;

#endif
