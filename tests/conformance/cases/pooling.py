"""Pooling: every block shape of the window driver, ties and NaN, and the gradients."""

import torch

from ..case import FLOATS, INTEGERS, call, cases, values

aten = torch.ops.aten

# Several planes to a block, bands of one plane, long pixels, short pixels and single rows.
IMAGES = (
    (2, 3, 5, 6),
    (3, 37, 7, 7),
    (1, 65, 3, 20),
    (1, 2, 150, 131),
    (2, 83, 19, 23),
    (5, 9, 4),
    (1, 1, 3, 300),
)
SLIDES = (([3, 3], [2, 2], [1, 1]), ([2], [], [0]), ([3, 2], [1, 3], [0, 1]))


def with_ties(*sizes, dtype=torch.float32):
    image = values(*sizes, dtype=torch.int8).to(dtype)
    if dtype.is_floating_point:
        image[torch.rand(sizes) < 0.1] = torch.nan
        image[torch.rand(sizes) < 0.3] = -torch.inf
    return image


@cases("max_pool2d_with_indices.out", "tenon::max_pool2d.out")
def max_pool2d(operator):
    reference = aten.max_pool2d.default if operator.startswith("tenon") else None
    for sizes in IMAGES:
        for slide in SLIDES:
            yield call(with_ties(*sizes), *slide, [1], sizes[1] % 2 == 0, reference=reference)
    for dtype in (*FLOATS, *INTEGERS):
        image = with_ties(2, 21, 40, 35, dtype=dtype)
        yield call(image, [3, 2], [1, 2], [1, 1], [2, 3], True, reference=reference)
    yield call(values(1, 1, 4, 4), [2], [1], [2], refused="at most half")
    yield call(values(1, 1, 4, 4), [5], refused="does not fit")


@cases("max_pool3d_with_indices.out")
def max_pool3d(_):
    for sizes in ((2, 19, 5, 6, 7), (1, 2, 9, 70, 131), (1, 2, 40, 9, 100)):
        for dtype in (torch.float32, torch.bfloat16):
            yield call(with_ties(*sizes, dtype=dtype), [3, 2, 3], [2, 1, 2], [1, 1, 0], [1, 2, 1])


@cases("avg_pool2d.out", "avg_pool2d_backward.grad_input")
def avg_pool2d(operator):
    def pooled(image, *arguments):
        if "backward" not in operator:
            return call(image, *arguments)
        grad = values(*aten.avg_pool2d(image, *arguments).shape, dtype=image.dtype)
        return call(grad * 7, image, *arguments)

    for sizes in IMAGES:
        for index, slide in enumerate(SLIDES):
            yield pooled(values(*sizes), *slide, index != 1, sizes[1] % 2 == 0, None)
    for dtype in (*FLOATS, torch.int64):
        for divisor in (None, -3):
            yield pooled(values(2, 11, 40, 35, dtype=dtype), *SLIDES[0], True, False, divisor)


@cases("avg_pool1d.out")
def avg_pool1d(_):
    for sizes in ((2, 3, 9), (70, 301), (1, 1, 5003)):
        for dtype in (*FLOATS, torch.int64):
            yield call(values(*sizes, dtype=dtype), [5], [2], [2], True, False)


@cases("avg_pool3d.out")
def avg_pool3d(_):
    for sizes in ((2, 19, 5, 6, 7), (1, 2, 9, 70, 131)):
        for dtype in (torch.float32, torch.int64):
            yield call(values(*sizes, dtype=dtype), [3, 2, 3], [2, 1, 2], [1, 1, 0], True, False)


@cases("_adaptive_avg_pool2d.out", "adaptive_max_pool2d.out", "_adaptive_avg_pool2d_backward.out")
def adaptive_pool2d(operator):
    for index, sizes in enumerate(IMAGES):
        for size in ([1, 1], [3, 5], [67, 40]):
            dtype = FLOATS[index % 4]
            image = (with_ties if "max" in operator else values)(*sizes, dtype=dtype)
            if "backward" in operator:
                yield call(values(*sizes[:-2], *size, dtype=dtype), image)
            else:
                yield call(image, size)


@cases("adaptive_avg_pool1d.out")
def adaptive_avg_pool1d(_):
    for dtype in FLOATS:
        yield call(values(2, 3, 9, dtype=dtype), [4])
        yield call(values(70, 301, dtype=dtype), [17])


@cases("_adaptive_avg_pool3d.out")
def adaptive_avg_pool3d(_):
    for dtype in FLOATS:
        yield call(values(2, 19, 5, 6, 7, dtype=dtype), [2, 7, 3])
        yield call(values(2, 9, 70, 131, dtype=dtype), [4, 50, 9], reference=precise_pool3d)


def precise_pool3d(image, size):
    return aten._adaptive_avg_pool3d(image.double(), size).to(image.dtype)


@cases("max_pool2d_with_indices_backward.grad_input")
def max_pool2d_backward(_):
    for index, sizes in enumerate(IMAGES):
        for slide in SLIDES:
            image, window = values(*sizes, dtype=FLOATS[index % 4]), (*slide, [1], index % 2 == 0)
            pooled, indices = aten.max_pool2d_with_indices(image, *window)
            yield call(torch.randn_like(pooled), image, *window, indices)
    grad, beyond = values(1, 1, 1), torch.full((1, 1, 1), 4)
    yield call(grad, values(1, 2, 2), [2], [2], [0], [1], False, beyond, refused="out of range")
