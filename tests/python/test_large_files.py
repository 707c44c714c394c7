"""Weights of over 4 GB: a small export is stretched by a hole, which takes no room on disk."""

import struct

import numpy as np
import pytest
import torch
from executorch import exir

import tenon

ROWS, WIDTH = 1237, 1024
HOLE = 2**32
HOLE_ROWS = HOLE // (4 * WIDTH)


def stretch(path, table):
    """Puts HOLE bytes of zero rows before `table`, and so moves the weights that follow it."""
    contents, data = path.read_bytes(), table.tobytes()
    start = contents.find(data) if data in contents else len(contents)
    head, tail = contents[:start], contents[start:]
    head = head.replace(
        struct.pack("<ii", ROWS, WIDTH), struct.pack("<ii", ROWS + HOLE_ROWS, WIDTH)
    )
    for size in {len(data), len(tail)} if tail else ():
        head = head.replace(struct.pack("<Q", size), struct.pack("<Q", size + HOLE))
    with path.open("wb") as file:
        file.write(head)
        file.seek(HOLE if tail else 0, 1)
        file.write(tail)


@pytest.mark.parametrize("external", [False, True])
def test_weights_beyond_four_gigabytes_are_found(tmp_path, external):
    torch.manual_seed(0)
    module = torch.nn.Sequential(
        torch.nn.Embedding(ROWS, WIDTH), torch.nn.Linear(WIDTH, 32, bias=False)
    )
    rows = torch.tensor([0, 5, ROWS - 1])
    edge = exir.to_edge(torch.export.export(module.requires_grad_(False), (rows,)))
    program = edge.to_executorch(exir.ExecutorchBackendConfig(external_constants=external))
    (tmp_path / "model.pte").write_bytes(program.buffer)
    program.write_tensor_data_to_file(tmp_path)
    for path in tmp_path.iterdir():
        stretch(path, module[0].weight.numpy())
    assert max(path.stat().st_size for path in tmp_path.iterdir()) > HOLE

    for passes in (False, True):
        model = tenon.load(
            tmp_path / "model.pte", list(tmp_path.glob("*.ptd")), passes=passes, mmap=passes
        )
        np.testing.assert_allclose(model.run(rows + HOLE_ROWS)[0], module(rows), atol=1e-5)
