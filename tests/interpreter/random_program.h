/* Seeded programs full of shared values, views, mutation, dynamic shapes and fusable patterns. */
#ifndef TENON_TESTS_INTERPRETER_RANDOM_PROGRAM_H
#define TENON_TESTS_INTERPRETER_RANDOM_PROGRAM_H

#include "tenon/program.h"

typedef struct ProgramKind {
    uint64_t seed;
    int64_t longest; /* the largest length, from 2 to 7, which other sizes may happen to equal */
    bool dynamic;
    bool has_control_flow; /* and tensors without bounds */
    bool channels_last;    /* some tensors are, which changes nothing else */
    bool integral; /* it only adds and multiplies small integers, so all answers are exact */
} ProgramKind;

/*
 * The method takes float32 [2, length, 4], float32 [2, 3, 4, 5] and an int64 [1] below 4. The
 * fixture owns the bytes.
 */
TnBytes write_random_program(ProgramKind kind);

#endif
