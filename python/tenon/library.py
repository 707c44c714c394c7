"""Finds libtenon.so, and mirrors the structs and functions of its headers that the binding uses."""

import ctypes
import os
import sys
from ctypes import (
    POINTER,
    Structure,
    Union,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int8,
    c_int64,
    c_size_t,
    c_uint,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

ABI_VERSION = 2
MAX_RANK = 16
MESSAGE_SIZE = 1024
ISA_COUNT = 4
NO_DTYPE = -1
DYNAMIC_UNBOUND = 2
INVALID_ARGUMENT = 1

DTYPE_CODES = {
    "uint8": 0,
    "int8": 1,
    "int16": 2,
    "int32": 3,
    "int64": 4,
    "float16": 5,
    "float32": 6,
    "float64": 7,
    "complex64": 9,
    "complex128": 10,
    "bool": 11,
    "bfloat16": 15,
    "uint16": 27,
}
DTYPE_NAMES = {code: name for name, code in DTYPE_CODES.items()}
MEMORY_FORMATS = ("contiguous_format", "preserve_format", "channels_last", "channels_last_3d")


class Type:
    """TnType. Up to TENSOR_LIST these are also the tags of boxed values."""

    NONE, BOOL, INT, FLOAT, STRING, TENSOR = range(6)
    BOOL_LIST, INT_LIST, FLOAT_LIST, TENSOR_LIST, OPTIONAL_TENSOR_LIST = range(6, 11)
    SCALAR, DTYPE, MEMORY_FORMAT, GENERATOR = range(11, 15)


class ArgumentFlags:
    OPTIONAL, KEYWORD, OUT, IN_PLACE = 1, 2, 4, 8


class TnTensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("dtype", c_int),
        ("rank", c_int),
        ("dynamism", c_int),
        ("is_number", c_bool),
        ("capacity", c_size_t),
        ("allocator", c_void_p),
        ("sizes", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
    )


class TnList(Structure):
    _fields_ = (("items", c_void_p), ("count", c_size_t))


class TnPayload(Union):
    _fields_ = (
        ("boolean", c_bool),
        ("integer", c_int64),
        ("real", c_double),
        ("string", c_char_p),
        ("tensor", POINTER(TnTensor)),
        ("list", TnList),
    )


class TnValue(Structure):
    _anonymous_ = ("payload",)
    _fields_ = (("tag", c_int), ("payload", TnPayload))


class TnArgument(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("default_value", POINTER(TnValue)),
        ("dtypes", c_uint32),
        ("type", c_uint8),
        ("flags", c_uint8),
        ("list_size", c_uint8),
    )


class TnSchema(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("text", c_char_p),
        ("args", POINTER(TnArgument)),
        ("shape", c_void_p),
        ("arg_count", c_uint8),
        ("out_count", c_uint8),
        ("key", c_int8),
        ("result", c_uint8),
        ("flags", c_uint16),
        ("op", c_uint16),
    )


class TnKernel(Structure):
    _fields_ = (
        ("schema", POINTER(TnSchema)),
        ("name", c_char_p),
        ("source", c_char_p),
        ("run", c_void_p),
        ("next", c_void_p),
        ("dtypes", c_uint32),
        ("flags", c_uint),
    )


class TnOutSpec(Structure):
    _fields_ = (
        ("dtype", c_int),
        ("accepts", c_uint32),
        ("rank", c_int),
        ("sizes", c_int64 * MAX_RANK),
        ("has_strides", c_bool),
        ("strides", c_int64 * MAX_RANK),
    )


class TnPlan(Structure):
    _fields_ = (
        ("schema", c_void_p),
        ("outs", POINTER(TnOutSpec)),
        ("capacity", c_size_t),
        ("count", c_size_t),
        ("scratch", c_size_t),
    )


class TnScratch(Structure):
    _fields_ = (
        ("memory", c_void_p),
        ("size", c_size_t),
        ("used", c_size_t),
        ("peak", c_size_t),
        ("spills", c_void_p),
        ("borrowed", c_bool),
    )


class TnKernelContext(Structure):
    _fields_ = (
        ("status", c_int),
        ("isa", c_int),
        ("allocator", c_void_p),
        ("threads", c_void_p),
        ("last_kernel", c_void_p),
        ("scratch", TnScratch),
        ("random_seed", c_uint64),
        ("random_counter", c_uint64),
        ("message", c_char * MESSAGE_SIZE),
    )


class TnBytes(Structure):
    _fields_ = (("data", c_char_p), ("size", c_size_t))


class TnLoadOptions(Structure):
    _fields_ = (
        ("memory_limit", c_uint64),
        ("step_limit", c_uint64),
        ("precision", c_int),
        ("no_passes", c_bool),
        ("inspect_only", c_bool),
        ("stay_mapped", c_bool),
    )


Pointer = c_void_p

# The result, then the parameters.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "tn_version": (c_char_p,),
    "tn_heap_allocator": (Pointer,),
    "tn_context_init": (None, Pointer, Pointer),
    "tn_context_release": (None, Pointer),
    "tn_context_clear": (None, Pointer),
    "tn_context_seed": (None, Pointer, c_uint64),
    "tn_context_set_isa": (c_bool, Pointer, c_int),
    "tn_isa_name": (c_char_p, c_int),
    "tn_isa_named": (c_int, c_char_p),
    "tn_isa_available": (c_bool, c_int),
    "tn_threads_create": (Pointer, Pointer, c_int),
    "tn_threads_destroy": (None, Pointer),
    "tn_default_thread_count": (c_int,),
    "tn_tensor_allocate": (c_bool, Pointer, Pointer, c_int, TnList, c_int),
    "tn_tensor_release": (None, Pointer),
    "tn_tensor_copy": (c_bool, Pointer, Pointer, Pointer),
    "tn_registry_create": (Pointer, Pointer),
    "tn_register_ops": (c_bool, Pointer, Pointer),
    "tn_registry_resolve": (POINTER(TnKernel), Pointer, Pointer, c_char_p, c_int),
    "tn_registry_next": (POINTER(TnKernel), Pointer, Pointer),
    "tn_kernel_dtypes": (c_uint32, Pointer),
    "tn_key_dtype": (c_int, Pointer, Pointer),
    "tn_call": (c_bool, Pointer, Pointer, Pointer, c_size_t, Pointer),
    "tn_infer": (c_bool, Pointer, Pointer, Pointer, c_size_t, Pointer),
    "tn_plugin_load": (Pointer, Pointer, Pointer, c_char_p),
    "tn_program_open": (Pointer, Pointer, Pointer, c_char_p, Pointer, c_size_t, Pointer),
    "tn_program_load": (Pointer, Pointer, Pointer, TnBytes, Pointer, c_size_t, Pointer),
    "tn_program_check": (c_bool, Pointer, Pointer, c_double),
    "tn_program_destroy": (None, Pointer),
    "tn_program_method_count": (c_size_t, Pointer),
    "tn_program_method_at": (Pointer, Pointer, c_size_t),
    "tn_program_method": (Pointer, Pointer, Pointer, c_char_p),
    "tn_method_name": (c_char_p, Pointer),
    "tn_method_input_count": (c_size_t, Pointer),
    "tn_method_input": (TnValue, Pointer, c_size_t, Pointer),
    "tn_method_output": (TnValue, Pointer, c_size_t, Pointer),
    "tn_method_output_count": (c_size_t, Pointer),
    "tn_instance_create": (Pointer, Pointer, Pointer),
    "tn_instance_create_sharing": (Pointer, Pointer, Pointer, Pointer),
    "tn_method_shared_size": (c_size_t, Pointer),
    "tn_instance_destroy": (None, Pointer),
    "tn_instance_output": (POINTER(TnValue), Pointer, c_size_t),
    "tn_instance_reset": (None, Pointer),
    "tn_instance_save_state": (Pointer, Pointer, Pointer),
    "tn_instance_restore_state": (c_bool, Pointer, Pointer, Pointer),
    "tn_saved_state_destroy": (None, Pointer),
    "tn_instance_cancel": (None, Pointer),
    "tn_run_begin": (c_bool, Pointer, Pointer, Pointer, c_size_t),
    "tn_run_continue": (c_bool, Pointer, Pointer, c_double, Pointer),
}


class Library(ctypes.CDLL):
    """Gives each function its prototype at first use: a selective build may lack some."""

    def __getattr__(self, name: str) -> Any:
        function = self[name]
        function.restype, *function.argtypes = PROTOTYPES[name]
        setattr(self, name, function)  # only now may another thread find it
        return function


def library_path() -> str:
    """$TENON_LIBRARY; else the checkout's or this prefix's build; else the system's."""
    soname = f"libtenon.so.{ABI_VERSION}"
    nearby = Path(__file__).parent / "../../build/libtenon.so", Path(sys.prefix, "lib", soname)
    return os.environ.get("TENON_LIBRARY") or next((str(p) for p in nearby if p.exists()), soname)


try:
    # Global, so that plugins can link against it.
    lib = Library(library_path(), mode=ctypes.RTLD_GLOBAL)
except OSError as error:
    advice = "build it with `make`, install it with `make install`, or set TENON_LIBRARY"
    raise ImportError(f"cannot load Tenon's library ({error}): {advice}") from None
