"""The registry, and calls of its operators by name."""

import ctypes
import os
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from . import tensors, values
from .context import Context, KernelError, current
from .library import (
    DTYPE_CODES,
    DTYPE_NAMES,
    NO_DTYPE,
    ArgumentFlags,
    TnArgument,
    TnOutSpec,
    TnPlan,
    TnValue,
    Type,
    lib,
)
from .tensors import Array, ConversionError

REQUIRED: Any = object()  # the default of an argument that has none


class OutSpec(NamedTuple):
    """What an out will be. It has strides only if the arguments ask for a layout."""

    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None


class Plan(NamedTuple):
    outs: list[OutSpec]
    scratch: int  # a bound in bytes, for the present instruction set and threads


class Argument:
    """One argument of a schema. An out that is left out is None."""

    def __init__(self, argument: TnArgument) -> None:
        self.name: str = argument.name.decode()
        self.type: int = argument.type
        self.is_keyword = bool(argument.flags & ArgumentFlags.KEYWORD)
        self.is_out = bool(argument.flags & ArgumentFlags.OUT)
        self.is_in_place = bool(argument.flags & ArgumentFlags.IN_PLACE)
        self.default = None if self.is_out else REQUIRED
        if argument.default_value:
            self.default = values.unbox(argument.default_value.contents)
        self.box = values.boxer(self.type, argument.list_size, self.is_out or self.is_in_place)


class Operator:
    """A registered operator. Calling it is call() without the lookup."""

    def __init__(self, name: str) -> None:
        context = current()
        found = lib.tn_registry_resolve(context.address, registry(), name.encode(), NO_DTYPE)
        self._kernel = ctypes.addressof(context.check(found).contents)
        self._schema = found.contents.schema.contents
        self.name = name
        self.schema: str = self._schema.text.decode()
        self.arguments = [Argument(raw) for raw in self._schema.args[: self._schema.arg_count]]
        self.key = self.arguments[self._schema.key].name if self._schema.key >= 0 else None
        self.has_shape_function = bool(self._schema.shape)
        self._positions = {argument.name: at for at, argument in enumerate(self.arguments)}
        self._defaults = [argument.default for argument in self.arguments]
        self._positional_count = sum(not argument.is_keyword for argument in self.arguments)
        self._outs = [at for at, argument in enumerate(self.arguments) if argument.is_out]
        in_place = [at for at, argument in enumerate(self.arguments) if argument.is_in_place]
        self._returned = self._outs or in_place

    @property
    def dtypes(self) -> list[str]:
        """The dtypes of the key argument that have a kernel."""
        served = lib.tn_kernel_dtypes(self._kernel)
        return [name for name, code in DTYPE_CODES.items() if served >> code & 1]

    def __repr__(self) -> str:
        return f"<tenon operator {self.schema}>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        context, given = current(), self.bind(args, kwargs)
        boxes = (TnValue * len(given))()
        kept = self._box(boxes, given, range(len(given)))
        if not self.has_shape_function:
            result = self._call_unplanned(context, boxes, given, kept)
        else:
            if self._outs and _needs_shape(given[self._outs[0] :]):
                self._provide_outs(given, self._infer(context, boxes).outs)
                kept += self._box(boxes, given, self._outs)
            result = self._call(context, boxes)
        if self._schema.result != Type.NONE:
            return values.unbox(result)
        returned = [given[at] for at in self._returned]
        return returned[0] if len(returned) == 1 else tuple(returned) or None

    def infer(self, /, *args: Any, **kwargs: Any) -> Plan:
        given = self.bind(args, kwargs)
        boxes = (TnValue * len(given))()
        kept = self._box(boxes, given, range(len(given)))
        plan = self._infer(current(), boxes)
        del kept
        return plan

    def bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
        """A value for every argument in the schema's order, defaults filled in."""
        if len(args) > self._positional_count:
            expected = f"at most {self._positional_count} positional arguments"
            raise self._misuse(f"expected {expected}, found {len(args)}")
        given = [*args, *self._defaults[len(args) :]]
        for name, value in kwargs.items():
            at = self._positions.get(name, -1)
            if at < len(args):
                raise self._misuse(f"{name} is {'not an argument' if at < 0 else 'given twice'}")
            given[at] = value
        return given

    def _misuse(self, cause: str) -> KernelError:
        return KernelError(f"{self.name}: {cause}; the schema is {self.schema}")

    def _box(self, boxes: Any, given: list[Any], positions: Sequence[int]) -> list[Any]:
        kept = []
        for at in positions:
            argument, value = self.arguments[at], given[at]
            if value is REQUIRED:
                raise self._misuse(f"{argument.name} is missing")
            try:
                kept.append(None if value is None else argument.box(boxes[at], value))
            except (ConversionError, OverflowError) as error:
                raise KernelError(f"{self.name}: {argument.name}: {error}") from None
        return kept

    def _call(self, context: Context, boxes: Any) -> TnValue:
        result = TnValue()
        address = ctypes.addressof(result)
        context.check(lib.tn_call(context.address, self._kernel, boxes, len(boxes), address))
        return result

    def _infer(self, context: Context, boxes: Any) -> Plan:
        plan = TnPlan(count=max(len(self._outs), 1))
        address = ctypes.addressof(plan)
        while plan.count > plan.capacity:
            plan.outs, plan.capacity = (TnOutSpec * plan.count)(), plan.count
            context.check(lib.tn_infer(context.address, self._kernel, boxes, len(boxes), address))
        return Plan([_out_spec(plan.outs[at]) for at in range(plan.count)], plan.scratch)

    def _provide_outs(self, given: list[Any], specs: list[OutSpec]) -> None:
        for_torch = _wants_torch(given)
        last = self._outs[-1]
        if self.arguments[last].type == Type.TENSOR:
            for at, spec in zip(self._outs, specs, strict=True):
                given[at] = _provide(given[at], spec, for_torch)
        elif given[last] is None or len(given[last]) == len(specs):
            pairs = zip(given[last] or [None] * len(specs), specs, strict=True)
            given[last] = [_provide(out, spec, for_torch) for out, spec in pairs]

    def _call_unplanned(
        self, context: Context, boxes: Any, given: list[Any], kept: list[Any]
    ) -> TnValue:
        """Without a shape function, a kernel may grow or repoint what it writes: copy that back."""
        written = [at for at in self._returned if self.arguments[at].type == Type.TENSOR]
        growing = [at for at in written if at in self._outs and _needs_shape(given[at])]
        key = lib.tn_key_dtype(ctypes.byref(self._schema), boxes)
        natural = DTYPE_CODES["float32"] if key == NO_DTYPE else key
        for at in growing:
            kept[at] = tensors.growable(context, kept[at].dtype if kept[at] else natural)
            boxes[at].tag, boxes[at].integer = Type.TENSOR, ctypes.addressof(kept[at])
        places = {at: kept[at].data for at in written if kept[at]}
        result = self._call(context, boxes)
        for at, place in places.items():
            if at in growing or kept[at].data != place:
                tensor = kept[at]
                spec = OutSpec(DTYPE_NAMES[tensor.dtype], tuple(tensor.sizes[: tensor.rank]), None)
                out = _provide(given[at], spec, _wants_torch(given))
                given[at] = tensors.copy_into(context, out, tensor)
        return result


def _needs_shape(out: Any) -> bool:
    """Whether an out was left out, or is an empty torch tensor, which torch would resize."""
    if isinstance(out, (list, tuple)):
        return any(map(_needs_shape, out))
    return out is None or (0 in out.shape and tensors.is_torch(out))


def _wants_torch(value: Any) -> bool:
    return (
        any(map(_wants_torch, value)) if type(value) in (list, tuple) else tensors.is_torch(value)
    )


def _out_spec(spec: TnOutSpec) -> OutSpec:
    strides = tuple(spec.strides[: spec.rank]) if spec.has_strides else None
    return OutSpec(DTYPE_NAMES[spec.dtype], tuple(spec.sizes[: spec.rank]), strides)


def _provide(out: Array | None, spec: OutSpec, for_torch: bool) -> Array:
    if out is None:
        return tensors.allocate(DTYPE_CODES[spec.dtype], spec.shape, spec.strides, for_torch)
    if _needs_shape(out) and out.shape != spec.shape:
        fitting = tensors.allocate(tensors.dtype_code(out.dtype), spec.shape, spec.strides, True)
        out.set_(fitting)
    return out


@cache
def registry() -> int:
    """The process's TnRegistry, which lives as long as it does."""
    context = current()
    address: int = context.check(lib.tn_registry_create(context.address))
    context.check(lib.tn_register_ops(context.address, address))
    return address


@cache
def operator(name: str) -> Operator:
    """The operator called `name`, such as "aten::add.out"."""
    return Operator(name)


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Registers the kernels of a plugin for good. No other thread may be using Tenon meanwhile.

    Operator objects and models that exist already keep the kernels that they have.
    """
    context = current()
    context.check(lib.tn_plugin_load(context.address, registry(), os.fsencode(path)))
    operator.cache_clear()


def ops() -> list[str]:
    """The names of the registered operators."""
    names, kernel = [], None
    while kernel := lib.tn_registry_next(registry(), kernel):
        names.append(kernel.contents.schema.contents.name.decode())
    return names


def call(name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Calls an operator with arguments as torch.ops takes them, or raises KernelError.

    Returns the out, a tuple or list of the outs, or the operator's value. Outs that are left out
    are allocated, as torch tensors if any argument is torch's. An empty torch out is resized; any
    other out must have the right shape.
    """
    return operator(name)(*args, **kwargs)


def infer(name: str, /, *args: Any, **kwargs: Any) -> Plan:
    """Checks the arguments of call() and describes its outs, computing nothing."""
    return operator(name).infer(*args, **kwargs)
