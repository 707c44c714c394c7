"""Choosing a token by its logit, with the registry's operators."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from .context import KernelError
from .operators import call


@dataclass(frozen=True)
class Sampler:
    temperature: float
    top_k: int | None
    top_p: float | None

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < math.inf:
            raise KernelError(f"temperature: expected 0 or more, found {self.temperature}")
        if self.top_k is not None and not (isinstance(self.top_k, Integral) and self.top_k > 0):
            raise KernelError(f"top_k: expected a positive integer, found {self.top_k}")
        if self.top_p is not None and not 0 < self.top_p <= 1:
            raise KernelError(f"top_p: expected more than 0 and at most 1, found {self.top_p}")

    def choose(self, logits: Any) -> int:
        if self.temperature == 0:
            return int(call("aten::argmax.out", logits))
        if self.top_k is None and self.top_p is None:
            return _draw(self._probabilities(logits))
        count = min(self.top_k or len(logits), len(logits))
        best, tokens = call("aten::topk.values", logits, count)
        probabilities = self._probabilities(best)
        if self.top_p is not None:
            totals = call("aten::cumsum.out", probabilities, 0)
            last = call("aten::bucketize.Scalar_out", self.top_p, totals)
            probabilities = probabilities[: int(last) + 1]
        return int(tokens[_draw(probabilities)])

    def _probabilities(self, logits: Any) -> Any:
        """In float64, where a low temperature does not overflow."""
        scaled = call("aten::div.Scalar_out", logits.astype(np.float64), self.temperature)
        return call("aten::_softmax.out", scaled, 0, False)


def _draw(weights: Any) -> int:
    # With replacement it needs one random number, and not one for each token.
    return int(call("aten::multinomial.out", weights, 1, replacement=True)[0])
