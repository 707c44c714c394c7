"""Kinds of mistake that kernel libraries are known to make, each over the operators it can strike.

Two kinds need nothing here, since every case is also run channels-last and into outs of garbage.
"""

import math
from itertools import permutations, product

import torch

from ..case import FLOATS, REALS, call, cases, values

HALVES = (torch.float16, torch.bfloat16)
SIGNED = (torch.int8, torch.int16, torch.int32, torch.int64)
COMPARISONS = [f"{name}.Tensor_out" for name in ("eq", "ne", "lt", "le", "gt", "ge")]
REMAINDERS = ["remainder.Tensor_out", "fmod.Tensor_out"]
ARITHMETIC = ["add.out", "sub.out", "mul.out", "div.out", "atan2.out", "pow.Tensor_Tensor_out"]


@cases(*ARITHMETIC, *COMPARISONS, *REMAINDERS, "maximum.out", "minimum.out", "logical_xor.out")
def broadcasts_that_look_like_none(operator):
    """The element counts agree, or one is 1, and still the result has another shape."""
    shapes = ((7,), (1, 7)), ((3, 4), (1, 3, 1)), ((), (1,)), ((1, 1, 1), (5,)), ((4, 1), (1, 4))
    for pair in shapes:
        for first, second in permutations(pair):
            yield call(values(*first).abs() + 1, values(*second).abs() + 1)


@cases(*REMAINDERS, "floor_divide.out", "div.out_mode")
def signs_of_quotients(operator):
    modes = [{"rounding_mode": mode} for mode in ("floor", "trunc")] if "mode" in operator else [{}]
    for dtype, mode in product((*SIGNED, *FLOATS), modes):
        numerators = torch.arange(-20, 21)[:, None] * (0.75 if dtype.is_floating_point else 1)
        yield call(numerators.to(dtype), torch.tensor([-6, -4, -1, 1, 4, 6], dtype=dtype), **mode)


@cases("remainder.Scalar_out", "fmod.Scalar_out")
def signs_of_remainders_by_a_number(operator):
    for dtype, divisor in product((*SIGNED, *FLOATS), (-5, 5)):
        yield call(torch.arange(-17, 18).to(dtype), divisor)


@cases(*ARITHMETIC, *REMAINDERS, *COMPARISONS, "floor_divide.out", "maximum.out")
def digits_that_float32_would_lose(operator):
    reals = torch.tensor([1 + 2**-40, 987654321.0625, 2**24 + 1], dtype=torch.float64)
    yield call(reals, torch.tensor([1, 3.5, 2**24], dtype=torch.float64))
    if "pow" not in operator:
        yield call(torch.tensor([2**53 + 1, -(2**40) - 3]), torch.tensor([2**53, 7]))


def with_nan_at_each_place(length, dtype):
    """Row i has its NaN in column i, to visit every lane of a vector and its tail."""
    return values(length, length, dtype=dtype).fill_diagonal_(math.nan)


@cases("maximum.out", "minimum.out", "clamp.Tensor_out")
def nan_from_either_side(operator):
    for dtype in FLOATS:
        for pair in permutations((with_nan_at_each_place(19, dtype), values(19, 19, dtype=dtype))):
            yield call(*pair)


@cases("amax.out", "amin.out", "max.dim_max", "min.dim_min", "argmax.out", "argmin.out")
def nan_anywhere_in_a_reduction(operator):
    for dtype, dim in product(FLOATS, (0, 1)):
        yield call(with_nan_at_each_place(67, dtype), [dim] if operator[6:8] == "am" else dim)


@cases("cat.out")
def empty_tensors_among_others(operator):
    """Only shape [0] is skipped. Any other empty tensor must fit like the rest."""
    for empty, dim in product(((0,), (0, 0), (2, 0, 3), (0, 0, 0, 0)), (0, 1, -1)):
        for tensors in permutations((values(*empty), values(2, 5, 3), values(2, 5, 3))):
            yield call(list(tensors), dim)
        yield call([values(*empty), values(0, 0, 0)], dim)


@cases("index.Tensor_out", "index_put.out", "index_put_")
def negative_indices(operator):
    source = values(5, 6, 7)
    for dim, dtype in product(range(3), (torch.int64, torch.int32)):
        size = source.size(dim)
        for picks in ([-1, 1, -size], [-size - 1], [size]):
            indices = [None] * dim + [torch.tensor(picks, dtype=dtype)]
            yield call(source, indices, *([values()] if "put" in operator else []))


@cases("_upsample_bilinear2d_aa.out")
def wide_antialiasing_windows(operator):
    for size, corners in product(([1, 1], [2, 5], [7, 3], [40, 2]), (False, True)):
        yield call(values(1, 2, 37, 53), size, corners)


@cases("upsample_nearest2d.vec_out")
def nearest_pixel_at_every_ratio(operator):
    for source, target in product((3, 14, 22, 26, 49), (1, 10, 33, 46, 64, 82, 98)):
        ramp = torch.arange(float(source))
        yield call(ramp.view(1, 1, 1, -1), [1, target], None)
        yield call(ramp.view(1, 1, -1, 1), [target, 1], None)


@cases("sum.IntList_out", "mean.out", "cumsum.out", "_softmax.out", "_log_softmax.out")
def sums_that_stall_in_a_half(operator):
    for dtype, dim in product(HALVES, (0, 1)):
        terms = torch.ones(5000, 3, dtype=dtype).transpose(0, dim).contiguous()
        if "softmax" in operator:
            yield call(terms, dim, False)
        else:
            yield call(terms, dim if "cumsum" in operator else [dim])


@cases("mm.out")
def products_that_stall_in_a_half(operator):
    for dtype in HALVES:
        yield call(torch.ones(2, 5000, dtype=dtype), torch.ones(5000, 3, dtype=dtype))


def hard_statistics(*sizes):
    """Squares beyond float16, a count that no half holds, and a mean that dwarfs the spread."""
    yield (values(*sizes) * 2000).half()
    yield (values(*sizes) + 5).bfloat16()
    yield values(*sizes).mul(2).round() + 70000
    yield values(*sizes, dtype=torch.float64).round() + 1e6


def layer_norm_about_first(rows, *arguments):
    """With no wider dtype to judge by, an exact subtraction spares PyTorch the large mean."""
    first = rows[..., :1]
    out, mean, rstd = torch.native_layer_norm(rows - first, *arguments)
    return out, mean + first, rstd


@cases("native_layer_norm.out")
def hard_layer_statistics(operator):
    for length in (4, 2051):
        for rows in hard_statistics(3, length):
            reference = layer_norm_about_first if rows.dtype == torch.float64 else None
            yield call(rows, [length], None, None, 1e-5, reference=reference)


@cases("native_group_norm.out")
def hard_group_statistics(operator):
    for planes in hard_statistics(2, 4, 1027):
        if planes.dtype != torch.float64:
            yield call(planes, None, None, 2, 4, 1027, 2, 1e-5)


@cases("var.correction_out", "var_mean.correction_out")
def hard_variances(operator):
    for dim in (0, 1):
        for rows in hard_statistics(35, 259):
            if rows.dtype != torch.float64:
                yield call(rows, [dim])


@cases("_native_batch_norm_legit.no_stats_out")
def instance_norm(operator):
    for dtype, shape in product(FLOATS, ((1, 6, 9), (1, 6, 5, 3), (4, 6), (2, 6, 2, 3, 2))):
        for affine in ((None, None), (values(6, dtype=dtype), values(6, dtype=dtype))):
            yield call(values(*shape, dtype=dtype), *affine, True, 0.1, 1e-5)


@cases("convolution.out")
def every_rank_and_weight_order(operator):
    """A weight with one channel is dense in several orders of its dimensions."""
    for rank, transposed, outputs in product((1, 2, 3), (False, True), (1, 4)):
        channels = (3, outputs) if transposed else (outputs, 3)
        weight = values(*channels[::-1], *[2] * rank).transpose(0, 1)
        ones, zeros = [1] * rank, [0] * rank
        image = values(2, 3, *[5] * rank)
        yield call(image, weight, values(outputs), [2] * rank, ones, ones, transposed, zeros, 1)


FILLS = {
    "aten::scatter.value_out": lambda base, value: call(base, 0, torch.tensor([2]), value),
    "aten::masked_fill.Scalar_out": lambda base, value: call(base, base == base, value),
    "aten::constant_pad_nd.out": lambda base, value: call(base, [1, 1], value),
    "aten::fill.Scalar_out": call,
    "aten::full_like.out": call,
    "aten::full.out": lambda base, value: call([4], value, result_dtype=base.dtype),
}


@cases(*FILLS)
def numbers_that_the_dtype_cannot_hold(operator):
    for dtype, value in product(REALS, (128, -129, 256, 40000, 2**31, 1e39, math.inf, math.nan)):
        yield FILLS[operator](values(4, dtype=dtype), value)


@cases("constant_pad_nd.out")
def negative_pads_crop(operator):
    for pads in product((-4, -2, 0, 3), (-3, 1), (-1, 2), (-2, 0)):
        yield call(values(2, 4, 5), list(pads), -1.5)
