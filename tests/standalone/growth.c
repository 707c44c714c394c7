/* Loads and generates at two sizes, ten times apart, and fails if the time grows far faster. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "codegen/generate.h"
#include "tenon/tenon.h"
#include "tests/interpreter/writer.h"

/* Linear work grows by more than 10 once it leaves the caches. Quadratic work grows by 100. */
enum { MOST_GROWTH = 35, MOST_ITEMS = 50000, TRIES = 3 };

static TnKernelContext context;
static TnRegistry *registry;

static double seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static int64_t matrix_at(int place) {
    return pte_tensor(TN_FLOAT32, TN_INTS(2, 2), TN_STATIC, 4 * (int64_t)sizeof(float) * place);
}

static double time_loading(TnBytes bytes) {
    double start = seconds();
    TnProgram *program = tn_program_load(&context, registry, bytes, NULL, 0, NULL);
    const TnMethod *method = tn_program_method(&context, program, "forward");
    tn_instance_destroy(tn_instance_create(&context, method));
    tn_program_destroy(program);
    return seconds() - start;
}

static double layers(int count) {
    pte_begin();
    int64_t x = matrix_at(0), last = x;
    for (int i = 0; i < count; i++) {
        TnTensor weight;
        tn_tensor_wrap(&context, &weight, TN_FLOAT32, TN_INTS(2, 2), (float[4]){(float)i});
        int64_t product = matrix_at(1), out = matrix_at(2);
        PTE_CALL("aten::mm.out", last, pte_constant(&weight), product, product);
        PTE_CALL("aten::relu.out", product, out, out);
        last = out;
    }
    return time_loading(pte_end(TN_INTS(x), TN_INTS(last)));
}

static double live_tensors(int count) {
    static int64_t outputs[MOST_ITEMS];
    pte_begin();
    int64_t x = matrix_at(0);
    for (int i = 0; i < count; i++) {
        outputs[i] = matrix_at(count - i);
        PTE_CALL("aten::tanh.out", i ? outputs[i - 1] : x, outputs[i], outputs[i]);
    }
    return time_loading(pte_end(TN_INTS(x), (TnIntList){outputs, (size_t)count}));
}

static double yaml_entries(int count) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    for (int i = 0; i < count; i++)
        fprintf(stream,
                "- func: my::f%d.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n"
                "  kernels: [{dtypes: all, kernel_name: k%d}]\n",
                i, i);
    fclose(stream);
    Request request = {{"my.yaml", text, size}, tn_builtin_yaml(), .messages = stderr};
    Generated generated;
    double start = seconds();
    if (!tn_generate(&request, &generated))
        tn_fail(&context, TN_INVALID_ARGUMENT, "the YAML was refused");
    tn_generated_release(&generated);
    free(text);
    return seconds() - start;
}

static double least_time(double (*measure)(int), int count) {
    double least = measure(count);
    for (int i = 1; i < TRIES; i++) {
        double time = measure(count);
        least = time < least ? time : least;
    }
    return least;
}

static bool grows_linearly(const char *what, double (*measure)(int), int count) {
    double small = least_time(measure, count), large = least_time(measure, 10 * count);
    printf("%d %s: %.1f ms; %d: %.1f ms\n", count, what, small * 1e3, 10 * count, large * 1e3);
    return large < MOST_GROWTH * small;
}

int main(void) {
    tn_context_init(&context, tn_heap_allocator());
    registry = tn_registry_create(&context);
    tn_register_ops(&context, registry);
    bool is_linear = grows_linearly("layers", layers, 1000);
    is_linear &= grows_linearly("live tensors", live_tensors, MOST_ITEMS / 10);
    is_linear &= grows_linearly("YAML entries", yaml_entries, 1000);
    if (!tn_ok(&context))
        puts(context.message);
    return !is_linear || !tn_ok(&context);
}
