/* Makes C names, and finds those that would clash. */
#include "codegen/names.h"

#include <ctype.h>
#include <string.h>

#include "codegen/c_text.h"
#include "codegen/c_types.h"
#include "codegen/tokens.h"

typedef struct Symbol {
    const char *role;      /* "entry point", "kernel" or "shape function" */
    const char *signature; /* NULL if nothing else may share the name */
    const Operator *op;
} Symbol;

/* Keywords of C and C++, lower-case macros, and the names that generated functions use. */
static const char reserved[] =
    " alignas alignof and and_eq args asm assert auto bitand bitor bool boxed break case catch "
    "char class co_await co_return co_yield compl complex concept const const_cast consteval "
    "constexpr constinit continue ctx decltype default delete do double dynamic_cast else enum "
    "errno explicit export extern false float for friend goto i386 if imaginary inline int linux "
    "long main math_errhandling mutable namespace new noexcept noreturn not not_eq nullptr "
    "offsetof operator or or_eq private protected public register registry reinterpret_cast "
    "requires restrict result return short signed sizeof static static_assert static_cast stderr "
    "stdin stdout struct switch template this thread_local throw true try typedef typeid typename "
    "typeof typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq ";

static bool is_reserved(const char *name) {
    size_t length = strlen(name);
    if (length >= 2 && strcmp(name + length - 2, "_t") == 0)
        return true;
    for (const char *word = reserved; (word = strstr(word + 1, name));)
        if (word[-1] == ' ' && word[length] == ' ')
            return true;
    return false;
}

bool tn_read_function_name(Reader *reader, const Node *node, const char *what, const char **name) {
    TN_TRY(tn_node_expect(reader, node, NODE_TEXT, what));
    const char *text = node->text + (strncmp(node->text, "::", 2) == 0 ? 2 : 0);
    char *joined = tn_pool_array(reader->pool, strlen(text) + 1, 1);
    for (char *end = joined; *text; text++) {
        bool is_scope = text[0] == ':' && text[1] == ':';
        REQUIRE(reader, node->at, is_scope || tn_is_name_character(*text),
                "%s must be the name of a C function, but is '%s'", what, node->text);
        *end++ = is_scope ? '_' : *text;
        text += is_scope;
    }
    REQUIRE(reader, node->at, strlen(joined) <= MAX_NAME_LENGTH,
            "a name may have at most %d characters", MAX_NAME_LENGTH);
    bool starts_well = isalpha((unsigned char)joined[0]) ||
                       (joined[0] == '_' && islower((unsigned char)joined[1]));
    REQUIRE(reader, node->at, starts_well && !is_reserved(joined),
            "'%s' cannot name a function in C or C++", joined);
    *name = joined;
    return true;
}

bool tn_is_stock_shape(const char *name) {
    return !strcmp(name, "tn_same_shape") || !strcmp(name, "tn_unary_float_shape") ||
           !strcmp(name, "tn_broadcast_shape");
}

char *tn_identifier(Pool *pool, const char *text) {
    char *name = tn_pool_array(pool, strlen(text) + 1, 1), *end = name;
    for (const char *c = text; *c; c++) {
        if (tn_is_name_character(*c))
            *end++ = (char)tolower((unsigned char)*c);
        else if (c == text || tn_is_name_character(c[-1]))
            *end++ = '_';
    }
    return name;
}

static const char *entry_point_name(Pool *pool, const char *name) {
    const char *base = strstr(name, "::") + 2;
    int namespace_length = strncmp(name, "aten::", 6) == 0 ? 0 : (int)(base - name);
    base += strspn(base, "_");
    return tn_identifier(pool, tn_pool_format(pool, "tn_%.*s%s", namespace_length, name, base));
}

static bool names_a_parameter(const char *name, const Argument *args, int count) {
    for (int i = 0; i < count; i++)
        if (strcmp(args[i].c_name, name) == 0)
            return true;
    return false;
}

/* Lower case keeps parameters clear of macros; the prefix, of the compiler's names and Tenon's. */
static void name_parameters(Pool *pool, Schema *schema) {
    for (int i = 0; i < schema->arg_count; i++) {
        const char *name = tn_identifier(pool, schema->args[i].name);
        if (name[0] == '_' || strncmp(name, "tn_", 3) == 0)
            name = tn_pool_format(pool, "arg_%s", name);
        while (is_reserved(name) || names_a_parameter(name, schema->args, i))
            name = tn_pool_format(pool, "%s_", name);
        schema->args[i].c_name = name;
    }
}

static const char *signature_of(Pool *pool, const Schema *schema) {
    const char *types[TN_MAX_ARGS];
    for (int i = 0; i < schema->arg_count; i++)
        types[i] = tn_c_type(&schema->args[i]).type;
    return tn_c_list(pool, "", types, (size_t)schema->arg_count, tn_c_result(schema->result)->type);
}

/* A static link would take the user's function for the library's own, without a word. */
static bool check_not_built_in(Reader *reader, Position at, const char *name,
                               const Table *library) {
    const Symbol *other = library && !tn_is_stock_shape(name) ? tn_table_get(library, name) : NULL;
    REQUIRE(reader, at, !other, "%s is already the %s of the built-in %s; choose another name",
            name, other->role, other->op->schema.name);
    return true;
}

static bool claim(Reader *reader, Position at, const char *name, Symbol symbol,
                  const Table *library, Table *symbols) {
    TN_TRY(check_not_built_in(reader, at, name, library));
    const Symbol *other = tn_table_get(symbols, name);
    if (!other) {
        Symbol *copy = tn_pool_array(reader->pool, 1, sizeof symbol);
        *copy = symbol;
        tn_table_put(reader->pool, symbols, name, copy);
        return true;
    }
    bool is_alike = strcmp(other->role, symbol.role) == 0 && symbol.signature;
    REQUIRE(reader, at, is_alike && strcmp(other->signature, symbol.signature) == 0,
            "%s %s clashes with the %s of %s on line %u%s", symbol.role, name, other->role,
            other->op->schema.name, other->op->at.line,
            is_alike ? ", which has other parameters" : "");
    return true;
}

bool tn_claim_names(Reader *reader, Operator *op, const Table *library, Table *symbols) {
    op->c_name = entry_point_name(reader->pool, op->schema.name);
    name_parameters(reader->pool, &op->schema);
    if (tn_has_entry_point(op))
        TN_TRY(
            claim(reader, op->at, op->c_name, (Symbol){"entry point", NULL, op}, library, symbols));
    if (op->shape)
        TN_TRY(
            claim(reader, op->at, op->shape, (Symbol){"shape function", "", op}, library, symbols));
    Symbol symbol = {"kernel", signature_of(reader->pool, &op->schema), op};
    for (size_t i = 0; i < op->kernel_count; i++)
        TN_TRY(claim(reader, op->kernels[i].at, op->kernels[i].name, symbol, library, symbols));
    return true;
}

const char *tn_claim_private_name(Pool *pool, Table *symbols, const char *stem,
                                  const char *suffix) {
    const char *name = tn_pool_format(pool, "%s_%s", stem, suffix);
    /* The table's size is a number that no earlier call has tried first. */
    for (size_t number = symbols->count; tn_table_get(symbols, name); number++)
        name = tn_pool_format(pool, "%s_%s_%zu", stem, suffix, number);
    tn_table_put(pool, symbols, name, name);
    return name;
}
