/* How far the optimiser may go from a model's own arithmetic. */
#ifndef TENON_PRECISION_H
#define TENON_PRECISION_H

typedef enum TnPrecision {
    TN_PRECISION_EXACT,    /* sums may be reordered and constants folded into weights, no more */
    TN_PRECISION_BFLOAT16, /* as the next, and products with constant weights may be in bfloat16 */
    TN_PRECISION_WINOGRAD /* 3 x 3 convolutions may round each out at the scale of its neighbours */
} TnPrecision;

#endif
