"""tenon.load_plugin, with a kernel that has no shape function and so sizes its own out."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import tenon

YAML = """
- func: test::count_to.out(Tensor like, int count, *, Tensor(a!) out) -> Tensor(a!)
  kernels:
    - dtypes: int32
      kernel_name: count_to_kernel
"""

KERNEL = """
#include "tenon/kernel.h"
bool count_to_kernel(TnKernelContext *ctx, const TnTensor *like, int64_t count, TnTensor *out) {
    TN_TRY(tn_tensor_resize(ctx, out, TN_INTS(count)));
    for (int i = 0; i < count; i++)
        ((int32_t *)out->data)[i] = i;
    return true;
}
"""

# In a process of its own, since a plugin cannot be unloaded.
CLIENT = """
import numpy, tenon
tenon.load_plugin("plugin.so")
like, given = numpy.int32([0]), numpy.empty(2, numpy.int32)
assert tenon.call("test::count_to.out", like, 3).tolist() == [0, 1, 2]
assert tenon.call("test::count_to.out", like, 2, out=given) is given and given.tolist() == [0, 1]
"""


def test_a_plugins_operator_can_be_called(tmp_path):
    generator = Path(tenon.library.library_path()).resolve().with_name("tenon-gen")
    (tmp_path / "extra.yaml").write_text(YAML)
    (tmp_path / "kernel.c").write_text(KERNEL)
    include = f"-I{Path('include').resolve()}"
    environment = os.environ | {"PYTHONPATH": str(Path(tenon.__file__).resolve().parents[1])}
    for command in (
        [generator, "extra.yaml", "-o", "."],
        ["cc", "-shared", "-fPIC", include, "extra.c", "kernel.c", "-o", "plugin.so"],
        [sys.executable, "-c", CLIENT],
    ):
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)


def test_a_missing_plugin_is_an_error(tmp_path):
    with pytest.raises(tenon.KernelError, match=r"absent\.so"):
        tenon.load_plugin(tmp_path / "absent.so")
