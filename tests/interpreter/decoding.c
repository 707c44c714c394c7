/* A language model as `export_llm` writes it. This one continues a progression. */
#include "tests/interpreter/models.h"

enum { CONTEXT = 32, PROMPT = 7 };

/* Feeds part of 1, 2, 3 and so on, and expects the likeliest token to be the next number. */
static void expect_counting(TnKernelContext *context, const Model *model, int start, int count) {
    TnTensor *tokens = OUT(TN_INT64, TN_INTS(1, count));
    for (int i = 0; i < count; i++)
        ((int64_t *)tokens->data)[i] = start + i + 1;
    TnValue inputs[] = {tn_box_tensor(tokens), tn_box_tensor(TENSOR(TN_INT64, TN_INTS(1), start))};
    ck_assert_msg(tn_run(context, model->instance, inputs, 2), "%s", context->message);
    const TnTensor *logits = tn_instance_output(model->instance, 0)->tensor;
    const int next = start + count + 1;
    for (int token = 0; token < tn_numel(logits); token++)
        ck_assert(token == next || tn_test_element(logits, token) < tn_test_element(logits, next));
}

START_TEST(prefill_and_decoding_need_no_allocator) {
    for (int variant = 0; variant < 4; variant++) {
        TnKernelContext context;
        tn_context_init(&context, tn_heap_allocator());
        context.isa = ctx->isa;
        context.threads = variant & 1 ? test_threads() : NULL;
        TnProgram *program = tn_program_open(ctx, builtins(), "examples/generate/counting.pte",
                                             NULL, 0, &(TnLoadOptions){.no_passes = variant & 2});
        Model model;
        ASSERT_OK(start_model(&context, program, &model));
        context.allocator = NULL;
        expect_counting(&context, &model, 0, PROMPT);
        for (int position = PROMPT; position < CONTEXT; position++)
            expect_counting(&context, &model, position, 1);
        context.allocator = tn_heap_allocator();
        close_model(&model);
        tn_context_release(&context);
    }
}
END_TEST

TN_SUITE(prefill_and_decoding_need_no_allocator)
