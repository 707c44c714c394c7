/*
 * Folds what follows a packed product into it: batch norm and other per-channel constants into its
 * weight and bias, and then a residual, a clamp and an activation, in that order. Reshapes and
 * permutes may come between, since all of these act on each element alone.
 */
#include "graph/passes/passes.h"

#include <math.h>
#include <string.h>

#include "graph/passes/patterns.h"
#include "graph/passes/tails.h"
#include "graph/products.h"
#include "graph/symbols.h"

typedef TnTail Tail;

/* `uses` is how many times the epilogue reads `end`. */
static bool find_tail(TnVar *end, uint32_t uses, const TnVar *out, Tail *tail) {
    return tn_is_float32(end) && tn_can_stand_for(end, out) && tn_find_tail(end, uses, tail);
}

static TnVar *part_of(const Tail *tail, TnProductPart part) {
    return *tn_product_part(tail->product, part);
}

static void set_part(TnGraph *graph, const Tail *tail, TnProductPart part, TnVar *var) {
    tn_set_input(graph, tn_product_part(tail->product, part), var);
}

static bool is_unclamped(const Tail *tail) {
    return tn_is_none(part_of(tail, MINIMUM)) && tn_is_none(part_of(tail, MAXIMUM)) &&
           tn_is_none(part_of(tail, ACTIVATION));
}

static bool is_bare(const Tail *tail) {
    return is_unclamped(tail) && tn_is_none(part_of(tail, RESIDUAL));
}

/* The dimension of the tail's end that its channels have become, or -1 if there is none. */
static int channel_dim(const Tail *tail) {
    const TnTensor *from = tn_tensor_of(tail->product->outs[0]);
    int dim = tn_is_linear(tail->product) ? from->rank - 1 : 1;
    for (int i = tail->view_count - 1; i >= 0 && dim >= 0; i--) {
        const TnTensor *to = tn_tensor_of(tail->views[i]->outs[0]);
        int64_t dims[TN_MAX_RANK];
        int found = -1;
        if (tail->views[i]->op == OP_VIEW_COPY) {
            bool stays_last = dim == from->rank - 1 && to->rank > 0 &&
                              to->sizes[to->rank - 1] == from->sizes[dim] &&
                              tn_size_is_known(tail->views[i]->outs[0], to->rank - 1);
            found = stays_last ? to->rank - 1 : -1;
        } else if (tn_permutation(tail->views[i], dims)) {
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
    TN_ONLY_IF(var->constant && tn_is_float32(var) && tn_tensor_of(var)->rank <= rank);
    const TnTensor *tensor = tn_tensor_of(var);
    for (int own = 0; own < tensor->rank; own++) {
        if (tensor->sizes[own] == 1)
            continue;
        TN_ONLY_IF(own + rank - tensor->rank == dim && tensor->sizes[own] == count);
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

static bool fold_affine(TnGraph *graph, const Tail *tail, int64_t count, const Affine *affine) {
    TnNode *pack = tn_made_only_by(part_of(tail, PACKED), OP_TENON_PACK_WEIGHT);
    Channels old_scale = {0};
    Channels old_bias;
    const bool scales = affine->gain.data || affine->variance.data;
    const bool rounds =
        tn_is_quantized_product(tail->product) && part_of(tail, SUM_QPARAMS)->value.floats.count;
    TN_ONLY_IF(
        pack && is_bare(tail) && !rounds &&
        (!scales || as_channels(pack->args[TENON_PACK_WEIGHT_SCALE], 1, 0, count, &old_scale)) &&
        as_channels(part_of(tail, BIAS), 1, 0, count, &old_bias));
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
    TN_ONLY_IF(finite);
    if (scale)
        tn_set_input(graph, &pack->args[TENON_PACK_WEIGHT_SCALE], scale);
    set_part(graph, tail, BIAS, bias);
    return true;
}

static bool fuse_batch_norm(TnGraph *graph, const TnNode *node, Tail *tail) {
    enum {
        GAIN = NATIVE_BATCH_NORM_LEGIT_NO_TRAINING_WEIGHT,
        SHIFT = NATIVE_BATCH_NORM_LEGIT_NO_TRAINING_BIAS,
        MEAN = NATIVE_BATCH_NORM_LEGIT_NO_TRAINING_RUNNING_MEAN,
        VARIANCE = NATIVE_BATCH_NORM_LEGIT_NO_TRAINING_RUNNING_VAR,
        EPSILON = NATIVE_BATCH_NORM_LEGIT_NO_TRAINING_EPS
    };
    TnVar *const *args = node->args;
    TN_ONLY_IF(!node->outs[1]->uses && !node->outs[2]->uses &&
               find_tail(args[TN_SELF], 1, node->outs[0], tail) && channel_dim(tail) == 1);
    int64_t count = tn_tensor_of(tail->end)->sizes[1];
    Affine affine;
    return as_channels(args[GAIN], 1, 0, count, &affine.gain) &&
           as_channels(args[SHIFT], 1, 0, count, &affine.shift) &&
           as_channels(args[MEAN], 1, 0, count, &affine.mean) &&
           as_channels(args[VARIANCE], 1, 0, count, &affine.variance) &&
           tn_constant_number(args[EPSILON], &affine.epsilon) &&
           fold_affine(graph, tail, count, &affine);
}

static bool fuse_per_channel(TnGraph *graph, const Tail *tail, TnOp op, const TnVar *constant) {
    const TnTensor *end = tn_tensor_of(tail->end);
    int dim = channel_dim(tail);
    Affine affine = {0};
    return dim >= 0 &&
           as_channels(constant, end->rank, dim, end->sizes[dim],
                       op == OP_MUL ? &affine.gain : &affine.shift) &&
           fold_affine(graph, tail, end->sizes[dim], &affine);
}

/* What `view` would turn into `var`. */
static TnVar *undo_view(TnGraph *graph, const TnNode *view, TnVar *var) {
    const TnVar *source = view->args[TN_SELF];
    const TnTensor *shape = tn_tensor_of(source);
    if (view->op == OP_PERMUTE_COPY) {
        int64_t dims[TN_MAX_RANK];
        int64_t inverse[TN_MAX_RANK];
        if (!tn_permutation(view, dims))
            return NULL;
        for (int i = 0; i < shape->rank; i++)
            inverse[dims[i]] = i;
        return tn_emit_permute(graph, var, (TnIntList){inverse, (size_t)shape->rank});
    }
    return TN_EMIT_LIKE(graph, source, OP_VIEW_COPY, var, tn_named_sizes(graph, source));
}

static bool fuse_residual(TnGraph *graph, const Tail *tail, TnVar *residual) {
    TN_ONLY_IF(is_bare(tail) && tn_same_sizes(residual, tail->end));
    for (int i = 0; residual && i < tail->view_count; i++)
        residual = undo_view(graph, tail->views[i], residual);
    TN_ONLY_IF(residual);
    /* The residual may be computed later than the product was. */
    tn_move_to_cursor(graph, tail->product);
    for (int i = tail->view_count - 1; i >= 0; i--)
        tn_move_to_cursor(graph, tail->views[i]);
    set_part(graph, tail, RESIDUAL, residual);
    return true;
}

static bool fuse_clamp(TnGraph *graph, const Tail *tail, const TnVar *low, const TnVar *high) {
    const TnVar *bounds[] = {low, high};
    const TnProductPart parts[] = {MINIMUM, MAXIMUM};
    TnVar *limits[2] = {NULL, NULL};
    /* The epilogue raises to the minimum first, and then lowers to the maximum. */
    TN_ONLY_IF(low && tn_is_none(part_of(tail, ACTIVATION)) && tn_is_none(part_of(tail, MAXIMUM)) &&
               (tn_is_none(low) || tn_is_none(part_of(tail, MINIMUM))));
    for (int i = 0; i < 2; i++) {
        double bound;
        if (bounds[i] && !tn_is_none(bounds[i]))
            TN_ONLY_IF(tn_constant_number(bounds[i], &bound) && !isnan(bound) &&
                       (limits[i] = tn_float_var(graph, bound)));
    }
    for (int i = 0; i < 2; i++)
        if (limits[i])
            set_part(graph, tail, parts[i], limits[i]);
    return true;
}

static bool fuse_activation(TnGraph *graph, const Tail *tail, const char *name) {
    TN_ONLY_IF(name && tn_is_none(part_of(tail, ACTIVATION)));
    TnVar *activation = tn_constant_var(graph, tn_box_string(name));
    TN_TRY(activation);
    set_part(graph, tail, ACTIVATION, activation);
    return true;
}

/* Whether `var` is min(max(x + 3, 0), 6), with nothing else using its steps. */
static bool is_hard_gate(const TnVar *var, const TnVar *x) {
    double low = NAN;
    double high = NAN;
    while (var->uses == 1 && (tn_made_by(var, OP_CLAMP) || tn_made_by(var, OP_HARDTANH))) {
        TnVar *const *args = var->producer->args;
        TN_ONLY_IF(tn_is_none(args[CLAMP_MIN]) ||
                   (isnan(low) && tn_constant_number(args[CLAMP_MIN], &low)));
        TN_ONLY_IF(tn_is_none(args[CLAMP_MAX]) ||
                   (isnan(high) && tn_constant_number(args[CLAMP_MAX], &high)));
        var = args[TN_SELF];
    }
    double offset;
    return low == 0 && high == 6 && var->uses == 1 && tn_match_offset(var, &offset) == x &&
           offset == 3;
}

/* x * gate(x) / 6. */
static bool fuse_hardswish(TnGraph *graph, const TnNode *node, Tail *tail) {
    double sixth;
    const TnVar *gated = tn_match_scaling(node->outs[0], &sixth);
    TnVar *factors[2];
    TN_ONLY_IF(gated && (float)sixth == 1.0F / 6 && gated->uses == 1 &&
               tn_match_pair(gated, OP_MUL, factors));
    for (int i = 0; i < 2; i++)
        if (is_hard_gate(factors[1 - i], factors[i]))
            return find_tail(factors[i], 2, node->outs[0], tail) &&
                   fuse_activation(graph, tail, "hardswish");
    return false;
}

static bool fuse_pair(TnGraph *graph, const TnNode *node, Tail *tail) {
    TnVar *operands[2];
    TN_ONLY_IF(tn_match_pair(node->outs[0], node->op, operands));
    for (int i = 0; i < 2; i++) {
        TnVar *other = operands[1 - i];
        if (find_tail(operands[i], 1, node->outs[0], tail) &&
            (fuse_per_channel(graph, tail, node->op, other) ||
             (node->op == OP_ADD && fuse_residual(graph, tail, other))))
            return true;
    }
    return false;
}

static const char *gelu_name(const TnVar *approximation) {
    const char *name = approximation->value.string;
    return strcmp(name, "none") == 0 ? "gelu" : strcmp(name, "tanh") == 0 ? "gelu_tanh" : NULL;
}

static bool fuse_unary(TnGraph *graph, const TnNode *node, Tail *tail) {
    TnVar *const *args = node->args;
    TN_ONLY_IF(find_tail(args[TN_SELF], 1, node->outs[0], tail));
    switch (node->op) {
    case OP_RELU: return fuse_clamp(graph, tail, tn_float_var(graph, 0), NULL);
    case OP_CLAMP:
    case OP_HARDTANH: return fuse_clamp(graph, tail, args[CLAMP_MIN], args[CLAMP_MAX]);
    case OP_GELU: return fuse_activation(graph, tail, gelu_name(args[GELU_APPROXIMATE]));
    case OP_SILU: return fuse_activation(graph, tail, "silu");
    case OP_SIGMOID: return fuse_activation(graph, tail, "sigmoid");
    case OP_TANH: return fuse_activation(graph, tail, "tanh");
    default: return false;
    }
}

static bool fuse_node(TnGraph *graph, const TnNode *node, Tail *tail) {
    if (node->op == OP_NATIVE_BATCH_NORM_LEGIT_NO_TRAINING)
        return fuse_batch_norm(graph, node, tail);
    if (fuse_hardswish(graph, node, tail))
        return true;
    if (node->op == OP_ADD || node->op == OP_MUL)
        return fuse_pair(graph, node, tail);
    return fuse_unary(graph, node, tail);
}

static void fuse(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    Tail tail;
    if (node->op != OP_NONE && node->traits & TN_OP_IN_PLACE && fuse_node(graph, node, &tail))
        tn_replace(node->outs[0], tail.end);
}

bool tn_fuse_epilogues(TnGraph *graph) {
    return tn_rewrite(graph, fuse, NULL);
}
