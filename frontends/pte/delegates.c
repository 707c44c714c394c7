/* A delegate's step looks like a call on a list of inputs and a list of outs, so the reader needs
 * no other case. */
#include "frontends/pte/delegates.h"

#include <inttypes.h>
#include <string.h>

#include "frontends/pte/format.h"
#include "frontends/xnnpack/partition.h"

enum { INPUTS, OUTS };

static const TnArgument arguments[] = {{"inputs", .type = TN_TYPE_TENSOR_LIST},
                                       {"outs", .type = TN_TYPE_TENSOR_LIST, .flags = TN_ARG_OUT}};
static const TnSchema schema = {TN_XNNPACK_NAME, .args = arguments, .arg_count = 2, .out_count = 1};

/* An argument's dimensions as they lie in memory. Its strides cannot tell that where a size is 1.
 */
typedef struct DimOrder {
    uint8_t dims[TN_MAX_RANK];
} DimOrder;

typedef struct Call {
    TnKernel kernel; /* first, so that the step's kernel leads here */
    uint32_t args[2];
    DimOrder *orders[2]; /* of each of the inputs, and of the outs */
    uint32_t number;     /* among the method's */
    TnPartition partition;
} Call;

/* Reading. */

static bool find_weights(void *state, const char *key, TnBytes *bytes) {
    const TnReader *reader = state;
    for (size_t i = 0; i <= reader->data_count; i++) {
        const TnContainer *file = i ? &reader->data[i - 1] : reader->model;
        const TnFlatTable entry = tn_container_find(file, key);
        if (entry.at)
            return tn_container_segment(reader->ctx, file, tn_flat_number(entry, ENTRY_SEGMENT, 4),
                                        bytes);
    }
    return tn_fail(reader->ctx, TN_NOT_FOUND, "its weights are kept in a separate .ptd file, %s",
                   reader->data_count ? "but not in any that was given" : "and none was given");
}

static bool find_blob(TnReader *reader, TnFlatTable delegate, TnBytes *blob) {
    const TnFlatTable reference = tn_flat_table(delegate, DELEGATE_BLOB);
    const uint64_t index = tn_flat_number(reference, BLOB_INDEX, 4);
    if (tn_flat_number(reference, BLOB_IS_SEGMENT, 1))
        return tn_container_segment(reader->ctx, reader->model, index, blob);
    const TnFlatVector blobs =
        tn_flat_vector(reader->model->root, PROGRAM_DELEGATE_DATA, TN_FLAT_REFERENCE);
    const TnFlatVector bytes = tn_flat_vector(tn_flat_table_at(blobs, index), BUFFER_STORAGE, 1);
    *blob = (TnBytes){reader->model->buffer.bytes + bytes.at, bytes.count};
    return tn_container_intact(reader->ctx, reader->model);
}

/* Turns positions among `args` into slots, and gives the list of those a slot of its own. */
static bool add_list(TnReader *reader, Call *call, int list, TnSlotList args) {
    TnCode *code = reader->code;
    const TnPositions positions = list == INPUTS ? call->partition.inputs : call->partition.outputs;
    const TnFlatVector values = tn_flat_vector(reader->plan, PLAN_VALUES, TN_FLAT_REFERENCE);
    DimOrder *order = call->orders[list] =
        tn_slab_take(reader->ctx, &code->slab, positions.count, sizeof *order);
    TN_TRY(order);
    for (uint32_t *item = positions.items; item < positions.items + positions.count; item++) {
        TN_CHECK_FILE(reader->ctx, *item < args.count && tn_slot_tensor(code, args.items[*item]),
                      "it expects a tensor as argument %" PRIu32, *item);
        *item = args.items[*item];
        /* The tensor's reader has checked this. */
        TnFlatVector dims = tn_flat_vector(
            tn_flat_table(tn_flat_table_at(values, *item), UNION_TABLE), TENSOR_DIM_ORDER, 1);
        memcpy(order++->dims, dims.buffer->bytes + dims.at, dims.count);
    }
    call->args[list] = code->slot_count++;
    code->slots[call->args[list]] =
        (TnSlot){tn_box_tensors((TnTensorList){NULL, positions.count}), .items = positions.items};
    return true;
}

bool tn_read_delegate(TnReader *reader, TnFlatTable delegate, TnSlotList args, TnStep *step) {
    TnKernelContext *ctx = reader->ctx;
    const char *name = tn_flat_string(delegate, DELEGATE_NAME);
    if (strcmp(name, TN_XNNPACK_NAME) != 0)
        return tn_refuse_delegate(reader, name);
    Call *call = tn_slab_take(ctx, &reader->code->slab, 1, sizeof *call);
    TnBytes blob;
    TN_TRY(call && find_blob(reader, delegate, &blob));
    *call = (Call){{&schema}, .number = (uint32_t)reader->method->delegate_calls - 1};
    if (!tn_partition_open(ctx, &call->partition, blob, &reader->code->slab, find_weights,
                           reader) ||
        !add_list(reader, call, INPUTS, args) || !add_list(reader, call, OUTS, args)) {
        tn_fail_within(ctx, "XNNPACK partition %" PRIu32, call->number);
        return (ctx->status == TN_NOT_FOUND || ctx->status == TN_UNSUPPORTED) &&
               tn_excuse_failure(ctx, reader->program, reader->method);
    }
    step->kind = TN_STEP_DELEGATE;
    step->kernel = &call->kernel;
    step->args = call->args;
    return true;
}

/* Lifting. XNNPACK sees an argument's dimensions in their order in memory, and a 0-d one as [1]. */

/* Puts a tensor's dimensions in an order, or with `back` takes them out of it. */
static TnVar *reorder(TnGraph *graph, TnVar *var, const DimOrder *order, int rank, bool back) {
    int64_t dims[TN_MAX_RANK];
    bool differs = false;
    for (int i = 0; i < rank; i++) {
        dims[back ? order->dims[i] : i] = back ? i : order->dims[i];
        differs |= order->dims[i] != i;
    }
    if (rank == 0)
        return TN_EMIT(graph, OP_VIEW_COPY, var,
                       tn_ints_var(graph, back ? TN_NO_INTS : TN_INTS(1)));
    return differs ? TN_EMIT(graph, OP_PERMUTE_COPY, var,
                             tn_ints_var(graph, (TnIntList){dims, (size_t)rank}))
                   : var;
}

static TnVar *lift_input(TnLifter *lifter, uint32_t slot, const DimOrder *order) {
    TnVar *var = tn_lift_read(lifter, slot);
    if (var && var->unbounded) {
        tn_fail(lifter->graph->ctx, TN_UNSUPPORTED, "it takes a tensor whose size has no bound");
        return NULL;
    }
    return reorder(lifter->graph, var, order, tn_slot_tensor(lifter->code, slot)->rank, false);
}

static bool lift_out(TnLifter *lifter, uint32_t slot, const DimOrder *order, TnVar *result) {
    TnGraph *graph = lifter->graph;
    TnVar *out = tn_lift_new(lifter, slot);
    TN_TRY(out);
    const TnTensor *layout = tn_tensor_of(out);
    TN_TRY(result = reorder(graph, result, order, layout->rank, true));
    const TnTensor *found = tn_tensor_of(result);
    TN_CHECK_FILE(graph->ctx,
                  found->dtype == layout->dtype && found->rank == layout->rank &&
                      (result->dynamic || out->dynamic || tn_has_sizes(found, tn_sizes(layout))),
                  "it gives %s%s for an out of %s%s", tn_dtype_name(found->dtype),
                  TN_SIZES_TEXT(found), tn_dtype_name(layout->dtype), TN_SIZES_TEXT(layout));
    return tn_lift_write(lifter, slot, TN_EMIT_INTO(graph, out, OP_CLONE, result));
}

static bool lift_partition(TnLifter *lifter, Call *call) {
    const TnPositions inputs = call->partition.inputs, outs = call->partition.outputs;
    TnVar **vars = tn_graph_take(lifter->graph, (size_t)inputs.count + outs.count, sizeof(TnVar *));
    TN_TRY(vars);
    for (uint32_t i = 0; i < inputs.count; i++)
        TN_TRY(vars[i] = lift_input(lifter, inputs.items[i], &call->orders[INPUTS][i]));
    TN_TRY(tn_partition_build(lifter->graph, &call->partition, vars, vars + inputs.count));
    for (uint32_t i = 0; i < outs.count; i++)
        TN_TRY(lift_out(lifter, outs.items[i], &call->orders[OUTS][i], vars[inputs.count + i]));
    return true;
}

bool tn_lift_delegate(TnLifter *lifter, const TnStep *step) {
    TnKernelContext *ctx = lifter->graph->ctx;
    Call *call = (Call *)step->kernel;
    return lift_partition(lifter, call) ||
           (!tn_ok(ctx) && tn_fail_within(ctx, "XNNPACK partition %" PRIu32, call->number));
}
