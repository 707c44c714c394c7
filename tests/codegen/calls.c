/* Runs the code that was generated from every_type.yaml. */
#include "samples/every_type.h"
#include "tests/support/support.h"

/* Each argument contributes one decimal digit to the result. */
static int64_t number_of(const int64_t *digits, size_t count) {
    int64_t number = 0;
    for (size_t i = 0; i < count; i++)
        number = 10 * number + digits[i];
    return number;
}

bool plain_kernel(TnKernelContext *context, const TnTensor *tensor, TnTensorList tensors,
                  TnTensorList some, TnScalar scalar, int64_t count, double real, bool flag,
                  const char *text, TnDtype dtype, TnMemoryFormat format, TnIntList ints,
                  TnFloatList floats, TnBoolList bools, double *result) {
    int64_t digits[] = {tensor->rank,
                        (int64_t)tensors.count,
                        (int64_t)some.count,
                        scalar.integer,
                        count,
                        (int64_t)real,
                        flag,
                        text[0] - '0',
                        dtype,
                        format,
                        ints.items[1],
                        (int64_t)floats.items[0],
                        bools.items[0]};
    *result = (double)number_of(digits, TN_COUNT(digits));
    return tn_ok(context);
}

bool optional_kernel(TnKernelContext *context, const TnTensor *tensor, TnScalar scalar,
                     const int64_t *count, const double *real, const bool *flag, const char *text,
                     TnDtype dtype, TnMemoryFormat format, const TnIntList *ints,
                     const TnFloatList *floats, const TnBoolList *bools,
                     const TnTensorList *tensors, int64_t *result) {
    int64_t digits[] = {tensor ? tensor->rank : 0,
                        scalar.tag ? scalar.integer : 0,
                        count ? *count : 0,
                        real ? (int64_t)*real : 0,
                        flag ? 1 + *flag : 0,
                        text ? text[0] - '0' : 0,
                        dtype + 1,
                        format + 1,
                        ints ? ints->items[0] : 0,
                        floats ? (int64_t)floats->items[0] : 0,
                        bools ? 1 + bools->items[0] : 0,
                        tensors ? (int64_t)tensors->count : 0};
    *result = number_of(digits, TN_COUNT(digits));
    return tn_ok(context);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
bool test_defaults_kernel(TnKernelContext *context, int64_t least, double tenth, double whole,
                          double low, TnScalar yes, TnScalar small, TnIntList padding,
                          TnIntList none, TnFloatList floats, TnBoolList bools,
                          const int64_t *absent, TnDtype dtype, int64_t reduction,
                          TnMemoryFormat format, TnTensorList tensors, const char *text) {
    return true;
}

bool pick_fallback(TnKernelContext *context, const TnTensor *mask, const TnTensor *self,
                   TnTensor *out) {
    return true;
}

bool pick_floats(TnKernelContext *context, const TnTensor *mask, const TnTensor *self,
                 TnTensor *out) {
    return true;
}
#pragma GCC diagnostic pop

bool names_kernel(TnKernelContext *context, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e,
                  int64_t f, int64_t g, int64_t h, int64_t i, int64_t j, int64_t k, int64_t l,
                  TnScalar *result) {
    *result = tn_int(number_of((int64_t[]){a, b, c, d, e, f, g, h, i, j, k, l}, 12));
    return tn_ok(context);
}
/* NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */

bool nothing_kernel(TnKernelContext *context, bool *result) {
    *result = true;
    return tn_ok(context);
}

bool split_kernel(TnKernelContext *context, TnTensor *self, TnTensorList out) {
    return tn_tensor_copy(context, out.items[0], self) && tn_tensor_fill(context, self, tn_int(0));
}

static const TnSchema *schema_of(const char *name) {
    TnRegistry *registry = tn_registry_create(ctx);
    ASSERT_OK(tn_register_every_type(ctx, registry));
    const TnSchema *schema = tn_registry_find(registry, name)->schema;
    tn_registry_destroy(registry);
    return schema;
}

START_TEST(plain_arguments_reach_the_kernel) {
    TnTensor *x = TENSOR(TN_FLOAT32, TN_INTS(1), 0);
    double result;
    ASSERT_OK(tn_test_plain(ctx, x, TN_TENSORS(x, x), TN_TENSORS(NULL, x, NULL), tn_int(4), 5, 6.0,
                            true, "8", TN_FLOAT64, TN_CHANNELS_LAST, TN_INTS(0, 9), TN_FLOATS(3),
                            TN_LIST(TnBoolList, bool, true), &result));
    ck_assert_double_eq(result, 1234561872931.0);
}
END_TEST

START_TEST(optional_arguments_reach_the_kernel) {
    TnTensor *x = TENSOR(TN_FLOAT32, TN_INTS(1), 0);
    int64_t result = -1;
    ASSERT_OK(tn_test_optional(ctx, NULL, tn_no_scalar(), NULL, NULL, NULL, NULL, TN_NO_DTYPE,
                               TN_NO_FORMAT, NULL, NULL, NULL, NULL, &result));
    ck_assert_int_eq(result, 0);
    ASSERT_OK(tn_test_optional(ctx, x, tn_int(2), &(int64_t){3}, &(double){4}, &(bool){false}, "6",
                               TN_UINT8, TN_CONTIGUOUS_FORMAT, &TN_INTS(7), &TN_FLOATS(8),
                               &TN_LIST(TnBoolList, bool, true), &TN_TENSORS(x, x, x), &result));
    ck_assert_int_eq(result, 123416117823);
}
END_TEST

START_TEST(defaults_are_exact) {
    const TnArgument *args = schema_of("test::defaults")->args;
    ck_assert_int_eq(args[0].default_value->integer, INT64_MIN);
    ck_assert_double_eq(args[1].default_value->real, 0.1);
    ck_assert_double_eq(args[2].default_value->real, 2);
    ck_assert_double_eq(args[3].default_value->real, -INFINITY);
    ck_assert_int_eq(args[4].default_value->tag, TN_TAG_BOOL);
    ck_assert_double_eq(args[5].default_value->real, 1e-5);
    ck_assert_str_eq(tn_ints_text(args[6].default_value->ints).chars, "[7, 7, 7]");
    ck_assert_int_eq(args[6].list_size, 3);
    ck_assert_uint_eq(args[7].default_value->ints.count, 0);
    ck_assert_double_eq(args[8].default_value->floats.items[1], 0.5);
    ck_assert(args[9].default_value->bools.items[0] && !args[9].default_value->bools.items[1]);
    ck_assert_int_eq(args[10].default_value->tag, TN_TAG_NONE);
    ck_assert_int_eq(args[11].default_value->integer, TN_INT64);
    ck_assert_int_eq(args[12].default_value->integer, 1);
    ck_assert_int_eq(args[13].default_value->integer, TN_CHANNELS_LAST);
    ck_assert_int_eq(args[14].default_value->tag, TN_TAG_TENSOR_LIST);
    ck_assert_str_eq(args[15].default_value->string, "\"); */ ?\?/ %s \xc3\xa9\n#error \\");
}
END_TEST

START_TEST(any_word_can_name_an_argument) {
    TnScalar result;
    ASSERT_OK(tn_test_names(ctx, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, &result));
    ck_assert_int_eq(result.integer, 123456789012);
    ck_assert_str_eq(schema_of("test::names")->args[6].name, "NULL");
}
END_TEST

START_TEST(an_operator_may_take_nothing) {
    bool result = false;
    ASSERT_OK(tn_test_nothing(ctx, &result));
    ck_assert(result);
    ck_assert_int_eq(schema_of("test::nothing")->flags, TN_OP_PRIMITIVE);
}
END_TEST

START_TEST(an_entry_point_chooses_by_the_key) {
    TnTensor *mask = TENSOR(TN_BOOL, TN_INTS(1), 1), *real = TENSOR(TN_FLOAT16, TN_INTS(1), 1);
    ASSERT_OK(tn_test_pick_out(ctx, mask, real, OUT(TN_FLOAT16, TN_INTS(1))));
    ck_assert_str_eq(ctx->last_kernel->name, "pick_floats");
    ck_assert_str_eq(ctx->last_kernel->source, "every_type.yaml");
    ck_assert_int_eq(ctx->last_kernel->schema->flags, TN_OP_RANDOM);
    ASSERT_OK(tn_test_pick_out(ctx, mask, mask, OUT(TN_BOOL, TN_INTS(1))));
    ck_assert_str_eq(ctx->last_kernel->name, "pick_fallback");
    ASSERT_REFUSED(tn_test_pick_out(ctx, real, real, OUT(TN_FLOAT16, TN_INTS(1))), "'mask'");
}
END_TEST

START_TEST(written_arguments_are_told_apart) {
    TnTensor *self = TENSOR(TN_INT8, TN_INTS(1), 5), *out = OUT(TN_INT8, TN_INTS(1));
    ASSERT_OK(tn_test_split_(ctx, self, TN_TENSORS(out)));
    ASSERT_EQUAL(out, TENSOR(TN_INT8, TN_INTS(1), 5));
    ASSERT_EQUAL(self, TENSOR(TN_INT8, TN_INTS(1), 0));
    const TnSchema *schema = schema_of("test::split_");
    ck_assert_str_eq(schema->text, "test::split_(Tensor(a!) self, *, Tensor(b!)[] out) -> ()");
    ck_assert_int_eq(schema->out_count, 1);
    ck_assert_int_eq(schema->args[0].flags, TN_ARG_IN_PLACE);
    ck_assert_int_eq(schema->args[1].flags, TN_ARG_KEYWORD | TN_ARG_OUT);
}
END_TEST

TN_SUITE(plain_arguments_reach_the_kernel, optional_arguments_reach_the_kernel, defaults_are_exact,
         any_word_can_name_an_argument, an_operator_may_take_nothing,
         an_entry_point_chooses_by_the_key, written_arguments_are_told_apart)
