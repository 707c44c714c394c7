"""Kernel contexts, one for each thread, and the settings that they follow."""

import ctypes
import os
import secrets
import threading
import weakref
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from .library import INVALID_ARGUMENT, ISA_COUNT, TnKernelContext, lib


class KernelError(RuntimeError):
    """A call that was refused or failed. `status` is the TnStatus."""

    def __init__(self, message: str, status: int = INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.status = status


def release_with(owner: object, release: Callable[..., Any], *args: Any) -> None:
    """Calls `release` when `owner` is collected, but not at exit: a daemon thread may still run."""
    weakref.finalize(owner, release, *args).atexit = False


class Context:
    """A TnKernelContext, for one thread at a time."""

    def __init__(self) -> None:
        self.struct = TnKernelContext()
        self.address = ctypes.addressof(self.struct)
        self._pool: Pool | None = None
        lib.tn_context_init(self.address, lib.tn_heap_allocator())
        release_with(self, lib.tn_context_release, ctypes.byref(self.struct))

    def check(self, answer: Any) -> Any:
        """Passes on what a C function returned, or raises the failure that it stands for."""
        if answer:
            return answer
        error = KernelError(self.struct.message.decode(errors="replace"), self.struct.status)
        lib.tn_context_clear(self.address)
        raise error

    def follow_threads(self) -> None:
        pool = _pool or _start_pool()
        if self._pool is not pool:
            self._pool = pool  # keeps it alive while a call uses it
            self.struct.threads = pool.address

    def take_random_state(self, other: "Context") -> None:
        self.struct.random_seed = other.struct.random_seed
        self.struct.random_counter = other.struct.random_counter

    def follow_isa(self) -> None:
        if self.struct.isa != _isa:
            self.check(lib.tn_context_set_isa(self.address, _isa))


class Pool:
    def __init__(self, count: int) -> None:
        context = _local.context
        self.address = context.check(lib.tn_threads_create(context.address, count))
        release_with(self, lib.tn_threads_destroy, self.address)


class _Local(threading.local):
    def __init__(self) -> None:
        self.context = Context()
        self.has_manual_seed = False
        lib.tn_context_seed(self.context.address, secrets.randbits(64))


_local = _Local()
_best_isa: int = _local.context.struct.isa
_isa = _best_isa
_thread_count: int | None = None
_pool: Pool | None = None
_pool_of = lru_cache(maxsize=2)(Pool)  # switching back and forth starts no threads


def _start_pool() -> Pool:
    global _pool
    _pool = _pool_of(get_num_threads())
    return _pool


def _after_fork() -> None:
    """A child has none of the workers, and must not draw what its siblings do."""
    global _pool
    _pool_of.cache_clear()
    _pool = None
    if not _local.has_manual_seed:
        lib.tn_context_seed(_local.context.address, secrets.randbits(64))


os.register_at_fork(after_in_child=_after_fork)


def own_context() -> Context:
    """The calling thread's context, which has its random state."""
    return _local.context


def current() -> Context:
    """The calling thread's context, up to date with the settings."""
    context = _local.context
    context.follow_threads()
    context.follow_isa()
    return context


def set_num_threads(count: int) -> None:
    """Sets the threads that a call may use. The default is every core that the process has."""
    global _pool, _thread_count
    if not 0 < count < 2**31:
        raise KernelError(f"expected a positive number of threads, found {count}")
    _pool, _thread_count = _pool_of(count), count


def get_num_threads() -> int:
    return _thread_count or int(lib.tn_default_thread_count())


def isas() -> list[str]:
    """The instruction sets that both the library and this CPU have, the best last."""
    return [lib.tn_isa_name(isa).decode() for isa in range(ISA_COUNT) if lib.tn_isa_available(isa)]


def set_isa(name: str | None) -> None:
    """Chooses one of isas(), or with None the best, for later calls and later loaded models."""
    global _isa
    isa = _best_isa if name is None else lib.tn_isa_named(name.encode())
    if isa == ISA_COUNT or not lib.tn_isa_available(isa):
        raise KernelError(f"expected an instruction set among {isas()}, found {name!r}")
    _isa = isa


def manual_seed(seed: int) -> None:
    """Restarts the stream that the calling thread's calls and runs draw from."""
    _local.has_manual_seed = True
    lib.tn_context_seed(_local.context.address, seed)
