"""Prints docs/operators.md from the registry, which holds what ops.yaml declares."""

from itertools import groupby

import tenon

COLUMNS = {
    "bool": "bool",
    "uint8": "u8",
    "int8": "i8",
    "int16": "i16",
    "int32": "i32",
    "int64": "i64",
    "float16": "f16",
    "bfloat16": "bf16",
    "float32": "f32",
    "float64": "f64",
    "complex64": "c64",
    "complex128": "c128",
}

INTRODUCTION = """\
# Operators

`make docs` writes this page from `ops.yaml`. `tenon ops PATTERN` prints whole schemas.

Tenon has {count} operators. A mark means that there is a kernel for that dtype of the key argument,
which is the one that selects the kernel. The other arguments follow PyTorch's rules. The `tenon`
namespace holds the fused operators that the interpreter's passes call, and `llama` those of
ExecuTorch's [language models](attention.md)."""


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def operator_row(name: str) -> str:
    operator = tenon.operator(name)
    marks = ("x" if operator.key and dtype in operator.dtypes else "" for dtype in COLUMNS)
    return row(f"`{name.partition('::')[2]}`", operator.key or "none", *marks)


def page() -> str:
    names = sorted(tenon.ops(), key=lambda name: name.replace("::_", "::"))
    lines = [INTRODUCTION.format(count=len(names))]
    for namespace, members in groupby(names, lambda name: name.partition("::")[0]):
        lines += ["", f"## {namespace}", "", row("operator", "key", *COLUMNS.values())]
        lines += [row("---", "---", *[":-:"] * len(COLUMNS)), *map(operator_row, members)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
