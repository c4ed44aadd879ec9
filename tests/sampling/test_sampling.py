import heapq

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfw2v.model.huffman import HuffmanTree
from tfw2v.options import ModelOptions
from tfw2v.sampling.distributions import alias_table, keep_probabilities, negative_probabilities
from tfw2v.sampling.draws import CandidateSampler
from tfw2v.sampling.recycling import Recycler

COUNTS = np.array([500, 200, 100, 40, 9, 5, 1])
count_lists = st.lists(st.integers(1, 20) | st.integers(1, 10**9), min_size=1, max_size=40)


@pytest.mark.parametrize(("share", "kept"), [(0.0026, 1.0), (0.00746, 0.5), (1.0, 0.033)])
def test_keep_probability(share, kept):
    counts = np.array([share * 1e6, (1 - share) * 1e6])
    assert keep_probabilities(counts, 1e-3)[0] == pytest.approx(kept, abs=5e-4)


@given(count_lists, st.integers(0, 30))
def test_alias_table_is_exact(counts, zeros):
    wanted = np.array(counts + [0] * zeros) / sum(counts)
    own, alias = alias_table(wanted)
    got = own + np.bincount(alias, 1 - own, len(own))
    np.testing.assert_allclose(got / len(own), wanted, atol=1e-9)


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({}, COUNTS**0.75),
        ({"exponent": -0.5}, COUNTS**-0.5),
        ({"sampler": "uniform"}, np.ones(7)),
    ],
)
def test_draws_follow_the_distribution(options, weights):
    sampler = CandidateSampler(negative_probabilities(COUNTS, ModelOptions(**options)))
    drawn = np.bincount(sampler.fill(np.empty(400_000, np.int32), np.random.default_rng(0)))
    np.testing.assert_allclose(drawn / 400_000, weights / weights.sum(), atol=0.003)


def test_log_uniform_is_tensorflows():
    expected = tf.random.log_uniform_candidate_sampler([list(range(7))], 7, 1, False, 7)
    ours = negative_probabilities(COUNTS, ModelOptions(sampler="log-uniform"))
    np.testing.assert_allclose(ours, expected.true_expected_count[0], rtol=1e-5)


def codes(tree):
    return ["".join(str(turn & 1) for turn in path[path >= 0][::-1]) for path in tree.paths]


def test_heavier_child_has_code_one():
    assert codes(HuffmanTree.from_counts(np.array([10, 3, 2, 2]))) == ["1", "00", "011", "010"]


@given(count_lists)
def test_tree_is_as_short_as_a_heap_makes_it(counts):
    heap, shortest = sorted(counts), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        shortest += merged
        heapq.heappush(heap, merged)
    tree = HuffmanTree.from_counts(np.array(counts))
    HuffmanTree.checked(tree.children, len(counts))
    assert np.dot(counts, list(map(len, codes(tree)))) == shortest


@given(count_lists, st.integers(0, 9), st.randoms())
def test_extended_tree_keeps_old_paths(counts, added, random):
    old, size = HuffmanTree.from_counts(np.array(counts)), len(counts) + added
    new_ids = np.array(random.sample(range(size), len(counts)))
    new, nodes = old.extended(new_ids, np.arange(size) + 1)
    HuffmanTree.checked(new.children, size)
    for path, new_path in zip(old.paths, new.paths[new_ids], strict=True):
        turns = path[path >= 0]
        assert (2 * nodes[turns >> 1] + turns % 2).tolist() == new_path[: len(turns)].tolist()


def test_memory_is_used_again_only_once_no_view_of_it_is_left():
    recycler = Recycler()
    view = recycler.integers(64).reshape(8, 8)[1:]
    start = view.ctypes.data - 32
    other = recycler.integers(64)
    assert not np.shares_memory(view, other)
    del view
    assert recycler.integers(60).ctypes.data == start
