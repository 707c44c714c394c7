/* What the generator refuses to exceed. ops.yaml itself stays far below each. */
#ifndef TENON_CODEGEN_LIMITS_H
#define TENON_CODEGEN_LIMITS_H

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_EXPANDED_BYTES = 2 * MAX_FILE_BYTES, /* with every alias written out */
    MAX_NODES = 2000000,                     /* scalars, lists and mappings, aliases written out */
    MAX_NESTING = 16,
    MAX_TAG_DIRECTIVES = 1000, /* libyaml compares each with all those before it */
    MAX_MAPPING_KEYS = 64,
    MAX_SCALAR_BYTES = 4000, /* a C compiler need not accept a longer string */
    MAX_NAME_LENGTH = 200,
    MAX_DEFAULT_ITEMS = 64,
    MAX_KERNELS = 32, /* of one operator */
    MAX_ERRORS = 20   /* no more are reported */
};

#endif
