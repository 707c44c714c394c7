/* The command line of `tenon`. */
#ifndef TENON_CLI_OPTIONS_H
#define TENON_CLI_OPTIONS_H

#include "tenon/program.h"

enum { EXIT_USAGE = 2 };

typedef enum Command { COMMAND_RUN = 1, COMMAND_INSPECT = 2, COMMAND_OPS = 4 } Command;

typedef struct Words {
    const char **items;
    size_t count;
} Words;

typedef struct Options {
    Command command;
    Words operands; /* the model and its inputs, or a pattern */
    Words data;
    Words plugins;
    const char *method; /* NULL if none was named */
    const char *output_directory;
    const char *trace;
    TnIsa isa;   /* TN_ISA_COUNT for the best */
    int threads; /* 0 for the default */
    size_t repeat;
    uint64_t seed;
    double tolerance; /* for a bundled program; 0 for the default */
    TnLoadOptions load;
    bool has_seed;
    bool profile;
    bool json;
    bool operators;
    bool graph;
    bool names;
} Options;

/*
 * Returns true if there is a command to carry out. Otherwise it has printed the help, the version
 * or what is wrong, and has set `*status`. Release the options either way.
 */
bool parse_options(int argc, char **argv, Options *options, int *status);

void release_options(Options *options);

#endif
