/* Has the inputs of a `cat` written where the `cat` would copy them to. */
#include "graph/memory/layout.h"

#include <string.h>

#include "graph/builder.h"
#include "graph/products.h"
#include "graph/views.h"

/* Elements that must lie side by side in a part, for its producer to lose nothing by the gaps. */
enum { SHORTEST_RUN = 16 };

static int joined_dim(const TnNode *cat) {
    int rank = tn_tensor_of(cat->outs[0])->rank;
    return (int)(cat->args[CAT_DIM]->value.integer + rank) % rank;
}

/* Whether all is static, of one dtype, and adds up. */
static bool is_plain_concatenation(const TnNode *node) {
    TN_ONLY_IF(node->op == OP_CAT && node->args[CAT_DIM]->constant && !node->outs[0]->dynamic);
    TnTensor rest = *tn_tensor_of(node->outs[0]);
    int64_t given = node->args[CAT_DIM]->value.integer;
    TN_ONLY_IF(given >= -rest.rank && given < rest.rank && tn_numel(&rest) > 0);
    int dim = joined_dim(node);
    int64_t left = rest.sizes[dim];
    for (size_t i = 0; i < tn_item_count(node->args[CAT_TENSORS]); i++) {
        const TnVar *item = node->args[CAT_TENSORS]->items[i];
        const TnTensor *part = tn_tensor_of(item);
        rest.sizes[dim] = part->sizes[dim];
        TN_ONLY_IF(!item->dynamic && part->dtype == rest.dtype &&
                   tn_has_sizes(part, tn_sizes(&rest)) && part->sizes[dim] <= left);
        left -= part->sizes[dim];
    }
    return left == 0;
}

static bool minds_no_gaps(const TnNode *node) {
    return node->kernel->flags & TN_KERNEL_STRIDED &&
           (tn_is_product(node) || node->op == OP_CONVOLUTION || node->traits & TN_OP_KEEPS_LAYOUT);
}

void tn_find_parts(TnGraph *graph) {
    TN_FOR_EACH_NODE(node, graph) {
        if (!is_plain_concatenation(node))
            continue;
        int64_t start = 0;
        for (size_t i = 0; i < tn_item_count(node->args[CAT_TENSORS]); i++) {
            TnVar *item = node->args[CAT_TENSORS]->items[i];
            if (!item->whole && item->producer && minds_no_gaps(item->producer)) {
                item->whole = node;
                item->start = start;
            }
            start += tn_tensor_of(item)->sizes[joined_dim(node)];
        }
    }
    TN_FOR_EACH_NODE(node, graph) {
        TN_FOR_EACH_INPUT(input, node) {
            if (!minds_no_gaps(node))
                (*input)->whole = NULL;
        }
    }
}

static void place_at(TnVar *var, const TnNode *cat, int64_t start) {
    const TnVar *whole = cat->outs[0];
    const TnTensor *layout = tn_tensor_of(whole);
    memcpy(tn_tensor_of(var)->strides, layout->strides, sizeof layout->strides);
    var->buffer = whole->buffer;
    var->offset = (size_t)(start * layout->strides[joined_dim(cat)]) * tn_dtype_size(layout->dtype);
    var->contiguous = tn_is_contiguous(tn_tensor_of(var));
}

bool tn_place_part(TnGraph *graph, TnVar *var) {
    const TnNode *cat = var->whole;
    TN_ONLY_IF(cat);
    var->whole = NULL;
    /* Parts interleave, so a call that read one and wrote another would be staged. */
    TN_FOR_EACH_INPUT(input, var->producer) {
        TN_ONLY_IF(!(*input)->buffer || (*input)->buffer != cat->outs[0]->buffer);
    }
    const TnTensor *part = tn_tensor_of(var);
    TnTensor wanted = *tn_tensor_of(cat->outs[0]);
    uint8_t order[TN_MAX_RANK];
    tn_tensor_dim_order(part, order);
    tn_tensor_set_dim_order(&wanted, order);
    int dim = joined_dim(cat);
    TN_ONLY_IF(part->sizes[dim] * part->strides[dim] >= SHORTEST_RUN);
    if (!cat->outs[0]->buffer) {
        *tn_tensor_of(cat->outs[0]) = wanted;
        TN_TRY(tn_own_buffer(graph, cat->outs[0]));
    }
    TN_ONLY_IF(tn_same_layout(tn_tensor_of(cat->outs[0]), &wanted));
    var->whole = cat;
    place_at(var, cat, var->start);
    return true;
}

bool tn_complete_concatenation(TnGraph *graph, TnNode *cat) {
    int64_t start = 0;
    for (size_t i = 0; i < tn_item_count(cat->args[CAT_TENSORS]); i++) {
        TnVar *item = cat->args[CAT_TENSORS]->items[i];
        if (item->whole != cat || item->start != start) {
            TnVar *copy = tn_emit_copy(graph, item, tn_var_like(graph, item));
            TN_TRY(copy);
            place_at(copy, cat, start);
        }
        start += tn_tensor_of(item)->sizes[joined_dim(cat)];
    }
    cat->outs[0]->whole = NULL;
    cat->is_view = true;
    return true;
}
