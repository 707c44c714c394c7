"""Matrix products and convolutions."""

import math
from collections.abc import Iterator
from typing import Any

import torch

from ..table import Draw, Timed, dtype_name, family, timed

OTHER_FLOATS = (torch.float64, torch.bfloat16, torch.float16)


def product(label: str, left: torch.Tensor, right: torch.Tensor) -> Timed:
    return timed(label, left, right, flops=2 * left.numel() * right.shape[-1])


def sides(draw: Draw, large: int) -> tuple[int, int, int]:
    side = draw.pick(6, 128, large)
    return draw.count(6, 128, large), draw.near(side), draw.near(side)


@family("matrix products", "mm.out")
def squares(operator: str, draw: Draw) -> Iterator[Timed]:
    rows, depth, cols = sides(draw, 1000)
    left, right = draw.values([rows, depth]), draw.values([depth, cols])
    yield product("float32", left, right)
    yield product("float32 left transposed", draw.transposed([rows, depth]), right)
    yield product("float32 right transposed", left, draw.transposed([depth, cols]))
    for dtype, large in (
        (torch.float64, 700),
        (torch.bfloat16, 1000),
        (torch.float16, 300),
        (torch.int64, 300),
        (torch.int32, 300),
        (torch.int8, 300),
    ):
        rows, depth, cols = sides(draw, large)
        left, right = draw.values([rows, depth], dtype), draw.values([depth, cols], dtype)
        yield product(dtype_name(dtype), left, right)


@family("matrix products", "mm.out")
def thin(operator: str, draw: Draw) -> Iterator[Timed]:
    long, wide = draw.shape(2)
    matrix = draw.values([long, wide])
    yield product("float32 one row", draw.values([1, long]), matrix)
    yield product("float32 eight rows", draw.values([8, long]), matrix)
    yield product("float32 one column", matrix, draw.values([wide, 1]))
    yield product("float32 ten columns", matrix, draw.values([wide, 10]))
    yield product("float32 outer", draw.values([long, 1]), draw.values([1, wide]))
    yield product(
        "float32 points by 3 x 3", draw.values(draw.shape([None, 3])), draw.values([3, 3])
    )
    yield product("bfloat16 one row", draw.values([1, long], torch.bfloat16), matrix.bfloat16())


@family("matrix products", "bmm.out")
def batches(operator: str, draw: Draw) -> Iterator[Timed]:
    heads, tokens = draw.count(2, 4, 48), draw.near(draw.pick(4, 96, 400))
    width = draw.pick(4, 64, 64)
    queries, scores = draw.values([heads, tokens, width]), draw.values([heads, tokens, tokens])
    keys = draw.transposed([heads, width, tokens])
    yield product("float32 queries by keys", queries, keys)
    yield product("float32 scores by values", scores, queries)
    yield product("float32 one query", queries[:, :1], keys)
    yield product("bfloat16 queries by keys", queries.bfloat16(), keys.bfloat16())
    tiny = draw.values([draw.count(2, 1000, 200_000), 4, 4])
    yield product("float32 4 x 4", tiny, tiny.clone())


@family("matrix products", "addmm.out")
def with_addend(operator: str, draw: Draw) -> Iterator[Timed]:
    rows, depth, cols = sides(draw, 800)
    left, right = draw.values([rows, depth]), draw.values([depth, cols])
    flops = 2 * rows * depth * cols
    yield timed("float32 bias", draw.values([cols]), left, right, flops=flops)
    yield timed(
        "float32 scaled", draw.values([rows, cols]), left, right, beta=2, alpha=3, flops=flops
    )


@family("matrix products", "linear.out")
def layers(operator: str, draw: Draw) -> Iterator[Timed]:
    cols, depth = draw.count(6, 256, 3072), draw.near(draw.pick(8, 192, 2560), 8)
    for dtype, tokens in (
        (torch.float32, 64),
        (torch.float32, 1),
        (torch.bfloat16, 64),
        (torch.bfloat16, 1),
        (torch.float16, 1),
    ):
        rows = min(tokens, draw.pick(3, tokens, tokens))
        yield timed(
            f"{dtype_name(dtype)} {'one token' if tokens == 1 else 'tokens'}",
            *(draw.values(shape, dtype) for shape in ([1, rows, depth], [cols, depth], [cols])),
            flops=2 * rows * depth * cols,
        )


def mixed_mm(inputs: Any, weight: Any, scales: Any, zero_points: Any, out: Any) -> None:
    torch.mm(inputs * scales, weight.float(), out=out)


def mixed_linear(inputs: Any, weight: Any, scales: Any, zeros: Any, dtype: Any, out: Any) -> None:
    torch.mm(inputs, weight.float().T, out=out).mul_(scales)


@family(
    "matrix products",
    "quantized_decomposed::mixed_mm.out",
    "quantized_decomposed::mixed_linear.out",
)
def int8_weights(operator: str, draw: Draw) -> Iterator[Timed]:
    first, second = draw.count(6, 256, 2560), draw.near(draw.pick(8, 192, 2560))
    weight, scales = draw.values([first, second], torch.int8), draw.values([first])
    peer, depth = (mixed_linear, second) if "linear" in operator else (mixed_mm, first)
    for label, rows in (("float32 one row", 1), ("float32 rows", draw.pick(3, 32, 32))):
        inputs = draw.values([rows, depth])
        yield timed(label, inputs, weight, scales, None, peer=peer, flops=2 * rows * first * second)


def convolution(
    label: str,
    images: torch.Tensor,
    draw: Draw,
    channels: int,
    taps: int,
    stride: int = 1,
    groups: int = 1,
    dilation: int = 1,
    transposed: bool = False,
) -> Timed:
    dims, interleaved = images.dim() - 2, images.stride(1) == 1 and images.shape[1] > 1
    first, second = (images.shape[1], channels) if transposed else (channels, images.shape[1])
    shape = [first, second // groups, *[taps] * dims]
    weight = (draw.channels_last if interleaved else draw.values)(shape, images.dtype)
    options = ([stride] * dims, [(taps - 1) // 2 * dilation] * dims, [dilation] * dims)
    pixels = images.numel() / images.shape[1] / (1 if transposed else stride**dims)
    return timed(
        label,
        *(images, weight, draw.values([channels], images.dtype)),
        *(*options, transposed, [0] * dims, groups),
        flops=2 * pixels * weight.numel(),
        peer=lambda *arguments: torch.convolution(*arguments[:-1]),
    )


@family("convolution", "convolution.out")
def dense(operator: str, draw: Draw) -> Iterator[Timed]:
    batch, side = draw.count(1, 1, 8), draw.near(draw.pick(4, 24, 56))
    channels = draw.near(draw.pick(4, 48, 64), 4)
    shape = [batch, channels, side, side]
    for layout, images in (("", draw.values(shape)), (" channels-last", draw.channels_last(shape))):
        yield convolution(f"float32 3 x 3{layout}", images, draw, channels, 3)
        yield convolution(f"float32 1 x 1{layout}", images, draw, 2 * channels, 1)
        yield convolution(f"float32 stride 2{layout}", images, draw, 2 * channels, 3, stride=2)
        yield convolution(f"float32 4 groups{layout}", images, draw, channels, 3, groups=4)
        yield convolution(
            f"float32 transposed{layout}", images, draw, channels // 2, 4, 2, transposed=True
        )
    yield convolution("float32 dilated", draw.values(shape), draw, channels, 3, dilation=2)
    for dtype in (*OTHER_FLOATS, torch.int64):
        small = shape if dtype == torch.bfloat16 else [math.ceil(batch / 8), *shape[1:]]
        yield convolution(
            f"{dtype_name(dtype)} 3 x 3", draw.values(small, dtype), draw, channels, 3
        )
    deep = draw.values([batch, draw.pick(4, 96, 384), *[draw.pick(3, 7, 7)] * 2])
    yield convolution("float32 small maps", deep, draw, deep.shape[1], 3)


@family("convolution", "convolution.out")
def few_channels(operator: str, draw: Draw) -> Iterator[Timed]:
    batch, side = draw.count(1, 1, 4), draw.near(draw.pick(6, 96, 224))
    photo = [batch, 3, side, side]
    yield convolution("float32 stem", draw.values(photo), draw, 64, 7, stride=2)
    yield convolution(
        "float32 stem channels-last", draw.channels_last(photo), draw, 32, 3, stride=2
    )
    yield convolution("float32 blur", draw.values(photo), draw, 3, 5, groups=3)
    length = draw.near(draw.pick(8, 500, 3000))
    yield convolution(
        "float32 1-d", draw.values([batch, draw.pick(2, 80, 80), length]), draw, 128, 3
    )
    yield convolution("float32 audio", draw.values([batch, 1, 16 * length]), draw, 64, 10, stride=5)
    volume = draw.values([batch, draw.pick(2, 8, 16), *[draw.near(draw.pick(3, 14, 28))] * 3])
    yield convolution("float32 3-d", volume, draw, 16, 3)


@family("convolution", "convolution.out")
def depthwise(operator: str, draw: Draw) -> Iterator[Timed]:
    channels, side = draw.near(draw.pick(8, 64, 144), 8), draw.near(draw.pick(3, 24, 56))
    shape = [draw.count(1, 1, 16), channels, side, side]
    for layout, images in (("", draw.values(shape)), (" channels-last", draw.channels_last(shape))):
        for taps, stride in ((3, 1), (5, 2)):
            label = f"float32 depthwise {taps} x {taps}{layout}"
            yield convolution(label, images, draw, channels, taps, stride, channels)
    halves = draw.channels_last(shape, torch.bfloat16)
    yield convolution("bfloat16 depthwise channels-last", halves, draw, channels, 3, 1, channels)


@family("convolution", "convolution_backward.out")
def gradients(operator: str, draw: Draw) -> Iterator[Timed]:
    channels, side = draw.near(draw.pick(2, 32, 64)), draw.near(draw.pick(4, 20, 40))
    shape = [draw.count(1, 2, 8), channels, side, side]
    weight = draw.values([channels, channels, 3, 3])
    yield timed(
        "float32 3 x 3",
        *(draw.values(shape), draw.values(shape), weight, [channels]),
        *([1, 1], [1, 1], [1, 1], False, [0, 0], 1, [True] * 3),
        flops=4 * math.prod(shape) * channels * 9,
        peer=lambda *arguments: torch.ops.aten.convolution_backward(*arguments[:-3]),
    )


@family("matrix products", "bmm.out")
def fourier_modes(operator: str, draw: Draw) -> Iterator[Timed]:
    modes, rows, width = draw.pick((2, 2, 3), (16, 8, 32), (256, 32, 96))
    left, right = (draw.values([modes, n, width], torch.complex64) for n in (rows, width))
    yield timed("complex64 modes", left, right, flops=8 * modes * rows * width**2)
