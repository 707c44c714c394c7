/* Building, printing and verifying graphs. */
#include "tests/graph/graphs.h"

#include "graph/rewrite.h"
#include "graph/verify.h"
#include "graph/view_functions.h"

START_TEST(shapes_are_inferred_and_defaults_filled_in) {
    TnVar *x = INPUT(2, 1), *y = DYNAMIC_INPUT(3);
    TnNode *split =
        tn_add_call(graph, graph->kernels[OP_SPLIT_WITH_SIZES_COPY], TN_VARS(x, INTS(1, 1)));
    EXPECT_TEXT(
        NULL,
        "%1 float32[1, 1], %1.1 float32[1, 1] = aten::split_with_sizes_copy.out(%in0, [1, 1])\n"
        "%2 bool<=[1, 3] = aten::gt.Tensor_out(%1.1, %in1)\n"
        "return %2",
        OP(GT_TENSOR, split->outs[1], y));
}
END_TEST

START_TEST(a_call_that_cannot_be_inferred_is_not_added) {
    TnVar *x = INPUT(2, 3), *size = OP(SYM_SIZE_INT, x, INT(0));
    ck_assert(!OP(MM, x, x) && !OP(ADD, x) && !OP(NONZERO, x) &&
              !OP(SELECT_COPY_INT, x, INT(0), size));
    EXPECT_OUTLINE(NULL, "sym_size", size);
}
END_TEST

START_TEST(regions_capture_what_they_read_through_each_level) {
    TnVar *x = INPUT(2), *flag = add_input(TN_BOOL, TN_NO_INTS, false);
    TnVar *carried = tn_var_like(graph, x), *out = tn_var_like(graph, x);
    ASSERT_OK(tn_begin_loop(graph, TN_VARS(x), TN_VARS(carried)) && tn_begin_then(graph, flag));
    TnVar *hidden = OP(ADD, carried, x);
    ASSERT_OK(tn_begin_else(graph, TN_VARS(hidden)));
    ck_assert(!OP(NEG, hidden));
    ASSERT_OK(tn_end_cond(graph, TN_VARS(carried), TN_VARS(out)));
    EXPECT_TEXT(NULL,
                "%1 float32[2], %1.1 bool[], %1.2 float32[2] = loop(%in0) with %in1, %in0\n"
                "  %2 float32[2], %2.1 float32[2] = if(%1.1) with %1, %1.2\n"
                "    %3 float32[2] = aten::add.out(%2, %2.1)\n"
                "    yield(%3)\n"
                "  %5 float32[2] = else() with %1\n"
                "    %6 float32[2] = yield(%5)\n"
                "  %7 float32[2] = yield(%6, %1.1)\n"
                "return %7",
                *tn_end_loop(graph, TN_VARS(out), flag));
}
END_TEST

START_TEST(branches_must_give_what_their_outs_can_hold) {
    TnVar *x = INPUT(2), *flag = add_input(TN_BOOL, TN_NO_INTS, false);
    ASSERT_OK(tn_begin_then(graph, flag) && tn_begin_else(graph, TN_VARS(x)));
    ck_assert(!tn_end_cond(graph, TN_VARS(flag), TN_VARS(tn_var_like(graph, x))));
    take_outline();
}
END_TEST

START_TEST(the_verifier_names_what_is_wrong) {
    TnVar *first = OP(NEG, INPUT(2)), *second = OP(EXP, first);
    apply(NULL, TN_VARS(second));
    first->uses++;
    ASSERT_REFUSED(tn_verify_graph(graph), "node 1: the uses of its out are miscounted");
    first->uses--;
    tn_tensor_of(second)->sizes[0] = 3;
    ASSERT_REFUSED(tn_verify_graph(graph),
                   "node 2: its out is float32[3], but it computes float32[2]");
    first->region = &(TnRegion){0};
    ASSERT_REFUSED(tn_verify_graph(graph), "node 1: its out belongs elsewhere");
    first->region = NULL;
    graph->cursor = first->producer;
    tn_move_to_cursor(graph, second->producer);
    ASSERT_REFUSED(tn_verify_graph(graph),
                   "node 1: it reads a variable that nothing before it defines");
    take_outline();
}
END_TEST

START_TEST(every_view_has_a_function) {
    for (const TnKernel *kernel = NULL; (kernel = tn_registry_next(builtins(), kernel));)
        ck_assert_msg(!(kernel->schema->flags & TN_OP_VIEW) == !tn_view_function(kernel->schema),
                      "%s", kernel->schema->name);
}
END_TEST

TN_SUITE(shapes_are_inferred_and_defaults_filled_in, a_call_that_cannot_be_inferred_is_not_added,
         regions_capture_what_they_read_through_each_level,
         branches_must_give_what_their_outs_can_hold, the_verifier_names_what_is_wrong,
         every_view_has_a_function)
