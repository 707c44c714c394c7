/* Tensors and comparisons for tests of kernels. */
#include "tenon/testing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "runtime/arithmetic.h"

enum { GUARD_SIZE = TN_ALIGNMENT, GUARD_BYTE = 0xa5, GARBAGE_BYTE = 0x7b };

typedef struct TnFixtureTensor {
    TnTensor tensor;
    struct TnFixtureTensor *older;
} TnFixtureTensor;

/* A guarded block is its size, a guard, the data and another guard. */
static void *guarded_allocate(void *state, size_t size, size_t alignment) {
    (void)state, (void)alignment;
    const TnAllocator *heap = tn_heap_allocator();
    char *block = heap->allocate(heap->state, size + (size_t)3 * GUARD_SIZE, TN_ALIGNMENT);
    if (!block)
        return NULL;
    memcpy(block, &size, sizeof size);
    memset(block + GUARD_SIZE, GUARD_BYTE, size + (size_t)2 * GUARD_SIZE);
    return memset(block + (size_t)2 * GUARD_SIZE, GARBAGE_BYTE, size);
}

static void guarded_release(void *state, void *memory) {
    TnFixture *fixture = state;
    uint8_t *data = memory, *block = data - (size_t)2 * GUARD_SIZE;
    size_t size;
    memcpy(&size, block, sizeof size);
    for (size_t i = 0; i < GUARD_SIZE; i++)
        fixture->overrun |= block[GUARD_SIZE + i] != GUARD_BYTE || data[size + i] != GUARD_BYTE;
    tn_release(tn_heap_allocator(), block);
}

void tn_fixture_init(TnFixture *fixture) {
    *fixture = (TnFixture){.guarded = {guarded_allocate, guarded_release, fixture}};
    tn_context_init(&fixture->ctx, &fixture->guarded);
}

bool tn_fixture_release(TnFixture *fixture) {
    while (fixture->tensors) {
        TnFixtureTensor *newest = fixture->tensors;
        fixture->tensors = newest->older;
        tn_tensor_release(&newest->tensor);
        tn_release(&fixture->guarded, newest);
    }
    tn_context_release(&fixture->ctx);
    return !fixture->overrun;
}

TnTensor *tn_test_out(TnFixture *fixture, TnDtype dtype, TnIntList sizes, TnDynamism dynamism) {
    TnFixtureTensor *owned = tn_allocate(&fixture->ctx, 1, sizeof *owned);
    if (!owned)
        return NULL;
    owned->older = fixture->tensors;
    fixture->tensors = owned;
    return tn_tensor_allocate(&fixture->ctx, &owned->tensor, dtype, sizes, dynamism)
               ? &owned->tensor
               : NULL;
}

TnTensor *tn_test_tensor(TnFixture *fixture, TnDtype dtype, TnIntList sizes, TnFloatList values) {
    TnTensor *tensor = tn_test_out(fixture, dtype, sizes, TN_STATIC);
    if (tensor && (size_t)tn_numel(tensor) != values.count) {
        tn_fail(&fixture->ctx, TN_INVALID_ARGUMENT, "shape %s does not suit %zu values",
                TN_SIZES_TEXT(tensor), values.count);
        return NULL;
    }
    for (size_t i = 0; tensor && i < values.count; i++)
        tn_scalar_store(tn_float(values.items[i]), dtype, tn_tensor_element(tensor, (int64_t)i));
    return tensor;
}

TnTensor *tn_test_full(TnFixture *fixture, TnDtype dtype, TnIntList sizes, double value) {
    TnTensor *tensor = tn_test_out(fixture, dtype, sizes, TN_STATIC);
    return tensor && tn_tensor_fill(&fixture->ctx, tensor, tn_float(value)) ? tensor : NULL;
}

/* The high bits of Knuth's MMIX generator, in [0, 1). */
static double next_uniform(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*state >> 11) * 0x1p-53;
}

TnTensor *tn_test_random(TnFixture *fixture, TnDtype dtype, TnIntList sizes, double low,
                         double high) {
    TnTensor *tensor = tn_test_out(fixture, dtype, sizes, TN_STATIC);
    if (!tensor)
        return NULL;
    TnDtype part = tn_real_dtype(dtype);
    for (size_t at = 0, end = tn_nbytes(tensor); at < end; at += tn_dtype_size(part)) {
        double value = low + (high - low) * next_uniform(&fixture->random);
        tn_scalar_store(tn_float(tn_is_float(part) ? value : floor(value)), part,
                        (char *)tensor->data + at);
    }
    return tensor;
}

TnTensor *tn_test_strided(TnFixture *fixture, const TnTensor *tensor) {
    if (!tn_ok(&fixture->ctx))
        return NULL;
    TnTensor *copy = tn_test_out(fixture, tensor->dtype, TN_INTS(2 * tn_numel(tensor)), TN_STATIC);
    if (!copy)
        return NULL;
    copy->rank = tensor->rank;
    int64_t stride = 2;
    for (int dim = 0; dim < tensor->rank; dim++) {
        copy->sizes[dim] = tensor->sizes[dim];
        copy->strides[dim] = stride;
        stride *= tn_max(tensor->sizes[dim], 1);
    }
    return tn_tensor_copy(&fixture->ctx, copy, tensor) ? copy : NULL;
}

double tn_test_element(const TnTensor *tensor, int64_t index) {
    return tn_scalar_real(tn_scalar_load(tensor->dtype, tn_tensor_element(tensor, index)));
}

static bool scalars_match(TnScalar actual, TnScalar expected, double rtol, double atol) {
    if (actual.tag != TN_TAG_FLOAT)
        return tn_scalar_integer(actual) == tn_scalar_integer(expected);
    if (!isfinite(expected.real))
        return isnan(expected.real) ? isnan(actual.real) : actual.real == expected.real;
    return fabs(actual.real - expected.real) <= atol + rtol * fabs(expected.real);
}

bool tn_test_within(TnKernelContext *ctx, const TnTensor *actual, const TnTensor *expected,
                    double rtol, double atol) {
    TN_TRY(tn_ok(ctx));
    TN_CHECK(ctx, actual->dtype == expected->dtype && tn_has_sizes(actual, tn_sizes(expected)),
             "expected %s %s, found %s %s", tn_dtype_name(expected->dtype), TN_SIZES_TEXT(expected),
             tn_dtype_name(actual->dtype), TN_SIZES_TEXT(actual));
    TnDtype part = tn_real_dtype(actual->dtype);
    for (int64_t i = 0, numel = tn_numel(actual); i < numel; i++) {
        for (size_t at = 0; at < tn_dtype_size(actual->dtype); at += tn_dtype_size(part)) {
            TnScalar found = tn_scalar_load(part, (char *)tn_tensor_element(actual, i) + at);
            TnScalar wanted = tn_scalar_load(part, (char *)tn_tensor_element(expected, i) + at);
            TN_CHECK(ctx, scalars_match(found, wanted, rtol, atol),
                     "element %" PRId64 " of %s %s: expected %.17g, found %.17g", i,
                     tn_dtype_name(actual->dtype), TN_SIZES_TEXT(actual), tn_scalar_real(wanted),
                     tn_scalar_real(found));
        }
    }
    return true;
}

bool tn_test_close(TnKernelContext *ctx, const TnTensor *actual, const TnTensor *expected) {
    TN_TRY(tn_ok(ctx));
    switch (tn_real_dtype(expected->dtype)) {
    case TN_FLOAT16: return tn_test_within(ctx, actual, expected, 1e-3, 1e-5);
    case TN_BFLOAT16: return tn_test_within(ctx, actual, expected, 1.6e-2, 1e-5);
    case TN_FLOAT32: return tn_test_within(ctx, actual, expected, 1.3e-6, 1e-5);
    default: return tn_test_within(ctx, actual, expected, 1e-7, 1e-7);
    }
}

bool tn_test_equal(TnKernelContext *ctx, const TnTensor *actual, const TnTensor *expected) {
    return tn_test_within(ctx, actual, expected, 0, 0);
}
