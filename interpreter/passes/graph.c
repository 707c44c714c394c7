/* Adds, changes and drops nodes, and keeps count of each variable's uses meanwhile. */
#include "interpreter/passes/graph.h"

#include "interpreter/passes/symbols.h"

TnVar **tn_next_input(const TnNode *node, TnInputCursor *cursor) {
    const TnSchema *schema = node->kernel->schema;
    while (cursor->arg < (size_t)(schema->arg_count - schema->out_count)) {
        TnVar **arg = &node->args[cursor->arg];
        if (!(*arg)->items) {
            cursor->arg++;
            return arg;
        }
        if (cursor->item < tn_item_count(*arg))
            return &(*arg)->items[cursor->item++];
        *cursor = (TnInputCursor){cursor->arg + 1, 0};
    }
    return NULL;
}

uint32_t tn_number_nodes(TnGraph *graph) {
    uint32_t count = 0;
    TN_FOR_EACH_NODE(node, graph) {
        node->order = ++count;
    }
    return count;
}

bool tn_is_pure(const TnNode *node) {
    return node->op != OP_USERS && !(node->kernel->schema->flags & TN_OP_RANDOM);
}

static void link_before(TnNode *node, TnNode *next) {
    node->next = next;
    node->previous = next->previous;
    node->previous->next = next->previous = node;
}

/* The node keeps its own links, so that a walk that stands on it can go on. */
static void unlink_node(TnNode *node) {
    node->previous->next = node->next;
    node->next->previous = node->previous;
}

void tn_move_to_cursor(TnGraph *graph, TnNode *node) {
    unlink_node(node);
    link_before(node, graph->cursor);
}

static void free_held(TnGraph *graph, TnHeld *held) {
    if (held->memory)
        graph->program->budget.spent -= held->size;
    tn_release(graph->ctx->allocator, held->memory);
    held->memory = NULL;
}

static void let_go(TnGraph *graph, TnVar *var) {
    if (var->held && --var->held->users == 0)
        free_held(graph, var->held);
    var->held = NULL;
}

static bool is_dead(const TnNode *node) {
    for (uint32_t i = 0; i < node->out_count; i++)
        if (node->outs[i]->uses && node->outs[i]->producer == node)
            return false;
    return tn_is_pure(node);
}

/* Takes one use away. Returns the producer if that was the last thing to need it. */
static TnNode *drop_use(TnGraph *graph, TnVar *var) {
    if (--var->uses)
        return NULL;
    let_go(graph, var);
    return var->producer && is_dead(var->producer) ? var->producer : NULL;
}

/* Drops a dead node, and then those that only it used. */
static void drop_node(TnGraph *graph, TnNode *first) {
    for (TnNode *pending = first; pending;) {
        TnNode *node = pending;
        pending = node->next_dead;
        unlink_node(node);
        for (uint32_t i = 0; i < node->out_count; i++)
            if (!node->outs[i]->uses)
                let_go(graph, node->outs[i]);
        TN_FOR_EACH_INPUT(input, node) {
            TnNode *dead = drop_use(graph, *input);
            if (dead) {
                dead->next_dead = pending;
                pending = dead;
            }
        }
    }
}

bool tn_box_args(TnGraph *graph, TnVar *const *vars, size_t count, TnValue *args) {
    for (size_t i = 0; i < count; i++) {
        const TnVar *var = vars[i];
        args[i] = var->value;
        if (!var->items)
            continue;
        size_t length = tn_item_count(var);
        if (var->value.tag == TN_TAG_INT_LIST) {
            int64_t *ints = tn_slab_take(graph->ctx, &graph->slab, length, sizeof *ints);
            for (size_t item = 0; ints && item < length; item++)
                ints[item] = var->items[item]->value.integer;
            args[i].ints.items = ints;
        } else {
            TnTensor **tensors = tn_slab_take(graph->ctx, &graph->slab, length, sizeof(TnTensor *));
            for (size_t item = 0; tensors && item < length; item++)
                tensors[item] = tn_optional_tensor(&var->items[item]->value);
            args[i].tensors.items = tensors;
        }
    }
    return tn_ok(graph->ctx);
}

static bool adopt_outs(TnGraph *graph, TnNode *node) {
    const TnSchema *schema = node->kernel->schema;
    TnVar **outs = node->args + schema->arg_count - schema->out_count;
    size_t room = 1;
    for (size_t i = 0; i < schema->arg_count; i++)
        room += (schema->args[i].flags & TN_ARG_IN_PLACE) != 0;
    for (size_t i = 0; i < schema->out_count; i++)
        room += outs[i]->items ? tn_item_count(outs[i]) : 1;
    node->outs = tn_slab_take(graph->ctx, &graph->slab, room, sizeof(TnVar *));
    TN_TRY(node->outs);
    for (size_t i = 0; i < schema->out_count; i++) {
        size_t count = outs[i]->items ? tn_item_count(outs[i]) : 1;
        for (size_t item = 0; item < count; item++)
            tn_add_result(node, outs[i]->items ? outs[i]->items[item] : outs[i]);
    }
    return true;
}

void tn_add_result(TnNode *node, TnVar *var) {
    node->outs[node->out_count++] = var;
    var->producer = node;
}

/* The kernel that will serve these arguments says whose operator it is. Refused ones give NULL. */
static const TnKernel *serving_kernel(TnGraph *graph, const TnKernel *kernel, TnVar *const *vars) {
    TnValue args[TN_MAX_ARGS];
    if (!tn_box_args(graph, vars, kernel->schema->arg_count, args))
        return NULL;
    kernel = tn_select_kernel(graph->ctx, kernel, args, kernel->schema->arg_count);
    tn_context_clear(graph->ctx);
    return kernel;
}

TnNode *tn_add_node(TnGraph *graph, const TnKernel *kernel, TnVar *const *args) {
    size_t count = kernel->schema->arg_count;
    for (size_t i = 0; i < count; i++)
        if (!args[i])
            return NULL;
    kernel = serving_kernel(graph, kernel, args);
    TnNode *node = kernel ? tn_slab_take(graph->ctx, &graph->slab, 1, sizeof *node) : NULL;
    if (!node)
        return NULL;
    node->kernel = kernel;
    node->args = tn_slab_copy(graph->ctx, &graph->slab, args, count, sizeof(TnVar *));
    if (!node->args || !adopt_outs(graph, node))
        return NULL;
    if (kernel->source == graph->builtin_source)
        node->op = tn_op_named(kernel->schema->name, &node->traits);
    TN_FOR_EACH_INPUT(input, node) {
        (*input)->uses++;
    }
    link_before(node, graph->cursor);
    return node;
}

const TnKernel *tn_find_kernel(const TnGraph *graph, TnOp op, TnDtype dtype) {
    const TnKernel *kernel = tn_registry_find(graph->program->registry, tn_op_name(op));
    return kernel && tn_dtype_in(dtype, tn_kernel_dtypes(kernel)) ? kernel : NULL;
}

TnVar *tn_emit(TnGraph *graph, TnOp op, TnVar *const *args, size_t count) {
    const TnKernel *kernel = tn_registry_find(graph->program->registry, tn_op_name(op));
    TnNode *node =
        kernel && kernel->schema->arg_count == count ? tn_add_node(graph, kernel, args) : NULL;
    if (!node)
        return NULL;
    tn_learn_sizes(node);
    const TnVar *key = args[kernel->schema->key];
    graph->needed[op] |= TN_ONLY(tn_tensor_of(key->items ? key->items[0] : key)->dtype);
    return args[count - 1];
}

void tn_set_arg(TnGraph *graph, TnNode *node, size_t index, TnVar *var) {
    TnVar *old = node->args[index];
    node->args[index] = var;
    var->uses++;
    drop_node(graph, drop_use(graph, old));
}

void tn_replace(TnVar *var, TnVar *with) {
    if (!with)
        return;
    tn_share_sizes(var, with);
    var->replacement = with;
    with->uses += var->uses;
    var->uses = 0;
}

static void follow_replacement(TnVar **var) {
    while ((*var)->replacement)
        *var = (*var)->replacement;
}

/* A list of ints becomes constant once all its items are. Its uses were never counted. */
static void settle_list(TnGraph *graph, TnVar *list) {
    if (list->constant || list->value.tag != TN_TAG_INT_LIST)
        return;
    for (size_t i = 0; i < list->value.ints.count; i++)
        if (!list->items[i]->constant || list->items[i]->value.tag != TN_TAG_INT)
            return;
    TnValue boxed;
    if (tn_box_args(graph, &list, 1, &boxed))
        *list =
            (TnVar){.value = boxed, .constant = true, .uses = UINT32_MAX / 2, .slot = TN_NO_SLOT};
}

static void bring_up_to_date(TnGraph *graph, TnNode *node) {
    TN_FOR_EACH_INPUT(input, node) {
        follow_replacement(input);
    }
    for (size_t i = 0; i < node->kernel->schema->arg_count; i++)
        settle_list(graph, node->args[i]);
    tn_learn_sizes(node);
}

bool tn_rewrite(TnGraph *graph, TnRule *rule, void *state) {
    TN_FOR_EACH_NODE(node, graph) {
        graph->cursor = node;
        bring_up_to_date(graph, node);
        TN_TRY(tn_ok(graph->ctx));
        if (!is_dead(node))
            rule(graph, node, state);
        TN_TRY(tn_ok(graph->ctx));
        if (is_dead(node))
            drop_node(graph, node);
    }
    graph->cursor = &graph->nodes;
    for (size_t i = 0; i < graph->result_count; i++)
        follow_replacement(&graph->results[i]);
    /* A rule that gave up may have left nodes behind. */
    TN_FOR_EACH_NODE(node, graph) {
        if (is_dead(node))
            drop_node(graph, node);
    }
    return true;
}

void tn_graph_release(TnGraph *graph) {
    for (TnHeld *held = graph->held; held; held = held->next)
        free_held(graph, held);
    tn_slab_release(&graph->slab, graph->ctx->allocator);
}
