"""Each of numba's private names that tfw2v/jit.py uses. If one fails, numba has changed."""

import numba
import numpy as np
import pytest

from tfw2v import jit


def test_compiled_loops_count_no_references():
    def allocate():
        return np.zeros(3).sum()

    assert numba.njit(allocate)() == 0
    with pytest.raises(numba.NumbaError):  # an array would need its count
        numba.njit(**jit.NO_REFERENCE_COUNTS)(allocate)()


def test_the_target_cpu_is_named():
    name, features = jit.target_cpu()
    assert name.replace("-", "").isalnum()
    assert all(feature[0] in "+-" for feature in filter(None, features.split(",")))


def test_the_helpers_for_emitting_code_are_there():
    used = "alloca_once_value", "for_range", "for_range_slice", "get_or_insert_function"
    used += "intp_t", "true_bit", "unpack_tuple"
    assert [name for name in used if not hasattr(jit.cgutils, name)] == []


def test_a_loop_is_a_dispatcher_that_says_where_its_cache_is():
    loop = jit.entry_point(lambda: 1)
    assert isinstance(loop, jit.Dispatcher)
    assert hasattr(loop.stats, "cache_path")


def test_a_helper_is_compiled_only_into_its_caller(monkeypatch):
    linked = []
    finalize = jit._LinkOnlyLibrary._finalize_final_module
    monkeypatch.setattr(
        jit._LinkOnlyLibrary, "_finalize_final_module", lambda self: linked.append(finalize(self))
    )
    double = jit.compiled(lambda x: 2 * x)
    assert numba.njit(lambda x: double(x) + 1)(3) == 7
    assert len(linked) == 1
