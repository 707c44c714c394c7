/* The whole generator, from text in memory to text in memory. */
#ifndef TENON_CODEGEN_GENERATE_H
#define TENON_CODEGEN_GENERATE_H

#include <stdio.h>

#include "tenon/base.h"

/* What the first comment of every generated file begins with. */
#define TN_GENERATED_NOTICE "Written by tenon-gen"

typedef struct TextFile {
    const char *path;
    const char *text;
    size_t size;
} TextFile;

typedef struct Request {
    TextFile yaml;
    TextFile builtins;  /* ops.yaml */
    TextFile selection; /* without text, everything is kept */
    const char *name;   /* of the output; NULL takes it from the YAML's path */
    FILE *messages;     /* for errors and warnings */
} Request;

typedef struct Generated {
    char *stem; /* the files are to be STEM.h and STEM.c */
    char *header;
    char *source;
    char *names; /* STEM_names.h, for the library alone; otherwise NULL */
} Generated;

/* Returns false after reporting an error. Either way, release `generated`. Thread-safe. */
bool tn_generate(const Request *request, Generated *generated);

void tn_generated_release(Generated *generated);

/* The ops.yaml that this program was built with. Static storage. */
TextFile tn_builtin_yaml(void);

#endif
