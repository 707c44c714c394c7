/* Continues token ids with a language model that `export_llm` wrote, always by the likeliest. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tenon/ops.h"
#include "tenon/program.h"

enum { LONGEST_PROMPT = 4096 };

typedef struct Decoder {
    TnInstance *forward;
    int64_t chunk_length; /* the most tokens that one run takes */
    int64_t context_length;
    int64_t position; /* how many tokens the cache holds */
    const TnMethod *end_tokens;
} Decoder;

/* A constant method's numbers are known without running it. */
static int64_t constant(const TnMethod *method, size_t index) {
    return tn_method_output(method, index, &(TnTensor){0}).integer;
}

static bool is_end(const Decoder *decoder, int64_t token) {
    for (size_t i = 0; i < tn_method_output_count(decoder->end_tokens); i++)
        if (constant(decoder->end_tokens, i) == token)
            return true;
    return false;
}

/* Adds tokens to the cache, and finds the one that follows them. */
static bool feed(TnKernelContext *ctx, Decoder *decoder, int64_t *tokens, int64_t count,
                 int64_t *next) {
    TN_CHECK(ctx, decoder->position + count <= decoder->context_length,
             "the context is full: it holds %" PRId64 " tokens", decoder->context_length);
    for (int64_t done = 0; done < count; done += decoder->chunk_length) {
        int64_t length =
            count - done < decoder->chunk_length ? count - done : decoder->chunk_length;
        TnTensor chunk, start;
        TnValue inputs[] = {tn_box_tensor(&chunk), tn_box_tensor(&start)};
        TN_TRY(tn_tensor_wrap(ctx, &chunk, TN_INT64, TN_INTS(1, length), tokens + done));
        TN_TRY(tn_tensor_wrap(ctx, &start, TN_INT64, TN_INTS(1), &decoder->position));
        TN_TRY(tn_run(ctx, decoder->forward, inputs, 2));
        decoder->position += length;
    }
    const TnTensor *logits = tn_instance_output(decoder->forward, 0)->tensor;
    TnTensor best;
    return tn_tensor_wrap(ctx, &best, TN_INT64, TN_INTS(1), next) &&
           tn_argmax_out(ctx, logits, &(int64_t){-1}, false, &best);
}

static bool generate(TnKernelContext *ctx, const TnProgram *program, int64_t *prompt, int count) {
    const TnMethod *forward = tn_program_method(ctx, program, "forward");
    const TnMethod *context_length = tn_program_method(ctx, program, "get_max_context_len");
    const TnMethod *end_tokens = tn_program_method(ctx, program, "get_eos_ids");
    TN_TRY(tn_ok(ctx));
    TnTensor longest;
    tn_method_input(forward, 0, &longest);
    Decoder decoder = {.forward = tn_instance_create(ctx, forward),
                       .chunk_length = longest.sizes[1],
                       .context_length = constant(context_length, 0),
                       .end_tokens = end_tokens};

    int64_t token = 0;
    bool fed = tn_ok(ctx) && feed(ctx, &decoder, prompt, count, &token);
    while (fed && !is_end(&decoder, token)) {
        printf("%" PRId64 " ", token);
        fed = feed(ctx, &decoder, &token, 1, &token);
    }
    printf("\n");
    tn_instance_destroy(decoder.forward);
    return fed;
}

int main(int argc, char **argv) {
    int count = argc - 2;
    if (count < 1 || count > LONGEST_PROMPT) {
        fprintf(stderr, "usage: %s MODEL.pte TOKEN... (at most %d)\n", argv[0], LONGEST_PROMPT);
        return 2;
    }
    int64_t prompt[LONGEST_PROMPT];
    for (int i = 0; i < count; i++) {
        char *end;
        prompt[i] = strtoll(argv[2 + i], &end, 10);
        if (*end || end == argv[2 + i]) {
            fprintf(stderr, "expected a token id, found '%s'\n", argv[2 + i]);
            return 2;
        }
    }

    setvbuf(stdout, NULL, _IONBF, 0); /* each token shows as it comes */
    TnKernelContext ctx;
    tn_context_init(&ctx, tn_heap_allocator());
    TnRegistry *registry = tn_registry_create(&ctx);
    tn_register_ops(&ctx, registry);
    TnProgram *program = tn_program_open(&ctx, registry, argv[1], NULL, 0, NULL);
    bool done = generate(&ctx, program, prompt, count);
    if (!done)
        fprintf(stderr, "%s\n", ctx.message);

    tn_program_destroy(program);
    tn_registry_destroy(registry);
    tn_context_release(&ctx);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
