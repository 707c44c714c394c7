/* How each schema type looks in C. In the patterns, `$` stands for a parameter or a TnValue. */
#ifndef TENON_CODEGEN_C_TYPES_H
#define TENON_CODEGEN_C_TYPES_H

#include "codegen/model.h"

typedef struct CType {
    const char *type; /* ends in a space or a star, ready for a name */
    const char *box;
    const char *unbox;
} CType;

CType tn_c_type(const Argument *arg);

/* Of a returned value. TN_TYPE_NONE has the type "". */
const CType *tn_c_result(TnType type);

/* "TN_TYPE_INT" and so on. */
const char *tn_type_constant(TnType type);

#endif
