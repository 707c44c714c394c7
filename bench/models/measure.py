"""One measurement of one model on one runtime, in a process of its own."""

import multiprocessing
import re
import statistics
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np

from zoo import catalogue

from .peers import PEERS

WARM_UP_RUNS = 2
MIN_RUNS = 5


class Measurement(NamedTuple):
    model: str
    peer: str
    threads: int
    run_ms: float  # the median
    load_ms: float  # until the first answer, less one run, so that lazy loading counts
    peak_mb: float  # resident memory above that of the idle process
    error: float  # against PyTorch: the largest error over the largest value


def resident_mb(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure_here(model: str, peer_name: str, threads: int, seconds: float) -> Measurement:
    """The first call is checked, and the last is timed."""
    peer, calls = PEERS[peer_name], catalogue.calls(model)
    peer.prepare(peer.path(model))
    first, last = ([peer.convert(each) for each in calls[at].inputs] for at in (0, -1))
    peer.path(model).read_bytes()  # every runtime finds its file in the page cache
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    idle_mb = resident_mb("VmRSS")

    start = perf_counter()
    run = peer.load(peer.path(model), threads)
    run(*first)
    until_answer = perf_counter() - start
    for _ in range(WARM_UP_RUNS):
        run(*last)
    times: list[float] = []
    deadline = perf_counter() + seconds
    while (start := perf_counter()) < deadline or len(times) < MIN_RUNS:
        run(*last)
        times.append(perf_counter() - start)
    peak_mb = resident_mb("VmHWM") - idle_mb

    error = catalogue.error([np.asarray(each) for each in run(*first)], calls[0].outputs)
    median = statistics.median(times)
    load_ms = 1e3 * max(until_answer - median, 0)
    return Measurement(model, peer_name, threads, 1e3 * median, load_ms, peak_mb, error)


def measure(model: str, peer: str, threads: int, seconds: float) -> Measurement:
    """Thread pools spin after their work, so each runtime's process ends before the next starts."""
    if forks := PEERS[peer].survives_fork:
        PEERS[peer].prepare(PEERS[peer].path(model))
    start = multiprocessing.get_context("fork" if forks else "spawn")
    with ProcessPoolExecutor(1, start) as process:
        return process.submit(measure_here, model, peer, threads, seconds).result()
