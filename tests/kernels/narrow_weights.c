/* Every matrix kernel for narrow weights that this machine has, against sums in double. */
#include "kernels/gemm/packing.h"
#include "tests/support/support.h"

typedef struct Trial {
    int64_t rows, cols, depth, groups;
    int input, weight; /* the one value that each has throughout, or 0 for random ones */
} Trial;

static const Trial trials[] = {{1, 1, 2, 1},
                               {1, 150, 64, 2},
                               {2, 19, 30, 1},
                               {3, 70, 1056, 33},
                               {7, 33, 48, 6},
                               {8, 48, 6, 1},
                               {9, 17, 1200, 3},
                               {23, 100, 96, 3},
                               {110, 131, 36, 1},
                               {11, 5, 0, 0},
                               {1, 20, 16384, 1, 127, 127},
                               {10, 3, 16384, 1, -128, -128},
                               {10, 3, 16384, 1, 127, -128},
                               {1, 3, 16384, 512, 127, -128}};

static TnTensor *codes(TnIntList sizes, int value, int limit) {
    return value ? tn_test_full(fixture, TN_INT8, sizes, fmin(fmax(value, -limit), limit - 1))
                 : tn_test_random(fixture, TN_INT8, sizes, -limit, limit - 1);
}

static TnTensor *cast(const TnTensor *tensor, TnDtype dtype) {
    TnTensor *copy = OUT(dtype, tn_sizes(tensor));
    ASSERT_OK(tn_tensor_copy(ctx, copy, tensor));
    return copy;
}

static TnTensor *stored_as(const TnTensor *weight, TnDtype format) {
    if (format != TN_NIBBLES)
        return cast(weight, format == TN_WIDENED_BFLOAT16 ? TN_BFLOAT16 : format);
    TnTensor *bytes = OUT(TN_UINT8, TN_INTS(weight->sizes[0], weight->sizes[1] / 2));
    const int8_t *from = weight->data;
    for (int64_t i = 0; i < tn_numel(bytes); i++)
        ((uint8_t *)bytes->data)[i] = (uint8_t)((from[2 * i] + 8) | (from[2 * i + 1] + 8) << 4);
    return bytes;
}

/* Powers of two, so that a small sum is exact in any order. */
static TnTensor *scales_for(Trial trial, TnDtype dtype) {
    TnTensor *scales =
        OUT(TN_FLOAT32, trial.groups > 1 ? TN_INTS(trial.cols, trial.groups) : TN_INTS(trial.cols));
    for (int64_t i = 0; i < tn_numel(scales); i++)
        ((float *)scales->data)[i] = i % 3 ? 0.5F : -1;
    return cast(scales, dtype);
}

static TnTensor *multiply(const TnMatrixKernel *kernel, const TnTensor *input, int32_t zero_point,
                          const TnTensor *weight, const TnTensor *scales) {
    TnPacking packing;
    ASSERT_OK(tn_choose_packing(ctx, &packing, weight, scales, 1, TN_NO_INTS, false));
    TnTensor *packed = OUT(kernel->panel_dtype, ((TnIntList){packing.sizes, 3}));
    ASSERT_OK(tn_pack_weight(ctx, &packing, weight, scales, packed->data));
    tn_scratch_rewind(ctx, 0);
    TnTensor *out = OUT(TN_FLOAT32, TN_INTS(input->sizes[0], packing.cols));
    const TnQuantization quantization = {false, &(float){1}, &zero_point};
    TnProduct product = {{1, 1},
                         out->sizes[0],
                         out->sizes[1],
                         input->sizes[1],
                         .a = tn_matrix_of(cast(input, kernel->factor_dtype)),
                         .out = tn_matrix_of(out),
                         .epilogue.quantization = &quantization};
    tn_use_packed(&product, &packing, packed->data);
    product.kernel = kernel;
    TnPlan plan = {0};
    tn_plan_product_with(ctx, &plan, kernel, product.rows, product.cols, product.depth);
    ctx->scratch.peak = 0;
    ASSERT_OK(tn_multiply(ctx, &product));
    ck_assert_uint_le(ctx->scratch.peak, plan.scratch);
    return out;
}

static void try_kernel(const TnMatrixKernel *kernel, Trial trial) {
    const TnDtype format = kernel->panel_dtype;
    const bool is_integer = tn_is_integer_kernel(kernel);
    if (kernel->sum_dtype == TN_INT32 || (format != TN_INT8 && format != TN_NIBBLES))
        trial.groups = trial.groups > 0;
    const int32_t zero_point = is_integer ? (trial.input < 0 ? 127 : -128) : 0;
    const TnTensor *input = codes(TN_INTS(trial.rows, trial.depth), trial.input, 128);
    const TnTensor *weight =
        codes(TN_INTS(trial.cols, trial.depth), trial.weight, format == TN_NIBBLES ? 8 : 128);
    const TnTensor *scales =
        trial.groups ? scales_for(trial, trial.groups % 3 ? TN_FLOAT32 : TN_BFLOAT16) : NULL;
    ctx->threads = trial.rows % 2 ? test_threads() : NULL;
    const TnTensor *out = multiply(kernel, input, zero_point, stored_as(weight, format), scales);
    const int8_t *a = input->data, *b = weight->data;
    int wrong = 0;
    for (int64_t i = 0; i < tn_numel(out); i++) {
        const int64_t row = i / trial.cols, col = i % trial.cols;
        double sum = 0;
        for (int64_t group = 0, k = 0; group < trial.groups; group++) {
            int64_t part = 0;
            for (; k < (group + 1) * trial.depth / trial.groups; k++)
                part += (a[row * trial.depth + k] - zero_point) * b[col * trial.depth + k];
            sum += (double)part * tn_test_element(scales, col * trial.groups + group);
        }
        /* Beyond 2^24 a sum of floats rounds at each step, and one of integers only at its end. */
        const double slack = !is_integer && trial.input ? 1e-4 * fabs(sum) : 0;
        wrong += !(fabs(tn_test_element(out, i) - (float)sum) <= slack);
    }
    ck_assert_msg(wrong == 0, "%s on %s, %d x %d x %d: %d wrong", kernel->name,
                  tn_isa_name(kernel->isa), (int)trial.rows, (int)trial.cols, (int)trial.depth,
                  wrong);
}

static void try_format(TnDtype factor_dtype, TnDtype format) {
    for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++) {
        if (!tn_isa_available(isa))
            continue;
        ASSERT_OK(tn_context_set_isa(ctx, isa));
        const TnMatrixKernel *kernel = tn_next_narrow_kernel(isa, factor_dtype, format, NULL);
        ck_assert_ptr_nonnull(kernel);
        for (; kernel; kernel = tn_next_narrow_kernel(isa, factor_dtype, format, kernel))
            for (size_t i = 0; i < TN_COUNT(trials); i++)
                try_kernel(kernel, trials[i]);
    }
}

START_TEST(integer_products_are_exact) {
    try_format(TN_INT8, TN_INT8);
    try_format(TN_INT8, TN_NIBBLES);
}
END_TEST

START_TEST(floats_multiply_every_format) {
    const TnDtype formats[] = {TN_FLOAT16, TN_WIDENED_BFLOAT16, TN_INT8, TN_NIBBLES};
    for (size_t i = 0; i < TN_COUNT(formats); i++)
        try_format(TN_FLOAT32, formats[i]);
}
END_TEST

START_TEST(threads_do_not_change_the_bits) {
    const TnTensor *weight = tn_test_random(fixture, TN_UINT8, TN_INTS(300, 512), 0, 255);
    const TnTensor *scales = tn_test_random(fixture, TN_FLOAT32, TN_INTS(300, 32), 0, 1);
    for (int64_t rows = 1; rows < 200; rows += rows / 2 + 1) {
        const TnTensor *input = tn_test_random(fixture, TN_FLOAT32, TN_INTS(rows, 1024), -99, 99);
        for (int is_integer = 0; is_integer < 2; is_integer++) {
            const TnMatrixKernel *kernel =
                tn_packed_kernel(ctx->isa, is_integer ? TN_INT8 : TN_FLOAT32, TN_NIBBLES);
            ctx->threads = NULL;
            const TnTensor *alone = multiply(kernel, input, 3, weight, scales);
            ctx->threads = test_threads();
            ASSERT_EQUAL(multiply(kernel, input, 3, weight, scales), alone);
        }
    }
}
END_TEST

TN_SUITE(integer_products_are_exact, floats_multiply_every_format, threads_do_not_change_the_bits)
