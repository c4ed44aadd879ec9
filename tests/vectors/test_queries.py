from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfw2v
from tests.support.peers import twins
from tfw2v.vectors import search

OURS, THEIRS = twins([f"w{n}" for n in range(3001)])


def assert_same_neighbors(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    np.testing.assert_allclose([s for _, s in ours], [s for _, s in theirs], rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("most_similar", ["w1"]),
        ("most_similar", [["w1", "w2"], ["w3"], 25]),
        ("most_similar", [[("w1", 2.0), OURS["w5"]], "w3"]),
        ("most_similar_cosmul", [["w1", "w2"], ["w3"]]),
        ("similar_by_word", ["w900", 7, 500]),
        ("similar_by_vector", [OURS["w4"] + 1, 5000, 40]),
    ],
)
def test_neighbors_are_gensims(method, arguments):
    assert_same_neighbors(getattr(OURS, method)(*arguments), getattr(THEIRS, method)(*arguments))


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("similarity", ["w1", "w2"]),
        ("distance", ["w1", "w2"]),
        ("n_similarity", [["w1", "w2"], ["w3", "unknown"]]),
        ("doesnt_match", [["w1", "w2", "w3", "unknown", "w4"]]),
        ("rank", ["w1", "w2"]),
        ("closer_than", ["w1", "w2"]),
        ("get_vector", ["w1", True]),
        ("get_mean_vector", [["w1", "unknown", "w2"], [1.0, 5.0, -2.0]]),
        ("get_mean_vector", [["w1", "w2"], None, False, True]),
    ],
)
def test_answers_are_gensims(method, arguments):
    wanted = getattr(THEIRS, method)(*arguments)
    assert getattr(OURS, method)(*arguments) == pytest.approx(wanted, abs=1e-6)


def test_batched_neighbors_across_tiles(monkeypatch):
    monkeypatch.setattr(search, "_QUERIES", 7)
    monkeypatch.setattr(search, "_SCORES", 7 * 998)
    words = OURS.index_to_key[::100]
    for word, found in zip(words, OURS.neighbors(words), strict=True):
        assert_same_neighbors(found, THEIRS.most_similar(word))


@given(st.integers(1, 3000), st.integers(0, 40), st.integers(1, 2000))
def test_searches_are_full_sorts_whatever_the_ties(words, k, distinct):
    table = np.random.default_rng(words).integers(distinct, size=(words, 3)).astype(np.float32)
    scores, k = table.T / 2048, min(k, words)
    with mock.patch.object(search, "_SCORES", 999):
        rows, values = search.nearest(table, np.full(words, 1 / 2048, "f"), np.eye(3, dtype="f"), k)
    np.testing.assert_array_equal(values, -np.sort(-scores)[:, :k])
    np.testing.assert_array_equal(np.take_along_axis(scores, rows, 1), values)
    assert len(set(rows[0])) == k
    np.testing.assert_array_equal(
        search.best(scores[0], k)[0], np.argsort(-scores[0], stable=True)[:k]
    )


def test_zero_vectors_and_a_large_topn():
    vectors = tfw2v.WordVectors(["zero", "a", "b"], [[0, 0], [1, 0], [-1, 0]])
    assert vectors.most_similar("zero", topn=99) == [("a", 0), ("b", 0)]
    assert vectors.neighbors(["a"], 99) == [[("zero", 0), ("b", -1)]]
    assert vectors.similarity("zero", "a") == vectors.n_similarity(["a", "b"], ["a"]) == 0
    assert np.isfinite([s for _, s in vectors.most_similar_cosmul("zero", "a")]).all()


def test_queries_fold_as_training_did(model_folder):
    vectors = tfw2v.load_vectors(model_folder)
    assert vectors.most_similar("C1Ｗ1") == vectors.most_similar("c1w1")
    assert "W1" not in OURS
    with pytest.raises(KeyError, match=r"'c1ww1' is not in the vocabulary; did you mean 'c1w1'"):
        vectors["c1ww1"]


def test_sentence_vectors(model_folder):
    sentences = [
        ["w1", "unknown", "w2"],
        [],
        ["w3"],
        ["w5", "w6"] * 12_000,
        ["unknown"],
        ["w7", "w1"],
    ]
    for normalize in True, False:
        wanted = [THEIRS.get_mean_vector(s or ["?"], None, normalize) for s in sentences]
        np.testing.assert_allclose(OURS.sentence_vectors(sentences, normalize), wanted, atol=1e-3)
    vectors = tfw2v.load_vectors(model_folder)
    np.testing.assert_array_equal(
        vectors.sentence_vectors(["C1w1,\nc2w2!", None, "c3w3"]),
        vectors.sentence_vectors([["C1W1", "c2w2"], [], ["c3w3"]]),
    )
    assert vectors.sentence_vectors([]).shape == (0, 16)


def test_normed_vectors_distances_and_subsets_are_gensims():
    ours, theirs = OURS, THEIRS
    first, *others = words = ours.index_to_key[9:2:-1]
    np.testing.assert_allclose(ours.get_normed_vectors(), theirs.get_normed_vectors(), atol=1e-6)
    for arguments in (first,), (first, others), (ours[first], others):
        np.testing.assert_allclose(
            ours.distances(*arguments), theirs.distances(*arguments), atol=1e-6
        )
    got, wanted = (v.vectors_for_all([*words, "no such word", first]) for v in (ours, theirs))
    assert got.index_to_key == wanted.index_to_key
    np.testing.assert_array_equal(got.vectors, wanted.vectors)
