/* Reads handwritten digits on a microcontroller: no heap, no threads, no files. */
#include <stdio.h>

#include "tenon/ops.h"
#include "tenon/program.h"

enum { SIDE = 8, DIGITS = 10, SHOWN = 20, ARENA_SIZE = 64 * 1024 };

typedef struct Image {
    uint8_t label;
    uint8_t pixels[SIDE * SIDE];
} Image;

/* In flash; see data.S. */
extern const char model[];
extern const Image images[];
extern const uint32_t model_size, images_size;

/* The registry, the loaded program, its instance and the scratch all come out of this. */
static _Alignas(TN_ALIGNMENT) char memory[ARENA_SIZE];

/* The likeliest digit, or -1 on failure. */
static int read_digit(TnKernelContext *ctx, TnInstance *instance, const Image *image) {
    const TnValue *input = tn_instance_input(instance, 0);
    float *pixels = input->tensor->data;
    for (int i = 0; i < SIDE * SIDE; i++)
        pixels[i] = image->pixels[i];
    if (!tn_run(ctx, instance, input, 1))
        return -1;

    const float *probabilities = tn_instance_output(instance, 0)->tensor->data;
    int best = 0;
    for (int digit = 1; digit < DIGITS; digit++)
        if (probabilities[digit] > probabilities[best])
            best = digit;
    return best;
}

static bool read_all(TnKernelContext *ctx, TnInstance *instance) {
    int count = (int)(images_size / sizeof(Image)), right = 0;
    for (int i = 0; i < count; i++) {
        int digit = read_digit(ctx, instance, &images[i]);
        TN_TRY(digit >= 0);
        right += digit == images[i].label;
        if (i < SHOWN)
            printf("%d ", digit);
    }
    printf("...\n%d of %d held-out images read correctly\n", right, count);
    return true;
}

int main(void) {
    static TnArena arena;
    static TnKernelContext ctx;
    tn_arena_init(&arena, memory, sizeof memory);
    tn_context_init(&ctx, &arena.allocator);

    TnRegistry *registry = tn_registry_create(&ctx);
    tn_register_ops(&ctx, registry);
    TnProgram *program =
        tn_program_load_plain(&ctx, registry, (TnBytes){model, model_size}, NULL, 0, NULL);
    TnInstance *instance = tn_instance_create(&ctx, tn_program_method(&ctx, program, "forward"));
    if (!tn_ok(&ctx) || !read_all(&ctx, instance)) {
        printf("%s\n", ctx.message);
        return 1;
    }
    printf("%u of the arena's %u bytes were needed\n", (unsigned)arena.peak, (unsigned)arena.size);
    return 0;
}
