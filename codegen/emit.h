/* From the model to C. The output depends on nothing but the model and these names. */
#ifndef TENON_CODEGEN_EMIT_H
#define TENON_CODEGEN_EMIT_H

#include "codegen/model.h"

typedef struct Emitter {
    Pool *pool;
    FILE *out;
    OperatorFile *file;
    const char *source; /* the YAML file's name, without its directory */
    const char *stem;   /* of the two files */
    const char *name;   /* what follows tn_register_ */
} Emitter;

void tn_emit_header(const Emitter *emitter);
void tn_emit_names(const Emitter *emitter);
void tn_emit_source(const Emitter *emitter);

#endif
