"""Models of the other modules, quantized or in half precision."""

import copy
from typing import Any

import timm
import torch
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer as xnnpack
from torch import Tensor, nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from . import catalogue, text, vision
from .subject import Subject

# One rounding that falls the other way changes all later ones, so two right implementations of a
# deep model differ about as much as either does from the float32 model. Each is held to that one,
# within this multiple of PyTorch's own error.
MARGIN = 1.5


@torch.no_grad()
def narrowed(original: Subject, module: nn.Module, quantization: str | None = None) -> Subject:
    errors = (
        catalogue.error([module(*inputs).numpy()], [original.module(*inputs).numpy()])
        for inputs in original.calls
    )
    tolerance = MARGIN * max(errors)
    return Subject(module, original.calls, None, tolerance, original.module, quantization)


@torch.no_grad()
def quantize(subject: Subject, is_dynamic: bool = False) -> nn.Module:
    """By PyTorch's PT2E flow, with per-channel weights."""
    config = xnnpack.get_symmetric_quantization_config(is_per_channel=True, is_dynamic=is_dynamic)
    quantizer = xnnpack.XNNPACKQuantizer()
    if is_dynamic:
        quantizer.set_operator_type(torch.ops.aten.linear.default, config)
    else:
        quantizer.set_global(config)
    graph = torch.export.export(copy.deepcopy(subject.module), subject.calls[0]).module()
    observed = prepare_pt2e(graph, quantizer)
    for inputs in subject.calls:
        observed(*inputs)
    quantized: nn.Module = convert_pt2e(observed)
    return quantized


def static(subject: Subject) -> Subject:
    return narrowed(subject, quantize(subject), "static")


def dynamic(subject: Subject) -> Subject:
    return narrowed(subject, quantize(subject, is_dynamic=True), "dynamic")


def cnn_int8() -> Subject:
    """Shallow enough to be held to PyTorch's quantized answers, within one step of the output."""
    layers: list[nn.Module] = []
    for before, after in (3, 16), (16, 32), (32, 64):
        layers += [nn.Conv2d(before, after, 3, 2, 1), nn.BatchNorm2d(after), nn.ReLU()]
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 100)
    subject = vision.untrained_subject(nn.Sequential(*layers, *head), 64)
    quantized: Any = quantize(subject)
    step = quantized.graph.output_node().args[0][0].args[1]
    largest = min(quantized(*inputs).abs().max().item() for inputs in subject.calls)
    return Subject(quantized, subject.calls, tolerance=1.01 * step / largest)


def resnet18_int8() -> Subject:
    return static(vision.resnet18())


def resnet50_int8() -> Subject:
    return static(vision.one_by_one(timm.create_model("resnet50.a1_in1k", pretrained=True)))


def mobilenet_v2_int8() -> Subject:
    return static(vision.mobilenet_v2())


def efficientnet_b0_int8() -> Subject:
    return static(vision.efficientnet_b0())


def minilm_int8() -> Subject:
    return dynamic(text.minilm())


def vit_tiny_int8() -> Subject:
    return dynamic(vision.vit_tiny())


def t5_small_int8() -> Subject:
    return dynamic(text.t5_small())


class InHalves(nn.Module):
    """Takes and gives float32, since NumPy has no bfloat16."""

    def __init__(self, module: nn.Module, dtype: torch.dtype) -> None:
        super().__init__()
        self.module, self.dtype = copy.deepcopy(module).to(dtype), dtype
        self.eval()

    def forward(self, *inputs: Tensor) -> Tensor:
        narrow = (each.to(self.dtype) if each.is_floating_point() else each for each in inputs)
        return self.module(*narrow).float()


def in_halves(subject: Subject, dtype: torch.dtype) -> Subject:
    return narrowed(subject, InHalves(subject.module, dtype))


def resnet18_float16() -> Subject:
    return in_halves(vision.resnet18(), torch.float16)


def minilm_float16() -> Subject:
    return in_halves(text.minilm(), torch.float16)


def llama_bfloat16() -> Subject:
    return in_halves(text.llama(), torch.bfloat16)
