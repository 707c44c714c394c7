"""Resizing, grid sampling and col2im, at sizes that cross vectors and blocks."""

from itertools import product

import torch

from ..case import FLOATS, call, cases, values

aten = torch.ops.aten

RESIZES = (
    ((1, 1, 1, 26), [1, 64]),
    ((1, 1, 13, 11), [3, 2]),
    ((2, 3, 37, 53), [74, 106]),
    ((1, 3, 211, 307), [45, 33]),
    ((1, 4, 64, 90), [64, 61]),
    ((2, 35, 9, 14), [23, 14]),
    ((1, 70, 20, 17), [13, 40]),
)


def image(sizes, dtype):
    if dtype == torch.uint8:
        return torch.randint(256, sizes, dtype=dtype)
    return values(*sizes, dtype=dtype)


@cases("upsample_nearest2d.vec_out")
def nearest(_):
    for (sizes, size), dtype in product(RESIZES, (*FLOATS[:3], torch.uint8)):
        yield call(image(sizes, dtype), size, None)
    yield call(values(1, 2, 10, 9), None, [1.7, 0.6])
    yield call(values(1, 1, 2, 2), [4, 4], [2.0, 2.0], refused="exactly one")


@cases("upsample_bilinear2d.vec_out")
def bilinear(_):
    for (sizes, size), dtype, aligned in product(RESIZES, (*FLOATS, torch.uint8), (False, True)):
        yield call(image(sizes, dtype), size, aligned, None)
    yield call(values(1, 2, 10, 9), None, False, [1.7, 0.6])


@cases("_upsample_bilinear2d_aa.out", "upsample_bicubic2d.out", "_upsample_bicubic2d_aa.out")
def filtered(_):
    dtypes = (torch.float32, torch.float64, torch.uint8)
    for (sizes, size), dtype, aligned in product(RESIZES, dtypes, (False, True)):
        yield call(image(sizes, dtype), size, aligned)
    yield call(values(1, 2, 10, 9), [17, 5], False, 1.75, 0.6)
    yield call(values(1, 2, 10, 9), [10, 9], False, 1.05, 1.1)


@cases("grid_sampler_2d.out")
def grid_sampler(_):
    shapes = ((2, 1, 9, 7), (33, 41)), ((1, 3, 40, 50), (47, 45)), ((2, 37, 6, 5), (19, 11))
    sparse = (1, 5, 60, 70), (3, 7)
    for mode, padding, (sizes, points) in product(range(3), range(3), (*shapes, sparse)):
        dtype = FLOATS[(mode + padding) % 2]
        grid = values(sizes[0], *points, 2, dtype=dtype)
        yield call(values(*sizes, dtype=dtype), grid, mode, padding, sizes[1] == 3)


@cases("col2im.out")
def col2im(_):
    windows = (
        ([4, 5], [2, 2], [1, 1], [0, 0], [1, 1]),
        ([37, 41], [3, 3], [1, 1], [1, 1], [1, 1]),
        ([37, 41], [3, 2], [2, 3], [4, 1], [2, 3]),
        ([32, 48], [16, 16], [1, 1], [0, 0], [16, 16]),
    )
    for (size, *window), dtype in product(windows, (*FLOATS, torch.bool)):
        for batch in ((), (3,)):
            columns = aten.im2col(torch.empty(*batch, 2, *size), *window)
            yield call(values(*columns.shape, dtype=dtype), size, *window)
    yield call(values(4, 5), *windows[0], refused="patches")


@cases("grid_sampler_3d.out")
def volumes(_):
    for channels in 1, 3, 20:
        volume, grid = values(2, channels, 5, 6, 7), values(2, 4, 9, 11, 3) * 0.7
        for mode in 0, 1:
            for padding in range(3):
                yield call(volume, grid, mode, padding, channels == 3)
    yield call(volume, grid, 2, 0, False, refused="bicubic")
