"""A conformance case, and the words in which the files of cases/ write theirs.

    @cases("aten::add.out", "aten::sub.out")
    def long_rows(operator):
        yield call(values(3, 1031), values(1031), alpha=2)
        yield call(values(3), values(4), refused="broadcast")

A generator runs once for each of its operators, with torch's random state seeded.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
REALS = (*FLOATS, *INTEGERS, torch.bool)
COMPLEXES = (torch.complex64, torch.complex128)


@dataclass
class Case:
    """One call, without its outs."""

    operator: str
    arguments: dict[str, Any]
    positional: tuple[Any, ...] = ()  # given their names when the case is collected
    result_dtype: torch.dtype | None = None
    reference: Callable[..., Any] | None = None
    check: Callable[..., None] | None = None
    refused: str | None = None
    source: str = field(default="", compare=False)

    def tensors(self) -> Iterator[torch.Tensor]:
        for value in self.arguments.values():
            for item in value if isinstance(value, list | tuple) else [value]:
                if isinstance(item, torch.Tensor):
                    yield item

    def __str__(self) -> str:
        words = [f"{name}={describe(value)}" for name, value in self.arguments.items()]
        into = f" -> {describe(self.result_dtype)}" if self.result_dtype else ""
        return f"{self.operator}({', '.join(words)}){into}"


Generator = Callable[[str], Iterable[Case]]
GENERATORS: dict[str, list[Generator]] = defaultdict(list)


def cases(*operators: str) -> Callable[[Generator], Generator]:
    """Registers a generator of cases for each of `operators`; "aten::" may be left out."""

    def register(generator: Generator) -> Generator:
        for name in operators:
            GENERATORS[name if "::" in name else f"aten::{name}"].append(generator)
        return generator

    return register


def call(
    *positional: Any,
    reference: Callable[..., Any] | None = None,
    check: Callable[..., None] | None = None,
    refused: str | None = None,
    result_dtype: torch.dtype | None = None,
    **arguments: Any,
) -> Case:
    """A call with the schema's arguments, outs left out. PyTorch's operator gives the answer.

    reference: gives the answer instead, from all inputs in the schema's order, defaults filled in.
    check: asserts properties of the outs, which it gets in order, where no one answer is right.
    refused: the call must fail, with this text in its message.
    result_dtype: the out's dtype, for operators that read it off the out.
    """
    return Case("", arguments, positional, result_dtype, reference, check, refused)


def values(*sizes: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    """Random values: normal for floats, and small for integers."""
    if dtype.is_floating_point or dtype.is_complex:
        return torch.randn(sizes, dtype=dtype)
    low, high = (0, 2) if dtype == torch.bool else (-9 if dtype.is_signed else 0, 10)
    return torch.randint(low, high, sizes, dtype=dtype)


def map_tensors(function: Callable[[torch.Tensor], Any], value: Any) -> Any:
    """`value`, or a list or dict of values, with `function` applied to each tensor."""
    if isinstance(value, dict):
        return {name: map_tensors(function, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_tensors(function, item) for item in value]
    return function(value) if isinstance(value, torch.Tensor) else value


def extent(tensor: torch.Tensor) -> int:
    """Elements from the tensor's first to its last, gaps included."""
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    return 1 + sum((size - 1) * stride for size, stride in steps) if tensor.numel() else 0


def describe(value: Any) -> str:
    """An argument in few words: `float32[2, 3]`, with its strides if odd and values if few."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(describe(item) for item in value)}]"
    if not isinstance(value, torch.Tensor):
        return repr(value).removeprefix("torch.")
    text = f"{describe(value.dtype)}{list(value.shape)}"
    if not value.is_contiguous():
        text += f" strides {value.stride()}"
    return text + (f" {value.flatten().tolist()}" if 0 < value.numel() <= 6 else "")
