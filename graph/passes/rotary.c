/*
 * Turns rotary embedding into one call. Models write it in two ways:
 *
 *     stack([a * cos - b * sin, a * sin + b * cos], -1)     where a, b = x.unbind(-1)
 *     x * cos + cat([-b, a], -1) * sin                      where a, b = x.chunk(2, -1)
 */
#include "graph/passes/passes.h"

#include "graph/passes/patterns.h"
#include "graph/symbols.h"
#include "runtime/arithmetic.h"

typedef struct Rotation {
    TnVar *input, *cos, *sin;
} Rotation;

static int rank_of(const TnVar *var) {
    return tn_tensor_of(var)->rank;
}

/* The size of the last dimension, or -1 if it is not the same in every run. */
static int64_t last_size(const TnVar *var) {
    const int last = rank_of(var) - 1;
    return last >= 0 && tn_size_is_known(var, last) ? tn_tensor_of(var)->sizes[last] : -1;
}

/* Whether `longer` has the sizes of `shorter`, and then a 1. */
static bool ends_in_one_more(const TnVar *longer, const TnVar *shorter) {
    const int rank = rank_of(shorter);
    TN_ONLY_IF(rank_of(longer) == rank + 1 && tn_tensor_of(longer)->sizes[rank] == 1);
    for (int dim = 0; dim < rank; dim++)
        TN_ONLY_IF(tn_sizes_are_equal(longer, dim, shorter, dim));
    return true;
}

static TnVar *before_reshaping(const TnVar *var) {
    const TnNode *node = var->producer;
    return node && node->traits & TN_OP_RESHAPE ? node->args[TN_SELF] : NULL;
}

/* The x, if `var` is the first (0) or second (1) half of the last dimension of x. */
static TnVar *match_half(const TnVar *var, int which) {
    const TnNode *slice = tn_made_by(var, OP_SLICE_COPY_TENSOR);
    if (!slice || !tn_is_last_dim(slice->args[SLICE_COPY_TENSOR_DIM], var) ||
        !tn_is_number(slice->args[SLICE_COPY_TENSOR_STEP], 1))
        return NULL;
    const TnVar *start = slice->args[SLICE_COPY_TENSOR_START];
    const TnVar *end = slice->args[SLICE_COPY_TENSOR_END];
    const int64_t size = last_size(slice->args[TN_SELF]), half = size / 2;
    const bool matches =
        size > 0 && size % 2 == 0 && start->constant && end->constant &&
        (tn_is_none(start) ? 0 : start->value.integer) == which * half &&
        (tn_is_none(end) ? size : tn_min(end->value.integer, size)) == (which + 1) * half;
    return matches ? slice->args[TN_SELF] : NULL;
}

/* The x, if `var` is x[..., which] and x ends in a size of 2. */
static TnVar *match_component(const TnVar *var, int which) {
    const TnNode *select = tn_made_by(var, OP_SELECT_COPY_INT);
    const TnVar *half = before_reshaping(var);
    TnVar *pairs = NULL;
    if (half && ends_in_one_more(half, var))
        pairs = match_half(half, which);
    else if (select && tn_is_last_dim(select->args[SELECT_COPY_INT_DIM], select->args[TN_SELF]) &&
             tn_is_number(select->args[SELECT_COPY_INT_INDEX], which))
        pairs = select->args[TN_SELF];
    return pairs && last_size(pairs) == 2 ? pairs : NULL;
}

/* The other factor, if `var` is `factor` times something that broadcasts to it, line by line. */
static TnVar *match_angles(const TnVar *var, const TnVar *factor) {
    TnVar *factors[2];
    if (!tn_match_pair(var, OP_MUL, factors) || var->uses != 1 || !tn_same_sizes(var, factor) ||
        (factors[0] != factor && factors[1] != factor))
        return NULL;
    TnVar *angles = factors[factors[0] == factor];
    const bool has_whole_lines = rank_of(angles) > 0 && tn_sizes_are_equal(angles, -1, factor, -1);
    return has_whole_lines ? angles : NULL;
}

/* The two tensors, if `var` joins those along its last dimension. */
static TnVar *const *match_joining(const TnVar *var) {
    const TnNode *cat = tn_made_by(var, OP_CAT);
    return cat && tn_is_float32(var) && tn_item_count(cat->args[CAT_TENSORS]) == 2 &&
                   tn_is_last_dim(cat->args[CAT_DIM], var)
               ? cat->args[CAT_TENSORS]->items
               : NULL;
}

/* What a `stack` made this part of its `cat` from, if nothing else uses either. */
static const TnVar *match_stacked(const TnVar *part) {
    const TnVar *var = before_reshaping(part);
    return var && part->uses == 1 && var->uses == 1 && ends_in_one_more(part, var) ? var : NULL;
}

/* The factor of a product that is component `which` of some pairs, which go to `*pairs`. */
static const TnVar *component_in(const TnVar *product, int which, TnVar **pairs) {
    TnVar *factors[2];
    for (int i = 0; i < 2 && tn_match_pair(product, OP_MUL, factors); i++) {
        TnVar *source = match_component(factors[i], which);
        if (source && (!*pairs || *pairs == source)) {
            *pairs = source;
            return factors[i];
        }
    }
    return NULL;
}

static bool match_turned_pairs(const TnVar *out, Rotation *rotation) {
    TnVar *const *parts = match_joining(out);
    TnVar *minus[2], *plus[2];
    TN_ONLY_IF(parts && tn_match_pair(match_stacked(parts[0]), OP_SUB, minus) &&
               tn_match_pair(match_stacked(parts[1]), OP_ADD, plus));
    const TnVar *a = component_in(minus[0], 0, &rotation->input);
    const TnVar *b = component_in(minus[1], 1, &rotation->input);
    TN_ONLY_IF(a && b && tn_same_sizes(rotation->input, out));
    rotation->cos = match_angles(minus[0], a);
    rotation->sin = match_angles(minus[1], b);
    TN_ONLY_IF(rotation->cos && rotation->sin);
    for (int i = 0; i < 2; i++)
        if (match_angles(plus[i], a) == rotation->sin &&
            match_angles(plus[1 - i], b) == rotation->cos)
            return true;
    return false;
}

/* The x, if `var` is cat([-b, a], -1) of its halves. */
static TnVar *match_swapped_halves(const TnVar *var) {
    TnVar *const *parts = var->uses == 1 ? match_joining(var) : NULL;
    const TnNode *negation = parts ? tn_made_by(parts[0], OP_NEG) : NULL;
    TnVar *input = negation ? match_half(negation->args[TN_SELF], 1) : NULL;
    return input && match_half(parts[1], 0) == input ? input : NULL;
}

static bool match_turned_halves(const TnVar *out, Rotation *rotation) {
    TnVar *terms[2], *factors[2];
    TN_ONLY_IF(tn_match_pair(out, OP_ADD, terms));
    for (int term = 0; term < 2; term++) {
        for (int i = 0; i < 2 && tn_match_pair(terms[term], OP_MUL, factors); i++) {
            rotation->input = match_swapped_halves(factors[i]);
            if (!rotation->input || !tn_same_sizes(rotation->input, out))
                continue;
            rotation->cos = match_angles(terms[1 - term], rotation->input);
            rotation->sin = match_angles(terms[term], factors[i]);
            if (rotation->cos && rotation->sin)
                return true;
        }
    }
    return false;
}

static void fuse(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    Rotation rotation = {0};
    if (node->op == OP_CAT ? !match_turned_pairs(node->outs[0], &rotation)
                           : node->op != OP_ADD || !match_turned_halves(node->outs[0], &rotation))
        return;
    const TnOp op = node->op == OP_CAT ? OP_TENON_ROTATE_PAIRS : OP_TENON_ROTATE_HALVES;
    tn_replace(node->outs[0],
               TN_EMIT_LIKE(graph, node->outs[0], op, rotation.input, rotation.cos, rotation.sin));
}

bool tn_fuse_rotary(TnGraph *graph) {
    return tn_rewrite(graph, fuse, NULL);
}
