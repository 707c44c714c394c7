"""Runs models, plain and delegated, with the passes on and off, and compares with PyTorch."""

import argparse
import sys
from itertools import product

import tenon

from . import catalogue


def verdict(name: str, delegated: bool, passes: bool, precision: str) -> tuple[bool, str]:
    try:
        model = tenon.load(
            catalogue.program_path(name, delegated), passes=passes, precision=precision
        )
        calls = catalogue.calls(name)
        worst = max(catalogue.error(model.run(*call.inputs), call.outputs) for call in calls)
    except tenon.KernelError as error:
        return False, f"FAILED: {error}"
    if precision != "exact":
        return True, f"{worst:.1e}"
    right = worst <= catalogue.tolerance(name)
    return right, f"{worst:.1e}{'' if right else ' FAILED'}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="MODEL", help="a glob; by default, all")
    parser.add_argument("--threads", type=int, default=tenon.get_num_threads())
    parser.add_argument("--isa", choices=tenon.isas())
    parser.add_argument("--bf16", action="store_true", help="also report the error in bfloat16")
    options = parser.parse_args()
    tenon.set_num_threads(options.threads)
    tenon.set_isa(options.isa)
    modes = {"passes off": (False, "exact"), "on": (True, "exact")}
    modes |= {"bf16": (True, "bf16")} if options.bf16 else {}
    print("The largest error over the largest value:")
    failures = 0
    names = catalogue.select(options.patterns, list(catalogue.HOMES))
    for name, delegated in product(names, (False, True)):
        if not catalogue.program_path(name, delegated).exists():
            from .export import export  # imports torch, which is slow

            export(name, delegated)
        verdicts = {label: verdict(name, delegated, *mode) for label, mode in modes.items()}
        failures += not all(right for right, _ in verdicts.values())
        columns = (f"{label} {text}" for label, (_, text) in verdicts.items())
        print(
            f"{name:20}", "delegated" if delegated else "plain    ", *columns, sep="  ", flush=True
        )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
