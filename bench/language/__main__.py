"""Times prefill and decoding on Tenon, on ExecuTorch with the same file, and on llama.cpp."""

import argparse
import json
import sys
from itertools import product
from pathlib import Path

from decoders import catalogue
from zoo.catalogue import select

from .llama import LlamaCpp
from .measure import DECODED, RUNTIMES, Measurement, bandwidth, in_new_process, measure, write_files
from .report import Report, cell


def measure_export(export: str, options: argparse.Namespace) -> list[Measurement]:
    """A float32 file runs beside ExecuTorch alone, and only at the first length."""
    runtimes, lengths = options.runtimes, options.lengths
    if not catalogue.split(export)[1]:
        runtimes = [name for name in runtimes if not isinstance(RUNTIMES[name], LlamaCpp)]
        lengths = lengths[:1]
    if not all(RUNTIMES[name].path(export).exists() for name in runtimes):
        in_new_process(write_files, export, runtimes)
    measurements = []
    for threads, name in product(options.threads, runtimes):
        found = in_new_process(measure, export, name, threads, lengths, options.seconds)
        rates = (f"{found.prefill[each]:6.0f} {found.decode[each]:4.0f}" for each in lengths)
        print(f"{export:16} {name:16} {threads}", *rates, file=sys.stderr)
        measurements.append(found)
    return measurements


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m language", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="EXPORT", help="a glob; by default, all")
    add("--runtimes", nargs="+", choices=RUNTIMES, default=list(RUNTIMES))
    add("--threads", nargs="+", type=int, default=[1, 2])
    add("--lengths", nargs="+", type=int, default=[256, 2000], help="of the prompts, in tokens")
    add("--seconds", type=float, default=2.0, help="how long to repeat each prefill")
    add("--json", type=Path, metavar="FILE", help="also write every figure here")
    add("--llama-cpp", default="build/bench/llama-cpp", help="where llama-cpp-python is installed")
    options = parser.parse_args()
    longest = catalogue.CONTEXT - DECODED
    if not all(0 < length <= longest for length in options.lengths):
        parser.error(f"--lengths: expected 1 to {longest}, found {options.lengths}")
    return options


def main() -> None:
    options = parse_options()
    sys.path.append(options.llama_cpp)
    exports = select(options.patterns, catalogue.EXPORTS)
    groups = [found for export in exports if (found := measure_export(export, options))]
    bandwidths = {threads: bandwidth(threads) for threads in options.threads}
    if options.json:
        runs = [each._asdict() for group in groups for each in group]
        figures = {"runs": runs, "bytes_a_second": bandwidths}
        options.json.write_text(json.dumps(figures, indent=1) + "\n")
    gigabytes = cell([each / 1e9 for each in bandwidths.values()], ".1f")
    print(f"Each cell is for {cell(options.threads, 'd')} threads. Memory gives {gigabytes} GB/s.")
    for group in groups:
        print("", *Report(group, bandwidths).sections(), sep="\n\n")


if __name__ == "__main__":
    main()
