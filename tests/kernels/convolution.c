/* Convolution: seeded geometries against its definition, extreme options, and refusals. */
#include "tenon/ops.h"
#include "tests/support/support.h"

typedef struct Geometry {
    int64_t groups, in_channels, out_channels; /* channels of one group */
    int64_t size[2], taps[2], stride[2], padding[2], dilation[2];
} Geometry;

static int64_t draw(int64_t least, int64_t most) {
    TnTensor *number =
        tn_test_random(fixture, TN_INT64, TN_NO_INTS, (double)least, (double)most + 1);
    return *(int64_t *)number->data;
}

static Geometry draw_geometry(void) {
    bool depthwise = draw(0, 3) == 0;
    Geometry geometry = {draw(1, depthwise ? 20 : 2), depthwise ? 1 : draw(1, 9),
                         depthwise ? 1 : draw(1, 18)};
    for (int i = 0; i < 2; i++) {
        geometry.taps[i] = draw(1, 5);
        geometry.stride[i] = draw(1, 3);
        geometry.padding[i] = draw(0, 4);
        geometry.dilation[i] = draw(1, 2);
        int64_t least = (geometry.taps[i] - 1) * geometry.dilation[i] + 1 - 2 * geometry.padding[i];
        geometry.size[i] = (least > 1 ? least : 1) + draw(0, i ? 20 : 3);
    }
    return geometry;
}

/* Small whole numbers, whose sums of products are exact in any order. */
static TnTensor *whole_numbers(TnIntList sizes, bool channels_last) {
    TnTensor *tensor = OUT(TN_FLOAT32, sizes);
    if (channels_last)
        tn_tensor_set_dim_order(tensor, (uint8_t[]){0, 2, 3, 1});
    ASSERT_OK(tn_tensor_copy(ctx, tensor, tn_test_random(fixture, TN_INT8, sizes, -3, 4)));
    return tensor;
}

static float *element(const TnTensor *tensor, const int64_t index[4]) {
    return (float *)tensor->data + tn_index_to_offset(tensor, (TnIntList){index, 4});
}

/* Each of three tensors, and the sums that make it from the other two. */
typedef struct Triple {
    TnTensor *input, *weight, *out;
} Triple;

static void add_terms(const Geometry *geometry, Triple given, Triple sums, const int64_t out[4]) {
    int64_t group = out[1] / geometry->out_channels, tap[4];
    for (int64_t i = 0; i < tn_size_between(given.weight, 1, 4); i++) {
        tn_offset_to_index(tn_sizes(given.weight), i, tap);
        tap[0] = out[1];
        int64_t in[4] = {out[0], group * geometry->in_channels + tap[1]};
        bool inside = true;
        for (int axis = 0; axis < 2; axis++) {
            in[2 + axis] = out[2 + axis] * geometry->stride[axis] +
                           tap[2 + axis] * geometry->dilation[axis] - geometry->padding[axis];
            inside &= in[2 + axis] >= 0 && in[2 + axis] < geometry->size[axis];
        }
        if (!inside)
            continue;
        float x = *element(given.input, in), w = *element(given.weight, tap);
        *element(sums.out, out) += x * w;
        *element(sums.input, in) += *element(given.out, out) * w;
        *element(sums.weight, tap) += *element(given.out, out) * x;
    }
}

static Triple draw_tensors(const Geometry *geometry, int64_t images) {
    int64_t out[4] = {images, geometry->groups * geometry->out_channels};
    for (int i = 0; i < 2; i++)
        out[2 + i] = 1 + (geometry->size[i] + 2 * geometry->padding[i] - 1 -
                          (geometry->taps[i] - 1) * geometry->dilation[i]) /
                             geometry->stride[i];
    int64_t channels = geometry->groups * geometry->in_channels;
    return (Triple){
        whole_numbers(TN_INTS(images, channels, geometry->size[0], geometry->size[1]), draw(0, 1)),
        whole_numbers(TN_INTS(out[1], geometry->in_channels, geometry->taps[0], geometry->taps[1]),
                      draw(0, 1)),
        whole_numbers((TnIntList){out, 4}, draw(0, 1))};
}

static void check_against_definition(const Geometry *geometry, int64_t images) {
    int64_t index[4];
    Triple given = draw_tensors(geometry, images), sums = draw_tensors(geometry, images);
    ASSERT_OK(tn_tensor_fill(ctx, sums.input, tn_int(0)) &&
              tn_tensor_fill(ctx, sums.weight, tn_int(0)) &&
              tn_tensor_fill(ctx, sums.out, tn_int(0)));
    for (int64_t i = 0; i < tn_numel(given.out); i++) {
        tn_offset_to_index(tn_sizes(given.out), i, index);
        add_terms(geometry, given, sums, index);
    }
    TnIntList stride = {geometry->stride, 2}, padding = {geometry->padding, 2};
    TnIntList dilation = {geometry->dilation, 2};
    for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++) {
        if (!tn_isa_available(isa) || !tn_context_set_isa(ctx, isa))
            continue;
        Triple found = draw_tensors(geometry, images);
        ASSERT_OK(tn_convolution_out(ctx, given.input, given.weight, NULL, stride, padding,
                                     dilation, false, TN_INTS(0), geometry->groups, found.out));
        ASSERT_OK(tn_convolution_backward_out(
            ctx, given.out, given.input, given.weight, NULL, stride, padding, dilation, false,
            TN_INTS(0), geometry->groups, TN_LIST(TnBoolList, bool, true, true, false), found.input,
            found.weight, OUT(TN_FLOAT32, TN_INTS(0))));
        ASSERT_EQUAL(found.out, sums.out);
        ASSERT_EQUAL(found.input, sums.input);
        ASSERT_EQUAL(found.weight, sums.weight);
    }
}

START_TEST(convolutions_and_gradients_follow_the_definition) {
    for (int round = 0; round < 60; round++) {
        const Geometry geometry = draw_geometry();
        check_against_definition(&geometry, draw(1, 2));
    }
}
END_TEST

START_TEST(each_method_for_larger_images_follows_the_definition) {
    static const Geometry geometries[] = {
        /* Read in place: few planes, groups, and padding beyond the kernel's reach. */
        {1, 3, 9, {35, 40}, {3, 3}, {2, 2}, {1, 1}, {1, 1}},
        {2, 16, 5, {15, 18}, {3, 3}, {1, 1}, {2, 1}, {2, 1}},
        {1, 2, 17, {12, 14}, {2, 3}, {1, 1}, {4, 5}, {1, 2}},
        /* Depthwise: each square loop, phases of a dilation, and copies in bands. */
        {17, 1, 1, {9, 8}, {3, 3}, {2, 2}, {1, 0}, {1, 1}},
        {17, 1, 1, {5, 6}, {5, 5}, {1, 1}, {2, 6}, {1, 1}},
        {35, 1, 1, {8, 9}, {5, 5}, {2, 2}, {2, 2}, {1, 1}},
        {16, 1, 1, {5, 3}, {7, 7}, {1, 1}, {3, 3}, {1, 1}},
        {18, 1, 1, {13, 17}, {3, 3}, {1, 1}, {1, 4}, {2, 3}},
        {48, 1, 1, {70, 40}, {3, 3}, {2, 2}, {9, 1}, {1, 1}}};
    for (size_t i = 0; i < 2 * TN_COUNT(geometries); i++)
        check_against_definition(&geometries[i / 2], 1);
    /* Threads take an image each, and share the last. */
    ctx->threads = test_threads();
    check_against_definition(&(Geometry){16, 1, 1, {64, 65}, {1, 3}, {3, 3}, {0, 1}, {1, 1}},
                             tn_thread_count(ctx) + 1);
}
END_TEST

static bool convolve(const TnTensor *input, const TnTensor *weight, int64_t stride, int64_t padding,
                     int64_t dilation, int64_t groups, TnTensor *out) {
    return tn_convolution_out(ctx, input, weight, NULL, TN_INTS(stride), TN_INTS(padding),
                              TN_INTS(dilation), false, TN_INTS(0), groups, out);
}

/* So few pixels meet the weights column by column, and are gathered from planes. */
START_TEST(a_batch_of_tiny_outs_is_right_in_either_layout) {
    for (int64_t width = 1; width <= 4; width++) {
        TnTensor *planar = whole_numbers(TN_INTS(2, 7, 3, width + 2), false);
        TnTensor *interleaved = whole_numbers(tn_sizes(planar), true);
        TnTensor *weight = whole_numbers(TN_INTS(8, 7, 3, 3), false);
        TnTensor *found = OUT(TN_FLOAT32, TN_INTS(2, 8, 1, width));
        TnTensor *expected = OUT(TN_FLOAT32, tn_sizes(found));
        ASSERT_OK(tn_tensor_copy(ctx, interleaved, planar) &&
                  convolve(interleaved, weight, 1, 0, 1, 1, expected) &&
                  convolve(planar, weight, 1, 0, 1, 1, found));
        ASSERT_EQUAL(found, expected);
    }
}
END_TEST

/* The more threads there are, the taller the bands in which a large image is copied. */
START_TEST(a_large_depthwise_layer_has_the_same_bits_on_any_threads) {
    TnTensor *input = tn_test_random(fixture, TN_FLOAT32, TN_INTS(1, 64, 27, 80), -1, 1);
    TnTensor *weight = tn_test_random(fixture, TN_FLOAT32, TN_INTS(64, 1, 3, 3), -1, 1);
    TnTensor *alone = OUT(TN_FLOAT32, tn_sizes(input)), *shared = OUT(TN_FLOAT32, tn_sizes(input));
    for (int64_t dilation = 1; dilation <= 4; dilation += 3) {
        ctx->threads = NULL;
        ASSERT_OK(convolve(input, weight, 1, dilation, dilation, 64, alone));
        ctx->threads = test_threads();
        ASSERT_OK(convolve(input, weight, 1, dilation, dilation, 64, shared));
        ASSERT_EQUAL(shared, alone);
    }
}
END_TEST

START_TEST(huge_padding_costs_no_memory) {
    const int64_t huge = (int64_t)1 << 50;
    TnTensor *out = OUT(TN_FLOAT32, TN_INTS(1, 1, 3));
    ASSERT_OK(convolve(TENSOR(TN_FLOAT32, TN_INTS(1, 1, 2), 3, 4),
                       TENSOR(TN_FLOAT32, TN_INTS(1, 1, 2), 10, 1), huge, huge, 1, 1, out));
    ASSERT_EQUAL(out, TENSOR(TN_FLOAT32, TN_INTS(1, 1, 3), 0, 34, 0));
    ck_assert_uint_lt(ctx->scratch.peak, 4096);
}
END_TEST

START_TEST(impossible_convolutions_are_refused) {
    TnTensor *input = tn_test_full(fixture, TN_FLOAT32, TN_INTS(1, 4, 5), 1);
    TnTensor *weight = tn_test_full(fixture, TN_FLOAT32, TN_INTS(2, 4, 3), 1);
    TnTensor *out = OUT(TN_FLOAT32, TN_INTS(1, 2, 3));
    ASSERT_REFUSED(convolve(input, weight, 0, 0, 1, 1, out), "'stride' to be at least 1");
    ASSERT_REFUSED(convolve(input, weight, 1, -1, 1, 1, out), "'padding' to be at least 0");
    ASSERT_REFUSED(convolve(input, weight, 1, INT64_MAX, 1, 1, out), "below 2^56");
    ASSERT_REFUSED(convolve(input, weight, 1, 0, 3, 1, out), "to fit the padded input");
    ASSERT_REFUSED(convolve(input, weight, 1, 0, 1, 2, out), "to have 8 channels");
    ASSERT_REFUSED(convolve(input, weight, 1, 0, 1, 3, out), "multiple of the 3 groups");
}
END_TEST

TN_SUITE(convolutions_and_gradients_follow_the_definition,
         each_method_for_larger_images_follows_the_definition,
         a_batch_of_tiny_outs_is_right_in_either_layout,
         a_large_depthwise_layer_has_the_same_bits_on_any_threads, huge_padding_costs_no_memory,
         impossible_convolutions_are_refused)
