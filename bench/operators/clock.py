"""Timing a loop, and the limits of this machine to hold the times against."""

import ctypes
import math
import statistics
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import torch

from tenon.context import current
from tenon.library import library_path

# Runs the work this many times.
Loop = Callable[[int], object]

BATCH_SECONDS = 0.001
BATCHES = 7
WARM_UP_SECONDS = 0.01
LONG_SECONDS = 0.03  # a call that takes longer gets fewer batches

_pointer, _count = ctypes.c_void_p, ctypes.c_int64
repeat = ctypes.CDLL(str(Path(library_path()).with_name("bench") / "repeat.so"))
repeat.repeat_call.argtypes = _pointer, _pointer, _pointer, ctypes.c_size_t, _count
repeat.repeat_call.restype = ctypes.c_bool
repeat.repeat_copy.argtypes = _pointer, _pointer, _pointer, _count, _count
repeat.repeat_fma.argtypes = _pointer, _count
repeat.repeat_fma.restype = ctypes.c_double


def _elapsed(loop: Loop, repeats: int) -> float:
    start = time.perf_counter()
    loop(repeats)
    return time.perf_counter() - start


def seconds(loop: Loop) -> float:
    """The median time of one repeat, over batches long enough to hide the call of `loop`."""
    repeats = 1
    warm_up = _elapsed(loop, repeats)
    while (batch := _elapsed(loop, repeats)) < BATCH_SECONDS:
        repeats = math.ceil(repeats * 1.5 * BATCH_SECONDS / batch)
    if batch > 10 * LONG_SECONDS:
        return min(batch, warm_up)
    more = 2 if batch > LONG_SECONDS / 10 else BATCHES - 1
    return statistics.median([batch, *(_elapsed(loop, repeats) for _ in range(more))]) / repeats


def seconds_on(threads: int, loop: Loop) -> float:
    """The same, leaving the cores idle afterwards.

    A thread that is woken may share its waker's core until the system moves it, so threads warm up
    first, and the better of two tries counts.
    """
    if threads == 1:
        return seconds(loop)
    tries = []
    for _ in range(2):
        warm = time.perf_counter() + WARM_UP_SECONDS
        while time.perf_counter() < warm:
            loop(1)
        tries.append(seconds(loop))
        if tries[-1] > LONG_SECONDS / 10:
            break
    _settle()
    return min(tries)


def _settle() -> None:
    """Waits for the last side's threads to stop spinning, so that the next has every core."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.002)
        if time.process_time() - before < 0.0005:
            return


@cache
def peak_flops() -> float:
    """Float32 operations a second on one core."""
    context = current().address
    per_round: float = repeat.repeat_fma(context, 1)
    return per_round / min(seconds(lambda n: repeat.repeat_fma(context, n)) for _ in range(5))


@cache
def _copy_rate(log2_bytes: float, threads: int) -> float:
    half = round(2**log2_bytes / 2)
    source, target = torch.ones(half, dtype=torch.uint8), torch.ones(half, dtype=torch.uint8)
    addresses = current().address, target.data_ptr(), source.data_ptr()
    return 2 * half / seconds_on(threads, lambda n: repeat.repeat_copy(*addresses, half, n))


def copy_rate(touched: int, threads: int) -> float:
    """Bytes read and written a second by a memcpy that touches about as many, on these threads."""
    return _copy_rate(round(2 * math.log2(max(touched, 2))) / 2, threads)
