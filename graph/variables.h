/* Making the variables of a graph. */
#ifndef TENON_GRAPH_VARIABLES_H
#define TENON_GRAPH_VARIABLES_H

#include "graph/graph.h"

/* What `value` points to is borrowed, and must outlive the graph. */
TnVar *tn_constant_var(TnGraph *graph, TnValue value);

/* A constant that borrows a tensor's data. */
TnVar *tn_constant_tensor_var(TnGraph *graph, const TnTensor *tensor);

/* A constant that shows the data of another, which it keeps alive. */
TnVar *tn_constant_view_var(TnGraph *graph, const TnVar *source, const TnTensor *view);

/* A constant tensor of no dimensions. */
TnVar *tn_element_var(TnGraph *graph, TnDtype dtype, TnScalar value);

/* A constant with a copy of the list. */
TnVar *tn_ints_var(TnGraph *graph, TnIntList ints);
TnVar *tn_floats_var(TnGraph *graph, TnFloatList floats);

/* A list of int or tensor variables, which is copied. A None is a constant variable. */
TnVar *tn_list_var(TnGraph *graph, TnTag tag, TnVarList items);

/* A number that each run computes or is given. `example` has its type. */
TnVar *tn_number_var(TnGraph *graph, TnValue example);

/* A tensor that a node has yet to produce, with the dtype, sizes and strides of `like`. */
TnVar *tn_tensor_var(TnGraph *graph, const TnTensor *like, bool dynamic);

/* The same with the shape of another variable, or with a new shape, and contiguous. */
TnVar *tn_var_like(TnGraph *graph, const TnVar *like);
TnVar *tn_shaped_var(TnGraph *graph, TnDtype dtype, TnIntList sizes, bool dynamic);

/* The same with another dtype. */
TnVar *tn_var_of_dtype(TnGraph *graph, const TnVar *like, TnDtype dtype);

/* A number or a tensor just like another, strides included, that a node has yet to produce. */
TnVar *tn_twin_var(TnGraph *graph, const TnVar *like);

/* Memory that outlives the graph, unless its one user lets go of it. */
TnHeld *tn_hold(TnGraph *graph, size_t size);

/* Takes a variable whose value has been computed away from its producer. */
void tn_make_constant(TnVar *var);

/* Makes a tensor constant, with uninitialised data of its own. */
bool tn_hold_data(TnGraph *graph, TnVar *var);

static inline TnVar *tn_none_var(TnGraph *graph) {
    return tn_constant_var(graph, tn_box_none());
}

static inline TnVar *tn_int_var(TnGraph *graph, int64_t integer) {
    return tn_constant_var(graph, tn_box_int(integer));
}

static inline TnVar *tn_float_var(TnGraph *graph, double real) {
    return tn_constant_var(graph, tn_box_float(real));
}

static inline TnVar *tn_bool_var(TnGraph *graph, bool boolean) {
    return tn_constant_var(graph, tn_box_bool(boolean));
}

#endif
