/* Matrix products: exact answers by every method, the rules for addends, and refusals. */
#include "tenon/ops.h"
#include "tests/support/support.h"

/* Small whole numbers, whose sums of products are exact in any order. */
static TnTensor *whole_numbers(TnDtype dtype, int64_t rows, int64_t cols, bool transposed) {
    TnTensor *matrix = OUT(dtype, TN_INTS(rows, cols));
    if (transposed)
        tn_tensor_set_dim_order(matrix, (uint8_t[]){1, 0});
    ASSERT_OK(
        tn_tensor_copy(ctx, matrix, tn_test_random(fixture, TN_INT8, tn_sizes(matrix), -3, 4)));
    return matrix;
}

static TnTensor *plain_product(const TnTensor *left, const TnTensor *right) {
    const int64_t rows = left->sizes[0], depth = left->sizes[1], cols = right->sizes[1];
    TnTensor *a = OUT(TN_INT64, tn_sizes(left)), *b = OUT(TN_INT64, tn_sizes(right));
    TnTensor *sums = tn_test_full(fixture, TN_INT64, TN_INTS(rows, cols), 0);
    TnTensor *product = OUT(left->dtype, tn_sizes(sums));
    ASSERT_OK(tn_tensor_copy(ctx, a, left) && tn_tensor_copy(ctx, b, right));
    for (int64_t row = 0; row < rows; row++)
        for (int64_t k = 0; k < depth; k++)
            for (int64_t col = 0; col < cols; col++)
                ((int64_t *)sums->data)[row * cols + col] +=
                    ((int64_t *)a->data)[row * depth + k] * ((int64_t *)b->data)[k * cols + col];
    ASSERT_OK(tn_tensor_copy(ctx, product, sums));
    return product;
}

/* The bits of `layout` say which of the three matrices are transposed. */
static void check_product(TnDtype dtype, int64_t rows, int64_t depth, int64_t cols, int layout) {
    TnTensor *left = whole_numbers(dtype, rows, depth, layout & 1);
    TnTensor *right = whole_numbers(dtype, depth, cols, layout & 2);
    TnTensor *expected = plain_product(left, right);
    for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++) {
        if (!tn_isa_available(isa))
            continue;
        TnTensor *out = whole_numbers(dtype, rows, cols, layout & 4);
        ASSERT_OK(tn_context_set_isa(ctx, isa) && tn_mm_out(ctx, left, right, out));
        ASSERT_EQUAL(out, expected);
    }
}

START_TEST(every_shape_of_tile_is_exact) {
    for (int64_t rows = 1; rows <= 7; rows++) {
        for (int64_t cols = 5; cols <= 70; cols += 13) {
            check_product(TN_FLOAT32, rows, 9, cols, 0);
            check_product(TN_FLOAT32, rows, 9, cols, 2);
            check_product(TN_BFLOAT16, rows, 9, cols, 0);
        }
    }
}
END_TEST

START_TEST(products_that_cross_blocks_are_exact) {
    static const int64_t shapes[][3] = {{1, 530, 270}, {3, 4200, 17}, {9, 140, 730},
                                        {270, 20, 70}, {30, 530, 70}, {40, 3, 300}};
    static const TnDtype dtypes[] = {TN_FLOAT32, TN_BFLOAT16, TN_FLOAT64, TN_FLOAT16,
                                     TN_INT64,   TN_INT16,    TN_UINT8};
    ctx->threads = test_threads();
    for (size_t shape = 0; shape < TN_COUNT(shapes); shape++) {
        const int64_t *sizes = shapes[shape];
        for (int layout = 0; layout < 3; layout++)
            check_product(TN_FLOAT32, sizes[0], sizes[1], sizes[2], layout * 3 % 7);
        for (size_t i = 0; i < TN_COUNT(dtypes); i++)
            check_product(dtypes[i], sizes[0], sizes[1], sizes[2], (int)(shape + i) % 8);
    }
}
END_TEST

START_TEST(a_long_sum_of_halves_does_not_stick) {
    TnTensor *ones = tn_test_full(fixture, TN_BFLOAT16, TN_INTS(8, 2048), 1), columns = *ones;
    TnTensor *out = OUT(TN_BFLOAT16, TN_INTS(8, 8));
    ASSERT_OK(tn_view_transpose(ctx, &columns, 0, 1) && tn_mm_out(ctx, ones, &columns, out));
    ASSERT_EQUAL(out, tn_test_full(fixture, TN_BFLOAT16, TN_INTS(8, 8), 2048));
}
END_TEST

START_TEST(addmm_does_not_read_what_a_zero_multiplies) {
    TnTensor *nan = TENSOR(TN_FLOAT32, TN_INTS(1, 1), NAN),
             *two = TENSOR(TN_FLOAT32, TN_INTS(1, 1), 2);
    TnTensor *out = OUT(TN_FLOAT32, TN_INTS(1, 1));
    ASSERT_OK(tn_addmm_out(ctx, nan, two, two, tn_int(0), tn_int(3), out));
    ASSERT_EQUAL(out, TENSOR(TN_FLOAT32, TN_INTS(1, 1), 12));
    ASSERT_OK(tn_addmm_out(ctx, two, nan, two, tn_int(5), tn_int(0), out));
    ASSERT_EQUAL(out, TENSOR(TN_FLOAT32, TN_INTS(1, 1), 10));
}
END_TEST

START_TEST(mismatched_matrices_are_refused) {
    TnTensor *wide = whole_numbers(TN_INT8, 2, 3, false),
             *tall = whole_numbers(TN_INT8, 3, 2, false);
    TnTensor *out = OUT(TN_INT8, TN_INTS(2, 2));
    ASSERT_REFUSED(tn_mm_out(ctx, wide, wide, out), "cannot be multiplied");
    ASSERT_REFUSED(tn_bmm_out(ctx, wide, tall, out), "'self' to have 3 dimensions");
    ASSERT_REFUSED(tn_addmm_out(ctx, wide, wide, tall, tn_int(1), tn_int(1), out), "to broadcast");
    ASSERT_REFUSED(tn_addmm_out(ctx, out, wide, tall, tn_int(1), tn_int(300), out),
                   "'alpha' to fit");
    ASSERT_REFUSED(tn_linear_out(ctx, wide, tall, NULL, out), "end in the same size");
}
END_TEST

TN_SUITE(every_shape_of_tile_is_exact, products_that_cross_blocks_are_exact,
         a_long_sum_of_halves_does_not_stick, addmm_does_not_read_what_a_zero_multiplies,
         mismatched_matrices_are_refused)
