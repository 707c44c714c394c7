/* The boxed call: its checks, resizing and staging. */
#include "tests/registry/demo.h"

#define SQUARE(...) TENSOR(TN_FLOAT32, TN_INTS(2, 2), __VA_ARGS__)

static TnKernel plain(void) {
    return demo_kernel("plain", TN_ONLY(TN_FLOAT32), 0);
}

START_TEST(a_wrong_count_or_type_names_the_argument) {
    TnKernel kernel = plain();
    TnValue args[] = {tn_box_tensor(SQUARE(1, 2, 3, 4)), tn_box_none(), tn_box_int(1),
                      tn_box_tensor(SQUARE(0, 0, 0, 0)), tn_box_none()};
    ASSERT_OK(tn_call(ctx, &kernel, args, 4, NULL));
    ASSERT_REFUSED(tn_call(ctx, &kernel, args, 3, NULL),
                   "demo::reverse.out: expected 4 arguments, found 3: 'out' is missing");
    ASSERT_REFUSED(tn_call(ctx, &kernel, args, 5, NULL), "expected 4 arguments, found 5");
    args[2] = tn_box_float(1);
    ASSERT_REFUSED(tn_call(ctx, &kernel, args, 4, NULL),
                   "argument 'add': expected int, found float");
    args[2].tag = (TnTag)(TN_TAG_INT + 32);
    ASSERT_REFUSED(tn_call(ctx, &kernel, args, 4, NULL),
                   "argument 'add': expected int, found unknown");
    args[1] = tn_box_int(0);
    ASSERT_REFUSED(tn_call(ctx, &kernel, args, 4, NULL),
                   "argument 'mask': expected Tensor or None, found int");
    args[0].tensor = NULL;
    ASSERT_REFUSED(tn_call(ctx, &kernel, args, 4, NULL),
                   "argument 'self': expected Tensor, found None");
}
END_TEST

START_TEST(a_kernel_sees_no_dtype_that_it_did_not_declare) {
    TnKernel kernel = plain();
    TnTensor *self = SQUARE(1, 2, 3, 4), *out = SQUARE(0, 0, 0, 0),
             *ints = OUT(TN_INT32, TN_INTS(2, 2));
    ASSERT_REFUSED(demo_call(&kernel, ints, NULL, ints),
                   "'self': expected dtype float32, found int32");
    ASSERT_REFUSED(demo_call(&kernel, self, NULL, ints),
                   "'out': expected dtype float32 like 'self'");
    ASSERT_REFUSED(demo_call(&kernel, self, self, out), "'mask': expected bool, found float32");
    ASSERT_EQUAL(out, SQUARE(0, 0, 0, 0));
}
END_TEST

START_TEST(damaged_tensors_are_refused) {
    TnKernel kernel = plain();
    TnTensor *out = SQUARE(0, 0, 0, 0), damaged[7];
    for (size_t i = 0; i < TN_COUNT(damaged); i++)
        damaged[i] = tn_view(SQUARE(1, 2, 3, 4));
    damaged[0].rank = -1;
    damaged[1].sizes[0] = -2;
    damaged[2].sizes[0] = INT64_MAX / 4;
    damaged[3].strides[1] = INT64_MIN;
    damaged[4].data = NULL;
    damaged[5].data = (char *)damaged[5].data + 1;
    damaged[6].dtype = (TnDtype)(TN_FLOAT32 + 32);
    const char *causes[] = {
        "at most 16 dimensions", "negative size",    "too large", "too large", "no data",
        "not aligned",           "38 is not a dtype"};
    for (size_t i = 0; i < TN_COUNT(damaged); i++)
        ASSERT_REFUSED(demo_call(&kernel, &damaged[i], NULL, out), causes[i]);
}
END_TEST

START_TEST(strided_arguments_are_staged_within_the_inferred_scratch) {
    TnKernel kernel = plain();
    TnTensor *out = tn_test_strided(fixture, SQUARE(0, 0, 0, 0));
    TnValue args[] = {
        tn_box_tensor(tn_test_strided(fixture, SQUARE(1, 2, 3, 4))),
        tn_box_tensor(tn_test_strided(fixture, TENSOR(TN_BOOL, TN_INTS(2, 2), 0, 1, 0, 0))),
        tn_box_int(10), tn_box_tensor(out)};
    TnOutSpec spec;
    TnPlan plan = {.outs = &spec, .capacity = 1};
    const TnKernel *prepared;
    ASSERT_OK(tn_infer(ctx, &kernel, args, 4, &plan) && tn_call(ctx, &kernel, args, 4, NULL));
    ASSERT_EQUAL(out, SQUARE(4, 13, 2, 1));
    ck_assert(plan.scratch > 0 && ctx->scratch.peak == plan.scratch && ctx->scratch.used == 0);
    ck_assert(tn_prepare(ctx, &kernel, args, 4, &prepared) && !prepared);
}
END_TEST

START_TEST(inputs_are_stretched_for_a_kernel_that_takes_no_strides) {
    TnSchema schema = demo_schema;
    TnKernel kernel = plain();
    schema.shape = tn_broadcast_shape;
    kernel.schema = &schema;
    TnTensor *out = SQUARE(0, 0, 0, 0);
    TnValue args[] = {tn_box_tensor(TENSOR(TN_FLOAT32, TN_INTS(2), 1, 2)),
                      tn_box_tensor(TENSOR(TN_BOOL, TN_INTS(2, 1), 0, 1)), tn_box_int(10),
                      tn_box_none()};
    TnOutSpec spec;
    TnPlan plan = {.outs = &spec, .capacity = 1};
    ASSERT_OK(tn_infer(ctx, &kernel, args, 4, &plan));
    args[3] = tn_box_tensor(out);
    ASSERT_OK(tn_call(ctx, &kernel, args, 4, NULL));
    ASSERT_EQUAL(out, SQUARE(2, 1, 12, 11));
    ck_assert_uint_eq(ctx->scratch.peak, plan.scratch);

    const TnKernel *prepared;
    ck_assert(tn_prepare(ctx, &kernel, args, 4, &prepared) && !prepared);
    kernel.flags = TN_KERNEL_STRIDED;
    ck_assert(tn_prepare(ctx, &kernel, args, 4, &prepared) && prepared);
}
END_TEST

/* Stands for a user's override, which walks all of its tensors with one index. */
static bool expect_one_shape(TnKernelContext *context, const TnValue *args, TnValue *result) {
    (void)result;
    for (int i = 0; i < 3; i++)
        TN_CHECK(context,
                 args[i].tag != TN_TAG_TENSOR || tn_has_sizes(args[i].tensor, TN_INTS(2, 2)),
                 "argument %d was not stretched", i);
    return true;
}

static bool call_override(const char *name, const TnValue *args) {
    TnKernel kernel = plain();
    kernel.schema = tn_registry_find(builtins(), name)->schema;
    kernel.run = expect_one_shape;
    return tn_call(ctx, &kernel, args, kernel.schema->arg_count, NULL);
}

START_TEST(an_override_of_a_broadcasting_operator_gets_one_shape) {
    TnValue square = tn_box_tensor(SQUARE(1, 2, 3, 4)), out = tn_box_tensor(SQUARE(0, 0, 0, 0));
    TnValue row = tn_box_tensor(TENSOR(TN_FLOAT32, TN_INTS(2), 1, 2));
    TnValue mask = tn_box_tensor(TENSOR(TN_BOOL, TN_INTS(2, 1), 0, 1));
    ASSERT_OK(call_override("aten::add.out", (TnValue[]){square, row, tn_box_int(1), out}));
    ASSERT_OK(call_override("aten::maximum.out", (TnValue[]){row, square, out}));
    ASSERT_OK(call_override("aten::clamp.Tensor_out", (TnValue[]){row, row, square, out}));
    ASSERT_OK(call_override("aten::where.self_out", (TnValue[]){mask, row, row, out}));
    ASSERT_OK(
        call_override("aten::masked_fill.Scalar_out", (TnValue[]){row, mask, tn_box_int(0), out}));
}
END_TEST

START_TEST(an_out_that_overlaps_an_input_is_still_right) {
    TnKernel kernel = plain();
    TnTensor *both = SQUARE(1, 2, 3, 4);
    ASSERT_OK(demo_call(&kernel, both, NULL, both));
    ASSERT_EQUAL(both, SQUARE(14, 13, 12, 11));

    TnTensor *row = TENSOR(TN_FLOAT32, TN_INTS(4), 1, 2, 3, 4), head = tn_view(row), tail = head;
    tn_view_narrow(&head, 0, 0, 3);
    tn_view_narrow(&tail, 0, 1, 3);
    kernel.flags = TN_KERNEL_ALIASED;
    ASSERT_OK(demo_call(&kernel, &head, NULL, &tail));
    ASSERT_EQUAL(row, TENSOR(TN_FLOAT32, TN_INTS(4), 1, 13, 12, 11));
}
END_TEST

START_TEST(an_out_that_overlaps_itself_is_refused) {
    TnKernel kernel = plain();
    TnTensor out = tn_view(SQUARE(0, 0, 0, 0));
    for (out.strides[0] = 0; out.strides[0] < 2; out.strides[0]++)
        ASSERT_REFUSED(demo_call(&kernel, SQUARE(1, 2, 3, 4), NULL, &out), "elements share memory");
}
END_TEST

START_TEST(an_out_cannot_grow_from_under_an_input) {
    TnKernel kernel = plain();
    TnTensor *out = tn_test_out(fixture, TN_FLOAT32, TN_INTS(1), TN_DYNAMIC_UNBOUND), stretched;
    ASSERT_OK(tn_broadcast_view(ctx, out, TN_INTS(100), &stretched));
    ASSERT_REFUSED(demo_call(&kernel, &stretched, NULL, out), "also an input");
}
END_TEST

START_TEST(without_a_shape_function_a_kernel_resizes_its_own_staged_out) {
    TnSchema schema = demo_schema;
    TnKernel kernel = plain();
    schema.shape = NULL;
    kernel.schema = &schema;
    TnTensor *bounded = tn_test_out(fixture, TN_FLOAT32, TN_INTS(2, 3), TN_DYNAMIC_BOUND);
    TnTensor *unbounded = tn_test_out(fixture, TN_FLOAT32, TN_INTS(2, 2), TN_DYNAMIC_UNBOUND);
    TnTensor *self = TENSOR(TN_FLOAT32, TN_INTS(3, 2), 1, 2, 3, 4, 5, 6),
             *outs[] = {bounded, unbounded};
    for (size_t i = 0; i < TN_COUNT(outs); i++) {
        tn_tensor_set_dim_order(outs[i], (uint8_t[]){1, 0});
        ASSERT_OK(demo_call(&kernel, self, NULL, outs[i]));
        ASSERT_EQUAL(outs[i], TENSOR(TN_FLOAT32, TN_INTS(3, 2), 16, 15, 14, 13, 12, 11));
    }
    TnValue args[4] = {tn_box_tensor(self), [2] = tn_box_int(0)};
    ASSERT_REFUSED(tn_infer(ctx, &kernel, args, 4, &(TnPlan){0}), "no shape function");
}
END_TEST

START_TEST(shapes_are_inferred_without_data_or_outs) {
    TnKernel kernel = plain();
    TnTensor self;
    TnOutSpec spec;
    TnPlan plan = {.outs = &spec};
    ASSERT_OK(tn_tensor_wrap(ctx, &self, TN_FLOAT32, TN_INTS(5, 7), NULL));
    TnValue args[] = {tn_box_tensor(&self), tn_box_none(), tn_box_int(0), tn_box_none()};
    ASSERT_OK(tn_infer(ctx, &kernel, args, 4, &plan));
    ck_assert_uint_eq(plan.capacity = plan.count, 1);
    ASSERT_OK(tn_infer(ctx, &kernel, args, 4, &plan));
    ck_assert(spec.dtype == TN_FLOAT32 && tn_has_sizes(&self, tn_shape_sizes(&spec.shape)));
}
END_TEST

START_TEST(a_prepared_call_runs_unchecked) {
    TnKernel kernel = plain();
    const TnKernel *prepared;
    TnTensor *out = tn_test_out(fixture, TN_FLOAT32, TN_INTS(0), TN_DYNAMIC_UNBOUND);
    TnValue args[] = {tn_box_tensor(SQUARE(1, 2, 3, 4)), tn_box_none(), tn_box_int(0),
                      tn_box_tensor(out)};
    ASSERT_OK(tn_prepare(ctx, &kernel, args, 4, &prepared) &&
              tn_call_prepared(ctx, prepared, args, NULL));
    ASSERT_EQUAL(out, SQUARE(4, 3, 2, 1));
}
END_TEST

START_TEST(a_list_of_too_many_outs_is_refused_before_it_takes_scratch) {
    TnTensor *outs[TN_MAX_OUTS + 1];
    for (size_t i = 0; i < TN_COUNT(outs); i++)
        outs[i] = OUT(TN_FLOAT32, TN_INTS(2));
    TnTensorList list = {outs, TN_COUNT(outs)};
    ASSERT_REFUSED(tn_unbind_copy_int_out(ctx, SQUARE(1, 2, 3, 4), 0, list),
                   "expected 2 outs, found 9");
    ck_assert_uint_eq(ctx->scratch.peak, 0);
}
END_TEST

static bool give_up(TnKernelContext *context, const TnValue *args, TnValue *result) {
    (void)args, (void)result;
    return !tn_scratch(context, 64);
}

START_TEST(a_kernel_that_gives_no_cause_still_fails_the_call) {
    TnKernel kernel = plain();
    kernel.run = give_up;
    ASSERT_REFUSED(demo_call(&kernel, SQUARE(1, 2, 3, 4), NULL, SQUARE(0, 0, 0, 0)),
                   "demo::reverse.out: failed without giving a cause");
    ck_assert_uint_eq(ctx->scratch.used, 0);
}
END_TEST

START_TEST(a_kernel_that_was_not_found_fails_every_kind_of_call) {
    const TnKernel *prepared;
    ASSERT_REFUSED(tn_call(ctx, NULL, NULL, 0, NULL), "no kernel");
    ASSERT_REFUSED(tn_infer(ctx, NULL, NULL, 0, &(TnPlan){0}), "no kernel");
    ASSERT_REFUSED(tn_prepare(ctx, NULL, NULL, 0, &prepared), "no kernel");
    ASSERT_REFUSED(tn_select_kernel(ctx, NULL, NULL, 0), "no kernel");
}
END_TEST

TN_SUITE(a_wrong_count_or_type_names_the_argument, a_kernel_sees_no_dtype_that_it_did_not_declare,
         damaged_tensors_are_refused, strided_arguments_are_staged_within_the_inferred_scratch,
         inputs_are_stretched_for_a_kernel_that_takes_no_strides,
         an_override_of_a_broadcasting_operator_gets_one_shape,
         an_out_that_overlaps_an_input_is_still_right, an_out_that_overlaps_itself_is_refused,
         an_out_cannot_grow_from_under_an_input,
         without_a_shape_function_a_kernel_resizes_its_own_staged_out,
         shapes_are_inferred_without_data_or_outs, a_prepared_call_runs_unchecked,
         a_list_of_too_many_outs_is_refused_before_it_takes_scratch,
         a_kernel_that_gives_no_cause_still_fails_the_call,
         a_kernel_that_was_not_found_fails_every_kind_of_call)
