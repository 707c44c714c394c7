"""What a model's builder returns, and the helpers that builders share."""

from dataclasses import dataclass
from typing import Any

import torch

from .catalogue import TOLERANCE


@dataclass
class Subject:
    module: torch.nn.Module
    calls: list[tuple[torch.Tensor, ...]]  # the inputs of successive calls; the first is exported
    dynamic_shapes: Any = None
    tolerance: float = TOLERANCE
    original: torch.nn.Module | None = None  # in float32; if there is one, it gives the answers
    quantization: str | None = None  # "static" or "dynamic", for a peer to do to the original


class FirstOutput(torch.nn.Module):
    """Gives a transformers model positional inputs and one tensor for an output."""

    def __init__(self, model: torch.nn.Module, *names: str, **options: Any) -> None:
        super().__init__()
        self.model, self.names, self.options = model, names, options
        self.eval()

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.names, inputs, strict=True)), **self.options)[0]


@torch.no_grad()
def untrained(module: torch.nn.Module, *inputs: torch.Tensor) -> torch.nn.Module:
    """Replaces the zeros and ones that biases and norms start with, which would hide mistakes.

    Batch norms get the statistics of `inputs`, so that activations neither vanish nor explode.
    """
    for name, parameter in module.named_parameters():
        if parameter.dim() == 1:
            center = 0 if "bias" in name else 1
            parameter.uniform_(center - 0.3, center + 0.3)
    norms = [each for each in module.modules() if isinstance(each, torch.nn.BatchNorm2d)]
    module.eval()
    if norms:
        for norm in norms:
            norm.train().momentum = 1.0
        module(*inputs)
    return module.eval()
