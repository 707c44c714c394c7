/* What the tests of graphs share. */
#include "tests/graph/graphs.h"

#include "graph/print.h"
#include "graph/verify.h"

static struct {
    TnGraph graph;
    TnBudget budget;
    TnVar *inputs[8];
    size_t input_count;
    char text[4096];
} current;

TnGraph *const graph = &current.graph;

TnVar *add_input(TnDtype dtype, TnIntList sizes, bool dynamic) {
    if (current.input_count == 0) {
        current.budget = (TnBudget){TN_DEFAULT_MEMORY_LIMIT};
        tn_graph_init(graph, ctx,
                      &(TnGraphOptions){builtins(), &current.budget, TN_DEFAULT_MEMORY_LIMIT});
    }
    return current.inputs[current.input_count++] = tn_shaped_var(graph, dtype, sizes, dynamic);
}

void apply(TnPass *pass, TnVarList outputs) {
    ASSERT_OK(tn_graph_set_inputs(graph, (TnVarList){current.inputs, current.input_count}));
    ASSERT_OK(tn_graph_set_outputs(graph, outputs, NULL));
    ASSERT_OK(tn_verify_graph(graph));
    ASSERT_OK(!pass || (pass(graph) && tn_verify_graph(graph)));
}

static const char *release(void) {
    tn_graph_release(graph);
    current.input_count = 0;
    return current.text;
}

const char *take_text(void) {
    tn_print_graph(graph, &(TnLine){current.text, sizeof current.text});
    return release();
}

const char *take_outline(void) {
    TnLine line = {current.text, sizeof current.text};
    current.text[0] = '\0';
    TN_FOR_EACH_NODE(node, graph) {
        const char *name = node->kind == TN_NODE_CALL ? node->kernel->schema->name
                           : node->body               ? "{"
                                                      : "}";
        name += strncmp(name, "aten::", 6) == 0 ? 6 : 0;
        tn_line_add(&line, "%s%s%.*s", line.length ? " " : "", node->is_view ? "&" : "",
                    (int)strcspn(name, "."), name);
    }
    return release();
}

void expect_text(const char *found, const char *expected, int line) {
    ck_assert_msg(strcmp(found, expected) == 0, "line %d: expected\n%s\nfound\n%s", line, expected,
                  found);
}
