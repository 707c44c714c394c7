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
