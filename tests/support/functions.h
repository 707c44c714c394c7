/* The functions of one real number, each beside its float64 reference, and their errors. */
#ifndef TENON_TESTS_SUPPORT_FUNCTIONS_H
#define TENON_TESTS_SUPPORT_FUNCTIONS_H

#include "tenon/tenon.h"

#define ULP_BOUND 4.0
#define COMPOUND_ABSOLUTE_BOUND 1e-6

typedef struct Function {
    const char *name;
    bool (*run)(TnKernelContext *ctx, const TnTensor *self, TnTensor *out);
    double (*reference)(double);
} Function;

/* The elementary ones come first. They take any real dtype, and are named as their operators. */
enum { ELEMENTARY_COUNT = 23, FUNCTION_COUNT = 28 };
extern const Function functions[FUNCTION_COUNT];

static inline bool is_compound(const Function *function) {
    return function - functions >= ELEMENTARY_COUNT;
}

/* In units of the last place of a float `dtype`. Infinite if only one of the two is NaN. */
double ulp_error(double actual, double expected, TnDtype dtype);

/* The worst of a function's errors. A compound one's are absolute, and 0 within ULP_BOUND. */
typedef struct WorstError {
    double error, input;
} WorstError;

/*
 * Measures the float32 whose bits are `first`, and each `stride`th after it, on each instruction
 * set that there is, and updates `worst` for each. Returns false if a call fails.
 */
bool sweep_float32(const Function *function, uint32_t first, uint32_t stride,
                   WorstError worst[TN_ISA_COUNT]);

static inline double error_bound(const Function *function) {
    return is_compound(function) ? COMPOUND_ABSOLUTE_BOUND : ULP_BOUND;
}

#endif
