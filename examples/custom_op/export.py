"""Writes model.pte, a model that calls the custom operator. Needs torch and executorch."""

from pathlib import Path

import torch
from executorch.exir import to_edge

# A model calls the functional variant; the exporter turns that into the out variant, whose schema
# is the one in filters.yaml. Exporting needs only shapes, so neither is implemented here.
library = torch.library.Library("example", "DEF")
library.define("median_filter(Tensor self, int width=3) -> Tensor")
library.define("median_filter.out(Tensor self, int width=3, *, Tensor(a!) out) -> Tensor(a!)")


@torch.library.register_fake("example::median_filter")
def median_filter_shape(self: torch.Tensor, width: int = 3) -> torch.Tensor:
    return torch.empty_like(self)


class Denoiser(torch.nn.Module):
    def forward(self, signal: torch.Tensor) -> torch.Tensor:
        return torch.relu(torch.ops.example.median_filter(signal, 3))


if __name__ == "__main__":
    exported = torch.export.export(Denoiser(), (torch.zeros(1, 8),))
    Path(__file__).with_name("model.pte").write_bytes(to_edge(exported).to_executorch().buffer)
