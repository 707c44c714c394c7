"""Exports the small programs that the interpreter's tests run.

    python tests/interpreter/export_programs.py [NAME ...]

Each program carries PyTorch's answers with it, as constant methods: for successive calls of one
instance of `forward`, `inputs0` and `outputs0`, then `inputs1` and `outputs1`, and so on.
"""

import copy
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.devtools import BundledProgram
from executorch.devtools.bundled_program.config import MethodTestCase, MethodTestSuite
from executorch.devtools.bundled_program.serialize import (
    serialize_from_bundled_program_to_flatbuffer,
)
from executorch.exir import (
    EdgeCompileConfig,
    ExecutorchBackendConfig,
    to_edge,
    to_edge_transform_and_lower,
)
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch import Tensor, nn, randn
from torch._higher_order_ops.map import map as map_rows
from torch._higher_order_ops.scan import scan
from torch.export import Dim, export
from torch.nn import functional
from torch.utils._pytree import tree_leaves
from torchao.quantization.pt2e import allow_exported_model_train_eval
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

DIRECTORY = Path(__file__).parent / "programs"


@dataclass
class Case:
    model: nn.Module
    calls: list[tuple[Any, ...]]
    dynamic_shapes: Any = None
    config: dict[str, Any] = field(default_factory=dict)
    delegated: bool = False
    bundled: bool = False  # as a .bpte file, with the answers as test cases too
    others: dict[str, nn.Module] = field(default_factory=dict)  # methods with forward's inputs


class Function(nn.Module):
    """A module whose forward is `function(self, *inputs)`, with buffers and layers by name."""

    def __init__(self, function: Callable[..., Any], **members: Tensor | nn.Module) -> None:
        super().__init__()
        self.function = function
        for name, member in members.items():
            if isinstance(member, Tensor):
                self.register_buffer(name, member)
            else:
                self.add_module(name, member)

    def forward(self, *inputs: Any) -> Any:
        return self.function(self, *inputs)


def batch_norm(channels: int) -> nn.Module:
    layer = nn.BatchNorm2d(channels)
    for tensor in (layer.weight, layer.bias, layer.running_mean, layer.running_var):
        assert tensor is not None
        tensor.data.uniform_(0.5, 1.5)
    return layer


def mlp() -> Case:
    model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 3))
    return Case(model, [(randn(2, 4),), (randn(2, 4),)])


def external() -> Case:
    case = mlp()
    case.config = {"external_constants": True}
    return case


def delegated() -> Case:
    case = mlp()
    case.delegated = True
    return case


def delegated_convolutional() -> Case:
    return replace(convolutional(), delegated=True)


def delegated_transformer() -> Case:
    return replace(transformer(), delegated=True)


def delegated_quantized() -> Case:
    """A statically quantized convolution, and a dynamically quantized linear layer."""
    model = nn.Sequential(nn.Conv2d(2, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(16, 3)).eval()
    inputs = (randn(1, 2, 4, 4),)
    quantizer = XNNPACKQuantizer()
    for layer, is_dynamic in (
        (torch.ops.aten.conv2d.default, False),
        (torch.ops.aten.linear.default, True),
    ):
        quantizer.set_operator_type(
            layer, get_symmetric_quantization_config(is_per_channel=True, is_dynamic=is_dynamic)
        )
    prepared = prepare_pt2e(export(model, inputs).module(), quantizer)
    prepared(*inputs)
    return Case(allow_exported_model_train_eval(convert_pt2e(prepared)), [inputs], delegated=True)


def bundled() -> Case:
    return replace(delegated(), bundled=True)


def unplanned() -> Case:
    planning = MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)
    model = Function(lambda _, x, y: ((x.view(3, 2) + 1).view(6), x * y))
    return Case(model, [(randn(2, 3), randn(2, 3))], config={"memory_planning_pass": planning})


def dynamic() -> Case:
    def forward(_: Any, x: Tensor) -> tuple[Tensor, Tensor]:
        rows = x.shape[0]
        return (x + 1).view(2 * rows, 2) * 2, x.t()[:, : rows - 1].reshape(-1) + 1

    calls = [(randn(rows, 4),) for rows in (5, 8, 3)]
    return Case(Function(forward), calls, (({0: Dim("rows", min=3, max=8)},),))


def numbers() -> Case:
    model = Function(lambda _, x, scale, flag: (x * scale if flag else x, x.shape[0], None, 2.5))
    return Case(model, [(randn(3), 4, True)])


def counter() -> Case:
    def forward(self: Any, x: Tensor) -> tuple[Tensor, Tensor]:
        before = self.total * 1
        self.total.add_(x)
        return before, self.total * 2

    model = Function(forward, total=torch.tensor([1.0, 2.0, 3.0]))
    config = {"passes": [InitializedMutableBufferPass(["total"])]}
    return Case(model, [(randn(3),) for _ in range(3)], config=config)


def unplanned_counter() -> Case:
    """Its buffer has no place in the arena, and its first value lies among the constants."""
    case = counter()
    case.config["emit_mutable_buffer_names"] = True
    case.config["memory_planning_pass"] = MemoryPlanningPass(alloc_mutable_buffers=False)
    return case


def empty_state() -> Case:
    """The file points to the buffer's first value, and has no segment for it."""
    model = Function(lambda self, x: (self.total.add_(1), x + 1), total=torch.zeros(0))
    return Case(model, [(randn(3),)], config={"passes": [InitializedMutableBufferPass(["total"])]})


def shared() -> Case:
    """Three methods, each with some of two buffers."""

    def method(function: Callable[..., Any], *names: str) -> nn.Module:
        first = {"total": [1.0, 2.0, 3.0], "scale": [10.0]}
        return Function(function, **{name: torch.tensor(first[name]) for name in names})

    config = {
        "passes": [InitializedMutableBufferPass(["total", "scale"])],
        "memory_planning_pass": MemoryPlanningPass(share_mutable_buffers=True),
    }
    others = {
        "rescale": method(lambda self, x: self.scale.mul_(x[0]) + 0, "scale"),
        "peek": method(lambda self, x: self.total * self.scale + x, "total", "scale"),
    }
    model = method(lambda self, x: self.total.add_(x) * 2, "total")
    return Case(model, [(randn(3),) for _ in range(2)], config=config, others=others)


def branch() -> Case:
    def forward(_: Any, x: Tensor) -> Any:
        return torch.cond(x.sum() > 0, lambda y: y.sin(), lambda y: y * 2, (x,)) + 1

    return Case(Function(forward), [(randn(4).abs() * sign,) for sign in (1, -1, 1)])


def mapped() -> Case:
    model = Function(lambda _, rows, y: map_rows(lambda row, z: row * z + 1, rows, y))
    return Case(model, [(randn(3, 2), randn(2)) for _ in range(2)])


def scanned() -> Case:
    def forward(_: Any, start: Tensor, rows: Tensor) -> Any:
        return scan(lambda total, row: (total + row, total * row), start, rows)

    return Case(Function(forward), [(randn(2), randn(4, 2)) for _ in range(2)])


def convolutional() -> Case:
    def forward(self: Any, x: Tensor) -> Tensor:
        x = self.stem(x)
        x = functional.relu(self.block(x) + x)
        return self.head(self.separable(x).mean((2, 3)))

    model = Function(
        forward,
        stem=nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), batch_norm(8), nn.MaxPool2d(2)),
        block=nn.Sequential(nn.Conv2d(8, 8, 3, padding=1, bias=False), batch_norm(8)),
        separable=nn.Sequential(
            nn.Conv2d(8, 8, 3, stride=2, groups=8), batch_norm(8), nn.ReLU6(), nn.Conv2d(8, 5, 1)
        ),
        head=nn.Sequential(nn.Dropout(), nn.Linear(5, 4)),
    )
    return Case(model, [(randn(2, 3, 10, 12),)])


def channels_last() -> Case:
    model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU())
    for parameter in model.parameters():
        if parameter.dim() == 4:
            parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
    return Case(model, [(randn(1, 3, 5, 6).contiguous(memory_format=torch.channels_last),)])


def transformer() -> Case:
    def forward(self: Any, x: Tensor, keep: Tensor) -> Tensor:
        normed = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * self.gain
        q, k, v = (t.unflatten(2, (2, 4)).transpose(1, 2) for t in self.qkv(normed).split(8, 2))
        mixed = functional.scaled_dot_product_attention(q, k, v, keep[:, None, None, :])
        x = x + self.project(mixed.transpose(1, 2).flatten(2))
        return self.norm(x + self.feed(x))

    def call(length: int, second_keeps: int) -> tuple[Tensor, Tensor]:
        return randn(2, length, 8), torch.arange(length) < torch.tensor([[length], [second_keeps]])

    model = Function(
        forward,
        gain=randn(8),
        qkv=nn.Linear(8, 24),
        project=nn.Linear(8, 8, bias=False),
        feed=nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Linear(16, 8)),
        norm=nn.LayerNorm(8),
    )
    length = Dim("length", min=2, max=9)
    return Case(model, [call(5, 3), call(9, 0), call(2, 1)], (({1: length}, {1: length}),))


def decoder() -> Case:
    def forward(self: Any, x: Tensor, position: Tensor) -> Tensor:
        q, k, v = (t.view(1, 1, -1, 4).transpose(1, 2) for t in self.qkv(x).split([16, 8, 8], -1))
        self.keys[:, :, position] = k
        self.values[:, :, position] = v
        keys, values = (cache.repeat_interleave(2, 1) for cache in (self.keys, self.values))
        visible = torch.arange(6) <= position[:, None]
        return functional.scaled_dot_product_attention(q, keys, values, visible)

    caches = {name: torch.zeros(1, 2, 6, 4) for name in ("keys", "values")}
    model = Function(forward, qkv=nn.Linear(8, 32), **caches)
    return Case(model, [(randn(1, 1, 8), torch.tensor([position])) for position in range(4)])


CASES = [
    mlp,
    external,
    delegated,
    delegated_convolutional,
    delegated_transformer,
    delegated_quantized,
    bundled,
    unplanned,
    dynamic,
    numbers,
    counter,
    unplanned_counter,
    empty_state,
    shared,
    branch,
    mapped,
    scanned,
    convolutional,
    channels_last,
    transformer,
    decoder,
]


def answers(case: Case) -> dict[str, Any]:
    model = copy.deepcopy(case.model)
    methods = {}
    for index, inputs in enumerate(case.calls):
        outputs = [leaf for leaf in tree_leaves(model(*inputs)) if leaf is not None]
        for name, values in (("inputs", inputs), ("outputs", outputs)):
            methods[f"{name}{index}"] = [
                value.contiguous().clone() if isinstance(value, Tensor) else value
                for value in values
            ]
    return methods


def write(name: str, case: Case) -> None:
    case.model.eval()
    delegate = partial(to_edge_transform_and_lower, partitioner=[XnnpackPartitioner()])
    edge = (delegate if case.delegated else to_edge)(
        {
            method: export(model, case.calls[0], dynamic_shapes=case.dynamic_shapes)
            for method, model in {"forward": case.model, **case.others}.items()
        },
        constant_methods=answers(case),
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
    )
    program = edge.to_executorch(ExecutorchBackendConfig(**case.config))
    if case.bundled:
        tests = [MethodTestCase(inputs, [case.model(*inputs)]) for inputs in case.calls]
        bundle = BundledProgram(program, [MethodTestSuite("forward", tests)])
        (DIRECTORY / f"{name}.bpte").write_bytes(
            serialize_from_bundled_program_to_flatbuffer(bundle)
        )
        return
    (DIRECTORY / f"{name}.pte").write_bytes(program.buffer)
    for data in program._tensor_data.values():
        (DIRECTORY / f"{name}.ptd").write_bytes(bytes(data))


def main() -> None:
    for make in CASES:
        if make.__name__ in sys.argv[1:] or not sys.argv[1:]:
            torch.manual_seed(0)
            with torch.no_grad():
                write(make.__name__, make())


if __name__ == "__main__":
    main()
