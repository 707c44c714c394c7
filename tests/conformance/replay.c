/*
 * Replays the recorded calls on each instruction set, with odd strides and with threads. Every
 * tensor lies between guard bytes, and scratch is a buffer of exactly the promised size.
 */
#include <string.h>

#include "tests/conformance/recorded.h"
#include "tests/support/stack.h"
#include "tests/support/support.h"

typedef struct Variant {
    TnIsa isa;
    bool strided;
    bool threaded;
} Variant;

/* One call of a case, on tensors of its own. */
typedef struct Run {
    TnFixture memory;
    RecordedCase call;
    Variant variant;
    size_t cases_left; /* identifies the case */
    const TnKernel *kernel;
    TnValue returned;
} Run;

static void require(const Run *run, bool condition, const char *problem) {
    /* Not ck_assert, which makes a system call each time it passes. */
    if (!condition)
        ck_abort_msg("%s (case %zu from the end) on %s%s%s: %s", run->call.name, run->cases_left,
                     tn_isa_name(run->variant.isa), run->variant.strided ? ", strided" : "",
                     run->variant.threaded ? ", threaded" : "", problem);
}

static void require_ok(Run *run, bool succeeded) {
    require(run, succeeded, run->memory.ctx.message);
}

/* The tensors that an argument holds; some may be NULL. */
static TnTensorList tensors_in(const TnValue *value) {
    if (value->tag == TN_TAG_TENSOR_LIST)
        return value->tensors;
    return (TnTensorList){&value->tensor, value->tag == TN_TAG_TENSOR};
}

static void scatter_tensors(Run *run) {
    for (size_t arg = 0; arg < run->call.arg_count; arg++) {
        TnTensorList tensors = tensors_in(&run->call.args[arg]);
        for (size_t i = 0; i < tensors.count; i++)
            if (tensors.items[i] && !tensors.items[i]->is_number)
                ((TnTensor **)tensors.items)[i] = tn_test_strided(&run->memory, tensors.items[i]);
    }
}

/* Runs the shape function, and leaves the context just the scratch that it asks for. */
static bool plan_scratch(Run *run) {
    TnFixture *memory = &run->memory;
    TnPlan plan = {.capacity = run->call.answer_count + TN_MAX_OUTS};
    plan.outs = tn_allocate(&memory->ctx, plan.capacity, sizeof *plan.outs);
    bool planned = tn_infer(&memory->ctx, run->kernel, run->call.args, run->call.arg_count, &plan);
    tn_release(&memory->guarded, plan.outs);
    TN_TRY(planned);
    TnIntList bytes = TN_INTS(plan.scratch ? (int64_t)plan.scratch : 1);
    TnTensor *scratch = tn_test_out(memory, TN_UINT8, bytes, TN_STATIC);
    tn_context_set_scratch(&memory->ctx, scratch->data, plan.scratch);
    return true;
}

/* Reads a case and calls it, which must succeed or fail as recorded. */
static void start_run(Run *run, Recording *recording, Variant variant) {
    TnKernelContext *context = &run->memory.ctx;
    RecordedCase *call = &run->call;
    *run = (Run){.variant = variant, .cases_left = recording->cases_left};
    tn_fixture_init(&run->memory);
    recording_read(recording, &run->memory, call);
    if (variant.strided && !call->reads_strides)
        scatter_tensors(run);
    context->threads = variant.threaded ? test_threads() : NULL;
    tn_context_set_isa(context, variant.isa);
    run->kernel = tn_registry_resolve(context, builtins(), call->name, TN_NO_DTYPE);
    require_ok(run, run->kernel);

    bool planned = !run->kernel->schema->shape || plan_scratch(run);
    if (call->outcome == REFUSED_BY_SHAPE) {
        require(run, !planned, "the shape function accepted it");
        return;
    }
    require_ok(run, planned);
    bool succeeded = tn_call(context, run->kernel, call->args, call->arg_count, &run->returned);
    if (call->outcome == REFUSED_BY_KERNEL)
        require(run, !succeeded, "it was not refused");
    else
        require_ok(run, succeeded);
}

static void finish_run(Run *run) {
    require(run, tn_fixture_release(&run->memory), "it wrote outside a tensor or its scratch");
}

/* Counts through the outs, then through the in-place arguments. */
static const TnTensor *written_tensor(const Run *run, size_t index) {
    static const unsigned kinds[] = {TN_ARG_OUT, TN_ARG_IN_PLACE};
    for (size_t kind = 0; kind < TN_COUNT(kinds); kind++)
        for (size_t arg = 0; arg < run->call.arg_count; arg++) {
            if (!(run->kernel->schema->args[arg].flags & kinds[kind]))
                continue;
            TnTensorList tensors = tensors_in(&run->call.args[arg]);
            if (index < tensors.count)
                return tensors.items[index];
            index -= tensors.count;
        }
    return NULL;
}

static bool same_bits(const TnTensor *a, const TnTensor *b) {
    return a->dtype == b->dtype && tn_has_sizes(a, tn_sizes(b)) && tn_is_contiguous(a) &&
           tn_is_contiguous(b) && (!tn_numel(a) || memcmp(a->data, b->data, tn_nbytes(a)) == 0);
}

static bool same_scalar(TnScalar a, TnScalar b) {
    if (a.tag == TN_TAG_FLOAT && b.tag == TN_TAG_FLOAT)
        return a.real == b.real || (isnan(a.real) && isnan(b.real));
    return a.tag == b.tag && tn_scalar_integer(a) == tn_scalar_integer(b);
}

static void check_answers(Run *run, const Run *baseline) {
    for (size_t i = 0; i < run->call.answer_count; i++) {
        const Answer *answer = &run->call.answers[i];
        if (answer->value.tag == TN_TAG_TENSOR) {
            const TnTensor *actual = written_tensor(run, i);
            const TnTensor *expected = run->call.outcome == AS_BASELINE
                                           ? written_tensor(baseline, i)
                                           : answer->value.tensor;
            if (!same_bits(actual, expected))
                require_ok(run, tn_test_within(&run->memory.ctx, actual, expected, answer->rtol,
                                               answer->atol));
        } else if (answer->value.tag != TN_TAG_NONE) {
            bool same =
                same_scalar(tn_unbox_scalar(&run->returned), tn_unbox_scalar(&answer->value));
            require(run, same, "it returned another value");
        }
    }
}

static void check_variant(Recording recording, Variant variant, const Run *baseline) {
    Run run;
    start_run(&run, &recording, variant);
    check_answers(&run, baseline);
    finish_run(&run);
}

static void check_threads(Recording recording, const Run *alone) {
    Run run;
    start_run(&run, &recording, (Variant){alone->variant.isa, .threaded = true});
    for (size_t i = 0; i < run.call.answer_count; i++)
        if (run.call.answers[i].value.tag == TN_TAG_TENSOR)
            require(&run, same_bits(written_tensor(&run, i), written_tensor(alone, i)),
                    "the bits differ from those of one thread");
    finish_run(&run);
}

static void check_next_case(Recording *recording) {
    Recording start = *recording, again = start;
    Run baseline, chosen;
    start_run(&baseline, recording, (Variant){TN_ISA_BASELINE});
    check_answers(&baseline, &baseline);
    start_run(&chosen, &again, (Variant){ctx->isa});
    check_answers(&chosen, &baseline);
    check_threads(start, &chosen);
    check_variant(start, (Variant){ctx->isa, .strided = true}, &baseline);
    for (TnIsa isa = TN_ISA_BASELINE + 1; isa < ctx->isa; isa++)
        if (tn_isa_available(isa))
            check_variant(start, (Variant){isa}, &baseline);
    finish_run(&chosen);
    finish_run(&baseline);
}

static void check_every_case(void) {
    Recording recording;
    ck_assert(recording_open(&recording, RECORDED_PATH));
    while (recording.cases_left)
        check_next_case(&recording);
    recording_close(&recording);
}

START_TEST(recorded_calls_give_pytorchs_answers_within_the_stated_stack) {
    expect_within_stated_stack(check_every_case);
}

static bool is_among(const TnKernel *kernel, const TnKernel **kernels, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (kernels[i] == kernel)
            return true;
    return false;
}

START_TEST(every_operator_has_a_recorded_case) {
    Recording recording;
    ck_assert(recording_open(&recording, RECORDED_PATH));
    const TnKernel **answered = tn_allocate(ctx, recording.cases_left, sizeof(TnKernel *));
    size_t count = 0;
    while (recording.cases_left) {
        RecordedCase call;
        recording_read(&recording, fixture, &call);
        /* A packed weight suits one instruction set, so only refusals of it can be recorded. */
        bool may_be_packed = strstr(call.name, "tenon::") == call.name;
        if (call.outcome == AS_PYTORCH || call.outcome == AS_BASELINE || may_be_packed)
            answered[count++] = tn_registry_find(builtins(), call.name);
    }
    for (const TnKernel *kernel = NULL; (kernel = tn_registry_next(builtins(), kernel));)
        ck_assert_msg(is_among(kernel, answered, count),
                      "%s has no case: add one, then run `make record-cases`",
                      kernel->schema->name);
    tn_release(ctx->allocator, answered);
    recording_close(&recording);
}

TN_SUITE(recorded_calls_give_pytorchs_answers_within_the_stated_stack,
         every_operator_has_a_recorded_case)
