"""Complex numbers: making them, their functions, and their products."""

import torch

from ..case import COMPLEXES, call, cases, values


@cases("complex.out", "polar.out")
def from_reals(_):
    for dtype in torch.float32, torch.float64:
        yield call(values(3, 2051, dtype=dtype).abs(), 9 * values(2051, dtype=dtype))
        yield call(values(37, 1, dtype=dtype).abs(), values(3000, 37, dtype=dtype).T)


@cases("exp.out", "neg.out", "reciprocal.out", "angle.out", "_conj_copy.out")
def functions(_):
    for dtype in COMPLEXES:
        yield call(3 * values(3, 1031, dtype=dtype))


@cases("view_as_complex_copy.out")
def from_pairs(_):
    yield call(values(3, 517, 2))
    yield call(values(3), refused="last size")


@cases("mm.out", "bmm.out", "addmm.out")
def products(operator):
    batch = [3] if "bmm" in operator else []
    for dtype in COMPLEXES:
        for rows, depth, cols in (1, 70, 130), (40, 600, 37), (5, 3, 1), (2, 0, 2):
            left = values(*batch, rows, depth, dtype=dtype)
            right = values(*batch, cols, depth, dtype=dtype).mT
            if "addmm" in operator:
                yield call(values(cols, dtype=dtype), left, right, beta=0.5, alpha=-2)
            else:
                yield call(left, right)
