"""Times whole models on Tenon, ONNX Runtime, OpenVINO, ExecuTorch + XNNPACK and PyTorch eager."""

import argparse
import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

from zoo import catalogue

from .measure import Measurement, measure
from .peers import PEERS
from .report import Report

# Each group has a table and means of its own.
GROUPS = {
    "float32": """mobilenet_v2 resnet18 minilm distilgpt2 vit_tiny llama resnet18_batch8
        minilm_dynamic distilgpt2_decode whisper_tiny""",
    "float32, held out from tuning": "convnext_atto t5_small",
    "int8": "resnet18_int8 mobilenet_v2_int8 efficientnet_b0_int8 minilm_int8 vit_tiny_int8",
    "int8, held out from tuning": "resnet50_int8 t5_small_int8",
    "halves": "resnet18_float16 minilm_float16 llama_bfloat16",
}

# A run of this one takes less than a call from Python does, so it is timed in C.
TINY = "mlp"


def peers_for(model: str, peers: list[str]) -> list[str]:
    """Half models are compared with their float32 originals, and eager has no int8 of its own."""
    if model == TINY or model in GROUPS["halves"].split():
        return ["tenon"]
    return [peer for peer in peers if "int8" not in model or peer not in ("eager", "tenon-bf16")]


def export(model: str, peers: list[str]) -> None:
    from zoo.export import export as export_plain

    export_plain(model)
    for peer in (PEERS[name] for name in peers):
        if not (path := peer.path(model)).exists():
            print(f"Exporting {path}", file=sys.stderr)
            partial = path.with_suffix(".partial")
            peer.export(catalogue.build(model), partial)
            partial.replace(path)


def export_missing(models: list[str], peers: list[str]) -> None:
    """In another process, which leaves this one small and free of threads."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        for model in models:
            wanted = ["tenon", *peers_for(model, peers)]
            if not all(PEERS[peer].path(model).exists() for peer in wanted):
                process.submit(export, model, wanted).result()


def measure_all(models: list[str], options: argparse.Namespace) -> list[Measurement]:
    measurements = []
    for model, threads in product(models, options.threads):
        for peer in peers_for(model, options.peers):
            found = measure(model, peer, threads, options.seconds)
            print(f"{model:20} {peer:15} {threads} {found.run_ms:9.2f} ms", file=sys.stderr)
            measurements.append(found)
    return measurements


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m models", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="MODEL", help="a glob; by default, all")
    add("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    add("--threads", nargs="+", type=int, default=[1, 2])
    add("--seconds", type=float, default=0.8, help="how long to repeat each run")
    add("--export-only", action="store_true", help="fill the cache, and time nothing")
    add("--json", type=Path, metavar="FILE", help="also write every figure here")
    add("--timer", default="build/bench/time-runs", help="the C program that times the MLP")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    models = catalogue.select(options.patterns, [*" ".join(GROUPS.values()).split(), TINY])
    export_missing(models, options.peers)
    if options.export_only:
        return 0
    measurements = measure_all([model for model in models if model != TINY], options)
    figures: dict[str, object] = {"models": [each._asdict() for each in measurements]}
    if measurements:
        print(*Report(measurements).sections(GROUPS), sep="\n\n", end="\n\n")
    if TINY in models:
        figures["mlp_ns"] = int(subprocess.check_output([options.timer, PEERS["tenon"].path(TINY)]))
        print(f"Tenon runs the 64-64-64-10 MLP in {figures['mlp_ns']} ns, timed in C.")
    if options.json:
        options.json.write_text(json.dumps(figures, indent=1) + "\n")
    exact = (each for each in measurements if each.peer in ("tenon", "tenon-delegated"))
    wrong = {each.model for each in exact if each.error > catalogue.tolerance(each.model)}
    if wrong:
        print(f"Tenon's answers are wrong for {', '.join(sorted(wrong))}", file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
