/* Arithmetic on the numbers that programs compute sizes with. It follows Python's rules. */
#include <math.h>

#include "tenon/kernel.h"
#include "tenon/ops.h"

static bool either_is_float(TnScalar a, TnScalar b) {
    return a.tag == TN_TAG_FLOAT || b.tag == TN_TAG_FLOAT;
}

static bool give(TnScalar *result, TnScalar value) {
    *result = value;
    return true;
}

static bool give_integer(TnKernelContext *ctx, bool overflowed, const int64_t *integer,
                         TnScalar *result) {
    TN_CHECK(ctx, !overflowed, "the result does not fit in 64 bits");
    return give(result, tn_int(*integer));
}

bool tn_prim_add_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, TnScalar *result) {
    if (either_is_float(a, b))
        return give(result, tn_float(tn_scalar_real(a) + tn_scalar_real(b)));
    int64_t sum;
    bool overflowed = __builtin_add_overflow(tn_scalar_integer(a), tn_scalar_integer(b), &sum);
    return give_integer(ctx, overflowed, &sum, result);
}

bool tn_prim_sub_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, TnScalar *result) {
    if (either_is_float(a, b))
        return give(result, tn_float(tn_scalar_real(a) - tn_scalar_real(b)));
    int64_t difference;
    bool overflowed =
        __builtin_sub_overflow(tn_scalar_integer(a), tn_scalar_integer(b), &difference);
    return give_integer(ctx, overflowed, &difference, result);
}

bool tn_prim_mul_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, TnScalar *result) {
    if (either_is_float(a, b))
        return give(result, tn_float(tn_scalar_real(a) * tn_scalar_real(b)));
    int64_t product;
    bool overflowed = __builtin_mul_overflow(tn_scalar_integer(a), tn_scalar_integer(b), &product);
    return give_integer(ctx, overflowed, &product, result);
}

bool tn_prim_neg_kernel(TnKernelContext *ctx, TnScalar a, TnScalar *result) {
    return tn_prim_mul_kernel(ctx, a, tn_int(-1), result);
}

bool tn_prim_truediv_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, TnScalar *result) {
    TN_CHECK(ctx, tn_scalar_real(b) != 0, "division by zero");
    return give(result, tn_float(tn_scalar_real(a) / tn_scalar_real(b)));
}

/* The remainder has the sign of `b`. */
bool tn_prim_mod_kernel(TnKernelContext *ctx, int64_t a, int64_t b, int64_t *result) {
    TN_CHECK(ctx, b != 0, "division by zero");
    int64_t remainder = b == -1 ? 0 : a % b;
    *result = remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
    return true;
}

bool tn_prim_floordiv_int_kernel(TnKernelContext *ctx, int64_t a, int64_t b, int64_t *result) {
    TN_CHECK(ctx, b != 0, "division by zero");
    TN_CHECK(ctx, a != INT64_MIN || b != -1, "the result does not fit in 64 bits");
    *result = a / b - (a % b != 0 && (a < 0) != (b < 0));
    return true;
}

bool tn_prim_floordiv_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, TnScalar *result) {
    if (!either_is_float(a, b)) {
        *result = tn_int(0);
        return tn_prim_floordiv_int_kernel(ctx, tn_scalar_integer(a), tn_scalar_integer(b),
                                           &result->integer);
    }
    double dividend = tn_scalar_real(a);
    double divisor = tn_scalar_real(b);
    TN_CHECK(ctx, divisor != 0, "division by zero");
    /* Going through the exact remainder keeps 1 // 0.1 at 9. */
    double remainder = fmod(dividend, divisor);
    double quotient = rint((dividend - remainder) / divisor);
    quotient -= remainder != 0 && (remainder < 0) != (divisor < 0);
    return give(result, tn_float(quotient != 0 ? quotient : copysign(0, dividend / divisor)));
}

static bool to_integer(TnKernelContext *ctx, TnScalar a, double (*round_real)(double),
                       TnScalar *result) {
    if (a.tag != TN_TAG_FLOAT)
        return give(result, tn_int(tn_scalar_integer(a)));
    double whole = round_real(a.real);
    TN_CHECK(ctx, whole >= -0x1p63 && whole < 0x1p63, "%g does not fit in an integer", a.real);
    return give(result, tn_int((int64_t)whole));
}

bool tn_prim_ceil_kernel(TnKernelContext *ctx, TnScalar a, TnScalar *result) {
    return to_integer(ctx, a, ceil, result);
}

bool tn_prim_round_kernel(TnKernelContext *ctx, TnScalar a, TnScalar *result) {
    return to_integer(ctx, a, rint, result);
}

bool tn_prim_trunc_kernel(TnKernelContext *ctx, TnScalar a, TnScalar *result) {
    return to_integer(ctx, a, trunc, result);
}

bool tn_prim_float_kernel(TnKernelContext *ctx, TnScalar a, TnScalar *result) {
    (void)ctx;
    return give(result, tn_float(tn_scalar_real(a)));
}

static bool is_less(TnScalar a, TnScalar b) {
    return either_is_float(a, b) ? tn_scalar_real(a) < tn_scalar_real(b)
                                 : tn_scalar_integer(a) < tn_scalar_integer(b);
}

static bool is_equal(TnScalar a, TnScalar b) {
    return either_is_float(a, b) ? tn_scalar_real(a) == tn_scalar_real(b)
                                 : tn_scalar_integer(a) == tn_scalar_integer(b);
}

static bool answer(TnKernelContext *ctx, bool *result, bool truth) {
    (void)ctx;
    *result = truth;
    return true;
}

bool tn_prim_eq_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, bool *result) {
    return answer(ctx, result, is_equal(a, b));
}

bool tn_prim_lt_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, bool *result) {
    return answer(ctx, result, is_less(a, b));
}

bool tn_prim_gt_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, bool *result) {
    return answer(ctx, result, is_less(b, a));
}

bool tn_prim_le_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, bool *result) {
    return answer(ctx, result, is_less(a, b) || is_equal(a, b));
}

bool tn_prim_ge_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, bool *result) {
    return answer(ctx, result, is_less(b, a) || is_equal(a, b));
}

bool tn_prim_not_kernel(TnKernelContext *ctx, TnScalar a, bool *result) {
    return answer(ctx, result, tn_scalar_real(a) == 0);
}

bool tn_prim_choose_kernel(TnKernelContext *ctx, TnScalar b, TnScalar t, TnScalar f,
                           TnScalar *result) {
    (void)ctx;
    return give(result, tn_scalar_real(b) != 0 ? t : f);
}

/* Unlike Python's max and min, PyTorch's give a float if either number is one. */
static bool pick(TnKernelContext *ctx, TnScalar a, TnScalar b, bool second, TnScalar *result) {
    TnScalar picked = second ? b : a;
    return either_is_float(a, b) ? tn_prim_float_kernel(ctx, picked, result) : give(result, picked);
}

bool tn_prim_max_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, TnScalar *result) {
    return pick(ctx, a, b, is_less(a, b), result);
}

bool tn_prim_min_kernel(TnKernelContext *ctx, TnScalar a, TnScalar b, TnScalar *result) {
    return pick(ctx, a, b, is_less(b, a), result);
}
