"""Quantized and half models as plain files: the passes must keep PyTorch's answers."""

import random

import executorch.kernels.quantized  # noqa: F401 (it registers the operators)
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


CHANNELS = 18
QUANTIZED = torch.ops.quantized_decomposed


class RandomLayers(nn.Module):
    """Every scale is a power of two, so each sum is exact and each code has one right value."""

    def __init__(self, seed):
        super().__init__()
        self.seed = seed
        shapes = (CHANNELS, 3, 3), (CHANNELS, 1, 1), (1, 3, 3), (CHANNELS // 3, 3, 1), (CHANNELS,)
        self.codes = [
            torch.randint(-128, 128, (CHANNELS, *each), dtype=torch.int8) for each in shapes
        ]
        self.scales = 2.0 ** torch.randint(-11, -8, (CHANNELS,))
        self.bias = torch.randint(-64, 64, (CHANNELS,)) / 64

    def rounded(self, x, draw):
        dtype, low = self.coding
        zero, narrower = low + draw.choice([0, 125, 128]), draw.random() < 0.1
        options = 2.0 ** draw.choice([-5, -5, -4]), zero, low + narrower, low + 255, dtype
        return QUANTIZED.dequantize_per_tensor(QUANTIZED.quantize_per_tensor(x, *options), *options)

    def layer(self, x, draw):
        codes, bias = draw.choice(self.codes), draw.choice([None, self.bias])
        weight = QUANTIZED.dequantize_per_channel(
            codes, self.scales, None, 0, -128, 127, torch.int8
        )
        if weight.dim() == 2:
            return f.linear(x.permute(0, 2, 3, 1), weight, bias).permute(0, 3, 1, 2)
        rows, cols = (size - 1 for size in weight.shape[2:])
        padded = f.pad(x, (cols, 0, 0, rows)) if draw.random() < 0.3 else x
        padding = (rows // 2, cols // 2) if padded is x else 0
        return f.conv2d(padded, weight, bias, 1, padding, 1, CHANNELS // weight.size(1))

    def forward(self, x):
        draw = random.Random(self.seed)
        self.coding = draw.choice([(torch.int8, -128), (torch.uint8, 0)])
        values = [self.rounded(x, draw)]
        steps = [
            *[lambda x, _: self.layer(x, draw)] * 3,
            lambda x, y: self.layer(x, draw) + y,
            lambda x, y: self.rounded(self.layer(x, draw), draw) + y,
            lambda x, _: self.rounded(self.layer(x, draw).relu(), draw) * self.bias[:, None, None],
            torch.add,
            torch.mul,
            lambda x, _: f.leaky_relu(x, 0.25),
            lambda x, _: f.max_pool2d(x, 3, 1, 1),
            lambda x, _: x.transpose(2, 3),
            lambda x, _: f.interpolate(x, scale_factor=2)[..., 3:10, :7],
            lambda x, y: self.rounded(torch.cat([x, self.layer(y, draw)], 1), draw)[:, 5:23],
        ]
        for _ in range(30):
            y = draw.choice(steps)(draw.choice(values[-2:]), draw.choice(values))
            y = draw.choice([y, y, y.relu(), y.clamp(-0.7, 1.3)])
            values.append(self.rounded(y, draw))
        return [values[-1], *draw.sample(values[1:-1], 5)]


@pytest.mark.parametrize("seed", range(3))
def test_random_quantized_layers_are_exact(seed):
    module, calls = RandomLayers(seed), [(randn(batch, CHANNELS, 7, 7),) for batch in (2, 3, 1)]
    shapes = ({0: torch.export.Dim("batch", max=3)},) if seed % 2 else None
    model = tenon.load(to_program(Subject(module, calls, shapes)))
    for inputs in calls if shapes else calls[:1]:
        for found, wanted in zip(model.run(*inputs), module(*inputs), strict=True):
            np.testing.assert_array_equal(found, wanted)
