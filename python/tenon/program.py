"""Loading and running ExecuTorch programs."""

import ctypes
import os
import threading
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

from . import tensors, values
from .context import Context, KernelError, current, own_context, release_with
from .library import DTYPE_CODES, TnLoadOptions, TnValue, Type, lib
from .operators import registry

Path = str | os.PathLike[str]

PRECISIONS = ("exact", "bf16", "winograd")

# Python handles signals only between calls of C, so a long run goes in turns of this many seconds.
TURN = 0.02


class Program:
    """Owns a TnProgram, which its models share."""

    def __init__(
        self, path: Path, data: Sequence[Path], options: TnLoadOptions, share_buffers: bool | None
    ) -> None:
        context = current()
        paths = (ctypes.c_char_p * len(data))(*map(os.fsencode, data))
        opened = lib.tn_program_open(
            context.address, registry(), os.fsencode(path), paths, len(data), ctypes.byref(options)
        )
        self.address: int = context.check(opened)
        self.share_buffers = share_buffers
        self.isa: int = context.struct.isa
        release_with(self, lib.tn_program_destroy, self.address)


class Instance:
    """Owns a TnInstance of one method, which uses the shared buffers of `others` if it is to."""

    def __init__(
        self, context: Context, program: Program, name: str, others: Iterable["Instance"]
    ) -> None:
        method = lib.tn_program_method(context.address, program.address, name.encode())
        self.output_count: int = lib.tn_method_output_count(context.check(method))
        self.shared_size: int = lib.tn_method_shared_size(method)
        owner = next((other for other in others if other.shared_size == self.shared_size), None)
        if owner and self.shared_size and program.share_buffers is None:
            raise KernelError(
                f"the file does not say whether method {name!r} shares its mutable buffers with "
                "the others. Load it with share_buffers=True if it was exported with "
                "share_mutable_buffers=True, and otherwise with share_buffers=False"
            )
        if owner and program.share_buffers:
            created = lib.tn_instance_create_sharing(context.address, method, owner.address)
        else:
            created = lib.tn_instance_create(context.address, method)
        self.address: int = context.check(created)
        release_with(self, self._destroy, self.address, (program, owner))

    @staticmethod
    def _destroy(address: int, _outliving: object) -> None:
        lib.tn_instance_destroy(address)


class Model:
    """A loaded program with its state, such as a key-value cache. Runs of one model take turns."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._context = Context()
        self._context.check(lib.tn_context_set_isa(self._context.address, program.isa))
        self._instances: dict[str, Instance] = {}
        self._finished = ctypes.c_bool()
        self._lock = threading.RLock()
        with _gate:
            _models.add(self)

    @property
    def methods(self) -> list[str]:
        program = self._program.address
        indices = range(lib.tn_program_method_count(program))
        return [lib.tn_method_name(lib.tn_program_method_at(program, i)).decode() for i in indices]

    def run(self, *inputs: Any, method: str = "forward") -> list[Any]:
        """Runs a method on arrays or tensors of any strides, and returns new NumPy arrays.

        NumPy has no bfloat16, so such outputs come as float32, which holds them exactly.
        """
        boxes = (TnValue * len(inputs))()
        kept = [_box_input(boxes[at], value, at) for at, value in enumerate(inputs)]
        if _held_for_fork:
            with _gate:
                pass
        with self._lock:
            context = self._context
            context.follow_threads()
            if method not in self._instances:
                others = self._instances.values()
                self._instances[method] = Instance(context, self._program, method, others)
            instance = self._instances[method]
            context.check(lib.tn_run_begin(context.address, instance.address, boxes, len(kept)))
            self._finish(instance)
            indices = range(instance.output_count)
            return [self._copy(lib.tn_instance_output(instance.address, i)[0]) for i in indices]

    def cancel(self) -> None:
        """Makes the run that another thread is in, if any, fail before its next step."""
        for instance in [*self._instances.values()]:
            lib.tn_instance_cancel(instance.address)

    def reset(self) -> None:
        """Returns mutable buffers to what they held before the first run."""
        with self._lock:
            for instance in self._instances.values():
                lib.tn_instance_reset(instance.address)

    def clone(self) -> "Model":
        """A model with the same weights and fresh state, which can run at the same time."""
        return Model(self._program)

    def _finish(self, instance: Instance) -> None:
        context, caller, finished = self._context, own_context(), self._finished
        context.take_random_state(caller)
        finished.value = False
        try:
            while not finished:
                context.check(
                    lib.tn_run_continue(
                        context.address, instance.address, TURN, ctypes.byref(finished)
                    )
                )
        finally:
            caller.take_random_state(context)
            if not finished:  # Ctrl-C may have come between a failure and its report
                lib.tn_context_clear(context.address)

    def _copy(self, output: TnValue) -> Any:
        if output.tag != Type.TENSOR:
            return values.unbox(output)
        tensor = output.tensor[0]
        code = DTYPE_CODES["float32"] if tensor.dtype == DTYPE_CODES["bfloat16"] else tensor.dtype
        array = tensors.allocate(code, tensor.sizes[: tensor.rank], None, for_torch=False)
        return tensors.copy_into(self._context, array, tensor)


_models: "weakref.WeakSet[Model]" = weakref.WeakSet()
_held_for_fork: list[Model] = []
_gate = (
    threading.RLock()
)  # new runs wait here during a fork, or they could keep it waiting for ever


def _before_fork() -> None:
    """Waits for other threads' runs, so that the child inherits none half done."""
    _gate.acquire()
    for model in [*_models]:
        _held_for_fork.append(model)
        model._lock.acquire()


def _after_fork() -> None:
    while _held_for_fork:
        _held_for_fork.pop()._lock.release()
    _gate.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)


def _box_input(box: TnValue, value: Any, index: int) -> object:
    try:
        if tensors.is_array(value):
            return values.box_tensor(box, value)
        if value is not None:
            (values.box_string if isinstance(value, str) else values.box_scalar)(box, value)
    except tensors.ConversionError as error:
        raise KernelError(f"input {index}: {error}") from None
    return None


def load(
    path: Path,
    data: Path | Sequence[Path] | None = None,
    *,
    passes: bool = True,
    precision: str = "exact",
    share_buffers: bool | None = None,
    mmap: bool = False,
    memory_limit: int | None = None,
    step_limit: int | None = None,
) -> Model:
    """Loads a .pte file, with the .ptd files in `data` if it has external weights.

    Without `passes` the file's own instructions run. Precision "winograd" allows faster and less
    exact 3 x 3 convolutions, and "bf16" also lets float32 products multiply in bfloat16.
    `share_buffers` says whether the methods were exported to share their mutable buffers. With
    `mmap`, large weights stay in the files, which must then not change while the model lives.
    The limits replace the defaults for the bytes that the program may ask for and the
    instructions that its loops may repeat in a run.
    """
    if precision not in PRECISIONS:
        raise KernelError(f"precision: expected one of {PRECISIONS}, found {precision!r}")
    options = TnLoadOptions(
        precision=PRECISIONS.index(precision), no_passes=not passes, stay_mapped=mmap
    )
    for name, limit in ("memory_limit", memory_limit), ("step_limit", step_limit):
        if limit is not None and not 0 < limit < 2**64:
            raise KernelError(f"{name}: expected a positive integer, found {limit}")
        setattr(options, name, limit or 0)
    paths = [data] if isinstance(data, (str, os.PathLike)) else data or []
    return Model(Program(path, paths, options, share_buffers))
