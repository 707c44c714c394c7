"""Draws every timing of the two larger sizes, a line for each family."""

import random
from collections.abc import Sequence
from pathlib import Path

import matplotlib.pyplot as plt

from .report import Row, by_family, mean_ratio


def draw(rows: Sequence[Row], path: Path) -> None:
    families = by_family(row for row in rows if row.size != "small")
    names = sorted(families, key=lambda name: mean_ratio(families[name]))
    jitter = random.Random(0)
    figure, axes = plt.subplots(figsize=(9, 1 + 0.3 * len(names)), layout="constrained")
    for threads in sorted({row.threads for row in rows}):
        points = [
            (row.ratio, line + jitter.uniform(-0.3, 0.3))
            for line, name in enumerate(names)
            for row in families[name]
            if row.threads == threads
        ]
        label = f"{threads} thread{'s' * (threads > 1)}"
        axes.scatter(*zip(*points, strict=True), s=7, alpha=0.5, linewidths=0, label=label)
    means = [mean_ratio(families[name]) for name in names]
    axes.scatter(means, range(len(names)), marker="|", s=200, color="black", label="geometric mean")
    axes.axvline(1, color="grey", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("PyTorch's time over Tenon's")
    axes.set_yticks(range(len(names)), names)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=100)
