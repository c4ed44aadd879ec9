"""The graph's tokenizer against the Python one."""

import functools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tfw2v
from tests.support.exports import ask
from tfw2v.export.graph.matching import LongestMatch
from tfw2v.export.graph.signatures import Signatures
from tfw2v.options import ExportOptions

TEXTS = [
    "The Bank of the West in New York City, isn’t it? C++ & AT&T cost $1,000 ① 👍🏽",
    "caf&eacute; don&#146;t &amp;hellip; &#x41;&#66 salt&not &nosuch; <br> http://a.b/c Node.js!",
    "我买了T恤和U盘，乾隆 國王在北京 Machine Learning 云原生的 नमस्ते",
    "whole milk, rolls/buns ,　tropical fruit,,\u200b a\nb",
]
PHRASES = {"phrase_passes": 2, "connectors": "of,the", "phrase_threshold": 0.1}
SETTINGS = {
    "plain": {},
    "everything": PHRASES
    | {"stopwords": ["it", "了"], "user_dict": ["node.js", "machine learning", "云原生"]},
    "simplified": {"simplified": True, "han_only": True},
    "whitespace": PHRASES | {"tokenizer": "whitespace", "stopwords": ["in"]},
    "items": {"separator": ","},
}
PIECES = [*" ".join([*TEXTS[:2], TEXTS[3]]).split(" "), "machine", "learning", "&", "\0", "\ufeff"]


@functools.cache
def vectors_for(name):
    vocabulary = tfw2v.Corpus.from_texts(TEXTS * 9, **SETTINGS[name]).vocabulary
    return tfw2v.WordVectors(vocabulary, np.random.default_rng(0).normal(size=(len(vocabulary), 8)))


@functools.cache
def graph_tokenizer(name):
    tokens = Signatures(vectors_for(name), ExportOptions()).tokens
    return tf.function(tokens, [tf.TensorSpec([None], tf.string)], autograph=False)


@pytest.mark.parametrize("name", SETTINGS)
def test_embed_text_is_the_sentence_vector(name):
    vectors, texts = vectors_for(name), [*TEXTS, "", "?!", "unknown", "New York"]
    version = tfw2v.export_savedmodel(vectors, "base")
    words = ["國王", "乾隆", "T恤", "THE", "the\0x"]
    reply, lookup = ask(version, ("embed_text", {"texts": texts}), ("similar", {"words": words}))
    wanted = vectors.sentence_vectors(texts)
    np.testing.assert_allclose(reply["vectors"], wanted, atol=1e-6)
    assert reply["found"] == wanted.any(axis=1).tolist()
    assert lookup["found"] == [word in vectors for word in words]


@pytest.mark.parametrize("name", ["plain", "everything", "whitespace", "items"])
@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join), max_size=4))
def test_tokens_of_text_without_han_are_the_same(name, texts):
    got = graph_tokenizer(name)(tf.constant(texts, tf.string)).to_list()
    assert [[token.decode() for token in row] for row in got] == vectors_for(name).tokenize(texts)


@settings(max_examples=40)
@given(st.sets(st.text("abc", min_size=1, max_size=4), max_size=6), st.lists(st.text("abc")))
def test_longest_match_is_greedy(entries, texts):
    def greedy(text):
        while text:
            word = max((e for e in entries if text.startswith(e)), key=len, default=text[0])
            text = text[len(word) :]
            yield word.encode()

    units = tf.strings.unicode_split(tf.constant(texts, tf.string), "UTF-8")
    assert LongestMatch(entries)(units, "")[0].to_list() == [list(greedy(text)) for text in texts]
