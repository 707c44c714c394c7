/* The products on narrow weights, with their epilogues, against the plain operators in float64. */
#include "tenon/ops.h"
#include "tests/support/support.h"

typedef struct Layer {
    int dims; /* 0 for a linear layer */
    int64_t images, channels, filters, groups, side, taps, stride, padding, dilation;
} Layer;

static const Layer layers[] = {
    {0, 1, 50, 70, 1},
    {0, 37, 21, 21, 1},
    {1, 2, 5, 9, 1, 30, 4, 2, 3, 2},
    {2, 1, 3, 33, 1, 19, 3, 2, 1, 1},
    {2, 2, 16, 40, 1, 6, 1, 1, 0, 1},
    {2, 1, 12, 18, 3, 13, 3, 1, 1, 1},
    {2, 2, 70, 70, 70, 9, 3, 1, 1, 1},
    {2, 1, 20, 20, 20, 47, 5, 2, 2, 1},
    {2, 1, 3, 3, 3, 12, 3, 1, 5, 2},
    {1, 2, 17, 17, 17, 20, 4, 1, 2, 1},
    {3, 1, 4, 4, 4, 5, 2, 2, 1, 1},
    {3, 2, 2, 6, 2, 4, 3, 1, 1, 1},
};

/* The bits of a variant. */
enum {
    UNSIGNED = 1,
    VARYING = 2,
    ROUNDS = 4,
    ADDS = 8,
    ADDS_CODES = 16,
    ACTIVATES = 32,
    WRITES_CODES = 64
};

static TnTensor *cast(const TnTensor *tensor, TnDtype dtype) {
    TnTensor *copy = OUT(dtype, tn_sizes(tensor));
    ASSERT_OK(tn_tensor_copy(ctx, copy, tensor));
    return copy;
}

static TnTensor *random_codes(TnDtype dtype, TnIntList sizes) {
    const double lowest = dtype == TN_INT8 ? -128 : 0;
    return tn_test_random(fixture, dtype, sizes, lowest, lowest + 255);
}

/* With a scale and a zero point for the whole, or for each index of the first dimension. */
static TnTensor *dequantized(const TnTensor *codes, const TnTensor *scales,
                             const TnTensor *zero_points) {
    TnTensor *reals = cast(codes, TN_FLOAT64);
    for (int64_t i = 0, share = tn_numel(codes) / tn_numel(scales); i < tn_numel(codes); i++) {
        double *x = (double *)reals->data + i;
        *x = (*x - (zero_points ? tn_test_element(zero_points, i / share) : 0)) *
             tn_test_element(scales, i / share);
    }
    return reals;
}

static double code_of(double x, const double *qparams) {
    return fmin(fmax(rint(x / qparams[0]) + qparams[1], qparams[2]), qparams[3]);
}

typedef struct Operands {
    TnTensor *input, *weight, *scale, *bias, *sums;
} Operands;

/* `input` is what the operands' own stands for. */
static void find_sums(const Layer *layer, Operands *with, const TnTensor *input) {
    const TnTensor *weight = dequantized(with->weight, with->scale, NULL),
                   *bias = cast(with->bias, TN_FLOAT64);
    with->sums = tn_test_out(fixture, TN_FLOAT64, TN_INTS(0), TN_DYNAMIC_UNBOUND);
    ASSERT_OK(layer->dims ? tn_convolution_out(ctx, input, weight, bias, TN_INTS(layer->stride),
                                               TN_INTS(layer->padding), TN_INTS(layer->dilation),
                                               false, TN_INTS(0), layer->groups, with->sums)
                          : tn_linear_out(ctx, input, weight, bias, with->sums));
}

/* The scales are powers of two and the biases are on their grid, so only an activation rounds. */
static Operands make_operands(const Layer *layer, TnDtype dtype) {
    const size_t rank = 2 + (size_t)layer->dims;
    const int64_t input[] = {layer->images, layer->channels, layer->side, layer->side, layer->side};
    const int64_t weight[] = {layer->filters, layer->channels / layer->groups, layer->taps,
                              layer->taps, layer->taps};
    Operands made = {
        random_codes(dtype, (TnIntList){input, rank}),
        random_codes(TN_INT8, (TnIntList){weight, rank}), OUT(TN_FLOAT32, TN_INTS(layer->filters)),
        cast(tn_test_random(fixture, TN_INT8, TN_INTS(layer->filters), -2, 2), TN_FLOAT32)};
    for (int64_t i = 0; i < layer->filters; i++)
        ((float *)made.scale->data)[i] = i % 3 ? 0x1p-9F : 0x1p-10F;
    return made;
}

static TnValue packed(const Layer *layer, const TnTensor *weight, const TnTensor *scale) {
    TnValue args[] = {tn_box_tensor(weight),   tn_box_tensor(scale), tn_box_int(layer->groups),
                      tn_box_ints(TN_NO_INTS), tn_box_bool(false),   tn_box_none()};
    call_within_plan("tenon::pack_weight.out", args, TN_COUNT(args));
    return args[5];
}

/* Writes the arguments from `packed` to before the residual, and returns their end. */
static TnValue *describe(TnValue *at, const Layer *layer, const Operands *with,
                         const TnTensor *weight) {
    *at++ = packed(layer, weight, with->scale);
    *at++ = layer->dims ? tn_box_ints(tn_sizes(weight)) : tn_box_int(layer->filters);
    *at++ = tn_box_tensor(with->bias);
    const int64_t *options[] = {&layer->stride, &layer->padding, &layer->dilation};
    for (size_t i = 0; layer->dims && i < TN_COUNT(options); i++)
        *at++ = tn_box_ints((TnIntList){options[i], 1});
    if (layer->dims)
        *at++ = tn_box_int(layer->groups);
    return at;
}

static TnTensor *laid_out(const TnTensor *tensor, int layout) {
    static const uint8_t channels_last[][5] = {
        [2] = {0, 1}, {0, 2, 1}, {0, 2, 3, 1}, {0, 2, 3, 4, 1}};
    if (layout == 2)
        return tn_test_strided(fixture, tensor);
    TnTensor *copy = OUT(tensor->dtype, tn_sizes(tensor));
    if (layout == 1)
        tn_tensor_set_dim_order(copy, channels_last[tensor->rank]);
    ASSERT_OK(tn_tensor_copy(ctx, copy, tensor));
    return copy;
}

static void try_quantized(const Layer *layer, unsigned variant, int layout) {
    const TnDtype dtype = variant & UNSIGNED ? TN_UINT8 : TN_INT8;
    const double shift = variant & UNSIGNED ? 128 : 0;
    const double rounding[] = {0x1p-5, shift - 3, shift - 100, shift + 127},
                 added[] = {0x1p-6, shift + 9, shift - 128, shift + 127},
                 written[] = {0x1p-6, shift + 5, shift - 128, shift + 120};
    Operands with = make_operands(layer, dtype);
    const int64_t count = variant & VARYING ? layer->images : 1;
    TnTensor *scales = tn_test_full(fixture, TN_FLOAT64, TN_INTS(count), 0x1p-6),
             *zero_points = cast(random_codes(dtype, TN_INTS(count)), TN_INT64);
    *(double *)scales->data *= 2;
    find_sums(layer, &with, dequantized(with.input, scales, zero_points));
    const TnTensor *codes = random_codes(dtype, tn_sizes(with.sums));
    const TnTensor *residual = dequantized(codes, TENSOR(TN_FLOAT64, TN_INTS(1), added[0]),
                                           TENSOR(TN_FLOAT64, TN_INTS(1), added[1]));
    for (int64_t i = 0; i < tn_numel(with.sums); i++) {
        double *x = (double *)with.sums->data + i;
        *x = variant & ROUNDS ? (code_of(*x, rounding) - rounding[1]) * rounding[0] : *x;
        *x = fmin(fmax(*x + (variant & ADDS ? tn_test_element(residual, i) : 0), -1.5), 3);
        *x = variant & ACTIVATES ? tanh(*x) : *x;
        *x = variant & WRITES_CODES ? code_of(*x, written) : *x;
    }
    const TnTensor *expected = cast(with.sums, variant & WRITES_CODES ? dtype : TN_FLOAT32);
    const bool adds_codes = variant & ADDS && variant & ADDS_CODES;
    TnTensor *addend = laid_out(adds_codes ? codes : cast(residual, TN_FLOAT32), layout);
    TnTensor *out = addend->dtype == expected->dtype
                        ? addend
                        : laid_out(OUT(expected->dtype, tn_sizes(expected)), layout);
    TnValue args[TN_MAX_ARGS] = {tn_box_tensor(laid_out(with.input, layout)), tn_box_tensor(scales),
                                 tn_box_tensor(zero_points)};
    TnValue *at = describe(args + 3, layer, &with, laid_out(with.weight, layout));
    *at++ = tn_box_tensor(variant & ADDS ? addend : NULL);
    *at++ = variant & ACTIVATES ? tn_box_string("tanh") : tn_box_none();
    *at++ = tn_box_float(-1.5);
    *at++ = tn_box_float(3);
    *at++ = tn_box_floats((TnFloatList){rounding, variant & ROUNDS ? 4 : 0});
    *at++ = tn_box_floats((TnFloatList){added, adds_codes ? 4 : 0});
    *at++ = tn_box_floats((TnFloatList){written, variant & WRITES_CODES ? 4 : 0});
    *at++ = tn_box_tensor(out);
    call_within_plan(layer->dims ? "tenon::quantized_convolution.out"
                                 : "tenon::quantized_linear.out",
                     args, (size_t)(at - args));
    const double slack = !(variant & ACTIVATES) ? 0 : variant & WRITES_CODES ? 1 : 1e-6;
    ck_assert_msg(tn_test_within(ctx, out, expected, 0, slack),
                  "layer %d, variant %u, layout %d: %s", (int)(layer - layers), variant, layout,
                  ctx->message);
}

START_TEST(quantized_layers_match_with_every_epilogue) {
    /* The strides are odd, so that each bit of a variant meets each layer both ways. */
    for (unsigned i = 0; i < 2 * WRITES_CODES * 2; i++) {
        ctx->threads = i % 5 ? NULL : test_threads();
        try_quantized(&layers[i * 7 / 2 % TN_COUNT(layers)], i * 37 % (2 * WRITES_CODES),
                      (int)(i / 4 % 3));
    }
}
END_TEST

START_TEST(float_inputs_take_narrow_weights) {
    const TnDtype dtypes[] = {TN_FLOAT16, TN_BFLOAT16, TN_INT8};
    for (size_t i = 0; i < TN_COUNT(layers) * TN_COUNT(dtypes); i++) {
        const Layer *layer = &layers[i / TN_COUNT(dtypes)];
        const TnDtype dtype = dtypes[i % TN_COUNT(dtypes)];
        if (dtype == TN_INT8 && layer->groups == layer->filters)
            continue; /* refused below */
        Operands with = make_operands(layer, TN_INT8);
        find_sums(layer, &with, cast(with.input, TN_FLOAT64));
        TnValue args[TN_MAX_ARGS] = {
            tn_box_tensor(laid_out(cast(with.input, TN_FLOAT32), (int)(i % 2)))};
        TnValue *out = describe(args + 1, layer, &with, cast(with.weight, dtype)) + 4;
        call_within_plan(layer->dims ? "tenon::convolution.out" : "tenon::linear.out", args,
                         (size_t)(out + 1 - args));
        ASSERT_EQUAL(out->tensor, cast(with.sums, TN_FLOAT32));
    }
}
END_TEST

static bool call_linear(const TnTensor *input, double zero_point, TnValue weight,
                        TnFloatList out_qparams) {
    const TnTensor *one = TENSOR(TN_FLOAT32, TN_INTS(1), 1);
    return tn_tenon_quantized_linear_out(ctx, input, one, TENSOR(TN_INT32, TN_INTS(1), zero_point),
                                         weight.tensor, 2, NULL, NULL, NULL, NULL, NULL,
                                         (TnFloatList){0}, (TnFloatList){0}, out_qparams,
                                         OUT(TN_FLOAT32, TN_INTS(1, 2)));
}

START_TEST(what_could_not_be_exact_is_refused) {
    const Layer *linear = &layers[0];
    const TnTensor *input = random_codes(TN_INT8, TN_INTS(1, 16)),
                   *weight = random_codes(TN_INT8, TN_INTS(2, 16));
    const TnTensor *groups = tn_test_full(fixture, TN_FLOAT32, TN_INTS(2, 2), 1);
    const TnFloatList none = {0};
    ASSERT_OK(call_linear(input, 127, packed(linear, weight, NULL), none));
    ASSERT_REFUSED(call_linear(input, 128, packed(linear, weight, NULL), none), "codes of int8");
    ASSERT_REFUSED(call_linear(input, 0, packed(linear, weight, groups), none), "several groups");
    ASSERT_REFUSED(call_linear(input, 0, packed(linear, weight, NULL), TN_FLOATS(0, 0, 0, 9)),
                   "positive scale");
    ASSERT_REFUSED(
        call_linear(input, 0, packed(linear, random_codes(TN_INT8, TN_INTS(2, 17)), NULL), none),
        "another shape");
    const int64_t deep = (1 << 16) + 1;
    ASSERT_REFUSED(call_linear(random_codes(TN_INT8, TN_INTS(1, deep)), 0,
                               packed(linear, random_codes(TN_INT8, TN_INTS(2, deep)), NULL), none),
                   "might not be exact");
    ASSERT_REFUSED(
        tn_tenon_convolution_out(
            ctx, OUT(TN_FLOAT32, TN_INTS(1, 3, 2)),
            packed(&(Layer){.groups = 3}, random_codes(TN_INT8, TN_INTS(3, 1, 2)), NULL).tensor,
            TN_INTS(3, 1, 2), NULL, TN_INTS(1), TN_INTS(0), TN_INTS(1), 3, NULL, NULL, NULL, NULL,
            OUT(TN_FLOAT32, TN_INTS(1, 3, 1))),
        "inputs of float32");
}
END_TEST

TN_SUITE(quantized_layers_match_with_every_epilogue, float_inputs_take_narrow_weights,
         what_could_not_be_exact_is_refused)
