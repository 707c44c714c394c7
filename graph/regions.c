/* Opens and closes regions, and finds what they capture. The list's head stands in the open one. */
#include "graph/builder.h"

typedef struct TnCapture {
    TnVar *outer;
    TnVar *parameter;
    struct TnCapture *next;
} TnCapture;

/* With a schema, a border's inputs can be walked as a call's are. */
static const TnSchema border_schema = {.arg_count = 3, .out_count = 1};
static const TnKernel border = {&border_schema};

static TnVar *capture_from_parent(TnGraph *graph, TnRegion *region, TnVar *outer) {
    if (outer->parameter && outer->parameter->region == region)
        return outer->parameter;
    /* It gets symbols of its own, since what a branch proves of sizes holds only if it runs. */
    TnVar *parameter = tn_twin_var(graph, outer);
    TnCapture *capture = tn_graph_take(graph, 1, sizeof *capture);
    if (!parameter || !capture)
        return NULL;
    *capture = (TnCapture){outer, parameter, region->captures};
    region->captures = capture;
    parameter->region = region;
    return outer->parameter = parameter;
}

TnVar *tn_capture(TnGraph *graph, TnRegion *region, TnVar *var) {
    if (!var || var->constant)
        return var;
    TnRegion *between[TN_DEEPEST_REGION];
    int count = 0;
    for (; region != var->region; region = region->parent) {
        if (!region)
            return NULL;
        between[count++] = region;
    }
    while (var && count > 0)
        var = capture_from_parent(graph, between[--count], var);
    return var;
}

static bool set_list(TnGraph *graph, TnNode *node, int arg, TnVarList vars) {
    TN_TRY(node->args[arg] = tn_list_var(graph, TN_TAG_TENSOR_LIST, vars));
    for (size_t i = 0; i < vars.count && arg != BORDER_OUTS; i++) {
        TnVar **item = &node->args[arg]->items[i];
        TN_TRY(*item = tn_capture(graph, node->region, *item));
        (*item)->uses++;
    }
    return true;
}

static bool set_outs(TnGraph *graph, TnNode *node, TnRegion *region, TnVarList outs) {
    TN_TRY(set_list(graph, node, BORDER_OUTS, outs));
    node->outs = node->args[BORDER_OUTS]->items;
    node->out_count = 0;
    for (size_t i = 0; i < outs.count; i++)
        tn_adopt(node, region, outs.items[i]);
    return true;
}

static TnNode *add_border(TnGraph *graph, TnNodeKind kind, TnVarList operands) {
    TnNode *node = tn_graph_take(graph, 1, sizeof *node);
    TnVar **args = tn_graph_take(graph, border_schema.arg_count, sizeof(TnVar *));
    if (!node || !args)
        return NULL;
    *node = (TnNode){kind, &border, .args = args, .region = graph->nodes.region};
    if (!set_list(graph, node, BORDER_OPERANDS, operands) ||
        !set_list(graph, node, BORDER_CAPTURES, (TnVarList){0}) ||
        !set_list(graph, node, BORDER_OUTS, (TnVarList){0}))
        return NULL;
    tn_link_before(node, &graph->nodes);
    return node;
}

static bool open_region(TnGraph *graph, TnNodeKind kind, TnVarList operands) {
    TnRegion *parent = graph->nodes.region;
    const int depth = parent ? parent->depth + 1 : 1;
    if (depth > TN_DEEPEST_REGION)
        return tn_refuse(graph, "its control flow is nested too deeply");
    TnNode *node = add_border(graph, kind, operands);
    TN_TRY(node && (node->body = tn_graph_take(graph, 1, sizeof(TnRegion))));
    *node->body = (TnRegion){parent, node, .depth = depth};
    graph->nodes.region = node->body;
    return true;
}

/* Now that the captures are known, gives them and their parameters to the opening node. */
static bool complete_opening(TnGraph *graph, TnRegion *region) {
    TnNode *opening = region->opening;
    const size_t carried = opening->out_count;
    size_t count = 0;
    for (const TnCapture *capture = region->captures; capture; capture = capture->next)
        count++;
    TnVarList outer = {tn_graph_take(graph, count, sizeof(TnVar *)), count};
    TnVarList outs = {tn_graph_take(graph, carried + count, sizeof(TnVar *)), carried + count};
    TN_TRY(outer.items && outs.items);
    for (size_t i = 0; i < carried; i++)
        outs.items[i] = opening->outs[i];
    for (const TnCapture *capture = region->captures; capture; capture = capture->next) {
        outer.items[--count] = capture->outer;
        outs.items[carried + count] = capture->parameter;
    }
    return set_list(graph, opening, BORDER_CAPTURES, outer) &&
           set_outs(graph, opening, region, outs);
}

/* Returns the region, if the open one is of this kind. */
static TnRegion *close_region(TnGraph *graph, TnNodeKind kind, TnVarList results) {
    TnRegion *region = graph->nodes.region;
    if (!region || region->opening->kind != kind ||
        !(region->yield = add_border(graph, TN_NODE_YIELD, results)) ||
        !complete_opening(graph, region))
        return NULL;
    graph->nodes.region = region->parent;
    return region;
}

static bool can_store(const TnVar *target, const TnVar *value) {
    if (!tn_is_tensor(target))
        return tn_is_number_tag(target->value.tag) && tn_is_number_tag(value->value.tag);
    return tn_is_tensor(value) && tn_tensor_of(value)->dtype == tn_tensor_of(target)->dtype &&
           tn_tensor_of(value)->rank == tn_tensor_of(target)->rank;
}

static bool set_targets(TnRegion *region, TnVarList targets) {
    TnVarList results = tn_items(region->yield->args[BORDER_OPERANDS]);
    TN_ONLY_IF(results.count == targets.count + (region->opening->kind == TN_NODE_LOOP));
    for (size_t i = 0; i < targets.count; i++)
        TN_ONLY_IF(can_store(targets.items[i], results.items[i]));
    region->targets = targets;
    return true;
}

bool tn_begin_then(TnGraph *graph, TnVar *condition) {
    return open_region(graph, TN_NODE_THEN, TN_VARS(condition));
}

bool tn_begin_else(TnGraph *graph, TnVarList then_results) {
    TnRegion *then = close_region(graph, TN_NODE_THEN, then_results);
    TN_TRY(then && open_region(graph, TN_NODE_ELSE, (TnVarList){0}));
    graph->nodes.region->then = then;
    return true;
}

bool tn_end_cond(TnGraph *graph, TnVarList else_results, TnVarList outs) {
    TnRegion *region = close_region(graph, TN_NODE_ELSE, else_results);
    TN_TRY(region && set_outs(graph, region->yield, region->parent, outs));
    outs.items = region->yield->outs;
    return set_targets(region->then, outs) && set_targets(region, outs);
}

bool tn_begin_loop(TnGraph *graph, TnVarList initial, TnVarList carried) {
    TN_ONLY_IF(initial.count == carried.count);
    TN_TRY(open_region(graph, TN_NODE_LOOP, initial));
    TnRegion *region = graph->nodes.region;
    TN_TRY(set_outs(graph, region->opening, region, carried));
    for (size_t i = 0; i < carried.count; i++)
        TN_ONLY_IF(tn_is_none(initial.items[i]) || can_store(carried.items[i], initial.items[i]));
    return true;
}

TnVar **tn_end_loop(TnGraph *graph, TnVarList results, TnVar *stop) {
    const size_t count = results.count;
    TnVar **operands = tn_graph_take(graph, count + 1, sizeof(TnVar *));
    TnVar **finals = tn_graph_take(graph, count, sizeof(TnVar *));
    if (!operands || !finals || !graph->nodes.region ||
        graph->nodes.region->opening->out_count != count)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        operands[i] = results.items[i];
        finals[i] = tn_twin_var(graph, graph->nodes.region->opening->outs[i]);
    }
    operands[count] = stop;
    TnRegion *region = close_region(graph, TN_NODE_LOOP, (TnVarList){operands, count + 1});
    bool is_closed = region && set_targets(region, (TnVarList){region->opening->outs, count}) &&
                     set_outs(graph, region->yield, region->parent, (TnVarList){finals, count});
    return is_closed ? finals : NULL;
}
