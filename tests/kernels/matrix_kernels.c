/* Every matrix kernel that this machine has, by every way to read b, against sums in double. */
#include "kernels/gemm/matrix.h"
#include "tests/support/support.h"

typedef enum Layout { B_ROWS, B_COLUMNS, B_PACKED, LAYOUT_COUNT } Layout;

typedef struct Sizes {
    int64_t rows, cols, depth;
} Sizes;

/* Small whole numbers, whose sums every kernel gives exactly. */
static TnTensor *whole_numbers(TnDtype dtype, TnIntList sizes) {
    TnTensor *tensor = OUT(dtype, sizes);
    ASSERT_OK(tn_tensor_copy(
        ctx, tensor, tn_test_random(fixture, TN_INT32, sizes, dtype == TN_UINT8 ? 0 : -3, 3)));
    return tensor;
}

static void expect_product(const TnMatrixKernel *kernel, TnDtype dtype, Sizes sizes,
                           Layout layout) {
    const int64_t rows = sizes.rows, cols = sizes.cols, depth = sizes.depth;
    TnTensor *a = whole_numbers(dtype, TN_INTS(rows, depth));
    TnTensor *b =
        whole_numbers(dtype, layout == B_COLUMNS ? TN_INTS(cols, depth) : TN_INTS(depth, cols));
    TnTensor *bias = whole_numbers(kernel->sum_dtype, TN_INTS(cols));
    TnTensor *out = OUT(kernel->sum_dtype, TN_INTS(rows, cols));
    ASSERT_OK(layout != B_COLUMNS || tn_view_transpose(ctx, b, 0, 1));
    TnProduct product = {{1, 1},
                         rows,
                         cols,
                         depth,
                         kernel,
                         layout == B_PACKED,
                         tn_matrix_of(a),
                         tn_matrix_of(b),
                         tn_matrix_of(out),
                         .epilogue.bias = bias->data};
    if (product.packed) {
        TnTensor *packed = OUT(kernel->factor_dtype, TN_INTS(tn_packed_size(kernel, depth, cols)));
        tn_pack_panels(&(TnPanels){kernel, packed->data, depth, cols}, product.b.tile);
        product.b.tile = (TnTile){packed->data, packed->dtype};
    }
    ASSERT_OK(tn_multiply(ctx, &product));
    int wrong = 0;
    for (int64_t i = 0; i < rows * cols; i++) {
        double sum = tn_test_element(bias, i % cols);
        for (int64_t k = 0; k < depth; k++)
            sum +=
                tn_test_element(a, i / cols * depth + k) * tn_test_element(b, k * cols + i % cols);
        wrong += tn_test_element(out, i) != (dtype == TN_UINT8 ? fmod(sum, 256) : sum);
    }
    ck_assert_msg(wrong == 0, "%s %s on %s, %d x %d x %d, layout %d", kernel->name,
                  tn_dtype_name(dtype), tn_isa_name(kernel->isa), (int)rows, (int)cols, (int)depth,
                  layout);
}

static void expect_products(const TnMatrixKernel *kernel, TnDtype dtype) {
    const int64_t nr = kernel->nr;
    const Sizes sizes[] = {{1, 1, 1},
                           {1, 2 * nr + 3, 9},
                           {3, 5, 19},
                           {TN_MR, nr, 2},
                           {TN_MR + 5, nr + kernel->lanes + 1, 7},
                           {29, nr - 1, 18},
                           {5, 3, 1031}};
    for (size_t i = 0; i < TN_COUNT(sizes); i++)
        for (Layout layout = B_ROWS; layout < LAYOUT_COUNT; layout++)
            expect_product(kernel, dtype, sizes[i], layout);
}

START_TEST(every_kernel_multiplies) {
    const TnDtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_BFLOAT16, TN_FLOAT16,
                              TN_INT64,   TN_INT32,   TN_INT8,     TN_UINT8};
    for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++) {
        for (size_t i = 0; tn_isa_available(isa) && i < TN_COUNT(dtypes); i++) {
            ASSERT_OK(tn_context_set_isa(ctx, isa));
            const TnMatrixKernel *last = NULL;
            for (const TnMatrixKernel *kernel;
                 (kernel = tn_next_matrix_kernel(isa, dtypes[i], last)); last = kernel)
                expect_products(kernel, dtypes[i]);
            ck_assert(last == tn_plain_matrix_kernel(isa, dtypes[i]));
        }
    }
}
END_TEST

START_TEST(a_cpu_that_multiplies_bfloat16_has_a_kernel_for_it) {
    if (tn_isa_available(TN_ISA_AVX512))
        ck_assert_int_eq(tn_best_matrix_kernel(TN_ISA_AVX512, TN_BFLOAT16)->factor_dtype,
                         tn_cpu_has(TN_CPU_AVX512_BF16) ? TN_BFLOAT16 : TN_FLOAT32);
    ck_assert_int_eq(tn_best_matrix_kernel(TN_ISA_BASELINE, TN_BFLOAT16)->factor_dtype, TN_FLOAT32);
}
END_TEST

TN_SUITE(every_kernel_multiplies, a_cpu_that_multiplies_bfloat16_has_a_kernel_for_it)
