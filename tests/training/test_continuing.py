import numpy as np
import pytest

import tfw2v
from tests.support.corpora import planted_clusters, purity

TWO_MORE_CLUSTERS = planted_clusters(1, clusters=10)


def test_new_text_adds_words_and_counts_under_the_old_settings(tmp_path):
    (tmp_path / "old.txt").write_text("The cat sat\n" * 3)
    (tmp_path / "new.txt").write_text("THE Dog sat\nthe dog dog rare\n")
    old = tfw2v.train("old.txt", "old.w2v", dim=8, window=2, min_count=3, stopwords=["the"])
    new = tfw2v.train("new.txt", start_from="old.w2v", learning_rate=1e-12)
    assert dict(zip(new.vocabulary, new.vocabulary.counts, strict=True)) == {
        "sat": 4,
        "cat": 3,
        "dog": 3,
    }
    assert (new.options.dim, new.options.window) == (8, 2)
    np.testing.assert_allclose(new.vectors[["cat", "sat"]], old.vectors[["cat", "sat"]])
    for change in {"dim": 9}, {"tokenizer": "whitespace"}, {"stopwords": ["a"]}:
        with pytest.raises(tfw2v.InputError, match=f"{next(iter(change))} is .* there and .* here"):
            tfw2v.train("new.txt", start_from=old, **change)


def test_old_tree_nodes_keep_their_meaning(corpus):
    old = tfw2v.train(corpus, objective="hierarchical", dim=16, sample=0, epochs=5)
    more = tfw2v.Corpus.from_sentences(TWO_MORE_CLUSTERS)
    before = dict(old.predict_words("c1w1", 80))
    after = dict(tfw2v.extend_model(old, more.vocabulary).predict_words("c1w1", 100))
    assert {word: 2 * after[word] for word in before} == pytest.approx(before)
    new = tfw2v.train(more, "new.w2v", start_from=old)
    assert purity(new.vectors) > 0.95
    assert tfw2v.load_model("new.w2v").predict_words("c9w1") == new.predict_words("c9w1")


@pytest.mark.parametrize(
    "options", [{"engine": "fused"}, {"engine": "graph"}, {"objective": "softmax"}]
)
def test_frozen_words_from_a_vector_file_keep_their_bits(model_folder, options):
    old = tfw2v.load_vectors(model_folder)
    old.save_word2vec_format("old.txt")
    new = tfw2v.train(
        TWO_MORE_CLUSTERS, start_from="old.txt", freeze=True, sample=0, **options
    ).vectors
    assert new[old.index_to_key].tobytes() == old.vectors.tobytes()
    assert new.most_similar("c9w0")[0][0].startswith("c9")
    assert tfw2v.drift(old, new).mean == 0


def test_drift_is_the_cosine_distance():
    old = tfw2v.WordVectors(["a", "b", "gone"], [[1, 0], [0, 1], [1, 1]])
    moved = tfw2v.drift(old, tfw2v.WordVectors(["b", "a"], [[3, 0], [2, 0]]))
    assert (moved.mean, moved.farthest) == (0.5, [("b", 1.0)])


def test_new_words_are_spelt_as_the_old_ones_were(model_folder):
    new = tfw2v.train([["C1W1", "New"]] * 9, start_from=model_folder, epochs=1).vocabulary
    assert set(new) - set(tfw2v.load_vectors(model_folder)) == {"new"}
    with pytest.raises(tfw2v.InputError, match='tokenizer="whitespace"'):
        tfw2v.train(iter(["The King"] * 9), start_from=tfw2v.WordVectors(["King"], [[1.0]]))


@pytest.mark.parametrize(
    "options", [{}, {"engine": "graph"}, {"objective": "hierarchical"}, {"subwords": True}]
)
def test_a_small_addition_leaves_old_words_where_much_text_put_them(corpus, options):
    old = tfw2v.train(corpus, dim=16, sample=0, epochs=5, **options)
    noise = planted_clusters(1, sentences=60, noise=1)
    about_new = [[*words[:5], "new", *words[5:]] for words in planted_clusters(clusters=1, noise=0)]
    engine = options.get("engine", "auto")
    new = tfw2v.train(noise + about_new[:20], start_from=old, engine=engine).vectors
    assert tfw2v.drift(old.vectors, new).mean < 0.03
    assert all(word.startswith("c0") for word, _ in new.most_similar("new", topn=5))


def test_drift_refuses_models_that_share_no_space(corpus, model_folder):
    old = tfw2v.load_vectors(model_folder)
    for options in {"dim": 16, "seed": 2}, {"dim": 8}:
        with pytest.raises(tfw2v.InputError, match="share no space"):
            tfw2v.drift(old, tfw2v.train(corpus, sample=0, epochs=5, **options).vectors)
    assert (
        0
        < tfw2v.drift(old, tfw2v.train(TWO_MORE_CLUSTERS, start_from=model_folder).vectors).mean
        < 0.5
    )


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_vectors_to_start_from_may_be_in_the_texts_encoding(tmp_path, encoding):
    (tmp_path / "a.txt").write_text("今天 天气\n" * 9, "gbk")
    (tmp_path / "v.vec").write_text("1 2\n明天 1 2", encoding)
    assert "明天" in tfw2v.train("a.txt", start_from="v.vec", encoding="gbk", epochs=1).vocabulary
