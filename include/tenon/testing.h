/*
 * Tensors and comparisons for tests of kernels, with any test framework.
 *
 * A fixture owns the tensors that it makes and keeps guard bytes around their data. It belongs to
 * one thread. The functions that make a tensor return NULL on failure, with the cause in `ctx`.
 */
#ifndef TENON_TESTING_H
#define TENON_TESTING_H

#include "tenon/tensor.h"

TN_BEGIN_DECLS

typedef struct TnFixture {
    TnKernelContext ctx;
    TnAllocator guarded;
    struct TnFixtureTensor *tensors;
    uint64_t random; /* state of tn_test_random(); set it to reseed */
    bool overrun;
} TnFixture;

/* The fixture must not be moved afterwards. */
TN_API void tn_fixture_init(TnFixture *fixture);

/* Frees everything. Returns false if anything wrote just outside a tensor's data. */
TN_API bool tn_fixture_release(TnFixture *fixture);

/* A tensor of `values` in row-major order, which must be as many as its elements. */
TN_API TnTensor *tn_test_tensor(TnFixture *fixture, TnDtype dtype, TnIntList sizes,
                                TnFloatList values);

TN_API TnTensor *tn_test_full(TnFixture *fixture, TnDtype dtype, TnIntList sizes, double value);

/* Seeded values drawn evenly from [low, high), then cast. */
TN_API TnTensor *tn_test_random(TnFixture *fixture, TnDtype dtype, TnIntList sizes, double low,
                                double high);

/* An out full of garbage, so that a kernel that skips an element is caught. */
TN_API TnTensor *tn_test_out(TnFixture *fixture, TnDtype dtype, TnIntList sizes,
                             TnDynamism dynamism);

/* A copy of `tensor` with its dimensions reversed in memory and gaps between its elements. */
TN_API TnTensor *tn_test_strided(TnFixture *fixture, const TnTensor *tensor);

/* Element number `index` in row-major order, whatever the strides. */
TN_API double tn_test_element(const TnTensor *tensor, int64_t index);

/*
 * Whether dtypes and shapes agree and |actual - expected| <= atol + rtol * |expected| throughout.
 * NaN matches NaN, and integers must be equal. If not, fails in `ctx` with the first difference.
 */
TN_API bool tn_test_within(TnKernelContext *ctx, const TnTensor *actual, const TnTensor *expected,
                           double rtol, double atol);

/* With the tolerances of torch.testing.assert_close for the dtype. */
TN_API bool tn_test_close(TnKernelContext *ctx, const TnTensor *actual, const TnTensor *expected);

/* With no tolerance. */
TN_API bool tn_test_equal(TnKernelContext *ctx, const TnTensor *actual, const TnTensor *expected);

TN_END_DECLS
#endif
