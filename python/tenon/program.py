"""Loading and running ExecuTorch programs."""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, Literal, NamedTuple, cast

from . import tensors, values
from .context import Context, KernelError, current, own_context, release_with
from .library import DTYPE_CODES, DTYPE_NAMES, TnBytes, TnLoadOptions, TnTensor, TnValue, Type, lib
from .operators import registry

File = str | os.PathLike[str] | bytes | bytearray | memoryview  # a path, or the contents

PRECISIONS = ("exact", "bf16", "winograd")

# Python handles signals only between calls of C, so a long run goes in turns of this many seconds.
TURN = 0.02


class Port(NamedTuple):
    """An input or an output of a method."""

    dtype: str  # of a tensor; for anything else, "int", "float", "bool", "str" or "None"
    shape: tuple[int, ...] | None  # at its largest, if it is bounded; None if it is no tensor
    dynamism: Literal["static", "bounded", "unbounded"]


class Program:
    """Owns a TnProgram, which its models share."""

    def __init__(
        self, files: Sequence[File], options: TnLoadOptions, share_buffers: bool | None
    ) -> None:
        """The first file is the model, and the rest are its external weights."""
        context = current()
        model: object
        if paths := _as_paths(files):
            function, borrowed = lib.tn_program_open, []
            model, data = paths[0], (ctypes.c_char_p * len(files))(*paths[1:])
        else:
            function, borrowed = lib.tn_program_load, [_as_bytes(file) for file in files]
            model, *rest = (TnBytes(contents, len(contents)) for contents in borrowed)
            data = (TnBytes * len(files))(*rest)  # type: ignore[assignment]
        loaded = function(
            context.address, registry(), model, data, len(files) - 1, ctypes.byref(options)
        )
        self.address: int = context.check(loaded)
        self.share_buffers = share_buffers
        self.isa: int = context.struct.isa
        release_with(self, self._destroy, self.address, borrowed)

    @staticmethod
    def _destroy(address: int, _outliving: object) -> None:
        lib.tn_program_destroy(address)


def _as_paths(files: Sequence[File]) -> list[bytes]:
    """None at all, unless every file is given by its path."""
    paths = [os.fsencode(file) for file in files if isinstance(file, str | os.PathLike)]
    return paths if len(paths) == len(files) else []


def _as_bytes(file: File) -> bytes:
    """Contents that cannot change under the program. Those that are bytes are not copied."""
    if isinstance(file, str | os.PathLike):
        return Path(file).read_bytes()
    return bytes(file)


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


class SavedBuffers:
    """Owns a TnSavedState of one instance."""

    def __init__(self, context: Context, program: Program, instance: Instance) -> None:
        saved = lib.tn_instance_save_state(context.address, instance.address)
        self.address: int = context.check(saved)
        release_with(self, self._destroy, self.address, program)

    @staticmethod
    def _destroy(address: int, _outliving: object) -> None:
        lib.tn_saved_state_destroy(address)


class History(NamedTuple):
    """The tokens that generate() has put in a model's cache, and its logits for the next."""

    tokens: tuple[int, ...] = ()
    logits: Any = None


@dataclass(frozen=True, repr=False)
class State:
    """A copy of a model's mutable buffers, which never changes."""

    _program: Program
    _buffers: dict[str, SavedBuffers]  # by method
    _history: History | None


class Model:
    """A loaded program with its state, such as a key-value cache. Runs of one model take turns."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._context = Context()
        self._context.check(lib.tn_context_set_isa(self._context.address, program.isa))
        self._instances: dict[str, Instance] = {}
        self._history: History | None = History()  # None if the buffers may hold anything
        self._finished = ctypes.c_bool()
        self._lock = threading.RLock()
        with _gate:
            _models.add(self)

    @property
    def methods(self) -> list[str]:
        program = self._program.address
        indices = range(lib.tn_program_method_count(program))
        return [lib.tn_method_name(lib.tn_program_method_at(program, i)).decode() for i in indices]

    def inputs(self, method: str = "forward") -> list[Port]:
        return self._ports(method, lib.tn_method_input_count, lib.tn_method_input)

    def outputs(self, method: str = "forward") -> list[Port]:
        return self._ports(method, lib.tn_method_output_count, lib.tn_method_output)

    def check(self, tolerance: float | None = None) -> None:
        """Runs the test cases of a bundled program, and raises KernelError at a wrong answer.

        `tolerance` is the error allowed over an output's largest value.
        """
        with self._lock:
            context = self._context
            context.follow_threads()
            context.check(
                lib.tn_program_check(context.address, self._program.address, tolerance or 0)
            )

    def run(self, *inputs: Any, method: str = "forward") -> list[Any]:
        """Runs a method on arrays or tensors of any strides, and returns new NumPy arrays.

        NumPy has no bfloat16, so such outputs come as float32, which holds them exactly.
        """
        with self._turn():
            return self._run(inputs, method)

    def cancel(self) -> None:
        """Makes the run that another thread is in, if any, fail before its next step."""
        for instance in [*self._instances.values()]:
            lib.tn_instance_cancel(instance.address)

    def reset(self) -> None:
        """Returns mutable buffers to what they held before the first run."""
        with self._lock:
            for instance in self._instances.values():
                lib.tn_instance_reset(instance.address)
            self._history = History()

    def save_state(self) -> State:
        """Copies the mutable buffers of every method."""
        with self._lock:
            buffers = {
                method: SavedBuffers(self._context, self._program, instance)
                for method, instance in self._instances.items()
            }
            return State(self._program, buffers, self._history)

    def restore_state(self, state: State) -> None:
        """Returns mutable buffers to a state that this model, or a clone of it, has saved."""
        if not isinstance(state, State) or state._program is not self._program:
            raise KernelError("state: expected one that this model or a clone of it has saved")
        with self._lock:
            context = self._context
            saved = {self._instance(method): each for method, each in state._buffers.items()}
            self._history = None
            # Methods that had not run yet go first, since a reset also clears shared buffers.
            for instance in set(self._instances.values()) - saved.keys():
                lib.tn_instance_reset(instance.address)
            for instance, buffers in saved.items():
                context.check(
                    lib.tn_instance_restore_state(
                        context.address, instance.address, buffers.address
                    )
                )
            self._history = state._history

    def clone(self) -> "Model":
        """A model with the same weights and fresh state, which can run at the same time."""
        return Model(self._program)

    def _turn(self) -> "threading.RLock":
        """The lock to hold for a run, once no fork is waiting."""
        if _held_for_fork:
            with _gate:
                pass
        return self._lock

    def _run(self, inputs: Sequence[Any], method: str) -> list[Any]:
        """The caller has the turn."""
        boxes = (TnValue * len(inputs))()
        kept = [_box_input(boxes[at], value, at) for at, value in enumerate(inputs)]
        context = self._context
        context.follow_threads()
        instance = self._instance(method)
        self._history = None
        context.check(lib.tn_run_begin(context.address, instance.address, boxes, len(kept)))
        self._finish(instance)
        indices = range(instance.output_count)
        return [self._copy(lib.tn_instance_output(instance.address, i)[0]) for i in indices]

    def _instance(self, method: str) -> Instance:
        if method not in self._instances:
            others = self._instances.values()
            self._instances[method] = Instance(self._context, self._program, method, others)
        return self._instances[method]

    def _ports(
        self, name: str, count: Callable[..., int], describe: Callable[..., Any]
    ) -> list[Port]:
        context, tensor = current(), TnTensor()
        method = context.check(
            lib.tn_program_method(context.address, self._program.address, name.encode())
        )
        values = (describe(method, index, ctypes.byref(tensor)) for index in range(count(method)))
        return [_port(value) for value in values]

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


def _port(value: TnValue) -> Port:
    if value.tag != Type.TENSOR:
        example = values.unbox(value)
        return Port("None" if example is None else type(example).__name__, None, "static")
    tensor = value.tensor[0]
    dynamisms: Final = ("static", "bounded", "unbounded")
    return Port(
        DTYPE_NAMES[tensor.dtype], tuple(tensor.sizes[: tensor.rank]), dynamisms[tensor.dynamism]
    )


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
    path: File,
    data: File | Sequence[File] | None = None,
    *,
    passes: bool = True,
    precision: str = "exact",
    share_buffers: bool | None = None,
    mmap: bool = False,
    memory_limit: int | None = None,
    step_limit: int | None = None,
) -> Model:
    """Loads a .pte or .bpte file, with the .ptd files in `data` if it has external weights.

    Each is a path, or the file's contents as bytes.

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
    is_one = isinstance(data, str | os.PathLike | bytes | bytearray | memoryview)
    weights = cast("Sequence[File]", [data] if is_one else data or [])
    return Model(Program([path, *weights], options, share_buffers))
