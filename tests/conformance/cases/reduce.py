"""Reductions, scans, norms, sorting and distances: shapes that cross every block and tree."""

import math

import torch

from ..case import FLOATS, REALS, call, cases, values

aten = torch.ops.aten
NUMBERS = tuple(dtype for dtype in REALS if dtype != torch.bool)

# Short, odd and long, on either side of a reduced dimension.
SHAPES = [
    (37, 67),
    (1031, 3),
    (3, 20011),
    (301, 1100),
    (130, 5, 3),
    (90, 7, 20),
    (700, 2),
    (2, 131, 35),
    (70001,),
]


def each_dim(dtypes):
    """Every dimension of every shape, as float32 and in turn as each of `dtypes`."""
    spots = [(shape, dim) for shape in SHAPES for dim in range(len(shape))]
    for turn, (shape, dim) in enumerate(spots):
        for dtype in dict.fromkeys([torch.float32, dtypes[-1 - turn % len(dtypes)]]):
            yield values(*shape, dtype=dtype), dim


def with_specials(tensor):
    """With repeats, zeros of both signs, infinities and NaNs."""
    specials = torch.tensor([0.0, -0.0, 1, 1, math.inf, -math.inf, math.nan, -math.nan])
    picks = torch.randint(tensor.numel(), (max(tensor.numel() // 50, 8),))
    tensor.view(-1)[picks] = specials[torch.arange(len(picks)) % 8].to(tensor.dtype)
    return tensor


@cases("sum.IntList_out", "amax.out", "amin.out", "any.dims_out")
def sets_of_dims(operator):
    for tensor, dim in each_dim(REALS):
        yield call(tensor * (torch.rand(tensor.shape) < 0.02 if "any" in operator else 1), [dim])
    for dims in [0, 2], [1, 3], [0, 2, 3], [2, 3], [0, 1, 2, 3]:
        yield call(values(9, 70, 13, 11), dims)
        yield call(values(700, 3, 2, 2), dims, True)
        yield call(values(300, 5, 40, 8)[:, :3, ::2, :3], dims)
        yield call(values(1, 70, 1, 11).expand(9, 70, 13, 11), dims)
    yield call(with_specials(values(40, 77)), [0])
    yield call(with_specials(values(77, 40)), [1])


@cases("sum.IntList_out", "mean.out")
def other_dtypes(operator):
    for dtype in FLOATS:
        yield call(values(37, 300, dtype=dtype), [0])
        yield call(values(37, 300), [1], dtype=dtype)
    yield call(values(5, 70, dtype=torch.int16), [1], dtype=torch.float32)
    yield call(values(5, 70, dtype=torch.complex64), [0])
    yield call(values(5, 70), [1], dtype=torch.complex128)
    yield call(values(5, 70_001, dtype=torch.complex64), [1])
    for cols in 2, 4, 8, 16:
        yield call(values(3, 9001, cols), [1])
    yield call(values(2, 200, 7, 7), [2, 3], True)
    yield call(torch.full((3_000_001,), 0.1), None)
    yield call(torch.full((300_001, 9), 0.1), [0])


@cases("prod.int_out", "cumprod.out")
def products(operator):
    for tensor, dim in each_dim((torch.float64, torch.int64, torch.int8)):
        # Signs and a few twos, whose products are exact in any order and any dtype.
        twos = torch.rand(tensor.shape) < 1 / tensor.size(dim)
        yield call((torch.where(tensor < 0, -1, 1) * (1 + twos)).to(tensor.dtype), dim)


@cases("argmax.out", "argmin.out", "max.dim_max", "min.dim_min", "median.dim_values", "cumsum.out")
def along_a_dim(operator):
    for tensor, dim in each_dim(NUMBERS):
        yield call(tensor, dim)
    for dim in 0, 1:
        yield call(with_specials(values(150, 40)), dim)
        yield call(torch.full((150, 40), -math.inf), dim)


@cases("argmax.out", "argmin.out", "median.out", "max.unary_out", "min.unary_out")
def over_everything(operator):
    for dtype in NUMBERS:
        yield call(values(301, 307, dtype=dtype).t())
    yield call(with_specials(values(50001)))


@cases("var.correction_out", "var_mean.correction_out")
def variances(operator):
    for tensor, dim in each_dim(FLOATS):
        yield call(tensor, [dim], correction=dim / 2)
    for dims in [0], [1], [0, 1]:
        yield call(values(301, 517) / 8 + 30000, dims)
        yield call(torch.full((301, 517), 0.1), dims)


@cases("_softmax.out", "_log_softmax.out")
def softmaxes(operator):
    for tensor, dim in each_dim(FLOATS):
        yield call(tensor * 4, dim, False)
    for dim in 0, 1:
        yield call(with_specials(values(30, 41)), dim, False)
        yield call(values(30, 41).masked_fill(values(30, 41) > 0, -math.inf) + 1e4, dim, False)


ROWS = [(3, 5), (131, 67), (300, 384), (1100, 3), (3, 20011)]


@cases("native_layer_norm.out")
def layer_norms(operator):
    for dtype in FLOATS:
        for rows, cols in ROWS:
            weight, bias = values(2, cols, dtype=dtype)
            yield call(values(rows, cols, dtype=dtype), [cols], weight, bias, 1e-5)
    yield call(values(40, 5, 7, dtype=torch.bfloat16), [5, 7], values(5, 7), None, 1e-5)
    yield call(values(40, 70) + torch.arange(40.0)[:, None] ** 3, [70], None, values(70), 1e-5)


def rms_norm(tensor, weight, eps):
    wide = tensor.double()
    scaled = wide * (wide.square().mean(-1, keepdim=True) + eps).rsqrt()
    return (scaled if weight is None else scaled * weight.double()).to(tensor.dtype)


@cases("tenon::rms_norm.out")
def rms_norms(operator):
    for dtype in FLOATS:
        for rows, cols in ROWS:
            weight = values(cols, dtype=dtype)
            yield call(values(rows, cols, dtype=dtype), weight, 1e-6, reference=rms_norm)
    yield call(values(2, 3, 40, dtype=torch.float16) * 900, values(40), 0.5, reference=rms_norm)
    yield call(with_specials(values(20, 9)), None, 1e-6, reference=rms_norm)
    yield call(values(0, 4), None, 1e-6, reference=rms_norm)
    yield call(values(2, 4), values(3), 1e-6, refused="weight of shape [4]")
    yield call(values(), None, 1e-6, refused="dimensions")


IMAGES = [(2, 6, 5), (70, 12), (2, 36, 7, 7), (3, 6, 67, 71), (2, 6, 3, 4, 5)]


def images():
    for dtype in FLOATS:
        for shape in IMAGES:
            yield values(*shape, dtype=dtype) + 1, *values(2, shape[1], dtype=dtype)
    yield values(2, 6, 9, dtype=torch.float16), values(6), values(6)
    yield values(2, 6, 90) + 20000, values(6), None


@cases("_native_batch_norm_legit_no_training.out", "_native_batch_norm_legit.out")
def running_batch_norms(operator):
    for image, weight, bias in images():
        running = weight.flip(0) + image.float().mean().item(), weight.abs() + 0.5
        for mode in [[]] if "no_training" in operator else [[True], [False]]:
            yield call(image, weight, bias, *running, *mode, 0.1, 1e-5)


@cases("_native_batch_norm_legit.no_stats_out")
def batch_norms(operator):
    for image, weight, bias in images():
        yield call(image, weight, bias, True, 0.1, 1e-5)
    yield call(values(2, 3), None, None, False, 0.1, 1e-5, refused="training must be true")


def group_sizes(image, groups):
    return *image.shape[:2], math.prod(image.shape[2:]), groups


@cases("native_group_norm.out")
def group_norms(operator):
    for turn, (image, weight, bias) in enumerate(images()):
        yield call(image, weight, bias, *group_sizes(image, 1 + turn % 3), 1e-5)


MASKS = [[True, True, True], [True, False, False], [False, True, False], [False, False, True]]


def in_float64(operator):
    """PyTorch's own gradients add up in the input's dtype, halves included."""

    def reference(*arguments):
        wide = [each.double() if torch.is_tensor(each) else each for each in arguments]
        return [each if each is None else each.to(arguments[0].dtype) for each in operator(*wide)]

    return reference


@cases("native_layer_norm_backward.out")
def layer_norm_gradients(operator):
    reference = in_float64(aten.native_layer_norm_backward)
    for dtype in FLOATS:
        for turn, shape in enumerate([*ROWS, (2, 3, 4, 5), (0, 4)]):
            sizes = list(shape[len(shape) // 2 :])
            grad, tensor = values(2, *shape, dtype=dtype)
            weight, bias = values(2, *sizes, dtype=dtype)
            _, mean, rstd = aten.native_layer_norm(tensor, sizes, weight, bias, 0.1)
            for mask in MASKS[0], MASKS[1 + turn % 3]:
                yield call(grad, tensor, sizes, mean, rstd, weight, bias, mask, reference=reference)
    grad, tensor = values(2, 3, 4)
    mean, rstd = values(2, 3, 1)
    yield call(grad, tensor, [4], mean, rstd, None, None, MASKS[1])
    yield call(grad, tensor, [4], mean, rstd, None, None, MASKS[2], refused="no weight")
    yield call(grad, tensor, [4], mean[:2], rstd, None, None, MASKS[1], refused="elements in mean")
    yield call(grad[:2], tensor, [4], mean, rstd, None, None, MASKS[1], refused="grad_out")


@cases("native_group_norm_backward.out")
def group_norm_gradients(operator):
    reference = in_float64(aten.native_group_norm_backward)
    for dtype in FLOATS:
        for turn, shape in enumerate(IMAGES):
            grad, image = values(2, *shape, dtype=dtype)
            weight, sizes = values(shape[1], dtype=dtype), group_sizes(image, 1 + turn % 3)
            _, mean, rstd = aten.native_group_norm(image, weight, None, *sizes, 0.1)
            for mask in MASKS[0], MASKS[1 + turn % 3]:
                yield call(grad, image, mean, rstd, weight, *sizes, mask, reference=reference)
    grad, image = values(2, 2, 4, 3)
    mean, rstd = values(2, 2, 2)
    yield call(grad, image, mean, rstd, None, 2, 4, 3, 2, MASKS[1])
    yield call(grad, image, mean, rstd, None, 2, 4, 5, 2, MASKS[1], refused="HxW")


def hard_to_order():
    """Lanes of ties, of specials, of near neighbours and of whole ranges, short and long."""
    for length, dtype in zip((2, 3, 17, 32, 5, 9, 64, 128, 11), NUMBERS, strict=True):
        yield values(131, length, dtype=dtype)
        yield with_specials(values(67, length))
    for length in 7, 100, 3001:
        for dtype in FLOATS:
            yield with_specials(values(3, length, dtype=dtype))
        yield torch.randint(-(2**63), 2**63 - 1, (2, length))
        yield torch.randint(-(2**31), 2**31 - 1, (2, length), dtype=torch.int32)
        yield torch.randint(3, (2, length)) * 2**61 + torch.randint(500, (2, length))
        yield values(2, length, dtype=torch.float64) * 1e-12 + values(2, length).sign()
        yield torch.arange(2.0 * length).view(2, length)
        yield torch.ones(2, length)


@cases("sort.values", "sort.values_stable")
def sorts(operator):
    stable = {"stable": True} if "stable" in operator else {}
    for turn, (tensor, dim) in enumerate(each_dim(REALS)):
        yield call(tensor, dim=dim, descending=turn % 3 == 0, **stable)
    for tensor in hard_to_order():
        for descending in False, True:
            yield call(tensor, descending=descending, **stable)


@cases("topk.values")
def tops(operator):
    for turn, (tensor, dim) in enumerate(each_dim(NUMBERS)):
        yield call(tensor, min(tensor.size(dim), 1 + turn**2), dim, turn % 3 != 0)
    for tensor in hard_to_order():
        for k in {2, tensor.size(1) // 5, tensor.size(1) // 3}:
            for largest in False, True:
                yield call(tensor, k, -1, largest)


@cases("median.dim_values")
def medians(operator):
    for tensor in hard_to_order():
        yield call(tensor, 1, True)


@cases("searchsorted.Tensor_out")
def searches(operator):
    for turn, dtype in enumerate(NUMBERS):
        for length in 1, 2, 31, 32, 1000:
            sequences, right = values(3, length, dtype=dtype), turn % 2 == 0
            ordered, sorter = sequences.sort()
            yield call(ordered, values(3, 1101, dtype=dtype), right=right, out_int32=not right)
            yield call(sequences, values(3, 21), right=not right, sorter=sorter)
    yield call(values(1031, 7).sort().values, values(1031, 3))
    yield call(with_specials(values(40)).sort().values, with_specials(values(5, 30)))


@cases("bucketize.Scalar_out")
def scalar_buckets(operator):
    for dtype in NUMBERS:
        boundaries = torch.tensor([0, 1, 1, 4], dtype=dtype)
        for number in 1, 1.0001, True, math.nan:
            yield call(number, boundaries, right=number == 1, out_int32=dtype.is_floating_point)
    yield call(1, values(2, 2), refused="one dimension")


POWERS = 0.0, 1.0, 2.0, 0.5, 3.0, math.inf


@cases("_cdist_forward.out")
def distances(operator):
    for p in POWERS:
        yield call(values(2, 1, 71, 131), values(3, 37, 131), p, 2)
        yield call(*values(2, 70, 3, dtype=torch.float64), p, 2)
        yield call(with_specials(values(9, 4)), values(5, 4), p, 2)
        yield call(values(7, 1, 3, 301), values(53, 2, 301), p, 2)
        yield call(values(1031, 5, dtype=torch.float64), values(1, 5, dtype=torch.float64), p, 2)
    for dtype in torch.float16, torch.bfloat16:
        reference = in_float64(lambda *arguments: [aten._cdist_forward(*arguments)])
        yield call(*values(2, 35, 9, dtype=dtype), 2.0, None, reference=reference)


@cases("_pdist_forward.out")
def pair_distances(operator):
    for p in POWERS:
        yield call(values(161, 131), p)
        yield call(values(33, 3, dtype=torch.float64), p)
        yield call(with_specials(values(9, 4)), p)
    for dtype in torch.float16, torch.bfloat16:
        reference = in_float64(lambda *arguments: [aten._pdist_forward(*arguments)])
        yield call(values(35, 9, dtype=dtype), 1.0, reference=reference)
