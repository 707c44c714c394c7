"""Pooling and resampling."""

import math
from collections.abc import Iterator
from typing import Any

import torch

from ..table import BYTES, Draw, Timed, dtype_name, family, timed

aten = torch.ops.aten
F16, BF16, F32, F64 = torch.float16, torch.bfloat16, torch.float32, torch.float64
STEM = ([3, 3], [2, 2], [1, 1])


def features(draw: Draw, dtype: torch.dtype = F32, share: float = 1, axes: int = 2) -> list[int]:
    """A shape like a convolution's result, with `share` of the size's bytes."""
    channels = draw.pick(2, draw.near(48, 8), draw.near(64, 8))
    pixels = min(BYTES[draw.size] * share / dtype.itemsize / channels, 4000)
    sides = [max(draw.near(pixels ** (1 / axes)), 4) for _ in range(axes)]
    batch = BYTES[draw.size] * share / dtype.itemsize / channels / math.prod(sides)
    return [max(1, round(batch * draw.scale)), channels, *sides]


def planar(draw: Draw, dtype: torch.dtype = F32, share: float = 1) -> tuple[str, torch.Tensor]:
    return dtype_name(dtype), draw.values(features(draw, dtype, share), dtype)


def interleaved(draw: Draw, dtype: torch.dtype = F32, share: float = 1) -> tuple[str, torch.Tensor]:
    image = draw.channels_last(features(draw, dtype, share), dtype)
    return f"{dtype_name(dtype)} channels-last", image


def photograph(draw: Draw, dtype: torch.dtype = F32) -> list[int]:
    widths = 5, 130 * (4 / dtype.itemsize) ** 0.5, 2000
    return [1, 3, draw.count(*(0.75 * each for each in widths)), draw.near(draw.pick(*widths))]


@family("pooling", "max_pool2d_with_indices.out")
def max_pool(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed(*planar(draw), *STEM)
    yield timed(*interleaved(draw), *STEM)
    yield timed(*interleaved(draw, BF16, 0.5), [2, 2])
    yield timed(*planar(draw, torch.int8, 0.25), [2, 2])


@family("pooling", "avg_pool2d.out")
def avg_pool(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed(*planar(draw), [2, 2])
    yield timed(*interleaved(draw), [3, 3], [1, 1], [1, 1])
    yield timed(*planar(draw, F16, 0.5), *STEM)
    yield timed(*planar(draw, torch.int64), [2, 2])
    yield timed("float64 transposed", draw.transposed(features(draw, F64), F64), *STEM)


@family("pooling", "_adaptive_avg_pool2d.out", "adaptive_max_pool2d.out")
def adaptive_pool(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32 7x7 to 1x1", draw.values([1, *draw.shape([None, 7, 7])]), [1, 1])
    yield timed(*interleaved(draw), [7, 7])


@family("pooling", "avg_pool1d.out", "adaptive_avg_pool1d.out")
def pool1d(operator: str, draw: Draw) -> Iterator[Timed]:
    signals = draw.values(draw.shape(3))
    yield timed("float32", signals, [signals.shape[-1] // 3 + 1 if "adaptive" in operator else 2])


@family("pooling", "max_pool3d_with_indices.out", "avg_pool3d.out", "_adaptive_avg_pool3d.out")
def pool3d(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", draw.values(features(draw, axes=3)), [2, 2, 2])


@family("pooling", "max_pool2d_with_indices_backward.grad_input")
def max_pool_gradient(operator: str, draw: Draw) -> Iterator[Timed]:
    for label, image in (planar(draw), interleaved(draw)):
        pooled, indices = aten.max_pool2d_with_indices(image, *STEM)
        yield timed(label, pooled, image, *STEM, [1, 1], False, indices)


@family("pooling", "avg_pool2d_backward.grad_input", "_adaptive_avg_pool2d_backward.out")
def avg_pool_gradient(operator: str, draw: Draw) -> Iterator[Timed]:
    window = () if "adaptive" in operator else (*STEM, False, True, None)
    for label, image in (planar(draw), interleaved(draw)):
        yield timed(label, aten.avg_pool2d(image, *STEM), image, *window)


def scaled(image: torch.Tensor, factor: float) -> list[int]:
    return [max(1, round(size * factor)) for size in image.shape[2:]]


def resize(operator: str, label: str, image: torch.Tensor, factor: float) -> Timed:
    size = scaled(image, factor)
    if "vec_out" not in operator:
        return timed(label, image, size, False)
    # These overloads compute and then copy; the plain ones write the out directly.
    if "nearest" in operator:
        return timed(label, image, size, None, peer=nearest_into)
    return timed(label, image, size, False, None, peer=bilinear_into)


def nearest_into(image: torch.Tensor, size: list[int], _: Any, out: torch.Tensor) -> None:
    aten.upsample_nearest2d.out(image, size, out=out)


def bilinear_into(
    image: torch.Tensor, size: list[int], aligned: bool, _: Any, out: torch.Tensor
) -> None:
    aten.upsample_bilinear2d.out(image, size, aligned, out=out)


@family("resampling", "upsample_nearest2d.vec_out", "upsample_bilinear2d.vec_out")
def enlarge(operator: str, draw: Draw) -> Iterator[Timed]:
    yield resize(operator, *planar(draw, F32, 0.25), 2)
    yield resize(operator, *interleaved(draw, F32, 0.25), 2)
    yield resize(operator, *planar(draw, F16, 0.12), 1.7)
    yield resize(operator, *interleaved(draw, BF16, 0.25), 2)


@family(
    "resampling",
    "upsample_nearest2d.vec_out",
    "upsample_bilinear2d.vec_out",
    "_upsample_bilinear2d_aa.out",
    "upsample_bicubic2d.out",
    "_upsample_bicubic2d_aa.out",
)
def shrink(operator: str, draw: Draw) -> Iterator[Timed]:
    yield resize(operator, "float32 photograph", draw.values(photograph(draw)), 0.3)
    pixels = draw.channels_last(photograph(draw, torch.uint8), torch.uint8)
    yield resize(operator, "uint8 photograph channels-last", pixels, 0.6)


@family("resampling", "upsample_bicubic2d.out")
def enlarge_smoothly(operator: str, draw: Draw) -> Iterator[Timed]:
    yield resize(operator, *planar(draw, F64, 0.2), 2)


@family("resampling", "grid_sampler_2d.out")
def warp(operator: str, draw: Draw) -> Iterator[Timed]:
    def grid(image: torch.Tensor) -> torch.Tensor:
        turn = torch.tensor([[0.9, 0.2, 0], [-0.2, 0.9, 0]]).expand(len(image), 2, 3)
        return torch.nn.functional.affine_grid(turn, list(image.shape), False)

    picture = "float32 photograph", draw.values(photograph(draw))
    for label, image in (planar(draw), interleaved(draw), picture):
        yield timed(label, image, grid(image), 0, 0, False)
    image = draw.values(features(draw, share=0.25))
    yield timed("float32 bicubic", image, grid(image), 2, 2, False)


@family("resampling", "grid_sampler_3d.out")
def warp_volume(operator: str, draw: Draw) -> Iterator[Timed]:
    side = draw.pick(2, 16, 48)
    turn = torch.tensor([[0.9, 0.2, 0, 0], [-0.2, 0.9, 0.1, 0], [0, -0.1, 0.9, 0]])
    for channels in 1, 12:
        volume = draw.values(draw.shape([None, channels, side, side, side]))
        grid = torch.nn.functional.affine_grid(
            turn.expand(len(volume), 3, 4), list(volume.shape), False
        )
        yield timed(f"float32 {channels} channels", volume, grid, 0, 0, False)


@family("resampling", "col2im.out")
def fold(operator: str, draw: Draw) -> Iterator[Timed]:
    for dtype, kernel, padding, stride in ((F32, 3, 1, 1), (BF16, 4, 1, 2)):
        image = draw.values(features(draw, dtype, (stride / kernel) ** 2), dtype)
        window = [kernel] * 2, [1, 1], [padding] * 2, [stride] * 2
        label = f"{dtype_name(dtype)} stride {stride}"
        yield timed(label, aten.im2col(image, *window), image.shape[2:], *window)
