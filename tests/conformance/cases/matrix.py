"""Matrix products and convolutions, in shapes that cross tiles, panels, blocks and methods."""

import torch

from ..case import FLOATS, INTEGERS, call, cases, values

# Rows, depth and columns.
PRODUCTS = [
    *[(rows, 19, cols) for rows, cols in enumerate((1, 15, 17, 33, 49, 64, 65, 130), start=1)],
    (1, 700, 150),
    (3, 4200, 37),
    (13, 150, 300),
    (150, 70, 1),
    (150, 70, 3),
    (300, 3, 3),
    (29, 1, 70),
    (9, 2, 1100),
    (31, 1100, 70),
    (290, 40, 1100),
    (0, 3, 4),
    (3, 0, 4),
]


def dtypes_for(*sizes):
    return (*FLOATS, *INTEGERS) if sum(sizes) < 500 else (*FLOATS, torch.int32)


def channels_last(tensor):
    return tensor.movedim(1, -1).contiguous().movedim(-1, 1)


@cases("mm.out")
def every_method(operator):
    for rows, depth, cols in PRODUCTS:
        for dtype in dtypes_for(rows, depth, cols):
            yield call(values(rows, depth, dtype=dtype), values(depth, cols, dtype=dtype))
            yield call(values(rows, depth, dtype=dtype), values(cols, depth, dtype=dtype).T)
        yield call(values(depth, rows).T, values(depth, cols))
        yield call(values(rows, 1).expand(rows, depth), values(1, cols).expand(depth, cols))


@cases("bmm.out")
def batches(operator):
    for dtype in (*FLOATS, torch.int64):
        for count, rows, depth, cols in ((50, 3, 4, 5), (2, 70, 65, 90), (6, 40, 64, 100)):
            right = values(count, cols, depth, dtype=dtype).mT
            yield call(values(count, rows, depth, dtype=dtype), right)
            yield call(
                values(1, rows, depth, dtype=dtype).expand(count, -1, -1), right.contiguous()
            )


@cases("addmm.out")
def addends(operator):
    for dtype in (*FLOATS, torch.int8, torch.int64):
        for rows, depth, cols in ((2, 3, 4), (1, 600, 70), (70, 600, 2), (40, 600, 70), (4, 0, 5)):
            left, right = values(rows, depth, dtype=dtype), values(depth, cols, dtype=dtype)
            for shape in ((), (cols,), (rows, 1), (rows, cols)):
                yield call(values(*shape, dtype=dtype), left, right, beta=2, alpha=-3)
            yield call(values(cols, rows, dtype=dtype).T, left, right)
    yield call(torch.full((3,), torch.nan), values(2, 4), values(4, 3), beta=0)


@cases("linear.out")
def leading_dimensions(operator):
    for dtype in (*FLOATS, torch.int32):
        weight, bias = values(70, 33, dtype=dtype), values(70, dtype=dtype)
        for shape in ((33,), (2, 33), (2, 0, 33), (3, 20, 33)):
            yield call(values(*shape, dtype=dtype), weight, bias)
    yield call(values(2, 3), values(4, 3), values(4))
    yield call(values(5, 3, 8).transpose(0, 1), values(4, 8), values(3, 1, 4))
    yield call(values(2, 3, 8), values(8))
    yield call(values(8), values(8))
    yield call(values(2, 3), values(4, 5), refused="same size")


# The input's shape, output channels, kernel, stride, padding, dilation and groups.
CONVOLUTIONS = [
    ((1, 2, 5), 3, (2,), 1, 1, 1, 1),
    ((2, 3, 37, 35), 20, (7, 7), 2, 3, 1, 1),
    ((1, 70, 9, 20), 70, (3, 3), 1, 1, 1, 1),
    ((3, 24, 5, 4), 40, (3, 3), 1, 0, 1, 2),
    ((2, 20, 18, 18), 36, (1, 1), 1, 0, 1, 1),
    ((1, 20, 18, 18), 36, (1, 1), 2, 0, 1, 4),
    ((2, 40, 17, 23), 40, (3, 3), 1, 1, 1, 40),
    ((1, 32, 31, 31), 32, (3, 3), 2, 1, 1, 32),
    ((1, 35, 12, 16), 35, (5, 5), 2, 2, 1, 35),
    ((1, 16, 12, 16), 16, (5, 5), 1, 1, 1, 16),
    ((1, 16, 9, 9), 16, (7, 7), 1, 3, 1, 16),
    ((1, 17, 20, 20), 17, (2, 4), 3, 5, 2, 17),
    ((1, 3, 20, 70), 6, (3, 3), 1, 1, 1, 3),
    ((1, 1, 400), 24, (10,), 5, 0, 1, 1),
    ((2, 16, 150), 16, (31,), 1, 15, 1, 16),
    ((1, 10, 6, 7, 8), 18, (3, 2, 3), 2, 2, 2, 1),
    ((1, 16, 5, 6, 7), 16, (3, 3, 3), 1, 1, 1, 16),
    ((2, 40, 41, 41), 40, (3, 3), 1, 1, 1, 40),
    ((2, 40, 41, 41), 16, (3, 3), 2, 1, 1, 2),
    ((1, 8, 6, 6), 8, (2, 2), 2, 0, 1, 1),
]


def convolutions(transposed, dtype):
    """Yields an input, a weight, a bias and the options of each convolution."""
    for shape, channels, kernel, stride, padding, dilation, groups in CONVOLUTIONS:
        first, second = (shape[1], channels) if transposed else (channels, shape[1])
        weight = values(first, second // groups, *kernel, dtype=dtype)
        lists = [[item] * len(kernel) for item in (stride, padding, dilation)]
        extra = [(stride - 1) * transposed] * len(kernel)
        options = (*lists, transposed, extra, groups)
        yield values(*shape, dtype=dtype), weight, values(channels, dtype=dtype), options


@cases("convolution.out")
def every_layout(operator):
    for transposed in (False, True):
        for dtype in (*FLOATS, torch.int64):
            for images, weight, bias, options in convolutions(transposed, dtype):
                if dtype.is_floating_point or (not transposed and options[2][0] == 1):
                    yield call(images, weight, bias, *options)
                    yield call(channels_last(images), channels_last(weight), None, *options)


@cases("convolution_backward.out")
def gradients(operator):
    for transposed in (False, True):
        for dtype in FLOATS:
            for images, weight, bias, options in convolutions(transposed, dtype):
                shape = torch.convolution(images.float(), weight.float(), None, *options).shape
                gradient = values(*shape, dtype=dtype)
                yield call(gradient, images, weight, list(bias.shape), *options, [True] * 3)


def dequantized(weight, scales, zero_points):
    groups = scales.reshape(len(weight), -1).double()
    size = -(-weight.shape[1] // groups.shape[1])
    group = torch.arange(weight.shape[1]) // size
    zeros = 0 if zero_points is None else zero_points.reshape(groups.shape).double()[:, group]
    return (weight.double() - zeros) * groups[:, group]


def mixed_mm(inputs, weight, scales, zero_points):
    return (inputs.double() @ dequantized(weight, scales, zero_points)).to(inputs.dtype)


def mixed_linear(inputs, weight, scales, zero_points, dtype):
    return (inputs.double() @ dequantized(weight, scales, zero_points).T).to(dtype or inputs.dtype)


def int8_weight(*sizes):
    return torch.randint(-128, 128, sizes, dtype=torch.int8)


MIXED_PRODUCTS = ((2, 5, 3), (1, 600, 70), (30, 600, 70))
MIXED_DTYPES = (torch.float32, torch.float16, torch.bfloat16)


@cases("quantized_decomposed::mixed_mm.out")
def scaled_rows(operator):
    for dtype in MIXED_DTYPES:
        for rows, depth, cols in MIXED_PRODUCTS:
            inputs, scales = values(rows, depth, dtype=dtype), values(depth, dtype=dtype) / 64
            for zero_points in (None, values(depth, dtype=dtype)):
                yield call(
                    inputs, int8_weight(depth, cols), scales, zero_points, reference=mixed_mm
                )
    yield call(values(2, 3), int8_weight(3, 4), values(4), None, refused="weight_scales")


@cases("quantized_decomposed::mixed_linear.out")
def scaled_groups(operator):
    for dtype in MIXED_DTYPES:
        for rows, depth, cols in MIXED_PRODUCTS:
            inputs, weight = values(rows, depth, dtype=dtype), int8_weight(cols, depth)
            for shape in ((cols,), (cols, 2), (cols, 19)):
                scales = values(*shape, dtype=dtype) / 64
                yield call(inputs, weight, scales, None, reference=mixed_linear)
            yield call(inputs, weight, scales, scales * 64, torch.float32, reference=mixed_linear)
    yield call(values(2, 3), int8_weight(4, 2), values(4), None, refused="multiplied")
