/* Which tensors share memory, and which must not. */
#include "tests/graph/graphs.h"

#include "graph/memory/memory.h"

static bool lay_out_and_plan(TnGraph *built) {
    return tn_lay_out(built) && tn_plan_memory(built);
}

static bool overlap(const TnVar *a, const TnVar *b) {
    size_t a_start = tn_buffer_offset(a->buffer), b_start = tn_buffer_offset(b->buffer);
    return a_start < b_start + b->buffer->size && b_start < a_start + a->buffer->size;
}

START_TEST(a_view_is_copied_only_where_strides_cannot_express_it) {
    TnVar *x = INPUT(2, 3);
    x = OP(PERMUTE_COPY, x, INTS(1, 0));
    EXPECT_OUTLINE(tn_lay_out, "&permute_copy view_copy", OP(VIEW_COPY, x, INTS(6)));
    x = INPUT(2, 3);
    EXPECT_OUTLINE(tn_lay_out, "&permute_copy clone", OP(PERMUTE_COPY, x, INTS(1, 0)));
}
END_TEST

START_TEST(an_out_takes_over_an_input_that_dies_with_it) {
    TnVar *x = INPUT(64), *a = OP(NEG, x), *b = OP(EXP, a), *c = OP(SIN, b), *d = OP(ADD, b, c);
    apply(lay_out_and_plan, TN_VARS(d));
    ck_assert(!overlap(x, a) && a->buffer == b->buffer && !overlap(b, c));
    take_outline();
}
END_TEST

START_TEST(a_state_is_updated_in_place_unless_its_old_value_is_needed) {
    for (int is_needed = 0; is_needed < 2; is_needed++) {
        TnVar *row = INPUT(4);
        TnState *state =
            tn_add_state(graph, tn_shaped_var(graph, TN_FLOAT32, TN_INTS(2, 4), false));
        state->final = OP(SELECT_SCATTER, state->initial, row, INT(0), INT(1));
        EXPECT_OUTLINE(tn_lay_out, is_needed ? "select_scatter neg clone" : "select_scatter neg",
                       OP(NEG, is_needed ? state->initial : state->final));
    }
}
END_TEST

START_TEST(parts_are_computed_into_their_concatenation_if_they_are_long_enough) {
    TnVar *x = INPUT(2, 16), *part = OP(NEG, x);
    EXPECT_OUTLINE(tn_lay_out, "neg clone &cat", OP(CAT, TENSORS(part, x), INT(1)));
    x = INPUT(16, 2), part = OP(NEG, x);
    EXPECT_OUTLINE(tn_lay_out, "neg cat", OP(CAT, TENSORS(part, x), INT(1)));
}
END_TEST

START_TEST(what_a_loop_captures_outlives_its_last_use_in_a_round) {
    TnVar *captured = OP(NEG, INPUT(64)), *carried = tn_var_like(graph, captured);
    ASSERT_OK(tn_begin_loop(graph, TN_VARS(INPUT(64)), TN_VARS(carried)));
    TnVar *a = OP(EXP, captured), *b = OP(FLIP, a, INTS(0)), *sum = OP(ADD, carried, b);
    apply(lay_out_and_plan, TN_VARS(*tn_end_loop(graph, TN_VARS(sum), BOOL(true))));
    ck_assert(!overlap(captured, a) && !overlap(captured, b) && sum->buffer == carried->buffer);
    take_outline();
}
END_TEST

TN_SUITE(a_view_is_copied_only_where_strides_cannot_express_it,
         an_out_takes_over_an_input_that_dies_with_it,
         a_state_is_updated_in_place_unless_its_old_value_is_needed,
         parts_are_computed_into_their_concatenation_if_they_are_long_enough,
         what_a_loop_captures_outlives_its_last_use_in_a_round)
