/* Operators that mirror, tile, shuffle or blank out a tensor's elements. */
#include <string.h>

#include "kernels/common/share.h"
#include "runtime/arithmetic.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

static bool flip(TnKernelContext *ctx, TnTensor *view, TnIntList dims) {
    unsigned flipped = 0;
    for (size_t i = 0; i < dims.count; i++) {
        int dim;
        TN_TRY(tn_wrap_dim(ctx, dims.items[i], view->rank, &dim));
        TN_CHECK(ctx, !(flipped >> dim & 1), "dim %d is given twice", dim);
        flipped |= 1U << dim;
        if (view->rank > 0 && view->sizes[dim] > 1) {
            tn_view_narrow(view, dim, view->sizes[dim] - 1, view->sizes[dim]);
            view->strides[dim] = -view->strides[dim];
        }
    }
    return true;
}

bool tn_flip_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[FLIP_SELF].tensor);
    return flip(ctx, &view, args[FLIP_DIMS].ints) && tn_same_shape(ctx, args, plan);
}

bool tn_flip_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList dims, TnTensor *out) {
    TnTensor view = tn_view(self);
    TN_TRY(flip(ctx, &view, dims));
    tn_copy(ctx, out, &view);
    return true;
}

/* A copy between two tensors whose dimensions are cut up, perhaps into more than a tensor has. */
typedef struct Factors {
    int count;
    int64_t sizes[2 * TN_MAX_RANK], to_strides[2 * TN_MAX_RANK], from_strides[2 * TN_MAX_RANK];
} Factors;

static void add_factor(Factors *factors, int64_t size, int64_t to_stride, int64_t from_stride) {
    factors->sizes[factors->count] = size;
    factors->to_strides[factors->count] = to_stride;
    factors->from_strides[factors->count] = from_stride;
    factors->count += size != 1;
}

static void copy_factors(TnKernelContext *ctx, const TnTensor *to, const TnTensor *from,
                         const Factors *factors) {
    TnTensor target = tn_view(to), source = tn_view(from);
    int excess = (int)tn_max(factors->count - TN_MAX_RANK, 0);
    target.rank = source.rank = factors->count - excess;
    for (int dim = 0; dim < target.rank; dim++) {
        target.sizes[dim] = source.sizes[dim] = factors->sizes[excess + dim];
        target.strides[dim] = factors->to_strides[excess + dim];
        source.strides[dim] = factors->from_strides[excess + dim];
    }
    int64_t index[TN_MAX_RANK], size = (int64_t)tn_dtype_size(to->dtype);
    for (int64_t round = 0; round * tn_numel(&target) < tn_numel(to); round++) {
        tn_offset_to_index((TnIntList){factors->sizes, (size_t)excess}, round, index);
        target.data = to->data, source.data = from->data;
        for (int dim = 0; dim < excess; dim++) {
            target.data = (char *)target.data + index[dim] * factors->to_strides[dim] * size;
            source.data = (char *)source.data + index[dim] * factors->from_strides[dim] * size;
        }
        tn_copy(ctx, &target, &source);
    }
}

bool tn_repeat_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[REPEAT_SELF].tensor;
    TnIntList repeats = args[REPEAT_REPEATS].ints;
    TN_CHECK(ctx, repeats.count >= (size_t)self->rank && repeats.count <= TN_MAX_RANK,
             "expected between %d and %d repeats, found %zu", self->rank, TN_MAX_RANK,
             repeats.count);
    TnShape *shape = &tn_plan_out(plan, 0, self->dtype, repeats)->shape;
    for (int dim = 0; dim < shape->rank; dim++) {
        int source = dim - (shape->rank - self->rank);
        TN_CHECK(ctx,
                 repeats.items[dim] >= 0 &&
                     !__builtin_mul_overflow(repeats.items[dim],
                                             source < 0 ? 1 : self->sizes[source],
                                             &shape->sizes[dim]),
                 "repeats %s give shape %s an impossible size", tn_ints_text(repeats).chars,
                 TN_SIZES_TEXT(self));
    }
    return true;
}

bool tn_repeat_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList repeats,
                      TnTensor *out) {
    if (tn_numel(out) == 0)
        return true;
    Factors factors;
    factors.count = 0;
    for (int dim = 0; dim < out->rank; dim++) {
        int source = dim - (out->rank - self->rank);
        int64_t size = source < 0 ? 1 : self->sizes[source];
        add_factor(&factors, repeats.items[dim], size * out->strides[dim], 0);
        add_factor(&factors, size, out->strides[dim], source < 0 ? 0 : self->strides[source]);
    }
    copy_factors(ctx, out, self, &factors);
    return true;
}

/* Multiplies the height and width by the factor and divides the channels, or does the reverse. */
static bool plan_pixels(TnKernelContext *ctx, const TnValue *args, bool upscales, TnPlan *plan) {
    const TnTensor *self = args[PIXEL_SHUFFLE_SELF].tensor;
    const char *name = plan->schema->args[1].name;
    int64_t factor = args[PIXEL_SHUFFLE_UPSCALE_FACTOR].integer, area;
    TN_CHECK(ctx, self->rank >= 3, "expected self to have at least 3 dimensions, found shape %s",
             TN_SIZES_TEXT(self));
    TN_CHECK(ctx, factor > 0 && !__builtin_mul_overflow(factor, factor, &area),
             "expected a positive %s whose square is an int, found %" PRId64, name, factor);
    int64_t *sizes = tn_plan_out(plan, 0, self->dtype, tn_sizes(self))->shape.sizes;
    for (int dim = self->rank - 3; dim < self->rank; dim++) {
        bool is_channels = dim == self->rank - 3, divides = is_channels == upscales;
        int64_t by = is_channels ? area : factor;
        TN_CHECK(ctx,
                 divides ? sizes[dim] % by == 0
                         : !__builtin_mul_overflow(sizes[dim], by, &sizes[dim]),
                 "%s %" PRId64 " does not suit dim %d of shape %s", name, factor, dim,
                 TN_SIZES_TEXT(self));
        sizes[dim] /= divides ? by : 1;
    }
    return true;
}

/* `fine` has the more pixels and `deep` the more channels. */
static bool shuffle_pixels(TnKernelContext *ctx, const TnTensor *fine, const TnTensor *deep,
                           int64_t factor, bool upscales) {
    if (tn_numel(fine) == 0)
        return true;
    Factors factors;
    factors.count = 0;
    int channels = fine->rank - 3;
    for (int dim = 0; dim < fine->rank; dim++) {
        int64_t wide = fine->strides[dim] * (dim > channels ? factor : 1);
        int64_t tall = deep->strides[dim] * (dim == channels ? factor * factor : 1);
        add_factor(&factors, tn_min(fine->sizes[dim], deep->sizes[dim]), upscales ? wide : tall,
                   upscales ? tall : wide);
        if (dim <= channels)
            continue;
        wide = fine->strides[dim];
        tall = deep->strides[channels] * (dim == channels + 1 ? factor : 1);
        add_factor(&factors, factor, upscales ? wide : tall, upscales ? tall : wide);
    }
    copy_factors(ctx, upscales ? fine : deep, upscales ? deep : fine, &factors);
    return true;
}

bool tn_pixel_shuffle_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_pixels(ctx, args, true, plan);
}

bool tn_pixel_shuffle_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t upscale_factor,
                             TnTensor *out) {
    return shuffle_pixels(ctx, out, self, upscale_factor, true);
}

bool tn_pixel_unshuffle_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_pixels(ctx, args, false, plan);
}

bool tn_pixel_unshuffle_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t downscale_factor,
                               TnTensor *out) {
    return shuffle_pixels(ctx, self, out, downscale_factor, false);
}

bool tn_triangle_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_CHECK(ctx, args[TRIL_SELF].tensor->rank >= 2,
             "expected self to have at least 2 dimensions, found shape %s",
             TN_SIZES_TEXT(args[TRIL_SELF].tensor));
    return tn_same_shape(ctx, args, plan);
}

typedef struct Triangle {
    const TnTensor *self, *out;
    int64_t edge; /* the first row is cut before this column */
    bool upper;
} Triangle;

static void cut_rows(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Triangle job = *(const Triangle *)argument;
    const int64_t *sizes = job.out->sizes + job.out->rank - 2, rows = sizes[0], cols = sizes[1];
    const size_t size = tn_dtype_size(job.out->dtype), length = (size_t)cols * size;
    const char *from = (const char *)job.self->data + (size_t)begin * length;
    char *to = (char *)job.out->data + (size_t)begin * length;
    for (int64_t row = begin % rows; begin < end; begin++, from += length, to += length) {
        size_t cut = (size_t)tn_max(0, tn_min(row + job.edge, cols)) * size;
        size_t kept = job.upper ? cut : 0, blank = job.upper ? 0 : cut;
        if (to != from)
            memcpy(to + kept, from + kept, job.upper ? length - cut : cut);
        memset(to + blank, 0, job.upper ? cut : length - cut);
        row = row + 1 < rows ? row + 1 : 0;
    }
}

static bool keep_triangle(TnKernelContext *ctx, const TnTensor *self, int64_t diagonal, bool upper,
                          TnTensor *out) {
    if (tn_numel(out) == 0)
        return true;
    int64_t rows = out->sizes[out->rank - 2], cols = out->sizes[out->rank - 1];
    Triangle job = {self, out, tn_max(-rows, tn_min(diagonal, cols)) + !upper, upper};
    tn_share_items(ctx, tn_numel(out) / cols, 2 * cols * (int64_t)tn_dtype_size(out->dtype),
                   cut_rows, &job);
    return true;
}

bool tn_tril_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t diagonal, TnTensor *out) {
    return keep_triangle(ctx, self, diagonal, false, out);
}

bool tn_triu_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t diagonal, TnTensor *out) {
    return keep_triangle(ctx, self, diagonal, true, out);
}

static int64_t repeat_count(const TnTensor *repeats, int64_t index) {
    int64_t offset = index * repeats->strides[0];
    return repeats->dtype == TN_INT32 ? ((const int32_t *)repeats->data)[offset]
                                      : ((const int64_t *)repeats->data)[offset];
}

bool tn_repeat_interleave_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *repeats = args[REPEAT_INTERLEAVE_TENSOR_REPEATS].tensor;
    const int64_t *output_size = tn_optional_int(&args[REPEAT_INTERLEAVE_TENSOR_OUTPUT_SIZE]);
    TN_CHECK(ctx, repeats->rank == 1, "expected repeats to be a vector, found shape %s",
             TN_SIZES_TEXT(repeats));
    int64_t total = 0;
    for (int64_t i = 0; i < repeats->sizes[0]; i++) {
        int64_t count = repeat_count(repeats, i);
        TN_CHECK(ctx, count >= 0 && !__builtin_add_overflow(total, count, &total),
                 "repeats[%" PRId64 "] is %" PRId64 ", which is negative or too many", i, count);
    }
    TN_CHECK(ctx, !output_size || *output_size == total,
             "expected output_size %" PRId64 ", the sum of repeats, found %" PRId64, total,
             *output_size);
    tn_plan_out(plan, 0, repeats->dtype, TN_INTS(total));
    return true;
}

/*
 * A short run is written at a fixed, longer length, and the next run overwrites the excess.
 * That saves a branch for each.
 */
static inline void write_runs(const TnTensor *repeats, char *to, int64_t room, size_t size) {
    enum { SHORT_RUN = 8 };
    for (int64_t i = 0; room > 0; i++) {
        int64_t count = repeat_count(repeats, i), done = 0;
        int32_t narrow = (int32_t)i;
        const void *value = size == sizeof i ? (const void *)&i : &narrow;
        for (; (done == 0 || done < count) && done + SHORT_RUN <= room; done += SHORT_RUN)
            for (int j = 0; j < SHORT_RUN; j++)
                memcpy(to + (size_t)(done + j) * size, value, size);
        for (; done < count; done++)
            memcpy(to + (size_t)done * size, value, size);
        to += (size_t)count * size;
        room -= count;
    }
}

bool tn_repeat_interleave_kernel(TnKernelContext *ctx, const TnTensor *repeats,
                                 const int64_t *output_size, TnTensor *out) {
    (void)ctx, (void)output_size;
    if (out->dtype == TN_INT32)
        write_runs(repeats, out->data, out->sizes[0], sizeof(int32_t));
    else
        write_runs(repeats, out->data, out->sizes[0], sizeof(int64_t));
    return true;
}
