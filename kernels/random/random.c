/*
 * Operators that draw from the context's random stream. An element's bits follow from the seed,
 * the counter and its own index, so no split over threads or vectors can change them.
 */
#include "kernels/random/random_loops.h"

#include <float.h>
#include <string.h>

#include "kernels/common/formats.h"
#include "kernels/common/share.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_SINGLE_LOOPS(TnDrawLoop, draw);
TN_FLOAT_LOOPS(const TnDistributionLoops, distribution);

enum { BLOCK_COST = 8 * TN_BLOCK };

typedef enum Distribution { UNIFORM, NORMAL, EXPONENTIAL, INTEGERS, DROPOUT } Distribution;

typedef struct Job {
    Distribution distribution;
    const TnTensor *out;
    double p; /* these three are dropout's */
    const char *input;
    uint8_t *kept;
    double rate;       /* of EXPONENTIAL */
    int64_t low, high; /* of INTEGERS */
    TnIsa isa;
    uint64_t seed, first_draw;
} Job;

/* Significant bits of a float dtype. */
static int precision_of(TnDtype dtype) {
    if (tn_is_half(dtype))
        return dtype == TN_FLOAT16 ? 11 : 8;
    return dtype == TN_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG;
}

/* The draws, in whole groups, that hold bits for `count` elements of `dtype`. */
static int64_t draws_for(int64_t count, TnDtype dtype) {
    return tn_round_up(tn_dtype_size(dtype) == 8 ? count : tn_ceil_div(count, 2), TN_RANDOM_GROUP);
}

static void draw(TnIsa isa, TnBlock *block, uint64_t seed, uint64_t first, int64_t count) {
    TN_PICK(draw_loops, isa, TN_FLOAT32)((uint64_t *)block, seed, first, (size_t)count);
}

/* A number below `limit`. None is likelier than another by more than limit / 2^64. */
static uint64_t number_below(uint64_t limit, uint64_t bits) {
    if (limit > UINT32_MAX)
        return bits % limit;
    return ((bits >> 32) * limit + ((bits & UINT32_MAX) * limit >> 32)) >> 32;
}

static void fill_integers(const Job *job, int64_t start, int64_t count) {
    TnBlock bits;
    uint64_t *numbers = (uint64_t *)&bits;
    const uint64_t low = (uint64_t)job->low, range = (uint64_t)job->high - low;
    draw(job->isa, &bits, job->seed, job->first_draw + (uint64_t)start, draws_for(count, TN_INT64));
    for (int64_t i = 0; i < count; i++)
        numbers[i] = low + number_below(range, numbers[i]);
    TnDtype dtype = job->out->dtype;
    tn_cast(job->isa, (char *)job->out->data + (size_t)start * tn_dtype_size(dtype), dtype, numbers,
            TN_INT64, count);
}

static void fill_block(const Job *job, int64_t start, int64_t count) {
    TnDtype dtype = job->out->dtype, compute = tn_compute_dtype(dtype);
    const TnDistributionLoops *loops = TN_PICK(distribution_loops, job->isa, compute);
    size_t offset = (size_t)start * tn_dtype_size(dtype);
    size_t whole_groups = (size_t)tn_round_up(count, TN_RANDOM_GROUP);
    TnBlock bits, widened;
    draw(job->isa, &bits, job->seed,
         job->first_draw + (uint64_t)(compute == TN_FLOAT64 ? start : start / 2),
         draws_for(count, compute));
    if (job->distribution == UNIFORM) {
        loops->uniform(&bits, whole_groups, precision_of(dtype));
    } else if (job->distribution == NORMAL) {
        loops->normal(&bits, whole_groups);
    } else if (job->distribution == EXPONENTIAL) {
        loops->exponential(&bits, whole_groups, job->rate);
    } else {
        if (dtype != compute)
            tn_cast(job->isa, &widened, compute, job->input + offset, dtype, count);
        loops->dropout(&bits, (size_t)count, job->p,
                       dtype == compute ? job->input + offset : widened.bytes, job->kept + start);
    }
    tn_cast(job->isa, (char *)job->out->data + offset, dtype, &bits, compute, count);
}

static void fill_blocks(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Job *job = argument;
    int64_t count = tn_numel(job->out);
    for (int64_t block = begin; block < end; block++)
        (job->distribution == INTEGERS ? fill_integers : fill_block)(
            job, block * TN_BLOCK, tn_min(TN_BLOCK, count - block * TN_BLOCK));
}

static bool fill(TnKernelContext *ctx, Job job) {
    int64_t count = tn_numel(job.out);
    job.isa = ctx->isa;
    job.seed = ctx->random_seed;
    job.first_draw = ctx->random_counter;
    ctx->random_counter +=
        (uint64_t)draws_for(count, job.distribution == INTEGERS ? TN_INT64 : job.out->dtype);
    tn_share_items(ctx, tn_ceil_div(count, TN_BLOCK), BLOCK_COST, fill_blocks, &job);
    return true;
}

bool tn_random_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    (void)ctx;
    tn_plan_out(plan, 0, TN_FLOAT32, args[RAND_SIZE].ints)->accepts = TN_FLOAT_DTYPES;
    return true;
}

bool tn_rand_kernel(TnKernelContext *ctx, TnIntList size, TnTensor *out) {
    (void)size;
    return fill(ctx, (Job){UNIFORM, out});
}

bool tn_randn_kernel(TnKernelContext *ctx, TnIntList size, TnTensor *out) {
    (void)size;
    return fill(ctx, (Job){NORMAL, out});
}

bool tn_random_like_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[RAND_LIKE_SELF].tensor;
    TnOutSpec *out = tn_plan_out(plan, 0, self->dtype, tn_sizes(self));
    out->accepts = TN_FLOAT_DTYPES;
    return tn_plan_format(ctx, out, tn_optional_format(&args[RAND_LIKE_MEMORY_FORMAT]), self);
}

bool tn_rand_like_kernel(TnKernelContext *ctx, const TnTensor *self, TnMemoryFormat memory_format,
                         TnTensor *out) {
    (void)self, (void)memory_format;
    return fill(ctx, (Job){UNIFORM, out});
}

bool tn_randn_like_kernel(TnKernelContext *ctx, const TnTensor *self, TnMemoryFormat memory_format,
                          TnTensor *out) {
    (void)self, (void)memory_format;
    return fill(ctx, (Job){NORMAL, out});
}

bool tn_exponential_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_CHECK(ctx, args[EXPONENTIAL_LAMBD].real > 0, "expected 'lambd' to be positive, found %g",
             args[EXPONENTIAL_LAMBD].real);
    return tn_same_shape(ctx, args, plan);
}

bool tn_exponential_kernel(TnKernelContext *ctx, const TnTensor *self, double lambd,
                           const void *generator, TnTensor *out) {
    (void)self, (void)generator;
    return fill(ctx, (Job){EXPONENTIAL, out, .rate = lambd});
}

bool tn_randint_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const int64_t low = args[RANDINT_LOW_LOW].integer, high = args[RANDINT_LOW_HIGH].integer;
    const TnTensor *out = tn_optional_tensor(&args[RANDINT_LOW_OUT]);
    const TnDtype dtype = out ? out->dtype : TN_INT64;
    TN_CHECK(ctx, low < high, "expected 'low' to be below 'high', found %" PRId64 " and %" PRId64,
             low, high);
    const bool is_unsigned = dtype == TN_UINT8 || dtype == TN_BOOL;
    TN_CHECK(ctx,
             tn_scalar_fits(tn_int(low), dtype) && tn_scalar_fits(tn_int(high - 1), dtype) &&
                 (!is_unsigned || low >= 0) && (dtype != TN_BOOL || high <= 2),
             "%s cannot hold the numbers from %" PRId64 " to %" PRId64, tn_dtype_name(dtype), low,
             high - 1);
    tn_plan_out(plan, 0, TN_INT64, args[RANDINT_LOW_SIZE].ints)->accepts = TN_REAL_DTYPES;
    return true;
}

bool tn_randint_kernel(TnKernelContext *ctx, int64_t low, int64_t high, TnIntList size,
                       TnTensor *out) {
    (void)size;
    return fill(ctx, (Job){INTEGERS, out, .low = low, .high = high});
}

bool tn_native_dropout_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[NATIVE_DROPOUT_INPUT].tensor;
    const bool *train = tn_optional_bool(&args[NATIVE_DROPOUT_TRAIN]);
    if (!train || *train) {
        TN_CHECK(ctx, args[NATIVE_DROPOUT_P].real >= 0 && args[NATIVE_DROPOUT_P].real <= 1,
                 "expected 'p' to be from 0 to 1, found %g", args[NATIVE_DROPOUT_P].real);
        TN_CHECK(ctx, tn_is_float(input->dtype), "expected a float 'input' in training, found %s",
                 tn_dtype_name(input->dtype));
    }
    tn_plan_out(plan, 0, input->dtype, tn_sizes(input));
    tn_plan_out(plan, 1, TN_BOOL, tn_sizes(input));
    return true;
}

bool tn_native_dropout_kernel(TnKernelContext *ctx, const TnTensor *input, double p,
                              const bool *train, TnTensor *out0, TnTensor *out1) {
    if (!train || *train)
        return fill(ctx, (Job){DROPOUT, out0, p, input->data, out1->data});
    tn_copy(ctx, out0, input);
    return tn_tensor_fill(ctx, out1, tn_bool(true));
}

bool tn_randperm_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    int64_t n = args[RANDPERM_N].integer;
    const TnTensor *out = tn_optional_tensor(&args[RANDPERM_OUT]);
    TnDtype dtype = out ? out->dtype : TN_INT64;
    TN_CHECK(ctx, n >= 0, "expected 'n' not to be negative, found %" PRId64, n);
    /* PyTorch lets bfloat16 round. */
    bool is_exact = tn_is_float(dtype) && dtype != TN_BFLOAT16
                        ? n - 1 <= INT64_C(1) << precision_of(dtype)
                        : n == 0 || tn_scalar_fits(tn_int(n - 1), dtype);
    TN_CHECK(ctx, is_exact, "%s cannot hold every number below %" PRId64, tn_dtype_name(dtype), n);
    tn_plan_out(plan, 0, TN_INT64, TN_INTS(n))->accepts = TN_INTEGER_DTYPES | TN_FLOAT_DTYPES;
    if (dtype != TN_INT64)
        tn_plan_scratch(plan, n, sizeof(int64_t));
    return true;
}

/* Fisher and Yates's shuffle, growing from the front. */
bool tn_randperm_kernel(TnKernelContext *ctx, int64_t n, TnTensor *out) {
    int64_t *numbers = out->data;
    if (out->dtype != TN_INT64)
        TN_TRY(numbers = tn_scratch(ctx, tn_saturating_bytes(n, sizeof *numbers)));
    for (int64_t start = 0; start < n; start += TN_BLOCK) {
        int64_t count = tn_min(TN_BLOCK, n - start), draws = draws_for(count, TN_INT64);
        TnBlock bits;
        draw(ctx->isa, &bits, ctx->random_seed, ctx->random_counter, draws);
        ctx->random_counter += (uint64_t)draws;
        for (int64_t i = start; i < start + count; i++) {
            uint64_t place = number_below((uint64_t)i + 1, ((uint64_t *)&bits)[i - start]);
            numbers[i] = i;
            numbers[i] = numbers[place];
            numbers[place] = i;
        }
    }
    if (out->dtype != TN_INT64)
        tn_cast(ctx->isa, out->data, out->dtype, numbers, TN_INT64, n);
    return true;
}
