/* Matches files to a method's inputs. */
#include "cli/inputs.h"

#include "cli/files.h"
#include "cli/npy.h"

static bool is_number(TnTag tag) {
    return tag == TN_TAG_BOOL || tag == TN_TAG_INT || tag == TN_TAG_FLOAT;
}

/* Floats fall in [-1, 1). Other dtypes get 0 or 1, which suits any token, index or mask. */
static bool seed_tensor(TnKernelContext *ctx, TnTensor *tensor, uint64_t *state) {
    TnTensor wanted = *tensor;
    TN_TRY(tn_tensor_allocate(ctx, tensor, wanted.dtype, tn_sizes(&wanted), TN_STATIC));
    TnDtype part = tn_real_dtype(tensor->dtype);
    size_t size = tn_nbytes(tensor);
    for (size_t at = 0; at < size; at += tn_dtype_size(part)) {
        *state = *state * 6364136223846793005U + 1442695040888963407U;
        double fraction = (double)(*state >> 40) * 0x1p-24;
        TnScalar value = tn_is_float(part) ? tn_float(2 * fraction - 1) : tn_int(fraction >= 0.5);
        tn_scalar_store(value, part, (char *)tensor->data + at);
    }
    return true;
}

static bool narrow_to_bfloat16(TnKernelContext *ctx, TnTensor *tensor) {
    TnTensor wide = *tensor;
    if (tn_tensor_allocate(ctx, tensor, TN_BFLOAT16, tn_sizes(&wide), TN_STATIC))
        tn_tensor_copy(ctx, tensor, &wide);
    tn_tensor_release(&wide);
    return tn_ok(ctx);
}

static bool convert(TnKernelContext *ctx, TnDtype wanted, TnTensor *tensor, TnValue *value) {
    if (value->tag == TN_TAG_TENSOR)
        return wanted != TN_BFLOAT16 || tensor->dtype != TN_FLOAT32 ||
               narrow_to_bfloat16(ctx, tensor);
    TN_CHECK(ctx, tn_numel(tensor) == 1, "expected a single number, found shape %s",
             TN_SIZES_TEXT(tensor));
    *value = tn_box_scalar(tn_scalar_load(tensor->dtype, tensor->data));
    return true;
}

static bool read_input(TnKernelContext *ctx, const char *path, TnTensor *tensor, TnValue *value) {
    TnDtype wanted = tensor->dtype;
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return fail_with_errno(ctx, path);
    bool done = read_npy(ctx, stream, tensor) && convert(ctx, wanted, tensor, value);
    fclose(stream);
    return done || tn_fail_within(ctx, "%s", path);
}

bool prepare_inputs(TnKernelContext *ctx, const TnMethod *method, Words paths, Inputs *inputs) {
    size_t count = tn_method_input_count(method);
    *inputs = (Inputs){.values = tn_allocate(ctx, count + 1, sizeof(TnValue)),
                       .tensors = tn_allocate(ctx, count + 1, sizeof(TnTensor))};
    TN_TRY(tn_ok(ctx));
    inputs->count = count;
    size_t tensors = 0;
    size_t numbers = 0;
    for (size_t i = 0; i < count; i++) {
        inputs->values[i] = tn_method_input(method, i, &inputs->tensors[i]);
        tensors += inputs->values[i].tag == TN_TAG_TENSOR;
        numbers += is_number(inputs->values[i].tag);
    }
    bool with_numbers = paths.count == tensors + numbers;
    TN_CHECK(ctx, paths.count == 0 || paths.count == tensors || with_numbers,
             "method '%s' takes %zu input%s, and was given %zu", tn_method_name(method),
             tensors + numbers, tensors + numbers == 1 ? "" : "s", paths.count);
    if (paths.count == 0 && tensors)
        fputs("tenon: no inputs were given, so seeded ones are used\n", stderr);

    uint64_t state = 0;
    for (size_t i = 0, path = 0; i < count; i++) {
        TnValue *value = &inputs->values[i];
        if (value->tag == TN_TAG_TENSOR && paths.count == 0)
            TN_TRY(seed_tensor(ctx, &inputs->tensors[i], &state));
        else if (value->tag == TN_TAG_TENSOR || (is_number(value->tag) && with_numbers))
            TN_TRY(read_input(ctx, paths.items[path++], &inputs->tensors[i], value));
    }
    return true;
}

void release_inputs(TnKernelContext *ctx, Inputs *inputs) {
    for (size_t i = 0; i < inputs->count; i++)
        tn_tensor_release(&inputs->tensors[i]);
    tn_release(ctx->allocator, inputs->tensors);
    tn_release(ctx->allocator, inputs->values);
}
