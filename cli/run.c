/* `tenon run`: runs a method, saves its outputs, and reports. */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/random.h>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/inputs.h"
#include "cli/npy.h"
#include "cli/profile.h"
#include "cli/text.h"
#include "tenon/kernel.h"

typedef struct Run {
    const Options *options;
    TnProgram *program;
    const TnMethod *method;
    TnInstance *instance;
    Inputs inputs;
    Profile profile;
    int64_t load_duration;
    int64_t *durations; /* of the runs, shortest first once they are over */
} Run;

enum { ELEMENTS_SHOWN = 6 };

static bool load(TnKernelContext *ctx, const TnRegistry *registry, Run *run) {
    const Options *options = run->options;
    int64_t start = now();
    run->program = tn_program_open(ctx, registry, options->operands.items[0], options->data.items,
                                   options->data.count, &options->load);
    run->load_duration = now() - start;
    return run->program;
}

/* Anything that asks for a particular run, or for its results, gets that instead. */
static bool is_for_test_cases(const Run *run) {
    const Options *options = run->options;
    return tn_program_test_case_count(run->program) > 0 && options->operands.count == 1 &&
           !options->method && !options->output_directory && !options->trace && !options->profile &&
           !options->json && options->repeat == 1;
}

static bool instantiate(TnKernelContext *ctx, Run *run) {
    const Options *options = run->options;
    int64_t start = now();
    run->method =
        tn_program_method(ctx, run->program, options->method ? options->method : "forward");
    TN_TRY(run->method);
    run->instance = tn_instance_create(ctx, run->method);
    run->load_duration += now() - start;
    return run->instance;
}

static int shortest_first(const void *a, const void *b) {
    int64_t difference = *(const int64_t *)a - *(const int64_t *)b;
    return (difference > 0) - (difference < 0);
}

static bool execute(TnKernelContext *ctx, Run *run) {
    const Options *options = run->options;
    uint64_t seed = options->seed;
    TN_TRY(options->has_seed || getentropy(&seed, sizeof seed) == 0 ||
           fail_with_errno(ctx, "a random seed"));
    tn_context_seed(ctx, seed);
    Words paths = {options->operands.items + 1, options->operands.count - 1};
    TN_TRY(prepare_inputs(ctx, run->method, paths, &run->inputs));
    TN_TRY(start_profile(ctx, &run->profile, run->method, options->trace ? options->repeat : 0));
    if (options->profile || options->trace)
        tn_instance_observe(run->instance, &run->profile.observer);
    run->durations = tn_allocate(ctx, options->repeat, sizeof *run->durations);
    TN_TRY(run->durations);
    for (size_t i = 0; i < options->repeat; i++) {
        begin_profiled_run(&run->profile, i);
        int64_t start = now();
        TN_TRY(tn_run(ctx, run->instance, run->inputs.values, run->inputs.count));
        run->durations[i] = now() - start;
    }
    qsort(run->durations, options->repeat, sizeof *run->durations, shortest_first);
    summarise_profile(&run->profile);
    return true;
}

/* A number is saved as an array of no dimensions. None and strings get no file. */
static bool save_output(TnKernelContext *ctx, const char *directory, size_t index,
                        const TnValue *output) {
    if (output->tag == TN_TAG_NONE || output->tag == TN_TAG_STRING)
        return true;
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/out%zu.npy", directory, index);
    TN_CHECK(ctx, length < (int)sizeof path, "the path is too long: %s", directory);
    if (output->tag == TN_TAG_TENSOR)
        return write_file(ctx, path, write_npy, output->tensor);
    TnScalar number = tn_unbox_scalar(output);
    TnTensor tensor;
    return write_file(ctx, path, write_npy, tn_number_tensor(&tensor, &number));
}

static bool save(TnKernelContext *ctx, const Run *run) {
    const char *directory = run->options->output_directory;
    if (directory) {
        TN_TRY(make_directories(ctx, directory));
        for (size_t i = 0; i < tn_method_output_count(run->method); i++)
            TN_TRY(save_output(ctx, directory, i, tn_instance_output(run->instance, i)));
    }
    return !run->options->trace || write_file(ctx, run->options->trace, write_trace, &run->profile);
}

static double milliseconds(int64_t nanoseconds) {
    return (double)nanoseconds * 1e-6;
}

static void print_first_elements(const TnTensor *tensor) {
    int64_t count = tn_is_complex(tensor->dtype) ? 0 : tn_numel(tensor);
    for (int64_t i = 0; i < count && i < ELEMENTS_SHOWN; i++) {
        TnScalar element = tn_scalar_load(tensor->dtype, tn_tensor_element(tensor, i));
        if (element.tag == TN_TAG_FLOAT)
            printf(" %g", element.real);
        else
            printf(" %" PRId64, tn_scalar_integer(element));
    }
    fputs(count > ELEMENTS_SHOWN ? " ..." : "", stdout);
}

static void report(const TnKernelContext *ctx, const Run *run) {
    for (size_t i = 0; i < tn_method_output_count(run->method); i++) {
        const TnValue *output = tn_instance_output(run->instance, i);
        printf("out%zu: ", i);
        print_value(stdout, output);
        if (output->tag == TN_TAG_TENSOR)
            print_first_elements(output->tensor);
        putchar('\n');
    }
    size_t runs = run->options->repeat;
    int threads = tn_thread_count(ctx);
    printf("loaded in %.3f ms, ran in %.4f ms", milliseconds(run->load_duration),
           milliseconds(run->durations[runs / 2]));
    if (runs > 1)
        printf(" (median of %zu, least %.4f)", runs, milliseconds(run->durations[0]));
    printf(" with %s on %d thread%s\n", tn_isa_name(ctx->isa), threads, threads == 1 ? "" : "s");
    if (run->options->profile)
        print_profile(&run->profile);
}

static void print_output_json(const TnValue *output) {
    if (output->tag == TN_TAG_TENSOR) {
        printf("{\"dtype\": \"%s\", \"shape\": [", tn_dtype_name(output->tensor->dtype));
        for (int dim = 0; dim < output->tensor->rank; dim++)
            printf("%s%" PRId64, dim ? ", " : "", output->tensor->sizes[dim]);
        fputs("]}", stdout);
        return;
    }
    fputs("{\"value\": ", stdout);
    if (output->tag == TN_TAG_STRING)
        print_json_string(stdout, output->string);
    else if (output->tag == TN_TAG_BOOL)
        fputs(output->boolean ? "true" : "false", stdout);
    else if (output->tag == TN_TAG_INT)
        printf("%" PRId64, output->integer);
    else if (output->tag == TN_TAG_FLOAT && isfinite(output->real))
        printf("%.17g", output->real);
    else
        fputs("null", stdout);
    putchar('}');
}

static void report_json(const TnKernelContext *ctx, const Run *run) {
    size_t runs = run->options->repeat;
    fputs("{\n  \"method\": ", stdout);
    print_json_string(stdout, tn_method_name(run->method));
    printf(",\n  \"isa\": \"%s\",\n  \"threads\": %d,\n  \"runs\": %zu,\n", tn_isa_name(ctx->isa),
           tn_thread_count(ctx), runs);
    printf("  \"load_ms\": %.6f,\n  \"median_ms\": %.6f,\n  \"min_ms\": %.6f,\n  \"outputs\": [",
           milliseconds(run->load_duration), milliseconds(run->durations[runs / 2]),
           milliseconds(run->durations[0]));
    for (size_t i = 0; i < tn_method_output_count(run->method); i++) {
        fputs(i ? ", " : "", stdout);
        print_output_json(tn_instance_output(run->instance, i));
    }
    putchar(']');
    if (run->options->profile) {
        fputs(",\n  \"profile\": ", stdout);
        print_profile_json(&run->profile);
    }
    puts("\n}");
}

bool run_command(TnKernelContext *ctx, const TnRegistry *registry, const Options *options) {
    Run run = {.options = options};
    TN_TRY(load(ctx, registry, &run));
    if (is_for_test_cases(&run)) {
        if (tn_program_check(ctx, run.program, options->tolerance))
            printf("test cases passed: %zu\n", tn_program_test_case_count(run.program));
    } else if (instantiate(ctx, &run) && execute(ctx, &run) && save(ctx, &run)) {
        (options->json ? report_json : report)(ctx, &run);
    }
    tn_release(ctx->allocator, run.durations);
    release_profile(ctx, &run.profile);
    release_inputs(ctx, &run.inputs);
    tn_instance_destroy(run.instance);
    tn_program_destroy(run.program);
    return tn_ok(ctx);
}
