/* Reads what an entry says about its operator: the key, fixed dtypes, traits and shape function. */
#include <string.h>

#include "codegen/names.h"
#include "codegen/read.h"

bool tn_read_tensor_name(Reader *reader, const Node *name, const Schema *schema, int *index) {
    const char *names[TN_MAX_ARGS + 1] = {0};
    int indices[TN_MAX_ARGS] = {0}, count = 0;
    for (int i = 0; i < schema->arg_count; i++) {
        if (tn_is_tensor_type(schema->args[i].type)) {
            names[count] = schema->args[i].name;
            indices[count++] = i;
        }
    }
    TN_TRY(tn_node_expect(reader, name, NODE_TEXT, "an argument's name"));
    int chosen = tn_choose(reader, name->at, "tensor argument", name->text, names);
    TN_TRY(chosen >= 0);
    *index = indices[chosen];
    return true;
}

/* Inputs come before outs, and a tensor that may be None cannot choose a kernel. */
static int default_key(const Schema *schema) {
    for (int i = 0; i < schema->arg_count; i++) {
        const Argument *arg = &schema->args[i];
        if ((arg->type == TN_TYPE_TENSOR || arg->type == TN_TYPE_TENSOR_LIST) &&
            !(arg->flags & TN_ARG_OPTIONAL))
            return i;
    }
    return TN_NO_KEY;
}

static bool read_key(Reader *reader, Operator *op) {
    const Node *key = tn_node_get(op->entry, "key");
    op->key = default_key(&op->schema);
    return !key || tn_read_tensor_name(reader, key, &op->schema, &op->key);
}

static bool read_arg_dtypes(Reader *reader, Operator *op) {
    const Node *mapping = tn_node_get(op->entry, "arg_dtypes");
    if (!mapping)
        return true;
    TN_TRY(tn_node_expect(reader, mapping, NODE_MAPPING, "'arg_dtypes'"));
    for (size_t i = 0; i < mapping->count; i++) {
        int index;
        TnDtypeSet dtypes;
        TN_TRY(tn_read_tensor_name(reader, tn_node_key(mapping, i), &op->schema, &index));
        TN_TRY(tn_read_dtypes(reader, tn_node_value(mapping, i), &dtypes));
        op->schema.args[index].dtypes = dtypes & TN_EVERY_DTYPE;
    }
    return true;
}

static bool read_traits(Reader *reader, Operator *op) {
    static const char *const names[] = {
        "primitive",    "data_dependent", "random",     "elementwise", "pure",
        "keeps_layout", "in_place",       "update",     "copy",        "reshape",
        "view",         "selects",        "continuous", NULL};
    const Node *traits = tn_node_get(op->entry, "traits");
    op->traits = op->schema.result == TN_TYPE_NONE ? 0 : TN_OP_PRIMITIVE;
    TN_TRY(!traits || tn_node_flags(reader, traits, names, "trait", &op->traits));
    if (op->traits & TN_OP_ELEMENTWISE)
        op->traits |= TN_OP_KEEPS_LAYOUT | TN_OP_IN_PLACE;
    if (op->is_in_library && !(op->traits & TN_OP_RANDOM))
        op->traits |= TN_OP_PURE;
    return true;
}

static bool read_chain_step(Reader *reader, Operator *op) {
    const Node *step = tn_node_get(op->entry, "chain_step");
    if (!step)
        return true;
    REQUIRE(reader, step->at, op->is_in_library, "only a built-in operator has a 'chain_step'");
    TN_TRY(tn_node_expect(reader, step, NODE_TEXT, "'chain_step'"));
    op->chain_step = step->text;
    return true;
}

static bool has_one_out(const Schema *schema) {
    return schema->out_count == 1 && schema->args[schema->arg_count - 1].type == TN_TYPE_TENSOR;
}

static bool read_shape(Reader *reader, Operator *op) {
    const Node *shape = tn_node_get(op->entry, "shape");
    if (!shape || shape->kind == NODE_NULL)
        return true;
    REQUIRE(reader, shape->at, !(op->traits & TN_OP_PRIMITIVE),
            "a primitive has no shape function");
    TN_TRY(tn_read_function_name(reader, shape, "'shape'", &op->shape));
    const Schema *schema = &op->schema;
    if (tn_is_stock_shape(op->shape))
        REQUIRE(reader, shape->at,
                has_one_out(schema) && (!strcmp(op->shape, "tn_broadcast_shape") ||
                                        (schema->arg_count > 1 && default_key(schema) == 0 &&
                                         schema->args[0].type == TN_TYPE_TENSOR)),
                "%s is for operators that take a Tensor first and have one out, which is a "
                "Tensor(a!) after the '*'",
                op->shape);
    return true;
}

/* Refuses the promises that the schema itself rules out. */
static bool check_traits(Reader *reader, const Operator *op) {
    const Node *traits = tn_node_get(op->entry, "traits");
    if (!traits)
        return true;
    const Schema *schema = &op->schema;
    bool maps_first = schema->arg_count > 1 && schema->args[0].type == TN_TYPE_TENSOR &&
                      !(schema->args[0].flags & (TN_ARG_OPTIONAL | TN_ARG_IN_PLACE)) &&
                      has_one_out(schema);
    REQUIRE(reader, traits->at,
            !(op->traits & TN_OP_ELEMENTWISE) || (op->shape && has_one_out(schema)),
            "an elementwise operator has a shape function and one Tensor out");
    REQUIRE(reader, traits->at,
            maps_first || !(op->traits & (TN_OP_UPDATE | TN_OP_COPY | TN_OP_RESHAPE)),
            "an update, a copy or a reshape takes a Tensor first and has one Tensor out");
    REQUIRE(reader, traits->at, !(op->traits & TN_OP_PURE && op->traits & TN_OP_RANDOM),
            "a random operator is not pure");
    REQUIRE(reader, traits->at, op->is_in_library || op->traits < TN_OP_VIEW,
            "only a built-in operator has the trait 'view', 'selects' or 'continuous'; a 'reshape' "
            "also costs no copy");
    return true;
}

/* The registry keeps an operator's first schema, so nothing here could replace a built-in's. */
static void inherit(Reader *reader, Operator *op) {
    static const char *const inherited[] = {"shape", "key", "arg_dtypes", "traits"};
    for (size_t i = 0; i < TN_COUNT(inherited); i++) {
        const Node *node = tn_node_get(op->entry, inherited[i]);
        if (node)
            tn_report_warning(reader, node->at, "'%s' is ignored: %s keeps its built-in one",
                              inherited[i], op->schema.name);
    }
    op->key = op->builtin->key;
    op->traits = op->builtin->traits;
    for (int i = 0; i < op->schema.arg_count; i++)
        op->schema.args[i].dtypes = op->builtin->schema.args[i].dtypes;
}

bool tn_read_entry(Reader *reader, Operator *op) {
    TN_TRY(tn_read_executorch_keys(reader, op));
    if (op->builtin)
        inherit(reader, op);
    else
        TN_TRY(read_key(reader, op) && read_arg_dtypes(reader, op) && read_traits(reader, op) &&
               read_shape(reader, op) && read_chain_step(reader, op));
    return tn_read_kernels(reader, op) && (op->builtin || check_traits(reader, op));
}
