/* Drawing categories by their weights, a row at a time. */
#include <math.h>
#include <string.h>

#include "kernels/common/working.h"
#include "kernels/sort/order.h"
#include "runtime/arithmetic.h"
#include "runtime/tile.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

/*
 * Without replacement, each category draws an exponential time at the rate of its weight, and
 * the earliest are taken.
 */
static bool races(int64_t samples, bool replacement) {
    return !replacement && samples > 1;
}

bool tn_multinomial_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[MULTINOMIAL_SELF].tensor;
    const int64_t samples = args[MULTINOMIAL_NUM_SAMPLES].integer;
    TN_CHECK(ctx, self->rank == 1 || self->rank == 2,
             "expected 'self' to have 1 or 2 dimensions, found shape %s", TN_SIZES_TEXT(self));
    const int64_t categories = self->sizes[self->rank - 1];
    TN_CHECK(ctx,
             samples > 0 && categories > 0 &&
                 (args[MULTINOMIAL_REPLACEMENT].boolean || samples <= categories),
             "cannot draw %" PRId64 " of %" PRId64 " categories with%s replacement", samples,
             categories, args[MULTINOMIAL_REPLACEMENT].boolean ? "" : "out");
    tn_plan_out(plan, 0, TN_INT64, tn_sizes(self))->shape.sizes[self->rank - 1] = samples;
    const bool is_race = races(samples, args[MULTINOMIAL_REPLACEMENT].boolean);
    tn_plan_scratch(plan, categories, sizeof(double));
    tn_plan_scratch(plan, is_race ? categories : samples, sizeof(double));
    tn_plan_scratch(plan, 1, is_race ? tn_order_workspace(categories, samples) : 0);
    return true;
}

static bool check_weights(TnKernelContext *ctx, double least, double total) {
    TN_CHECK(ctx, least >= 0 && total > 0 && isfinite(total),
             "expected weights that are finite, not negative and not all zero");
    return true;
}

static bool draw_by_race(TnKernelContext *ctx, TnTensor *weights, TnTensor *times, void *workspace,
                         int64_t *drawn, int64_t samples) {
    const double *values = weights->data;
    double least = 0, total = 0;
    for (int64_t i = 0; i < weights->sizes[0]; i++) {
        least = values[i] < least ? values[i] : least;
        total += values[i];
    }
    TN_TRY(check_weights(ctx, least, total) && tn_exponential_kernel(ctx, times, 1, NULL, times) &&
           tn_div_kernel(ctx, weights, times, times));
    TnSequence speeds = {times->data, times->sizes[0], .descending = true};
    memcpy(drawn, tn_order_first(ctx->isa, TN_FLOAT64, &speeds, samples, workspace),
           (size_t)samples * sizeof *drawn);
    return true;
}

/* Each draw is the first category whose running total exceeds a uniform part of the whole. */
static bool draw_by_search(TnKernelContext *ctx, const TnTensor *weights, TnTensor *parts,
                           int64_t *drawn) {
    double *totals = weights->data, least = 0, total = 0;
    for (int64_t i = 0; i < weights->sizes[0]; i++) {
        least = totals[i] < least ? totals[i] : least;
        totals[i] = total += totals[i];
    }
    TN_TRY(check_weights(ctx, least, total) && tn_rand_kernel(ctx, tn_sizes(parts), parts));
    const double most = nextafter(total, 0);
    for (int64_t sample = 0; sample < parts->sizes[0]; sample++) {
        const double part = ((const double *)parts->data)[sample] * total,
                     wanted = part < most ? part : most;
        int64_t first = 0;
        for (int64_t count = weights->sizes[0]; count > 1; count -= count / 2)
            first += (totals[first + count / 2 - 1] <= wanted) * (count / 2);
        drawn[sample] = first;
    }
    return true;
}

bool tn_multinomial_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t num_samples,
                           bool replacement, const void *generator, TnTensor *out) {
    (void)generator;
    const int64_t categories = self->sizes[self->rank - 1];
    const bool is_race = races(num_samples, replacement);
    TnTensor weights, randoms;
    TN_TRY(
        tn_scratch_tensor(ctx, &weights, TN_FLOAT64, TN_INTS(categories)) &&
        tn_scratch_tensor(ctx, &randoms, TN_FLOAT64, TN_INTS(is_race ? categories : num_samples)));
    void *workspace = is_race ? tn_scratch(ctx, tn_order_workspace(categories, num_samples)) : NULL;
    TN_TRY(tn_ok(ctx));
    const TnTile rows = tn_dense_tile(self->data, self->dtype, categories);
    for (int64_t row = 0; row < tn_size_between(self, 0, self->rank - 1); row++) {
        int64_t *drawn = (int64_t *)out->data + row * num_samples;
        tn_cast(ctx->isa, weights.data, TN_FLOAT64, tn_tile_at(rows, row, 0).data, self->dtype,
                categories);
        TN_TRY(is_race ? draw_by_race(ctx, &weights, &randoms, workspace, drawn, num_samples)
                       : draw_by_search(ctx, &weights, &randoms, drawn));
    }
    return true;
}
