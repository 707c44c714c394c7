/*
 * libFuzzer target: calls of every registered operator. The input picks a recorded call, which is
 * valid and so reaches deep, and then redraws any of its arguments from their types in the schema.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "registry/arguments.h"
#include "runtime/layout.h"
#include "tenon/tenon.h"
#include "tests/conformance/recorded.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Larger calls are only planned: running them would be slow, and would not be wrong. */
enum { MOST_ELEMENTS = 1 << 13, MOST_SCRATCH = 1 << 26, MOST_CHANGES = 12, MOST_ITEMS = 20 };

static TnRegistry *registry;
static Recording *starts; /* of each recorded case */
static size_t start_count;

static const uint8_t *input, *input_end;
static TnFixture fixture;
static TnKernelContext *const ctx = &fixture.ctx;

/* Blocks of exactly the size asked for, so that AddressSanitizer sees a read beyond one. */
static void *blocks[4096];
static size_t block_count;

static void *allocate(size_t size) {
    return blocks[block_count++] =
               calloc(1, size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
}

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "broken promise: %s (%s)\n", what, ctx->message);
        abort();
    }
}

static size_t below(size_t limit) {
    return input < input_end && limit ? *input++ % limit : 0;
}

static int64_t draw_int(void) {
    static const int64_t extremes[] = {
        INT64_MAX,        INT64_MIN,        INT64_MAX / 2,    -INT64_MAX, INT32_MAX, INT32_MIN,
        INT64_C(1) << 32, INT64_C(1) << 31, INT64_C(1) << 61, 65536,      255,       -129};
    size_t choice = below(128);
    if (choice < TN_COUNT(extremes))
        return extremes[choice];
    return choice < 96 ? (int64_t)(choice % 12) - 3 : (int64_t)below(80);
}

static double draw_real(void) {
    static const double odd[] = {NAN,   INFINITY, -INFINITY, -0.0, 1e-320,
                                 1e-40, 1e300,    -1e38,     0.5,  1e-5};
    size_t choice = below(2 * TN_COUNT(odd));
    return choice < TN_COUNT(odd) ? odd[choice] : (double)draw_int() / 4;
}

static TnScalar draw_scalar(void) {
    size_t kind = below(5);
    return kind == 0 ? tn_bool(below(2)) : kind < 3 ? tn_int(draw_int()) : tn_float(draw_real());
}

static bool is_small(const TnTensor *tensor) {
    return tn_numel(tensor) <= MOST_ELEMENTS;
}

/* Gives a tensor memory of its own in one of several layouts. A huge one repeats one element. */
static void give_memory(TnTensor *tensor, size_t layout) {
    int64_t stride = 1 + (layout == 3), first = 0, last = 0;
    for (int position = 0; position < tensor->rank; position++) {
        int dim = layout == 1 ? position : tensor->rank - 1 - position;
        if (layout == 2 && tensor->rank > 2) /* channels-last */
            dim = position == 0 ? 1 : dim == 0 ? 0 : dim + 1;
        size_t twist = layout == 4 ? below(4) : 0;
        bool repeats = twist == 1 || !is_small(tensor) || tn_numel(tensor) == 0;
        tensor->strides[dim] = repeats ? 0 : twist == 2 ? -stride : stride;
        *(twist == 2 ? &first : &last) += (tensor->sizes[dim] - 1) * tensor->strides[dim];
        stride *= repeats ? 1 : tensor->sizes[dim];
    }
    int64_t size = (int64_t)tn_dtype_size(tensor->dtype);
    tensor->data = tn_numel(tensor)
                       ? (char *)allocate((size_t)((last - first + 1) * size)) - first * size
                       : NULL;
}

/* A tensor with the elements of `model`, if any, repeated as need be. NULL if it cannot exist. */
static TnTensor *make_tensor(TnDtype dtype, TnIntList sizes, const TnTensor *model, size_t layout) {
    TnTensor *tensor = allocate(sizeof *tensor);
    if (!tn_tensor_wrap(ctx, tensor, dtype, sizes, NULL)) {
        tn_context_clear(ctx);
        return NULL;
    }
    give_memory(tensor, layout);
    int64_t available = model && model->data && is_small(tensor) ? tn_numel(model) : 0;
    for (int64_t i = 0, count = tn_numel(tensor); i < count && available; i++)
        tn_scalar_store(tn_scalar_load(model->dtype, tn_tensor_element(model, i % available)),
                        dtype, tn_tensor_element(tensor, i));
    return tensor;
}

static TnTensor *change_tensor(TnTensor *old) {
    TnTensor changed = old ? *old : (TnTensor){.dtype = TN_FLOAT32};
    switch (below(7)) {
    case 0: changed.dtype = (TnDtype)below(TN_DTYPE_LIMIT); break;
    case 1: changed.rank -= changed.rank > 0; break;
    case 2:
        if (changed.rank < TN_MAX_RANK)
            changed.sizes[changed.rank++] = draw_int();
        break;
    case 3: changed.sizes[below((size_t)changed.rank)] = draw_int(); break;
    case 4:
        if (old && tn_numel(old) > 0)
            tn_scalar_store(draw_scalar(), old->dtype,
                            tn_tensor_element(old, (int64_t)below((size_t)tn_numel(old))));
        return old;
    default: break;
    }
    return make_tensor(changed.dtype, tn_sizes(&changed), old, below(5));
}

/* A copy of a list that is as long, or longer or shorter, with the old items repeated. */
static void *change_length(const void *items, size_t *count, size_t size) {
    size_t old_count = *count;
    if (below(3) == 0)
        *count = below(2) ? below(MOST_ITEMS) : below(5);
    char *copy = allocate(*count * size);
    for (size_t i = 0; i < *count && old_count; i++)
        memcpy(copy + i * size, (const char *)items + i % old_count * size, size);
    return copy;
}

static TnValue change_list(TnType type, TnValue old) {
    TnTag tag = type == TN_TYPE_OPTIONAL_TENSOR_LIST ? TN_TAG_TENSOR_LIST : (TnTag)type;
    TnValue list = old.tag == tag ? old : (TnValue){tag, .ints = {NULL, 0}};
    size_t size = tag == TN_TAG_BOOL_LIST ? sizeof(bool) : sizeof(int64_t);
    void *items = change_length(list.ints.items, &list.ints.count, size);
    size_t at = below(list.ints.count);
    list.ints.items = items;
    if (list.ints.count == 0)
        return list;
    if (tag == TN_TAG_BOOL_LIST)
        ((bool *)items)[at] = below(2);
    else if (tag == TN_TAG_INT_LIST)
        ((int64_t *)items)[at] = draw_int();
    else if (tag == TN_TAG_FLOAT_LIST)
        ((double *)items)[at] = draw_real();
    else
        ((TnTensor **)items)[at] = below(8) == 1 ? NULL : change_tensor(list.tensors.items[at]);
    return list;
}

static TnValue change_value(TnType type, TnValue old) {
    static const char *const words[] = {"",     "none", "tanh", "trunc", "floor", "sum", "prod",
                                        "mean", "amax", "amin", "left",  "right", "%s%n"};
    switch (type) {
    case TN_TYPE_NONE: return tn_box_none();
    case TN_TYPE_BOOL: return tn_box_bool(below(2));
    case TN_TYPE_INT: return tn_box_int(draw_int());
    case TN_TYPE_FLOAT: return tn_box_float(draw_real());
    case TN_TYPE_STRING: return tn_box_string(words[below(TN_COUNT(words))]);
    case TN_TYPE_TENSOR:
        return tn_box_tensor(change_tensor(old.tag == TN_TAG_TENSOR ? old.tensor : NULL));
    case TN_TYPE_SCALAR: return tn_box_scalar(draw_scalar());
    case TN_TYPE_DTYPE:
    case TN_TYPE_MEMORY_FORMAT: return tn_box_int((int64_t)below(18) - 1);
    default: return change_list(type, old);
    }
}

/* Changes a size, or a dtype, in every tensor that has it, so that they still agree. */
static void change_together(TnValue *args, size_t count) {
    int64_t old_size = (int64_t)below(12), size = draw_int();
    TnDtype dtype = (TnDtype)below(TN_DTYPE_LIMIT), old_dtype = below(2) ? TN_FLOAT32 : TN_NO_DTYPE;
    for (size_t i = 0; i < count; i++) {
        if (args[i].tag == TN_TAG_INT && args[i].integer == old_size && old_dtype == TN_NO_DTYPE)
            args[i].integer = size;
        if (args[i].tag != TN_TAG_TENSOR)
            continue;
        TnTensor changed = *args[i].tensor;
        for (int dim = 0; dim < changed.rank && old_dtype == TN_NO_DTYPE; dim++)
            changed.sizes[dim] = changed.sizes[dim] == old_size ? size : changed.sizes[dim];
        args[i] = tn_box_tensor(make_tensor(changed.dtype == old_dtype ? dtype : changed.dtype,
                                            tn_sizes(&changed), args[i].tensor, 0));
    }
}

static void change_an_argument(const TnSchema *schema, TnValue *args) {
    size_t at = below(schema->arg_count), how = below(24);
    if (how == 1)
        args[at] = args[below(schema->arg_count)];
    else if (how == 2)
        args[at] = change_value((TnType)below(TN_TYPE_GENERATOR + 1), args[at]);
    else if (how == 3)
        args[at] = tn_box_none();
    else if (how > 3 && how < 9)
        change_together(args, schema->arg_count);
    else
        args[at] = change_value(schema->args[at].type, args[at]);
}

/* An out as the plan describes it, at times in the memory of an input. */
static TnTensor *make_out(const TnOutSpec *spec, const TnValue *args, size_t input_count) {
    TnDtype dtype = below(8) == 1 ? (TnDtype)below(TN_DTYPE_LIMIT) : spec->dtype;
    TnTensor *out = make_tensor(dtype, tn_shape_sizes(&spec->shape), NULL, below(5));
    const TnValue *host = input_count && below(8) == 1 ? &args[below(input_count)] : NULL;
    if (out && host && host->tag == TN_TAG_TENSOR && host->tensor->data && is_small(out)) {
        TnSpan span = tn_span(host->tensor);
        if (span.end - span.begin >= tn_nbytes(out) && host->tensor->dtype == dtype) {
            out->data = (char *)host->tensor->data - ((uintptr_t)host->tensor->data - span.begin);
            tn_tensor_set_dim_order(out, NULL);
        }
    }
    return out;
}

static void make_outs(const TnPlan *plan, TnValue *args) {
    const TnSchema *schema = plan->schema;
    size_t input_count = (size_t)(schema->arg_count - schema->out_count);
    TnTensor **outs = allocate(plan->count * sizeof(TnTensor *));
    for (size_t i = 0; i < plan->count; i++)
        outs[i] = make_out(&plan->outs[i], args, input_count);
    for (size_t i = 0; i < schema->out_count; i++)
        args[input_count + i] = schema->args[input_count + i].type == TN_TYPE_TENSOR
                                    ? tn_box_tensor(outs[i])
                                    : tn_box_tensors((TnTensorList){outs, plan->count});
}

static bool all_small(const TnValue *args, size_t count) {
    for (size_t i = 0; i < count; i++) {
        TnTensorList tensors = tn_tensors_in(&args[i]);
        for (size_t item = 0; item < tensors.count; item++)
            TN_TRY(!tensors.items[item] || is_small(tensors.items[item]));
    }
    return true;
}

static bool settle(bool succeeded) {
    require(succeeded == tn_ok(ctx), "the result and the context agree");
    require(succeeded || !strstr(ctx->message, "without giving a cause"), "a failure has a cause");
    require(ctx->scratch.used == 0, "scratch is given back");
    tn_context_clear(ctx);
    return succeeded;
}

static void plan_and_call(const TnKernel *kernel, TnValue *args) {
    const TnSchema *schema = kernel->schema;
    size_t count = schema->arg_count;
    TnOutSpec specs[MOST_ITEMS];
    TnPlan plan = {.outs = specs, .capacity = TN_COUNT(specs)};
    if (schema->flags & TN_OP_DATA_DEPENDENT && !all_small(args, count))
        return;
    bool planned = schema->shape && settle(tn_infer(ctx, kernel, args, count, &plan));
    if (planned && plan.count <= plan.capacity && below(8) != 1) {
        make_outs(&plan, args);
        planned = settle(tn_infer(ctx, kernel, args, count, &plan));
    }
    if (!all_small(args, count) || plan.scratch > MOST_SCRATCH)
        return;
    if (planned && plan.count <= plan.capacity)
        tn_context_set_scratch(
            ctx, blocks[block_count++] = aligned_alloc(TN_ALIGNMENT, plan.scratch), plan.scratch);
    bool succeeded = tn_call(ctx, kernel, args, count - (below(64) == 1), NULL);
    require(!planned || !strstr(ctx->message, "bytes of scratch"), "the scratch bound suffices");
    require(planned || !schema->shape || !succeeded, "a call that cannot be planned fails");
    settle(succeeded);
}

/* Splits work as threads would, without their cost. */
static void run_in_turn(const TnThreads *threads, void (*task)(void *, size_t), void *argument,
                        size_t count) {
    (void)threads;
    while (count-- > 0)
        task(argument, count);
}

static void move_to_own_memory(TnValue *value) {
    TnTensorList tensors = tn_tensors_in(value);
    for (size_t item = 0; item < tensors.count; item++) {
        const TnTensor *old = tensors.items[item];
        if (old)
            ((TnTensor **)tensors.items)[item] = make_tensor(old->dtype, tn_sizes(old), old, 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input = data;
    input_end = size ? data + size : data;
    size_t high = below(256);
    Recording place = starts[(high << 8 | below(256)) % start_count];
    RecordedCase call;
    tn_fixture_init(&fixture);
    recording_read(&place, &fixture, &call);
    const TnKernel *kernel = tn_registry_find(registry, call.name);

    TnIsa isa = (TnIsa)below(TN_ISA_COUNT);
    TnThreads threads = {run_in_turn, NULL, 1 + (int)below(4)};
    ctx->isa = tn_isa_available(isa) ? isa : ctx->isa;
    ctx->threads = &threads;
    for (size_t i = 0; i < call.arg_count; i++)
        move_to_own_memory(&call.args[i]);
    for (size_t changes = below(MOST_CHANGES); changes > 0; changes--)
        change_an_argument(kernel->schema, call.args);
    plan_and_call(kernel, call.args);

    require(tn_fixture_release(&fixture), "nothing is written outside scratch");
    while (block_count > 0)
        free(blocks[--block_count]);
    return 0;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    static Recording recording;
    static TnKernelContext lasting;
    tn_context_init(&lasting, tn_heap_allocator());
    registry = tn_registry_create(&lasting);
    require(tn_register_ops(&lasting, registry), "the operators register");
    require(recording_open(&recording, RECORDED_PATH), "run from the repository's root");
    starts = calloc(recording.cases_left, sizeof *starts);
    while (recording.cases_left > 0) {
        RecordedCase call;
        starts[start_count] = recording;
        tn_fixture_init(&fixture);
        recording_read(&recording, &fixture, &call);
        start_count +=
            all_small(call.args, call.arg_count) && tn_registry_find(registry, call.name);
        tn_fixture_release(&fixture);
    }
    return 0;
}
