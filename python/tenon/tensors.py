"""NumPy arrays and torch tensors as TnTensors, and new ones for results.

torch is never imported here: whoever passes one of its tensors has imported it already.
"""

import ctypes
import sys
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from .context import Context, release_with
from .library import DTYPE_CODES, DTYPE_NAMES, DYNAMIC_UNBOUND, MAX_RANK, TnList, TnTensor, lib

Array = Any  # a NumPy array or a torch tensor
Dimensions = tuple[int, ...]

NUMBER_DTYPES = {bool: np.bool_, int: np.int64, float: np.float64, complex: np.complex128}

LAYOUTS_REMEMBERED = 1024


class ConversionError(Exception):
    """A value that cannot be the argument that it was given for."""


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, (torch.Tensor, torch.dtype))


def is_array(value: Any) -> bool:
    return _describer(value.__class__) is not _describe_number


@cache
def dtype_code(dtype: Any) -> int:
    """The TnDtype for a torch or NumPy dtype, or for its name."""
    named = isinstance(dtype, str) or is_torch(dtype)
    name = str(dtype).removeprefix("torch.") if named else np.dtype(dtype).name
    if name not in DTYPE_CODES:
        raise ConversionError(f"expected a dtype among {', '.join(DTYPE_CODES)}; found {name}")
    return DTYPE_CODES[name]


def describe(value: Any, written: bool = False) -> TnTensor:
    """A static view of an array's own memory, or of a number. It keeps that memory alive."""
    return _describer(value.__class__)(value, written)


@cache
def _describer(kind: Any) -> Callable[[Any, bool], TnTensor]:
    if issubclass(kind, np.ndarray):
        return _describe_numpy
    torch = sys.modules.get("torch")
    return _describe_torch if torch and issubclass(kind, torch.Tensor) else _describe_number


def _describe_number(value: Any, written: bool) -> TnTensor:
    number = value.item() if isinstance(value, np.generic) else value
    if written or type(number) not in NUMBER_DTYPES:
        raise ConversionError(f"expected a tensor, found {type(value).__name__}")
    tensor = _describe_numpy(np.array(number, NUMBER_DTYPES[type(number)]), written)
    tensor.is_number = True
    return tensor


def _describe_numpy(array: Array, written: bool) -> TnTensor:
    flags = array.flags
    if written and not flags.writeable:
        raise ConversionError("expected a writable array, found a read-only one")
    layout = _numpy_layout(array.dtype, array.shape, array.strides)
    if layout is None or not flags.aligned:
        if written:
            raise ConversionError("expected an aligned array in the machine's byte order")
        return _describe_numpy(np.array(array, array.dtype.newbyteorder("="), order="C"), written)
    return _place(layout, array, array.ctypes.data)


def _describe_torch(tensor: Array, written: bool) -> TnTensor:
    if not tensor.is_cpu or tensor.layout is not sys.modules["torch"].strided:
        found = f"a {tensor.layout} one on {tensor.device}"
        raise ConversionError(f"expected a strided tensor on the CPU, found {found}")
    if tensor.is_conj() or tensor.is_neg():
        if written:
            raise ConversionError("expected a tensor without a pending conjugation or negation")
        tensor = tensor.resolve_conj().resolve_neg()
    return _place(_layout(tensor.dtype, tensor.shape, tensor.stride()), tensor, tensor.data_ptr())


@lru_cache(maxsize=LAYOUTS_REMEMBERED)
def _layout(dtype: Any, sizes: Dimensions, strides: Dimensions) -> bytes:
    """A TnTensor that lacks only its data. Copying one is far quicker than filling one."""
    if len(sizes) > MAX_RANK:
        raise ConversionError(f"expected at most {MAX_RANK} dimensions, found {len(sizes)}")
    fields = {"sizes": tuple(sizes), "strides": strides}
    return bytes(TnTensor(dtype=dtype_code(dtype), rank=len(sizes), **fields))


@lru_cache(maxsize=LAYOUTS_REMEMBERED)
def _numpy_layout(dtype: Any, sizes: Dimensions, steps: Dimensions) -> bytes | None:
    """None if C cannot read such an array in place. `steps` are in bytes."""
    dtype_code(dtype)
    if not dtype.isnative or any(step % dtype.itemsize for step in steps):
        return None
    return _layout(dtype, sizes, tuple(step // dtype.itemsize for step in steps))


def _place(layout: bytes, owner: Array, data: int) -> TnTensor:
    tensor = TnTensor.from_buffer_copy(layout)
    tensor.data, tensor.owner = data, owner
    return tensor


def allocate(
    code: int, sizes: Sequence[int], strides: Sequence[int] | None, for_torch: bool
) -> Array:
    """An uninitialised array, contiguous unless `strides` are given."""
    if for_torch:
        torch = sys.modules["torch"]
        options = {"dtype": getattr(torch, DTYPE_NAMES[code]), "device": "cpu"}
        if strides is None:
            return torch.empty(sizes, **options)
        return torch.empty_strided(sizes, strides, **options)
    dtype = np.dtype(DTYPE_NAMES[code])
    if strides is None or 0 in sizes:
        return np.empty(sizes, dtype)
    extent = 1 + sum((size - 1) * step for size, step in zip(sizes, strides, strict=True))
    steps = [step * dtype.itemsize for step in strides]
    return np.ndarray(sizes, dtype, np.empty(extent, dtype), 0, steps)


def growable(context: Context, code: int) -> TnTensor:
    """An empty tensor that grows on the C heap, and frees that when it is collected."""
    tensor, size = TnTensor(), ctypes.c_int64(0)
    sizes = TnList(ctypes.addressof(size), 1)
    address = ctypes.addressof(tensor)
    context.check(lib.tn_tensor_allocate(context.address, address, code, sizes, DYNAMIC_UNBOUND))
    view = TnTensor.from_address(address)
    release_with(view, lib.tn_tensor_release, ctypes.byref(tensor))
    return view


def copy_into(context: Context, array: Array, tensor: TnTensor) -> Array:
    to = describe(array, True)
    context.check(
        lib.tn_tensor_copy(context.address, ctypes.addressof(to), ctypes.addressof(tensor))
    )
    return array
