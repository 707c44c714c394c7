"""Boxes Python values as the schema's types, converting as loosely as torch.ops does."""

import ctypes
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .library import MEMORY_FORMATS, TnValue, Type
from .tensors import ConversionError, describe, dtype_code, is_array

# Fills a value. What it returns must be kept for as long as the value is used.
Boxer = Callable[[TnValue, Any], object]


def mismatch(expected: str, value: object) -> ConversionError:
    return ConversionError(f"expected {expected}, found {type(value).__name__}")


def as_number(value: Any, expected: str = "a real number") -> bool | int | float:
    if type(value) not in (bool, int, float) and (isinstance(value, np.generic) or is_array(value)):
        value = value.item() if np.prod(value.shape) == 1 else value
    if not isinstance(value, (int, float)):
        raise mismatch(expected, value)
    return value


def as_int(value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise mismatch("an int", value) from None
    if not -(2**63) <= number < 2**63:
        raise ConversionError(f"expected an int that fits 64 bits, found {number}")
    return number


def as_bool(value: Any) -> bool:
    return bool(as_number(value, "a bool"))


def as_float(value: Any) -> float:
    return float(as_number(value, "a float"))


def box_bool(box: TnValue, value: Any) -> None:
    box.tag, box.boolean = Type.BOOL, as_bool(value)


def box_int(box: TnValue, value: Any) -> None:
    box.tag, box.integer = Type.INT, as_int(value)


def box_float(box: TnValue, value: Any) -> None:
    box.tag, box.real = Type.FLOAT, as_float(value)


def box_scalar(box: TnValue, value: Any) -> None:
    number = as_number(value)
    kind = (
        box_bool if isinstance(number, bool) else box_int if isinstance(number, int) else box_float
    )
    kind(box, number)


def box_string(box: TnValue, value: Any) -> None:
    if not isinstance(value, str) or "\0" in value:
        raise mismatch("a string without NUL", value)
    box.tag, box.string = Type.STRING, value.encode()


def box_dtype(box: TnValue, value: Any) -> None:
    try:
        box_int(box, value if isinstance(value, int) else dtype_code(value))
    except TypeError:
        raise mismatch("a dtype", value) from None


def box_generator(box: TnValue, value: Any) -> None:
    raise ConversionError("expected None: tenon.manual_seed() sets the stream that is drawn from")


def box_memory_format(box: TnValue, value: Any) -> None:
    name = str(value).removeprefix("torch.")
    if name not in MEMORY_FORMATS and not isinstance(value, int):
        raise ConversionError(f"expected a memory format, found {value!r}")
    box_int(box, MEMORY_FORMATS.index(name) if name in MEMORY_FORMATS else value)


def box_tensor(box: TnValue, value: Any, written: bool = False) -> object:
    tensor = describe(value, written)
    box.tag, box.integer = Type.TENSOR, ctypes.addressof(tensor)
    return tensor


def box_items(box: TnValue, tag: int, item_type: Any, items: list[Any]) -> object:
    array = (item_type * len(items))(*items)
    box.tag, box.list.items, box.list.count = tag, ctypes.addressof(array), len(items)
    return array


def box_tensors(box: TnValue, value: Any, written: bool = False) -> object:
    if not isinstance(value, (list, tuple)):
        raise mismatch("a list of tensors", value)
    tensors = [None if item is None else describe(item, written) for item in value]
    addresses = [tensor and ctypes.addressof(tensor) for tensor in tensors]
    return tensors, box_items(box, Type.TENSOR_LIST, ctypes.c_void_p, addresses)


_LIST_ITEMS: dict[int, tuple[Any, Callable[[Any], Any]]] = {
    Type.BOOL_LIST: (ctypes.c_bool, as_bool),
    Type.INT_LIST: (ctypes.c_int64, as_int),
    Type.FLOAT_LIST: (ctypes.c_double, as_float),
}

_PLAIN_BOXERS: dict[int, Boxer] = {
    Type.BOOL: box_bool,
    Type.INT: box_int,
    Type.FLOAT: box_float,
    Type.STRING: box_string,
    Type.SCALAR: box_scalar,
    Type.DTYPE: box_dtype,
    Type.MEMORY_FORMAT: box_memory_format,
    Type.GENERATOR: box_generator,
}


def _list_boxer(kind: int, list_size: int) -> Boxer:
    item_type, convert = _LIST_ITEMS[kind]

    def box_list(box: TnValue, value: Any) -> object:
        if not isinstance(value, (list, tuple, range)) and getattr(value, "ndim", 0) != 1:
            if not list_size:
                raise mismatch("a list", value)
            value = [value] * list_size  # an `int[2]` takes one int for both
        return box_items(box, kind, item_type, [convert(item) for item in value])

    return box_list


def boxer(kind: int, list_size: int, written: bool) -> Boxer:
    """The boxer for arguments of one TnType."""
    if kind in _PLAIN_BOXERS:
        return _PLAIN_BOXERS[kind]
    if kind in _LIST_ITEMS:
        return _list_boxer(kind, list_size)
    box_arrays = box_tensor if kind == Type.TENSOR else box_tensors
    return (lambda box, value: box_arrays(box, value, True)) if written else box_arrays


def unbox(box: TnValue) -> Any:
    """A value other than a tensor or a list of them."""
    if box.tag in _LIST_ITEMS:
        items = ctypes.cast(box.list.items, ctypes.POINTER(_LIST_ITEMS[box.tag][0]))
        return items[: box.list.count]
    if box.tag == Type.STRING:
        return box.string.decode()
    return {Type.BOOL: box.boolean, Type.INT: box.integer, Type.FLOAT: box.real}.get(box.tag)
