import itertools
import os

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import reference
from tests.support.processes import run_python
from tfw2v.engines.fused import threads
from tfw2v.engines.fused.kernel import Tables
from tfw2v.engines.fused.terms import DEPTH, FEATURES
from tfw2v.engines.fused_engine import FusedEngine
from tfw2v.engines.graph.update import GraphEngine
from tfw2v.engines.rule import Rule
from tfw2v.model.huffman import HuffmanTree
from tfw2v.sampling.blocks import BLOCK, Blocks

PAIRINGS = list(itertools.product([False, True], repeat=2))


def random_case(
    seed, cbow, hierarchical, dim=20, words=30, halo=3, shared=16, spread=0.5, paced=False
):
    random, span = np.random.default_rng(seed), BLOCK + 2 * halo
    windows = random.integers(1, halo + 2, (1, BLOCK))
    windows[0, random.integers(10, 20) :] = 0
    fields = (
        random.integers(words, size=(1, span)),
        np.cumsum(random.random((1, span)) < 0.2, axis=1),
        windows,
        random.integers(words, size=(1, 0 if hierarchical else shared)),
    )
    tree = HuffmanTree.from_counts(random.integers(1, 100, words))
    paths = tree.paths if hierarchical else np.zeros((0, 0), np.int32)
    rule = Rule(cbow, hierarchical, 5.0, paths, random.random(words) < 0.2)
    if seed % 2:
        rule = rule._replace(weight_decay=0.3, backward_weight=0.4)
    tables = random.normal(0, spread, (2, words, dim)).astype(np.float32)
    if paced:
        rule = rule._replace(paces=np.maximum(random.uniform(-0.2, 1, (2, words)), 0).astype("f"))
    return *tables, Blocks(*(field.astype(np.int32) for field in fields)), rule


def run(kind, inputs, outputs, blocks, rule, rate, learn=(True, True)):
    tables = tf.Variable(inputs), tf.Variable(outputs)
    if kind == "fused":
        engine = FusedEngine(tables, rule, threads=1)
    else:
        engine = GraphEngine(tables, rule, group=2, xla=kind == "xla")
    decay = tf.ones(len(blocks.words))
    totals = engine.step(Blocks(*map(tf.constant, blocks)), tf.constant(rate), decay, learn)
    return *(table.numpy() for table in tables), *totals.numpy()


def assert_close(got, wanted, before, kind):
    """Where the fused engine multiplies in bfloat16, allow 2% of the largest change."""
    rounding = 0.02 * np.abs(wanted - before).max() if DEPTH > 1 and kind == "fused" else 0
    np.testing.assert_allclose(got, wanted, rtol=2e-4, atol=1e-4 + rounding)


def assert_matches_reference(kind, case, rate):
    *tables, blocks, rule = case
    totals = np.zeros(2)
    for fields in zip(*blocks, strict=True):
        *tables, loss, pairs = reference.update(
            *tables, Blocks(*(f[None] for f in fields)), rule, rate
        )
        totals += loss, pairs
    *got, pairs = run(kind, *case, rate)
    assert pairs == pytest.approx(totals[1], rel=1e-5)
    for parts in zip(got, (*tables, totals[0]), (*case[:2], 0), strict=True):
        assert_close(
            *parts,
            kind,
        )


@pytest.mark.parametrize(("cbow", "hierarchical"), PAIRINGS)
@pytest.mark.parametrize("seed", [0, 1])
def test_reference_follows_finite_differences(cbow, hierarchical, seed):
    *tables, blocks, rule = random_case(seed, cbow, hierarchical, dim=3, words=8)
    tables = np.array(tables, float)
    directions = np.array(reference.descend(*tables, blocks, rule, whole_change=False)[2:])
    assert np.abs(directions).max(axis=(1, 2)).min() > 0.1
    for place in np.ndindex(tables.shape):
        nudge = np.zeros(tables.shape)
        nudge[place] = 1e-5
        up, down = (reference.descend(*(tables + s * nudge), blocks, rule)[0] for s in (1, -1))
        assert directions[place] == pytest.approx((down - up) / 2e-5, abs=1e-6)


@pytest.mark.parametrize("kind", ["fused", "graph", "xla"])
@pytest.mark.parametrize(("cbow", "hierarchical"), PAIRINGS)
@pytest.mark.parametrize(("rate", "dim"), [(0.025, 20), (1.0, 7)], ids=["plain", "clipped"])
def test_engines_match_reference(kind, cbow, hierarchical, rate, dim):
    assert_matches_reference(kind, random_case(1, cbow, hierarchical, dim), rate)


@pytest.mark.parametrize("kind", ["graph", "xla"])
@pytest.mark.parametrize("pairing", [(False, False), (True, True)])
def test_graph_matches_reference_without_weight_decay(kind, pairing):
    assert_matches_reference(kind, random_case(2, *pairing), 0.3)


@pytest.mark.parametrize("kind", ["graph", "xla"])
@pytest.mark.parametrize("cbow", [False, True])
def test_graph_matches_reference_with_paces(kind, cbow):
    assert_matches_reference(kind, random_case(1, cbow, cbow, paced=True), 0.1)


@pytest.mark.parametrize("paced", [False, True])
def test_sorted_sums_match_reference(paced):
    case = random_case(1, False, False, words=9000, paced=paced)
    case[2].words[:] = case[2].words % 5 * 2249  # repeats, the first row and nearly the last
    assert_matches_reference("xla", case, 0.5)


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    pairing=st.sampled_from(PAIRINGS),
    dim=st.integers(1, 150) | st.sampled_from([16, 64, 65, 300, 1000]),
    words=st.integers(1, 60),
    halo=st.integers(1, 20),
    shared=st.integers(1, 40),
    rate=st.sampled_from([0.01, 0.3]),
    paced=st.booleans(),
)
def test_fused_matches_reference_at_any_size(seed, pairing, dim, words, halo, shared, rate, paced):
    case = random_case(seed, *pairing, dim, words, halo, shared, 1.5 / dim**0.25, paced)
    assert_matches_reference("fused", case, rate)


@pytest.mark.parametrize("paced", [False, True])
@pytest.mark.parametrize("pairing", PAIRINGS)
def test_fused_matches_reference_over_several_blocks(pairing, paced):
    cases = [random_case(seed, *pairing, words=900, paced=paced) for seed in range(6)]
    blocks = Blocks(*map(np.concatenate, zip(*(case[2] for case in cases), strict=True)))
    assert_matches_reference("fused", (*cases[0][:2], blocks, cases[0][3]), 0.02)


@pytest.mark.skipif("+avx512f" not in FEATURES, reason="the other tests run that code on this CPU")
def test_fused_matches_reference_in_float32_without_wide_registers(request):
    code = (
        "from tests.conftest import *\n"
        "from tests.engines.test_engines import *\n"
        "assert DEPTH == 1\n"
        "test_fused_matches_reference_at_any_size()"
    )
    plain_cpu = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    run_python("-c", code, cwd=request.config.rootpath, env=os.environ | plain_cpu)


@pytest.mark.parametrize("paced", [False, True])
@pytest.mark.parametrize("pairing", PAIRINGS)
def test_two_threads_match_reference(pairing, paced, monkeypatch):
    """Copies of one block, each on rows of its own, must all get the reference's update."""
    inputs, outputs, block, rule = case = random_case(1, *pairing, paced=paced)
    copies = 2000

    def repeated(array, step):
        steps = (np.arange(copies) * step).repeat(len(array)).astype(array.dtype)
        return (np.concatenate([array] * copies).T + steps).T.copy()

    blocks = Blocks(*map(repeated, block, (len(outputs), 0, 0, len(outputs))))
    paths = np.where(repeated(rule.paths, 0) < 0, -1, repeated(rule.paths, 2 * len(outputs)))
    wide = rule._replace(paths=paths, frozen=np.tile(rule.frozen, copies))
    wide = wide._replace(paces=np.tile(rule.paces, copies))

    pairs, kernel = [], threads.train_blocks

    def noting(*arguments):
        pairs.append((totals := kernel(*arguments))[1])
        return totals

    monkeypatch.setattr(threads, "train_blocks", noting)
    trainer, wanted = threads.KernelThreads(wide, 2), reference.update(*case, 0.02)
    for _ in range(200):  # on a busy machine, one thread may take every block
        tables = Tables(np.tile(inputs, (copies, 1)), np.tile(outputs, (copies, 1)), True, True)
        totals = trainer.train(tables, blocks, np.full(copies, 0.02, "f"))
        if all(pairs[-2:]):
            break
    assert all(pairs[-2:])
    assert totals[1] == pytest.approx(copies * wanted[3], rel=1e-4)
    for got, right, before in zip(tables[:2], wanted[:2], case[:2], strict=True):
        assert_close(got, np.tile(right, (copies, 1)), np.tile(before, (copies, 1)), "fused")


def test_fused_takes_many_blocks_in_order():
    cases = [random_case(seed, False, False) for seed in range(70)]
    inputs, outputs, _, rule = cases[0]
    wanted = inputs, outputs
    for case in cases:
        wanted = reference.update(*wanted[:2], case[2], rule, 0.02)
    blocks = Blocks(*map(np.concatenate, zip(*(case[2] for case in cases), strict=True)))
    got = run("fused", inputs, outputs, blocks, rule, 0.02)
    np.testing.assert_allclose(got[:2], wanted[:2], atol=1e-3 if DEPTH == 1 else 1e-2)


@pytest.mark.parametrize("wrong", [-1, 30])
@pytest.mark.parametrize("field", ["words", "negatives"])
def test_fused_refuses_an_id_outside_its_tables(wrong, field):
    inputs, outputs, blocks, rule = random_case(0, False, False)
    blocks = Blocks(*(np.repeat(part, 70, axis=0) for part in blocks))
    getattr(blocks, field)[64, -1] = wrong
    with pytest.raises(ValueError, match="another model's vocabulary"):
        run("fused", inputs, outputs, blocks, rule, 0.02)


def test_fused_recovers_once_broken_weights_are_replaced():
    inputs, outputs, blocks, rule = case = random_case(1, True, False)
    tables = tf.Variable(inputs * np.nan), tf.Variable(outputs)
    engine = FusedEngine(tables, rule, threads=1)
    for _ in range(2):
        engine.step(Blocks(*map(tf.constant, blocks)), 0.02, tf.ones(1), (True, True))
        after = [table.numpy() for table in tables]
        for table, clean in zip(tables, (inputs, outputs), strict=True):
            table.assign(clean)
    for got, wanted, before in zip(after, reference.update(*case, 0.02), case[:2], strict=False):
        assert_close(got, wanted, before, "fused")


@pytest.mark.parametrize("kind", ["fused", "graph"])
def test_each_block_trains_at_its_own_decay(kind):
    first, second = (random_case(seed, False, False) for seed in (6, 7))
    inputs, outputs, _, rule = first
    blocks = Blocks(*(tf.concat(parts, 0) for parts in zip(first[2], second[2], strict=True)))
    tables = tf.Variable(inputs), tf.Variable(outputs)
    engine = (
        FusedEngine(tables, rule, 1) if kind == "fused" else GraphEngine(tables, rule, 1, False)
    )
    engine.step(blocks, 0.004, tf.constant([1.0, 0.5]), (True, True))
    between = reference.update(*first, 0.004)[:2]
    wanted = reference.update(*between, second[2], rule, 0.002)
    assert_close(tables[1].numpy(), wanted[1], outputs, kind)


@pytest.mark.parametrize("kind", ["fused", "graph"])
def test_negative_that_is_the_true_word_gives_no_gradient(kind):
    inputs, outputs, blocks, rule = random_case(3, False, False, words=1)
    with_hits = run(kind, inputs, outputs, blocks, rule, 0.01)
    without = run(kind, inputs, outputs, blocks, rule._replace(negatives=0.0), 0.01)
    assert (with_hits[1] != outputs).any()
    np.testing.assert_array_equal(with_hits[:2], without[:2])


@pytest.mark.parametrize("kind", ["fused", "graph", "xla"])
def test_frozen_rows_keep_their_bits(kind):
    inputs, outputs, blocks, rule = random_case(4, False, False)
    inputs[:, ::2] = -0.0
    after = run(kind, inputs, outputs, blocks, rule, 0.1)[0]
    assert after[rule.frozen].tobytes() == inputs[rule.frozen].tobytes()
    assert (after[~rule.frozen] != inputs[~rule.frozen]).any()


@pytest.mark.parametrize("xla", [False, True])
def test_graph_step_makes_nothing_the_size_of_a_table(xla):
    inputs, outputs, blocks, rule = random_case(5, False, False, words=12345)
    engine = GraphEngine((tf.Variable(inputs), tf.Variable(outputs)), rule, group=1, xla=xla)
    arguments = Blocks(*map(tf.constant, blocks)), 0.1, 1.0, (True, True)
    graph = engine.apply_group.get_concrete_function(*arguments).graph
    # A scatter is followed by a read that nothing uses, and that is pruned.
    shapes = [t.shape for op in graph.get_operations() for t in op.inputs]
    assert not [shape for shape in shapes if shape.rank and shape[0] == 12345]
    assert not xla or all(shape.is_fully_defined() for shape in shapes)


def test_warming_up_compiles_the_kernel_that_every_setting_uses():
    code = """
import runpy, sys
kernel = runpy.run_module("tfw2v.engines.fused.warm_up", run_name="__main__")
assert "tensorflow" not in sys.modules
import tfw2v
for options in {}, {"subwords": True, "objective": "hierarchical", "architecture": "cbow"}:
    tfw2v.train([["one", "two"]] * 99, epochs=1, **options)
assert len(kernel["train_blocks"].signatures) == 1
"""
    run_python("-c", code)


def test_the_worked_example_of_the_architecture_page():
    very, good, fish = range(3)
    inputs, outputs = np.float32([[[1, 0], [0, 1], [0, 0]], [[0, 0], [1, 0], [0, 1]]])
    words, sentences, windows = np.zeros((1, 20)), np.full((1, 20), -1), np.zeros((1, BLOCK))
    words[0, 2:5], sentences[0, 2:5], windows[0, :3] = [very, very, good], 0, 2
    blocks = Blocks(*map(np.int32, (words, sentences, windows, [[fish]])))
    rule = Rule(False, False, 1.0, np.zeros((0, 0), np.int32), np.zeros(3, bool))
    changes = np.array(run("fused", inputs, outputs, blocks, rule, 0.1)[:2]) - (inputs, outputs)
    wanted = [[0.04, -0.175], [0, -0.11], [0, 0]], [[0.1, 0.075], [0.04, 0], [-0.175, -0.11]]
    np.testing.assert_allclose(changes, wanted, atol=1e-3)
