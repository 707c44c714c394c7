/* Resizing and grid sampling: which pixels are read, and refusals. */
#include "tenon/ops.h"
#include "tests/support/support.h"

static TnTensor *ramp(int64_t width) {
    TnTensor *row = OUT(TN_FLOAT32, TN_INTS(1, 1, 1, width));
    for (int64_t x = 0; x < width; x++)
        ((float *)row->data)[x] = (float)x;
    return row;
}

/* With a power of two for the result's width, float32 finds every source exactly. */
START_TEST(nearest_takes_the_pixel_at_or_before_each_place) {
    for (int64_t width = 1; width < 200; width++) {
        TnTensor *out = OUT(TN_FLOAT32, TN_INTS(1, 1, 1, 64));
        ASSERT_OK(tn_upsample_nearest2d_vec_out(ctx, ramp(width), &TN_INTS(1, 64), NULL, out));
        for (int64_t x = 0; x < 64; x++)
            ck_assert_int_eq((int64_t)tn_test_element(out, x), x * width / 64);
    }
}
END_TEST

START_TEST(an_out_over_its_input_keeps_its_layout_and_so_its_plan) {
    TnTensor *out = tn_test_full(fixture, TN_FLOAT32, TN_INTS(1, 8, 6, 6), 1);
    tn_tensor_set_dim_order(out, (uint8_t[]){0, 2, 3, 1});
    TnTensor input = *out;
    input.sizes[2] = 3;
    TnValue args[] = {tn_box_tensor(&input), tn_box_ints(TN_INTS(6, 6)), tn_box_none(),
                      tn_box_tensor(out)};
    call_within_plan("aten::upsample_nearest2d.vec_out", args, TN_COUNT(args));
    ASSERT_EQUAL(out, tn_test_full(fixture, TN_FLOAT32, tn_sizes(out), 1));
}
END_TEST

START_TEST(antialiasing_leaves_no_input_out) {
    enum { WIDTH = 61 };
    TnTensor *out = OUT(TN_FLOAT32, TN_INTS(1, 1, 1, 2));
    for (int x = 0; x < WIDTH; x++) {
        TnTensor *impulse = tn_test_full(fixture, TN_FLOAT32, TN_INTS(1, 1, 1, WIDTH), 0);
        ((float *)impulse->data)[x] = 1;
        ASSERT_OK(
            tn_upsample_bilinear2d_aa_out(ctx, impulse, TN_INTS(1, 2), false, NULL, NULL, out));
        ck_assert_double_gt(tn_test_element(out, 0) + tn_test_element(out, 1), 1.0 / WIDTH);
    }
}
END_TEST

START_TEST(bicubic_bytes_saturate) {
    TnTensor *edge = TENSOR(TN_UINT8, TN_INTS(1, 1, 1, 4), 0, 0, 255, 255);
    TnTensor *out = OUT(TN_UINT8, TN_INTS(1, 1, 1, 8));
    ASSERT_OK(tn_upsample_bicubic2d_out(ctx, edge, TN_INTS(1, 8), false, NULL, NULL, out));
    ASSERT_EQUAL(out, TENSOR(TN_UINT8, tn_sizes(out), 0, 0, 0, 58, 197, 255, 255, 255));
}
END_TEST

START_TEST(extreme_factors_stay_inside_the_image) {
    static const double factors[] = {1e-320, 1e-30, 1e30, INFINITY, NAN, -1};
    TnTensor *self = tn_test_full(fixture, TN_FLOAT32, TN_INTS(1, 1, 5, 700), 2);
    TnTensor *out = OUT(TN_FLOAT32, TN_INTS(1, 1, 40, 9));
    for (const double *factor = factors; factor < factors + TN_COUNT(factors); factor++) {
        ASSERT_OK(
            tn_upsample_bilinear2d_aa_out(ctx, self, TN_INTS(40, 9), false, factor, factor, out));
        ASSERT_OK(tn_upsample_bicubic2d_out(ctx, self, TN_INTS(40, 9), false, factor, factor, out));
        ASSERT_CLOSE(out, tn_test_full(fixture, TN_FLOAT32, tn_sizes(out), 2));
    }
}
END_TEST

START_TEST(impossible_sizes_are_refused) {
    TnTensor *self = ramp(4), *out = OUT(TN_FLOAT32, TN_INTS(1, 1, 1, 8));
    ASSERT_REFUSED(tn_upsample_nearest2d_vec_out(ctx, self, NULL, NULL, out), "exactly one");
    ASSERT_REFUSED(tn_upsample_nearest2d_vec_out(ctx, self, &TN_INTS(8), NULL, out), "2 items");
    ASSERT_REFUSED(tn_upsample_nearest2d_vec_out(ctx, self, &TN_INTS(0, 8), NULL, out), "positive");
    ASSERT_REFUSED(tn_upsample_bilinear2d_vec_out(ctx, self, NULL, false, &TN_FLOATS(1, NAN), out),
                   "positive");
}
END_TEST

START_TEST(points_far_outside_read_only_padding) {
    enum { BILINEAR, NEAREST, ZEROS = 0, BORDER };
    TnTensor *image = TENSOR(TN_FLOAT32, TN_INTS(1, 1, 1, 2), INFINITY, 5);
    TnTensor *grid = TENSOR(TN_FLOAT32, TN_INTS(1, 1, 2, 2), 1e30, 0, 9, -9);
    TnTensor *out = OUT(TN_FLOAT32, TN_INTS(1, 1, 1, 2));
    for (int mode = BILINEAR; mode <= NEAREST; mode++) {
        ASSERT_OK(tn_grid_sampler_2d_out(ctx, image, grid, mode, ZEROS, false, out));
        ASSERT_EQUAL(out, TENSOR(TN_FLOAT32, tn_sizes(out), 0, 0));
        ASSERT_OK(tn_grid_sampler_2d_out(ctx, image, grid, mode, BORDER, false, out));
        ASSERT_EQUAL(out, TENSOR(TN_FLOAT32, tn_sizes(out), 5, 5));
    }
    ASSERT_REFUSED(tn_grid_sampler_2d_out(ctx, image, grid, 3, ZEROS, false, out),
                   "'interpolation_mode'");
}
END_TEST

TN_SUITE(an_out_over_its_input_keeps_its_layout_and_so_its_plan,
         nearest_takes_the_pixel_at_or_before_each_place, antialiasing_leaves_no_input_out,
         bicubic_bytes_saturate, extreme_factors_stay_inside_the_image,
         impossible_sizes_are_refused, points_far_outside_read_only_padding)
