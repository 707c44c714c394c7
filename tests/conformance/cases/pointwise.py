"""Elementwise operators: special values, Scalar overloads, and shapes that cross blocks."""

from itertools import product
from math import inf, nan

import torch
from torch.nn import functional

from ..case import COMPLEXES, FLOATS, INTEGERS, REALS, call, cases, values


def named(names, overload):
    return [f"{name}.{overload}" for name in names.split()]


UNARY = [
    *named("acos acosh asin asinh atan atanh cos cosh erf exp expm1 log log10 log1p log2", "out"),
    *named("logit reciprocal rsqrt sigmoid sin sinh sqrt tan tanh abs neg sign ceil floor", "out"),
    *named("round trunc isinf isnan relu hardtanh leaky_relu elu silu logical_not", "out"),
]
COMPARISONS = "eq ne lt le gt ge"
BITWISE = "bitwise_and bitwise_or bitwise_xor"
SHIFTS = "bitwise_left_shift bitwise_right_shift"
BINARY = [
    *named("add sub mul div floor_divide atan2 maximum minimum", "out"),
    *named("logical_and logical_or logical_xor", "out"),
    *named(f"fmod remainder {COMPARISONS} {BITWISE} {SHIFTS}", "Tensor_out"),
    "pow.Tensor_Tensor_out",
]
WITH_SCALAR = [
    *named(f"add sub rsub mul div fmod remainder {COMPARISONS} {BITWISE}", "Scalar_out"),
    *named(SHIFTS, "Tensor_Scalar_out"),
    "pow.Tensor_Scalar_out",
]
SCALARS = (True, 2, 3, -1, 0, 300, 0.1, 0.5, -2.5)

# Rows, columns, short rows, and more than a block or a thread's share.
BROADCASTS = (
    ((37, 1031), (1031,)),
    ((700, 49), (700, 1)),
    ((3001, 3), (3,)),
    ((3001, 1), (1, 5)),
    ((2, 1, 4099), (3, 1)),
)


def special(dtype):
    if dtype == torch.bool:
        return torch.tensor([False, True])
    if not dtype.is_floating_point:
        info = torch.iinfo(dtype)
        return torch.tensor([info.min, -7, -2, -1, 1, 2, 3, 7, 8, 31, 64, info.max]).to(dtype)
    magnitudes = torch.tensor([0, 0.5, 1, 2, 2.5, 3, 1000, inf], dtype=dtype)
    return torch.cat([magnitudes, -magnitudes, torch.tensor([nan], dtype=dtype)])


def nonzero(tensor):
    return tensor.masked_fill(tensor == 0, 1)


@cases(*UNARY)
def special_and_spread_values(operator):
    for dtype in FLOATS:
        yield call(special(dtype))
        yield call((values(2051) * 10 ** torch.linspace(-4, 3, 2051)).to(dtype))
    yield call(values(3, 17001))


@cases("gelu.out")
def both_gelus(operator):
    for dtype, approximate in product(FLOATS, ("none", "tanh")):
        yield call(torch.linspace(-12, 12, 4099).to(dtype), approximate=approximate)


@cases(*BINARY)
def every_pair_of_special_values(operator):
    for dtype in REALS:
        left, right = special(dtype), special(dtype)
        if dtype in INTEGERS:
            right = nonzero(right)
            # PyTorch traps on the lowest integer over -1.
            left = left[1:] if operator.startswith(("aten::fmod", "aten::remainder")) else left
        yield call(left[:, None], right)


@cases("add.out", "div.out", "lt.Tensor_out", "remainder.Tensor_out", "pow.Tensor_Tensor_out")
def broadcasts_across_blocks(operator):
    mixes = [(dtype, dtype) for dtype in (torch.float32, torch.bfloat16, torch.int8, torch.int64)]
    mixes += [(torch.int16, torch.float16), (torch.float32, torch.float64)]
    for (left, right), (first, second) in product(BROADCASTS, mixes):
        yield call(values(*left, dtype=first), nonzero(values(*right, dtype=second)))
    yield call(values(131, 257), values(257, 131).t())


@cases("add.out", "sub.out", "mul.out", "div.out")
def complex_rows(operator):
    for (left, right), dtype in product(BROADCASTS[1:4], COMPLEXES):
        yield call(values(*left, dtype=dtype), values(*right, dtype=dtype))


@cases(*WITH_SCALAR)
def scalar_operands(operator):
    for dtype, scalar in product(REALS, SCALARS):
        yield call(values(67, dtype=dtype), scalar)


@cases("pow.Tensor_Scalar_out")
def plain_powers(operator):
    for dtype, exponent in product(FLOATS, (2, 3, 0.5, -0.5, -1, -2)):
        yield call(values(131, dtype=dtype), exponent)


@cases("pow.Scalar_out")
def scalar_bases(operator):
    for dtype, scalar in product(REALS, SCALARS):
        yield call(scalar, values(67, dtype=dtype))


@cases("add.Scalar_out", "sub.Scalar_out", "rsub.Scalar_out")
def scaled_scalars(operator):
    for dtype, alpha in product(REALS, (2, -0.5, 200, True)):
        yield call(values(35, dtype=dtype), 3, alpha)


@cases("div.Scalar_mode_out")
def rounded_quotients(operator):
    for dtype, scalar, mode in product(REALS, (3, -2, 0, 0.3), (None, "trunc", "floor", "up")):
        yield call(values(35, dtype=dtype), scalar, rounding_mode=mode)


@cases("clamp.out", "hardtanh.out")
def scalar_bounds(operator):
    bounds = [(0, 6), (-2, 0.5), (3, 1), (0, 1000)]
    if "clamp" in operator:
        bounds += [(None, 2), (-0.1, None), (None, None), (nan, 1), (False, True)]
    for dtype, (low, high) in product(REALS, bounds):
        yield call(special(dtype), low, high)


@cases("where.self_out")
def broadcast_choices(operator):
    for (left, right), dtype in product(BROADCASTS[:4], (torch.uint8, *FLOATS[:3], *COMPLEXES)):
        mask = values(*right, dtype=torch.bool)
        yield call(mask, values(*left, dtype=dtype), values(*right, dtype=dtype))


@cases("masked_fill.Scalar_out")
def filled_values(operator):
    for dtype, value in product(REALS, (True, -1, 300, 2.5, -inf)):
        yield call(values(3, 35, dtype=dtype), values(35, dtype=torch.bool), value)


# In the order of TnChainOperation.
CHAIN_OPERATIONS = [
    *(torch.neg, torch.abs, torch.reciprocal, torch.sqrt, torch.rsqrt, lambda x: x**3),
    *(torch.exp, torch.log, torch.sin, torch.cos, torch.tanh, torch.erf, torch.sigmoid),
    *(functional.silu, functional.gelu, lambda x: functional.gelu(x, approximate="tanh")),
    *(torch.add, torch.sub, torch.mul, torch.div, torch.maximum, torch.minimum),
    *(functional.leaky_relu, torch.clamp),
]
TANH, ADD, MUL, LEAKY_RELU, CLAMP = 10, 16, 18, 22, 23


def run_chain(inputs, constants, steps):
    results = [*inputs, *constants]
    for operation, *operands in torch.tensor(steps).view(-1, 4).tolist():
        arity = 1 + (operation >= ADD) + (operation == CLAMP)
        results.append(CHAIN_OPERATIONS[operation](*(results[i] for i in operands[:arity])))
    return results[-1]


@cases("tenon::chain.out")
def chains(operator):
    for operation in range(len(CHAIN_OPERATIONS)):
        operands = [4, 2, 3] if operation >= LEAKY_RELU else [4, 1, 0]
        steps = [ADD, 0, 1, 0, operation, *operands]
        yield call([values(3, 19), values(19)], [0.25, 1.0], steps, reference=run_chain)
    steps = [MUL, 0, 1, 0, ADD, 5, 2, 0, CLAMP, 6, 3, 4, MUL, 7, 5, 0, ADD, 8, 6, 0]
    for (left, right), dtype in product(BROADCASTS, FLOATS):
        inputs = [values(*left, dtype=dtype), values(*right, dtype=dtype)]
        yield call(inputs, [0.5, 0.0, inf], steps, reference=run_chain)
    yield call([values(3)], [], [TANH, 1, 0, 0], refused="a value numbered below 1")
