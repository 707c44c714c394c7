"""Tables of what was measured."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

# These are timed beside ExecuTorch's kernels or a sequence of calls, so no mean includes them.
WITHOUT_PYTORCH_KERNELS = ("llama", "rotary")

SLOWEST_ALLOWED = 0.9


@dataclass
class Row:
    """One case at one size and thread count. Times are seconds a call."""

    family: str
    operator: str
    label: str
    size: str
    shapes: str
    threads: int
    tenon: float
    pytorch: float
    limit: float  # at the FMA peak or memcpy's bandwidth, whichever is the slower
    flops: float
    bytes: int
    scratch: int

    @property
    def ratio(self) -> float:
        return self.pytorch / self.tenon

    @property
    def name(self) -> str:
        return f"{self.operator.partition('::')[2]} {self.label}"


def duration(seconds: float) -> str:
    scale, unit = (1e9, "ns") if seconds < 1e-6 else (1e6, "us") if seconds < 1e-3 else (1e3, "ms")
    return f"{seconds * scale:.1f} {unit}"


def worst_first(rows: Iterable[Row], count: int) -> str:
    lines = [f"{'ratio':>6} {'limit':>6} {'Tenon':>9} {'PyTorch':>9} thr size  case"]
    for row in sorted(rows, key=lambda row: row.ratio)[:count]:
        lines.append(
            f"{row.ratio:6.2f} {row.limit / row.tenon:6.0%} {duration(row.tenon):>9} "
            f"{duration(row.pytorch):>9} {row.threads:3} {row.size:5} {row.name} [{row.shapes}]"
        )
    return "\n".join(lines)


def by_family(rows: Iterable[Row]) -> dict[str, list[Row]]:
    families = defaultdict(list)
    for row in rows:
        families[row.family].append(row)
    return dict(sorted(families.items()))


def mean_ratio(rows: Sequence[Row]) -> float:
    """The geometric mean over families, so that a family of many cases counts once."""
    families = by_family(rows).values()
    return geometric_mean(geometric_mean(row.ratio for row in each) for each in families)


def summary(rows: Sequence[Row]) -> str:
    """A Markdown table of PyTorch's time over Tenon's. Only its last column has the small size."""
    thread_counts = sorted({row.threads for row in rows})

    def mean(members: list[Row]) -> str:
        return f"{mean_ratio(members):.2f}" if members else "-"

    def line(name: str, members: Sequence[Row]) -> str:
        larger = [row for row in members if row.size != "small"]
        cells = [name, str(len(larger))]
        cells += [mean([row for row in larger if row.threads == count]) for count in thread_counts]
        cells.append(f"{min(row.ratio for row in larger):.2f}" if larger else "-")
        cells.append(str(sum(row.ratio < SLOWEST_ALLOWED for row in larger)))
        cells.append(mean([row for row in members if row.size == "small"]))
        return f"| {' | '.join(cells)} |"

    threads = [f"{count} thread{'s' * (count > 1)}" for count in thread_counts]
    titles = ["family", "timings", *threads, "worst", f"below {SLOWEST_ALLOWED}", "small"]
    lines = [f"| {' | '.join(titles)} |", "| --- " + "| ---: " * (len(titles) - 1) + "|"]
    lines += [line(name, members) for name, members in by_family(rows).items()]
    counted = [row for row in rows if row.family not in WITHOUT_PYTORCH_KERNELS]
    return "\n".join([*lines, line("**all**", counted)])


def growth(before: Sequence[Row], after: Sequence[Row], count: int) -> str:
    """How time and scratch grew, as multiples of the growth in the work.

    Larger tensors fall out of cache, so time is held against the limit and against PyTorch as well
    as against the work itself, and the kindest of the three is shown.
    """
    larger = {(row.operator, row.label, row.threads): row for row in after}
    found = []
    for small in before:
        if large := larger.get((small.operator, small.label, small.threads)):
            work = large.flops / small.flops if small.flops else large.bytes / small.bytes
            expected = max(work, large.limit / small.limit, large.pytorch / small.pytorch)
            scratch = large.scratch / max(small.scratch, small.bytes) / work
            found.append((large.tenon / small.tenon / expected, scratch, work, small.name))
    lines = [f"{'time':>6} {'scratch':>7} {'work':>6} case"]
    for time, scratch, work, name in sorted(found, key=lambda each: -max(each[:2]))[:count]:
        lines.append(f"{time:6.2f} {scratch:7.2f} {work:5.1f}x {name}")
    return "\n".join(lines)
