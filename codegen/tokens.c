/* The lexer of PyTorch's schema language. */
#include "codegen/tokens.h"

#include <ctype.h>
#include <string.h>

static bool starts_number(const char *text) {
    if (*text == '-')
        text++;
    return isdigit((unsigned char)text[*text == '.']);
}

/* Takes whatever might belong to a number; converting it finds the mistakes. */
static size_t number_length(const char *text) {
    size_t length = 1;
    while (tn_is_name_character(text[length]) || text[length] == '.' ||
           ((text[length] == '-' || text[length] == '+') && tolower(text[length - 1]) == 'e'))
        length++;
    return length;
}

/* 0 if the closing quote is missing. */
static size_t string_length(const char *text) {
    for (size_t i = 1; text[i]; i++) {
        if (text[i] == text[0])
            return i + 1;
        if (text[i] == '\\' && text[i + 1])
            i++;
    }
    return 0;
}

static void scan(Tokens *tokens) {
    const char *text = tokens->start + tokens->length;
    text += strspn(text, " \t\r\n");
    TokenKind kind = TOKEN_SIGN;
    size_t length = 0;
    if (!*text) {
        kind = TOKEN_END;
    } else if (starts_number(text)) {
        kind = TOKEN_NUMBER;
        length = number_length(text);
    } else if (tn_is_name_character(*text)) {
        kind = TOKEN_NAME;
        while (tn_is_name_character(text[length]))
            length++;
    } else if ((*text == '"' || *text == '\'') && string_length(text)) {
        kind = TOKEN_STRING;
        length = string_length(text);
    } else {
        length = !strncmp(text, "::", 2) || !strncmp(text, "->", 2) ? 2 : 1;
    }
    tokens->kind = kind;
    tokens->start = text;
    tokens->length = length;
}

static void move_on(Tokens *tokens) {
    memcpy(tokens->taken + tokens->taken_length, tokens->start, tokens->length);
    tokens->taken_length += tokens->length;
    scan(tokens);
}

void tn_tokens_start(Tokens *tokens, Reader *reader, const Node *node) {
    tokens->reader = reader;
    tokens->node = node;
    tokens->start = node->text;
    tokens->length = tokens->taken_length = 0;
    scan(tokens);
}

Position tn_tokens_position(const Tokens *tokens) {
    Position at = tokens->node->at;
    if (tokens->node->is_verbatim)
        at.column += (unsigned)(tokens->start - tokens->node->text);
    return at;
}

bool tn_tokens_at(const Tokens *tokens, const char *text) {
    return strlen(text) == tokens->length && memcmp(tokens->start, text, tokens->length) == 0;
}

bool tn_tokens_accept(Tokens *tokens, const char *text) {
    if (!tn_tokens_at(tokens, text))
        return false;
    move_on(tokens);
    return true;
}

const char *tn_tokens_take(Tokens *tokens) {
    const char *text = tn_pool_string(tokens->reader->pool, tokens->start, tokens->length);
    move_on(tokens);
    return text;
}

void tn_tokens_space(Tokens *tokens) {
    tokens->taken[tokens->taken_length++] = ' ';
}

bool tn_tokens_accept_comma(Tokens *tokens) {
    if (!tn_tokens_accept(tokens, ","))
        return false;
    tn_tokens_space(tokens);
    return true;
}

bool tn_tokens_expected(Tokens *tokens, const char *wanted) {
    Position at = tn_tokens_position(tokens);
    if (tokens->kind == TOKEN_END)
        return tn_report_error(tokens->reader, at, "expected %s, but the schema ends", wanted);
    return tn_report_error(tokens->reader, at, "expected %s before '%.24s'", wanted, tokens->start);
}

bool tn_tokens_expect(Tokens *tokens, const char *text) {
    return tn_tokens_accept(tokens, text) ||
           tn_tokens_expected(tokens, tn_pool_format(tokens->reader->pool, "'%s'", text));
}

bool tn_tokens_expect_name(Tokens *tokens, const char *wanted, const char **name) {
    if (tokens->kind != TOKEN_NAME) {
        tn_tokens_expected(tokens, wanted);
        return false;
    }
    REQUIRE(tokens->reader, tn_tokens_position(tokens), tokens->length <= MAX_NAME_LENGTH,
            "a name may have at most %d characters", MAX_NAME_LENGTH);
    *name = tn_tokens_take(tokens);
    return true;
}
