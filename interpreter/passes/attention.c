/*
 * Turns softmax(scale * q k^T + mask) v into one call. The exporter writes it with two bmm on
 * [batch * heads, ., .], and sees the scores between them as [batch, heads, ., .].
 */
#include "interpreter/passes/passes.h"

#include <math.h>

#include "interpreter/passes/patterns.h"
#include "interpreter/passes/symbols.h"
#include "tenon/broadcast.h"

enum { MOST_MASKINGS = 4 };

/* A call between the product and the softmax, and which of its arguments carries the scores. */
typedef struct Masking {
    const TnNode *node;
    int scores;
} Masking;

typedef struct Attention {
    const TnNode *product; /* q k^T */
    TnVar *unscaled;       /* its result, as heads */
    double scale;
    Masking maskings[MOST_MASKINGS]; /* the last one first */
    int masking_count;
    TnVar *scores; /* as the softmax sees them */
    bool zero_masked_rows;
} Attention;

static TnVar *through_reshape(TnVar *var) {
    const TnNode *reshape = tn_made_by(var, OP_RESHAPE);
    return reshape ? reshape->args[0] : var;
}

static TnVar *input_of(const TnVar *var, TnOp op) {
    const TnNode *node = tn_made_by(var, op);
    return node ? node->args[0] : NULL;
}

static bool is_all_zeros(const TnVar *var) {
    const TnNode *full = tn_made_by(var, OP_FULL_LIKE);
    return tn_is_number(full ? full->args[1] : var, 0);
}

/* Matches where(not any(not (scores == -inf), last dimension), 0, softmax(scores)). */
static const TnNode *match_guarded_softmax(const TnVar *var) {
    const TnNode *where = tn_made_by(var, OP_WHERE);
    if (!where || !is_all_zeros(where->args[1]) || !tn_same_sizes(where->args[2], var))
        return NULL;
    const TnNode *softmax = tn_made_by(where->args[2], OP_SOFTMAX);
    const TnNode *any = tn_made_by(input_of(where->args[0], OP_NOT), OP_ANY);
    if (!softmax || !any || !tn_is_last_dim(any->args[1], var) || !tn_is_number(any->args[2], true))
        return NULL;
    const TnNode *equals = tn_made_by(input_of(any->args[0], OP_NOT), OP_EQUALS_SCALAR);
    bool matches =
        equals && equals->args[0] == softmax->args[0] && tn_is_number(equals->args[1], -INFINITY);
    return matches ? softmax : NULL;
}

static bool match_weights(TnVar *weights, Attention *attention) {
    TnVar *var = through_reshape(weights);
    TN_TRY(weights->uses == 1 && var->uses == 1 && tn_is_float32(var));
    const TnNode *softmax = match_guarded_softmax(var);
    attention->zero_masked_rows = softmax;
    softmax = softmax ? softmax : tn_made_by(var, OP_SOFTMAX);
    TN_TRY(softmax && tn_is_float32(softmax->args[0]) && tn_is_last_dim(softmax->args[1], var));
    attention->scores = softmax->args[0];
    return true;
}

static bool is_usable_scale(double scale) {
    return fabs(scale) > 1e-6 && fabs(scale) < 1e6;
}

static bool match_product(TnVar *scores, Attention *attention) {
    double factor;
    TnVar *unscaled = tn_match_scaling(scores, &factor);
    attention->scale = unscaled ? factor : 1;
    attention->unscaled = unscaled ? unscaled : scores;
    attention->product = tn_made_only_by(through_reshape(attention->unscaled), OP_BMM);
    return attention->product && is_usable_scale(attention->scale);
}

/* Whether a call leaves its argument `index` as it is, but for adding to it or hiding parts. */
static bool passes_scores_on(const TnNode *node, int index) {
    const TnVar *out = node->outs[0];
    TnVar *terms[2];
    if (node->op == OP_RESHAPE)
        return index == 0 && !out->dynamic && !node->args[0]->dynamic;
    if (node->op == OP_ADD)
        return index < 2 && tn_match_pair(out, OP_ADD, terms) && tn_same_sizes(terms[index], out);
    return node->op == OP_WHERE && index > 0 && tn_can_stand_for(node->args[index], out) &&
           tn_is_float32(node->args[3 - index]);
}

static bool next_candidate(Masking *masking) {
    while (++masking->scores < 3)
        if (passes_scores_on(masking->node, masking->scores))
            return true;
    return false;
}

/* Searches back from the softmax, depth first, for a path of maskings to a product. */
static bool match_scores(Attention *attention) {
    Masking *path = attention->maskings;
    int depth = 0;
    for (TnVar *var = attention->scores;;
         var = path[depth - 1].node->args[path[depth - 1].scores]) {
        attention->masking_count = depth;
        if (match_product(var, attention))
            return tn_same_sizes(attention->unscaled, attention->scores);
        if (depth < MOST_MASKINGS && var->producer && (depth == 0 || var->uses == 1))
            path[depth++] = (Masking){var->producer, -1};
        while (depth > 0 && !next_candidate(&path[depth - 1]))
            depth--;
        TN_TRY(depth > 0);
    }
}

static TnVar *broadcast_out(TnGraph *graph, TnDtype dtype, TnVar *const *vars, int count) {
    TnShape shape = {0};
    bool dynamic = false;
    for (int i = 0; i < count; i++) {
        if (!vars[i] || !tn_broadcastable(tn_shape_sizes(&shape), tn_sizes(tn_tensor_of(vars[i]))))
            return NULL;
        tn_broadcast_sizes(graph->ctx, tn_shape_sizes(&shape), tn_sizes(tn_tensor_of(vars[i])),
                           &shape);
        dynamic |= vars[i]->dynamic;
    }
    return tn_shaped_var(graph, dtype, tn_shape_sizes(&shape), dynamic);
}

static TnVar *emit_number(TnGraph *graph, TnDtype dtype, int64_t number) {
    TnVar *var = tn_shaped_var(graph, dtype, TN_NO_INTS, false);
    if (!var || !tn_hold_data(graph, var))
        return NULL;
    tn_scalar_store(tn_int(number), dtype, tn_tensor_of(var)->data);
    return var;
}

/* Does to `mask`, which is None at first, what a masking does to the scores. */
static TnVar *extend_mask(TnGraph *graph, TnVar *mask, TnDtype dtype, Masking masking) {
    const TnNode *node = masking.node;
    TnVar *args[] = {node->args[0], node->args[1], node->args[2]};
    if (node->op == OP_RESHAPE) {
        if (tn_is_none(mask))
            return mask;
        TnIntList sizes = tn_sizes(tn_tensor_of(args[0]));
        TnVar *whole =
            TN_EMIT(graph, OP_EXPAND, mask, tn_ints_var(graph, sizes), tn_bool_var(graph, false),
                    tn_shaped_var(graph, dtype, sizes, false));
        return tn_emit_reshape(graph, whole, tn_sizes(tn_tensor_of(node->outs[0])));
    }
    if (node->op == OP_ADD && dtype == TN_BOOL)
        return mask;
    if (node->op == OP_ADD && tn_is_none(mask))
        return args[1 - masking.scores];
    args[masking.scores] = tn_is_none(mask) ? emit_number(graph, dtype, 0) : mask;
    if (dtype == TN_BOOL)
        args[3 - masking.scores] = emit_number(graph, TN_BOOL, true);
    return TN_EMIT(graph, node->op, args[0], args[1], args[2],
                   broadcast_out(graph, dtype, args, node->op == OP_ADD ? 2 : 3));
}

/*
 * In float32, what the maskings would make of scores of zero. In bool, which scores they replace.
 * Either is None if there is nothing to do.
 */
static TnVar *emit_mask(TnGraph *graph, const Attention *attention, TnDtype dtype) {
    TnVar *mask = tn_none_var(graph);
    for (int i = attention->masking_count - 1; mask && i >= 0; i--)
        mask = extend_mask(graph, mask, dtype, attention->maskings[i]);
    return mask;
}

/* Takes a multiplication by a number out of the views that lead to an argument of `user`. */
static double lift_scale(TnGraph *graph, TnNode *user, size_t index) {
    TnVar *var = user->args[index];
    while (var->uses == 1 && var->producer && var->producer->traits & TN_IS_VIEW) {
        user = var->producer;
        index = 0;
        var = user->args[0];
    }
    double factor;
    TnVar *unscaled = var->uses == 1 ? tn_match_scaling(var, &factor) : NULL;
    if (!unscaled || !is_usable_scale(factor))
        return 1;
    tn_set_arg(graph, user, index, unscaled);
    return factor;
}

/* A [batch * heads, rows, columns] operand as [batch, heads, rows, columns]. */
static TnVar *as_heads(TnGraph *graph, TnVar *operand, const TnVar *scores) {
    const int64_t *outer = tn_tensor_of(scores)->sizes;
    const int64_t *inner = tn_tensor_of(operand)->sizes;
    if (tn_tensor_of(scores)->rank == 3)
        return tn_emit_unsqueeze(graph, operand, 0);
    TnIntList sizes = TN_INTS(outer[0], outer[1], inner[1], inner[2]);
    TnVar *source = through_reshape(operand);
    if (tn_is_float32(source) && tn_has_sizes(tn_tensor_of(source), sizes) &&
        tn_sizes_are_equal(source, 1, scores, 1) && tn_sizes_are_equal(source, 2, operand, 1) &&
        tn_sizes_are_equal(source, 3, operand, 2))
        return source;
    TnVar *items[] = {tn_named_size(graph, scores, 0), tn_named_size(graph, scores, 1),
                      tn_named_size(graph, operand, 1), tn_named_size(graph, operand, 2)};
    return TN_EMIT(graph, OP_RESHAPE, source, tn_list_var(graph, TN_TAG_INT_LIST, items, 4),
                   tn_shaped_var(graph, TN_FLOAT32, sizes, operand->dynamic));
}

/* The [batch, groups, 1, rows, columns] that `heads` repeats, in grouped-query attention. */
static TnVar *repeated_groups(const TnVar *heads) {
    const TnVar *repeated = input_of(heads, OP_RESHAPE);
    TnVar *groups = input_of(repeated, OP_EXPAND);
    if (!groups || tn_tensor_of(repeated)->rank != 5 || tn_tensor_of(heads)->rank != 4 ||
        tn_numel(tn_tensor_of(groups)) == 0)
        return NULL;
    const int64_t *sizes = tn_tensor_of(heads)->sizes;
    const int64_t *split = tn_tensor_of(repeated)->sizes;
    bool matches =
        split[1] * split[2] == sizes[1] &&
        tn_has_sizes(tn_tensor_of(repeated),
                     TN_INTS(sizes[0], split[1], split[2], sizes[2], sizes[3])) &&
        tn_has_sizes(tn_tensor_of(groups), TN_INTS(sizes[0], split[1], 1, sizes[2], sizes[3])) &&
        tn_sizes_are_equal(repeated, 0, heads, 0) && tn_sizes_are_equal(repeated, -2, heads, -2) &&
        tn_sizes_are_equal(repeated, -1, heads, -1);
    return matches ? groups : NULL;
}

static bool has_attention_shapes(const TnNode *node, const Attention *attention) {
    TnVar *const *factors = attention->product->args;
    const TnVar *operands[] = {factors[0], factors[1], node->args[0], node->args[1], node->outs[0]};
    const TnTensor *scores = tn_tensor_of(attention->scores);
    TN_TRY((scores->rank == 3 || scores->rank == 4) && tn_numel(scores) > 0);
    int64_t batch = tn_size_between(scores, 0, scores->rank - 2);
    int64_t queries = scores->sizes[scores->rank - 2];
    int64_t keys = scores->sizes[scores->rank - 1];
    for (size_t i = 0; i < TN_COUNT(operands); i++)
        TN_TRY(tn_is_float32(operands[i]) && tn_tensor_of(operands[i])->rank == 3 &&
               tn_tensor_of(operands[i])->sizes[0] == batch);
    TnIntList flat = TN_INTS(batch, queries, keys);
    const TnVar *flattened[] = {attention->product->outs[0], node->args[0]};
    for (size_t i = 0; i < TN_COUNT(flattened); i++)
        TN_TRY(tn_has_sizes(tn_tensor_of(flattened[i]), flat) &&
               tn_sizes_are_equal(flattened[i], -2, attention->scores, -2) &&
               tn_sizes_are_equal(flattened[i], -1, attention->scores, -1));
    return true;
}

/* The result as the second bmm gave it. Its first two sizes are those of the weights. */
static TnVar *flatten(TnGraph *graph, TnVar *heads, const TnNode *node, int rank) {
    const TnVar *out = node->outs[0];
    if (rank == 3)
        return tn_emit_select(graph, heads, 0, 0);
    if (!out->dynamic)
        return tn_emit_reshape(graph, heads, tn_sizes(tn_tensor_of(out)));
    TnVar *items[] = {tn_named_size(graph, node->args[0], 0),
                      tn_named_size(graph, node->args[0], 1), tn_int_var(graph, -1)};
    return TN_EMIT(graph, OP_RESHAPE, heads, tn_list_var(graph, TN_TAG_INT_LIST, items, 3),
                   tn_var_like(graph, out));
}

static TnVar *emit_attention(TnGraph *graph, const TnNode *node, const Attention *attention) {
    const TnVar *scores = attention->unscaled;
    TnVar *query = as_heads(graph, attention->product->args[0], scores);
    TnVar *key = tn_emit_permute(graph, as_heads(graph, attention->product->args[1], scores),
                                 TN_INTS(0, 1, 3, 2));
    TnVar *value = as_heads(graph, node->args[1], scores);
    if (!query || !key || !value)
        return NULL;
    TnVar *mask = emit_mask(graph, attention, TN_FLOAT32);
    TnVar *hidden = emit_mask(graph, attention, TN_BOOL);
    const int64_t *sizes = tn_tensor_of(query)->sizes;
    TnVar *out =
        tn_shaped_var(graph, TN_FLOAT32,
                      TN_INTS(sizes[0], sizes[1], sizes[2], tn_tensor_of(node->outs[0])->sizes[2]),
                      node->outs[0]->dynamic);
    TnVar *scale = tn_float_var(graph, attention->scale);
    TnVar *zeros = tn_bool_var(graph, attention->zero_masked_rows);
    return hidden && tn_is_none(hidden)
               ? TN_EMIT(graph, OP_ATTENTION, query, key, value, mask, scale, zeros, out)
               : TN_EMIT(graph, OP_HIDING_ATTENTION, query, key, value, mask, scale, zeros, hidden,
                         out);
}

static void fuse(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    Attention attention = {0};
    if (node->op != OP_BMM || !match_weights(node->args[0], &attention) ||
        !match_scores(&attention) || !has_attention_shapes(node, &attention))
        return;
    TnVar *heads = emit_attention(graph, node, &attention);
    tn_replace(node->outs[0], flatten(graph, heads, node, tn_tensor_of(attention.scores)->rank));
}

/* Once the old nodes are gone, the query and the key have no other users. */
static void absorb_scales(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    enum { QUERY, KEY, SCALE = 4 };
    double scale;
    TnVar *scaled = tn_is_attention(node) && tn_constant_number(node->args[SCALE], &scale)
                        ? tn_float_var(graph, scale)
                        : NULL;
    if (!scaled)
        return;
    scaled->value.real *= lift_scale(graph, node, QUERY);
    scaled->value.real *= lift_scale(graph, node, KEY);
    tn_set_arg(graph, node, SCALE, scaled);
}

/* Keys and values that only repeat their heads need not. */
static void share_heads(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    enum { KEY = 1, VALUE };
    if (!tn_is_attention(node))
        return;
    TnVar *keys = repeated_groups(node->args[KEY]);
    TnVar *values = repeated_groups(node->args[VALUE]);
    if (!keys || !values || tn_tensor_of(keys)->sizes[1] != tn_tensor_of(values)->sizes[1])
        return;
    keys = tn_emit_select(graph, keys, 2, 0);
    values = tn_emit_select(graph, values, 2, 0);
    if (keys && values) {
        tn_set_arg(graph, node, KEY, keys);
        tn_set_arg(graph, node, VALUE, values);
    }
}

bool tn_fuse_attention(TnGraph *graph) {
    return tn_rewrite(graph, fuse, NULL) && tn_rewrite(graph, absorb_scales, NULL) &&
           tn_simplify(graph) && tn_rewrite(graph, share_heads, NULL);
}
