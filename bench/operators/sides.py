"""One case made ready for both sides: each gets the same inputs, its own outs and a loop."""

import ctypes
from collections.abc import Iterator
from functools import cache
from typing import Any

import torch

import tenon
from conformance.overloads import overload
from tenon.context import current
from tenon.library import NO_DTYPE, TnValue, Type, lib
from tenon.operators import registry

from .clock import repeat
from .table import Timed

SAMPLED_ELEMENTS = 20_000

# Largest error over largest value. This guards the timings; conformance holds the real bounds.
TOLERANCES = {torch.float16: 1e-2, torch.bfloat16: 5e-2, torch.float64: 1e-9}
DEFAULT_TOLERANCE = 1e-4


def tensors_in(values: Any) -> Iterator[torch.Tensor]:
    if isinstance(values, torch.Tensor):
        yield values
    elif isinstance(values, list | tuple):
        for value in values:
            yield from tensors_in(value)


def touched_bytes(tensor: torch.Tensor) -> int:
    distinct = [size for size, stride in zip(tensor.shape, tensor.stride(), strict=True) if stride]
    return int(torch.Size(distinct).numel() * tensor.itemsize)


def script_type(kind: Any) -> str:
    suffix = {"OptionalType": "?", "ListType": "[]"}.get(kind.kind())
    if suffix:
        return script_type(kind.getElementType()) + suffix
    return "Scalar" if kind.kind() == "NumberType" else str(kind)


def is_channels_last(tensor: torch.Tensor | None) -> bool:
    return tensor is not None and tensor.dim() == 4 and tensor.stride(1) == 1 < tensor.stride(3)


@cache
def scripted_loop(operator: str) -> Any:
    """A TorchScript loop around PyTorch's operator: boxed calls from C++, as ours are from C."""
    schema = overload(operator)._schema
    types = [script_type(argument.type) for argument in schema.arguments]
    parameters = ", ".join(f"%a{at}: {kind}" for at, kind in enumerate(types))
    graph = torch._C.parse_ir(f"""graph(%repeats: int, {parameters}):
  %true: bool = prim::Constant[value=1]()
  %done: int = prim::Loop(%repeats, %true, %repeats)
    block0(%i: int, %carried: int):
      -> (%true, %carried)
  return (%done)""")
    call = graph.create(schema.name, list(graph.inputs())[1:], len(schema.returns))
    call.insertBefore(next(graph.findNode("prim::Loop").blocks()).returnNode())
    assert call.schema() == str(schema), f"TorchScript chose {call.schema()}"
    return torch._C._create_function_from_graph("loop", graph)


class Sides:
    def __init__(self, name: str, case: Timed) -> None:
        self.case = case
        self.operator = tenon.operator(name)
        given = self.operator.bind(case.positional, case.named)
        plan = self.operator.infer(*case.positional, **case.named)
        self.scratch = plan.scratch
        self.ours, self.theirs = (self._with_outs(given, plan.outs) for _ in range(2))
        self.bytes = sum(map(touched_bytes, tensors_in(self.ours)))
        self._boxes = (TnValue * len(given))()
        boxing = zip(self.operator.arguments, self._boxes, self.ours, strict=True)
        self._kept = [each.box(box, value) for each, box, value in boxing if value is not None]
        self._kernel = lib.tn_registry_resolve(
            current().address, registry(), name.encode(), NO_DTYPE
        )

    def _with_outs(self, given: list[Any], specs: list[tenon.OutSpec]) -> list[Any]:
        first = next(tensors_in(given), None)
        outs = [self._allocate(spec, first) for spec in specs]
        complete = []
        for argument, value in zip(self.operator.arguments, given, strict=True):
            if argument.is_out:
                complete.append(outs if argument.type == Type.TENSOR_LIST else outs.pop(0))
            else:
                complete.append(value.clone() if argument.is_in_place else value)
        return complete

    def _allocate(self, spec: tenon.OutSpec, first: torch.Tensor | None) -> torch.Tensor:
        dtype = self.case.out_dtype or getattr(torch, spec.dtype)
        if spec.strides:
            return torch.empty_strided(spec.shape, spec.strides, dtype=dtype)
        channels_last = is_channels_last(first) and len(spec.shape) == 4
        layout = torch.channels_last if channels_last else torch.contiguous_format
        return torch.empty(spec.shape, dtype=dtype, memory_format=self.case.out_format or layout)

    def run_ours(self, repeats: int) -> None:
        context = current()
        kernel = ctypes.cast(self._kernel, ctypes.c_void_p)
        context.check(
            repeat.repeat_call(context.address, kernel, self._boxes, len(self._boxes), repeats)
        )

    def run_theirs(self, repeats: int) -> Any:
        if not self.case.peer:
            scripted_loop(self.operator.name)(repeats, *self.theirs)
            return None
        for _ in range(repeats):
            returned = self.case.peer(*self.theirs)
        return returned

    def _written(self, values: list[Any]) -> list[torch.Tensor]:
        pairs = list(zip(self.operator.arguments, values, strict=True))
        outs = [value for argument, value in pairs if argument.is_out]
        return list(
            tensors_in(outs or [value for argument, value in pairs if argument.is_in_place])
        )

    def check(self) -> None:
        """Runs both sides once, and raises AssertionError if they disagree."""
        self.run_ours(1)
        returned = self.run_theirs(1)
        ours = self._written(self.ours)
        theirs = self._written(self.theirs) if returned is None else list(tensors_in(returned))
        for at in range(len(ours)) if self.case.compared is None else self.case.compared:
            assert ours[at].shape == theirs[at].shape, f"out {at} has another shape than PyTorch's"
            count = ours[at].numel()
            if count == 0:
                continue
            places = torch.randint(count, (min(4 * count, SAMPLED_ELEMENTS),))
            found, expected = (each[at].take(places) for each in (ours, theirs))
            allowed = 0.0
            if expected.is_floating_point() or expected.is_complex():
                largest = expected.abs().nan_to_num(0, 0, 0).max().item()
                allowed = largest * TOLERANCES.get(expected.dtype, DEFAULT_TOLERANCE)
            torch.testing.assert_close(found, expected, rtol=0, atol=allowed, equal_nan=True)
