/* The loop under the gated delta rule. */
#ifndef TENON_KERNELS_LLAMA_DELTA_RULE_LOOPS_H
#define TENON_KERNELS_LLAMA_DELTA_RULE_LOOPS_H

#include "tenon/base.h"

/* One key head, and the `sharing` query heads that read its state. All are contiguous. */
typedef struct TnDeltaHead {
    int64_t sharing, tokens, depth, features;
    const float *queries; /* [sharing, tokens, depth] */
    const float *keys;    /* [tokens, depth] */
    const float *values;  /* [tokens, features] */
    const float *decays;  /* [tokens, depth] if `is_channelwise`, and otherwise [tokens] */
    const float *betas;   /* [tokens] */
    bool is_channelwise;
    float *state; /* [depth, features] */
    float *out;   /* [sharing, tokens, features] */
} TnDeltaHead;

typedef void TnDeltaRuleLoop(const TnDeltaHead *head);

#endif
