"""Records the calls that PyTorch's OpInfo database makes to our operators, one file each.

Only arguments are kept: answers are computed when a call is replayed.
"""

import os
import pickle
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .case import Case, extent
from .overloads import (
    DTYPES,
    TENSOR_OPTIONS,
    Overload,
    base_name,
    input_types,
    overload,
    takes_tensor_options,
)

CACHE = Path(os.environ.get("TENON_CONFORMANCE_CACHE", "build/conformance")) / torch.__version__

# Large shapes come from cases/, where they cost no disk.
MAX_ELEMENTS = 40_000
MAX_RANK = 16
MAX_CALLS_OF_ONE_FORM = 4
MAX_SAMPLES_OF_REFUSED_DTYPE = 3

# OpInfo entries that reach our operators under another name.
INDIRECT_ENTRIES = """__getitem__ adaptive_avg_pool2d adaptive_avg_pool3d batch_norm cdist
    conj_physical contiguous conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d
    dropout embedding_bag grid_sample group_norm hfft instance_norm interpolate irfft irfft2 irfftn
    item layer_norm log_softmax max_pool2d max_pool3d native_batch_norm pad pdist rfft rfft2 rfftn
    fft fft2 fftn ifft ifft2 ifftn conj
    softmax to true_divide bfloat16 bool byte char double float half int long short"""


class StoredTensor(NamedTuple):
    """A tensor with its strides, in a form that pickles quickly and can be hashed."""

    dtype: torch.dtype
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    data: bytes


class OutOfScopeError(Exception):
    """An argument that Tenon has no way to be given, such as a sparse tensor."""


def store(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(store(item) for item in value)
    if isinstance(value, torch.Tensor):
        return store_tensor(value)
    if isinstance(value, complex) or (isinstance(value, torch.dtype) and value not in DTYPES):
        raise OutOfScopeError
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise OutOfScopeError
    return value


def store_tensor(tensor: torch.Tensor) -> StoredTensor:
    if tensor.layout != torch.strided or not tensor.is_cpu or tensor.dtype not in DTYPES:
        raise OutOfScopeError
    if tensor.dim() > MAX_RANK or max(extent(tensor), tensor.numel()) > MAX_ELEMENTS:
        raise OutOfScopeError
    tensor = tensor.resolve_conj().resolve_neg()
    data = tensor.as_strided([extent(tensor)], [1]).view(torch.uint8).numpy().tobytes()
    return StoredTensor(tensor.dtype, tuple(tensor.shape), tensor.stride(), data)


def restore(value: Any) -> Any:
    if not isinstance(value, StoredTensor):
        return [restore(item) for item in value] if isinstance(value, tuple) else value
    if not value.data:
        return torch.empty_strided(value.sizes, value.strides, dtype=value.dtype)
    flat = torch.frombuffer(bytearray(value.data), dtype=value.dtype).clone()
    return flat.as_strided(value.sizes, value.strides)


def form(value: Any) -> Any:
    """A stored value without its tensors' data."""
    if isinstance(value, StoredTensor):
        return value[:-1]
    return tuple(form(item) for item in value) if isinstance(value, tuple) else repr(value)


def named_arguments(op: Overload, args: Iterable[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    return dict(zip(input_types(op), args, strict=False)) | kwargs


def accepts(target: Overload, source: Overload, arguments: dict[str, Any]) -> bool:
    """Whether a call of `source` is also one of `target`, which may take a number as a Scalar."""
    wanted, given = input_types(target), input_types(source)
    if given.keys() - (TENSOR_OPTIONS if takes_tensor_options(source) else set()) != wanted.keys():
        return False
    for name, kind in wanted.items():
        if given[name] == "Tensor" and isinstance(arguments[name], int | float):
            takes_numbers = torch._C._should_allow_numbers_as_tensors(base_name(target.name()))
            if kind != "number" and not (kind == "Tensor" and takes_numbers):
                return False
        elif kind != given[name]:
            return False
    return True


def batch_norm_call(arguments: dict[str, Any]) -> tuple[Overload, dict[str, Any]]:
    """native_batch_norm as the exporter spells it."""
    aten = torch.ops.aten
    if arguments["running_mean"] is None or arguments["running_var"] is None:
        op = aten._native_batch_norm_legit.no_stats
    elif arguments["training"]:
        op = aten._native_batch_norm_legit.default
    else:
        op = aten._native_batch_norm_legit_no_training.default
    return op, {name: arguments[name] for name in input_types(op)}


class Recorder(TorchDispatchMode):
    """Notes each call that one of `operators` can serve, those within composite operators too."""

    def __init__(self, operators: Iterable[str]) -> None:
        super().__init__()
        self.source = ""
        self.calls: dict[str, dict[Any, str]] = {name: {} for name in operators}
        self.forms: Counter[Any] = Counter()
        self.by_base = defaultdict(list)
        for name in self.calls:
            if name.startswith("aten::") and overload(name):
                self.by_base[base_name(name)].append(name)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        with suppress(OutOfScopeError):
            self.note(func, named_arguments(func, args, kwargs))
        composite = torch._C.DispatchKey.CompositeImplicitAutograd
        if not torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), composite):
            return func(*args, **kwargs)
        with self:
            return func._op_dk(composite, *args, **kwargs)

    def note(self, op: Overload, arguments: dict[str, Any]) -> None:
        if op is torch.ops.aten.native_batch_norm.default:
            op, arguments = batch_norm_call(arguments)
        base = base_name(op.name()).removesuffix("_")
        for name in self.by_base[base] + self.by_base[base + "_"] + self.by_base[base + "_copy"]:
            target = overload(name)
            if not accepts(target, op, arguments):
                continue
            kept = tuple((key, arguments[key]) for key in input_types(target) if key in arguments)
            call = store((kept, arguments.get("dtype") if takes_tensor_options(op) else None))
            key = name, form(call)
            if call not in self.calls[name] and self.forms[key] < MAX_CALLS_OF_ONE_FORM:
                self.forms[key] += 1
                self.calls[name][call] = self.source

    def run(self, entry: Any, samples: Iterable[Any]) -> None:
        for sample in samples:
            with suppress(Exception), self:  # a call that PyTorch refuses is recorded all the same
                entry.op(sample.input, *sample.args, **sample.kwargs)


def samples(entry: Any) -> Iterator[Any]:
    """The entry's reference inputs, which include its plain samples, and its error inputs."""
    for dtype in DTYPES:
        if dtype in entry.supported_dtypes("cpu"):
            yield from entry.reference_inputs("cpu", dtype)
            continue
        with suppress(Exception):  # not every generator can make a dtype that its operator refuses
            yield from islice(entry.sample_inputs("cpu", dtype), MAX_SAMPLES_OF_REFUSED_DTYPE)
    if entry.error_inputs_func:
        yield from (error.sample_input for error in entry.error_inputs("cpu"))


def cache_file(operator: str) -> Path:
    return CACHE / f"{operator.replace('::', '.')}.pickle"


def record(operators: list[str]) -> None:
    """Writes a cache file for each of `operators`. Takes a few minutes."""
    from torch.testing._internal.common_methods_invocations import op_db  # slow to import

    warnings.simplefilter("ignore")
    recorder = Recorder(operators)
    bases = {*recorder.by_base}
    wanted = bases | {base.removesuffix("_copy") for base in bases} | {*INDIRECT_ENTRIES.split()}
    for entry in op_db:
        *module, name = entry.name.split(".")
        if name in wanted and module in ([], ["fft"], ["nn", "functional"]):
            recorder.source = entry.full_name
            torch.manual_seed(0)
            with torch.inference_mode():  # lets composite operators reach the recorder whole
                recorder.run(entry, samples(entry))
    CACHE.mkdir(parents=True, exist_ok=True)
    for name, calls in recorder.calls.items():
        partial = cache_file(name).with_suffix(".partial")
        partial.write_bytes(pickle.dumps(calls))
        partial.replace(cache_file(name))


def is_recorded(operator: str) -> bool:
    return not operator.startswith("aten::") or cache_file(operator).exists()


def recorded_cases(operator: str) -> Iterator[Case]:
    if not cache_file(operator).exists():
        return
    for (arguments, dtype), source in pickle.loads(cache_file(operator).read_bytes()).items():
        named = {name: restore(value) for name, value in arguments}
        yield Case(operator, named, result_dtype=dtype, source=f"OpInfo {source}")
