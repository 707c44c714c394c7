/* Parses PyTorch's schema language: `namespace::name.overload(arguments) -> returns`. */
#include <stdlib.h>
#include <string.h>

#include "codegen/read.h"

static bool read_base_type(Tokens *tokens, TnType *type) {
    static const char *const names[] = {
        "Tensor",  "Scalar", "int",        "SymInt",       "float",     "SymFloat", "bool",
        "SymBool", "str",    "ScalarType", "MemoryFormat", "Generator", NULL};
    static const TnType types[] = {TN_TYPE_TENSOR, TN_TYPE_SCALAR,        TN_TYPE_INT,
                                   TN_TYPE_INT,    TN_TYPE_FLOAT,         TN_TYPE_FLOAT,
                                   TN_TYPE_BOOL,   TN_TYPE_BOOL,          TN_TYPE_STRING,
                                   TN_TYPE_DTYPE,  TN_TYPE_MEMORY_FORMAT, TN_TYPE_GENERATOR};
    Position at = tn_tokens_position(tokens);
    const char *name;
    TN_TRY(tn_tokens_expect_name(tokens, "a type", &name));
    int index = tn_choose(tokens->reader, at, "type", name, names);
    TN_TRY(index >= 0);
    *type = types[index];
    return true;
}

/* `(a)`, `(a!)`, `(a|b)`, `(a -> *)` or `!`. Only the `!` matters here: it marks a write. */
static bool read_annotation(Tokens *tokens, bool *is_written) {
    *is_written = tn_tokens_accept(tokens, "!");
    if (*is_written || !tn_tokens_accept(tokens, "("))
        return true;
    while (!tn_tokens_accept(tokens, ")")) {
        if (tn_tokens_accept(tokens, "!"))
            *is_written = true;
        else if (tokens->kind == TOKEN_NAME || tn_tokens_at(tokens, "|") ||
                 tn_tokens_at(tokens, "->") || tn_tokens_at(tokens, "*"))
            tn_tokens_take(tokens);
        else
            return tn_tokens_expected(tokens, "an alias annotation such as (a!)");
    }
    return true;
}

static TnType list_of(TnType item, bool item_is_optional) {
    if (item == TN_TYPE_TENSOR)
        return item_is_optional ? TN_TYPE_OPTIONAL_TENSOR_LIST : TN_TYPE_TENSOR_LIST;
    switch (item_is_optional ? TN_TYPE_NONE : item) {
    case TN_TYPE_BOOL: return TN_TYPE_BOOL_LIST;
    case TN_TYPE_INT: return TN_TYPE_INT_LIST;
    case TN_TYPE_FLOAT: return TN_TYPE_FLOAT_LIST;
    default: return TN_TYPE_NONE;
    }
}

static bool read_list_size(Tokens *tokens, Argument *arg) {
    if (tokens->kind == TOKEN_NUMBER) {
        Position at = tn_tokens_position(tokens);
        char *end;
        long size = strtol(tn_tokens_take(tokens), &end, 10);
        REQUIRE(tokens->reader, at, !*end && size >= 1 && size <= MAX_DEFAULT_ITEMS,
                "a list's size must be from 1 to %d", MAX_DEFAULT_ITEMS);
        arg->list_size = (int)size;
    }
    return tn_tokens_expect(tokens, "]");
}

/* Flags a written tensor as in-place; whether it is an out depends on where it stands. */
static bool read_type(Tokens *tokens, Argument *arg) {
    Position at = tn_tokens_position(tokens);
    bool is_written = false;
    TN_TRY(read_base_type(tokens, &arg->type));
    if (arg->type == TN_TYPE_TENSOR)
        TN_TRY(read_annotation(tokens, &is_written));
    bool is_optional = tn_tokens_accept(tokens, "?");
    if (tn_tokens_accept(tokens, "[")) {
        arg->type = list_of(arg->type, is_optional);
        REQUIRE(tokens->reader, at, arg->type != TN_TYPE_NONE,
                "a list must be of Tensor, Tensor?, int, float or bool");
        TN_TRY(read_list_size(tokens, arg));
        is_optional = tn_tokens_accept(tokens, "?");
    }
    arg->flags = (is_optional ? TN_ARG_OPTIONAL : 0) | (is_written ? TN_ARG_IN_PLACE : 0);
    return true;
}

static bool read_argument(Tokens *tokens, bool is_keyword, Argument *arg) {
    TN_TRY(read_type(tokens, arg));
    tn_tokens_space(tokens);
    TN_TRY(tn_tokens_expect_name(tokens, "the argument's name", &arg->name));
    if (is_keyword)
        arg->flags |= TN_ARG_KEYWORD;
    if (is_keyword && arg->flags & TN_ARG_IN_PLACE)
        arg->flags ^= TN_ARG_IN_PLACE | TN_ARG_OUT;
    return !tn_tokens_accept(tokens, "=") || tn_read_default(tokens, arg);
}

static bool add_argument(Tokens *tokens, Position at, const Argument *arg, Schema *schema) {
    REQUIRE(tokens->reader, at, schema->arg_count < TN_MAX_ARGS,
            "an operator may have at most %d arguments", TN_MAX_ARGS);
    for (int i = 0; i < schema->arg_count; i++)
        REQUIRE(tokens->reader, at, strcmp(schema->args[i].name, arg->name) != 0,
                "two arguments are named '%s'", arg->name);
    if (arg->flags & TN_ARG_OUT) {
        REQUIRE(tokens->reader, at,
                !(arg->flags & TN_ARG_OPTIONAL) && arg->type != TN_TYPE_OPTIONAL_TENSOR_LIST,
                "out '%s' cannot be optional", arg->name);
        REQUIRE(tokens->reader, at,
                schema->out_count == 0 ||
                    (arg->type == TN_TYPE_TENSOR &&
                     schema->args[schema->arg_count - 1].type == TN_TYPE_TENSOR),
                "a list of outs must be the only out");
        REQUIRE(tokens->reader, at, schema->out_count < TN_MAX_OUTS,
                "an operator may name at most %d outs; use a list", TN_MAX_OUTS);
        schema->out_count++;
    } else {
        REQUIRE(tokens->reader, at, schema->out_count == 0, "'%s' must come before the outs",
                arg->name);
    }
    schema->args =
        tn_pool_grow(tokens->reader->pool, schema->args, (size_t)schema->arg_count, sizeof *arg);
    schema->args[schema->arg_count++] = *arg;
    return true;
}

static bool read_arguments(Tokens *tokens, Schema *schema) {
    TN_TRY(tn_tokens_expect(tokens, "("));
    if (tn_tokens_accept(tokens, ")"))
        return true;
    bool is_keyword = false;
    do {
        if (!is_keyword && tn_tokens_accept(tokens, "*")) {
            is_keyword = true;
            continue;
        }
        Position at = tn_tokens_position(tokens);
        Argument arg = {0};
        TN_TRY(read_argument(tokens, is_keyword, &arg) && add_argument(tokens, at, &arg, schema));
    } while (tn_tokens_accept_comma(tokens));
    return tn_tokens_accept(tokens, ")") || tn_tokens_expected(tokens, "',' or ')'");
}

static int written_count(const Schema *schema) {
    int count = 0;
    for (int i = 0; i < schema->arg_count; i++)
        count += (schema->args[i].flags & (TN_ARG_OUT | TN_ARG_IN_PLACE)) != 0;
    return count;
}

/* Reads return number `index`: a written argument again, or the operator's one value. */
static bool read_return(Tokens *tokens, int index, Schema *schema) {
    Position at = tn_tokens_position(tokens);
    Argument value = {0};
    TN_TRY(read_type(tokens, &value));
    if (tokens->kind == TOKEN_NAME) {
        tn_tokens_space(tokens);
        tn_tokens_take(tokens);
    }
    bool is_tensor = tn_is_tensor_type(value.type);
    REQUIRE(tokens->reader, at, index == 0 || (is_tensor && schema->result == TN_TYPE_NONE),
            "an operator returns either its outs or one value");
    if (is_tensor) {
        schema->is_functional |= index >= written_count(schema);
        return true;
    }
    REQUIRE(tokens->reader, at,
            !value.flags && (value.type == TN_TYPE_SCALAR || value.type == TN_TYPE_INT ||
                             value.type == TN_TYPE_FLOAT || value.type == TN_TYPE_BOOL),
            "a returned value must be a Scalar, int, SymInt, float or bool");
    schema->result = value.type;
    return true;
}

static bool read_returns(Tokens *tokens, Schema *schema) {
    tn_tokens_space(tokens);
    TN_TRY(tn_tokens_expect(tokens, "->"));
    tn_tokens_space(tokens);
    if (!tn_tokens_accept(tokens, "("))
        return read_return(tokens, 0, schema);
    if (tn_tokens_accept(tokens, ")"))
        return true;
    int count = 0;
    do
        TN_TRY(read_return(tokens, count++, schema));
    while (tn_tokens_accept_comma(tokens));
    return tn_tokens_expect(tokens, ")");
}

/* `*prefix` becomes the namespace that the text leaves out, if it does. */
static bool read_name(Tokens *tokens, const char **prefix) {
    const char *part;
    TN_TRY(tn_tokens_expect_name(tokens, "the operator's name", &part));
    *prefix = "aten::";
    if (tn_tokens_accept(tokens, "::")) {
        *prefix = "";
        TN_TRY(tn_tokens_expect_name(tokens, "the operator's name", &part));
    }
    return !tn_tokens_accept(tokens, ".") || tn_tokens_expect_name(tokens, "an overload", &part);
}

static const char *taken_text(const Tokens *tokens, const char *prefix) {
    return tn_pool_format(tokens->reader->pool, "%s%.*s", prefix, (int)tokens->taken_length,
                          tokens->taken);
}

bool tn_read_schema(Reader *reader, const Node *node, Schema *schema) {
    TN_TRY(tn_node_expect(reader, node, NODE_TEXT, "'func'"));
    Tokens tokens;
    const char *prefix;
    tn_tokens_start(&tokens, reader, node);
    TN_TRY(read_name(&tokens, &prefix));
    schema->name = taken_text(&tokens, prefix);
    TN_TRY(read_arguments(&tokens, schema) && read_returns(&tokens, schema));
    schema->text = taken_text(&tokens, prefix);
    return tokens.kind == TOKEN_END || tn_tokens_expected(&tokens, "the end of the schema");
}
