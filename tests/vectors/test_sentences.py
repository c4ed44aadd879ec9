import csv

import numpy as np
import pytest
from scipy.stats import spearmanr

import tfw2v
from tests.support.exports import ask
from tfw2v.vectors.search import unit

ROWS = np.float32([[4, 0, 0], [0, 2, 0], [0, 0, 3], [0, 1, 1]])
WORDS = ["the", "cat", "sat", "dog"]


@pytest.fixture
def vectors():
    return tfw2v.WordVectors(tfw2v.Vocabulary(WORDS, [9000, 980, 10, 10]), ROWS)


def test_a_word_weighs_less_the_more_of_the_corpus_it_is(vectors):
    got = vectors.sentence_vectors(["the cat sat unknown", "unknown"], weighted=True)
    wanted = [4 * 0.001 / 0.901, 2 * 0.001 / 0.099, 3 * 0.001 / 0.002]
    np.testing.assert_allclose(got, [np.divide(wanted, 3), [0, 0, 0]], rtol=1e-5)


def test_a_vector_files_ranks_stand_in_for_its_counts():
    ranked = tfw2v.WordVectors(WORDS, ROWS)
    counted = tfw2v.WordVectors(tfw2v.Vocabulary(WORDS, [12, 6, 4, 3]), ROWS)
    got, wanted = (v.sentence_vectors(WORDS, weighted=True) for v in (ranked, counted))
    np.testing.assert_allclose(got, wanted, rtol=1e-5)


@pytest.mark.parametrize("subwords", [False, True])
@pytest.mark.usefixtures("unverified_exports")
def test_the_export_weighs_alike(model_folder, subwords):
    vectors = tfw2v.load_vectors(model_folder, subwords=subwords)
    texts = ["C1w1, c2w2 c2w2", "c3w77 c1w1", ""]
    version = tfw2v.export_savedmodel(vectors, "base", weighted=True)
    (reply,) = ask(version, ("embed_text", {"texts": texts}))
    wanted = vectors.sentence_vectors(texts, weighted=True)
    np.testing.assert_allclose(reply["vectors"], wanted, atol=1e-6)


def test_sentence_pairs_are_scored_plain_and_weighted(vectors):
    random = np.random.default_rng(0)
    firsts, seconds = ([", ".join(random.choice(WORDS, 5)) for _ in range(30)] for _ in "ab")
    human = random.random(30)
    with open("pairs.csv", "w") as file:
        csv.writer(file).writerows(zip(firsts, seconds, human, strict=True))
    score = tfw2v.evaluate(vectors, "pairs.csv")
    for weighted, got in (False, score), (True, score.sections["weighted"]):
        a, b = (unit(vectors.sentence_vectors(t, weighted=weighted)) for t in (firsts, seconds))
        assert got.value == pytest.approx(spearmanr((a * b).sum(axis=1), human).statistic)


def test_semantic_and_syntactic_analogies_are_told_apart(vectors, tmp_path):
    (tmp_path / "q").write_text(": pets\nthe cat sat dog\n: gram1\nthe cat sat the\nthe cat sat x")
    kinds = tfw2v.evaluate(vectors, "q").kinds
    assert [(s.value, s.covered, s.total) for s in kinds.values()] == [(1, 1, 1), (0, 1, 2)]
