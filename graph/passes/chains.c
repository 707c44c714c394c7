/* Runs elementwise operators that feed only one another as one call, block by block in cache. */
#include "graph/passes/passes.h"

#include <math.h>
#include <string.h>

#include "graph/passes/patterns.h"
#include "graph/passes/qparams.h"
#include "tenon/chain.h"

enum { MOST_OPERANDS = TN_CHAIN_STEP_SIZE - 1 };

/* An operand is a tensor or, if `var` is NULL, a number. */
typedef struct Operand {
    TnVar *var;
    double number;
} Operand;

typedef struct Step {
    TnChainOperation operation;
    int operand_count;
    Operand operands[MOST_OPERANDS];
} Step;

/* Nodes in the graph's order. Only the last one's result is used elsewhere. */
typedef struct Group {
    const TnNode *nodes[TN_CHAIN_MAX_STEPS];
    int count;
} Group;

typedef struct Program {
    TnVar *inputs[TN_CHAIN_MAX_INPUTS];
    double constants[TN_CHAIN_MAX_CONSTANTS];
    int64_t steps[TN_CHAIN_MAX_STEPS][TN_CHAIN_STEP_SIZE];
    int input_count;
    int constant_count;
} Program;

#define STEP_CASE(op, step)                                                                        \
    case op: *operation = step; return true;

/* Such an operator's first arguments are the operation's operands. Any further one must be 1. */
static bool find_operation(TnOp op, TnChainOperation *operation) {
    switch (op) {
        TN_CHAIN_STEPS(STEP_CASE) /* NOLINT(bugprone-branch-clone): some share an operation */
    default: return false;
    }
}

/* Only a clamp's bounds can be None. */
static bool read_operand(TnVar *var, int position, Operand *operand) {
    *operand = (Operand){NULL, position == 1 ? -INFINITY : INFINITY};
    if (!tn_is_tensor(var))
        return tn_is_none(var) || tn_constant_number(var, &operand->number);
    if (tn_tensor_of(var)->rank > 0 || !tn_constant_number(var, &operand->number))
        operand->var = var;
    return tn_is_float32(var);
}

static bool read_plain_step(const TnNode *node, Step *step) {
    const TnSchema *schema = node->kernel->schema;
    TN_ONLY_IF(find_operation(node->op, &step->operation));
    step->operand_count =
        1 + (step->operation >= TN_CHAIN_ADD) + (step->operation >= TN_CHAIN_CLAMP);
    for (int i = 0; i < schema->arg_count - 1; i++)
        TN_ONLY_IF(i < step->operand_count ? read_operand(node->args[i], i, &step->operands[i])
                                           : tn_is_number(node->args[i], 1));
    return true;
}

static bool read_coding_step(const TnNode *node, Step *step) {
    TnCoding coding;
    if (tn_match_dequantizing(node, &coding))
        *step = (Step){TN_CHAIN_DEQUANTIZE, 3, {{coding.codes}, {NULL, coding.qparams.scale}}};
    else if (tn_match_quantizing(node, &coding) && tn_has_full_range(coding.qparams))
        *step = (Step){TN_CHAIN_QUANTIZE, 3, {{coding.reals}, {NULL, 1 / coding.qparams.scale}}};
    else
        return false;
    step->operands[2].number = coding.qparams.zero_point;
    return true;
}

static bool read_step(const TnNode *node, Step *step) {
    if (read_coding_step(node, step))
        return true;
    TN_ONLY_IF(node && node->op != OP_NONE && node->traits & TN_OP_ELEMENTWISE &&
               tn_is_float32(node->outs[0]) && tn_is_float32(node->args[TN_SELF]));
    Operand x = {node->args[TN_SELF], 0};
    if (node->op == OP_RELU)
        *step = (Step){TN_CHAIN_CLAMP, 3, {x, {NULL, 0}, {NULL, INFINITY}}};
    else if (node->op == OP_POW_TENSOR_SCALAR &&
             tn_is_number(node->args[POW_TENSOR_SCALAR_EXPONENT], 2))
        *step = (Step){TN_CHAIN_MUL, 2, {x, x}};
    else if (node->op == OP_POW_TENSOR_SCALAR &&
             tn_is_number(node->args[POW_TENSOR_SCALAR_EXPONENT], 3))
        *step = (Step){TN_CHAIN_CUBE, 1, {x}};
    else if (node->op == OP_GELU && strcmp(node->args[GELU_APPROXIMATE]->value.string, "none") == 0)
        *step = (Step){TN_CHAIN_GELU, 1, {x}};
    else if (node->op == OP_GELU && strcmp(node->args[GELU_APPROXIMATE]->value.string, "tanh") == 0)
        *step = (Step){TN_CHAIN_GELU_TANH, 1, {x}};
    else
        return read_plain_step(node, step);
    return true;
}

static int position_in(const Group *group, const TnNode *node) {
    for (int i = 0; i < group->count; i++)
        if (group->nodes[i] == node)
            return i;
    return -1;
}

/* Values are numbered as if there were the most inputs and constants, until all are known. */
enum {
    FIRST_CONSTANT = TN_CHAIN_MAX_INPUTS,
    FIRST_RESULT = FIRST_CONSTANT + TN_CHAIN_MAX_CONSTANTS
};

static bool number_operand(const Group *group, Program *program, Operand operand, int64_t *number) {
    if (!operand.var) {
        TN_ONLY_IF(program->constant_count < TN_CHAIN_MAX_CONSTANTS);
        program->constants[program->constant_count] = operand.number;
        *number = FIRST_CONSTANT + program->constant_count++;
        return true;
    }
    *number = FIRST_RESULT + position_in(group, operand.var->producer);
    if (*number >= FIRST_RESULT)
        return true;
    for (*number = 0; *number < program->input_count; ++*number)
        if (program->inputs[*number] == operand.var)
            return true;
    TN_ONLY_IF(program->input_count < TN_CHAIN_MAX_INPUTS);
    program->inputs[program->input_count++] = operand.var;
    return true;
}

/* Returns false if the group is more than one call can hold. */
static bool compile(const Group *group, Program *program) {
    *program = (Program){0};
    for (int i = 0; i < group->count; i++) {
        Step step;
        TN_ONLY_IF(read_step(group->nodes[i], &step));
        program->steps[i][0] = step.operation;
        for (int operand = 0; operand < step.operand_count; operand++)
            TN_ONLY_IF(number_operand(group, program, step.operands[operand],
                                      &program->steps[i][1 + operand]));
    }
    for (int i = 0; i < group->count; i++) {
        for (int64_t *number = &program->steps[i][1]; number <= &program->steps[i][MOST_OPERANDS];
             number++) {
            if (*number >= FIRST_RESULT)
                *number -= TN_CHAIN_MAX_CONSTANTS - program->constant_count;
            if (*number >= FIRST_CONSTANT)
                *number -= TN_CHAIN_MAX_INPUTS - program->input_count;
        }
    }
    return program->input_count > 0;
}

static uint32_t uses_within(const Group *group, const TnVar *var) {
    uint32_t uses = 0;
    for (int i = 0; i < group->count; i++) {
        TN_FOR_EACH_INPUT(input, group->nodes[i]) {
            uses += *input == var;
        }
    }
    return uses;
}

static bool try_to_add(Group *group, const TnVar *var) {
    const TnNode *node = var->producer;
    /* Dequantizing again costs less than reading floats. */
    const bool may_repeat = tn_made_by(var, OP_QUANTIZED_DEQUANTIZE_PER_TENSOR);
    TN_ONLY_IF(node && tn_is_float32(var) && position_in(group, node) < 0 &&
               group->count < TN_CHAIN_MAX_STEPS &&
               tn_same_sizes(var, group->nodes[group->count - 1]->outs[0]) &&
               (may_repeat || uses_within(group, var) == var->uses));
    Group larger = *group;
    int position = larger.count++;
    for (; position > 0 && larger.nodes[position - 1]->order > node->order; position--)
        larger.nodes[position] = larger.nodes[position - 1];
    larger.nodes[position] = node;
    Program program;
    TN_ONLY_IF(compile(&larger, &program));
    *group = larger;
    return true;
}

static bool grow(Group *group) {
    for (int i = group->count - 1; i >= 0; i--) {
        TN_FOR_EACH_INPUT(input, group->nodes[i]) {
            if (try_to_add(group, *input))
                return true;
        }
    }
    return false;
}

/* Backwards, so that a group starts from its last node. Each member's entry points to it. */
static bool find_groups(TnGraph *graph, Group **groups) {
    for (const TnNode *node = graph->nodes.previous; node != &graph->nodes; node = node->previous) {
        Group group = {{node}, 1};
        Step step;
        if (groups[node->order] || !read_step(node, &step))
            continue;
        while (grow(&group))
            continue;
        if (group.count == 1)
            continue;
        Group *kept = tn_slab_copy(graph->ctx, &graph->slab, &group, 1, sizeof group);
        TN_TRY(kept);
        for (int i = 0; i < group.count; i++)
            groups[group.nodes[i]->order] = kept;
    }
    return true;
}

static void fuse(TnGraph *graph, TnNode *node, void *state) {
    const Group *group = ((Group **)state)[node->order];
    Program program;
    if (!group || group->nodes[group->count - 1] != node || !compile(group, &program))
        return;
    TnFloatList constants = {program.constants, (size_t)program.constant_count};
    TnIntList steps = {(int64_t *)program.steps, (size_t)group->count * TN_CHAIN_STEP_SIZE};
    TnVar *inputs = tn_list_var(graph, TN_TAG_TENSOR_LIST,
                                (TnVarList){program.inputs, (size_t)program.input_count});
    tn_replace(node->outs[0],
               TN_EMIT_LIKE(graph, node->outs[0], OP_TENON_CHAIN, inputs,
                            tn_floats_var(graph, constants), tn_ints_var(graph, steps)));
}

bool tn_fuse_chains(TnGraph *graph) {
    size_t count = tn_number_nodes(graph);
    Group **groups = tn_graph_take(graph, count + 1, sizeof(Group *));
    return groups && find_groups(graph, groups) && tn_rewrite(graph, fuse, groups);
}
