/* The passes that take calls away: simplifying, merging and folding. */
#include "tests/graph/graphs.h"

/* A custom operator that has the shape function of unsqueeze, and promises `traits`. */
static TnVar *custom(TnVar *x, uint16_t traits) {
    static TnSchema schema;
    static TnKernel kernel;
    schema = *graph->kernels[OP_UNSQUEEZE_COPY]->schema;
    schema.name = "my::op.out";
    schema.op = OP_NONE;
    schema.flags = traits;
    kernel = (TnKernel){&schema, .dtypes = TN_ANY_DTYPE};
    return tn_add_call(graph, &kernel, TN_VARS(x, INT(0)))->outs[0];
}

START_TEST(calls_that_change_nothing_go) {
    TnVar *x = OP(CLONE, INPUT(2, 3));
    x = OP(SLICE_COPY_TENSOR, OP(CONSTANT_PAD_ND, x, INTS(0, 0)), INT(1), INT(0), INT(3));
    x = OP(PERMUTE_COPY, OP(PERMUTE_COPY, x, INTS(1, 0)), INTS(1, 0));
    EXPECT_TEXT(tn_simplify, "return %in0", x);
}
END_TEST

START_TEST(calls_that_change_a_little_stay) {
    TnVar *x = OP(CONSTANT_PAD_ND, INPUT(3, 3), INTS(1, -1));
    x = OP(SLICE_COPY_TENSOR, OP(PERMUTE_COPY, x, INTS(1, 0)), INT(1), INT(0), INT(2));
    EXPECT_OUTLINE(
        tn_simplify, "constant_pad_nd permute_copy slice_copy _to_copy",
        TN_EMIT_INTO(graph, tn_shaped_var(graph, TN_INT32, TN_INTS(3, 2), false), OP_TO_COPY, x));
}
END_TEST

START_TEST(reshapes_join) {
    TnVar *x = INPUT(2, 3);
    x = OP(UNSQUEEZE_COPY, OP(VIEW_COPY, x, INTS(6)), INT(0));
    EXPECT_TEXT(tn_simplify, "%1 float32[1, 6] = aten::view_copy.out(%in0, [1, 6])\nreturn %1", x);
}
END_TEST

START_TEST(a_bound_is_not_taken_for_a_size) {
    TnVar *x = INPUT(4, 4), *y = DYNAMIC_INPUT(4, 4);
    TnVar *varying = OP(SYM_SIZE_INT, y, INT(0));
    EXPECT_TEXT(tn_simplify, "%1 = aten::sym_size.int(%in1, 0)\nreturn 4, %1",
                OP(SYM_SIZE_INT, x, INT(0)), varying);
}
END_TEST

START_TEST(unused_indices_are_not_computed) {
    TnVar *x = INPUT(1, 1, 4, 4), *pooled = OP(MAX_POOL2D_WITH_INDICES, x, INTS(2, 2));
    EXPECT_OUTLINE(tn_simplify, "tenon::max_pool2d", pooled);
    x = INPUT(1, 1, 4, 4), pooled = OP(MAX_POOL2D_WITH_INDICES, x, INTS(2, 2));
    EXPECT_OUTLINE(tn_simplify, "max_pool2d_with_indices", pooled, pooled->producer->outs[1]);
}
END_TEST

START_TEST(a_custom_operator_is_held_to_its_traits_alone) {
    TnVar *x = INPUT(2);
    custom(x, 0);
    EXPECT_OUTLINE(tn_simplify, "my::op", x);
    x = INPUT(2);
    custom(x, TN_OP_PURE);
    EXPECT_OUTLINE(tn_simplify, "", x);
    x = custom(INPUT(2), TN_OP_PURE | TN_OP_RESHAPE);
    EXPECT_OUTLINE(tn_simplify, "view_copy", x);
}
END_TEST

START_TEST(twins_merge_and_lookalikes_do_not) {
    TnVar *x = INPUT(2);
    EXPECT_OUTLINE(tn_merge_duplicates, "mul", OP(MUL_SCALAR, x, REAL(2)),
                   OP(MUL_SCALAR, x, REAL(2)));
    x = INPUT(2);
    EXPECT_OUTLINE(tn_merge_duplicates, "mul mul", OP(MUL_SCALAR, x, REAL(0.0)),
                   OP(MUL_SCALAR, x, REAL(-0.0)));
    x = INPUT(2);
    EXPECT_OUTLINE(tn_merge_duplicates, "rand_like rand_like", OP(RAND_LIKE, x), OP(RAND_LIKE, x));
}
END_TEST

START_TEST(twins_in_two_branches_do_not_merge) {
    TnVar *flag = add_input(TN_BOOL, TN_NO_INTS, false), *weight = WEIGHT(2),
          *out = tn_var_like(graph, weight);
    ASSERT_OK(tn_begin_then(graph, flag) && tn_begin_else(graph, TN_VARS(OP(NEG, weight))) &&
              tn_end_cond(graph, TN_VARS(OP(NEG, weight)), TN_VARS(out)));
    EXPECT_OUTLINE(tn_merge_duplicates, "{ neg } { neg }", out);
}
END_TEST

START_TEST(calls_on_constants_fold_unless_they_are_random_or_huge) {
    TnVar *x = INPUT(3, 2);
    EXPECT_OUTLINE(tn_fold_constants, "add",
                   OP(ADD, x, OP(EXP, OP(PERMUTE_COPY, WEIGHT(2, 3), INTS(1, 0)))));
    INPUT(1);
    EXPECT_OUTLINE(tn_fold_constants, "rand_like", OP(RAND_LIKE, WEIGHT(2)));
    INPUT(1);
    EXPECT_OUTLINE(tn_fold_constants, "repeat", OP(REPEAT, WEIGHT(2), INTS(1 << 24)));
}
END_TEST

START_TEST(constants_fold_into_regions) {
    TnVar *flag = add_input(TN_BOOL, TN_NO_INTS, false), *x = INPUT(2);
    TnVar *weight = OP(NEG, WEIGHT(2)), *unused = OP(SIN, x), *out = tn_var_like(graph, x);
    ASSERT_OK(tn_begin_then(graph, flag) &&
              tn_begin_else(graph, TN_VARS(OP(ADD, x, OP(EXP, weight)))));
    OP(COS, unused);
    ASSERT_OK(tn_end_cond(graph, TN_VARS(x), TN_VARS(out)));
    apply(tn_simplify, TN_VARS(out));
    ASSERT_OK(tn_fold_constants(graph));
    expect_text(take_outline(), "{ add } { }", __LINE__);
}
END_TEST

TN_SUITE(calls_that_change_nothing_go, calls_that_change_a_little_stay, reshapes_join,
         a_bound_is_not_taken_for_a_size, unused_indices_are_not_computed,
         a_custom_operator_is_held_to_its_traits_alone, twins_merge_and_lookalikes_do_not,
         twins_in_two_branches_do_not_merge, calls_on_constants_fold_unless_they_are_random_or_huge,
         constants_fold_into_regions)
