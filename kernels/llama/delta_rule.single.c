/* The gated delta rule. Columns of the state never mix, so a few go through all tokens at once. */
#include "kernels/llama/delta_rule_loops.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"

/* Enough sums to hide the latency of their multiply-adds. */
enum { VECTORS = 4 };

/* `vectors` vectors from `first`, each of `lanes` lanes. */
typedef struct Columns {
    int64_t first;
    int vectors;
    size_t lanes;
} Columns;

TN_INLINE Vec load_at(const float *row, Columns cols, int v) {
    return vec_load_upto(row + cols.first + v * LANES, cols.lanes);
}

TN_INLINE void store_at(float *row, Columns cols, int v, Vec value) {
    vec_store_upto(row + cols.first + v * LANES, value, cols.lanes);
}

/* sums = (weights * decays) @ state */
TN_INLINE void read_state(const TnDeltaHead *head, Columns cols, const float *weights,
                          const float *decays, int64_t decay_stride, Vec *sums) {
    TN_UNROLL
    for (int v = 0; v < cols.vectors; v++)
        sums[v] = (Vec){0};
    for (int64_t k = 0; k < head->depth; k++) {
        const Vec weight = vec_splat(decays ? weights[k] * decays[k * decay_stride] : weights[k]);
        TN_UNROLL
        for (int v = 0; v < cols.vectors; v++)
            sums[v] = vec_fma(weight, load_at(head->state + k * head->features, cols, v), sums[v]);
    }
}

TN_INLINE void update_state(const TnDeltaHead *head, Columns cols, int64_t token) {
    const int64_t stride = head->is_channelwise;
    const float *key = head->keys + token * head->depth;
    const float *decays = head->decays + token * (stride ? head->depth : 1);
    Vec deltas[VECTORS];
    read_state(head, cols, key, decays, stride, deltas);
    TN_UNROLL
    for (int v = 0; v < cols.vectors; v++)
        deltas[v] = (load_at(head->values + token * head->features, cols, v) - deltas[v]) *
                    head->betas[token];
    for (int64_t k = 0; k < head->depth; k++) {
        float *row = head->state + k * head->features;
        const Vec weight = vec_splat(key[k]), decay = vec_splat(decays[k * stride]);
        TN_UNROLL
        for (int v = 0; v < cols.vectors; v++)
            store_at(row, cols, v, vec_fma(weight, deltas[v], load_at(row, cols, v) * decay));
    }
}

TN_INLINE void run_columns(const TnDeltaHead *head, Columns cols) {
    for (int64_t token = 0; token < head->tokens; token++) {
        update_state(head, cols, token);
        for (int64_t row = token; row < head->sharing * head->tokens; row += head->tokens) {
            Vec sums[VECTORS];
            read_state(head, cols, head->queries + row * head->depth, NULL, 0, sums);
            TN_UNROLL
            for (int v = 0; v < cols.vectors; v++)
                store_at(head->out + row * head->features, cols, v, sums[v]);
        }
    }
}

void TN_LOOP(delta_rule)(const TnDeltaHead *head) {
    const TnDeltaHead own = *head; /* which no store to the state can change */
    int64_t col = 0;
    for (; !TN_SMALL && col + VECTORS * LANES <= own.features; col += VECTORS * LANES)
        run_columns(&own, (Columns){col, VECTORS, LANES});
    for (; col < own.features; col += LANES)
        run_columns(&own, (Columns){col, 1, (size_t)tn_min(own.features - col, LANES)});
}
