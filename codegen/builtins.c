/* Embeds ops.yaml, so that an installed tenon-gen knows the built-in operators wherever it is. */
#include <string.h>

#include "codegen/generate.h"

extern const char tn_ops_yaml[];

__asm__(".pushsection .rodata\n"
        "tn_ops_yaml:\n"
        ".incbin \"ops.yaml\"\n"
        ".byte 0\n"
        ".popsection");

TextFile tn_builtin_yaml(void) {
    return (TextFile){"ops.yaml", tn_ops_yaml, strlen(tn_ops_yaml)};
}
