"""Measurements as Markdown tables."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from statistics import geometric_mean
from typing import Any

from decoders import catalogue
from models.report import table

from .measure import DECODED, RUNTIMES, Measurement

Figure = Callable[[Measurement], float]


def cache_bytes(config: Any, tokens: int) -> int:
    """Keys and values in float32."""
    return tokens * config.num_hidden_layers * 2 * config.num_key_value_heads * config.head_dim * 4


def quantized_bytes(config: Any) -> float:
    """Of the matrices that each token meets: 4 bits a weight, and 16 for the scale of 32."""
    heads = config.num_attention_heads + config.num_key_value_heads
    rows_in_layer = 2 * heads * config.head_dim + 3 * config.intermediate_size
    rows = config.num_hidden_layers * rows_in_layer + config.vocab_size
    return rows * config.hidden_size * (4 + 16 / 32) / 8


def rate(phase: str, length: int) -> Figure:
    return lambda measurement: getattr(measurement, phase)[length]


class Report:
    """Of one export."""

    def __init__(self, measurements: list[Measurement], bandwidths: dict[int, float]) -> None:
        self.export, self.lengths = measurements[0].export, list(measurements[0].prefill)
        self.found = {(each.runtime, each.threads): each for each in measurements}
        self.runtimes = list(dict.fromkeys(each.runtime for each in measurements))
        self.bandwidths = bandwidths  # by the number of threads
        decoder, self.is_quantized = catalogue.split(self.export)
        self.config = catalogue.configuration(decoder)

    def values(self, runtime: str, figure: Figure) -> list[float]:
        return [figure(self.found[runtime, threads]) for threads in self.bandwidths]

    def row(self, title: str, figure: Figure) -> list[str]:
        return [title, *(cell(self.values(runtime, figure), ".0f") for runtime in self.runtimes)]

    def speedup(self, figure: Figure) -> str:
        rivals = [self.values(name, figure) for name in self.runtimes if name != "tenon"]
        if not rivals or "tenon" not in self.runtimes:
            return "-"
        columns = zip(self.values("tenon", figure), *rivals, strict=True)
        ratios = [ours / max(theirs) for ours, *theirs in columns]
        return f"{cell(ratios, '.2f')}: {geometric_mean(ratios):.2f}"

    def rows(self) -> Iterator[list[str]]:
        for length in self.lengths:
            for phase, title in ("prefill", "prefill of"), ("decode", "decoding after"):
                figure = rate(phase, length)
                yield [*self.row(f"{title} {length}, tokens/s", figure), self.speedup(figure)]
        yield [*self.row("loading, ms", attrgetter("load_ms")), ""]
        yield [*self.row("peak MiB above an idle process", attrgetter("peak_mb")), ""]

    def limits(self) -> Iterator[str]:
        """How near Tenon comes to what the file and the machine allow."""
        size = catalogue.program_path(self.export).stat().st_size
        needed_mb = (size + cache_bytes(self.config, catalogue.CONTEXT)) / 2**20
        shares = cell(self.values("tenon", lambda each: each.peak_mb / needed_mb), ".2f")
        yield f"Tenon's peak is {shares} times the {needed_mb:.0f} MiB of the file and the cache."
        for length in self.lengths if self.is_quantized else ():
            read = quantized_bytes(self.config) + cache_bytes(self.config, length + DECODED // 2)
            rates = self.values("tenon", rate("decode", length))
            pairs = zip(rates, self.bandwidths.values(), strict=True)
            shares = cell([read * tokens / limit for tokens, limit in pairs], ".0%")
            yield f"After {length} it reads {read / 1e6:.0f} MB a token: {shares} of the bandwidth."

    def sections(self) -> Iterator[str]:
        titles = (RUNTIMES[runtime].title for runtime in self.runtimes)
        yield f"### {self.export}"
        yield table(["", *titles, "speed-up over the fastest peer: geometric mean"], self.rows())
        if "tenon" in self.runtimes:
            yield "\n".join(self.limits())


def cell(values: list[float], style: str) -> str:
    return " / ".join(format(value, style) for value in values)
