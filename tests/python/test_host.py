"""Living in a process: random seeds, forks, signals and cancelling."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch
from executorch import exir

import tenon


class Noise(torch.nn.Module):
    def forward(self, x):
        return x + torch.rand_like(x)


class Slow(torch.nn.Module):
    """Takes over a minute at its largest size, and counts the runs that reach their end."""

    def __init__(self):
        super().__init__()
        self.register_buffer("runs", torch.zeros(1))

    def forward(self, identity):
        power = identity
        for _ in range(200):
            power = power @ identity
        return self.runs.add_(power[0, 0]) + 0


def write(path, module, inputs, shapes=None):
    program = torch.export.export(module, inputs, dynamic_shapes=shapes)
    config = exir.EdgeCompileConfig(_check_ir_validity=False)
    path.write_bytes(exir.to_edge(program, compile_config=config).to_executorch().buffer)
    return path


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    return write(tmp_path_factory.mktemp("noise") / "noise.pte", Noise(), (torch.zeros(4),))


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    shapes = (dict.fromkeys((0, 1), torch.export.Dim("side", min=2, max=4096)),)
    inputs = (torch.eye(4),)
    return write(tmp_path_factory.mktemp("slow") / "slow.pte", Slow(), inputs, shapes)


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout


def script(text, *arguments):
    return output_of(sys.executable, "-c", f"import numpy as np, sys, tenon\n{text}", *arguments)


def test_a_models_random_numbers_are_new_in_each_process_unless_seeded(noise):
    draw = "print(tenon.load(sys.argv[1]).run(np.zeros(4, 'f')))"
    assert script(draw, noise) != script(draw, noise)
    command = os.environ["TENON_LIBRARY"].replace("libtenon.so", "tenon"), "run", noise
    lines = [
        output_of(*command, *seed).splitlines()[0] for seed in [[]] * 2 + [["--seed", "0"]] * 2
    ]
    assert len(set(lines)) == 3 and lines[2] == lines[3]

    model, zeros, draws = tenon.load(noise), np.zeros(4, np.float32), []
    for _ in range(2):
        tenon.manual_seed(7)
        draws += [tuple(model.run(zeros)[0]), tuple(model.run(zeros)[0])]
    assert draws[:2] == draws[2:] and draws[0] != draws[1]


FORKS = """
import os, signal, threading
model, inputs = tenon.load(sys.argv[1]), (np.eye(200, dtype="f"),)
def run_for_ever():
    while True:
        model.run(*inputs)
threading.Thread(target=run_for_ever, daemon=True).start()
for _ in range(5):
    model.run(*inputs)
    if not os.fork():
        signal.alarm(60)
        before = model.run(*inputs)[0]
        drawn = tenon.call("aten::rand.out", [1], out=np.ones(1))
        print((model.run(*inputs)[0] - before).sum(), drawn, flush=True)
        os._exit(0)
    os.wait()
"""


def test_a_child_can_run_a_model_that_another_thread_was_running(slow):
    totals, draws = zip(*(line.split() for line in script(FORKS, slow).splitlines()), strict=True)
    assert [float(total) for total in totals] == [1] * 5 and len(set(draws)) == 5


INTERRUPTS = """
import signal
model, small, large = tenon.load(sys.argv[1]), np.eye(2, dtype="f"), np.eye(4096, dtype="f")
signal.signal(signal.SIGALRM, signal.default_int_handler)
model.run(small)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    model.run(large)
except KeyboardInterrupt:
    print(model.run(small)[0].sum())
"""


def test_a_signal_interrupts_a_run(slow):
    assert float(script(INTERRUPTS, slow)) == 2


def test_another_thread_can_cancel_a_run(slow):
    model, ended = tenon.load(slow), threading.Event()

    def cancel():
        while not ended.wait(0.01):
            model.cancel()

    thread = threading.Thread(target=cancel)
    thread.start()
    try:
        with pytest.raises(tenon.KernelError, match="cancelled"):
            model.run(np.eye(4096, dtype=np.float32))
    finally:
        ended.set()
        thread.join()
    assert model.run(np.eye(2, dtype=np.float32))[0] == 1
