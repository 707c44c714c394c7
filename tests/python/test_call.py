"""tenon.call: how arguments go in and results come out. Values are the conformance suite's job."""

import ctypes
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import tenon
from tenon import call


def test_arguments_go_by_position_or_by_name_with_defaults():
    a, b, out = np.float32([1, 2]), np.float32([10, 20]), np.empty(2, np.float32)
    assert call("aten::add.out", self=a, other=b, alpha=2, out=out) is out
    assert out.tolist() == [21, 42]
    assert call("aten::add.out", a, b).tolist() == [11, 22]


@pytest.mark.parametrize(
    ("args", "kwargs", "cause"),
    [
        ((), {}, "other is missing"),
        ((1, 2), {}, "at most 2 positional"),
        ((1,), {"other": 1}, "other is given twice"),
        ((1,), {"beta": 1}, "beta is not an argument"),
        (("one",), {}, "other: expected a tensor, found str"),
        ((None,), {}, "other"),
        ((2**64,), {}, "other"),
        ((1,), {"alpha": 1j}, "alpha: expected a real number"),
        ((np.zeros(2, np.uint16),), {}, "found uint16"),
        ((np.zeros((1,) * 17),), {}, "at most 16 dimensions"),
        ((torch.zeros(2, device="meta"),), {}, "on the CPU"),
        ((torch.zeros(2).to_sparse(),), {}, "strided tensor"),
        ((np.zeros(3),), {}, r"\[3\]"),
        ((1,), {"out": 0.0}, "out: expected a tensor"),
        ((1,), {"out": np.empty(3)}, "out"),
        ((1,), {"out": torch.empty(3, dtype=torch.float64)}, "out"),
        ((1,), {"out": np.frombuffer(bytes(16))}, "read-only"),
        ((1,), {"out": np.empty(2, ">f8")}, "byte order"),
        ((1,), {"out": torch.empty(2, dtype=torch.complex128).conj()}, "conjugation"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_no_trace(args, kwargs, cause):
    with pytest.raises(tenon.KernelError, match=f"aten::add.out.*{cause}"):
        call("aten::add.out", np.ones(2), *args, **kwargs)
    assert call("aten::add.out", np.ones(2), 1).tolist() == [2, 2]


def test_an_unknown_name_suggests_a_known_one():
    with pytest.raises(tenon.KernelError, match=r"aten::tanh\.out"):
        call("aten::tahn.out", np.ones(2))


@pytest.mark.parametrize("number", [True, 3, 0.5, np.float64(0.5), np.int32(3)])
@pytest.mark.parametrize("dtype", [torch.bool, torch.int8, torch.bfloat16])
def test_a_number_for_a_tensor_promotes_weakly(dtype, number):
    tensor = torch.ones(3, dtype=dtype)
    torch.testing.assert_close(call("aten::mul.out", tensor, number), tensor * number)


def awkward_arrays():
    base = np.arange(24, dtype=np.float32).reshape(4, 6)
    yield from (base.T, base[::-1, ::-2], np.broadcast_to(base[0], (3, 6)), base.astype(">f4"))
    yield np.frombuffer(b"\0" + base.tobytes(), np.float32, offset=1)
    yield np.array([(1, 2.5), (3, 4.5)], "i1,f4")["f1"]
    yield base[:0]


@pytest.mark.parametrize("array", list(awkward_arrays()))
def test_numpy_inputs_may_have_any_layout(array):
    np.testing.assert_array_equal(call("aten::neg.out", array), -array)


def test_outs_are_written_in_place_through_their_strides():
    whole = np.zeros(6, np.int64)
    call("aten::neg.out", np.arange(3), out=whole[::-2])
    assert whole.tolist() == [0, -2, 0, -1, 0, 0]


def test_pending_conjugation_and_negation_are_applied():
    numbers = torch.tensor([1 + 2j, 3 - 4j])
    assert call("aten::clone.out", numbers.conj()).tolist() == [1 - 2j, 3 + 4j]
    assert call("aten::clone.out", numbers.conj().imag).tolist() == [-2, 4]


def test_an_empty_torch_out_is_resized_and_keeps_its_dtype():
    out = torch.empty(0, dtype=torch.float64)
    assert call("aten::add.out", torch.ones(2, 3), 1, out=out) is out
    torch.testing.assert_close(out, torch.full((2, 3), 2.0, dtype=torch.float64))


def test_results_are_outs_lists_in_place_arguments_or_values():
    matrix = torch.tensor([[1.0, 5.0], [7.0, 2.0]])
    values, indices = call("aten::max.dim_max", matrix, 1)
    assert (values.tolist(), indices.tolist()) == ([5, 7], [1, 0])
    assert [row.tolist() for row in call("aten::unbind_copy.int_out", matrix)] == matrix.tolist()
    assert call("aten::nonzero.out", matrix > 4).tolist() == [[0, 1], [1, 0]]
    assert call("aten::sym_numel", matrix) == 4
    assert call("aten::copy_", matrix, torch.zeros(2)) is matrix
    assert not matrix.any()


def test_arguments_are_converted_as_loosely_as_torch_does():
    image = torch.randn(1, 2, 4, 4)
    expected = torch.nn.functional.avg_pool2d(image, 2)
    for kernel in (2, (2, 2), torch.Size([2, 2]), np.array([2, 2])):
        torch.testing.assert_close(
            call("aten::avg_pool2d.out", image, kernel, ceil_mode=0), expected
        )
    for dtype in (torch.float64, np.float64, "float64"):
        assert call("aten::sum.IntList_out", image, None, dtype=dtype).dtype == torch.float64
    assert call("aten::add.Scalar_out", np.ones(1), torch.tensor(2)).tolist() == [3]


@pytest.mark.parametrize("make", [torch.ones, np.ones])
def test_an_allocated_out_has_the_layout_asked_for(make):
    out = call("aten::clone.out", make((2, 3, 4, 5)), memory_format=torch.channels_last)
    assert torch.as_tensor(out).is_contiguous(memory_format=torch.channels_last)


def test_infer_describes_outs():
    plan = tenon.infer("aten::topk.values", np.zeros((3, 9), np.float16), 2)
    assert plan.outs == [("float16", (3, 2), None), ("int64", (3, 2), None)]


def test_a_seed_repeats_random_numbers():
    def draw(seed):
        tenon.manual_seed(seed)
        return call("aten::rand.out", [8]).tolist()

    assert draw(1) == draw(1) != draw(2)


def test_settings_are_checked_and_followed():
    with pytest.raises(tenon.KernelError, match="baseline"):
        tenon.set_isa("mmx")
    with pytest.raises(tenon.KernelError, match="positive"):
        tenon.set_num_threads(0)
    tenon.set_isa("baseline")
    assert tenon.context.current().struct.isa == 0
    tenon.set_isa(None)
    tenon.set_num_threads(3)
    assert tenon.get_num_threads() == 3


def test_threads_call_fail_and_change_the_pool_at_once():
    def work(number):
        tenon.set_num_threads(1 + number % 4)
        with pytest.raises(tenon.KernelError, match=rf"\[{number}\]"):
            call("aten::add.out", np.ones(number), np.ones(1000))
        return call("aten::mul.out", np.ones(200_000), number).mean()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(2, 42))) == list(range(2, 42))


def test_torch_is_not_imported():
    script = (
        "import sys, tenon; tenon.call('aten::ones.out', [2]); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_mirrored_structs_have_the_sizes_and_offsets_of_the_headers():
    library = tenon.library
    claims = [f"TN_ABI_VERSION == {library.ABI_VERSION}", f"TN_ISA_COUNT == {library.ISA_COUNT}"]
    for name, struct in vars(library).items():
        if name.startswith("Tn") and name not in ("TnList", "TnPayload"):
            claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
            for field, _ in struct._fields_:
                member = (
                    f"shape.{field}"
                    if name == "TnOutSpec" and field in ("rank", "sizes")
                    else field
                )
                offset = getattr(struct, field).offset
                claims.append(f"offsetof({name}, {member.replace('payload', 'real')}) == {offset}")
    source = '#include "tenon/program.h"\n'
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    subprocess.run(
        ["cc", "-Iinclude", "-fsyntax-only", "-xc", "-"], input=source.encode(), check=True
    )


def test_no_thread_can_find_a_function_before_it_has_its_prototype():
    class Watched(tenon.library.Library):
        def __setattr__(self, name, value):
            assert not name.startswith("tn_") or value.restype is ctypes.c_char_p
            super().__setattr__(name, value)

    library = Watched(tenon.library.library_path())
    assert library.tn_version().decode() == tenon.__version__
    assert "tn_version" in vars(library)
