import gzip
from pathlib import Path

import numpy as np
import pytest
from gensim.models import fasttext
from hypothesis import given
from hypothesis import strategies as st

import tfw2v
from tests.support.exports import ask

UNSEEN = ["kings", "Königin", "国", "😀x", "donaudampfschifffahrtsgesellschaftskapitän", "<a>"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("fasttext") / "model.bin"
    sentences = [["king", "könig", "国王", "a", "😀"]] * 9
    model = fasttext.FastText(sentences, vector_size=6, min_n=1, max_n=5, bucket=997)
    fasttext.save_facebook_model(model, str(path))
    return path, fasttext.load_facebook_vectors(str(path))


@pytest.mark.usefixtures("unverified_exports")
def test_known_and_unseen_words_have_fasttexts_vectors(saved):
    path, theirs = saved
    Path("model.bin.gz").write_bytes(gzip.compress(path.read_bytes()))
    words = [*theirs.index_to_key, *UNSEEN]
    for ours in map(tfw2v.load_vectors, (path, "model.bin.gz")):
        assert ours.index_to_key == theirs.index_to_key
        assert not ours.subwords.table.flags.owndata
        np.testing.assert_allclose(ours[words], theirs[words], atol=1e-6)
    (reply,) = ask(tfw2v.export_savedmodel(ours, "base"), ("serving_default", {"words": words}))
    np.testing.assert_allclose(reply["vectors"], theirs[words], atol=1e-6)


@given(st.text(min_size=1, max_size=40))
def test_any_word_has_gensims_buckets(saved, word):
    rows = tfw2v.load_vectors(saved[0]).subwords.ngrams.runs([word]).rows
    assert sorted(rows) == sorted(fasttext.ft_ngram_hashes(word, 1, 5, 997))


@pytest.mark.parametrize("size", [30, 100, 5000])
def test_a_cut_off_model_is_named(saved, size):
    Path("cut.bin").write_bytes(saved[0].read_bytes()[:size])
    with pytest.raises(tfw2v.InputError, match="fastText model that is cut off"):
        tfw2v.load_vectors("cut.bin")
