"""One measurement of one model on one runtime, in a process of its own."""

import multiprocessing
import re
import statistics
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from zoo import catalogue

from .peers import PEERS, Peer

WARM_UP_RUNS = 2
MIN_RUNS = 5
LOADS = 3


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


def prepare(model: str, peer: Peer) -> list[list[Any]]:
    """Returns the inputs of each call."""
    peer.prepare(peer.path(model))
    with peer.path(model).open("rb") as file:  # every runtime finds its file in the page cache
        while file.read(1 << 20):
            pass
    return [[peer.convert(each) for each in call.inputs] for call in catalogue.calls(model)]


def ms_until_answer(model: str, peer_name: str, threads: int) -> float:
    peer = PEERS[peer_name]
    first = prepare(model, peer)[0]
    start = perf_counter()
    run = peer.load(peer.path(model), threads)
    run(*first)
    return 1e3 * (perf_counter() - start)


def measure_here(model: str, peer_name: str, threads: int, seconds: float) -> Measurement:
    """The first call is checked, and the last is timed."""
    peer = PEERS[peer_name]
    inputs = prepare(model, peer)
    first, last = inputs[0], inputs[-1]
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    idle_mb = resident_mb("VmRSS")

    start = perf_counter()
    run = peer.load(peer.path(model), threads)
    run(*first)
    answer_ms = 1e3 * (perf_counter() - start)
    for _ in range(WARM_UP_RUNS):
        run(*last)
    times: list[float] = []
    deadline = perf_counter() + seconds
    while (start := perf_counter()) < deadline or len(times) < MIN_RUNS:
        run(*last)
        times.append(perf_counter() - start)
    peak_mb = resident_mb("VmHWM") - idle_mb

    outputs = [np.asarray(each) for each in run(*first)]
    error = catalogue.error(outputs, catalogue.calls(model)[0].outputs)
    run_ms = 1e3 * statistics.median(times)
    return Measurement(model, peer_name, threads, run_ms, answer_ms - run_ms, peak_mb, error)


def measure(model: str, peer: str, threads: int, seconds: float) -> Measurement:
    """Thread pools spin after their work, so each runtime's process ends before the next starts."""
    if forks := PEERS[peer].survives_fork:
        PEERS[peer].prepare(PEERS[peer].path(model))
    start = multiprocessing.get_context("fork" if forks else "spawn")
    with ProcessPoolExecutor(1, start) as process:
        found = process.submit(measure_here, model, peer, threads, seconds).result()
    # A load may wait for the system to supply fresh pages, so the best of a few counts.
    loads = [found.load_ms]
    while forks and len(loads) < LOADS:
        with ProcessPoolExecutor(1, start) as process:
            answer_ms = process.submit(ms_until_answer, model, peer, threads).result()
        loads.append(answer_ms - found.run_ms)
    return found._replace(load_ms=max(min(loads), 0))
