"""Fourier transforms."""

from collections.abc import Iterator

import torch

from ..table import Draw, Timed, family, timed


@family("fft", "_fft_r2c.out", "_fft_c2r.out", "_fft_c2c.out")
def transforms(operator: str, draw: Draw) -> Iterator[Timed]:
    def transform(label: str, signal: torch.Tensor, dims: list[int]) -> Timed:
        if "r2c" in operator:
            return timed(label, signal, dims, 0, True)
        if "c2c" in operator:
            return timed(label, torch.complex(signal, signal.flip(0)), dims, 1, True)
        spectrum = torch.fft.rfftn(signal, dim=dims).contiguous()
        return timed(label, spectrum, dims, 2, signal.shape[dims[-1]])

    def frames(length: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return draw.values(
            draw.shape([None, draw.pick(length // 16, length, length)], dtype), dtype
        )

    yield transform("float32 frames of 400", frames(400), [1])
    yield transform("float64 frames of 512", frames(512, torch.float64), [1])
    yield transform("float32 prime frames", frames(509), [1])
    yield transform("float32 one signal", draw.values([draw.pick(64, 1 << 15, 1 << 22)]), [0])
    side = draw.pick(6, 64, 256)
    yield transform("float32 images", draw.values(draw.shape([None, side, side])), [1, 2])
