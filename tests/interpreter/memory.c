/* What loading and running allocate, and what happens when they cannot. */
#include "tests/interpreter/models.h"

typedef struct Counter {
    TnAllocator allocator;
    long allocations;
    long live;
    long failing; /* the allocation that fails, counting from 1 */
} Counter;

static void *count_allocation(void *state, size_t size, size_t alignment) {
    Counter *counter = state;
    if (++counter->allocations == counter->failing)
        return NULL;
    counter->live++;
    return tn_heap_allocator()->allocate(NULL, size, alignment);
}

static void count_release(void *state, void *memory) {
    ((Counter *)state)->live--;
    tn_heap_allocator()->release(NULL, memory);
}

static void start_counting(Counter *counter, long failing, TnKernelContext *context) {
    *counter = (Counter){{count_allocation, count_release, counter}, 0, 0, failing};
    tn_context_init(context, &counter->allocator);
    context->isa = ctx->isa;
}

static const char *const files[] = {"convolutional.pte",
                                    "transformer.pte",
                                    "decoder.pte",
                                    "dynamic.pte",
                                    "scanned.pte",
                                    "delegated_convolutional.pte",
                                    "delegated_transformer.pte",
                                    "delegated_quantized.pte",
                                    "bundled.bpte"};

static bool run_recorded(TnKernelContext *context, const Model *model) {
    TnValue inputs[MOST_VALUES];
    size_t count;
    for (int call = 0; (count = recorded(model->program, "inputs", call, inputs)); call++)
        TN_TRY(tn_run(context, model->instance, inputs, count));
    return true;
}

START_TEST(each_allocation_can_fail_cleanly) {
    for (size_t i = 0; i < TN_COUNT(files); i++) {
        TnBytes bytes = read_program_file(files[i]);
        bool succeeded = false;
        for (long failing = 1; !succeeded; failing++) {
            Counter counter;
            TnKernelContext context;
            Model model;
            start_counting(&counter, failing, &context);
            succeeded = start_model(
                &context, tn_program_load(&context, builtins(), bytes, NULL, 0, NULL), &model);
            if (succeeded)
                expect_recorded_answers(&model);
            else
                ck_assert_msg(context.status == TN_OUT_OF_MEMORY, "%s", context.message);
            ck_assert(succeeded == (counter.allocations < failing));
            close_model(&model);
            tn_context_release(&context);
            ck_assert_int_eq(counter.live, 0);
        }
    }
}
END_TEST

START_TEST(a_run_of_bounded_shapes_allocates_nothing) {
    for (size_t i = 0; i < 4 * TN_COUNT(files); i++) {
        Counter counter;
        TnKernelContext context;
        start_counting(&counter, 0, &context);
        context.threads = i & 1 ? test_threads() : NULL;
        TnLoadOptions options = {.no_passes = i & 2};
        TnProgram *program =
            tn_program_load(ctx, builtins(), read_program_file(files[i / 4]), NULL, 0, &options);
        Model model;
        ck_assert(start_model(&context, program, &model));
        long before = counter.allocations;
        ck_assert_msg(run_recorded(&context, &model), "%s", context.message);
        ck_assert_int_eq(counter.allocations, before);
        close_model(&model);
        tn_context_release(&context);
    }
}
END_TEST

START_TEST(the_reported_sizes_suffice_and_smaller_arenas_fail_cleanly) {
    Model model = open_model("convolutional", false);
    size_t needed =
        tn_method_instance_size(model.method) + tn_instance_scratch_size(model.instance);
    /* Each of the two blocks starts on a cache line. */
    TnTensor *memory = OUT(TN_UINT8, TN_INTS((int64_t)needed + 2 * TN_ALIGNMENT));
    for (size_t size = tn_nbytes(memory); size > 0; size /= 2) {
        TnArena arena;
        TnKernelContext context;
        tn_arena_init(&arena, memory->data, size);
        tn_context_init(&context, &arena.allocator);
        context.isa = ctx->isa;
        Model small = model;
        small.instance = tn_instance_create(&context, model.method);
        if (size == tn_nbytes(memory))
            ck_assert_msg(small.instance && run_recorded(&context, &small), "%s", context.message);
        else
            ck_assert(!small.instance && context.status == TN_OUT_OF_MEMORY);
    }
    close_model(&model);
}
END_TEST

TN_SUITE(each_allocation_can_fail_cleanly, a_run_of_bounded_shapes_allocates_nothing,
         the_reported_sizes_suffice_and_smaller_arenas_fail_cleanly)
