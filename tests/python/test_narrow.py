"""Quantized and half models as plain files: the passes must keep PyTorch's answers."""

import numpy as np
import pytest
import torch
from test_exports import Function
from test_xnnpack import quantized, seeded  # noqa: F401 (a fixture)
from torch import nn, randn
from torch.nn import functional as f

import tenon
from zoo.export import to_program
from zoo.subject import Subject


def branches(self, x):
    """Each output is one layer from the input, so that no rounding decides another."""
    line = x.flatten(2)
    return [
        (self.conv(x) + x).relu(),
        f.hardswish(self.depthwise(f.pad(x, (0, 1, 0, 1)))),
        f.silu(self.grouped(f.max_pool2d(x, 3, 2, 1))),
        torch.cat([self.conv(x), x], 1),
        self.line(line),
        self.fc(line.mT).relu(),
        x * x.mean((2, 3), keepdim=True),
    ]


def layers():
    return Function(
        branches,
        conv=nn.Conv2d(20, 20, 3, padding=1),
        depthwise=nn.Conv2d(20, 20, 3, 2, groups=20),
        grouped=nn.Conv2d(20, 6, (3, 2), dilation=(1, 2), groups=2, bias=False),
        line=nn.Conv1d(20, 5, 4, 2, 3),
        fc=nn.Linear(20, 33),
    ).eval()


@pytest.mark.parametrize("options", [{}, {"is_per_channel": True}, {"is_dynamic": True}])
def test_int8_layers_are_within_a_step(options):
    inputs = (randn(2, 20, 9, 11),)
    module = quantized(layers(), inputs, **options)
    model = tenon.load(to_program(Subject(module, [inputs])))
    for x in inputs[0], 9 * randn(2, 20, 9, 11), torch.zeros(2, 20, 9, 11):
        for found, wanted, usual in zip(model.run(x), module(x), module(*inputs), strict=True):
            step = 2.02 * usual.abs().max().item() / 255
            close = np.isclose(found, wanted, 0, 1e-5 * wanted.abs().max().item())
            assert close.mean() > 0.99
            np.testing.assert_allclose(found, wanted, 0, step)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_halves_are_within_their_rounding_of_float64(dtype):
    module, x = layers().to(dtype), randn(2, 20, 9, 11, dtype=dtype)
    model = tenon.load(to_program(Subject(module, [(x,)])))
    for found, wanted in zip(model.run(x), module.double()(x.double()), strict=True):
        np.testing.assert_allclose(found, wanted, torch.finfo(dtype).eps, 1e-5)
