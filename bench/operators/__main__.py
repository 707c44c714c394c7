"""Times operators beside PyTorch, and prints the worst ratios first."""

import argparse
import dataclasses
import json
import os
import sys
from pathlib import Path

# PyTorch and the libraries under it read these as they load.
FORCE_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
}

# Without this, PyTorch's temporaries come fresh from the kernel and fault in on every call.
KEEP_FREED_MEMORY = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench-operators ARGS=", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="globs of families or operators")
    parser.add_argument("--label", default="*", help="a glob of case labels")
    parser.add_argument("--sizes", default="small,cache,large", help="default: %(default)s")
    parser.add_argument("--threads", default="1,2", help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="draws other shapes")
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    parser.add_argument("--growth", action="store_true", help="compare with ten times the work")
    parser.add_argument("--show", type=int, default=25, help="how many of the worst to print")
    parser.add_argument("--json", type=Path, help="write every timing here")
    parser.add_argument("--chart", type=Path, help="draw the ratios in this image file")
    parser.add_argument("--uncovered", action="store_true", help="fail if an operator has no case")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    wanted = {"GLIBC_TUNABLES": KEEP_FREED_MEMORY} | (FORCE_AVX2 if options.avx2 else {})
    if not wanted.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | wanted)

    import tenon

    from . import clock, measure, report

    if options.uncovered:
        missing = measure.uncovered()
        print(f"{len(missing)} operators have no case", *missing, sep="\n")
        return bool(missing)
    tenon.set_isa("avx2" if options.avx2 else None)
    entries, threads = measure.select(options.patterns), [*map(int, options.threads.split(","))]
    sizes = ["cache"] if options.growth else options.sizes.split(",")
    rows, failures = measure.measure_all(entries, sizes, options.label, threads, options.seed)
    if options.growth:
        larger, more = measure.measure_all(entries, sizes, options.label, threads, options.seed, 10)
        failures += more
        print(report.growth(rows, larger, options.show))
    elif rows:
        print(report.worst_first(rows, options.show), report.summary(rows), sep="\n\n")
        print(f"\nFMA peak: {clock.peak_flops() / 1e9:.0f} GFLOP/s a core")
    if options.json:
        options.json.write_text(json.dumps([*map(dataclasses.asdict, rows)], indent=0))
    if options.chart:
        from .chart import draw

        draw(rows, options.chart)
    for failure in failures if rows or failures else ["no case matches"]:
        print("FAILED:", failure, file=sys.stderr)
    return bool(failures or not rows)


sys.exit(main())
