/* Rotary embedding, in the two forms that models write it in. */
#include "kernels/attention/rotary_loops.h"

#include "kernels/common/working.h"
#include "runtime/arithmetic.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_SINGLE_LOOPS(const TnRotaryLoops, rotary);

enum { OUT, INPUT, COS, SIN, OPERANDS };

typedef struct Job {
    TnRotateLoop *loop;
    int64_t pairs;
} Job;

/* Whether each line, which is the last `dims` dimensions, is contiguous. */
static bool has_contiguous_lines(const TnTensor *tensor, int dims) {
    int64_t stride = 1;
    for (int dim = tensor->rank - 1; dim >= tensor->rank - dims && dim >= 0; dim--) {
        if (tensor->sizes[dim] != 1 && tensor->strides[dim] != stride)
            return false;
        stride *= tensor->sizes[dim];
    }
    return true;
}

static bool plan_angles(TnKernelContext *ctx, const TnValue *args, int index, TnIntList sizes,
                        TnPlan *plan) {
    const TnTensor *angles = args[index].tensor;
    TN_CHECK(ctx,
             angles->rank > 0 && tn_broadcastable_to(tn_sizes(angles), sizes) &&
                 angles->sizes[angles->rank - 1] == sizes.items[sizes.count - 1],
             "expected '%s' to broadcast to %s and to have that last size, found %s",
             plan->schema->args[index].name, tn_ints_text(sizes).chars, TN_SIZES_TEXT(angles));
    if (!has_contiguous_lines(angles, 1))
        tn_plan_scratch(plan, tn_numel(angles), sizeof(float));
    return true;
}

/* Both operators have the same arguments. A line of the input is its last `dims` dimensions. */
static bool plan_rotation(TnKernelContext *ctx, const TnValue *args, int dims, TnPlan *plan) {
    const TnTensor *input = args[TENON_ROTATE_PAIRS_INPUT].tensor;
    const TnTensor *out = tn_optional_tensor(&args[TENON_ROTATE_PAIRS_OUT]);
    const TnIntList angles = {input->sizes, (size_t)(input->rank - dims + 1)};
    TN_TRY(plan_angles(ctx, args, TENON_ROTATE_PAIRS_COS, angles, plan) &&
           plan_angles(ctx, args, TENON_ROTATE_PAIRS_SIN, angles, plan));
    tn_plan_out(plan, 0, TN_FLOAT32, tn_sizes(input));
    if (!has_contiguous_lines(input, dims))
        tn_plan_scratch(plan, tn_numel(input), sizeof(float));
    if (out && !has_contiguous_lines(out, dims))
        tn_plan_scratch(plan, tn_numel(input), sizeof(float));
    return true;
}

bool tn_rotate_pairs_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[TENON_ROTATE_PAIRS_INPUT].tensor;
    TN_CHECK(ctx, input->rank >= 2 && input->sizes[input->rank - 1] == 2,
             "expected 'input' [..., P, 2], found %s", TN_SIZES_TEXT(input));
    return plan_rotation(ctx, args, 2, plan);
}

bool tn_rotate_halves_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[TENON_ROTATE_HALVES_INPUT].tensor;
    TN_CHECK(ctx, input->rank >= 1 && input->sizes[input->rank - 1] % 2 == 0,
             "expected the last size of 'input' to be even, found %s", TN_SIZES_TEXT(input));
    return plan_rotation(ctx, args, 1, plan);
}

/* Each element of the tiles is the start of a line. */
static void rotate_lines(void *argument, const TnTile *tiles, int64_t rows, int64_t cols,
                         int worker) {
    const Job *job = argument;
    (void)worker;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t col = 0; col < cols; col++) {
            float *lines[OPERANDS];
            for (int i = 0; i < OPERANDS; i++)
                lines[i] =
                    (float *)tiles[i].data + row * tiles[i].row_stride + col * tiles[i].col_stride;
            job->loop(lines[OUT], lines[INPUT], lines[COS], lines[SIN], job->pairs);
        }
    }
}

static bool rotate(TnKernelContext *ctx, TnRotateLoop *loop, int dims, const TnTensor *input,
                   const TnTensor *cosines, const TnTensor *sines, const TnTensor *out) {
    if (tn_numel(out) == 0)
        return true;
    TnTensor starts[OPERANDS] = {*out, *input, *cosines, *sines};
    const TnTensor *operands[OPERANDS];
    for (int i = 0; i < OPERANDS; i++) {
        const int line_dims = i < COS ? dims : 1;
        if (!has_contiguous_lines(&starts[i], line_dims))
            TN_TRY((i == OUT ? tn_move_to_scratch : tn_stage)(ctx, &starts[i], TN_FLOAT32, NULL));
        starts[i].rank -= line_dims;
        operands[i] = &starts[i];
    }
    const int64_t length = tn_size_between(out, out->rank - dims, out->rank);
    Job job = {loop, length / 2};
    TnWalk walk;
    tn_walk_init(&walk, operands, OPERANDS);
    tn_walk_run(ctx, &walk, tn_ceil_div(TN_GRAIN_BYTES / sizeof(float), length), rotate_lines,
                &job);
    starts[OUT].rank += dims;
    if (starts[OUT].data != out->data)
        tn_copy(ctx, out, &starts[OUT]);
    return true;
}

bool tn_rotate_pairs_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *cos,
                            const TnTensor *sin, TnTensor *out) {
    return rotate(ctx, TN_PICK(rotary_loops, ctx->isa, TN_FLOAT32)->pairs, 2, input, cos, sin, out);
}

bool tn_rotate_halves_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *cos,
                             const TnTensor *sin, TnTensor *out) {
    return rotate(ctx, TN_PICK(rotary_loops, ctx->isa, TN_FLOAT32)->halves, 1, input, cos, sin,
                  out);
}
