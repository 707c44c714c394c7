/* Pieces of C source. Text from the YAML reaches the output through a string or a comment here. */
#ifndef TENON_CODEGEN_C_TEXT_H
#define TENON_CODEGEN_C_TEXT_H

#include "codegen/model.h"

/* A string literal that holds exactly `text`. */
const char *tn_c_string(Pool *pool, const char *text);

/* The initializer of a TnValue. */
const char *tn_c_value(Pool *pool, const TnValue *value);

/* "TN_ONLY(TN_BOOL) | TN_FLOAT_DTYPES" and the like. */
const char *tn_c_dtypes(Pool *pool, TnDtypeSet dtypes);

/* Joins `names[i]` for each bit i of `flags`; "0" if there is none. */
const char *tn_c_flags(Pool *pool, unsigned flags, const char *const *names);

/* `pattern` with `subject` for each `$`. */
const char *tn_c_fill(Pool *pool, const char *pattern, const char *subject);

/* `head`, the items with commas between them, and `tail`, in lines of 100 columns. */
const char *tn_c_list(Pool *pool, const char *head, const char *const *items, size_t count,
                      const char *tail);

/* `prefix` + `name(TnKernelContext *ctx, ...)` + `tail`, with the schema's typed parameters. */
const char *tn_c_prototype(Pool *pool, const char *prefix, const char *name, const Schema *schema,
                           const char *tail);

/* A comment that `text` cannot end early. */
const char *tn_c_comment(Pool *pool, const char *text);

#endif
