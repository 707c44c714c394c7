"""One measurement of one export on one runtime, in a process of its own."""

import multiprocessing
import random
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from decoders import catalogue
from decoders.runtimes import ExecuTorch, Feed, Runtime, Tenon
from models.measure import resident_mb

from .llama import LlamaCpp, write_gguf

RUNTIMES: dict[str, Runtime] = {
    "tenon": Tenon(),
    "executorch": ExecuTorch(),
    "llama.cpp": LlamaCpp(flash_attention=False),
    "llama.cpp-flash": LlamaCpp(flash_attention=True),
}
DECODED = 32  # tokens, after each prompt
TOKENS = random.Random(0).choices(range(100, 30000), k=catalogue.CONTEXT)


class Measurement(NamedTuple):
    export: str
    runtime: str
    threads: int
    prefill: dict[int, float]  # tokens a second, by the prompt's length
    decode: dict[int, float]
    load_ms: float  # until the first answer, less one run, so that lazy loading counts
    peak_mb: float  # resident memory above that of the idle process


def in_new_process(function: Callable[..., Any], *args: Any) -> Any:
    """Thread pools spin after their work, so each runtime's process ends before the next starts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *args).result()


def write_files(export: str, runtimes: list[str]) -> None:
    from decoders.export import export as write_program

    write_program(export)
    for runtime in (RUNTIMES[name] for name in runtimes):
        if isinstance(runtime, LlamaCpp) and not runtime.path(export).exists():
            write_gguf(catalogue.build(catalogue.split(export)[0]), runtime.path(export))


def median_seconds(work: Callable[[], object], seconds: float) -> float:
    """Repeats `work` for so long, and does it at least once."""
    times: list[float] = []
    while not times or sum(times) < seconds:
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return statistics.median(times)


def feed_range(feed: Feed, start: int, end: int, chunk: int) -> None:
    for first in range(start, end, chunk):
        feed(TOKENS[first : min(first + chunk, end)], first)


def measure(
    export: str, name: str, threads: int, lengths: list[int], seconds: float
) -> Measurement:
    runtime = RUNTIMES[name]
    runtime.prepare()
    with runtime.path(export).open("rb") as file:  # every runtime finds its file in the page cache
        while file.read(1 << 20):
            pass
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    idle_mb = resident_mb("VmRSS")

    start = perf_counter()
    feed = runtime.load(runtime.path(export), threads)
    feed(TOKENS[:1], 0)
    until_answer = perf_counter() - start
    load_ms = 1e3 * (until_answer - median_seconds(lambda: feed(TOKENS[:1], 0), 0))

    chunk = catalogue.CHUNK - 1
    feed_range(feed, 0, min(*lengths, chunk), chunk)  # to warm up
    prefill, decode = {}, {}
    for length in lengths:
        prompt = partial(feed_range, feed, 0, length, chunk)
        prefill[length] = length / median_seconds(prompt, seconds)
        reply = partial(feed_range, feed, length, length + DECODED, 1)
        decode[length] = DECODED / median_seconds(reply, seconds / 2)
    peak_mb = resident_mb("VmHWM") - idle_mb
    return Measurement(export, name, threads, prefill, decode, load_ms, peak_mb)


def bandwidth(threads: int) -> float:
    """The bytes a second that BLAS reads, at best, from a matrix far larger than any cache.

    It reads several rows at once, which gets more from memory than a single stream does.
    """
    matrix = np.ones((1 << 15, 1 << 12), np.float32)
    with threadpool_limits(threads):
        best = min(median_seconds(lambda: matrix @ matrix[0], 0) for _ in range(8))
    return matrix.nbytes / best
