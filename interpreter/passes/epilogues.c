/*
 * Folds what follows a packed product into it: batch norm and other per-channel constants into its
 * weight and bias, and then a residual, a clamp and an activation, in that order. Reshapes and
 * permutes may come between, since all of these act on each element alone.
 */
#include "interpreter/passes/passes.h"

#include <math.h>
#include <string.h>

#include "interpreter/passes/patterns.h"
#include "interpreter/passes/products.h"
#include "interpreter/passes/symbols.h"

enum { MOST_VIEWS = 4 };

/* A product whose result reaches `end` through views, and goes nowhere else. */
typedef struct Chain {
    TnNode *product;
    TnNode *views[MOST_VIEWS]; /* the last one first */
    int view_count;
    TnVar *end;
} Chain;

/* `uses` is how many times the epilogue reads `end`. */
static bool find_chain(TnVar *end, uint32_t uses, const TnVar *out, Chain *chain) {
    *chain = (Chain){.end = end};
    TN_TRY(end && end->uses == uses && tn_is_float32(end) && tn_can_stand_for(end, out));
    for (TnNode *node = end->producer; node; node = node->args[0]->producer) {
        if (tn_is_product(node)) {
            chain->product = node;
            return true;
        }
        TN_TRY((node->op == OP_RESHAPE || node->op == OP_PERMUTE) && node->args[0]->uses == 1 &&
               chain->view_count < MOST_VIEWS);
        chain->views[chain->view_count++] = node;
    }
    return false;
}

static TnVar *part_of(const Chain *chain, TnEpiloguePart part) {
    return chain->product->args[tn_epilogue_index(chain->product, part)];
}

static void set_part(TnGraph *graph, const Chain *chain, TnEpiloguePart part, TnVar *var) {
    tn_set_arg(graph, chain->product, tn_epilogue_index(chain->product, part), var);
}

static bool is_unclamped(const Chain *chain) {
    return tn_is_none(part_of(chain, MINIMUM)) && tn_is_none(part_of(chain, MAXIMUM)) &&
           tn_is_none(part_of(chain, ACTIVATION));
}

static bool is_bare(const Chain *chain) {
    return is_unclamped(chain) && tn_is_none(part_of(chain, RESIDUAL));
}

/* The dimension of the chain's end that its channels have become, or -1 if there is none. */
static int channel_dim(const Chain *chain) {
    const TnTensor *from = tn_tensor_of(chain->product->outs[0]);
    int dim = chain->product->op == OP_PACKED_LINEAR ? from->rank - 1 : 1;
    for (int i = chain->view_count - 1; i >= 0 && dim >= 0; i--) {
        const TnTensor *to = tn_tensor_of(chain->views[i]->outs[0]);
        int64_t dims[TN_MAX_RANK];
        int found = -1;
        if (chain->views[i]->op == OP_RESHAPE) {
            bool stays_last = dim == from->rank - 1 && to->rank > 0 &&
                              to->sizes[to->rank - 1] == from->sizes[dim] &&
                              tn_size_is_known(chain->views[i]->outs[0], to->rank - 1);
            found = stays_last ? to->rank - 1 : -1;
        } else if (tn_permutation(chain->views[i], dims)) {
            for (found = 0; dims[found] != dim;)
                found++;
        }
        dim = found;
        from = to;
    }
    return dim;
}

/* A constant with a value for each channel. An absent one has `data` NULL. */
typedef struct Channels {
    const float *data;
    int64_t stride;
} Channels;

static double channel(Channels channels, int64_t index, double absent) {
    return channels.data ? channels.data[index * channels.stride] : absent;
}

/* `var` is None or a constant that broadcasts to `rank` dimensions and varies only along `dim`. */
static bool as_channels(const TnVar *var, int rank, int dim, int64_t count, Channels *channels) {
    *channels = (Channels){NULL, 0};
    if (tn_is_none(var))
        return true;
    TN_TRY(var->constant && tn_is_float32(var) && tn_tensor_of(var)->rank <= rank);
    const TnTensor *tensor = tn_tensor_of(var);
    for (int own = 0; own < tensor->rank; own++) {
        if (tensor->sizes[own] == 1)
            continue;
        TN_TRY(own + rank - tensor->rank == dim && tensor->sizes[own] == count);
        channels->stride = tensor->strides[own];
    }
    channels->data = tensor->data;
    return true;
}

/* y = (x - mean) * gain / sqrt(variance + epsilon) + shift, where any of them may be absent. */
typedef struct Affine {
    Channels mean, gain, variance, shift;
    double epsilon;
} Affine;

static TnVar *new_channels(TnGraph *graph, int64_t count) {
    TnVar *var = tn_shaped_var(graph, TN_FLOAT32, TN_INTS(count), false);
    return var && tn_hold_data(graph, var) ? var : NULL;
}

static bool fold_affine(TnGraph *graph, const Chain *chain, int64_t count, const Affine *affine) {
    TnNode *product = chain->product;
    TnNode *pack = tn_made_only_by(product->args[PRODUCT_PACKED], OP_PACK);
    Channels old_scale;
    Channels old_bias;
    TN_TRY(pack && is_bare(chain) && as_channels(pack->args[PACK_SCALE], 1, 0, count, &old_scale) &&
           as_channels(product->args[PRODUCT_BIAS], 1, 0, count, &old_bias));
    bool scales = affine->gain.data || affine->variance.data;
    TnVar *scale = scales ? new_channels(graph, count) : NULL;
    TnVar *bias = new_channels(graph, count);
    TN_TRY(bias);
    bool finite = true;
    for (int64_t i = 0; i < count; i++) {
        double factor =
            channel(affine->gain, i, 1) / sqrt(channel(affine->variance, i, 1) + affine->epsilon);
        double centred = channel(old_bias, i, 0) - channel(affine->mean, i, 0);
        ((float *)tn_tensor_of(bias)->data)[i] =
            (float)(centred * factor + channel(affine->shift, i, 0));
        if (scale)
            ((float *)tn_tensor_of(scale)->data)[i] = (float)(channel(old_scale, i, 1) * factor);
        finite &= fabs(factor) < 1e15;
    }
    TN_TRY(finite);
    if (scale)
        tn_set_arg(graph, pack, PACK_SCALE, scale);
    tn_set_arg(graph, product, PRODUCT_BIAS, bias);
    return true;
}

static bool fuse_batch_norm(TnGraph *graph, const TnNode *node, Chain *chain) {
    enum { INPUT, GAIN, SHIFT, MEAN, VARIANCE, EPSILON = 6 };
    TnVar *const *args = node->args;
    TN_TRY(!node->outs[1]->uses && !node->outs[2]->uses &&
           find_chain(args[INPUT], 1, node->outs[0], chain) && channel_dim(chain) == 1);
    int64_t count = tn_tensor_of(chain->end)->sizes[1];
    Affine affine;
    return as_channels(args[GAIN], 1, 0, count, &affine.gain) &&
           as_channels(args[SHIFT], 1, 0, count, &affine.shift) &&
           as_channels(args[MEAN], 1, 0, count, &affine.mean) &&
           as_channels(args[VARIANCE], 1, 0, count, &affine.variance) &&
           tn_constant_number(args[EPSILON], &affine.epsilon) &&
           fold_affine(graph, chain, count, &affine);
}

static bool fuse_per_channel(TnGraph *graph, const Chain *chain, TnOp op, const TnVar *constant) {
    const TnTensor *end = tn_tensor_of(chain->end);
    int dim = channel_dim(chain);
    Affine affine = {0};
    return dim >= 0 &&
           as_channels(constant, end->rank, dim, end->sizes[dim],
                       op == OP_MUL ? &affine.gain : &affine.shift) &&
           fold_affine(graph, chain, end->sizes[dim], &affine);
}

/* What `view` would turn into `var`. */
static TnVar *undo_view(TnGraph *graph, const TnNode *view, TnVar *var) {
    const TnVar *source = view->args[0];
    const TnTensor *shape = tn_tensor_of(source);
    if (view->op == OP_PERMUTE) {
        int64_t dims[TN_MAX_RANK];
        int64_t inverse[TN_MAX_RANK];
        if (!tn_permutation(view, dims))
            return NULL;
        for (int i = 0; i < shape->rank; i++)
            inverse[dims[i]] = i;
        return tn_emit_permute(graph, var, (TnIntList){inverse, (size_t)shape->rank});
    }
    return TN_EMIT(graph, OP_RESHAPE, var, tn_named_sizes(graph, source),
                   tn_var_like(graph, source));
}

static bool fuse_residual(TnGraph *graph, const Chain *chain, TnVar *residual) {
    TN_TRY(is_bare(chain) && tn_same_sizes(residual, chain->end));
    for (int i = 0; residual && i < chain->view_count; i++)
        residual = undo_view(graph, chain->views[i], residual);
    TN_TRY(residual);
    /* The residual may be computed later than the product was. */
    tn_move_to_cursor(graph, chain->product);
    for (int i = chain->view_count - 1; i >= 0; i--)
        tn_move_to_cursor(graph, chain->views[i]);
    set_part(graph, chain, RESIDUAL, residual);
    return true;
}

static bool fuse_clamp(TnGraph *graph, const Chain *chain, const TnVar *low, const TnVar *high) {
    const TnVar *bounds[] = {low, high};
    const TnEpiloguePart parts[] = {MINIMUM, MAXIMUM};
    TnVar *limits[2] = {NULL, NULL};
    /* The epilogue raises to the minimum first, and then lowers to the maximum. */
    TN_TRY(low && tn_is_none(part_of(chain, ACTIVATION)) && tn_is_none(part_of(chain, MAXIMUM)) &&
           (tn_is_none(low) || tn_is_none(part_of(chain, MINIMUM))));
    for (int i = 0; i < 2; i++) {
        double bound;
        if (bounds[i] && !tn_is_none(bounds[i]))
            TN_TRY(tn_constant_number(bounds[i], &bound) && !isnan(bound) &&
                   (limits[i] = tn_float_var(graph, bound)));
    }
    for (int i = 0; i < 2; i++)
        if (limits[i])
            set_part(graph, chain, parts[i], limits[i]);
    return true;
}

static bool fuse_activation(TnGraph *graph, const Chain *chain, const char *name) {
    TN_TRY(name && tn_is_none(part_of(chain, ACTIVATION)));
    TnVar *activation = tn_constant_var(graph, tn_box_string(name));
    TN_TRY(activation);
    set_part(graph, chain, ACTIVATION, activation);
    return true;
}

/* Whether `var` is min(max(x + 3, 0), 6), with nothing else using its steps. */
static bool is_hard_gate(const TnVar *var, const TnVar *x) {
    double low = NAN;
    double high = NAN;
    while (var->uses == 1 && (tn_made_by(var, OP_CLAMP) || tn_made_by(var, OP_HARDTANH))) {
        TnVar *const *args = var->producer->args;
        TN_TRY(tn_is_none(args[1]) || (isnan(low) && tn_constant_number(args[1], &low)));
        TN_TRY(tn_is_none(args[2]) || (isnan(high) && tn_constant_number(args[2], &high)));
        var = args[0];
    }
    double offset;
    return low == 0 && high == 6 && var->uses == 1 && tn_match_offset(var, &offset) == x &&
           offset == 3;
}

/* x * gate(x) / 6. */
static bool fuse_hardswish(TnGraph *graph, const TnNode *node, Chain *chain) {
    double sixth;
    const TnVar *gated = tn_match_scaling(node->outs[0], &sixth);
    TnVar *factors[2];
    TN_TRY(gated && (float)sixth == 1.0F / 6 && gated->uses == 1 &&
           tn_match_pair(gated, OP_MUL, factors));
    for (int i = 0; i < 2; i++)
        if (is_hard_gate(factors[1 - i], factors[i]))
            return find_chain(factors[i], 2, node->outs[0], chain) &&
                   fuse_activation(graph, chain, "hardswish");
    return false;
}

static bool fuse_pair(TnGraph *graph, const TnNode *node, Chain *chain) {
    TnVar *operands[2];
    TN_TRY(tn_match_pair(node->outs[0], node->op, operands));
    for (int i = 0; i < 2; i++) {
        TnVar *other = operands[1 - i];
        if (find_chain(operands[i], 1, node->outs[0], chain) &&
            (fuse_per_channel(graph, chain, node->op, other) ||
             (node->op == OP_ADD && fuse_residual(graph, chain, other))))
            return true;
    }
    return false;
}

static const char *gelu_name(const TnVar *approximation) {
    const char *name = approximation->value.string;
    return strcmp(name, "none") == 0 ? "gelu" : strcmp(name, "tanh") == 0 ? "gelu_tanh" : NULL;
}

static bool fuse_unary(TnGraph *graph, const TnNode *node, Chain *chain) {
    TnVar *const *args = node->args;
    TN_TRY(find_chain(args[0], 1, node->outs[0], chain));
    switch (node->op) {
    case OP_RELU: return fuse_clamp(graph, chain, tn_float_var(graph, 0), NULL);
    case OP_CLAMP:
    case OP_HARDTANH: return fuse_clamp(graph, chain, args[1], args[2]);
    case OP_GELU: return fuse_activation(graph, chain, gelu_name(args[1]));
    case OP_SILU: return fuse_activation(graph, chain, "silu");
    case OP_SIGMOID: return fuse_activation(graph, chain, "sigmoid");
    case OP_TANH: return fuse_activation(graph, chain, "tanh");
    default: return false;
    }
}

static bool fuse_node(TnGraph *graph, const TnNode *node, Chain *chain) {
    if (node->op == OP_BATCH_NORM)
        return fuse_batch_norm(graph, node, chain);
    if (fuse_hardswish(graph, node, chain))
        return true;
    if (node->op == OP_ADD || node->op == OP_MUL)
        return fuse_pair(graph, node, chain);
    return fuse_unary(graph, node, chain);
}

static void fuse(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    Chain chain;
    if (node->traits & TN_MAY_REUSE && fuse_node(graph, node, &chain))
        tn_replace(node->outs[0], chain.end);
}

bool tn_fuse_epilogues(TnGraph *graph) {
    return tn_rewrite(graph, fuse, NULL);
}
