/* Computes once what a model computes twice, such as each layer's mask. */
#include "graph/passes/passes.h"

#include <string.h>

#include "graph/passes/patterns.h"

/* Open addressing, never more than half full. */
typedef struct Table {
    TnNode **nodes;
    size_t mask;
} Table;

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

static uint64_t hash_input(const TnVar *var) {
    if (!var->constant)
        return (uintptr_t)var;
    if (tn_is_tensor(var))
        return (uintptr_t)tn_tensor_of(var)->data;
    uint64_t hash = var->value.tag == TN_TAG_INT ? (uint64_t)var->value.integer : 0;
    for (size_t i = 0; var->value.tag == TN_TAG_INT_LIST && i < var->value.ints.count; i++)
        hash = mix(hash, (uint64_t)var->value.ints.items[i]);
    return var->value.tag == TN_TAG_FLOAT ? (uint64_t)var->value.integer : hash;
}

static bool same_constant(const TnValue *a, const TnValue *b) {
    TN_ONLY_IF(a->tag == b->tag);
    switch (a->tag) {
    case TN_TAG_NONE: return true;
    case TN_TAG_BOOL: return a->boolean == b->boolean;
    case TN_TAG_INT:
    case TN_TAG_FLOAT: return a->integer == b->integer; /* by bits, so that -0 is not 0 */
    case TN_TAG_STRING: return strcmp(a->string, b->string) == 0;
    case TN_TAG_TENSOR:
        return a->tensor->data == b->tensor->data && a->tensor->dtype == b->tensor->dtype &&
               tn_same_layout(a->tensor, b->tensor);
    case TN_TAG_INT_LIST:
        return a->ints.count == b->ints.count &&
               (!a->ints.count ||
                memcmp(a->ints.items, b->ints.items, a->ints.count * sizeof(int64_t)) == 0);
    default: return false;
    }
}

static bool same_item(const TnVar *a, const TnVar *b) {
    return a == b || (a->constant && b->constant && same_constant(&a->value, &b->value));
}

static bool same_arg(const TnVar *a, const TnVar *b) {
    if (!a->items || !b->items)
        return same_item(a, b);
    TN_ONLY_IF(tn_item_count(a) == tn_item_count(b));
    for (size_t i = 0; i < tn_item_count(a); i++)
        TN_ONLY_IF(same_item(a->items[i], b->items[i]));
    return true;
}

static bool is_twin(const TnNode *earlier, const TnNode *node) {
    const TnSchema *schema = node->kernel->schema;
    TN_ONLY_IF(earlier->kernel == node->kernel && earlier->op == node->op &&
               earlier->region == node->region && earlier->out_count == node->out_count);
    for (int i = 0; i < schema->arg_count - schema->out_count; i++)
        TN_ONLY_IF(same_arg(earlier->args[i], node->args[i]));
    /* The outs count too: a cast takes its dtype from there, and a copy its strides. */
    for (uint32_t i = 0; i < node->out_count; i++) {
        const TnVar *out = node->outs[i];
        TN_ONLY_IF(!tn_is_tensor(out) ||
                   (tn_can_stand_for(earlier->outs[i], out) &&
                    tn_same_layout(tn_tensor_of(earlier->outs[i]), tn_tensor_of(out))));
    }
    return true;
}

/* No node in the table is ever dropped: a twin's inputs stay in use through the one kept. */
static void merge(TnGraph *graph, TnNode *node, void *state) {
    (void)graph;
    const Table *table = state;
    if (!tn_is_pure(node))
        return;
    uint64_t hash = (uintptr_t)node->kernel;
    TN_FOR_EACH_INPUT(input, node) {
        hash = mix(hash, hash_input(*input));
    }
    size_t place = (size_t)hash & table->mask;
    while (table->nodes[place] && !is_twin(table->nodes[place], node))
        place = (place + 1) & table->mask;
    if (!table->nodes[place]) {
        table->nodes[place] = node;
        return;
    }
    for (uint32_t i = 0; i < node->out_count; i++)
        tn_replace(node->outs[i], table->nodes[place]->outs[i]);
}

bool tn_merge_duplicates(TnGraph *graph) {
    size_t count = tn_number_nodes(graph);
    size_t size = 1;
    while (size <= 2 * count)
        size *= 2;
    Table table = {tn_graph_take(graph, size, sizeof(TnNode *)), size - 1};
    return table.nodes && tn_rewrite(graph, merge, &table);
}
