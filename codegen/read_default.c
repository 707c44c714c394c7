/* Parses the default of an argument into the value that a call would pass. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/read.h"

/* An int if it is written as one, else a float. */
static bool read_number(Tokens *tokens, TnValue *value) {
    bool is_negative = tn_tokens_accept(tokens, "-");
    if (tn_tokens_accept(tokens, "inf")) {
        *value = tn_box_float(is_negative ? -INFINITY : INFINITY);
        return true;
    }
    if (is_negative || tokens->kind != TOKEN_NUMBER)
        return tn_tokens_expected(tokens, "a number");
    Position at = tn_tokens_position(tokens);
    const char *text = tn_tokens_take(tokens);
    char *end;
    errno = 0;
    *value = strpbrk(text, ".eE") ? tn_box_float(strtod(text, &end))
                                  : tn_box_int(strtoll(text, &end, 10));
    REQUIRE(tokens->reader, at, !*end, "'%s' is not a number", text);
    REQUIRE(tokens->reader, at, errno == 0, "%s is out of range", text);
    return true;
}

static bool read_int(Tokens *tokens, TnValue *value) {
    if (tn_tokens_accept(tokens, "Mean")) { /* the reduction of PyTorch's loss functions */
        *value = tn_box_int(1);
        return true;
    }
    Position at = tn_tokens_position(tokens);
    TN_TRY(read_number(tokens, value));
    REQUIRE(tokens->reader, at, value->tag == TN_TAG_INT, "the default of an int must be whole");
    return true;
}

static bool read_float(Tokens *tokens, TnValue *value) {
    TN_TRY(read_number(tokens, value));
    if (value->tag == TN_TAG_INT)
        *value = tn_box_float((double)value->integer);
    return true;
}

static bool read_bool(Tokens *tokens, TnValue *value) {
    *value = tn_box_bool(tn_tokens_at(tokens, "True"));
    return tn_tokens_accept(tokens, "True") || tn_tokens_accept(tokens, "False") ||
           tn_tokens_expected(tokens, "True or False");
}

static bool read_scalar(Tokens *tokens, TnValue *value) {
    bool is_bool = tn_tokens_at(tokens, "True") || tn_tokens_at(tokens, "False");
    return is_bool ? read_bool(tokens, value) : read_number(tokens, value);
}

static bool read_string(Tokens *tokens, TnValue *value) {
    static const char escapes[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    if (tokens->kind != TOKEN_STRING)
        return tn_tokens_expected(tokens, "a string in quotes");
    char *string = tn_pool_array(tokens->reader->pool, tokens->length, 1);
    *value = tn_box_string(string);
    for (size_t i = 1; i + 1 < tokens->length; i++) {
        char c = tokens->start[i];
        if (c == '\\') {
            const char *escape = strchr(escapes, tokens->start[++i]);
            REQUIRE(tokens->reader, tn_tokens_position(tokens), escape, "unknown escape '\\%c'",
                    tokens->start[i]);
            c = meanings[escape - escapes];
        }
        *string++ = c;
    }
    tn_tokens_take(tokens);
    return true;
}

/* PyTorch prints a dtype or a memory format as its number, and people write its name. */
static bool read_dtype(Tokens *tokens, TnValue *value) {
    Position at = tn_tokens_position(tokens);
    if (tokens->kind == TOKEN_NAME)
        *value = tn_box_int(tn_dtype_spelled(tn_tokens_take(tokens)));
    else
        TN_TRY(read_int(tokens, value));
    REQUIRE(tokens->reader, at,
            (uint64_t)value->integer < TN_DTYPE_LIMIT &&
                tn_dtype_in((TnDtype)value->integer, TN_EVERY_DTYPE),
            "the default of a ScalarType must be a dtype, such as float or long");
    return true;
}

static bool read_memory_format(Tokens *tokens, TnValue *value) {
    static const char *const names[] = {"contiguous_format", "preserve_format", "channels_last",
                                        "channels_last_3d", NULL};
    Position at = tn_tokens_position(tokens);
    if (tokens->kind == TOKEN_NAME) {
        const char *name = tn_tokens_take(tokens);
        *value = tn_box_int(tn_choose(tokens->reader, at, "memory format", name, names));
        return value->integer >= 0;
    }
    TN_TRY(read_int(tokens, value));
    REQUIRE(tokens->reader, at, (uint64_t)value->integer <= TN_CHANNELS_LAST_3D,
            "no memory format has this number");
    return true;
}

typedef bool ItemReader(Tokens *tokens, TnValue *value);

/* `[1, 2]`, or one item that stands for all of a list of fixed size. */
static bool read_items(Tokens *tokens, const Argument *arg, ItemReader *read_item, TnValue *items,
                       size_t *count) {
    if (arg->list_size && !tn_tokens_at(tokens, "[")) {
        TN_TRY(read_item(tokens, &items[0]));
        for (*count = 1; *count < (size_t)arg->list_size; ++*count)
            items[*count] = items[0];
        return true;
    }
    TN_TRY(tn_tokens_expect(tokens, "["));
    if (tn_tokens_accept(tokens, "]"))
        return true;
    do {
        REQUIRE(tokens->reader, tn_tokens_position(tokens), *count < MAX_DEFAULT_ITEMS,
                "a default may have at most %d items", MAX_DEFAULT_ITEMS);
        TN_TRY(read_item(tokens, &items[(*count)++]));
    } while (tn_tokens_accept_comma(tokens));
    return tn_tokens_expect(tokens, "]");
}

static bool read_list(Tokens *tokens, const Argument *arg, ItemReader *read_item, TnValue *value) {
    TnValue items[MAX_DEFAULT_ITEMS] = {0};
    size_t count = 0;
    TN_TRY(read_items(tokens, arg, read_item, items, &count));
    size_t size = arg->type == TN_TYPE_BOOL_LIST ? sizeof(bool) : sizeof(int64_t);
    char *packed = tn_pool_array(tokens->reader->pool, count, size);
    for (size_t i = 0; i < count; i++)
        memcpy(packed + i * size, &items[i].integer, size);
    const void *array = packed;
    if (arg->type == TN_TYPE_BOOL_LIST)
        *value = tn_box_bools((TnBoolList){array, count});
    else if (arg->type == TN_TYPE_INT_LIST)
        *value = tn_box_ints((TnIntList){array, count});
    else
        *value = tn_box_floats((TnFloatList){array, count});
    return true;
}

bool tn_read_default(Tokens *tokens, Argument *arg) {
    Position at = tn_tokens_position(tokens);
    TnValue *value = tn_pool_array(tokens->reader->pool, 1, sizeof *value);
    arg->default_value = value;
    if (tn_tokens_accept(tokens, "None")) {
        REQUIRE(tokens->reader, at, arg->flags & TN_ARG_OPTIONAL,
                "'%s' can default to None only if its type ends in '?'", arg->name);
        *value = tn_box_none();
        return true;
    }
    switch (arg->type) {
    case TN_TYPE_BOOL: return read_bool(tokens, value);
    case TN_TYPE_INT: return read_int(tokens, value);
    case TN_TYPE_FLOAT: return read_float(tokens, value);
    case TN_TYPE_STRING: return read_string(tokens, value);
    case TN_TYPE_SCALAR: return read_scalar(tokens, value);
    case TN_TYPE_DTYPE: return read_dtype(tokens, value);
    case TN_TYPE_MEMORY_FORMAT: return read_memory_format(tokens, value);
    case TN_TYPE_BOOL_LIST: return read_list(tokens, arg, read_bool, value);
    case TN_TYPE_INT_LIST: return read_list(tokens, arg, read_int, value);
    case TN_TYPE_FLOAT_LIST: return read_list(tokens, arg, read_float, value);
    case TN_TYPE_TENSOR:
        return tn_report_error(tokens->reader, at, "a Tensor can default only to None");
    default:
        value->tag = TN_TAG_TENSOR_LIST;
        return tn_tokens_expect(tokens, "[") && tn_tokens_expect(tokens, "]");
    }
}
