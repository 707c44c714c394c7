"""Relates Tenon's operators, which are out variants, to PyTorch's functional overloads."""

from functools import cache
from typing import Any

import torch

Overload = Any  # torch._ops.OpOverload

# Factories take these in their functional form; an out variant reads them off its out.
TENSOR_OPTIONS = frozenset({"dtype", "layout", "device", "pin_memory"})

DTYPES = (
    torch.float32,
    torch.float64,
    torch.float16,
    torch.bfloat16,
    torch.bool,
    torch.uint8,
    torch.int8,
    torch.int16,
    torch.int32,
    torch.int64,
    torch.complex64,
    torch.complex128,
)


def base_name(operator: str) -> str:
    """The "add" of "aten::add.out"."""
    return operator.partition("::")[2].partition(".")[0]


@cache
def overload(operator: str) -> Overload:
    """PyTorch's operator of exactly this name, or None."""
    packet = getattr(getattr(torch.ops, operator.partition("::")[0]), base_name(operator), None)
    return getattr(packet, operator.partition(".")[2] or "default", None)


@cache
def input_types(op: Overload) -> dict[str, str]:
    """The type of each argument that is not an out, by name."""
    return {arg.name: str(arg.type) for arg in op._schema.arguments if not arg.is_out}


def takes_tensor_options(op: Overload) -> bool:
    return "layout" in input_types(op)


@cache
def functional(operator: str) -> Overload:
    """The overload that returns what `operator` writes to its outs, or None."""
    op = overload(operator)
    if op is None or not any(arg.is_out for arg in op._schema.arguments):
        return op
    for name in op.overloadpacket.overloads():
        candidate = getattr(op.overloadpacket, name)
        ignored = TENSOR_OPTIONS if takes_tensor_options(candidate) else frozenset()
        inputs = {key: kind for key, kind in input_types(candidate).items() if key not in ignored}
        if inputs == input_types(op) and not any(a.is_out for a in candidate._schema.arguments):
            return candidate
    return None
