/*
 * Fourier transforms, as a sweep along each dimension. For a real tensor or result, the sweep along
 * the last of them is real.
 */
#include "kernels/fft/fft.h"

#include <math.h>
#include <string.h>

#include "kernels/common/share.h"
#include "runtime/arithmetic.h"
#include "runtime/layout.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

enum {
    GROUP_BYTES =
        TN_BLOCK > 64 ? 64 : 16, /* in a row of the signals that go together, or a multiple */
    FEWEST_TOGETHER = 8,
    LONGEST_TOGETHER = 2048, /* longer ones would leave the cache, so they go alone */
    ELEMENT_COST = 8
};

typedef enum Direction { FROM_REAL, TO_REAL, FORWARD, INVERSE } Direction;

/* The transforms along one dimension of contiguous tensors, seen as [outer][length][inner]. */
typedef struct Sweep {
    Direction direction;
    int64_t length, bins; /* of a signal, and of its spectrum as it is stored */
    int64_t outer, inner;
    int64_t width; /* signals in a group: along `inner`, or along `outer` if that is 1 */
    bool in_pairs; /* real numbers are taken in pairs, as a complex signal of half the length */
    TnFft fft;
    size_t part_size; /* bytes for a group's real parts; a worker has four such */

    double factor;
    char *from, *to, *buffers;
    TnComplexRows pair_roots;
} Sweep;

static Sweep describe(TnIsa isa, Direction direction, TnIntList sizes, TnDtype dtype, int dim,
                      int64_t length) {
    Sweep sweep = {direction, length, sizes.items[dim], 1, 1, .factor = 1};
    for (int i = 0; i < (int)sizes.count; i++)
        *(i < dim ? &sweep.outer : &sweep.inner) *= i == dim ? 1 : sizes.items[i];
    sweep.in_pairs = direction <= TO_REAL && length % 2 == 0;
    int64_t complex_length = sweep.in_pairs ? length / 2 : length;
    int64_t signals = sweep.inner > 1 ? sweep.inner : sweep.outer;
    bool alone = complex_length >= 64 && (signals < FEWEST_TOGETHER ||
                                          (sweep.inner == 1 && complex_length > LONGEST_TOGETHER));
    sweep.fft = tn_describe_fft(isa, tn_real_dtype(dtype), complex_length, alone);
    int64_t unit = GROUP_BYTES / (int64_t)tn_dtype_size(sweep.fft.dtype);
    int64_t width = unit * tn_max(2 * TN_BLOCK / GROUP_BYTES / sweep.fft.padded, 1);
    sweep.width = alone ? 1 : tn_max(signals < 2 * width ? signals : width, 1);
    /* The extra line keeps the parts from sharing cache sets. */
    int64_t rows = tn_max(sweep.fft.padded + 1, direction == FROM_REAL ? sweep.bins : 0);
    size_t size = tn_saturating_bytes(rows, (size_t)sweep.width * tn_dtype_size(sweep.fft.dtype));
    sweep.part_size = tn_saturating_align(tn_saturating_add(size, TN_ALIGNMENT), TN_ALIGNMENT);
    return sweep;
}

static size_t buffers_size(const TnKernelContext *ctx, const Sweep *sweep) {
    return tn_saturating_bytes(4 * tn_thread_count(ctx), sweep->part_size);
}

static size_t scratch_size(const TnKernelContext *ctx, const Sweep *sweep) {
    int64_t tables = tn_fft_table_size(&sweep->fft) + (sweep->in_pairs ? sweep->length + 2 : 0);
    return tn_saturating_add(buffers_size(ctx, sweep),
                             tn_saturating_bytes(tables, tn_dtype_size(sweep->fft.dtype)));
}

/* Some signals on their way through a worker's buffers. */
typedef struct Group {
    const Sweep *sweep;
    int64_t outer, inner, width; /* where the first is, and how many they are */
    TnComplexRows work[2];
} Group;

/* The group's place in a tensor whose elements have `parts` numbers: a row for each element. */
static TnTile locate(const Group *group, char *data, int64_t length, int parts) {
    int64_t inner = group->sweep->inner * parts;
    TnTile tile = {data, group->sweep->fft.dtype, inner > parts ? parts : length * parts, inner};
    tile.data += (group->outer * length * inner + group->inner * parts) * tn_dtype_size(tile.dtype);
    return tile;
}

static void transfer(const Group *group, TnTile stored, TnTile working, int64_t rows, bool stores) {
    TnTile to = stores ? stored : working, from = stores ? working : stored;
    TnIsa isa = group->sweep->fft.isa;
    if (group->width == 1 || (stores && stored.row_stride == 1))
        tn_copy_tile(isa, (TnTile){to.data, to.dtype, to.row_stride, to.col_stride},
                     (TnTile){from.data, from.dtype, from.row_stride, from.col_stride},
                     group->width, rows);
    else
        tn_copy_tile(isa, to, from, rows, group->width);
}

static TnTile working_tile(const Group *group, const char *data) {
    return tn_dense_tile(data, group->sweep->fft.dtype, group->width);
}

/* Moves `rows` complex numbers, whose imaginary parts are stored `gap` after the real ones. */
static void transfer_parts(const Group *group, TnTile stored, int64_t gap, int64_t rows,
                           bool stores) {
    transfer(group, stored, working_tile(group, group->work[0].re), rows, stores);
    stored.data += gap * tn_dtype_size(stored.dtype);
    transfer(group, stored, working_tile(group, group->work[0].im), rows, stores);
}

static void transfer_complex(const Group *group, TnTile stored, int64_t gap, int64_t rows,
                             bool stores) {
    const TnFftLoops *loops = group->sweep->fft.loops;
    bool in_one_row = group->width == 1 && stored.row_stride == 2;
    if (stores && gap == 1 && (in_one_row || stored.col_stride == 2)) {
        loops->interleave(stored.data, stored.row_stride, group->work[0], in_one_row ? 1 : rows,
                          in_one_row ? rows : group->width);
        return;
    }
    if (group->width == 1 || stored.row_stride != 2 || gap != 1) {
        transfer_parts(group, stored, gap, rows, stores);
        return;
    }
    /*
     * Whole signals are transposed in one go, which leaves rows of real and imaginary parts in
     * turn.
     */
    const TnComplexRows *spare = &group->work[1];
    TnTile turns = working_tile(group, spare->re < spare->im ? spare->re : spare->im),
           parts = turns;
    stored.row_stride = 1;
    parts.row_stride *= 2;
    if (!stores)
        transfer(group, stored, turns, 2 * rows, false);
    transfer_parts(group, parts, group->width, rows, stores);
    if (stores)
        transfer(group, stored, turns, 2 * rows, true);
}

static void transfer_real(const Group *group, char *data, bool stores) {
    const Sweep *sweep = group->sweep;
    TnTile stored = locate(group, data, sweep->length, 1);
    if (sweep->in_pairs) {
        stored.row_stride *= 2;
        transfer_complex(group, stored, sweep->inner, sweep->length / 2, stores);
    } else {
        transfer(group, stored, working_tile(group, group->work[0].re), sweep->length, stores);
    }
}

static TnComplexRows row_at(const Group *group, int64_t row) {
    return tn_rows_from(&group->sweep->fft, group->work[0], row * group->width);
}

static size_t row_size(const Group *group) {
    return (size_t)group->width * tn_dtype_size(group->sweep->fft.dtype);
}

/* Completes a real signal's spectrum, whose second half is the first's conjugate, backwards. */
static void mirror_spectrum(const Group *group) {
    int64_t length = group->sweep->length, count = (length - 1) / 2;
    TnComplexRows to = row_at(group, length - count), from = row_at(group, count);
    for (int part = 0; part < 2; part++) {
        TnTile backwards = working_tile(group, part ? from.im : from.re);
        backwards.row_stride = -group->width;
        transfer(group, backwards, working_tile(group, part ? to.im : to.re), count, false);
    }
    group->sweep->fft.loops->scale(to.im, count * group->width, -1);
}

static void untangle(Group *group) {
    const Sweep *sweep = group->sweep;
    sweep->fft.loops->untangle(group->work[1], group->work[0], sweep->pair_roots, sweep->length / 2,
                               group->width, sweep->direction == TO_REAL, sweep->factor);
    tn_exchange_rows(group->work);
}

static void normalise_real_parts(const Group *group) {
    const Sweep *sweep = group->sweep;
    sweep->fft.loops->scale(group->work[0].re, sweep->length * group->width, sweep->factor);
}

static void transform_from_real(Group *group) {
    const Sweep *sweep = group->sweep;
    transfer_real(group, sweep->from, false);
    if (!sweep->in_pairs) {
        normalise_real_parts(group);
        memset(group->work[0].im, 0, (size_t)sweep->length * row_size(group));
    }
    tn_run_fft(&sweep->fft, group->work, group->width, false);
    if (sweep->in_pairs) {
        TnComplexRows wrapped = row_at(group, sweep->length / 2);
        memcpy(wrapped.re, group->work[0].re, row_size(group));
        memcpy(wrapped.im, group->work[0].im, row_size(group));
        untangle(group);
        if (sweep->bins == sweep->length)
            mirror_spectrum(group);
    }
    transfer_complex(group, locate(group, sweep->to, sweep->bins, 2), 1, sweep->bins, true);
}

/* The bins that are their own mirror images count as real. */
static void transform_to_real(Group *group) {
    const Sweep *sweep = group->sweep;
    transfer_complex(group, locate(group, sweep->from, sweep->bins, 2), 1, sweep->length / 2 + 1,
                     false);
    memset(group->work[0].im, 0, row_size(group));
    if (sweep->in_pairs) {
        memset(row_at(group, sweep->length / 2).im, 0, row_size(group));
        untangle(group);
    } else {
        mirror_spectrum(group);
    }
    tn_run_fft(&sweep->fft, group->work, group->width, true);
    if (!sweep->in_pairs)
        normalise_real_parts(group);
    transfer_real(group, sweep->to, true);
}

static void transform_complex(Group *group) {
    const Sweep *sweep = group->sweep;
    transfer_complex(group, locate(group, sweep->from, sweep->length, 2), 1, sweep->length, false);
    tn_run_fft(&sweep->fft, group->work, group->width, sweep->direction == INVERSE);
    if (sweep->factor != 1) {
        normalise_real_parts(group);
        sweep->fft.loops->scale(group->work[0].im, sweep->length * group->width, sweep->factor);
    }
    transfer_complex(group, locate(group, sweep->to, sweep->length, 2), 1, sweep->length, true);
}

static Group group_of_worker(const Sweep *sweep, int worker) {
    size_t size = sweep->part_size;
    char *parts = sweep->buffers + 4 * (size_t)worker * size;
    return (Group){sweep, .work = {{parts, parts + size}, {parts + 2 * size, parts + 3 * size}}};
}

static void transform_groups(void *argument, int64_t begin, int64_t end, int worker) {
    const Sweep *sweep = argument;
    int64_t per_outer = tn_ceil_div(sweep->inner, sweep->width);
    for (int64_t i = begin; i < end; i++) {
        Group group = group_of_worker(sweep, worker);
        group.outer = sweep->inner > 1 ? i / per_outer : i * sweep->width;
        group.inner = i % per_outer * sweep->width;
        group.width = tn_min(sweep->width, sweep->inner > 1 ? sweep->inner - group.inner
                                                            : sweep->outer - group.outer);
        if (sweep->direction == FROM_REAL)
            transform_from_real(&group);
        else if (sweep->direction == TO_REAL)
            transform_to_real(&group);
        else
            transform_complex(&group);
    }
}

static bool run_sweep(TnKernelContext *ctx, Sweep sweep, void *to, void *from) {
    size_t mark = ctx->scratch.used, size = tn_dtype_size(sweep.fft.dtype);
    TN_TRY(sweep.buffers = tn_scratch(ctx, scratch_size(ctx, &sweep)));
    sweep.to = to;
    sweep.from = from;
    char *tables = sweep.buffers + buffers_size(ctx, &sweep);
    Group first = group_of_worker(&sweep, 0);
    tn_prepare_fft(&sweep.fft, tables, first.work);
    if (sweep.in_pairs) {
        int64_t count = sweep.length / 2 + 1;
        tables += tn_fft_table_size(&sweep.fft) * size;
        sweep.pair_roots = (TnComplexRows){tables, tables + count * size};
        sweep.fft.loops->roots(sweep.pair_roots, sweep.length, count);
    }
    int64_t groups = sweep.inner > 1 ? sweep.outer * tn_ceil_div(sweep.inner, sweep.width)
                                     : tn_ceil_div(sweep.outer, sweep.width);
    tn_share_items(ctx, groups, ELEMENT_COST * sweep.width * sweep.length, transform_groups,
                   &sweep);
    tn_scratch_rewind(ctx, mark);
    return true;
}

/* A whole transform: its dimensions, the length of the real one, and the spectrum's shape. */
typedef struct Transform {
    bool inverse, is_complex;
    int count, dims[TN_MAX_RANK];
    int64_t length;
    TnDtype dtype;
    TnShape spectrum;
    double factor;
} Transform;

static Sweep sweep_of(const TnKernelContext *ctx, const Transform *transform, int index) {
    int dim = transform->dims[index];
    bool is_last = index == transform->count - 1, inverse = transform->inverse;
    bool is_real = is_last && !transform->is_complex;
    Sweep sweep = describe(
        ctx->isa, is_real ? (inverse ? TO_REAL : FROM_REAL) : (inverse ? INVERSE : FORWARD),
        tn_shape_sizes(&transform->spectrum), transform->dtype, dim,
        is_real ? transform->length : transform->spectrum.sizes[dim]);
    sweep.factor = is_last ? transform->factor : 1;
    return sweep;
}

/* `last_size` is NULL for a forward transform. */
static bool read_transform(TnKernelContext *ctx, const TnTensor *self, TnIntList dims,
                           int64_t normalization, const int64_t *last_size, Transform *transform) {
    const int64_t longest = INT64_C(1) << 48;
    TN_CHECK(ctx, dims.count > 0 && dims.count <= (size_t)self->rank,
             "expected 'dim' to name from 1 to %d dimensions, found %s", self->rank,
             tn_ints_text(dims).chars);
    TN_CHECK(ctx, normalization >= 0 && normalization <= 2,
             "expected 'normalization' to be 0, 1 or 2, found %" PRId64, normalization);
    *transform = (Transform){last_size != NULL, .count = (int)dims.count, .dtype = self->dtype,
                             .spectrum.rank = self->rank};
    memcpy(transform->spectrum.sizes, self->sizes, sizeof self->sizes);
    double points = 1;
    for (unsigned i = 0, seen = 0; i < dims.count; seen |= 1U << transform->dims[i++]) {
        TN_TRY(tn_wrap_dim(ctx, dims.items[i], self->rank, &transform->dims[i]));
        TN_CHECK(ctx, !(seen >> transform->dims[i] & 1), "'dim' %s names a dimension twice",
                 tn_ints_text(dims).chars);
        transform->length =
            last_size && i + 1 == dims.count ? *last_size : self->sizes[transform->dims[i]];
        TN_CHECK(ctx, transform->length > 0 && transform->length <= longest,
                 "expected from 1 to 2^48 points to transform, found %" PRId64, transform->length);
        points *= (double)transform->length;
    }
    transform->factor = normalization == 0 ? 1 : normalization == 1 ? 1 / sqrt(points) : 1 / points;
    return true;
}

static int64_t *last_size_of(Transform *transform) {
    return &transform->spectrum.sizes[transform->dims[transform->count - 1]];
}

static void plan_sweeps(const TnKernelContext *ctx, TnPlan *plan, const Transform *transform) {
    size_t most = 0;
    for (int i = 0; i < transform->count; i++) {
        Sweep sweep = sweep_of(ctx, transform, i);
        most = scratch_size(ctx, &sweep) > most ? scratch_size(ctx, &sweep) : most;
    }
    tn_plan_scratch(plan, 1, most);
}

static bool read_forward(TnKernelContext *ctx, const TnTensor *self, TnIntList dims,
                         int64_t normalization, bool onesided, Transform *transform) {
    TN_TRY(read_transform(ctx, self, dims, normalization, NULL, transform));
    if (onesided)
        *last_size_of(transform) = transform->length / 2 + 1;
    return true;
}

bool tn_fft_r2c_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[FFT_R2C_SELF].tensor;
    Transform transform;
    TN_TRY(read_forward(ctx, self, args[FFT_R2C_DIM].ints, args[FFT_R2C_NORMALIZATION].integer,
                        args[FFT_R2C_ONESIDED].boolean, &transform));
    tn_plan_out(plan, 0, self->dtype == TN_FLOAT32 ? TN_COMPLEX64 : TN_COMPLEX128,
                tn_shape_sizes(&transform.spectrum));
    plan_sweeps(ctx, plan, &transform);
    return true;
}

static bool sweep_into(TnKernelContext *ctx, const Transform *transform, const TnTensor *self,
                       const TnTensor *out) {
    for (int last = transform->count - 1, i = last; i >= 0 && tn_numel(out) > 0; i--)
        TN_TRY(run_sweep(ctx, sweep_of(ctx, transform, i), out->data,
                         i == last ? self->data : out->data));
    return true;
}

bool tn_fft_r2c_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList dim,
                       int64_t normalization, bool onesided, TnTensor *out) {
    Transform transform;
    return read_forward(ctx, self, dim, normalization, onesided, &transform) &&
           sweep_into(ctx, &transform, self, out);
}

static bool read_complex(TnKernelContext *ctx, const TnTensor *self, TnIntList dims,
                         int64_t normalization, bool forward, Transform *transform) {
    TN_TRY(read_transform(ctx, self, dims, normalization, NULL, transform));
    transform->is_complex = true;
    transform->inverse = !forward;
    return true;
}

bool tn_fft_c2c_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    Transform transform = {0};
    TN_TRY(args[FFT_C2C_DIM].ints.count == 0 ||
           read_complex(ctx, args[FFT_C2C_SELF].tensor, args[FFT_C2C_DIM].ints,
                        args[FFT_C2C_NORMALIZATION].integer, args[FFT_C2C_FORWARD].boolean,
                        &transform));
    plan_sweeps(ctx, plan, &transform);
    return tn_same_shape(ctx, args, plan);
}

bool tn_fft_c2c_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList dim,
                       int64_t normalization, bool forward, TnTensor *out) {
    if (dim.count == 0)
        return tn_tensor_copy(ctx, out, self);
    Transform transform;
    return read_complex(ctx, self, dim, normalization, forward, &transform) &&
           sweep_into(ctx, &transform, self, out);
}

bool tn_fft_c2r_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[FFT_C2R_SELF].tensor;
    Transform transform;
    TN_TRY(read_transform(ctx, self, args[FFT_C2R_DIM].ints, args[FFT_C2R_NORMALIZATION].integer,
                          &args[FFT_C2R_LAST_DIM_SIZE].integer, &transform));
    int64_t frequencies = *last_size_of(&transform);
    TN_CHECK(ctx, frequencies > transform.length / 2,
             "a 'last_dim_size' of %" PRId64 " needs %" PRId64 " frequencies, found %" PRId64,
             transform.length, transform.length / 2 + 1, frequencies);
    plan_sweeps(ctx, plan, &transform);
    if (transform.count > 1)
        tn_plan_scratch(plan, tn_numel(self), tn_dtype_size(self->dtype));
    *last_size_of(&transform) = transform.length;
    TnOutSpec *spec =
        tn_plan_out(plan, 0, tn_real_dtype(self->dtype), tn_shape_sizes(&transform.spectrum));
    spec->accepts = TN_FLOAT_DTYPES;
    TN_TRY(tn_check_shape(ctx, spec->dtype, tn_shape_sizes(&spec->shape)));
    const TnTensor *out = tn_optional_tensor(&args[FFT_C2R_OUT]);
    if (out && out->dtype != spec->dtype)
        tn_plan_scratch(plan, tn_numel(self) / frequencies * transform.length,
                        tn_dtype_size(spec->dtype));
    return true;
}

bool tn_fft_c2r_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList dim,
                       int64_t normalization, int64_t last_dim_size, TnTensor *out) {
    Transform transform;
    TN_TRY(read_transform(ctx, self, dim, normalization, &last_dim_size, &transform));
    if (tn_numel(out) == 0)
        return true;
    TnDtype real = tn_real_dtype(self->dtype);
    void *between = NULL, *result = out->data;
    if (transform.count > 1)
        TN_TRY(between = tn_scratch(ctx, tn_nbytes(self)));
    if (out->dtype != real)
        TN_TRY(result = tn_scratch(ctx, tn_saturating_bytes(tn_numel(out), tn_dtype_size(real))));
    for (int i = 0; i < transform.count; i++)
        TN_TRY(run_sweep(ctx, sweep_of(ctx, &transform, i),
                         i == transform.count - 1 ? result : between,
                         i == 0 ? self->data : between));
    if (out->dtype != real)
        tn_cast(ctx->isa, out->data, out->dtype, result, real, tn_numel(out));
    return true;
}
