"""The words in which the files of cases/ write the table.

    @family("arithmetic", "add.out", "mul.out")
    def same_shape(operator, draw):
        shape = draw.shape(3)
        yield timed("float32", draw.values(shape), draw.values(shape))

A generator runs once for each of its operators and each size, and yields the same labels each time.
"""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import torch

T = TypeVar("T")

SIZES = ("small", "cache", "large")

# Bytes in a case's main tensor: tens of elements, within a core's cache, beyond the last cache.
BYTES = {"small": 192, "cache": 192 << 10, "large": 36 << 20}

POOL_ELEMENTS = 1_000_003


@dataclass
class Timed:
    """One call, without its outs."""

    label: str
    positional: tuple[Any, ...]
    named: dict[str, Any]
    flops: float
    peer: Callable[..., Any] | None
    compared: Sequence[int] | None
    out_dtype: torch.dtype | None
    out_format: torch.memory_format | None


def timed(
    label: str,
    /,
    *positional: Any,
    flops: float = 0,
    peer: Callable[..., Any] | None = None,
    compared: Sequence[int] | None = None,
    out_dtype: torch.dtype | None = None,
    out_format: torch.memory_format | None = None,
    **named: Any,
) -> Timed:
    """A call with the schema's arguments. Both sides get outs of the same dtype and layout.

    flops: its floating-point operations, if arithmetic and not memory is its limit.
    peer: PyTorch's way, if it has no such out variant. It gets the schema's arguments, outs last,
        and either writes the outs and returns None, or returns the results.
    compared: the outs to compare with PyTorch's, if not all: ties and random numbers differ.
    out_dtype, out_format: for the outs, if not the natural dtype and the first input's layout.
    """
    return Timed(label, positional, named, flops, peer, compared, out_dtype, out_format)


@cache
def _pool(dtype: torch.dtype, low: float, high: float) -> torch.Tensor:
    uniform = torch.rand(POOL_ELEMENTS, dtype=torch.float64, generator=torch.Generator())
    spread = uniform * (high - low) + low
    return (spread if dtype.is_floating_point or dtype.is_complex else spread.floor()).to(dtype)


class Draw:
    """Shapes and values for one size, drawn from a seed."""

    def __init__(self, size: str, seed: str, scale: float = 1) -> None:
        self.size = size
        self.scale = scale
        self.random = random.Random(seed)

    def pick(self, small: T, cache: T, large: T) -> T:
        return (small, cache, large)[SIZES.index(self.size)]

    def near(self, size: float, multiple: int = 1) -> int:
        """A multiple of `multiple` within a quarter of `size`."""
        return max(1, round(size * self.random.uniform(0.8, 1.25) / multiple)) * multiple

    def count(self, small: float, cache: float, large: float) -> int:
        """For the one dimension that the work is proportional to, such as a batch."""
        return max(1, round(self.near(self.pick(small, cache, large)) * self.scale))

    def shape(
        self, pattern: int | Sequence[int | None], dtype: torch.dtype = torch.float32
    ) -> list[int]:
        """A shape of this size: of a rank, or of fixed sizes with None for those to draw."""
        sizes: list[int | None] = [None] * pattern if isinstance(pattern, int) else list(pattern)
        room = BYTES[self.size] / dtype.itemsize / math.prod(size or 1 for size in sizes)
        first, *others = [at for at, size in enumerate(sizes) if size is None]
        for drawn, at in enumerate(reversed(others)):
            sizes[at] = size = max(2, self.near(room ** (1 / (len(others) + 1 - drawn))))
            room /= size
        sizes[first] = max(1, round(math.ceil(room * self.random.uniform(1, 1.2)) * self.scale))
        return [size or 1 for size in sizes]

    def values(
        self,
        shape: Sequence[int],
        dtype: torch.dtype = torch.float32,
        low: float | None = None,
        high: float | None = None,
    ) -> torch.Tensor:
        """Values spread evenly over [low, high), which by default is a few units around zero."""
        inexact = dtype.is_floating_point or dtype.is_complex
        usual = (-3, 3) if inexact else (0, 2) if dtype == torch.bool else (1, 100)
        pool = _pool(dtype, usual[0] if low is None else low, usual[1] if high is None else high)
        count, start = math.prod(shape), self.random.randrange(POOL_ELEMENTS)
        flat = torch.empty(count, dtype=dtype)
        done = 0
        while done < count:
            piece = pool[start : start + count - done]
            flat[done : done + len(piece)] = piece
            done, start = done + len(piece), 0
        return flat.view(tuple(shape))

    def channels_last(
        self, shape: Sequence[int], dtype: torch.dtype = torch.float32
    ) -> torch.Tensor:
        return self.values([shape[0], *shape[2:], shape[1]], dtype).movedim(-1, 1)

    def transposed(self, shape: Sequence[int], dtype: torch.dtype = torch.float32) -> torch.Tensor:
        """Values whose last two dimensions are swapped in memory."""
        return self.values([*shape[:-2], shape[-1], shape[-2]], dtype).mT


Generator = Callable[[str, Draw], Iterable[Timed]]


@dataclass
class Entry:
    family: str
    operator: str
    generator: Generator


ENTRIES: list[Entry] = []


def family(name: str, *operators: str) -> Callable[[Generator], Generator]:
    """Enters a generator for each of `operators`; "aten::" may be left out."""

    def enter(generator: Generator) -> Generator:
        for operator in operators:
            ENTRIES.append(
                Entry(name, operator if "::" in operator else f"aten::{operator}", generator)
            )
        return generator

    return enter


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")
