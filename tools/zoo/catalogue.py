"""The models by name, and where their exports are kept. This file needs no torch."""

import importlib
import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from .subject import Subject

CACHE = Path(os.environ.get("TENON_MODEL_CACHE", "build/models"))

# The largest error over the largest value, unless the export states another.
TOLERANCE = 1e-4

# Each name is a function of its module.
MODULES = {
    "vision": """resnet18 resnet18_batch8 mobilenet_v2 vit_tiny convnext_atto efficientnet_b0 swin
        ssdlite unet""",
    "text": "minilm minilm_dynamic distilgpt2 distilgpt2_decode llama t5_small lstm mlp",
    "audio": "whisper_tiny wav2vec2",
    "narrow": """cnn_int8 resnet18_int8 resnet50_int8 mobilenet_v2_int8 efficientnet_b0_int8
        minilm_int8 vit_tiny_int8 t5_small_int8 resnet18_float16 minilm_float16 llama_bfloat16""",
}
HOMES = {name: module for module, names in MODULES.items() for name in names.split()}


class Call(NamedTuple):
    inputs: list[Any]
    outputs: list[Any]


def select(patterns: list[str], names: list[str]) -> list[str]:
    """Those of `names` that match a glob; with no globs, all."""
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise SystemExit(f"no model matches {pattern!r}; there are: {' '.join(names)}")
    return [name for name in names if any(fnmatchcase(name, each) for each in patterns or ["*"])]


def build(name: str) -> "Subject":
    import torch

    torch.manual_seed(0)
    subject: Subject = getattr(importlib.import_module(f"{__package__}.{HOMES[name]}"), name)()
    subject.module.requires_grad_(False)
    return subject


def program_path(name: str, delegated: bool = False) -> Path:
    return CACHE / name / ("xnnpack.pte" if delegated else "model.pte")


def tolerance(name: str) -> float:
    return float((CACHE / name / "tolerance").read_text())


def calls(name: str) -> list[Call]:
    """Successive calls of one loaded model, with PyTorch's answers."""

    def arrays(directory: Path, prefix: str) -> list[Any]:
        count = len(list(directory.glob(f"{prefix}*.npy")))
        return [np.load(directory / f"{prefix}{index}.npy") for index in range(count)]

    directories = sorted((CACHE / name).glob("call*"), key=lambda path: int(path.name[4:]))
    return [Call(arrays(each, "in"), arrays(each, "out")) for each in directories]


def error(actual: list[Any], expected: list[Any]) -> float:
    """The largest error over the largest value, in the worst of the outputs. NaN is infinite."""
    if [each.shape for each in actual] != [each.shape for each in expected]:
        return np.inf
    pairs = zip(actual, expected, strict=True)
    worst = np.max([np.abs(ours - theirs).max() / np.abs(theirs).max() for ours, theirs in pairs])
    return np.inf if np.isnan(worst) else float(worst)
