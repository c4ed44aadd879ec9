import re

import keras
import numpy as np
import pytest
from gensim.models.fasttext import compute_ngrams
from hypothesis import given
from hypothesis import strategies as st

import tfw2v
from tests.support.corpora import purity
from tfw2v.export.graph.ngrams import UnseenWords
from tfw2v.export.runtime import LoadedVersion
from tfw2v.vectors.subword_fitting import fit_subwords
from tfw2v.vectors.subwords import Ngrams, Subwords

SMALL = {"dim": 16, "sample": 0, "subwords": True, "epochs": 3}
words = st.text("ab_é中文😀\0\n", max_size=30)


@pytest.fixture(scope="module")
def model(corpus):
    return tfw2v.train(corpus, **SMALL)


def spelt_ngrams(word, low, high):
    low, high = (1, 2) if re.search("[中文]", word) else (low, high)
    grams = [
        f"<{word[:24]}>"[i:][:n]
        for n in range(low, high + 1)
        for i in range(len(word[:24]) + 3 - n)
    ]
    return [gram for gram in grams if gram not in "<>"]


@given(st.lists(words, max_size=8), st.integers(1, 4), st.integers(4, 24))
def test_buckets_are_equal_where_ngrams_are(some, low, high):
    rows, offsets = Ngrams(low, high, 2**31 - 1).runs(some)
    grams = [spelt_ngrams(word, low, high) for word in some]
    assert np.diff(offsets).tolist() == list(map(len, grams))
    flat = [gram for own in grams for gram in own]
    assert len(set(flat)) == len(set(rows)) == len(set(zip(flat, rows, strict=True)))


def test_ngrams_are_fasttexts_and_their_hash_is_fixed():
    assert spelt_ngrams("where", 3, 6) == compute_ngrams("where", 3, 6)
    by_hand = ((((1 * 1_000_003 + ord("a") + 3) * 1_000_003) + 2) * 1_000_003) % (2**31 - 1)
    assert Ngrams(3, 6, 1000).runs(["a"]).rows.tolist() == [by_hand % 1000]


@given(st.lists(words, max_size=8))
def test_graph_gives_unseen_words_the_same_vectors(some):
    subwords = Subwords(Ngrams(2, 5, 97), np.random.default_rng(0).random((97, 3), np.float32))
    got = UnseenWords(subwords)(keras.ops.convert_to_tensor(some, "string"))
    np.testing.assert_allclose(got, subwords.vectors(some), rtol=1e-5)


def test_the_fit_is_the_solution_of_the_ridge_regression(monkeypatch):
    monkeypatch.setattr("tfw2v.vectors.subword_fitting._STEPS", 60)
    random, ngrams = np.random.default_rng(0), Ngrams(2, 3, 50)
    some = sorted({"".join(random.choice([*"abcd"], 4)) for _ in range(80)})
    vectors = random.normal(size=(len(some), 30)).astype("f")
    vectors -= vectors.mean(axis=0)
    counts = np.array([np.bincount(ngrams.runs([word]).rows, minlength=50) for word in some])
    means = counts / counts.sum(axis=1, keepdims=True)
    wanted = np.linalg.solve(counts.T @ means + np.eye(50), counts.T @ vectors)
    got = fit_subwords(tfw2v.Vocabulary(some, [9] * len(some)), vectors, ngrams).table
    np.testing.assert_allclose(got, wanted, atol=1e-3)


def test_rare_words_move_farther_towards_their_spelling():
    vocabulary = tfw2v.Vocabulary(["walk", "talk", "walks"], [10**6, 1000, 1])
    model = tfw2v.Word2Vec(vocabulary, subwords=True)
    before = model.vectors.vectors.copy()
    model.finish_vectors()
    spelt = model.vectors.subwords.vectors(vocabulary.words)
    shares = np.array([[0.4], [0.4175], [0.9806]])
    np.testing.assert_allclose(model.vectors.vectors, before + shares * (spelt - before), atol=1e-5)


def test_any_vector_file_can_give_unseen_words_a_vector(model_folder):
    plain = tfw2v.load_vectors(model_folder)
    plain.save_word2vec_format("plain.txt")
    vectors = tfw2v.load_vectors("plain.txt", subwords=True)
    np.testing.assert_array_equal(vectors.vectors, plain.vectors)
    assert {word[:2] for word, _ in vectors.most_similar("c3w77", topn=5)} == {"c3"}


@pytest.mark.parametrize("options", [{"engine": "graph"}, {"architecture": "cbow"}])
def test_unseen_word_lands_in_its_cluster(corpus, options):
    vectors = tfw2v.train(corpus, **SMALL | options).vectors
    assert "c3w77" not in vectors
    assert {word[:2] for word, _ in vectors.most_similar("C3W77", topn=5)} == {"c3"}


def test_every_query_takes_unseen_words(model, tmp_path):
    vectors = model.vectors
    assert [w for w, _ in vectors.neighbors(["c3w77"])[0]] == [
        w for w, _ in vectors.most_similar("c3w77")
    ]
    assert vectors.doesnt_match(["c3w77", "c3w1", "c3w2", "c5w77"]) == "c5w77"
    assert vectors.rank("c3w77", "c3w1") < vectors.rank("c3w1", "c5w77")
    np.testing.assert_allclose(
        vectors.sentence_vectors(["c3w77!"])[0], vectors.get_vector("c3w77", True), atol=1e-6
    )
    (tmp_path / "pairs").write_text("c3w77 c3w1 9\nc3w77 c5w1 1")
    assert tfw2v.evaluate(vectors, tmp_path / "pairs").value == pytest.approx(1)
    with pytest.raises(KeyError):
        vectors[""]


@pytest.mark.usefixtures("unverified_exports")
def test_savedmodel_agrees_and_says_not_found(model):
    served, asked = LoadedVersion(model.export("base")), ["c3w1", "C3W77", "中文"]
    reply = served.run("serving_default", {"words": np.array([*asked, ""], object)})
    assert reply["found"].tolist() == [True, False, False, False]
    wanted = model.vectors.embed([word.lower() for word in asked] + [""])[0]
    np.testing.assert_allclose(reply["vectors"], wanted, atol=1e-6)
    reply = served.run("similar", {"words": np.array(["c3w77"], object)})
    assert [w.decode() for w in reply["neighbors"][0]] == [
        w for w, _ in model.vectors.most_similar("c3w77")
    ]
    reply = served.run("embed_text", {"texts": np.array(["c3w77, c1w1"], object)})
    np.testing.assert_allclose(
        reply["vectors"], model.vectors.sentence_vectors(["c3w77, c1w1"]), atol=1e-6
    )


def test_saved_models_keep_their_ngrams(model):
    tfw2v.save_model(model, "folder")
    model.save("file.keras")
    asked = ["c3w1", "c3w77"]
    for path in "folder", "file.keras":
        np.testing.assert_array_equal(tfw2v.load_model(path).vectors[asked], model.vectors[asked])
    np.testing.assert_array_equal(tfw2v.load_vectors("folder")[asked], model.vectors[asked])


def test_continuing_keeps_old_and_unseen_words(model):
    text, old = [["c3w1", "brandnew", "c3w2"]] * 500, model.vocabulary.words
    grown = tfw2v.extend_model(model, tfw2v.Corpus.from_sentences(text).vocabulary)
    np.testing.assert_array_equal(grown.vectors[[*old, "c3w77"]], model.vectors[[*old, "c3w77"]])
    frozen = tfw2v.train(iter(map(" ".join, text)), start_from=model, freeze=True, epochs=3).vectors
    assert frozen[old].tobytes() == model.vectors[old].tobytes()
    assert (frozen["brandnew"] != grown.vectors["brandnew"]).any()
    with pytest.raises(tfw2v.InputError, match="subwords is True there"):
        tfw2v.extend_model(model, model.vocabulary, subwords=False)


def test_plain_vectors_are_a_starting_point(corpus, model_folder):
    plain = tfw2v.load_vectors(model_folder)
    started = tfw2v.extend_model(plain, plain.vocabulary, subwords=True).vectors
    np.testing.assert_allclose(started.vectors, plain.vectors, atol=1e-6)
    frozen = tfw2v.train(corpus, start_from=plain, subwords=True, freeze=True, epochs=1).vectors
    assert frozen[plain.index_to_key].tobytes() == plain.vectors.tobytes()
    assert frozen.most_similar("c3w77")[0][0].startswith("c3")


def test_a_fit_on_stock_keras_ends_with_the_ngrams(corpus):
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=16, sample=0, subwords=True)
    model.compile(keras.optimizers.Adam(0.02))
    model.fit(model.pairs(corpus, 4096), verbose=0)
    model.save("stock.keras")
    loaded, (batch, _) = tfw2v.load_model("stock.keras"), next(iter(model.pairs(corpus)))
    np.testing.assert_array_equal(loaded(batch), model(batch))
    assert purity(loaded.vectors) > 0.95
    assert loaded.vectors.most_similar("c3w77")[0][0].startswith("c3")


@pytest.mark.parametrize("options", [{"buckets": 9}, {"subwords": True, "min_n": 7}])
def test_options_that_cannot_apply_are_refused(corpus, options):
    with pytest.raises(tfw2v.InputError, match="min_n"):
        tfw2v.Word2Vec(corpus.vocabulary, **options)
