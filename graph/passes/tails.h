/* What lies between a packed product and a call that might be folded into it. */
#ifndef TENON_GRAPH_PASSES_TAILS_H
#define TENON_GRAPH_PASSES_TAILS_H

#include "graph/products.h"

enum { TN_LONGEST_TAIL = 4 };

/* A product whose result reaches `end` through reshapes and permutes, and goes nowhere else. */
typedef struct TnTail {
    TnNode *product;
    TnNode *views[TN_LONGEST_TAIL]; /* the last one first */
    int view_count;
    TnVar *end;
} TnTail;

/* `uses` is how many times that call reads `end`. */
static inline bool tn_find_tail(TnVar *end, uint32_t uses, TnTail *tail) {
    *tail = (TnTail){.end = end};
    TN_ONLY_IF(end->uses == uses);
    for (TnNode *node = end->producer; node; node = node->args[TN_SELF]->producer) {
        if (tn_is_product(node)) {
            tail->product = node;
            return true;
        }
        TN_ONLY_IF((node->op == OP_VIEW_COPY || node->op == OP_PERMUTE_COPY) &&
                   node->args[TN_SELF]->uses == 1 && tail->view_count < TN_LONGEST_TAIL);
        tail->views[tail->view_count++] = node;
    }
    return false;
}

#endif
