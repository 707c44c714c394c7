"""Exports models that are not in the cache yet. Each gets a directory:

model.pte            the plain program
xnnpack.pte          the same, delegated to XNNPACK
callN/inM.npy        the inputs of successive calls, as `tenon run` takes them
callN/outM.npy       PyTorch's answers
tolerance            for the largest error over the largest value
"""

import argparse
import copy
from pathlib import Path

import numpy as np
import torch

from . import catalogue
from .subject import Subject


def to_program(subject: Subject, delegated: bool = False) -> bytes:
    """The contents of a .pte file."""
    import executorch.kernels.quantized  # noqa: F401 (it registers the quantized out variants)
    from executorch import exir
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner

    graph = torch.export.export(
        subject.module, subject.calls[0], dynamic_shapes=subject.dynamic_shapes
    )
    config = exir.EdgeCompileConfig(_check_ir_validity=False)
    if delegated:
        partitioners = [XnnpackPartitioner()]
        edge = exir.to_edge_transform_and_lower(graph, None, partitioners, compile_config=config)
    else:
        edge = exir.to_edge(graph, compile_config=config)
    return bytes(edge.to_executorch().buffer)


def write_whole(path: Path, contents: bytes) -> None:
    """An interrupted export must not look finished."""
    partial = path.with_suffix(".partial")
    partial.write_bytes(contents)
    partial.replace(path)


@torch.no_grad()
def write_calls(subject: Subject, directory: Path) -> None:
    module = copy.deepcopy(subject.original or subject.module)  # calls may change its buffers
    for number, inputs in enumerate(subject.calls):
        folder = directory / f"call{number}"
        folder.mkdir(parents=True, exist_ok=True)
        outputs = torch.utils._pytree.tree_leaves(module(*inputs))
        for prefix, tensors in ("in", inputs), ("out", outputs):
            for index, tensor in enumerate(tensors):
                np.save(folder / f"{prefix}{index}.npy", tensor.contiguous().numpy())


def export(name: str, delegated: bool = False) -> None:
    path = catalogue.program_path(name, delegated)
    if path.exists():
        return
    print(f"Exporting {path}", flush=True)
    subject = catalogue.build(name)
    write_calls(subject, path.parent)
    path.with_name("tolerance").write_text(f"{subject.tolerance}\n")
    write_whole(path, to_program(subject, delegated))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", metavar="MODEL", help="a glob; by default, all")
    for each in catalogue.select(parser.parse_args().patterns, list(catalogue.HOMES)):
        export(each)
        export(each, delegated=True)
