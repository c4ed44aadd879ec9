"""A format 1 model keeps its rules. The JSON holds what the release that saved it answered."""

import dataclasses
import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorflow_text import case_fold_utf8

import tfw2v
from tests.support.corpora import spelt
from tests.support.exports import ask
from tfw2v.text.tokens.tokenizer import WORDS

FIXTURES = Path(__file__).parents[2] / "fixtures"
MODEL, CORPUS = FIXTURES / "format-1-words.model", FIXTURES / "format-1-words.corpus"
THEN = json.loads((FIXTURES / "format-1-words.json").read_bytes())
fold = dataclasses.replace(WORDS, version=1).normalize


def icu_fold(words):
    folded = case_fold_utf8(np.array(words, object)).numpy()
    return [word.decode().replace("’", "'") for word in folded]


def test_each_character_folds_as_icu_does():
    # Python and ICU may know different versions of Unicode, so keep to what both know.
    known = [c for c in map(chr, range(1, 0x10000)) if unicodedata.category(c)[0] != "C"]
    known = [c for c in known if unicodedata.ucd_3_2_0.category(c) != "Cn"]
    assert list(map(fold, known)) == icu_fold(known)


@settings(max_examples=300)
@given(
    st.text(
        "aEßİıΣςǅﬁé\u0301\u0308\u0323\u0345ᾳΐ\u200d\u00adＡ①’한\u1100\u1161カ\uff9e", max_size=6
    )
)
def test_words_fold_as_icu_does(word):
    assert [fold(word)] == icu_fold([word])


@pytest.mark.usefixtures("unverified_exports")
def test_tokens_vectors_and_exported_answers_are_as_they_were():
    tfw2v.save_model(tfw2v.load_model(MODEL), "saved-again")
    vectors, texts, words = tfw2v.load_vectors("saved-again"), THEN["texts"], THEN["words"]
    assert vectors.tokenize(texts) == THEN["tokens"]
    np.testing.assert_allclose(vectors.sentence_vectors(texts), THEN["sentence_vectors"], atol=1e-6)
    np.testing.assert_allclose(vectors[words], THEN["vectors"], atol=1e-6)
    version = tfw2v.export_savedmodel(vectors, "base")
    text, lookup = ask(
        version, ("embed_text", {"texts": texts}), ("serving_default", {"words": words})
    )
    np.testing.assert_allclose(text["vectors"], THEN["embed_text"], atol=1e-6)
    np.testing.assert_allclose(lookup["vectors"], THEN["vectors"], atol=1e-6)
    assert lookup["found"] == THEN["found"] == [word in vectors for word in words]


def test_continuing_reads_new_text_by_the_old_rules():
    old = tfw2v.load_vectors(MODEL).vocabulary
    assert spelt(tfw2v.Corpus.from_texts(THEN["texts"], known=old)) == THEN["tokens"]
    for model in (
        tfw2v.train(iter(THEN["texts"]), start_from=MODEL, epochs=1),
        tfw2v.train(CORPUS, dim=2, epochs=1),
    ):
        assert model.vocabulary.words == old.words
        assert model.vectors.tokenize(THEN["texts"]) == THEN["tokens"]
    with pytest.raises(tfw2v.InputError, match="spells 'straße' as 'strasse'"):
        tfw2v.train(tfw2v.Corpus.from_texts(["Straße"], min_count=1), start_from=MODEL)
