/*
 * Turns softmax(scale * q k^T + mask) v into one call. The exporter writes it with two bmm on
 * [batch * heads, ., .], and sees the scores between them as [batch, heads, ., .].
 */
#include "graph/passes/passes.h"

#include <math.h>

#include "graph/passes/patterns.h"
#include "graph/products.h"
#include "graph/symbols.h"

enum { MOST_MASKINGS = 4, MOST_VIEWS = 12 };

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
    const TnNode *reshape = tn_made_by(var, OP_VIEW_COPY);
    return reshape ? reshape->args[TN_SELF] : var;
}

static TnVar *input_of(const TnVar *var, TnOp op) {
    const TnNode *node = tn_made_by(var, op);
    return node ? node->args[TN_SELF] : NULL;
}

static bool is_all_zeros(const TnVar *var) {
    const TnNode *full = tn_made_by(var, OP_FULL_LIKE);
    return tn_is_number(full ? full->args[FULL_LIKE_FILL_VALUE] : var, 0);
}

/* Matches where(not any(not (scores == -inf), last dimension), 0, softmax(scores)). */
static const TnNode *match_guarded_softmax(const TnVar *var) {
    const TnNode *where = tn_made_by(var, OP_WHERE_SELF);
    if (!where || !is_all_zeros(where->args[WHERE_SELF_SELF]) ||
        !tn_same_sizes(where->args[WHERE_SELF_OTHER], var))
        return NULL;
    const TnNode *softmax = tn_made_by(where->args[WHERE_SELF_OTHER], OP_SOFTMAX);
    const TnNode *any =
        tn_made_by(input_of(where->args[WHERE_SELF_CONDITION], OP_LOGICAL_NOT), OP_ANY);
    if (!softmax || !any || !tn_is_last_dim(any->args[ANY_DIM], var) ||
        !tn_is_number(any->args[ANY_KEEPDIM], true))
        return NULL;
    const TnNode *equals = tn_made_by(input_of(any->args[TN_SELF], OP_LOGICAL_NOT), OP_EQ_SCALAR);
    bool matches = equals && equals->args[TN_SELF] == softmax->args[TN_SELF] &&
                   tn_is_number(equals->args[EQ_SCALAR_OTHER], -INFINITY);
    return matches ? softmax : NULL;
}

static bool match_weights(TnVar *weights, Attention *attention) {
    TnVar *var = through_reshape(weights);
    TN_ONLY_IF(weights->uses == 1 && var->uses == 1 && tn_is_float32(var));
    const TnNode *softmax = match_guarded_softmax(var);
    attention->zero_masked_rows = softmax;
    softmax = softmax ? softmax : tn_made_by(var, OP_SOFTMAX);
    TN_ONLY_IF(softmax && tn_is_float32(softmax->args[TN_SELF]) &&
               tn_is_last_dim(softmax->args[SOFTMAX_DIM], var));
    attention->scores = softmax->args[TN_SELF];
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
    if (node->op == OP_VIEW_COPY)
        return index == 0 && !out->dynamic && !node->args[TN_SELF]->dynamic;
    if (node->op == OP_ADD)
        return index < 2 && tn_match_pair(out, OP_ADD, terms) && tn_same_sizes(terms[index], out);
    return node->op == OP_WHERE_SELF && index > 0 && tn_can_stand_for(node->args[index], out) &&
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
        TN_ONLY_IF(depth > 0);
    }
}

/* Does to `mask`, which is None at first, what a masking does to the scores. */
static TnVar *extend_mask(TnGraph *graph, TnVar *mask, TnDtype dtype, Masking masking) {
    const TnNode *node = masking.node;
    if (node->op == OP_VIEW_COPY) {
        if (tn_is_none(mask))
            return mask;
        TnIntList sizes = tn_sizes(tn_tensor_of(node->args[TN_SELF]));
        TnVar *whole = TN_EMIT_INTO(graph, tn_shaped_var(graph, dtype, sizes, false),
                                    OP_EXPAND_COPY, mask, tn_ints_var(graph, sizes));
        return tn_emit_reshape(graph, whole, tn_sizes(tn_tensor_of(node->outs[0])));
    }
    if (node->op == OP_ADD) {
        TnVar *term = node->args[masking.scores == ADD_SELF ? ADD_OTHER : ADD_SELF];
        return dtype == TN_BOOL   ? mask
               : tn_is_none(mask) ? term
                                  : TN_EMIT(graph, OP_ADD, mask, term);
    }
    const bool keeps_where_true = masking.scores == WHERE_SELF_SELF;
    TnVar *kept = tn_is_none(mask) ? tn_element_var(graph, dtype, tn_int(0)) : mask;
    TnVar *hidden = dtype == TN_BOOL
                        ? tn_element_var(graph, TN_BOOL, tn_int(1))
                        : node->args[keeps_where_true ? WHERE_SELF_OTHER : WHERE_SELF_SELF];
    return TN_EMIT(graph, OP_WHERE_SELF, node->args[WHERE_SELF_CONDITION],
                   keeps_where_true ? kept : hidden, keeps_where_true ? hidden : kept);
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
    while (var->uses == 1 && var->producer && var->producer->traits & TN_OP_VIEW) {
        user = var->producer;
        index = 0;
        var = user->args[TN_SELF];
    }
    double factor;
    TnVar *unscaled = var->uses == 1 ? tn_match_scaling(var, &factor) : NULL;
    if (!unscaled || !is_usable_scale(factor))
        return 1;
    tn_set_input(graph, &user->args[index], unscaled);
    return factor;
}

/* A [batch * heads, rows, columns] operand as [batch, heads, rows, columns]. */
static TnVar *as_heads(TnGraph *graph, TnVar *operand, const TnVar *scores) {
    const int64_t *outer = tn_tensor_of(scores)->sizes;
    const int64_t *inner = tn_tensor_of(operand)->sizes;
    if (tn_tensor_of(scores)->rank == 3)
        return TN_EMIT(graph, OP_UNSQUEEZE_COPY, operand, tn_int_var(graph, 0));
    TnIntList sizes = TN_INTS(outer[0], outer[1], inner[1], inner[2]);
    TnVar *source = through_reshape(operand);
    if (tn_is_float32(source) && tn_has_sizes(tn_tensor_of(source), sizes) &&
        tn_sizes_are_equal(source, 1, scores, 1) && tn_sizes_are_equal(source, 2, operand, 1) &&
        tn_sizes_are_equal(source, 3, operand, 2))
        return source;
    TnVar *items[] = {tn_named_size(graph, scores, 0), tn_named_size(graph, scores, 1),
                      tn_named_size(graph, operand, 1), tn_named_size(graph, operand, 2)};
    return TN_EMIT_INTO(graph, tn_shaped_var(graph, TN_FLOAT32, sizes, operand->dynamic),
                        OP_VIEW_COPY, source,
                        tn_list_var(graph, TN_TAG_INT_LIST, (TnVarList){items, TN_COUNT(items)}));
}

/* The [batch, groups, 1, rows, columns] that `heads` repeats, in grouped-query attention. */
static TnVar *repeated_groups(const TnVar *heads) {
    const TnVar *repeated = input_of(heads, OP_VIEW_COPY);
    TnVar *groups = input_of(repeated, OP_EXPAND_COPY);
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
    const TnVar *operands[] = {factors[BMM_SELF], factors[BMM_MAT2], node->args[BMM_SELF],
                               node->args[BMM_MAT2], node->outs[0]};
    const TnTensor *scores = tn_tensor_of(attention->scores);
    TN_ONLY_IF((scores->rank == 3 || scores->rank == 4) && tn_numel(scores) > 0);
    int64_t batch = tn_size_between(scores, 0, scores->rank - 2);
    int64_t queries = scores->sizes[scores->rank - 2];
    int64_t keys = scores->sizes[scores->rank - 1];
    for (size_t i = 0; i < TN_COUNT(operands); i++)
        TN_ONLY_IF(tn_is_float32(operands[i]) && tn_tensor_of(operands[i])->rank == 3 &&
                   tn_tensor_of(operands[i])->sizes[0] == batch);
    TnIntList flat = TN_INTS(batch, queries, keys);
    const TnVar *flattened[] = {attention->product->outs[0], node->args[TN_SELF]};
    for (size_t i = 0; i < TN_COUNT(flattened); i++)
        TN_ONLY_IF(tn_has_sizes(tn_tensor_of(flattened[i]), flat) &&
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
    TnVar *items[] = {tn_named_size(graph, node->args[TN_SELF], 0),
                      tn_named_size(graph, node->args[TN_SELF], 1), tn_int_var(graph, -1)};
    return TN_EMIT_LIKE(graph, out, OP_VIEW_COPY, heads,
                        tn_list_var(graph, TN_TAG_INT_LIST, (TnVarList){items, TN_COUNT(items)}));
}

static TnVar *emit_attention(TnGraph *graph, const TnNode *node, const Attention *attention) {
    const TnVar *scores = attention->unscaled;
    TnVar *query = as_heads(graph, attention->product->args[BMM_SELF], scores);
    TnVar *key = tn_emit_permute(graph, as_heads(graph, attention->product->args[BMM_MAT2], scores),
                                 TN_INTS(0, 1, 3, 2));
    TnVar *value = as_heads(graph, node->args[BMM_MAT2], scores);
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
               ? TN_EMIT_INTO(graph, out, OP_TENON_ATTENTION, query, key, value, mask, scale, zeros)
               : TN_EMIT_INTO(graph, out, OP_TENON_ATTENTION_HIDDEN, query, key, value, mask, scale,
                              zeros, hidden);
}

static void fuse(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    Attention attention = {0};
    if (node->op != OP_BMM || !match_weights(node->args[TN_SELF], &attention) ||
        !match_scores(&attention) || !has_attention_shapes(node, &attention))
        return;
    TnVar *heads = emit_attention(graph, node, &attention);
    tn_replace(node->outs[0], flatten(graph, heads, node, tn_tensor_of(attention.scores)->rank));
}

/* Once the old nodes are gone, the query and the key have no other users. */
static void absorb_scales(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    double scale;
    TnVar *scaled =
        tn_is_attention(node) && tn_constant_number(node->args[TENON_ATTENTION_SCALE], &scale)
            ? tn_float_var(graph, scale)
            : NULL;
    if (!scaled)
        return;
    scaled->value.real *= lift_scale(graph, node, TENON_ATTENTION_QUERY);
    scaled->value.real *= lift_scale(graph, node, TENON_ATTENTION_KEY);
    tn_set_input(graph, &node->args[TENON_ATTENTION_SCALE], scaled);
}

/* The same views of the halves, if `var` is a view of some that were cast to float32. */
static TnVar *as_halves(TnGraph *graph, const TnVar *var) {
    const TnNode *views[MOST_VIEWS];
    int count = 0;
    for (; count < MOST_VIEWS && var->producer && var->producer->traits & TN_OP_VIEW; count++) {
        views[count] = var->producer;
        var = var->producer->args[TN_SELF];
    }
    const TnNode *cast = var->producer;
    TnVar *halves = cast && cast->traits & TN_OP_COPY ? cast->args[TN_SELF] : NULL;
    if (!halves || !tn_same_sizes(halves, var) || !tn_is_half(tn_tensor_of(halves)->dtype) ||
        !tn_is_float32(var))
        return NULL;
    while (count > 0)
        halves = tn_emit_again(graph, views[--count], halves);
    return halves;
}

/* A cache of halves is read as it is, and not widened whole in every run. */
static void read_halves(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    const int operands[] = {TENON_ATTENTION_KEY, TENON_ATTENTION_VALUE};
    for (size_t i = 0; i < TN_COUNT(operands) && tn_is_attention(node); i++) {
        TnVar *halves = as_halves(graph, node->args[operands[i]]);
        if (halves)
            tn_set_input(graph, &node->args[operands[i]], halves);
    }
}

/* Keys and values that only repeat their heads need not. */
static void share_heads(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    if (!tn_is_attention(node))
        return;
    TnVar *keys = repeated_groups(node->args[TENON_ATTENTION_KEY]);
    TnVar *values = repeated_groups(node->args[TENON_ATTENTION_VALUE]);
    if (!keys || !values || tn_tensor_of(keys)->sizes[1] != tn_tensor_of(values)->sizes[1])
        return;
    keys = tn_emit_select(graph, keys, 2, 0);
    values = tn_emit_select(graph, values, 2, 0);
    if (keys && values) {
        tn_set_input(graph, &node->args[TENON_ATTENTION_KEY], keys);
        tn_set_input(graph, &node->args[TENON_ATTENTION_VALUE], values);
    }
}

bool tn_fuse_attention(TnGraph *graph) {
    return tn_rewrite(graph, fuse, NULL) && tn_rewrite(graph, absorb_scales, NULL) &&
           tn_rewrite(graph, read_halves, NULL) && tn_simplify(graph) &&
           tn_rewrite(graph, share_heads, NULL);
}
