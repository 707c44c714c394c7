"""tenon.load and Model.run."""

import gc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from executorch import exir

import tenon

DIGITS = Path("examples/digits/digits.pte")
PROGRAMS = Path("tests/interpreter/programs")
RECORDS = np.fromfile(DIGITS.with_name("held_out.bin"), np.uint8).reshape(-1, 65)
LABELS, IMAGES = RECORDS[:, 0], RECORDS[:, 1:].reshape(-1, 1, 8, 8).astype(np.float32)


class Counter(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(2))
        self.scale = torch.nn.Parameter(torch.tensor([1.0, 10.0]), requires_grad=False)

    def forward(self, step):
        self.total.add_(step)
        return self.total * self.scale, step.bfloat16()


@pytest.fixture(scope="module")
def counter_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counter")
    edge = exir.to_edge({"count": torch.export.export(Counter(), (torch.ones(2),))})
    program = edge.to_executorch(exir.ExecutorchBackendConfig(external_constants=True))
    (folder / "counter.pte").write_bytes(program.buffer)
    program.write_tensor_data_to_file(folder)
    return folder / "counter.pte", next(folder.glob("*.ptd"))


@pytest.mark.parametrize("passes", [True, False])
def test_the_bundled_model_reads_as_many_digits_as_pytorch(passes):
    model = tenon.load(DIGITS, passes=passes)
    outputs = [model.run(image)[0] for image in IMAGES]  # none is overwritten by a later run
    assert (np.concatenate(outputs).argmax(1) == LABELS).sum() == 357


def test_inputs_may_be_torch_tensors_or_strided():
    model = tenon.load(str(DIGITS))
    [expected] = model.run(IMAGES[0])
    for image in (torch.tensor(IMAGES[0]), np.asfortranarray(IMAGES[0])):
        np.testing.assert_array_equal(model.run(image)[0], expected)


def test_threads_may_share_a_model():
    model = tenon.load(DIGITS)
    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(model.run, IMAGES))
    np.testing.assert_array_equal(shared, [model.run(image) for image in IMAGES])


def test_failures_say_why_and_leave_the_model_usable(tmp_path):
    with pytest.raises(tenon.KernelError, match=r"absent\.pte"):
        tenon.load(tmp_path / "absent.pte")
    with pytest.raises(tenon.KernelError, match="precision"):
        tenon.load(DIGITS, precision="fp8")
    model = tenon.load(DIGITS)
    for inputs, cause in ((), "input"), ((IMAGES[0].astype(float),), "float64"), (({},), "dict"):
        with pytest.raises(tenon.KernelError, match=cause):
            model.run(*inputs)
    with pytest.raises(tenon.KernelError, match="forward"):
        model.run(IMAGES[0], method="backward")
    assert model.run(IMAGES[0])[0].argmax() == LABELS[0]


def test_state_lasts_until_a_reset_and_a_clone_has_its_own(counter_files):
    def count(model):
        return model.run(np.float32([1, 2]), method="count")[0].tolist()

    model = tenon.load(*counter_files)
    assert model.methods == ["count"]
    assert [count(model), count(model)] == [[1, 20], [2, 40]]
    clone = model.clone()
    model.reset()
    assert count(model) == [1, 20]
    del model
    gc.collect()
    assert count(clone) == [1, 20]


def test_bfloat16_outputs_come_as_float32(counter_files):
    _, rounded = tenon.load(*counter_files).run(np.float32([1.5, 257]), method="count")
    assert (rounded.dtype, rounded.tolist()) == (np.float32, [1.5, 256])


@pytest.mark.parametrize("passes", [True, False])
def test_methods_share_the_buffers_that_were_exported_so(passes):
    model = tenon.load(PROGRAMS / "shared.pte", passes=passes, share_buffers=True)
    zeros = np.zeros(3, np.float32)
    model.run(zeros + 2, method="rescale")
    model.run(zeros + 1)
    assert model.run(zeros, method="peek")[0].tolist() == [40, 60, 80]
    assert model.clone().run(zeros, method="peek")[0].tolist() == [10, 20, 30]
    model.reset()
    assert model.run(zeros, method="peek")[0].tolist() == [10, 20, 30]


def test_limits_can_be_set():
    with pytest.raises(tenon.KernelError, match="memory limit of 100"):
        tenon.load(DIGITS, memory_limit=100)
    with pytest.raises(tenon.KernelError, match="positive"):
        tenon.load(DIGITS, step_limit=-1)
    model = tenon.load(PROGRAMS / "mapped.pte", step_limit=1)
    with pytest.raises(tenon.KernelError, match="step limit"):
        model.run(torch.ones(3, 2), torch.ones(2))


def test_weights_of_another_shape_or_dim_order_are_refused(tmp_path):
    def write(name, kernel, layout):
        model = torch.nn.Conv2d(2, 3, kernel).to(memory_format=layout)
        image = torch.ones(1, 2, 4, 4).to(memory_format=layout)
        config = exir.ExecutorchBackendConfig(external_constants=lambda _: name)
        program = exir.to_edge(torch.export.export(model, (image,))).to_executorch(config)
        (tmp_path / f"{name}.pte").write_bytes(program.buffer)
        program.write_tensor_data_to_file(tmp_path)

    write("wide", (2, 3), torch.contiguous_format)
    write("tall", (3, 2), torch.contiguous_format)
    write("last", (2, 3), torch.channels_last)
    tenon.load(tmp_path / "last.pte", tmp_path / "last.ptd")
    for data, cause in ("tall.ptd", r"holds float32\[3, 2, 3, 2\]"), ("last.ptd", "dim order"):
        with pytest.raises(tenon.KernelError, match=cause):
            tenon.load(tmp_path / "wide.pte", tmp_path / data)


def test_weights_may_be_spread_over_files(tmp_path):
    model, x = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.Linear(3, 2)), torch.ones(1, 2)
    config = exir.ExecutorchBackendConfig(external_constants=lambda node: node.name.split("_")[-1])
    program = exir.to_edge(torch.export.export(model, (x,))).to_executorch(config)
    (tmp_path / "model.pte").write_bytes(program.buffer)
    program.write_tensor_data_to_file(tmp_path)
    loaded = tenon.load(tmp_path / "model.pte", [tmp_path / "bias.ptd", tmp_path / "weight.ptd"])
    np.testing.assert_allclose(loaded.run(x)[0], model(x).detach(), atol=1e-6)
