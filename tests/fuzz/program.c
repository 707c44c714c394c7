/*
 * libFuzzer target: .pte, .bpte and .ptd files, through the passes and two runs, and again without
 * the passes. An input that is a .ptd file serves as the weights of a sound program.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tenon/tenon.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Low limits keep each input quick. */
enum {
    MOST_INPUTS = 16,
    MOST_METHODS = 2,
    MEMORY_LIMIT = 1 << 20,
    STEP_LIMIT = 1000,
    LONGEST_FILE = 1 << 20
};

static TnKernelContext context;
static TnKernelContext *const ctx = &context;
static TnRegistry *registry;
static TnBytes sound_model, sound_data;

static TnBytes read_file(const char *path) {
    FILE *stream = fopen(path, "rb");
    void *bytes = malloc(LONGEST_FILE);
    if (!stream || !bytes)
        abort();
    size_t size = fread(bytes, 1, LONGEST_FILE, stream);
    fclose(stream);
    return (TnBytes){bytes, size};
}

/* Holds everything, a kernel's scratch included, to the limit. */
static void *allocate_within_limit(void *state, size_t size, size_t alignment) {
    return size <= 16 * MEMORY_LIMIT ? tn_heap_allocator()->allocate(state, size, alignment) : NULL;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    static TnAllocator limited;
    limited = (TnAllocator){allocate_within_limit, tn_heap_allocator()->release, NULL};
    tn_context_init(ctx, &limited);
    registry = tn_registry_create(ctx);
    sound_model = read_file("tests/interpreter/programs/external.pte");
    sound_data = read_file("tests/interpreter/programs/external.ptd");
    if (!tn_register_ops(ctx, registry))
        abort();
    return 0;
}

/* Reading every element shows AddressSanitizer an output that is not what it claims. */
static void read_output(const TnValue *output) {
    if (output->tag != TN_TAG_TENSOR)
        return;
    TnTensor copy;
    if (tn_tensor_allocate(ctx, &copy, output->tensor->dtype, tn_sizes(output->tensor),
                           TN_STATIC) &&
        !tn_tensor_copy(ctx, &copy, output->tensor))
        abort();
    tn_tensor_release(&copy);
}

/* With `shrunk`, the longest dimension of each dynamic input is shorter by that much. */
static void run(const TnMethod *method, TnInstance *instance, int shrunk) {
    TnTensor tensors[MOST_INPUTS] = {0};
    TnValue inputs[MOST_INPUTS];
    size_t count = tn_method_input_count(method);
    for (size_t i = 0; i < count; i++) {
        TnTensor wanted;
        inputs[i] = tn_method_input(method, i, &wanted);
        if (inputs[i].tag != TN_TAG_TENSOR)
            continue;
        int longest = 0;
        for (int dim = 1; dim < wanted.rank; dim++)
            longest = wanted.sizes[dim] > wanted.sizes[longest] ? dim : longest;
        if (wanted.dynamism != TN_STATIC && wanted.sizes[longest] >= shrunk)
            wanted.sizes[longest] -= shrunk;
        inputs[i].tensor = &tensors[i];
        if (tn_tensor_allocate(ctx, &tensors[i], wanted.dtype, tn_sizes(&wanted), TN_STATIC))
            tn_tensor_fill(ctx, &tensors[i], tn_int(1));
    }
    if (tn_run(ctx, instance, inputs, count))
        for (size_t i = 0; i < tn_method_output_count(method); i++)
            read_output(tn_instance_output(instance, i));
    for (size_t i = 0; i < count; i++)
        tn_tensor_release(&tensors[i]);
    tn_context_clear(ctx);
}

/* Returns an instance that has run, or NULL. It shares the buffers of `owner`, if it can. */
static TnInstance *try_method(const TnMethod *method, TnInstance *owner) {
    char text[128];
    for (size_t step = 0; step < tn_method_step_count(method); step++)
        tn_method_step_text(method, step, text, sizeof text);
    TnInstance *instance = owner ? tn_instance_create_sharing(ctx, method, owner) : NULL;
    tn_context_clear(ctx);
    if (!instance)
        instance = tn_instance_create(ctx, method);
    for (int i = 0; instance && i < 2 && tn_method_input_count(method) <= MOST_INPUTS; i++)
        run(method, instance, 2 * i);
    tn_context_clear(ctx);
    return instance;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* libFuzzer itself reports any write to `data`, which is where the constants are. */
    bool is_data = size >= 8 && memcmp(data + 4, "FT01", 4) == 0;
    TnBytes model = is_data ? sound_model : (TnBytes){data, size};
    TnBytes weights = is_data ? (TnBytes){data, size} : sound_data;
    for (int plain = 0; plain < 2; plain++) {
        TnLoadOptions options = {MEMORY_LIMIT, STEP_LIMIT, .no_passes = plain,
                                 .inspect_only = plain};
        TnProgram *program = tn_program_load(ctx, registry, model, &weights, 1, &options);
        TnInstance *instances[MOST_METHODS] = {0};
        for (size_t i = 0; program && i < tn_program_method_count(program) && i < MOST_METHODS; i++)
            instances[i] = try_method(tn_program_method_at(program, i), instances[0]);
        for (size_t i = MOST_METHODS; i-- > 0;)
            tn_instance_destroy(instances[i]);
        if (program)
            tn_program_check(ctx, program, 0);
        tn_program_destroy(program);
        tn_context_clear(ctx);
    }
    tn_context_release(ctx);
    return 0;
}
