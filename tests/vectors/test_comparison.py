import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

import tfw2v
from tests.support.corpora import planted_clusters
from tests.support.processes import run_python
from tfw2v.vectors.search import unit

SWAP = {"c1w1": "c2w2", "c2w2": "c1w1"}


def trained(seed, swap=None):
    text = planted_clusters(seed, clusters=20, sentences=8000)
    text = [[(swap or {}).get(word, word) for word in words] for words in text]
    return tfw2v.train(text, dim=24, sample=0, epochs=5, seed=seed).vectors


@pytest.fixture(scope="module")
def models():
    return trained(1), trained(2), trained(3, SWAP)


@given(st.integers(0, 999), st.integers(2, 12))
def test_align_undoes_any_rotation_whatever_the_order_of_the_words(seed, dim):
    rows, words = np.random.default_rng(seed).normal(size=(40, dim)), [f"w{n}" for n in range(40)]
    turned = tfw2v.WordVectors(words[::-1], rows[::-1] @ ortho_group.rvs(dim, random_state=seed))
    aligned = tfw2v.align(turned, tfw2v.WordVectors(words[5:], rows[5:]))
    np.testing.assert_allclose(aligned[words], rows, atol=1e-4)


def test_align_is_scipys_procrustes(models):
    a, b, _ = models
    rotation, _ = orthogonal_procrustes(unit(b[a.index_to_key]), unit(a.vectors))
    np.testing.assert_allclose(tfw2v.align(b, a).vectors, b.vectors @ rotation, atol=1e-3)


def test_swapped_words_are_found_and_two_seeds_have_no_shift(models):
    a, b, swapped = models
    alike, found = tfw2v.compare(a, b), tfw2v.compare(a, swapped)
    assert (alike.shifted_words, alike.shared_words) == (0, 200)
    assert alike.stability > 0.85
    assert (found.shifted_words, {shift.word for shift in found.shifted[:2]}) == (2, set(SWAP))
    (shift,) = tfw2v.compare(a, swapped, "c1w1").shifted
    assert (shift.neighbors_a[0][:3], shift.neighbors_b[0][:3]) == ("c1w", "c2w")


def test_the_noise_of_rare_words_does_not_hide_a_frequent_words_shift():
    random, words = np.random.default_rng(0), [f"w{n}" for n in range(4000)]
    vocabulary, rows = tfw2v.Vocabulary(words, range(4000, 0, -1)), random.normal(size=(4000, 50))
    noise = np.linspace(0, 1.5, 4000)[:, None]
    noise[7] = 0.8
    a, b = (
        tfw2v.WordVectors(vocabulary, rows + noise * random.normal(size=rows.shape)) for _ in "ab"
    )
    found = tfw2v.compare(a, b)
    assert (found.shifted_words, found.shifted[0].word) == (1, "w7")


def test_the_furthest_shifts_are_listed_though_none_stands_out(models):
    scores = [shift.score for shift in tfw2v.compare(*models[:2], topn=7).shifted]
    assert (len(scores), scores) == (7, sorted(scores, reverse=True))


def test_too_few_shared_words_are_refused(models):
    with pytest.raises(tfw2v.InputError, match="1 words in common"):
        tfw2v.compare(models[0], tfw2v.WordVectors(["c1w1"], np.ones((1, 24))))


def test_the_commands(models):
    models[0].save_word2vec_format("a.txt")
    models[2].save_word2vec_format("b.txt")
    found = json.loads(run_python("-m", "tfw2v", "compare", "a.txt", "b.txt", "--json").stdout)
    assert {shift["word"] for shift in found["shifted"][:2]} == set(SWAP)
    run_python("-m", "tfw2v", "plot", "a.txt", "c1w1", "--beside", "b.txt", "-o", "both.svg")
    assert all(f">c1w1 ({side})<" in Path("both.svg").read_text() for side in "AB")
