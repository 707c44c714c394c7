"""Running extremes and sums of exponentials, ranks, runs, and the places of true elements."""

import torch

from ..case import FLOATS, REALS, call, cases, values


def with_specials(tensor, *specials):
    for row, special in enumerate(specials):
        tensor[row, [0, 40, 333][row % 3] :: 400] = special
    return tensor


@cases("cummax.out", "cummin.out", "logcumsumexp.out")
def long_lanes(operator):
    for dtype in FLOATS if "log" in operator else REALS:
        for dim in 0, 1:
            yield call(values(37, 1031, dtype=dtype), dim)
    specials = [-torch.inf] * 3 + [torch.inf] * 3 + [torch.nan] * 3
    yield call(with_specials(30 * values(9, 1031), *specials), 1)
    yield call(torch.arange(600.0).log(), 0)


@cases("kthvalue.values")
def ranks(_):
    for dtype in torch.float32, torch.bfloat16, torch.int8:
        for k in 1, 400, 1031:
            yield call(values(3, 1031, dtype=dtype), k)
    for k in 1, 1028, 1031:
        yield call(with_specials(values(3, 1031), *[torch.nan] * 3), k)


@cases("unique_consecutive.out")
def runs(_):
    for dtype in torch.float32, torch.int64, torch.bool:
        steps = (torch.rand(2, 10_000) < 0.1).cumsum(1).remainder(2).to(dtype)
        for dim in None, 0, 1:
            yield call(steps, True, True, dim)
        yield call(steps)
    yield call(torch.tensor([0.0, -0.0, torch.nan, torch.nan, 1, 1]), True, True)


@cases("nonzero_static.out")
def padded_or_cut(_):
    for size in 0, 1000, 200_000:
        yield call(values(3, 70_001, dtype=torch.bool), size=size, fill_value=7)
