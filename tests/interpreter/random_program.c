/* Grows a program one pattern at a time, and plans its memory with reuse, as the exporter does. */
#include "tests/interpreter/random_program.h"

#include <string.h>

#include "tests/interpreter/writer.h"
#include "tests/support/support.h"

enum { HOMES = 160, HOME_SIZE = 1 << 16, LARGEST = 1500, POOL = 6, STATES = 2, MOST_OUTPUTS = 64 };

/* Stands for the length in the shapes here: any size that it divides is a multiple of that. */
enum { LONGEST = 7 };

/* A float32 tensor of the program. */
typedef struct Tensor {
    int64_t value;
    int64_t offset;
    TnShape shape;
} Tensor;

static struct {
    uint64_t random;
    ProgramKind kind;
    int64_t length; /* the value that holds it */
    int64_t position;
    Tensor pool[POOL]; /* what later calls can use */
    Tensor states[STATES];
    Tensor updates[STATES];
    bool taken[HOMES];
    bool kept[HOMES];
    int64_t outputs[MOST_OUTPUTS];
    size_t output_count;
    int depth; /* of control flow */
} program;

static int64_t below(int64_t limit) {
    program.random = program.random * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(program.random >> 33) % limit;
}

static TnIntList sizes_of(const Tensor *tensor) {
    return tn_shape_sizes(&tensor->shape);
}
static int64_t *last_size(TnShape *shape) {
    return &shape->sizes[shape->rank - 1];
}
static bool varies(int64_t size) {
    return size % LONGEST == 0;
}

static TnShape shape_of(TnIntList sizes) {
    TnShape shape = {(int)sizes.count};
    memcpy(shape.sizes, sizes.items, sizes.count * sizeof(int64_t));
    return shape;
}

static int64_t numel(TnShape shape) {
    int64_t product = 1;
    for (int dim = 0; dim < shape.rank; dim++)
        product *= shape.sizes[dim];
    return product;
}

static TnDynamism dynamism(TnShape shape) {
    return program.kind.dynamic && varies(numel(shape)) ? TN_DYNAMIC_BOUND : TN_STATIC;
}

static TnShape bounds_of(TnShape shape) {
    for (int dim = 0; dim < shape.rank; dim++) {
        int64_t factor = 1;
        for (; varies(shape.sizes[dim]); shape.sizes[dim] /= LONGEST)
            factor *= program.kind.longest;
        shape.sizes[dim] *= factor;
    }
    return shape;
}

static Tensor allocate(TnDtype dtype, TnShape shape) {
    int home = 0;
    while (program.taken[home])
        home++;
    program.taken[home] = true;
    int64_t offset = home * HOME_SIZE + 16 * below(4);
    TnShape bounds = bounds_of(shape);
    pte_use_channels_last(below(2) && program.kind.channels_last);
    int64_t value = pte_tensor(dtype, tn_shape_sizes(&bounds), dynamism(shape), offset);
    pte_use_channels_last(false);
    return (Tensor){value, offset, shape};
}

static void keep(Tensor tensor) {
    program.kept[tensor.offset / HOME_SIZE] = true;
}

static int64_t constant(TnIntList sizes, double low, double high) {
    TnTensor *tensor = OUT(TN_FLOAT32, sizes);
    for (int64_t i = 0; i < tn_numel(tensor); i++)
        ((float *)tensor->data)[i] = program.kind.integral
                                         ? (float)(below(3) - 1)
                                         : (float)(low + (high - low) * (double)below(1000) / 1000);
    pte_use_channels_last(below(2) && program.kind.channels_last);
    int64_t value = pte_constant(tensor);
    pte_use_channels_last(false);
    return value;
}

static int64_t number(double value) {
    return pte_constant(TENSOR(TN_FLOAT32, TN_NO_INTS, value));
}

static Tensor call_as(TnDtype dtype, const char *name, TnShape shape, TnIntList args) {
    Tensor out = allocate(dtype, shape);
    int64_t all[TN_MAX_ARGS];
    memcpy(all, args.items, args.count * sizeof(int64_t));
    all[args.count] = all[args.count + 1] = out.value;
    pte_call(name, (TnIntList){all, args.count + 2});
    return out;
}

#define FLOATS(name, shape, ...) call_as(TN_FLOAT32, "aten::" name, shape, TN_INTS(__VA_ARGS__))
#define BOOLS(name, shape, ...) call_as(TN_BOOL, "aten::" name, shape, TN_INTS(__VA_ARGS__))

static int64_t size_list(TnShape shape) {
    int64_t items[TN_MAX_RANK];
    for (int dim = 0; dim < shape.rank; dim++) {
        int64_t factor = (program.kind.dynamic ? shape : bounds_of(shape)).sizes[dim];
        int powers = 0;
        for (; program.kind.dynamic && varies(factor); factor /= LONGEST)
            powers++;
        for (items[dim] = PTE_INT(factor); powers-- > 0;) {
            int64_t product = PTE_INT(0);
            PTE_CALL("executorch_prim::mul.Scalar", items[dim], program.length, product);
            items[dim] = product;
        }
    }
    return pte_int_list((TnIntList){items, (size_t)shape.rank});
}

static Tensor reshape(Tensor x, TnIntList sizes) {
    Tensor view = {0, x.offset, shape_of(sizes)};
    if (below(5) == 0)
        return FLOATS("view_copy.out", view.shape, x.value, size_list(view.shape));
    bool is_static = dynamism(x.shape) == TN_STATIC;
    TnShape bounds = bounds_of(view.shape);
    view.value = pte_tensor(TN_FLOAT32, tn_shape_sizes(&bounds), dynamism(x.shape),
                            is_static ? x.offset : PTE_UNPLANNED);
    if (!is_static)
        PTE_CALL("executorch_prim::et_view.default", x.value, size_list(view.shape), view.value);
    return view;
}

static Tensor permute(Tensor x, TnIntList dims) {
    TnShape shape = x.shape;
    for (size_t i = 0; i < dims.count; i++)
        shape.sizes[i] = x.shape.sizes[dims.items[i]];
    return FLOATS("permute_copy.out", shape, x.value, pte_value(tn_box_ints(dims)));
}

/* Lets later calls use an intermediate too, now and then. */
static Tensor share(Tensor x) {
    if (below(8) == 0)
        program.pool[below(POOL)] = x;
    return x;
}

static Tensor add(Tensor x, int64_t other) {
    return below(2) ? FLOATS("add.out", x.shape, x.value, other, PTE_INT(1))
                    : FLOATS("add.out", x.shape, other, x.value, PTE_INT(1));
}

static Tensor multiply(Tensor x, int64_t other) {
    return below(2) ? FLOATS("mul.out", x.shape, x.value, other)
                    : FLOATS("mul.out", x.shape, other, x.value);
}

/* Something of the same shape. */
static Tensor partner(Tensor x) {
    for (int64_t i = 0, start = below(POOL); i < POOL; i++) {
        Tensor other = program.pool[(start + i) % POOL];
        if (numel(other.shape) == numel(x.shape) && other.value != x.value)
            return reshape(other, sizes_of(&x));
    }
    return x;
}

static Tensor tanh_gelu(Tensor x) {
    Tensor cube = FLOATS("pow.Tensor_Scalar_out", x.shape, x.value, PTE_FLOAT(3));
    Tensor inner = multiply(add(x, multiply(cube, number(0.044715)).value), number(sqrt(M_2_PI)));
    Tensor gate = add(FLOATS("tanh.out", x.shape, inner.value), number(1));
    return multiply(multiply(x, number(0.5)), share(gate).value);
}

static Tensor hardswish(Tensor x) {
    Tensor gate = FLOATS("clamp.out", x.shape, add(x, number(3)).value, PTE_INT(0), PTE_NONE);
    gate = FLOATS("clamp.out", x.shape, share(gate).value, PTE_NONE, PTE_INT(6));
    return FLOATS("div.out", x.shape, multiply(x, gate.value).value, number(6));
}

static Tensor elementwise(Tensor x) {
    int64_t last = *last_size(&x.shape);
    TnIntList row = TN_INTS(varies(last) ? 1 : last);
    static const int exact[] = {0, 7, 8, 9, 10, 13};
    switch (program.kind.integral ? exact[below(TN_COUNT(exact))] : below(15)) {
    case 0: return FLOATS("relu.out", x.shape, x.value);
    case 1: return FLOATS("hardtanh.out", x.shape, x.value, PTE_FLOAT(-0.5), PTE_INT(1));
    case 2: return FLOATS("tanh.out", x.shape, x.value);
    case 3: return FLOATS("gelu.out", x.shape, x.value, pte_value(tn_box_string("none")));
    case 4: return multiply(x, share(FLOATS("sigmoid.out", x.shape, x.value)).value);
    case 5: return tanh_gelu(x);
    case 6: return hardswish(x);
    case 7: return FLOATS("clone.out", x.shape, x.value, PTE_NONE);
    case 8: return add(x, constant(row, -1, 1));
    case 9: return multiply(x, constant(row, -1, 1));
    case 10: return FLOATS("sub.out", x.shape, x.value, partner(x).value, PTE_INT(1 + below(2)));
    case 11: return multiply(x, FLOATS("erf.out", x.shape, partner(x).value).value);
    case 12: return FLOATS("clamp.out", x.shape, x.value, PTE_NONE, PTE_FLOAT(-0.25));
    default: return add(x, partner(x).value);
    }
}

static Tensor swap_dims(Tensor x) {
    int64_t dims[] = {0, 1, 2, 3, 4, 5};
    int64_t a = below(x.shape.rank);
    int64_t b = below(x.shape.rank);
    dims[a] = b;
    dims[b] = a;
    return permute(x, (TnIntList){dims, (size_t)x.shape.rank});
}

/* If the two sizes have one bound, this looks like a reshape that changes nothing. */
static Tensor swap_sizes(Tensor x) {
    TnShape shape = x.shape;
    int64_t a = below(shape.rank), b = below(2) ? shape.rank - 1 : below(shape.rank);
    shape.sizes[a] = x.shape.sizes[b];
    shape.sizes[b] = x.shape.sizes[a];
    return reshape(x, tn_shape_sizes(&shape));
}

static Tensor rearrange(Tensor x) {
    int dim = (int)below(x.shape.rank);
    int64_t size = x.shape.sizes[dim];
    TnShape shape = x.shape;
    int64_t choice = below(6);
    if (choice == 0 && size > 1 && !varies(size) && !varies(size - 1)) {
        shape.sizes[dim] = size - 1;
        return FLOATS("slice_copy.Tensor_out", shape, x.value, PTE_INT(dim), PTE_INT(1), PTE_NONE,
                      PTE_INT(1));
    }
    if (choice == 1) {
        x = below(2) ? share(elementwise(x)) : x;
        shape.sizes[dim] *= 2;
        return FLOATS("cat.out", shape, pte_tensor_list(TN_INTS(partner(x).value, x.value)),
                      PTE_INT(dim));
    }
    if (choice == 2 && shape.rank < 5) {
        memmove(shape.sizes + dim + 1, shape.sizes + dim,
                (size_t)(shape.rank++ - dim) * sizeof size);
        shape.sizes[dim] = 1;
        x = FLOATS("unsqueeze_copy.out", shape, x.value, PTE_INT(dim));
        shape.sizes[dim] = 1 + below(2);
        return FLOATS("expand_copy.out", shape, x.value, size_list(shape), PTE_BOOL(false));
    }
    if (choice == 3 && shape.rank > 1) {
        memmove(shape.sizes + dim, shape.sizes + dim + 1,
                (size_t)(--shape.rank - dim) * sizeof size);
        return FLOATS("select_copy.int_out", shape, x.value, PTE_INT(dim), PTE_INT(-1));
    }
    return choice == 4 ? reshape(x, TN_INTS(numel(shape) / size, size)) : swap_dims(x);
}

static Tensor epilogue(Tensor x) {
    for (int64_t count = below(5); count-- > 0;)
        x = below(3) ? elementwise(share(x)) : below(2) ? swap_dims(x) : swap_sizes(x);
    return x;
}

static Tensor linear(Tensor x) {
    TnShape shape = x.shape;
    int64_t inputs = *last_size(&shape);
    if (varies(inputs))
        return swap_dims(x);
    int64_t rows = numel(shape) / inputs;
    int64_t outputs = *last_size(&shape) = below(2) && inputs < 20 ? inputs : 1 + below(6);
    double bound = 1 / sqrt((double)inputs);
    Tensor weight = {constant(TN_INTS(outputs, inputs), -bound, bound), 0, {2, {outputs, inputs}}};
    weight = permute(weight, TN_INTS(1, 0));
    x = reshape(x, TN_INTS(rows, inputs));
    TnShape flat = {2, {rows, outputs}};
    x = below(2) ? FLOATS("mm.out", flat, x.value, weight.value)
                 : FLOATS("addmm.out", flat, constant(TN_INTS(outputs), -1, 1), x.value,
                          weight.value, PTE_INT(1), PTE_INT(1));
    return epilogue(reshape(share(x), tn_shape_sizes(&shape)));
}

static Tensor batch_norm(Tensor x) {
    TnIntList channels = TN_INTS(x.shape.sizes[1]);
    Tensor out = allocate(TN_FLOAT32, x.shape);
    int64_t unused[] = {pte_tensor(TN_FLOAT32, TN_INTS(0), TN_STATIC, out.offset),
                        pte_tensor(TN_FLOAT32, TN_INTS(0), TN_STATIC, out.offset)};
    PTE_CALL("aten::_native_batch_norm_legit_no_training.out", x.value, constant(channels, -1, 1),
             constant(channels, -1, 1), constant(channels, -1, 1), constant(channels, 0.5, 2),
             PTE_FLOAT(0.1), PTE_FLOAT(1e-5), out.value, unused[0], unused[1], PTE_NONE);
    return out;
}

static Tensor convolution(Tensor x) {
    int64_t channels = x.shape.rank == 4 ? x.shape.sizes[1] : LONGEST;
    if (varies(channels) || channels > 20 || varies(x.shape.sizes[3]) ||
        varies(x.shape.sizes[3] + 2))
        return rearrange(x);
    TnShape shape = x.shape;
    int64_t groups = below(3) ? 1 : channels;
    int64_t size = below(2) ? 1 : 3;
    int64_t side_padding = size / 2;
    if (size == 3 && below(2)) {
        x.shape.sizes[3] += 2;
        x = FLOATS("constant_pad_nd.out", x.shape, x.value, PTE_INTS(2, 0), PTE_INT(below(3) == 0));
        side_padding = 0;
    }
    shape.sizes[1] = groups > 1 || below(2) ? channels : 1 + below(6);
    x = FLOATS("convolution.out", shape, x.value,
               constant(TN_INTS(shape.sizes[1], channels / groups, size, size), -0.3, 0.3),
               below(2) ? PTE_NONE : constant(TN_INTS(shape.sizes[1]), -1, 1), PTE_INTS(1, 1),
               PTE_INTS(size / 2, side_padding), PTE_INTS(1, 1), PTE_BOOL(false), PTE_INTS(0, 0),
               PTE_INT(groups));
    return epilogue(below(2) && !program.kind.integral ? batch_norm(share(x)) : x);
}

static Tensor rms_norm(Tensor x) {
    TnShape means = x.shape;
    *last_size(&means) = 1;
    Tensor squares = FLOATS("pow.Tensor_Scalar_out", x.shape, x.value, PTE_INT(2));
    Tensor mean = FLOATS("mean.out", means, squares.value, PTE_INTS(-1), PTE_BOOL(true), PTE_NONE);
    return epilogue(
        multiply(x, FLOATS("rsqrt.out", means, add(share(mean), number(0.1)).value).value));
}

static Tensor guarded_softmax(Tensor scores) {
    TnShape rows = scores.shape;
    *last_size(&rows) = 1;
    Tensor weights =
        FLOATS("_softmax.out", scores.shape, scores.value, PTE_INT(-1), PTE_BOOL(false));
    if (below(2))
        return weights;
    Tensor masked = BOOLS("eq.Scalar_out", scores.shape, scores.value, PTE_FLOAT(-INFINITY));
    Tensor any = BOOLS("any.out", rows, BOOLS("logical_not.out", scores.shape, masked.value).value,
                       PTE_INT(-1), PTE_BOOL(true));
    Tensor zeros = FLOATS("full_like.out", scores.shape, weights.value, PTE_INT(0), PTE_NONE);
    return FLOATS("where.self_out", scores.shape, BOOLS("logical_not.out", rows, any.value).value,
                  zeros.value, weights.value);
}

static Tensor mask_scores(Tensor scores) {
    int64_t keys = *last_size(&scores.shape);
    int64_t choice = below(4);
    if (choice == 0)
        return add(scores, constant(TN_INTS(varies(keys) ? 1 : keys), -2, 0));
    if (choice == 1 || varies(keys))
        return below(2) ? scores : add(scores, partner(scores).value);
    if (choice == 2) {
        Tensor rows = reshape(scores, TN_INTS(numel(scores.shape) / keys, keys));
        return reshape(add(rows, constant(TN_INTS(keys), -2, 0)), sizes_of(&scores));
    }
    TnTensor *hidden = tn_test_full(fixture, TN_BOOL, TN_INTS(keys), 0);
    ((bool *)hidden->data)[below(2) ? 0 : keys - 1] = keys > 1;
    int64_t fill = number((double[]){-3e38, -INFINITY, -2}[below(3)]);
    if (below(4) == 0) {
        TnShape row = {1, {keys}};
        return add(scores,
                   FLOATS("where.self_out", row, pte_constant(hidden), fill, number(0)).value);
    }
    return FLOATS("where.self_out", scores.shape, pte_constant(hidden), fill, scores.value);
}

static Tensor attention(Tensor x) {
    int rank = x.shape.rank;
    int64_t length = rank == 3 || rank == 4 ? x.shape.sizes[rank - 2] : LARGEST;
    if (length > 2 * LONGEST)
        return rearrange(x);
    int64_t width = *last_size(&x.shape);
    int64_t batch = numel(x.shape) / length / width;
    if (batch * length * length > LARGEST)
        return rearrange(x);
    Tensor query = FLOATS("mul.Scalar_out", x.shape, x.value, PTE_FLOAT(0.25));
    Tensor key = FLOATS("tanh.out", x.shape, partner(x).value);
    key = below(3) ? permute(key, rank == 3 ? TN_INTS(0, 2, 1) : TN_INTS(0, 1, 3, 2)) : key;
    query = below(3) ? query : swap_sizes(query);
    TnShape flat = {3, {batch, length, length}};
    Tensor scores =
        FLOATS("bmm.out", flat, reshape(share(query), TN_INTS(batch, length, width)).value,
               reshape(key, TN_INTS(batch, width, length)).value);
    TnShape heads = x.shape;
    *last_size(&heads) = length;
    scores = reshape(scores, tn_shape_sizes(&heads));
    if (below(2))
        scores = FLOATS("div.Scalar_out", heads, scores.value, PTE_INT(2));
    Tensor weights =
        reshape(share(guarded_softmax(mask_scores(mask_scores(scores)))), tn_shape_sizes(&flat));
    Tensor value = reshape(below(3) ? partner(x) : swap_sizes(x), TN_INTS(batch, length, width));
    return reshape(FLOATS("bmm.out", value.shape, weights.value, value.value), sizes_of(&x));
}

static Tensor update_row(Tensor state, Tensor x) {
    Tensor mean = FLOATS("mean.out", (TnShape){0}, x.value, PTE_NONE, PTE_BOOL(false), PTE_NONE);
    if (below(3))
        return FLOATS("index_put.out", state.shape, state.value,
                      pte_tensor_list(TN_INTS(-1, program.position)), mean.value,
                      PTE_BOOL(below(2)));
    Tensor row =
        FLOATS("expand_copy.out", shape_of(TN_INTS(4)), mean.value, PTE_INTS(4), PTE_BOOL(false));
    return FLOATS("select_scatter.out", state.shape, state.value, row.value, PTE_INT(0),
                  PTE_INT(below(4)));
}

/* Changes a row of a state, or gives it another's contents, or its own transposed. */
static Tensor mutate(Tensor x) {
    Tensor *state = &program.updates[below(STATES)];
    if (below(4))
        *state = update_row(*state, x);
    else
        *state = below(2) ? program.states[below(STATES)] : permute(*state, TN_INTS(1, 0));
    keep(*state);
    if (below(4) == 0) /* as the exporter writes it when asked to work in place */
        PTE_CALL("aten::index_put_", state->value, pte_tensor_list(TN_INTS(program.position)),
                 number(0.5), PTE_BOOL(true), state->value);
    return below(2) ? *state : program.states[below(STATES)];
}

/* Passes a tensor through one that has no bounds, as a data-dependent size would. */
static Tensor unbounded(Tensor x) {
    int64_t grown =
        pte_tensor(TN_FLOAT32, (TnIntList){(const int64_t[TN_MAX_RANK]){0}, (size_t)x.shape.rank},
                   TN_DYNAMIC_UNBOUND, PTE_UNPLANNED);
    PTE_CALL("aten::relu.out", x.value, grown, grown);
    return add(x, grown);
}

static Tensor add_pattern(void);

/* Adds a few patterns that leave no trace in the pool, and returns something of the shape of `x`.
 */
static Tensor add_body(Tensor x) {
    Tensor pool[POOL];
    bool kept[HOMES];
    memcpy(pool, program.pool, sizeof pool);
    memcpy(kept, program.kept, sizeof kept);
    memcpy(program.kept, program.taken, sizeof kept);
    program.depth++;
    program.pool[below(POOL)] = x;
    for (int64_t count = below(program.kind.integral ? 2 : 4); count-- > 0;)
        add_pattern();
    Tensor result = partner(x);
    program.depth--;
    memcpy(program.pool, pool, sizeof pool);
    for (int home = 0; home < HOMES; home++)
        program.taken[home] |= program.kept[home];
    memcpy(program.kept, kept, sizeof kept);
    return result;
}

static Tensor cond(Tensor x) {
    Tensor out = allocate(TN_FLOAT32, x.shape);
    int64_t condition =
        BOOLS("gt.Scalar_out", shape_of(TN_INTS(1)), program.position, PTE_INT(below(3))).value;
    const int64_t to_else = pte_next_step();
    pte_jump_unless(condition, 0);
    pte_move(add_body(x).value, out.value);
    const int64_t to_end = pte_next_step();
    pte_jump_unless(condition, 0);
    pte_jump_here_unless(to_else, condition);
    pte_move(add_body(x).value, out.value);
    pte_jump_here_unless(to_end, PTE_BOOL(false));
    return out;
}

/* A scan with two carries, which may change places, and a stack of the second. */
static Tensor scan(Tensor x) {
    if (dynamism(x.shape) != TN_STATIC || x.shape.rank > 3)
        return cond(x);
    TnShape stacked = {x.shape.rank + 1, {2}};
    memcpy(stacked.sizes + 1, x.shape.sizes, (size_t)x.shape.rank * sizeof(int64_t));
    const ProgramKind kind = program.kind;
    program.kind.channels_last = false;
    Tensor stack = allocate(TN_FLOAT32, stacked);
    program.kind = kind;
    Tensor carries[] = {allocate(TN_FLOAT32, x.shape), allocate(TN_FLOAT32, x.shape)};
    for (int i = 0; i < 2; i++)
        PTE_CALL("aten::copy_", carries[i].value, partner(x).value, PTE_BOOL(false),
                 carries[i].value);
    const int64_t index = PTE_INT(0), done = PTE_BOOL(false), start = pte_next_step();
    Tensor old = FLOATS("clone.out", x.shape, carries[0].value, PTE_NONE);
    Tensor next =
        below(3) ? FLOATS("clone.out", x.shape, add_body(carries[1]).value, PTE_NONE) : carries[1];
    PTE_CALL("aten::copy_", carries[0].value, next.value, PTE_BOOL(false), carries[0].value);
    PTE_CALL("aten::copy_", carries[1].value, old.value, PTE_BOOL(false), carries[1].value);
    PTE_CALL("executorch_prim::et_copy_index.tensor", stack.value, carries[1].value, index);
    PTE_CALL("executorch_prim::add.Scalar", index, PTE_INT(1), index);
    PTE_CALL("executorch_prim::eq.Scalar", index, PTE_INT(2), done);
    pte_jump_unless(done, start);
    PTE_CALL("executorch_prim::sub.Scalar", index, PTE_INT(2), index);
    return add(
        carries[0],
        FLOATS("select_copy.int_out", x.shape, stack.value, PTE_INT(0), PTE_INT(below(2))).value);
}

static Tensor control_flow(Tensor x) {
    if (program.depth == 2 || !program.kind.has_control_flow)
        return rearrange(x);
    return below(4) == 0 ? unbounded(x) : below(2) ? cond(x) : scan(x);
}

static Tensor add_pattern(void) {
    static Tensor (*const patterns[])(Tensor) = {elementwise,  epilogue,  rearrange,
                                                 control_flow, linear,    convolution,
                                                 rms_norm,     attention, mutate};
    memcpy(program.taken, program.kept, sizeof program.taken);
    for (int i = 0; i < POOL; i++)
        program.taken[program.pool[i].offset / HOME_SIZE] = true;
    const int64_t choices =
        (int64_t)TN_COUNT(patterns) - (program.kind.integral ? 3 : program.depth > 0);
    Tensor result = patterns[below(choices)](program.pool[below(POOL)]);
    if (numel(result.shape) <= LARGEST)
        program.pool[below(POOL)] = result;
    return result;
}

TnBytes write_random_program(ProgramKind kind) {
    memset(&program, 0, sizeof program);
    program.random = kind.seed * 0x9E3779B97F4A7C15U;
    program.kind = kind;
    pte_begin();
    Tensor inputs[] = {allocate(TN_FLOAT32, (TnShape){3, {2, LONGEST, 4}}),
                       allocate(TN_FLOAT32, (TnShape){4, {2, 3, 4, 5}}),
                       allocate(TN_INT64, (TnShape){1, {1}})};
    keep(inputs[2]);
    program.position = inputs[2].value;
    program.length = PTE_INT(0);
    PTE_CALL("aten::sym_size.int", inputs[0].value, PTE_INT(1), program.length);
    for (int i = 0; i < STATES; i++)
        keep(program.states[i] = program.updates[i] = allocate(TN_FLOAT32, (TnShape){2, {4, 4}}));
    for (int i = 0; i < POOL; i++)
        program.pool[i] = inputs[i % 2];

    for (int64_t count = 3 + below(kind.integral ? 4 : 15); count-- > 0;) {
        Tensor result = add_pattern();
        if (below(4) == 0) {
            keep(result);
            program.outputs[program.output_count++] = result.value;
        }
    }
    for (int i = 0; i < POOL; i += 2)
        program.outputs[program.output_count++] = program.pool[i].value;
    for (int i = 0; i < STATES; i++)
        PTE_CALL("aten::copy_", program.states[i].value, program.updates[i].value, PTE_BOOL(false),
                 program.states[i].value);
    TnBytes bytes = pte_end(TN_INTS(inputs[0].value, inputs[1].value, inputs[2].value),
                            (TnIntList){program.outputs, program.output_count});
    bytes.data = memcpy(OUT(TN_UINT8, TN_INTS((int64_t)bytes.size))->data, bytes.data, bytes.size);
    return bytes;
}
