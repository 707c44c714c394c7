"""The runtimes: the file that each needs, how it is exported, and how it is loaded and run."""

import importlib
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from zoo import catalogue

if TYPE_CHECKING:
    from zoo.subject import Subject

Run = Callable[..., Any]


class Peer:
    title: str
    file_name: str
    modules: tuple[str, ...]
    survives_fork = True  # so that it can be imported once for all its measurements

    def path(self, model: str) -> Path:
        return catalogue.CACHE / model / self.file_name

    def export(self, subject: "Subject", path: Path) -> None:
        raise NotImplementedError

    def prepare(self, path: Path) -> None:
        """Imports what load() needs, so that importing is neither timed nor counted as memory."""
        for module in self.modules:
            importlib.import_module(module)

    def load(self, path: Path, threads: int) -> Run:
        """A function from the inputs, as convert() gives them, to a sequence of outputs."""
        raise NotImplementedError

    def convert(self, array: Any) -> Any:
        return array


class Tenon(Peer):
    file_name = "model.pte"
    modules = ("tenon",)

    def __init__(self, title: str, precision: str) -> None:
        self.title, self.precision = title, precision

    def load(self, path: Path, threads: int) -> Run:
        import tenon

        tenon.set_num_threads(threads)
        return tenon.load(path, precision=self.precision).run


class TenonDelegated(Tenon):
    """Runs the very file that ExecuTorch does."""

    file_name = "xnnpack.pte"

    def export(self, subject: "Subject", path: Path) -> None:
        Xnnpack().export(subject, path)


def quantize_onnx(subject: "Subject", path: Path, input_names: list[str]) -> None:
    """In place, as ONNX Runtime advises for x86-64: uint8 activations, and int8 by channel."""
    from onnxruntime import quantization

    quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
    if subject.quantization == "dynamic":
        products = ["MatMul", "Gemm"]
        quantization.quantize_dynamic(path, path, products, per_channel=True)
        return
    arrays = ([each.numpy() for each in inputs] for inputs in subject.calls)
    feeds = (dict(zip(input_names, each, strict=True)) for each in arrays)
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    uint8 = quantization.QuantType.QUInt8
    quantization.quantize_static(path, path, reader, per_channel=True, activation_type=uint8)


class OnnxRuntime(Peer):
    """Its graph cannot write back a key-value cache, so it is spared that part of decoding."""

    title = "ONNX Runtime"
    file_name = "model.onnx"
    modules = ("onnxruntime",)

    def export(self, subject: "Subject", path: Path) -> None:
        import torch

        options = {"dynamic_shapes": subject.dynamic_shapes, "verbose": False}
        program = torch.onnx.export(subject.original or subject.module, subject.calls[0], **options)
        path.write_bytes(program.model_proto.SerializeToString())
        if subject.quantization:
            quantize_onnx(subject, path, [each.name for each in program.model_proto.graph.input])

    def load(self, path: Path, threads: int) -> Run:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        names = [each.name for each in session.get_inputs()]
        return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))


class OpenVino(OnnxRuntime):
    """It reads the same file. Unless told otherwise, it would compute in bfloat16 where it can."""

    title = "OpenVINO"
    modules = ("openvino",)
    survives_fork = False

    def load(self, path: Path, threads: int) -> Run:
        import openvino

        options = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
        request = openvino.Core().compile_model(path, "CPU", options).create_infer_request()
        return lambda *inputs: request.infer(inputs, True, True).to_tuple()


class TorchPeer(Peer):
    def convert(self, array: Any) -> Any:
        import torch

        return torch.from_numpy(array)


class Xnnpack(TorchPeer):
    title = "ExecuTorch + XNNPACK"
    file_name = "xnnpack.pte"
    modules = ("executorch.extension.pybindings.portable_lib",)
    survives_fork = False  # importing it starts threads

    def export(self, subject: "Subject", path: Path) -> None:
        from zoo.export import to_program

        path.write_bytes(to_program(subject, delegated=True))

    def load(self, path: Path, threads: int) -> Run:
        import torch
        from executorch.extension.pybindings import portable_lib

        torch.set_num_threads(threads)
        portable_lib._unsafe_reset_threadpool(threads)
        module = portable_lib._load_for_executorch(str(path))
        return lambda *inputs: module.forward(inputs)


class Eager(TorchPeer):
    title = "PyTorch eager"
    file_name = "module.pt"

    def export(self, subject: "Subject", path: Path) -> None:
        import torch

        torch.save(subject.module, path)

    def prepare(self, path: Path) -> None:
        import torch

        for name in torch.serialization.get_unsafe_globals_in_checkpoint(path):
            importlib.import_module(name.rpartition(".")[0])

    def load(self, path: Path, threads: int) -> Run:
        import torch

        torch.set_num_threads(threads)
        module = torch.load(path, weights_only=False)  # written by export() above
        run: Run = torch.inference_mode()(lambda *inputs: [module(*inputs)])
        return run


OURS: dict[str, Peer] = {
    "tenon": Tenon("Tenon", "exact"),
    "tenon-delegated": TenonDelegated("Tenon, delegated file", "exact"),
    "tenon-bf16": Tenon("Tenon, bfloat16", "bf16"),
}
RIVALS: dict[str, Peer] = {
    "onnxruntime": OnnxRuntime(),
    "openvino": OpenVino(),
    "xnnpack": Xnnpack(),
    "eager": Eager(),
}
PEERS = OURS | RIVALS


def planned_mb(model: str) -> float:
    """The size of the plain file, and of the tensors that Tenon plans for it."""
    from tenon.library import library_path

    path = OURS["tenon"].path(model)
    command = [str(Path(library_path()).with_name("tenon")), "inspect", str(path)]
    planned = re.findall(r"(\d+) hold tensors", subprocess.check_output(command, text=True))
    return (path.stat().st_size + int(planned[0])) / 2**20
