"""Rotary embedding, held to the operators that models write it with."""

import torch

from ..case import call, cases, values

# The leading sizes of the input and of the angles, and the pairs in a line.
SHAPES = (
    ((2,), (), 2),
    ((), (), 1),
    ((1, 3, 2), (3, 1), 19),
    ((2, 70, 9), (1, 70, 1), 32),
    ((3, 2), (3, 2), 48),
    ((0, 2), (2,), 4),
)


def rotate_pairs(x, cos, sin):
    a, b = x.unbind(-1)
    return torch.stack([a * cos - b * sin, a * sin + b * cos], -1)


def rotate_halves(x, cos, sin):
    a, b = x.chunk(2, -1)
    return x * cos + torch.cat([-b, a], -1) * sin


@cases("tenon::rotate_pairs.out")
def neighbours(operator):
    for sizes, angles, pairs in SHAPES:
        cos, sin = values(*angles, pairs), values(*angles, pairs)
        yield call(values(*sizes, pairs, 2), cos, sin, reference=rotate_pairs)
    yield call(values(2, 3), values(2), values(2), refused="'input'")
    yield call(values(4, 3, 2), values(4, 1), values(3), refused="'cos'")
    yield call(values(4, 3, 2), values(3), values(2, 3), refused="'sin'")


@cases("tenon::rotate_halves.out")
def halves(operator):
    for sizes, angles, pairs in SHAPES:
        cos, sin = values(*angles, 2 * pairs), values(*angles, 2 * pairs)
        yield call(values(*sizes, 2 * pairs), cos, sin, reference=rotate_halves)
    yield call(values(2, 3), values(3), values(3), refused="even")
    yield call(values(3, 4), values(2), values(4), refused="'cos'")
