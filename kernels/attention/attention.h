/* The attention driver, under every operator that computes softmax(scale * q k^T + mask) v. */
#ifndef TENON_KERNELS_ATTENTION_ATTENTION_H
#define TENON_KERNELS_ATTENTION_ATTENTION_H

#include "tenon/kernel.h"

/* Float32 or halves, or int8 codes with a float32 scale and an int8 zero point for each row. */
typedef struct TnHeads {
    const TnTensor *elements, *scales, *zero_points;
} TnHeads;

/*
 * The query is [B, H, T, D], the key [B, G, S, D], the value [B, G, S, E] and the out [B, H, T, E],
 * with any strides. Each key and value head serves H / G query heads.
 */
typedef struct TnAttention {
    TnHeads query, key, value;
    bool tokens_first;      /* those four have their two middle dimensions swapped */
    const TnTensor *mask;   /* NULL, or float32 terms that broadcast to [B, H, T, S] */
    const TnTensor *hidden; /* NULL, or bools likewise: where true, the product counts as 0 */
    int64_t length;         /* how many of the S keys and values are read */
    bool is_causal;         /* the last query sees all those, and each earlier one sees one fewer */
    bool zero_masked_rows;  /* a row that is masked throughout gives zeros instead of NaN */
    float scale;
} TnAttention;

/*
 * Checks the shapes of the elements and the masks, describes the first out as `dtype`, and plans
 * the scratch for any length. `out` may be NULL.
 */
bool tn_plan_attention(TnKernelContext *ctx, TnPlan *plan, const TnAttention *attention,
                       TnDtype dtype, const TnTensor *out);

/* Fails only for want of scratch. */
bool tn_attend(TnKernelContext *ctx, const TnAttention *attention, TnTensor *out);

#endif
