import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfw2v
from tfw2v.model import defaults
from tfw2v.model.straightening import straightened


def lean(vectors):
    direction = vectors.mean(axis=0) / np.linalg.norm(vectors.mean(axis=0))
    along = np.outer(vectors @ direction, direction)
    return np.linalg.norm(along) / np.linalg.norm(vectors - along)


@given(st.integers(0, 999), st.integers(2, 60), st.floats(0, 3))
def test_every_score_stays_and_the_lean_only_falls(seed, dim, offset):
    inputs, outputs = np.random.default_rng(seed).normal(size=(2, 90, dim)).astype("f")
    inputs, outputs = inputs + offset, outputs[:70]  # the last 20 inputs are n-grams
    new_inputs, new_outputs = straightened(inputs, outputs, 0.2)
    np.testing.assert_allclose(new_inputs @ new_outputs.T, inputs @ outputs.T, atol=2e-3)
    assert lean(new_inputs[:70]) == pytest.approx(min(lean(inputs[:70]), 0.2), rel=1e-3)


@pytest.mark.parametrize("table", [np.zeros((3, 4), "f"), np.ones((3, 1), "f")])
def test_tables_with_nothing_to_straighten_stay(table):
    np.testing.assert_array_equal(straightened(table, table, 0.2), [table, table])


def test_only_many_negatives_straighten_and_frozen_words_keep_their_bits(corpus, monkeypatch):
    monkeypatch.setattr(defaults, "_SMALL_CORPUS", 1000)
    settings = {"dim": 16, "epochs": 2, "sample": 0}
    model, as_in_c = (tfw2v.train(corpus, **settings, **more) for more in ({}, {"negatives": 5}))
    assert lean(model.vectors.vectors) == pytest.approx(0.2, rel=1e-3)
    assert lean(as_in_c.vectors.vectors) > 0.3
    held = tfw2v.train(corpus, start_from=as_in_c, freeze=True, negatives=20, epochs=1).vectors
    np.testing.assert_array_equal(held[as_in_c.vectors.index_to_key], as_in_c.vectors.vectors)
