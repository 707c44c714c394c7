"""Tenon's operators and ExecuTorch programs, on NumPy arrays and torch tensors.

    tenon.call("aten::add.out", a, b, alpha=2)
    tenon.load("model.pte").run(image)

Everything but load_plugin() may be used from any thread, and releases the GIL while it computes.
"""

from .context import KernelError, get_num_threads, isas, manual_seed, set_isa, set_num_threads
from .generation import ContextFullError, generate
from .library import lib
from .operators import Operator, OutSpec, Plan, call, infer, load_plugin, operator, ops
from .program import Model, Port, State, load

__version__: str = lib.tn_version().decode()

__all__ = [
    "ContextFullError",
    "KernelError",
    "Model",
    "Operator",
    "OutSpec",
    "Plan",
    "Port",
    "State",
    "call",
    "generate",
    "get_num_threads",
    "infer",
    "isas",
    "load",
    "load_plugin",
    "manual_seed",
    "operator",
    "ops",
    "set_isa",
    "set_num_threads",
]
