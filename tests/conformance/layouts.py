"""Tensors laid out to catch kernels out: full of garbage, guarded, and with awkward strides."""

from collections.abc import Callable, Sequence
from math import prod

import torch

# As any float this is large and negative, and as a bool it is neither 0 nor 1.
GARBAGE = 0xE5
GUARD_ELEMENTS = 17  # odd, so that the data is aligned to no more than an element

Layout = Callable[[Sequence[int]], list[int]]


def dense(sizes: Sequence[int], order: Sequence[int], step: int = 1) -> list[int]:
    """Strides for the dimensions in `order`, outermost first."""
    strides = [0] * len(sizes)
    for dim in reversed(order):
        strides[dim], step = step, step * max(sizes[dim], 1)
    return strides


def contiguous(sizes: Sequence[int]) -> list[int]:
    return dense(sizes, range(len(sizes)))


def channels_last(sizes: Sequence[int]) -> list[int]:
    """The second dimension innermost; a matrix is transposed."""
    rank = len(sizes)
    return dense(sizes, [0, *range(2, rank), 1] if rank > 2 else range(rank)[::-1])


def scattered(sizes: Sequence[int]) -> list[int]:
    """Dimensions reversed, with a gap after every element."""
    return dense(sizes, range(len(sizes))[::-1], step=2)


class Guarded:
    """A tensor of garbage amid more garbage."""

    def __init__(self, sizes: Sequence[int], dtype: torch.dtype, layout: Layout) -> None:
        length = prod(sizes) * (2 if layout is scattered else 1) + 2 * GUARD_ELEMENTS
        self._bytes = bytearray([GARBAGE]) * (length * dtype.itemsize)
        flat = torch.frombuffer(self._bytes, dtype=dtype)
        self.tensor = flat.as_strided(sizes, layout(sizes), GUARD_ELEMENTS)
        self._has_gaps = layout is scattered

    def is_intact(self) -> bool:
        """Whether nothing was written outside the tensor's elements."""
        size = self.tensor.element_size()
        guard = GUARD_ELEMENTS * size
        outside = self._bytes[:guard] + self._bytes[-guard:]
        if self._has_gaps:
            outside += self._bytes[guard + size : -guard : 2 * size]
        return outside.count(GARBAGE) == len(outside)


def laid_out(tensor: torch.Tensor, layout: Layout) -> torch.Tensor:
    return Guarded(tensor.shape, tensor.dtype, layout).tensor.copy_(tensor)
