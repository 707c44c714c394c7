/* Running out of memory, at every point where that can happen. */
#include <stdlib.h>

#include "tests/conformance/recorded.h"
#include "tests/reliability/session.h"

/* The heap, but for one allocation that fails. */
typedef struct Faulty {
    TnAllocator allocator;
    long made, live, failing;
} Faulty;

static void *faulty_allocate(void *state, size_t size, size_t alignment) {
    Faulty *faulty = state;
    if (faulty->made++ == faulty->failing)
        return NULL;
    faulty->live++;
    return tn_heap_allocator()->allocate(NULL, size, alignment);
}

static void faulty_release(void *state, void *memory) {
    ((Faulty *)state)->live--;
    tn_release(tn_heap_allocator(), memory);
}

static void start_faulty(Faulty *faulty, TnKernelContext *context, long failing) {
    *faulty = (Faulty){{faulty_allocate, faulty_release, faulty}, .failing = failing};
    tn_context_init(context, &faulty->allocator);
    context->isa = ctx->isa;
}

/* Lives a model's life, retrying after the one failure. Gives the hash of its outputs. */
static uint64_t survive(Faulty *faulty, const Model *model, bool passes, long failing) {
    TnKernelContext context;
    Session session = {0};
    start_faulty(faulty, &context, failing);
    if (!continue_session(&context, &session, model, passes)) {
        ck_assert_msg(context.status == TN_OUT_OF_MEMORY, "%s: %s", model->path, context.message);
        tn_context_clear(&context);
        ck_assert_msg(continue_session(&context, &session, model, passes), "%s", context.message);
    } else {
        ck_assert_msg(failing < 0, "%s: failure %ld went unreported", model->path, failing);
    }
    uint64_t hash = hash_outputs(first_method(&session), session.instance);
    end_session(&session);
    tn_context_release(&context);
    ck_assert_msg(faulty->live == 0, "%s: failure %ld leaked", model->path, failing);
    return hash;
}

static long allocations_to_register(void) {
    Faulty faulty;
    TnKernelContext context;
    start_faulty(&faulty, &context, -1);
    TnRegistry *registry = tn_registry_create(&context);
    ck_assert(tn_register_ops(&context, registry));
    tn_registry_destroy(registry);
    return faulty.made;
}

START_TEST(each_allocation_of_a_models_life_can_fail) {
    for (size_t i = 0; i < 2 * model_count; i++) {
        Faulty faulty;
        uint64_t expected = survive(&faulty, &models[i / 2], i % 2, -1);
        /* Registration is the same for every model. */
        for (long failing = i ? allocations_to_register() : 0, total = faulty.made; failing < total;
             failing++)
            ck_assert_uint_eq(survive(&faulty, &models[i / 2], i % 2, failing), expected);
    }
}
END_TEST

START_TEST(ever_smaller_arenas_fail_cleanly) {
    enum { PLENTY = 1 << 25, STEPS = 60 };
    char *memory = aligned_alloc(TN_ALIGNMENT, PLENTY);
    for (size_t i = 0; i < 2 * model_count; i++) {
        size_t size = PLENTY, needed = 0;
        for (int step = 0; step < STEPS; step++) {
            TnArena arena;
            TnKernelContext context;
            Session session = {0};
            tn_arena_init(&arena, memory + (PLENTY - size) / TN_ALIGNMENT * TN_ALIGNMENT, size);
            tn_context_init(&context, &arena.allocator);
            continue_session(&context, &session, &models[i / 2], i % 2);
            needed = step == 0 ? arena.peak : needed;
            ck_assert_msg(context.status == (size >= needed ? TN_OK : TN_OUT_OF_MEMORY),
                          "%s in %zu bytes: %s", models[i / 2].path, size, context.message);
            end_session(&session);
            size = step == 0 ? needed : step == 1 ? needed - 1 : size - size / 16;
        }
    }
    free(memory);
}
END_TEST

START_TEST(every_operator_survives_a_lack_of_scratch) {
    Recording recording;
    ck_assert(recording_open(&recording, RECORDED_PATH));
    long failures = 0;
    while (recording.cases_left > 0) {
        TnFixture owner;
        RecordedCase call;
        tn_fixture_init(&owner);
        recording_read(&recording, &owner, &call);
        const TnKernel *kernel = tn_registry_find(builtins(), call.name);
        bool done = call.outcome != AS_PYTORCH;
        for (long failing = 0; !done; failing++) {
            Faulty faulty;
            TnKernelContext context;
            start_faulty(&faulty, &context, failing);
            done = tn_call(&context, kernel, call.args, call.arg_count, NULL);
            tn_context_release(&context);
            failures += !done;
            if (faulty.live != 0 ||
                context.status != (faulty.made > failing ? TN_OUT_OF_MEMORY : TN_OK))
                ck_abort_msg("%s, failure %ld: %s", call.name, failing, context.message);
        }
        ck_assert(tn_fixture_release(&owner));
    }
    recording_close(&recording);
    ck_assert_int_gt(failures, 0);
}
END_TEST

START_TEST(a_million_runs_allocate_nothing) {
    Faulty faulty;
    TnKernelContext context;
    Session session = {0};
    start_faulty(&faulty, &context, -1);
    ck_assert(continue_session(&context, &session,
                               &(Model){"tests/interpreter/programs/branch.pte"}, true));
    long made = faulty.made;
    for (int run = 0; run < 1000000; run++)
        tn_run(&context, session.instance, session.inputs, session.input_count);
    ck_assert(tn_ok(&context) && faulty.made == made);
    end_session(&session);
    tn_context_release(&context);
}
END_TEST

TN_SUITE(each_allocation_of_a_models_life_can_fail, ever_smaller_arenas_fail_cleanly,
         every_operator_survives_a_lack_of_scratch, a_million_runs_allocate_nothing)
