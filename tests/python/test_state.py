"""Saving and restoring a model's mutable buffers."""

import gc

import numpy as np
import pytest

import tenon

COUNTER = "tests/interpreter/programs/counter.pte"  # adds to [1, 2, 3], and says what it held
SHARED = "tests/interpreter/programs/shared.pte"


def run(model, fill, method="forward"):
    return model.run(np.full(3, fill, np.float32), method=method)[0].tolist()


@pytest.mark.parametrize("passes", [False, True])
def test_a_state_is_restored_any_number_of_times(passes):
    model = tenon.load(COUNTER, passes=passes)
    first = model.save_state()
    run(model, 10)
    second = model.save_state()
    for _ in range(2):
        model.restore_state(first)
        assert run(model, 5) == [1, 2, 3]
        model.restore_state(second)
        assert run(model, 5) == [11, 12, 13]


def test_a_state_outlives_its_model_and_suits_a_clone():
    model = tenon.load(COUNTER)
    run(model, 10)
    state, clone = model.save_state(), model.clone()
    del model
    gc.collect()
    clone.restore_state(state)
    assert run(clone, 0) == [11, 12, 13]


@pytest.mark.parametrize(("share", "peeked"), [(True, [20, 30, 40]), (False, [10, 20, 30])])
def test_methods_that_ran_only_after_the_saving_are_restored_too(share, peeked):
    model = tenon.load(SHARED, share_buffers=share)
    run(model, 1)
    state = model.save_state()
    run(model, 100)
    run(model, 7, "rescale")
    run(model, 0, "peek")
    model.restore_state(state)
    assert run(model, 0, "peek") == peeked
    assert run(model, 1, "rescale") == [10]
    assert run(model, 0) == [4, 6, 8]


def test_a_state_from_elsewhere_is_refused_and_changes_nothing():
    model = tenon.load(COUNTER)
    run(model, 10)
    for state in tenon.load(COUNTER).save_state(), b"":
        with pytest.raises(tenon.KernelError, match="this model or a clone"):
            model.restore_state(state)
    assert run(model, 0) == [11, 12, 13]
