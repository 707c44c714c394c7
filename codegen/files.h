/* The generator's files. Whatever returns false here has said why on stderr. */
#ifndef TENON_CODEGEN_FILES_H
#define TENON_CODEGEN_FILES_H

#include "codegen/generate.h"
#include "codegen/pool.h"

/* Reads `file->path`, stopping just past the size limit. */
bool tn_load_text(Pool *pool, TextFile *file);

/* Creates `directory` if need be. Earlier files are replaced only once both are fully written. */
bool tn_save_generated(Pool *pool, const Generated *generated, const char *directory);

#endif
