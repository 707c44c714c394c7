"""Replays the conformance cases of operators, and prints what differs from PyTorch."""

import argparse
import ctypes
import multiprocessing
import signal
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import torch

import tenon

from .case import GENERATORS, Case
from .collect import cases_of, load_generators, record_if_needed, select
from .differences import explanation
from .judge import MismatchError
from .mutate import mutants
from .replay import Replay

MAX_LINE = 600


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    explained: Counter[str] = field(default_factory=Counter)
    reports: list[str] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        self.counts += other.counts
        self.explained += other.explained


class Progress(ctypes.Structure):
    """Shared between processes, to tell where one crashed."""

    _fields_ = (("case", ctypes.c_int64), ("in_pytorch", ctypes.c_bool))


def chosen_cases(operator: str, options: argparse.Namespace) -> Iterator[Case]:
    cases = cases_of(operator)
    return mutants(operator, cases, options.mutants, options.seed) if options.mutants else cases


def replay_operator(
    operator: str, options: argparse.Namespace, progress: Progress, skipped: set[int]
) -> Tally:
    tally = Tally()
    shown: Counter[str] = Counter()
    for index, case in enumerate(chosen_cases(operator, options)):
        if index % options.every or options.case not in (None, index) or index in skipped:
            continue
        progress.case, progress.in_pytorch = index, True
        replay = Replay(case, index)
        progress.in_pytorch = False
        try:
            replay.run()
        except MismatchError as mismatch:
            text = f"{replay.variant}: {mismatch}"
            if reason := explanation(case, mismatch.kind, text):
                tally.explained[reason] += 1
            else:
                tally.counts["failed"] += 1
                shown[mismatch.kind] += 1
                if shown[mismatch.kind] <= options.show:
                    tally.reports += [f"  #{index} ({case.source}) {case}", f"      {text}"]
        tally.counts.update(cases=1, calls=replay.calls, refusals=bool(replay.oracle.refusal))
    return tally


def replay_apart(operator: str, options: argparse.Namespace, skipped: set[int]) -> Tally:
    """In a process of its own, so that a crash is one failure, with its case named."""
    forking = multiprocessing.get_context("fork")
    progress = forking.RawValue(Progress, -1)
    receiver, sender = forking.Pipe(duplex=False)
    process = forking.Process(
        target=lambda: sender.send(replay_operator(operator, options, progress, skipped))
    )
    process.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        pass
    finally:
        process.join()
    code = process.exitcode or 0
    if code < 0 and progress.in_pytorch and options.mutants:  # then there is no answer to match
        return replay_apart(operator, options, skipped | {progress.case})
    cause = signal.Signals(-code).name if code < 0 else "an exception"
    report = f"  stopped by {cause} in or just after case #{progress.case}"
    if code < 0 and progress.case >= 0:
        report += f": {next(islice(chosen_cases(operator, options), progress.case, None))}"
    return Tally(Counter(cases=1, failed=1), reports=[report])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m conformance", description=__doc__)
    add = parser.add_argument
    add(
        "patterns", nargs="*", metavar="PATTERN", help="such as add, 'bitwise_*' or sum.IntList_out"
    )
    add("--family", action="append", default=[], help="the operators of cases/FAMILY.py")
    add("--every", type=int, default=1, metavar="N", help="run only every Nth case")
    add("--case", type=int, metavar="N", help="run only case #N")
    add("--show", type=int, default=3, metavar="N", help="failures to print, per operator and kind")
    add("--mutants", type=int, metavar="N", help="instead, N random neighbours an operator")
    add("--seed", type=int, default=0, help="of the mutants")
    add("--here", action="store_true", help="do not fork, for the sake of a debugger")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    tenon.set_num_threads(1)
    load_generators(options.family)
    operators = select(options.patterns or (list(GENERATORS) if options.family else ["*"]))
    record_if_needed(operators)
    total = Tally()
    for operator in operators:
        if options.here:
            tally = replay_operator(operator, options, Progress(), set())
        else:
            tally = replay_apart(operator, options, set())
        if not tally.counts["cases"] and not options.mutants:
            tally = Tally(Counter(failed=1), reports=["  it has no case"])
        if failed := tally.counts["failed"]:
            heading = f"FAILED {operator}: {failed} of {tally.counts['cases']}"
            print(heading, *(line[:MAX_LINE] for line in tally.reports), sep="\n", flush=True)
        total.add(tally)
    for reason, count in total.explained.most_common():
        print(f"{count:6} differ deliberately: {reason}")
    counts = total.counts
    print(
        f"{len(operators)} operators, {counts['cases']} cases ({counts['refusals']} to be refused),"
        f" {counts['calls']} calls on {', '.join(tenon.isas())}: {counts['failed']} failed"
    )
    return 1 if counts["failed"] or not operators else 0


if __name__ == "__main__":
    sys.exit(main())
