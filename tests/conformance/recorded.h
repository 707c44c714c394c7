/*
 * Reads recorded.bin: calls of every operator with PyTorch's answers. `make record-cases` writes
 * it.
 *
 * An integer is zigzag-coded, seven bits a byte; a real is a little-endian double; text ends in
 * NUL; a list is its length and then its items. The file is a list of cases:
 *
 *     case     operator's name, Outcome, whether it reads strides, list of values, list of answers
 *     value    TnTag, then an integer, a real, text, a list or a tensor
 *     tensor   Contents, TnDtype, list of sizes, then the elements, or two reals that bound them
 *     answer   a value; after a tensor, its relative and absolute tolerance
 */
#ifndef TENON_TESTS_CONFORMANCE_RECORDED_H
#define TENON_TESTS_CONFORMANCE_RECORDED_H

#include "tenon/schema.h"
#include "tenon/testing.h"

#define RECORDED_PATH "tests/conformance/recorded.bin"

typedef enum Outcome {
    AS_PYTORCH,
    AS_BASELINE,      /* too large to store: inputs are drawn at random, and answers hold no data */
    REFUSED_BY_SHAPE, /* its outs may be None */
    REFUSED_BY_KERNEL
} Outcome;

typedef struct Answer {
    TnValue value; /* None if any will do */
    double rtol, atol;
} Answer;

typedef struct RecordedCase {
    const char *name; /* points into the file */
    Outcome outcome;
    bool reads_strides; /* other strides would give another answer */
    TnValue args[TN_MAX_ARGS];
    size_t arg_count;
    const Answer *answers; /* the outs or the returned value, then the in-place arguments */
    size_t answer_count;
} RecordedCase;

/* A place in the file. Copy it to read the same case again. */
typedef struct Recording {
    uint8_t *file;
    const uint8_t *next;
    size_t cases_left;
} Recording;

/* The file is trusted. Returns false if it cannot be read. */
bool recording_open(Recording *recording, const char *path);
void recording_close(Recording *recording);

/* Builds the next case, with outs full of garbage, in memory that `owner` frees. */
void recording_read(Recording *recording, TnFixture *owner, RecordedCase *call);

#endif
