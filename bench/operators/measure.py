"""Runs the table's cases."""

import importlib
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

import torch

import tenon

from . import cases
from .clock import copy_rate, peak_flops, seconds_on
from .report import Row
from .sides import Sides, tensors_in
from .table import ENTRIES, Draw, Entry


def select(patterns: Sequence[str]) -> list[Entry]:
    """The entries whose family, or operator with or without its overload, matches a glob."""
    for module in pkgutil.iter_modules(cases.__path__):
        importlib.import_module(f"{cases.__name__}.{module.name}")

    def names(entry: Entry) -> tuple[str, ...]:
        short = entry.operator.partition("::")[2]
        return entry.family, entry.operator, short, short.partition(".")[0]

    return [
        entry
        for entry in ENTRIES
        if any(fnmatchcase(name, each) for name in names(entry) for each in patterns)
    ]


def uncovered() -> list[str]:
    """Operators that touch tensor data and have no case. Fused ones are timed in whole models."""
    no_data = ("executorch_prim::*", "tenon::*", "aten::sym_*", "*::_local_scalar_dense", "*empty*")
    covered = {entry.operator for entry in select(["*"])}
    return [
        name
        for name in tenon.ops()
        if name not in covered and not any(fnmatchcase(name, each) for each in no_data)
    ]


def use_threads(count: int) -> None:
    torch.set_num_threads(count)
    tenon.set_num_threads(count)


def time_both(sides: Sides, threads: int) -> tuple[float, float, float]:
    """Seconds for Tenon, for PyTorch, and at the machine's limit."""
    use_threads(threads)
    ours = seconds_on(threads, sides.run_ours)
    limit = max(
        sides.bytes / copy_rate(sides.bytes, threads), sides.case.flops / (peak_flops() * threads)
    )
    theirs = seconds_on(threads, sides.run_theirs)
    return ours, theirs, limit


def measure(entry: Entry, draw: Draw, labels: str, thread_counts: Sequence[int]) -> Iterator[Row]:
    use_threads(1)
    for case in entry.generator(entry.operator, draw):
        if not fnmatchcase(case.label, labels):
            continue
        inputs = tensors_in([*case.positional, *case.named.values()])
        shapes = " ".join("x".join(map(str, tensor.shape)) for tensor in list(inputs)[:2])
        try:
            sides = Sides(entry.operator, case)
            sides.check()
        except (AssertionError, RuntimeError) as error:
            raise RuntimeError(f"{entry.operator} {case.label} {shapes}: {error}") from None
        for threads in thread_counts:
            ours, theirs, limit = time_both(sides, threads)
            yield Row(
                entry.family,
                entry.operator,
                case.label,
                draw.size,
                shapes,
                threads,
                ours,
                theirs,
                limit,
                case.flops,
                sides.bytes,
                sides.scratch,
            )
        use_threads(1)


def measure_all(
    entries: Sequence[Entry],
    sizes: Sequence[str],
    labels: str,
    thread_counts: Sequence[int],
    seed: int,
    scale: float = 1,
) -> tuple[list[Row], list[str]]:
    """The rows, and what went wrong."""
    rows: list[Row] = []
    failures = []
    with torch.jit.optimized_execution(False):
        for done, entry in enumerate(entries):
            if sys.stderr.isatty():
                print(f"\r\033[K{done}/{len(entries)} {entry.operator}", end="", file=sys.stderr)
            elif done % 50 == 49:
                print(f"{done + 1}/{len(entries)}", file=sys.stderr)
            for size in sizes:
                draw = Draw(size, f"{seed} {entry.operator} {entry.generator.__name__}", scale)
                try:
                    rows += measure(
                        entry, draw, labels, thread_counts[:1] if size == "small" else thread_counts
                    )
                except RuntimeError as error:
                    failures.append(str(error))
    if sys.stderr.isatty():
        print("\r\033[K", end="", file=sys.stderr)
    return rows, failures
