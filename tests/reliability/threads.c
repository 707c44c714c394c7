/* Many threads on one registry and one program. `make check-threads` adds ThreadSanitizer. */
#include <pthread.h>

#include "tests/reliability/session.h"

enum { THREADS = 8, RUNS = 5, SIDE = 200 };

typedef struct Worker {
    pthread_t thread;
    TnKernelContext context;
    const Session *shared;
    const TnTensor *square; /* large enough for kernels to use the pool */
    TnTensor *product, *softened;
    uint64_t hash;
} Worker;

static void *work(void *argument) {
    Worker *worker = argument;
    TnKernelContext *context = &worker->context;
    const Session *shared = worker->shared;
    TnInstance *instance = tn_instance_create(context, first_method(shared));
    for (int run = 0; run < RUNS && instance; run++) {
        tn_instance_reset(instance);
        if (tn_run(context, instance, shared->inputs, shared->input_count))
            worker->hash = hash_outputs(first_method(shared), instance);
    }
    TnValue args[] = {tn_box_tensor(worker->square), tn_box_tensor(worker->square),
                      tn_box_tensor(worker->product)};
    tn_call(context, tn_registry_resolve(context, shared->registry, "aten::mm.out", TN_FLOAT32),
            args, TN_COUNT(args), NULL);
    tn_softmax_out(context, worker->product, 1, false, worker->softened);
    tn_instance_destroy(instance);
    tn_context_release(context);
    return NULL;
}

static void share(const Model *model, const TnThreads *pool) {
    Session shared = {0};
    ASSERT_OK(continue_session(ctx, &shared, model, true));
    TnTensor *square = tn_test_random(fixture, TN_FLOAT32, TN_INTS(SIDE, SIDE), -1, 1);
    TnTensor *expected = OUT(TN_FLOAT32, tn_sizes(square));
    ASSERT_OK(tn_mm_out(ctx, square, square, expected) &&
              tn_softmax_out(ctx, expected, 1, false, expected));

    Worker workers[THREADS];
    for (Worker *worker = workers; worker < workers + THREADS; worker++) {
        *worker = (Worker){.shared = &shared,
                           .square = square,
                           .product = OUT(TN_FLOAT32, tn_sizes(square)),
                           .softened = OUT(TN_FLOAT32, tn_sizes(square))};
        tn_context_init(&worker->context, tn_heap_allocator());
        worker->context.isa = ctx->isa;
        worker->context.threads = pool;
        ck_assert_int_eq(pthread_create(&worker->thread, NULL, work, worker), 0);
    }
    for (Worker *worker = workers; worker < workers + THREADS; worker++) {
        ck_assert_int_eq(pthread_join(worker->thread, NULL), 0);
        ck_assert_msg(tn_ok(&worker->context), "%s", worker->context.message);
        ck_assert_uint_eq(worker->hash, hash_outputs(first_method(&shared), shared.instance));
        ASSERT_EQUAL(worker->softened, expected);
    }
    end_session(&shared);
}

START_TEST(threads_share_a_program) {
    for (size_t i = 0; i < model_count; i++)
        share(&models[i], NULL);
}
END_TEST

START_TEST(threads_share_a_program_and_a_pool) {
    for (size_t i = 0; i < model_count; i++)
        share(&models[i], test_threads());
}
END_TEST

TN_SUITE(threads_share_a_program, threads_share_a_program_and_a_pool)
