/* Splits a schema into tokens, and keeps a copy of those taken with PyTorch's spacing. */
#ifndef TENON_CODEGEN_TOKENS_H
#define TENON_CODEGEN_TOKENS_H

#include <ctype.h>

#include "codegen/limits.h"
#include "codegen/node.h"

static inline bool tn_is_name_character(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

typedef enum TokenKind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SIGN } TokenKind;

typedef struct Tokens {
    Reader *reader;
    const Node *node;
    TokenKind kind; /* of the current token */
    const char *start;
    size_t length;
    char taken[2 * MAX_SCALAR_BYTES]; /* room for a space after every token */
    size_t taken_length;
} Tokens;

void tn_tokens_start(Tokens *tokens, Reader *reader, const Node *node);

/* Where the current token stands in the file, or else where the schema starts. */
Position tn_tokens_position(const Tokens *tokens);

bool tn_tokens_at(const Tokens *tokens, const char *text);

/* Moves on if the current token is `text`. */
bool tn_tokens_accept(Tokens *tokens, const char *text);

/* Moves on, and returns a copy of the token. */
const char *tn_tokens_take(Tokens *tokens);

/* Puts a space after what has been taken. */
void tn_tokens_space(Tokens *tokens);

/* Accepts a comma and the space that belongs after it. */
bool tn_tokens_accept_comma(Tokens *tokens);

/* Reports that `wanted` should have come next. Always returns false. */
bool tn_tokens_expected(Tokens *tokens, const char *wanted);

/* These take the token, or return false after an error. */
bool tn_tokens_expect(Tokens *tokens, const char *text);
bool tn_tokens_expect_name(Tokens *tokens, const char *wanted, const char **name);

#endif
