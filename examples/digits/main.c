/* Reads handwritten digits with a small exported network: a whole program on the public C API. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tenon/ops.h"
#include "tenon/program.h"

enum { SIDE = 8, DARKEST = 16, DIGITS = 10, SHOWN = 5, MAX_STEPS = 64 };

/* One record of held_out.bin. */
typedef struct Image {
    uint8_t label;
    uint8_t pixels[SIDE][SIDE];
} Image;

typedef struct Reading {
    Image image;
    int digit;
    float probability;
} Reading;

typedef struct Profile {
    const char *operators[MAX_STEPS];
    double seconds[MAX_STEPS];
    double started;
} Profile;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void start_step(void *state, size_t step) {
    (void)step;
    ((Profile *)state)->started = now();
}

static void finish_step(void *state, size_t step, const TnKernel *kernel, const TnValue *args) {
    (void)args;
    Profile *profile = state;
    if (step < MAX_STEPS) {
        profile->seconds[step] += now() - profile->started;
        profile->operators[step] = kernel->schema->name;
    }
}

static bool read_digit(TnKernelContext *ctx, TnInstance *instance, Reading *reading) {
    float pixels[SIDE][SIDE];
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            pixels[row][column] = reading->image.pixels[row][column];

    TnTensor tensor;
    TnValue input = tn_box_tensor(&tensor);
    TN_TRY(tn_tensor_wrap(ctx, &tensor, TN_FLOAT32, TN_INTS(1, SIDE, SIDE), pixels));
    TN_TRY(tn_run(ctx, instance, &input, 1));

    const float *probabilities = tn_instance_output(instance, 0)->tensor->data;
    reading->digit = 0;
    for (int digit = 1; digit < DIGITS; digit++)
        if (probabilities[digit] > probabilities[reading->digit])
            reading->digit = digit;
    reading->probability = probabilities[reading->digit];
    return true;
}

static void draw(const Reading *readings, int count) {
    static const char shades[DARKEST + 2] = "   ...::++**##@@@";
    for (int row = 0; row < SIDE; row++) {
        for (int i = 0; i < count; i++)
            for (int column = 0; column < SIDE; column++) {
                char shade = shades[readings[i].image.pixels[row][column] % (DARKEST + 1)];
                printf("%c%c", shade, shade);
            }
        printf("\n");
    }
    for (int i = 0; i < count; i++)
        printf("    %d (%3.0f%%)    ", readings[i].digit, 100.0 * readings[i].probability);
    printf("\n\n");
}

static void print_profile(const Profile *profile, int runs) {
    double total = 0;
    for (size_t step = 0; step < MAX_STEPS; step++)
        total += profile->seconds[step];
    printf("%-40s %8s %6s\n", "operator", "us/image", "share");
    for (size_t step = 0; step < MAX_STEPS; step++)
        if (profile->operators[step])
            printf("%-40s %8.2f %5.1f%%\n", profile->operators[step],
                   1e6 * profile->seconds[step] / runs, 100 * profile->seconds[step] / total);
    printf("%-40s %8.2f\n", "total", 1e6 * total / runs);
}

static bool read_all(TnKernelContext *ctx, TnInstance *instance, FILE *images) {
    Profile profile = {0};
    TnObserver observer = {start_step, finish_step, &profile};
    tn_instance_observe(instance, &observer);

    Reading reading, shown[SHOWN];
    int count = 0, right = 0;
    while (fread(&reading.image, sizeof reading.image, 1, images) == 1 &&
           read_digit(ctx, instance, &reading)) {
        right += reading.digit == reading.image.label;
        if (count < SHOWN)
            shown[count] = reading;
        count++;
    }
    tn_instance_observe(instance, NULL);
    TN_TRY(tn_ok(ctx));
    TN_CHECK(ctx, count >= SHOWN, "expected at least %d images, found %d", SHOWN, count);

    draw(shown, SHOWN);
    printf("%d of %d held-out images read correctly (%.1f%%), on %s\n\n", right, count,
           100.0 * right / count, tn_isa_name(ctx->isa));
    print_profile(&profile, count);
    return true;
}

static bool run_model(TnKernelContext *ctx, const char *path, FILE *images) {
    /* After a failure the later steps do nothing, so the chain needs one check. */
    TnRegistry *registry = tn_registry_create(ctx);
    tn_register_ops(ctx, registry);
    TnProgram *program = tn_program_open(ctx, registry, path, NULL, 0, NULL);
    TnInstance *instance = tn_instance_create(ctx, tn_program_method(ctx, program, "forward"));
    bool done = tn_ok(ctx) && read_all(ctx, instance, images);

    tn_instance_destroy(instance);
    tn_program_destroy(program);
    tn_registry_destroy(registry);
    return done;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s digits.pte held_out.bin\n", argv[0]);
        return 2;
    }
    FILE *images = fopen(argv[2], "rb");
    if (!images) {
        perror(argv[2]);
        return EXIT_FAILURE;
    }
    TnKernelContext ctx;
    tn_context_init(&ctx, tn_heap_allocator());
    bool done = run_model(&ctx, argv[1], images);
    if (!done)
        fprintf(stderr, "%s\n", ctx.message);
    tn_context_release(&ctx);
    fclose(images);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
