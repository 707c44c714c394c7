/* `tenon inspect`: what a program takes, gives and needs. */
#include "tenon/inspect.h"

#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/text.h"
#include "tenon/threads.h"

/* The methods that the user asked about. */
typedef struct Selection {
    const TnProgram *program;
    const TnMethod *only;
    size_t count;
} Selection;

static const TnMethod *selected(Selection selection, size_t index) {
    return selection.only ? selection.only : tn_program_method_at(selection.program, index);
}

static void print_dtypes(TnDtypeSet dtypes) {
    TN_FOR_EACH_DTYPE(dtype, dtypes) {
        printf(" %s", tn_dtype_name(dtype));
    }
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const TnOperatorUse *)a)->name, ((const TnOperatorUse *)b)->name);
}

/* Each operator once, in order of name. */
static bool list_operators(TnKernelContext *ctx, Selection selection) {
    size_t total = 0;
    size_t count;
    for (size_t i = 0; i < selection.count; i++, total += count)
        tn_method_operators(selected(selection, i), &count);
    TnOperatorUse *uses = tn_allocate(ctx, total, sizeof *uses);
    TN_TRY(uses);
    for (size_t i = 0, filled = 0; i < selection.count; i++, filled += count) {
        const TnOperatorUse *own = tn_method_operators(selected(selection, i), &count);
        memcpy(uses + filled, own, count * sizeof *own);
    }
    qsort(uses, total, sizeof *uses, compare_names);
    for (size_t i = 0; i < total; i++) {
        if (i + 1 < total && compare_names(&uses[i], &uses[i + 1]) == 0) {
            uses[i + 1].dtypes |= uses[i].dtypes;
            continue;
        }
        print_text(stdout, uses[i].name);
        print_dtypes(uses[i].dtypes);
        putchar('\n');
    }
    tn_release(ctx->allocator, uses);
    return true;
}

static void print_port(const char *kind, size_t index, TnValue value) {
    printf("  %s %zu: ", kind, index);
    print_value(stdout, &value);
    if (value.tag == TN_TAG_TENSOR && value.tensor->dynamism != TN_STATIC)
        fputs(value.tensor->dynamism == TN_DYNAMIC_BOUND ? " at most" : " or any size", stdout);
    putchar('\n');
}

static void print_operators(const TnMethod *method) {
    size_t count;
    const TnOperatorUse *uses = tn_method_operators(method, &count);
    if (count)
        puts("  operators, with their calls in the file and their dtypes:");
    for (const TnOperatorUse *use = uses; use < uses + count; use++) {
        if (use->file_calls)
            printf("  %6zu  ", use->file_calls);
        else
            fputs("   added  ", stdout);
        print_text(stdout, use->name);
        print_dtypes(use->dtypes);
        if (!use->kernel)
            fputs("  (missing)", stdout);
        else if (use->missing)
            printf("  (missing for %s)", tn_dtypes_text(use->missing).chars);
        putchar('\n');
    }
}

static bool print_memory(TnKernelContext *ctx, const TnMethod *method) {
    TnInstance *instance = tn_instance_create(ctx, method);
    TN_TRY(instance);
    size_t size = tn_method_instance_size(method);
    size_t scratch = tn_instance_scratch_size(instance);
    tn_instance_destroy(instance);
    int threads = tn_thread_count(ctx);
    printf("  memory for a run: %zu bytes with %s on %d thread%s\n", size + scratch,
           tn_isa_name(ctx->isa), threads, threads == 1 ? "" : "s");
    printf("    instance: %zu bytes, of which %zu hold tensors\n", size,
           tn_method_arena_size(method));
    printf("    scratch: %zu bytes\n", scratch);
    return true;
}

static void print_steps(const TnMethod *method, bool each) {
    size_t count = tn_method_step_count(method);
    const char *reason = tn_method_unoptimised(method);
    printf("  steps: %zu, %s%s\n", count, reason ? "as in the file, since " : "after the passes",
           reason ? reason : "");
    for (size_t step = 0; each && step < count; step++) {
        char text[TN_MESSAGE_SIZE];
        tn_method_step_text(method, step, text, sizeof text);
        printf("  %6zu  ", step);
        print_text(stdout, text);
        putchar('\n');
    }
}

static bool print_method(TnKernelContext *ctx, const TnMethod *method, const Options *options) {
    fputs("method ", stdout);
    print_text(stdout, tn_method_name(method));
    putchar('\n');
    TnTensor tensor;
    for (size_t i = 0; i < tn_method_input_count(method); i++)
        print_port("input", i, tn_method_input(method, i, &tensor));
    for (size_t i = 0; i < tn_method_output_count(method); i++)
        print_port("output", i, tn_method_output(method, i, &tensor));
    if (tn_method_problem(method)) {
        fputs("  cannot run: ", stdout);
        print_text(stdout, tn_method_problem(method));
        putchar('\n');
    } else {
        TN_TRY(print_memory(ctx, method));
    }
    if (tn_method_delegate_calls(method))
        printf("  calls of delegates: %zu\n", tn_method_delegate_calls(method));
    print_operators(method);
    print_steps(method, options->graph);
    return true;
}

/* With `only_delegated`, passes over the methods whose operators are all known regardless. */
static bool check_runnable(TnKernelContext *ctx, Selection selection, bool only_delegated) {
    for (size_t i = 0; i < selection.count; i++) {
        const TnMethod *method = selected(selection, i);
        if (tn_method_problem(method) && (!only_delegated || tn_method_delegate_calls(method)))
            return tn_fail(ctx, TN_UNSUPPORTED, "method '%s' cannot run: %s",
                           tn_method_name(method), tn_method_problem(method));
    }
    return true;
}

static bool inspect(TnKernelContext *ctx, const TnProgram *program, const Options *options) {
    Selection selection = {program, NULL, tn_program_method_count(program)};
    if (options->method) {
        selection = (Selection){program, tn_program_method(ctx, program, options->method), 1};
        TN_TRY(selection.only);
    }
    if (options->operators)
        return check_runnable(ctx, selection, true) && list_operators(ctx, selection);
    printf("program: %zu bytes once loaded, beside its files\n", tn_program_size(program));
    if (tn_program_test_case_count(program))
        printf("test cases: %zu\n", tn_program_test_case_count(program));
    for (size_t i = 0; i < selection.count; i++)
        TN_TRY(print_method(ctx, selected(selection, i), options));
    return check_runnable(ctx, selection, false);
}

bool inspect_command(TnKernelContext *ctx, const TnRegistry *registry, const Options *options) {
    TnLoadOptions load = options->load;
    load.inspect_only = true;
    TnProgram *program = tn_program_open(ctx, registry, options->operands.items[0],
                                         options->data.items, options->data.count, &load);
    bool done = program && inspect(ctx, program, options);
    tn_program_destroy(program);
    return done;
}
