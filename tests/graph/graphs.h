/* Building small graphs by hand, and seeing what a pass makes of them. One exists at a time. */
#ifndef TENON_TESTS_GRAPH_GRAPHS_H
#define TENON_TESTS_GRAPH_GRAPHS_H

#include "graph/builder.h"
#include "graph/passes/passes.h"
#include "tests/support/support.h"

extern TnGraph *const graph;

/* Each of these begins a graph, if there is none. Tensors are float32, and weights are random. */
TnVar *add_input(TnDtype dtype, TnIntList sizes, bool dynamic);
#define INPUT(...) add_input(TN_FLOAT32, TN_INTS(__VA_ARGS__), false)
#define DYNAMIC_INPUT(...) add_input(TN_FLOAT32, TN_INTS(__VA_ARGS__), true)
#define WEIGHT(...)                                                                                \
    tn_constant_tensor_var(graph, tn_test_random(fixture, TN_FLOAT32, TN_INTS(__VA_ARGS__), 0.5, 1))

#define NONE tn_none_var(graph)
#define INT(x) tn_int_var(graph, x)
#define REAL(x) tn_float_var(graph, x)
#define BOOL(x) tn_bool_var(graph, x)
#define INTS(...) tn_ints_var(graph, TN_INTS(__VA_ARGS__))
#define TENSORS(...) tn_list_var(graph, TN_TAG_TENSOR_LIST, TN_VARS(__VA_ARGS__))

/* OP(ADD, x, y) */
#define OP(name, ...) TN_EMIT(graph, OP_##name, __VA_ARGS__)

/* Gives the graph its outputs, and runs `pass` with the verifier before and after. It may be NULL.
 */
void apply(TnPass *pass, TnVarList outputs);

/* These release the graph. One gives its printed text, the other its operators: "add relu". */
const char *take_text(void);
const char *take_outline(void);

#define EXPECT_OUTLINE(pass, expected, ...)                                                        \
    (apply(pass, TN_VARS(__VA_ARGS__)), expect_text(take_outline(), expected, __LINE__))
#define EXPECT_TEXT(pass, expected, ...)                                                           \
    (apply(pass, TN_VARS(__VA_ARGS__)), expect_text(take_text(), expected, __LINE__))
void expect_text(const char *found, const char *expected, int line);

#endif
