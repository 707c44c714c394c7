"""The primitives stand for Python's arithmetic on sizes, so Python gives their answers."""

import math
import operator as python
from itertools import product

import torch

from ..case import REALS, call, cases, values

INTS = (0, 1, -1, 2, 7, -7, 12, 2**31, -(2**31) - 1)
FLOATS = (0.5, -0.5, 1.5, 2.5, -2.5, 0.1, -7.75, 3.0, 1e9 + 0.5)
NUMBERS = INTS + FLOATS
LARGEST, SMALLEST = 2**63 - 1, -(2**63)

BINARY = {
    "add.Scalar": python.add,
    "sub.Scalar": python.sub,
    "mul.Scalar": python.mul,
    "eq.Scalar": python.eq,
    "ge.Scalar": python.ge,
    "gt.Scalar": python.gt,
    "le.Scalar": python.le,
    "lt.Scalar": python.lt,
    "sym_max.Scalar": torch.sym_max,
    "sym_min.Scalar": torch.sym_min,
}
DIVISIONS = {
    "truediv.Scalar": (python.truediv, NUMBERS),
    "floordiv.Scalar": (python.floordiv, NUMBERS),
    "floordiv.int": (python.floordiv, INTS),
    "mod.Scalar": (python.mod, INTS),
    "mod.int": (python.mod, INTS),
}
TO_INT = {
    "ceil.Scalar": math.ceil,
    "round.Scalar": round,
    "trunc.Scalar": math.trunc,
    "sym_int.Scalar": int,
}
UNARY = TO_INT | {"neg.Scalar": python.neg, "sym_float.Scalar": float}


def primitives(*names):
    return cases(*(f"executorch_prim::{name}" for name in names))


def short(operator):
    return operator.partition("::")[2]


@primitives(*BINARY)
def pairs(operator):
    for a, b in product(NUMBERS, NUMBERS):
        yield call(a, b, reference=BINARY[short(operator)])


@primitives(*DIVISIONS)
def divisions(operator):
    function, numbers = DIVISIONS[short(operator)]
    for a, b in product(numbers, numbers):
        if b:
            yield call(a, b, reference=function)
    if function is not python.truediv:
        yield call(7, 0, refused="zero")
    if function is python.mod:
        yield call(SMALLEST, -1, reference=function)


@primitives(*UNARY)
def single_numbers(operator):
    for a in NUMBERS:
        yield call(a, reference=UNARY[short(operator)])


@primitives(*TO_INT)
def floats_without_an_int(operator):
    for a in (math.nan, math.inf, -1e30):
        yield call(a, refused="")


@primitives("add.Scalar", "sub.Scalar", "mul.Scalar", "floordiv.Scalar", "floordiv.int")
def overflow(operator):
    yield call(SMALLEST, 1 if "sub" in operator else -1, refused="")


@primitives("eq.Scalar", "ge.Scalar", "gt.Scalar", "le.Scalar", "lt.Scalar")
def comparisons_that_floats_would_spoil(operator):
    for a, b in ((LARGEST, LARGEST - 1), (math.nan, 1), (math.nan, math.nan), (True, False)):
        yield call(a, b, reference=BINARY[short(operator)])


@primitives("sym_not.Scalar")
def negation(operator):
    for a in (True, False):
        yield call(a, reference=python.not_)


@primitives("sym_ite.Scalar")
def choice(operator):
    for condition, (a, b) in product((True, False), ((3, -4), (0.5, 2.0), (True, False))):
        yield call(condition, a, b, reference=torch.sym_ite)


@cases("sym_size.int")
def sizes(operator):
    for dim in range(-4, 4):
        yield call(values(2, 0, 5), dim)
    yield call(values(), 0)


@cases("sym_numel")
def element_counts(operator):
    for shape in ((), (0, 3), (2, 3, 5)):
        yield call(values(*shape))


@cases("_local_scalar_dense")
def items(operator):
    for dtype, shape in product(REALS, ((), (1, 1), (0,))):
        yield call(values(*shape, dtype=dtype))


@primitives("et_view.default")
def views(operator):
    def reshaped(source, size, out):
        out.copy_(source.reshape(size))

    for dtype, size in product(REALS, ([24], [4, -1], [1, 6, 2, 2])):
        source = values(2, 3, 4, dtype=dtype)
        yield call(source, size, torch.zeros_like(source.reshape(size)), reference=reshaped)
    yield call(values(2, 3), [4, -1], values(6), refused="")
    yield call(values(2, 3), [-1, -1], values(6), refused="")


@primitives("et_copy_index.tensor")
def rows(operator):
    def with_row(stack, row, index):
        stack[index] = row

    for dtype in REALS:
        yield call(values(3, 2, 5, dtype=dtype), values(2, 5, dtype=dtype), 2, reference=with_row)
    yield call(values(3, 2, 5), values(2, 4), 2, refused="")
    yield call(values(3, 2, 5), values(2, 5), -1, refused="")
