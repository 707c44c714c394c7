/* Formats literals, lists, prototypes and comments. */
#include "codegen/c_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/c_types.h"

enum { LINE_WIDTH = 100 };

static bool is_printable(char c) {
    return c >= ' ' && c <= '~';
}

const char *tn_c_string(Pool *pool, const char *text) {
    char *literal = tn_pool_array(pool, 4 * strlen(text) + 3, 1), *end = literal;
    *end++ = '"';
    for (const char *c = text; *c; c++) {
        bool could_be_trigraph = *c == '?' && c > text && c[-1] == '?';
        if (*c == '"' || *c == '\\' || could_be_trigraph)
            *end++ = '\\';
        if (is_printable(*c))
            *end++ = *c;
        else
            end += snprintf(end, 5, "\\%03o", (unsigned char)*c);
    }
    *end = '"';
    return literal;
}

static const char *int_text(Pool *pool, int64_t integer) {
    return integer == INT64_MIN ? "INT64_MIN" : tn_pool_format(pool, "%" PRId64, integer);
}

/* With no more digits than it takes to give the same number back. */
static const char *float_text(Pool *pool, double real) {
    if (isinf(real))
        return real < 0 ? "-__builtin_inf()" : "__builtin_inf()";
    const char *text = tn_pool_format(pool, "%.15g", real);
    if (strtod(text, NULL) != real)
        text = tn_pool_format(pool, "%.17g", real);
    return strpbrk(text, ".e") ? text : tn_pool_format(pool, "%s.0", text);
}

static const char *bool_text(bool boolean) {
    return boolean ? "true" : "false";
}

static const char *item_text(Pool *pool, const TnValue *list, size_t index) {
    switch (list->tag) {
    case TN_TAG_BOOL_LIST: return bool_text(list->bools.items[index]);
    case TN_TAG_INT_LIST: return int_text(pool, list->ints.items[index]);
    default: return float_text(pool, list->floats.items[index]);
    }
}

static const char *list_text(Pool *pool, const TnValue *list, const char *item_type, size_t count) {
    if (count == 0)
        return "{NULL, 0}";
    const char *items = item_text(pool, list, 0);
    for (size_t i = 1; i < count; i++)
        items = tn_pool_format(pool, "%s, %s", items, item_text(pool, list, i));
    return tn_pool_format(pool, "{(const %s[]){%s}, %zu}", item_type, items, count);
}

static const char *tagged(Pool *pool, const char *tag, const char *member, const char *value) {
    return tn_pool_format(pool, "{.tag = TN_TAG_%s, .%s = %s}", tag, member, value);
}

const char *tn_c_value(Pool *pool, const TnValue *value) {
    switch (value->tag) {
    case TN_TAG_BOOL: return tagged(pool, "BOOL", "boolean", bool_text(value->boolean));
    case TN_TAG_INT: return tagged(pool, "INT", "integer", int_text(pool, value->integer));
    case TN_TAG_FLOAT: return tagged(pool, "FLOAT", "real", float_text(pool, value->real));
    case TN_TAG_STRING: return tagged(pool, "STRING", "string", tn_c_string(pool, value->string));
    case TN_TAG_BOOL_LIST:
        return tagged(pool, "BOOL_LIST", "bools",
                      list_text(pool, value, "bool", value->bools.count));
    case TN_TAG_INT_LIST:
        return tagged(pool, "INT_LIST", "ints",
                      list_text(pool, value, "int64_t", value->ints.count));
    case TN_TAG_FLOAT_LIST:
        return tagged(pool, "FLOAT_LIST", "floats",
                      list_text(pool, value, "double", value->floats.count));
    case TN_TAG_TENSOR_LIST: return "{.tag = TN_TAG_TENSOR_LIST}";
    default: return "{.tag = TN_TAG_NONE}";
    }
}

static const char *joined(Pool *pool, const char *terms, const char *term) {
    return terms ? tn_pool_format(pool, "%s | %s", terms, term) : term;
}

const char *tn_c_dtypes(Pool *pool, TnDtypeSet dtypes) {
    static const struct {
        TnDtypeSet dtypes;
        const char *name;
    } groups[] = {{TN_ANY_DTYPE, "TN_ANY_DTYPE"},       {TN_EVERY_DTYPE, "TN_EVERY_DTYPE"},
                  {TN_REAL_DTYPES, "TN_REAL_DTYPES"},   {TN_INTEGER_DTYPES, "TN_INTEGER_DTYPES"},
                  {TN_FLOAT_DTYPES, "TN_FLOAT_DTYPES"}, {TN_COMPLEX_DTYPES, "TN_COMPLEX_DTYPES"}};
    const char *terms = NULL;
    for (size_t i = 0; i < TN_COUNT(groups); i++) {
        if ((groups[i].dtypes & ~dtypes) == 0) {
            terms = joined(pool, terms, groups[i].name);
            dtypes &= ~groups[i].dtypes;
        }
    }
    TN_FOR_EACH_DTYPE(dtype, dtypes) {
        char *term = tn_pool_format(pool, "TN_ONLY(TN_%s)", tn_dtype_name(dtype));
        for (char *c = term; *c; c++)
            *c = (char)toupper((unsigned char)*c);
        terms = joined(pool, terms, term);
    }
    return terms ? terms : "0";
}

const char *tn_c_flags(Pool *pool, unsigned flags, const char *const *names) {
    const char *terms = NULL;
    for (int bit = 0; flags >> bit; bit++)
        if (flags >> bit & 1)
            terms = joined(pool, terms, names[bit]);
    return terms ? terms : "0";
}

const char *tn_c_fill(Pool *pool, const char *pattern, const char *subject) {
    const char *text = "";
    for (const char *mark; (mark = strchr(pattern, '$')); pattern = mark + 1)
        text = tn_pool_format(pool, "%s%.*s%s", text, (int)(mark - pattern), pattern, subject);
    return tn_pool_format(pool, "%s%s", text, pattern);
}

const char *tn_c_list(Pool *pool, const char *head, const char *const *items, size_t count,
                      const char *tail) {
    size_t column = strlen(head), size = column + strlen(tail) + 1;
    int indent = (int)(column <= LINE_WIDTH / 2 ? column : strspn(head, " ") + 8);
    for (size_t i = 0; i < count; i++)
        size += strlen(items[i]) + 2 + (size_t)indent;
    char *text = tn_pool_array(pool, size, 1), *end = stpcpy(text, head);
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(items[i]);
        if (i > 0) {
            bool fits = column + 2 + length + (i + 1 < count ? 1 : strlen(tail)) <= LINE_WIDTH;
            end = stpcpy(end, fits ? ", " : tn_pool_format(pool, ",\n%*s", indent, ""));
            column = fits ? column + 2 : (size_t)indent;
        }
        end = stpcpy(end, items[i]);
        column += length;
    }
    stpcpy(end, tail);
    return text;
}

const char *tn_c_prototype(Pool *pool, const char *prefix, const char *name, const Schema *schema,
                           const char *tail) {
    const char *parameters[TN_MAX_ARGS + 2] = {"TnKernelContext *ctx"};
    size_t count = 1;
    for (int i = 0; i < schema->arg_count; i++) {
        const Argument *arg = &schema->args[i];
        parameters[count++] = tn_pool_format(pool, "%s%s", tn_c_type(arg).type, arg->c_name);
    }
    if (schema->result != TN_TYPE_NONE)
        parameters[count++] = tn_pool_format(pool, "%s*result", tn_c_result(schema->result)->type);
    return tn_c_list(pool, tn_pool_format(pool, "%sbool %s(", prefix, name), parameters, count,
                     tn_pool_format(pool, ")%s", tail));
}

/* Without slashes and backslashes, nothing can end the comment, nest one or join its lines. */
const char *tn_c_comment(Pool *pool, const char *text) {
    char *comment = tn_pool_array(pool, 4 * strlen(text) + sizeof "/*  */", 1);
    char *line = comment, *end = stpcpy(comment, "/* ");
    for (const char *c = text; *c; c++) {
        if (*c == ' ' && (size_t)(end - line) + strcspn(c + 1, " ") + 4 > LINE_WIDTH) {
            line = end + 1;
            end = stpcpy(end, "\n   ");
        } else {
            *end++ = is_printable(*c) && *c != '/' && *c != '\\' ? *c : '_';
        }
    }
    stpcpy(end, " */");
    return comment;
}
