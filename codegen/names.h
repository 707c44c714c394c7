/* The C names of generated code. Only names made or checked here reach it outside a string. */
#ifndef TENON_CODEGEN_NAMES_H
#define TENON_CODEGEN_NAMES_H

#include "codegen/model.h"

/* Reads the name of a kernel or a shape function; `a::b` becomes `a_b`. False after an error. */
bool tn_read_function_name(Reader *reader, const Node *node, const char *what, const char **name);

/* Whether tenon/shape.h declares `name`. */
bool tn_is_stock_shape(const char *name);

/* `text` in lower case, with an underscore for each run of characters that no C name can hold. */
char *tn_identifier(Pool *pool, const char *text);

/*
 * Names the operator's entry point and parameters, and adds its functions to `symbols`. False
 * after an error if one clashes with those there or, unless it is NULL, in `library`.
 */
bool tn_claim_names(Reader *reader, Operator *op, const Table *library, Table *symbols);

/* Claims `stem` + `suffix`, or the first free name like it, for something static. */
const char *tn_claim_private_name(Pool *pool, Table *symbols, const char *stem, const char *suffix);

#endif
