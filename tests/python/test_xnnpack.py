"""Models that are delegated to XNNPACK: each node and type, held to PyTorch or to ExecuTorch."""

import copy
import json
import struct
from importlib import resources

import numpy as np
import pytest
import torch
from executorch import exir
from executorch.backends.xnnpack import serialization, xnnpack_preprocess
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir._serialize._dataclass import _DataclassEncoder
from executorch.exir._serialize._flatbuffer import _flatc_compile
from executorch.exir._serialize._named_data_store import NamedDataStore
from executorch.extension.pybindings import portable_lib
from test_exports import UNCHECKED, Function, last
from torch import nn, randn
from torch.export import Dim, export
from torch.nn import functional as f
from torchao.quantization import Int8DynamicActivationIntxWeightConfig, PerAxis, PerGroup, quantize_
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

import tenon


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def lower(module, inputs, shapes=None, **options):
    program = export(copy.deepcopy(module), inputs, dynamic_shapes=shapes)
    partitioners = [XnnpackPartitioner(**options)]
    edge = exir.to_edge_transform_and_lower(program, None, partitioners, compile_config=UNCHECKED)
    contents = edge.to_executorch().buffer
    assert b"XnnpackBackend" in contents
    return contents


def executorch(contents):
    module = portable_lib._load_for_executorch_from_buffer(contents)
    return lambda *inputs: module.forward(inputs)


def expect(contents, reference, calls, tolerance=1e-5):
    for passes in True, False:
        model = tenon.load(contents, passes=passes)
        for inputs in calls:
            answers = torch.utils._pytree.tree_leaves(reference(*inputs))
            for found, wanted in zip(model.run(*inputs), answers, strict=True):
                assert found.shape == wanted.shape
                slack = tolerance * wanted.abs().max().item()
                np.testing.assert_allclose(found, wanted.float(), 0, slack)


def pointwise(self, x):
    y = self.conv(x)
    unary = (
        torch.sigmoid,
        torch.floor,
        torch.ceil,
        torch.neg,
        torch.abs,
        torch.tanh,
        torch.exp,
        torch.sin,
        torch.cos,
        f.gelu,
        f.hardswish,
        f.elu,
        f.relu6,
        self.prelu,
    )
    positive = y.abs() + 1
    return [
        *(function(y) for function in unary),
        *(function(positive) for function in (torch.sqrt, torch.rsqrt, torch.log)),
        *(
            function(y, self.row)
            for function in (torch.sub, torch.div, torch.minimum, torch.maximum)
        ),
        f.leaky_relu(y, 0.2),
        f.gelu(y, approximate="tanh"),
        y**2,
        x.softmax(-1),  # of `y`, the exporter would write it along the channels
        y * y.mean((2, 3), keepdim=True),
    ]


def spatial(self, x):
    y = self.conv(x)
    return [
        f.max_pool2d(y, 3, 2, 1),
        f.max_pool2d(y, 2, 2, ceil_mode=True),
        f.max_pool2d(y, (3, 2), 1, dilation=2),
        f.avg_pool2d(y, 3, 2, 1, count_include_pad=False),
        f.pad(y, (1, 2, 0, 3, 1, 0), value=0.5),
        *(f.interpolate(y, (4, 11), mode="bilinear", align_corners=each) for each in (True, False)),
        *(torch.cat([y, x, -y, x * x, y + y][:count], 1) for count in range(2, 6)),
        torch.cat([y, y.relu()], -1),
        y[:, 1:3, 2:],
        y.permute(3, 0, 1, 2),
        y.flatten(1) @ self.matrix,
    ]


def convolutions(self, x):
    line = x.flatten(2)
    return [
        self.grouped(x),
        self.depthwise(x),
        self.up(x),
        self.norm(x),
        self.line(line),
        torch.bmm(line, line.mT),
    ]


def zoo(function):
    layers = {
        "conv": nn.Conv2d(4, 4, 3, padding=1),
        "prelu": nn.PReLU(4),
        "grouped": nn.Conv2d(4, 6, (3, 2), (2, 1), (1, 0), (1, 2), groups=2),
        "depthwise": nn.Conv2d(4, 8, 3, groups=4, bias=False),
        "up": nn.ConvTranspose2d(4, 6, 3, 2, 1, groups=2),
        "norm": nn.BatchNorm2d(4),
        "line": nn.Conv1d(4, 5, 3, 2, 1),
    }
    layers["prelu"].weight.uniform_(-1, 1)
    layers["norm"].running_mean.uniform_(-1, 1)
    return Function(function, row=randn(7), matrix=randn(4 * 7 * 7, 3), **layers).eval()


@pytest.mark.parametrize("function", [pointwise, spatial, convolutions])
def test_every_node(function):
    module, inputs = zoo(function), (randn(2, 4, 7, 7),)
    expect(lower(module, inputs), module, [inputs])


def test_channels_last_arguments():
    module, inputs = nn.Conv2d(4, 4, 3, padding=1), (last(randn(2, 4, 5, 3)),)
    expect(lower(module, inputs), module, [inputs])


@pytest.mark.parametrize("shape", [(2, 1, 5, 3), (2, 4, 1, 1)])
def test_a_partition_that_mistakes_its_arguments_layout_is_refused(shape):
    """The exporter transposes such an argument twice, and its own runtime fails too."""
    inputs = (torch.empty(shape, memory_format=torch.channels_last).normal_(),)
    contents = lower(nn.Conv2d(shape[1], shape[1], 3, padding=1), inputs)
    with pytest.raises(tenon.KernelError, match=r"partition 0.*channels"):
        tenon.load(contents)


def test_dynamic_images():
    module = nn.Sequential(
        nn.Conv2d(3, 4, 3, padding=1), nn.Hardswish(), nn.MaxPool2d(3, 1, 1), nn.Conv2d(4, 2, 1)
    )
    shapes = ({0: Dim("batch", max=3), 2: Dim("height", max=9), 3: Dim("width", max=9)},)
    calls = [(randn(shape),) for shape in ((2, 3, 5, 6), (3, 3, 9, 9), (1, 3, 2, 8))]
    expect(lower(module, calls[0], shapes), module, calls)


def test_partitions_inside_control_flow_and_around_state():
    def forward(self, x):
        self.total.add_(self.fc(x))
        return torch.cond(
            x.sum() > 0, lambda y: self.fc(y).relu(), lambda y: y * y, (self.total + x,)
        )

    module = Function(forward, fc=nn.Linear(3, 3), total=torch.zeros(2, 3))
    calls = [(sign * torch.rand(2, 3),) for sign in (1, -1, 1)]
    contents = lower(module, calls[0])
    for passes in True, False:
        model, reference = tenon.load(contents, passes=passes), copy.deepcopy(module)
        for inputs in calls:
            np.testing.assert_allclose(model.run(*inputs)[-1], reference(*inputs), 1e-5, 1e-5)


def cnn():
    def forward(self, x):
        y = self.conv(x).relu()
        y = f.max_pool2d(self.depthwise(y) + y, 2)
        return self.fc(torch.cat([y, y * y], 1).flatten(1))

    depthwise = nn.Conv2d(4, 4, 3, padding=1, groups=4)
    return Function(forward, conv=nn.Conv2d(3, 4, 3), depthwise=depthwise, fc=nn.Linear(72, 5))


def mlp(width=64):
    return nn.Sequential(nn.Linear(width, 32), nn.ReLU(), nn.Linear(32, 6))


@pytest.mark.parametrize(
    ("make", "shape", "dtype"),
    [
        (cnn, (2, 3, 8, 8), torch.float16),
        (mlp, (3, 64), torch.float16),
        (mlp, (3, 64), torch.bfloat16),
    ],
)
def test_halves(make, shape, dtype):
    module, inputs = make().to(dtype), (randn(shape, dtype=dtype),)
    expect(lower(module, inputs, enable_bf16=True), module, [inputs], 4 * torch.finfo(dtype).eps)


def quantized(module, inputs, **options):
    quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config(**options))
    prepared = prepare_pt2e(export(module, inputs).module(), quantizer)
    prepared(*inputs)
    return convert_pt2e(prepared)


ONE_STEP = 1.01 / 127  # of the largest value


@pytest.mark.parametrize("is_per_channel", [False, True])
def test_static_int8(is_per_channel):
    inputs = (randn(2, 3, 8, 8),)
    contents = lower(quantized(cnn(), inputs, is_per_channel=is_per_channel), inputs)
    expect(contents, executorch(contents), [inputs], ONE_STEP)


@pytest.mark.parametrize(
    ("make", "shape"), [(mlp, (2, 3, 64)), (lambda: nn.Conv2d(3, 4, 3), (2, 3, 6, 5))]
)
def test_dynamic_int8(make, shape):
    inputs = (randn(shape),)
    contents = lower(quantized(make(), inputs, is_per_channel=True, is_dynamic=True), inputs)
    expect(contents, executorch(contents), [inputs, (torch.zeros(shape),), (inputs[0].abs(),)])


def four_bits(granularity):
    module = mlp()
    quantize_(module, Int8DynamicActivationIntxWeightConfig(torch.int4, granularity))
    return module


@pytest.mark.parametrize("granularity", [PerGroup(32), PerAxis(0)])
def test_four_bits_with_a_dynamic_length(granularity):
    calls = [(randn(1, length, 64),) for length in (3, 1, 7)]
    contents = lower(four_bits(granularity), calls[0], ({1: Dim("length", max=7)},))
    expect(contents, executorch(contents), calls)


@pytest.fixture
def rewrite(monkeypatch, tmp_path):
    """Has the exporter write blobs with the runtime's schema, after `change(graph, weights)`."""
    weights, add = {}, NamedDataStore.add_named_data

    def remember(store, key, data, *rest, **options):
        weights[key] = bytes(data)
        add(store, key, data, *rest, **options)

    def use(change):
        def serialize(graph, _constants):
            graph = json.loads(json.dumps(graph, cls=_DataclassEncoder))
            data = change(
                graph, [weights.get(entry["named_key"], b"") for entry in graph["constant_data"]]
            )
            (tmp_path / "blob.json").write_text(json.dumps(graph))
            definition = resources.files(serialization) / "runtime_schema.fbs"
            _flatc_compile(str(tmp_path), str(definition), str(tmp_path / "blob.json"))
            flat = (tmp_path / "blob.bin").read_bytes()
            if data is None:
                return flat
            sizes = struct.pack("<HIIIQ", 30, 32, len(flat), 32 + len(flat), len(data))
            return b"\0\0\0\0XH00" + sizes + b"\0\0" + flat + data

        monkeypatch.setattr(xnnpack_preprocess, "serialize_xnnpack_binary", serialize)

    monkeypatch.setattr(NamedDataStore, "add_named_data", remember)
    return use


def inline_scales(graph, weights):
    for value in graph["xvalues"]:
        parameters = value["xvalue_union"].get("quant_params", {})
        if index := parameters.pop("scale_buffer_idx", 0):
            dtype = torch.bfloat16 if "group_size" in parameters else torch.float32
            parameters["scale"] = torch.frombuffer(bytearray(weights[index]), dtype=dtype).tolist()


def after_the_graph(graph, weights):
    inline_scales(graph, weights)
    data = b"?"  # so that nothing is aligned
    for entry, weight in zip(graph["constant_data"], weights, strict=True):
        entry.update(offset=len(data), size=len(weight))
        del entry["named_key"]
        data += weight
    return data


def without_a_header(graph, weights):
    inline_scales(graph, weights)
    graph.update(constant_data=[], constant_buffer=[{"storage": list(each)} for each in weights])


@pytest.mark.parametrize("container", [after_the_graph, without_a_header])
@pytest.mark.parametrize("granularity", [PerGroup(32), PerAxis(0)])
def test_older_containers(rewrite, container, granularity):
    module, inputs = four_bits(granularity), (randn(2, 64),)
    reference = executorch(lower(module, inputs))
    rewrite(container)
    contents = lower(module, inputs)
    assert b"XN00" in contents
    expect(contents, reference, [inputs])


def only_node(kind, **fields):
    """A change that keeps a partition's values, and has one node from its inputs to its out."""

    def change(graph, weights):
        ids = dict(zip(fields, [*sorted(graph["input_ids"]), *graph["output_ids"]], strict=False))
        graph["xnodes"] = [{"xnode_union_type": kind, "xnode_union": ids}]
        return without_a_header(graph, weights)

    return change


def test_nodes_that_only_older_exporters_wrote(rewrite):
    rewrite(only_node("XNNCopy", input_id=0, output_id=0))
    inputs = (randn(2, 3),)
    expect(lower(nn.Tanh(), inputs), lambda x: x, [inputs])
    rewrite(only_node("XNNArgMaxPooling2d", input_id=0, output_value_id=0))
    with pytest.raises(tenon.KernelError, match="ArgMaxPooling2d"):
        tenon.load(lower(nn.Tanh(), inputs))

    names = ["query_id", "key_id", "value_id", "scale_id", "mask_id", "output_id"]
    rewrite(only_node("XNNScaledDotProductAttention", **dict.fromkeys(names)))
    inputs = *(randn(1, 2, 3, 3) for _ in range(3)), randn(3), randn(3, 3)
    contents = lower(
        Function(lambda _, q, k, v, scale, mask: (((q + k) + v) + scale) + mask), inputs
    )
    expect(
        contents, lambda q, k, v, scale, mask: ((q * scale) @ k.mT + mask).softmax(-1) @ v, [inputs]
    )


def test_a_method_that_cannot_run_leaves_the_others(rewrite):
    rewrite(only_node("XNNArgMaxPooling2d", input_id=0, output_value_id=0))
    inputs = (randn(2, 3),)
    programs = {"forward": export(nn.Tanh(), inputs), "plain": export(nn.Tanh(), inputs)}
    edge = exir.to_edge_transform_and_lower(programs, None, {"forward": [XnnpackPartitioner()]})
    model = tenon.load(edge.to_executorch().buffer)
    np.testing.assert_allclose(model.run(*inputs, method="plain")[0], inputs[0].tanh(), 1e-6)
    with pytest.raises(tenon.KernelError, match="ArgMaxPooling2d"):
        model.run(*inputs)


def test_weights_in_a_separate_file_and_files_as_bytes(tmp_path):
    module, inputs = mlp(), (randn(2, 64),)
    program = export(module, inputs, dynamic_shapes=({0: Dim("batch", max=5)},)).run_decompositions(
        {}
    )
    for node in program.graph.nodes:
        if node.name in program.graph_signature.inputs_to_parameters:
            node.meta["custom"] = {"delegate_constant_tag": "weights"}
    lowered = exir.to_edge_transform_and_lower(
        program, None, [XnnpackPartitioner()]
    ).to_executorch()
    lowered.write_tensor_data_to_file(tmp_path)
    [weights] = tmp_path.glob("*.ptd")
    with pytest.raises(tenon.KernelError, match=r"separate \.ptd file"):
        tenon.load(lowered.buffer)
    for data in weights, weights.read_bytes(), [bytearray(weights.read_bytes())]:
        model = tenon.load(memoryview(lowered.buffer), data)
        np.testing.assert_allclose(model.run(*inputs)[0], module(*inputs), 1e-5, 1e-5)
    assert model.inputs() == [("float32", (5, 64), "bounded")]
    assert model.outputs("forward") == [tenon.Port("float32", (5, 6), "bounded")]


def test_bundles():
    tenon.load("tests/interpreter/programs/bundled.bpte").check()
    with pytest.raises(tenon.KernelError, match="no test cases"):
        tenon.load("tests/interpreter/programs/mlp.pte").check()
