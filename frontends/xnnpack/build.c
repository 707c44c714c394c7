/* Goes through a partition's nodes. Every shape is inferred, as those of the blob may be wrong. */
#include <inttypes.h>

#include "frontends/xnnpack/nodes.h"

typedef struct Builder {
    TnGraph *graph;
    TnPartition *partition;
    TnXnnValue *values; /* by their ids */
    uint32_t value_count;
} Builder;

/* Turns a call that the builder has rejected into a failure. Returns false. */
static bool fail_unless_failed(TnGraph *graph) {
    return tn_fail(graph->ctx,
                   graph->rejection.status == TN_NOT_FOUND ? TN_NOT_FOUND : TN_INVALID_PROGRAM,
                   "%s", graph->rejection.message);
}

static uint64_t flags_of(const TnXnnValue *value) {
    return tn_flat_number(value->tensor, VALUE_FLAGS, 4);
}

static bool read_value(Builder *builder, TnFlatTable table, TnVar *const **inputs) {
    TnKernelContext *ctx = builder->graph->ctx;
    const uint64_t id = tn_flat_number(tn_xnn_tensor_table(table), VALUE_ID, 4);
    TN_CHECK_FILE(ctx, id < builder->value_count && !builder->values[id].tensor.buffer,
                  "its id is taken or out of range");
    TnXnnValue *value = &builder->values[id];
    TN_TRY(tn_xnn_read_value(builder->graph, builder->partition, table, value));
    if (!(flags_of(value) & VALUE_IS_INPUT))
        return true;
    TnVar *input = *(*inputs)++;
    TN_CHECK_FILE(ctx, !value->stored.var && tn_tensor_of(input)->dtype == tn_xnn_dtype(value),
                  "it cannot take an argument of %s", tn_dtype_name(tn_tensor_of(input)->dtype));
    value->stored.var = input;
    return true;
}

/* Fails and returns NULL unless the value exists, and is defined or not as the caller expects. */
static TnXnnValue *find_value(Builder *builder, uint64_t id, bool is_defined) {
    if (id < builder->value_count && !builder->values[id].stored.var == !is_defined)
        return &builder->values[id];
    tn_fail(builder->graph->ctx, TN_INVALID_PROGRAM, "its value %" PRIu64 " is %s", id,
            is_defined ? "not defined" : "defined already, or does not exist");
    return NULL;
}

static bool have_same_codes(const TnXnnValue *a, const TnXnnValue *b) {
    return a->scheme == PER_TENSOR && a->datatype == b->datatype &&
           tn_flat_float(a->parameters, PER_TENSOR_SCALE) ==
               tn_flat_float(b->parameters, PER_TENSOR_SCALE) &&
           tn_flat_number(a->parameters, PER_TENSOR_ZERO_POINT, 4) ==
               tn_flat_number(b->parameters, PER_TENSOR_ZERO_POINT, 4);
}

/* Sets `*keeps_codes` if the node can move its input's codes to `output` as they are. */
static bool load_inputs(Builder *builder, TnXnnNode *node, const TnXnnValue *output,
                        bool *keeps_codes) {
    const TnXnnKind *kind = node->kind;
    for (int i = 0; i < kind->input_count; i++) {
        const int field =
            kind->concatenates && i == 4 ? CONCATENATE_FIFTH_INPUT : kind->first_input + i;
        const uint64_t id = tn_flat_number(node->table, field, 4);
        if (id == NO_VALUE && i >= kind->required) {
            TN_TRY(node->inputs[i].var = tn_none_var(builder->graph));
            continue;
        }
        TnXnnValue *input = find_value(builder, id, true);
        TN_TRY(input);
        *keeps_codes = *keeps_codes && have_same_codes(input, output);
        node->inputs[i] =
            *keeps_codes ? input->stored : tn_xnn_load(builder->graph, builder->partition, input);
        TN_TRY(node->inputs[i].var);
    }
    return true;
}

static bool build_node(Builder *builder, TnFlatTable holder, const TnXnnKind *kind) {
    TnGraph *graph = builder->graph;
    const TnFlatTable table = tn_flat_table(holder, XNN_UNION_TABLE),
                      range = tn_flat_table(holder, NODE_OUTPUT_RANGE);
    const int output_field = kind->first_input + (kind->concatenates ? 4 : kind->input_count);
    TnXnnValue *output = find_value(builder, tn_flat_number(table, output_field, 4), false);
    TN_TRY(output);
    TnXnnNode node = {graph, kind, table, tn_flat_number(table, output_field + 1, 4),
                      .declared_rank = (int)tn_flat_vector(output->tensor, VALUE_DIMS, 4).count};
    bool keeps_codes = kind->only_moves && !range.at;
    TN_TRY(load_inputs(builder, &node, output, &keeps_codes));
    TnXnnTensor result = kind->emit(&node);
    if (range.at)
        result.var = tn_xnn_clamp(graph, result.var, tn_flat_float(range, RANGE_MIN),
                                  tn_flat_float(range, RANGE_MAX));
    if (!result.var || !keeps_codes)
        return result.var && tn_xnn_store(graph, output, result);
    output->stored = result;
    return true;
}

static bool build_nodes(Builder *builder) {
    TnKernelContext *ctx = builder->graph->ctx;
    const TnFlatVector nodes =
        tn_flat_vector(builder->partition->root, GRAPH_NODES, TN_FLAT_REFERENCE);
    for (uint32_t i = 0; i < nodes.count; i++) {
        const TnFlatTable holder = tn_flat_table_at(nodes, i);
        const uint64_t tag = tn_flat_number(holder, XNN_UNION_TYPE, 1);
        const TnXnnKind *kind = tn_xnn_kind(tag);
        TN_TRY(tn_xnn_check_intact(ctx, builder->partition));
        if (!kind)
            return tn_fail(
                ctx, TN_UNSUPPORTED,
                "node %" PRIu32 " is of kind %" PRIu64 ", which is newer than Tenon reads", i, tag);
        if (!kind->emit)
            return tn_fail(ctx, TN_UNSUPPORTED,
                           "node %" PRIu32 " is an %s, which Tenon does not run", i, kind->name);
        if (!build_node(builder, holder, kind)) {
            fail_unless_failed(builder->graph);
            return tn_fail_within(ctx, "node %" PRIu32 ", %s", i, kind->name);
        }
    }
    return tn_xnn_check_intact(ctx, builder->partition);
}

bool tn_partition_build(TnGraph *graph, TnPartition *partition, TnVar *const *inputs,
                        TnVar **results) {
    const TnFlatVector values = tn_flat_vector(partition->root, GRAPH_VALUES, TN_FLAT_REFERENCE);
    Builder builder = {graph, partition, tn_graph_take(graph, values.count, sizeof(TnXnnValue)),
                       values.count};
    TN_TRY(builder.values);
    for (uint32_t i = 0; i < values.count; i++)
        if (!read_value(&builder, tn_flat_table_at(values, i), &inputs))
            return tn_fail_within(graph->ctx, "value %" PRIu32, i);
    TN_TRY(build_nodes(&builder));
    for (uint32_t i = 0; i < values.count; i++) {
        const TnFlatTable tensor = tn_xnn_tensor_table(tn_flat_table_at(values, i));
        if (!(tn_flat_number(tensor, VALUE_FLAGS, 4) & VALUE_IS_OUTPUT))
            continue;
        const TnXnnValue *output = find_value(&builder, tn_flat_number(tensor, VALUE_ID, 4), true);
        TN_TRY(output);
        *results = tn_xnn_as_written(graph, output->stored);
        if (!*results++)
            return fail_unless_failed(graph);
    }
    return true;
}
