/*
 * Turns jumps into regions. The exporter writes a `cond` as
 *
 *     jump to A unless the condition; steps; moves to the outs; jump to B; A: steps; moves; B:
 *
 * and a `map` or a `scan` as steps that end with a jump back. Anything else is refused.
 */
#include "frontends/pte/lifter.h"

/* A stretch of steps that has been opened as a region, or the whole method. */
typedef struct Stretch {
    TnNodeKind kind;
    uint32_t end;           /* of its own steps, before its moves or its jump */
    uint32_t next;          /* the step after all that */
    uint32_t cond_end;      /* the step after both branches */
    TnSlotList stored;      /* the outs of a `cond`, or what a loop carries */
    const TnWatch *watches; /* those from before it */
} Stretch;

static bool refuse(TnLifter *lifter) {
    return tn_refuse(lifter->graph, "its jumps are not those of a cond, a map or a scan");
}

static bool new_list(TnLifter *lifter, size_t count, TnVarList *vars) {
    *vars = (TnVarList){tn_graph_take(lifter->graph, count, sizeof(TnVar *)), count};
    return vars->items;
}

static bool make_each(TnLifter *lifter, TnSlotList slots, TnVar *(*make)(TnLifter *, uint32_t),
                      TnVarList *vars) {
    TN_TRY(new_list(lifter, slots.count, vars));
    for (uint32_t i = 0; i < slots.count; i++)
        TN_TRY(vars->items[i] = make(lifter, slots.items[i]));
    return true;
}

static bool write_each(TnLifter *lifter, TnSlotList slots, TnVar *const *vars) {
    for (uint32_t i = 0; i < slots.count; i++)
        TN_TRY(tn_lift_write(lifter, slots.items[i], vars[i]));
    return true;
}

/* Branches. */

/* Where the moves at the end of [first, end) begin, leaving out any that a jump lands behind. */
static uint32_t find_moves(const TnCode *code, uint32_t first, uint32_t end) {
    uint32_t start = end;
    while (start > first && !code->steps[start - 1].kernel &&
           code->steps[start - 1].kind != TN_STEP_JUMP_FALSE)
        start--;
    for (uint32_t i = first; i < start; i++)
        if (code->steps[i].kind == TN_STEP_JUMP_FALSE && code->steps[i].to > start &&
            code->steps[i].to <= end)
            start = code->steps[i].to;
    return start;
}

/* Reads the results of a branch, and notes or checks where they go. */
static bool read_moves(TnLifter *lifter, Stretch *branch, uint32_t end, TnVarList *results) {
    const bool is_first = branch->kind == TN_NODE_THEN;
    TN_TRY(new_list(lifter, end - branch->end, results));
    if (is_first)
        TN_TRY(branch->stored.items =
                   tn_graph_take(lifter->graph, results->count, sizeof(uint32_t)));
    results->count = 0;
    for (const TnStep *move = lifter->code->steps + branch->end; move < lifter->code->steps + end;
         move++) {
        if (move->kind != TN_STEP_MOVE)
            continue;
        if (is_first)
            branch->stored.items[branch->stored.count++] = move->to;
        if (results->count == branch->stored.count ||
            branch->stored.items[results->count] != move->to)
            return refuse(lifter);
        TN_TRY(results->items[results->count++] = tn_lift_read(lifter, move->from));
    }
    return true;
}

static bool always_jumps(const TnCode *code, const TnStep *step) {
    TN_ONLY_IF(step->kind == TN_STEP_JUMP_FALSE);
    const TnSlot *condition = &code->slots[step->from];
    return condition->value.tag == TN_TAG_BOOL && !condition->varies && !condition->value.boolean;
}

static bool open_then(TnLifter *lifter, uint32_t at, uint32_t limit, Stretch *branch) {
    const TnCode *code = lifter->code;
    const uint32_t other = code->steps[at].to;
    if (other <= at + 1 || other > limit || !always_jumps(code, &code->steps[other - 1]))
        return refuse(lifter);
    *branch = (Stretch){TN_NODE_THEN, find_moves(code, at + 1, other - 1), other,
                        code->steps[other - 1].to};
    if (branch->cond_end < other || branch->cond_end > limit)
        return refuse(lifter);
    return tn_begin_then(lifter->graph, tn_lift_read(lifter, code->steps[at].from));
}

static bool open_else(TnLifter *lifter, Stretch *branch) {
    TnVarList results;
    TN_TRY(read_moves(lifter, branch, branch->next - 1, &results));
    branch->kind = TN_NODE_ELSE;
    branch->end = find_moves(lifter->code, branch->next, branch->cond_end);
    branch->next = branch->cond_end;
    return tn_begin_else(lifter->graph, results);
}

static bool close_cond(TnLifter *lifter, Stretch *branch) {
    TnVarList results, outs;
    return read_moves(lifter, branch, branch->next, &results) &&
           make_each(lifter, branch->stored, tn_lift_new, &outs) &&
           tn_end_cond(lifter->graph, results, outs) &&
           write_each(lifter, branch->stored, outs.items);
}

/* Loops. */

/* A loop carries the slots that it reads before it writes them. */
static void note_use(TnLifter *lifter, Stretch *loop, uint32_t slot, bool writes) {
    if (slot == TN_NO_SLOT)
        return;
    TnSource *source = &lifter->sources[slot];
    if (source->loop != loop->next) {
        source->loop = loop->next;
        source->is_carried = !writes;
    } else if (writes && source->is_carried) {
        loop->stored.items[loop->stored.count++] = slot;
        source->is_carried = false;
    }
}

static void note_argument(TnLifter *lifter, Stretch *loop, uint32_t slot, bool writes) {
    const TnSlot *list = &lifter->code->slots[slot];
    if (!tn_has_items(list))
        note_use(lifter, loop, slot, writes);
    for (size_t i = 0; tn_has_items(list) && i < list->value.ints.count; i++)
        note_use(lifter, loop, list->items[i], writes);
}

static bool stacks_rows(const TnStep *step) {
    return step->kernel && step->kernel->schema->op == OP_EXECUTORCH_ET_COPY_INDEX_TENSOR;
}

/* Whether a step starts the carry or fills the stack of an inner loop, which reads nothing of it.
 */
static bool overwrites_first(const TnLifter *lifter, const TnStep *step, bool is_in_inner_loop) {
    if (stacks_rows(step))
        return is_in_inner_loop;
    return step->kernel && step->kernel->schema->op == OP_COPY_IN_PLACE &&
           step->args[COPY_IN_PLACE_SELF] != step->args[COPY_IN_PLACE_SRC] &&
           !tn_lift_holds(lifter, step->args[COPY_IN_PLACE_SELF]);
}

static void note_step(TnLifter *lifter, Stretch *loop, const TnStep *step, bool is_in_inner_loop) {
    if (step->kind == TN_STEP_MOVE || step->kind == TN_STEP_JUMP_FALSE ||
        step->kind == TN_STEP_VIEW)
        note_use(lifter, loop, step->from, false);
    const TnSchema *schema = step->kernel ? step->kernel->schema : &(const TnSchema){0};
    if (overwrites_first(lifter, step, is_in_inner_loop))
        note_argument(lifter, loop, step->args[TN_SELF], true);
    for (size_t i = 0; i < (size_t)(schema->arg_count - schema->out_count); i++)
        if (step->kind != TN_STEP_VIEW || step->args[i] != step->to)
            note_argument(lifter, loop, step->args[i], false);
    for (size_t i = 0; i < schema->arg_count; i++)
        if (tn_is_written(&schema->args[i]))
            note_argument(lifter, loop, step->args[i], true);
    if (step->kind == TN_STEP_MOVE || schema->result != TN_TYPE_NONE)
        note_use(lifter, loop, step->to, true);
}

/* A counter starts as the file has it. A stack of rows starts as anything. */
static TnVar *read_initial(TnLifter *lifter, const Stretch *loop, uint32_t first, uint32_t slot) {
    if (tn_lift_holds(lifter, slot))
        return tn_lift_read(lifter, slot);
    if (!tn_slot_tensor(lifter->code, slot))
        return tn_constant_var(lifter->graph, lifter->code->slots[slot].value);
    for (const TnStep *step = lifter->code->steps + first; step < lifter->code->steps + loop->end;
         step++)
        if (stacks_rows(step) && step->args[EXECUTORCH_ET_COPY_INDEX_TENSOR_SELF] == slot)
            return tn_none_var(lifter->graph);
    return tn_lift_read(lifter, slot);
}

/* More than any model's loop carries, so that looking for their stacks stays linear. */
enum { MOST_CARRIED = 256 };

static bool find_carried(TnLifter *lifter, uint32_t first, Stretch *loop) {
    loop->stored.items = lifter->carried;
    for (uint32_t at = first, inner_end = 0; at < loop->next; at++) {
        if (at > first && lifter->loop_ends[at] > inner_end)
            inner_end = lifter->loop_ends[at];
        note_step(lifter, loop, &lifter->code->steps[at], at < inner_end);
    }
    if (loop->stored.count > MOST_CARRIED)
        return refuse(lifter);
    TnGraph *graph = lifter->graph;
    return (loop->stored.items = tn_slab_copy(graph->ctx, &graph->slab, lifter->carried,
                                              loop->stored.count, sizeof(uint32_t)));
}

static bool open_loop(TnLifter *lifter, uint32_t first, uint32_t limit, Stretch *loop) {
    const uint32_t next = lifter->loop_ends[first];
    if (next > limit)
        return refuse(lifter);
    lifter->loop_ends[first] = 0;
    *loop = (Stretch){TN_NODE_LOOP, next - 1, next};
    TnVarList initial, carried;
    TN_TRY(find_carried(lifter, first, loop) && new_list(lifter, loop->stored.count, &initial));
    for (size_t i = 0; i < initial.count; i++)
        TN_TRY(initial.items[i] = read_initial(lifter, loop, first, loop->stored.items[i]));
    loop->watches = lifter->watches;
    lifter->open_loops++;
    return make_each(lifter, loop->stored, tn_lift_new, &carried) &&
           tn_begin_loop(lifter->graph, initial, carried) &&
           write_each(lifter, loop->stored, carried.items);
}

static bool close_loop(TnLifter *lifter, const Stretch *loop) {
    TnVarList results;
    TnVar *stop = tn_lift_read(lifter, lifter->code->steps[loop->end].from);
    TN_TRY(stop && make_each(lifter, loop->stored, tn_lift_read, &results));
    const int depth = lifter->graph->cursor->region->depth;
    for (const TnWatch *watch = lifter->watches; watch != loop->watches; watch = watch->next) {
        const TnRegion *home = watch->extent.var->region;
        if ((!home || home->depth < depth) && !tn_lift_is_intact(lifter, &watch->extent))
            return refuse(lifter);
    }
    lifter->open_loops--;
    TnVar **finals = tn_end_loop(lifter->graph, results, stop);
    return finals && write_each(lifter, loop->stored, finals);
}

static bool find_loops(TnLifter *lifter) {
    const TnCode *code = lifter->code;
    lifter->loop_ends = tn_graph_take(lifter->graph, code->step_count, sizeof(uint32_t));
    lifter->carried = tn_graph_take(lifter->graph, code->slot_count, sizeof(uint32_t));
    TN_TRY(lifter->loop_ends && lifter->carried);
    for (uint32_t at = 0; at < code->step_count; at++)
        if (code->steps[at].kind == TN_STEP_JUMP_FALSE && code->steps[at].to <= at)
            lifter->loop_ends[code->steps[at].to] = at + 1;
    return true;
}

bool tn_lift_steps(TnLifter *lifter) {
    Stretch stack[1 + TN_DEEPEST_REGION + 1] = {{TN_NODE_CALL, lifter->code->step_count}};
    TN_TRY(find_loops(lifter));
    Stretch *open = stack;
    for (uint32_t at = 0; open > stack || at < open->end;) {
        if (at == open->end) {
            at = open->next;
            if (open->kind == TN_NODE_THEN)
                TN_TRY(open_else(lifter, open));
            else
                TN_TRY(open->kind == TN_NODE_LOOP ? close_loop(lifter, open--)
                                                  : close_cond(lifter, open--));
        } else if (lifter->loop_ends[at]) {
            TN_TRY(open_loop(lifter, at, open->end, open + 1));
            open++;
        } else if (lifter->code->steps[at].kind == TN_STEP_JUMP_FALSE) {
            TN_TRY(open_then(lifter, at++, open->end, open + 1));
            open++;
        } else if (lifter->code->steps[at].kind == TN_STEP_MOVE) {
            return refuse(lifter);
        } else {
            TN_TRY(tn_lift_step(lifter, &lifter->code->steps[at++]));
        }
    }
    return true;
}
