/* Seeded programs full of shared values, views, mutation, dynamic shapes and fusable patterns. */
#ifndef TENON_TESTS_INTERPRETER_RANDOM_PROGRAM_H
#define TENON_TESTS_INTERPRETER_RANDOM_PROGRAM_H

#include "tenon/program.h"

/* The largest length. Any size that it divides is that multiple of the run's length. */
enum { LONGEST = 7 };

/* The method takes float32 [2, length, 4], float32 [2, 3, 4, 5] and an int64 [1] below 4. */
TnBytes write_random_program(uint64_t seed, bool dynamic);

#endif
