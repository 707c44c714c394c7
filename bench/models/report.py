"""Measurements as Markdown tables."""

from collections.abc import Callable, Iterable, Iterator
from statistics import geometric_mean

from .measure import Measurement
from .peers import OURS, PEERS, RIVALS, planned_mb


def table(heading: list[str], rows: Iterable[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


class Report:
    def __init__(self, measurements: list[Measurement]) -> None:
        self.found = {(each.model, each.peer, each.threads): each for each in measurements}
        self.models = list(dict.fromkeys(each.model for each in measurements))
        self.peers = [name for name in PEERS if any(each.peer == name for each in measurements)]
        self.threads = sorted({each.threads for each in measurements})

    def cell(self, model: str, peer: str, field: str, style: str) -> str:
        each = (self.found.get((model, peer, threads)) for threads in self.threads)
        return " / ".join(format(getattr(one, field), style) if one else "-" for one in each)

    def speedup(self, model: str, ours: str, rivals: Iterable[str], threads: int) -> float | None:
        """Over the fastest of `rivals`."""
        others = [one.run_ms for each in rivals if (one := self.found.get((model, each, threads)))]
        mine = self.found.get((model, ours, threads))
        return min(others) / mine.run_ms if mine and others else None

    def summary(
        self,
        models: list[str],
        ours: str,
        rivals: Iterable[str],
        combine: Callable[[list[float]], float] = geometric_mean,
    ) -> str:
        cells = []
        for threads in self.threads:
            each = [self.speedup(model, ours, rivals, threads) for model in models]
            known = [speedup for speedup in each if speedup]
            cells.append(f"{combine(known):.2f}" if len(known) == len(each) else "-")
        return " / ".join(cells)

    def figures(self, models: list[str], field: str, style: str, speedups: bool = False) -> str:
        heading = ["model", *(PEERS[peer].title for peer in self.peers)]
        rows = [[m, *(self.cell(m, peer, field, style) for peer in self.peers)] for m in models]
        if speedups:
            heading.append("Tenon's speed-up over the fastest peer")
            for row in rows:
                row.append(self.summary(row[:1], "tenon", RIVALS))
        return table(heading, rows)

    def means(self, models: list[str]) -> str:
        heading = ["speed-up over", "the fastest peer: geometric mean", "its worst"]
        singled_out = ["xnnpack", "eager"]
        rows = (
            [
                OURS[ours].title,
                self.summary(models, ours, RIVALS),
                self.summary(models, ours, RIVALS, min),
                *(self.summary(models, ours, [rival]) for rival in singled_out),
            ]
            for ours in self.peers
            if ours in OURS
        )
        return table(heading + [RIVALS[rival].title for rival in singled_out], rows)

    def sections(self, groups: dict[str, str]) -> Iterator[str]:
        yield f"Each cell is for {' / '.join(map(str, self.threads))} threads."
        for title, names in groups.items():
            if models := [model for model in self.models if model in names.split()]:
                yield f"### Median milliseconds a run: {title}"
                yield self.figures(models, "run_ms", ".2f", speedups=True)
                yield self.means(models)
        yield "### Milliseconds to load"
        yield self.figures(self.models, "load_ms", ".0f")
        yield "### Peak MiB above an idle process"
        yield self.figures(self.models, "peak_mb", ".0f")
        needed = ([model, f"{planned_mb(model):.0f}"] for model in self.models)
        yield table(["model", "MiB of weights and Tenon's planned activations"], needed)
        yield "### Largest error over largest value, against PyTorch"
        yield self.figures(self.models, "error", ".0e")
