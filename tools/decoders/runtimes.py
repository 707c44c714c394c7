"""Runs an export on Tenon or on ExecuTorch, behind one interface."""

import importlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import catalogue

# Takes tokens and the position of the first, and gives the logits that follow the last.
Feed = Callable[[Sequence[int], int], Any]


class Runtime:
    title: str
    modules: tuple[str, ...]

    def path(self, export: str) -> Path:
        return catalogue.program_path(export)

    def prepare(self) -> None:
        """Imports what load() needs, so that importing is neither timed nor counted as memory."""
        for module in self.modules:
            importlib.import_module(module)

    def load(self, path: Path, threads: int) -> Feed:
        raise NotImplementedError


class Tenon(Runtime):
    title = "Tenon"
    modules = ("tenon",)

    def load(self, path: Path, threads: int) -> Feed:
        import tenon

        tenon.set_num_threads(threads)
        model = tenon.load(path)
        return lambda tokens, start: model.run(np.array([tokens]), np.array([start]))[0][0]


class ExecuTorch(Runtime):
    title = "ExecuTorch"
    # In any other order, XNNPACK is several times slower.
    modules = (
        "executorch.extension.pybindings.portable_lib",
        "executorch.extension.llm.custom_ops.custom_ops",
        "executorch.kernels.quantized",
    )

    def load(self, path: Path, threads: int) -> Feed:
        import torch
        from executorch.extension.pybindings import portable_lib

        torch.set_num_threads(threads)
        portable_lib._unsafe_reset_threadpool(threads)
        module = portable_lib._load_for_executorch(str(path))

        def feed(tokens: Sequence[int], start: int) -> Any:
            inputs = [torch.from_numpy(np.array(each)) for each in ([tokens], [start])]
            return module.forward(inputs)[0].numpy()[0]

        return feed
