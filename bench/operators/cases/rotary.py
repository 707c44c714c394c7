"""Rotary embedding, beside the operators that models write it with."""

from collections.abc import Iterator

import torch

from ..table import Draw, Timed, family, timed


def turn_pairs(x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor, out: torch.Tensor) -> None:
    a, b = x.unbind(-1)
    torch.stack([a * cos - b * sin, a * sin + b * cos], -1, out=out)


def turn_halves(x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor, out: torch.Tensor) -> None:
    a, b = x.chunk(2, -1)
    torch.add(x * cos, torch.cat([-b, a], -1) * sin, out=out)


@family("rotary", "tenon::rotate_pairs.out", "tenon::rotate_halves.out")
def rotate(operator: str, draw: Draw) -> Iterator[Timed]:
    tokens, heads, depth = draw.shape([None, *draw.pick((2, 8), (9, 64), (32, 128))])
    line, peer = ([depth // 2, 2], turn_pairs) if "pairs" in operator else ([depth], turn_halves)
    cos, sin = (draw.values([tokens, 1, line[0]], low=-1, high=1) for _ in range(2))
    yield timed("float32", draw.values([tokens, heads, *line]), cos, sin, peer=peer)
