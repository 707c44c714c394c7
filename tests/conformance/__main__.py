"""Replays the conformance cases of operators, and prints what differs from PyTorch."""

import argparse
import faulthandler
import multiprocessing
import signal
import sys
import warnings
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any

import torch

import tenon

from .case import GENERATORS
from .collect import cases_of, load_generators, record_if_needed, select
from .differences import explanation
from .judge import MismatchError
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


def replay_operator(operator: str, options: argparse.Namespace, progress: Any) -> Tally:
    """`progress` always holds the index of the case in hand, should it crash."""
    tally = Tally()
    shown: Counter[str] = Counter()
    for index, case in enumerate(cases_of(operator)):
        if index % options.every or options.case not in (None, index):
            continue
        progress.value = index
        replay = Replay(case, index)
        try:
            replay.run()
        except MismatchError as mismatch:
            if reason := explanation(case, mismatch.kind, f"{replay.variant}: {mismatch}"):
                tally.explained[reason] += 1
            else:
                tally.counts["failed"] += 1
                shown[mismatch.kind] += 1
                if shown[mismatch.kind] <= options.show:
                    tally.reports.append(f"  #{index} ({case.source}) {case}"[:MAX_LINE])
                    tally.reports.append(f"      {replay.variant}: {mismatch}"[:MAX_LINE])
        tally.counts.update(cases=1, calls=replay.calls, refusals=bool(replay.oracle.refusal))
    return tally


def replay_apart(operator: str, options: argparse.Namespace) -> Tally:
    """In a process of its own, so that a crash is one failure, with its case named."""

    def work(pipe: Connection) -> None:
        pipe.send(replay_operator(operator, options, progress))

    forking = multiprocessing.get_context("fork")
    progress = forking.RawValue("q", -1)
    receiver, sender = forking.Pipe(duplex=False)
    process = forking.Process(target=work, args=(sender,))
    process.start()
    sender.close()
    try:
        tally: Tally = receiver.recv()
    except EOFError:
        process.join()
        code = process.exitcode or 0
        cause = signal.Signals(-code).name if code < 0 else "an exception"
        report = f"  stopped by {cause} in or just after case #{progress.value}"
        if code < 0 and progress.value >= 0:
            report += f": {next(islice(cases_of(operator), progress.value, None))}"
        return Tally(Counter(cases=1, failed=1), reports=[report[:MAX_LINE]])
    process.join()
    return tally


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
    add("--here", action="store_true", help="do not fork, for the sake of a debugger")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    faulthandler.enable()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    tenon.set_num_threads(1)
    load_generators(options.family)
    operators = select(options.patterns or (list(GENERATORS) if options.family else ["*"]))
    record_if_needed(operators)
    total = Tally()
    for operator in operators:
        if options.here:
            tally = replay_operator(operator, options, argparse.Namespace())
        else:
            tally = replay_apart(operator, options)
        if not tally.counts["cases"]:
            tally = Tally(Counter(failed=1), reports=["  it has no case"])
        if failed := tally.counts["failed"]:
            heading = f"FAILED {operator}: {failed} of {tally.counts['cases']}"
            print(heading, *tally.reports, sep="\n", flush=True)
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
