/* Attention reads a cache of halves as it is. */
#include "tests/graph/graphs.h"

/* A cache of 2 heads that serves 4, widened before or after it is repeated. */
static TnVar *repeated_cache(TnDtype dtype, bool widens_first) {
    TnVar *cache = add_input(dtype, TN_INTS(1, 2, 1, 5, 3), false);
    cache = widens_first ? tn_emit_cast(graph, cache, TN_FLOAT32) : cache;
    TnVar *heads = OP(VIEW_COPY, OP(EXPAND_COPY, cache, INTS(1, 2, 2, 5, 3)), INTS(1, 4, 5, 3));
    return tn_emit_cast(graph, heads, TN_FLOAT32);
}

static TnVar *attend(TnVar *keys, TnVar *values) {
    return OP(TENON_ATTENTION, INPUT(1, 4, 1, 3), keys, values, NONE, REAL(0.5));
}

START_TEST(halves_are_neither_widened_nor_repeated) {
    for (int first = 0; first < 2; first++) {
        TnVar *keys = repeated_cache(TN_FLOAT16, first);
        EXPECT_OUTLINE(tn_fuse_attention, "select_copy select_copy tenon::attention",
                       attend(keys, repeated_cache(TN_BFLOAT16, first)));
    }
}
END_TEST

START_TEST(other_casts_stay) {
    TnVar *wide = add_input(TN_FLOAT64, TN_INTS(1, 4, 5, 3), false);
    wide = tn_emit_cast(graph, wide, TN_FLOAT32);
    EXPECT_OUTLINE(tn_fuse_attention, "_to_copy tenon::attention", attend(wide, wide));
    TnVar *single = INPUT(1, 4, 5, 3), *rounded = tn_emit_cast(graph, single, TN_FLOAT16);
    EXPECT_OUTLINE(tn_fuse_attention, "_to_copy tenon::attention",
                   attend(tn_emit_cast(graph, rounded, TN_FLOAT32), single));
}
END_TEST

TN_SUITE(halves_are_neither_widened_nor_repeated, other_casts_stay)
