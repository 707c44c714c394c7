/* Changes and drops nodes, and keeps count of each variable's uses meanwhile. */
#include "graph/rewrite.h"

#include "graph/symbols.h"

/* The node keeps its own links, so that a walk that stands on it can go on. */
static void unlink_node(TnNode *node) {
    node->previous->next = node->next;
    node->next->previous = node->previous;
}

void tn_move_to_cursor(TnGraph *graph, TnNode *node) {
    unlink_node(node);
    tn_link_before(node, graph->cursor);
}

static void let_go(TnGraph *graph, TnVar *var) {
    if (var->held && --var->held->users == 0)
        tn_free_held(graph, var->held);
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

void tn_set_input(TnGraph *graph, TnVar **input, TnVar *var) {
    TnVar *old = *input;
    *input = var;
    var->uses++;
    if (!graph->is_laid_out)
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
        *list = (TnVar){.value = boxed, .constant = true, .uses = UINT32_MAX / 2};
}

void tn_follow_replacements(TnNode *node) {
    TN_FOR_EACH_INPUT(input, node) {
        follow_replacement(input);
    }
}

static void bring_up_to_date(TnGraph *graph, TnNode *node) {
    tn_follow_replacements(node);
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
    TN_FOR_EACH_RESULT(result, graph) {
        follow_replacement(result);
    }
    /* A rule that gave up may have left nodes behind. */
    TN_FOR_EACH_NODE(node, graph) {
        if (is_dead(node))
            drop_node(graph, node);
    }
    return true;
}
