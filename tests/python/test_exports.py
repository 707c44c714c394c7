"""Models whose files are easy to misread, exported here and held to PyTorch."""

import copy
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from executorch import exir
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch import nn
from torch.export import Dim, export
from torch.nn import functional

import tenon

KEEP_FIRST_VALUES = InitializedMutableBufferPass([""])
UNCHECKED = exir.EdgeCompileConfig(_check_ir_validity=False)


class Function(nn.Module):
    def __init__(self, function, **members):
        super().__init__()
        self.function = function
        for name, member in members.items():
            is_tensor = isinstance(member, torch.Tensor)
            (self.register_buffer if is_tensor else self.add_module)(name, member)

    def forward(self, *inputs):
        return self.function(self, *inputs)


def last(tensor):
    return tensor.contiguous(memory_format=torch.channels_last)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture
def write(tmp_path):
    def write(methods, inputs, shapes=None, **config):
        methods = methods if isinstance(methods, dict) else {"forward": methods}
        programs = {
            name: export(copy.deepcopy(module).eval(), inputs, dynamic_shapes=shapes and (shapes,))
            for name, module in methods.items()
        }
        edge = exir.to_edge(programs, compile_config=UNCHECKED)
        program = edge.to_executorch(exir.ExecutorchBackendConfig(**config))
        (tmp_path / "model.pte").write_bytes(program.buffer)
        program.write_tensor_data_to_file(tmp_path)
        return tmp_path / "model.pte", [*tmp_path.glob("*.ptd")]

    return write


@pytest.fixture
def check(write):
    def check(module, calls, shapes=None, tolerance=1e-5, **config):
        files = write(module, calls[0], shapes, **config)
        for passes in True, False:
            model, reference = tenon.load(*files, passes=passes), copy.deepcopy(module).eval()
            for inputs in calls:
                [found] = model.run(*inputs)
                np.testing.assert_allclose(found, reference(*inputs), tolerance, tolerance)

    return check


VIEWS = {
    "patches": lambda self, x: self.conv(x).flatten(2).transpose(1, 2) + 1,
    "shuffle": lambda self, x: (
        self.conv(x).reshape(2, 2, 2, 4, 4).transpose(1, 2).reshape(2, -1) * 2
    ),
    "input": lambda self, x: x.flatten(2).sum(1),
    "same shape": lambda self, x: self.conv(x).view(2, 4, 4, 4).cumsum(1),
    "weight": lambda self, x: self.conv.weight.flatten(2).sum(1) + self.conv(x).mean(),
    "branches": lambda self, x: torch.cond(
        x.sum() > 0, lambda y: y.flatten(2) * 2, lambda y: y.flatten(2) - 1, (x.sin(),)
    ),
}
CONFIGS = {
    "usual": {},
    "external": {"external_constants": True},
    "unplanned": {"memory_planning_pass": MemoryPlanningPass(alloc_graph_input=False)},
}


@pytest.mark.parametrize(
    ("view", "config"),
    [*((view, "usual") for view in VIEWS), ("patches", "external"), ("input", "unplanned")],
)
def test_a_view_of_a_channels_last_tensor_is_a_logical_reshape(check, view, config):
    module = Function(VIEWS[view], conv=nn.Conv2d(3, 4, 2, 2).to(memory_format=torch.channels_last))
    check(
        module, [(last(torch.randn(2, 3, 8, 8) + shift),) for shift in (1, -1)], **CONFIGS[config]
    )


def test_so_is_a_dynamic_one(check):
    module = Function(lambda _, x: x.sin().flatten(2).cumsum(2))
    calls = [(last(torch.randn(2, 3, height, 4)),) for height in (5, 9, 2)]
    check(module, calls, ({2: Dim("height", min=2, max=9)},))


def test_so_is_one_of_a_buffer(check):
    def forward(self, x):
        before = self.total.flatten(2) * 2
        return before + self.total.add_(x).flatten(2)

    module = Function(forward, total=last(torch.randn(2, 3, 2, 2)))
    check(module, [(last(torch.randn(2, 3, 2, 2)),)] * 3, passes=[KEEP_FIRST_VALUES])


def test_constants_with_the_same_bytes_are_told_apart_or_refused(check, write):
    first = last(torch.randn(2, 3, 2, 2))
    twins = {"a": first, "b": first.permute(0, 2, 3, 1).clone()}
    x = (torch.randn(1),)
    check(Function(lambda self, x: (self.a + x).sum(1).sum() * self.b, **twins), [x])
    unclear = Function(lambda self, x: (self.a + x).sum() * self.b.view(-1), **twins)
    with pytest.raises(tenon.KernelError, match="remove_view_copy=False"):
        tenon.load(*write(unclear, x))
    check(unclear, [x], remove_view_copy=False)


def test_an_unplanned_buffer_and_its_view_are_one(check):
    def forward(self, x):
        before = self.total.view(2, 2) * 2
        return before + self.total.add_(x).view(2, 2)

    planning = MemoryPlanningPass(alloc_mutable_buffers=False)
    config = {"emit_mutable_buffer_names": True, "memory_planning_pass": planning}
    module = Function(forward, total=torch.randn(4))
    check(module, [(torch.randn(4),)] * 3, passes=[KEEP_FIRST_VALUES], **config)


def test_a_plan_need_not_be_aligned(check):
    def forward(self, flags, x):
        return torch.where(flags, x.double() * self.gain, x.half().view(3, 1).sum(1)) + self.bits

    module = Function(forward, bits=torch.tensor([1, 2, 3], dtype=torch.int8), gain=torch.randn(3))
    config = {
        "memory_planning_pass": MemoryPlanningPass(alignment=1),
        "constant_tensor_alignment": 1,
    }
    check(module, [(torch.tensor([True, False, True]), torch.randn(3))], **config)


def counter(first, step):
    return Function(
        lambda self, x: self.total.add_(x * step) + self.odd.add_(1).sum(),
        odd=torch.zeros(3, dtype=torch.int8),
        total=torch.full((2,), first),
    )


@pytest.mark.parametrize("alignment", [1, 16])
def test_buffers_are_shared_only_when_the_caller_says(write, alignment):
    planning = MemoryPlanningPass(share_mutable_buffers=True, alignment=alignment)
    x = torch.ones(2)
    methods = {"forward": counter(5.0, 1), "other": counter(7.0, 10)}
    files = write(methods, (x,), passes=[KEEP_FIRST_VALUES], memory_planning_pass=planning)
    for passes in True, False:
        for share, wanted in (True, [9, 22, 26]), (False, [9, 20, 13]):
            model = tenon.load(*files, passes=passes, share_buffers=share)
            assert [model.run(x, method=name)[0][0] for name in [*methods, "forward"]] == wanted
    model = tenon.load(*files)
    model.run(x)
    with pytest.raises(tenon.KernelError, match="share_buffers=True"):
        model.run(x, method="other")


def test_convolution_keeps_zeros_counts_and_distant_outputs(check):
    conv = nn.Conv2d(16, 16, 3, padding=1, bias=False)
    conv.weight.fill_(1)
    mask = (torch.rand(1, 16, 32, 32) < 0.1).float()
    mask[:, :, 8:24, 8:24] = 0
    spiked = mask.clone()
    spiked[:, :, 9:23, 9:23] = 0
    spiked[0, 0, 16, 16] = 2.0**40
    check(conv, [(mask,), (spiked,)], tolerance=0)


def test_winograd_is_there_for_the_asking(write):
    conv, x = nn.Conv2d(16, 16, 3, padding=1), torch.randn(1, 16, 32, 32)
    files = write(conv, (x,))
    [exact], [loose] = (tenon.load(*files, precision=name).run(x) for name in ("exact", "winograd"))
    assert 0 < abs(exact - loose).max() < 1e-4


@pytest.mark.parametrize("fill", [-torch.inf, -1e9, -3.0])
def test_a_mask_replaces_whatever_the_score_was(check, fill):
    def forward(_, q, k, v, hidden):
        return (q @ k.mT / 2).masked_fill(hidden, fill).softmax(-1) @ v

    q, k, v = torch.randn(3, 2, 2, 6, 4)
    k[:, :, 5], k[:, :, 4, 0] = torch.nan, torch.inf
    check(Function(forward), [(q, k, v, torch.arange(6) > 3)])


def test_an_added_mask_hides_no_nan(check):
    q, k, v = torch.randn(3, 1, 2, 60, 4)
    v[0, 0, -1, 0] = k[0, 1, -1, 0] = torch.nan
    mask = torch.full((60, 60), -torch.inf).triu(1)
    check(Function(lambda _, q, k, v: (q @ k.mT + mask).softmax(-1) @ v), [(q, k, v)])


def test_a_bound_is_not_taken_for_a_size(check):
    def forward(self, x):
        swapped = self.linear(x).reshape(2, 8, -1).permute(1, 0, 2)
        return swapped.contiguous().view(-1, 8) * self.gain

    module = Function(forward, linear=nn.Linear(8, 8), gain=torch.randn(8))
    calls = [(torch.randn(2, length, 8),) for length in (3, 8, 5)]
    check(module, calls, ({1: Dim.DYNAMIC(min=2, max=8)},))


def test_complex_rotary_embeddings_and_fourier_layers(check):
    def forward(self, x):
        turns = torch.polar(torch.ones_like(self.angles), self.angles)
        x = torch.view_as_real(torch.view_as_complex(x.reshape(2, 6, 4, 2)) * turns).flatten(2)
        modes = torch.einsum("bix,iox->box", torch.fft.fft(x), torch.view_as_complex(self.mix))
        return functional.gelu(torch.fft.ifft(modes.conj() * torch.exp(-modes / 9)).real)

    module = Function(forward, angles=torch.randn(6, 4), mix=torch.randn(6, 3, 8, 2) / 4)
    check(module, [(torch.randn(2, 6, 8),)], tolerance=1e-4)


def test_a_loaded_model_outlives_its_file(write):
    def module():
        return nn.Sequential(nn.Embedding(5000, 32), nn.Linear(32, 4), nn.GELU("tanh"))

    first, rows = module(), torch.tensor([0, 4999])
    for config in {}, {"external_constants": True}:
        files = write(first, (rows,), **config)
        models = [tenon.load(*files, passes=passes) for passes in (True, False)]
        np.testing.assert_allclose(tenon.load(*files, mmap=True).run(rows)[0], first(rows), 0, 1e-5)
        for path in files[0], *files[1]:
            path.write_bytes(b"")
        for model in models:
            assert model.methods == ["forward"]
            np.testing.assert_allclose(model.run(rows)[0], first(rows), 0, 1e-5)
        write(module(), (rows,), **config)
        np.testing.assert_allclose(models[0].run(rows)[0], first(rows), 0, 1e-5)


def branches(self, x):
    y = self.conv(x).relu()
    return torch.cond(y.sum() > 30, lambda y: self.other(y).relu(), lambda y: y * 2 + 1, (y,)) - y


def mapped(self, x):
    def row(y):
        return torch.cond(y.sum() > 0, lambda y: self.fc(y).relu(), lambda y: -y, (y,))

    return torch._higher_order_ops.map(lambda y: torch._higher_order_ops.map(row, y), x[0]) + 1


def scanned(self, x):
    def step(hidden, y):
        hidden = (self.fc(hidden) + y).tanh()
        return hidden, hidden * 2

    hidden, rows = torch._higher_order_ops.scan(step, x[0, 0].clone(), x[0])
    return rows + hidden


def selected(self, x):
    y = self.fc(x).relu()
    return self.fc(y.reshape(-1, 4)[x.reshape(-1, 4)[:, 0] > 0]).relu()


@pytest.mark.parametrize("function", [branches, mapped, scanned, selected])
def test_control_flow_and_data_dependent_shapes_are_optimised(function, check, tmp_path):
    layers = {name: nn.Conv2d(3, 3, 3, padding=1) for name in ("conv", "other")}
    module = Function(function, fc=nn.Linear(4, 4), **layers)
    check(module, [(torch.randn(1, 3, 4, 4) * scale,) for scale in (1, 30, -1)], tolerance=1e-4)
    command = [Path(os.environ["TENON_LIBRARY"]).with_name("tenon"), "inspect", "--graph"]
    listing = subprocess.check_output([*command, tmp_path / "model.pte"], text=True)
    steps = listing.partition("after the passes")[2]
    assert "tenon::" in steps
    assert not re.search("aten::(relu|tanh|addmm|convolution)", steps)
