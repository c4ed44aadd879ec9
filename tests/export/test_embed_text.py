"""The graph's tokenizer against the Python one."""

import functools
import unicodedata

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
from tfw2v.text.tokens.characters import UNSPACED, holds
from tfw2v.text.tokens.tokenizer import UNRECORDED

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
    "segmented": PHRASES | {"segment": "no", "stopwords": ["的"]},
}
SEGMENTED = "区块 区块链 链 t恤 แมว กิน กิ の 図書館 カメラ 3.5亿"
PIECES = [*" ".join([*TEXTS[:2], TEXTS[3]]).split(" "), "machine", "learning", "&", "\0", "\ufeff"]


@functools.cache
def vectors_for(name):
    if name == "file":
        vocabulary = tfw2v.Vocabulary(["the", "New", "york", "a", ",", "é"], tokenizer=UNRECORDED)
        return tfw2v.WordVectors(vocabulary, np.eye(6))
    vocabulary = tfw2v.Corpus.from_texts(TEXTS * 9, **SETTINGS[name]).vocabulary
    if name == "segmented":
        more = tfw2v.Corpus.from_texts([SEGMENTED], min_count=1).vocabulary
        vocabulary = vocabulary.merged_with(more)
    return tfw2v.WordVectors(vocabulary, np.random.default_rng(0).normal(size=(len(vocabulary), 8)))


@functools.cache
def graph_for(name):
    """Return the graph's tokenizer and its lookup."""
    graph, strings = (
        Signatures(vectors_for(name), ExportOptions()),
        tf.TensorSpec([None], tf.string),
    )
    return [tf.function(f, [strings], autograph=False) for f in (graph.tokens, graph.words)]


def graph_tokens(name, texts):
    rows = graph_for(name)[0](tf.constant(np.array(texts, object), tf.string)).to_list()
    return [[token.decode() for token in row] for row in rows]


@pytest.mark.parametrize("name", ["everything", "simplified", "whitespace", "items", "file"])
@pytest.mark.usefixtures("unverified_exports")
def test_embed_text_is_the_sentence_vector(name):
    vectors, texts = vectors_for(name), [*TEXTS, "", "?!", "unknown", "New York"]
    version = tfw2v.export_savedmodel(vectors, "base")
    words = ["國王", "乾隆", "T恤", "THE", "the\0x", "the\0", "👍🏽", "Node.JS", '"whole milk"']
    reply, lookup = ask(version, ("embed_text", {"texts": texts}), ("similar", {"words": words}))
    wanted = vectors.sentence_vectors(texts)
    np.testing.assert_allclose(reply["vectors"], wanted, atol=1e-6)
    assert reply["found"] == wanted.any(axis=1).tolist()
    assert lookup["found"] == [word in vectors for word in words]


@pytest.mark.parametrize("name", ["plain", "items"])
def test_a_large_request_is_read_a_slice_at_a_time(name, monkeypatch):
    vectors, sizes = vectors_for(name), []
    graph = Signatures(vectors, ExportOptions())

    def noting(texts, cut=graph.tokens):
        tf.numpy_function(sizes.append, [tf.reduce_sum(tf.strings.length(texts))], [])
        return cut(texts)

    noting.boundary = getattr(graph.tokens, "boundary", None)
    monkeypatch.setattr(graph, "tokens", noting)
    texts = ["", TEXTS[0] * 1500 + TEXTS[3] * 3000, *[TEXTS[1], TEXTS[3]] * 900, ""]
    reply = graph.trace()["embed_text"](texts=tf.constant(texts))
    np.testing.assert_allclose(reply["vectors"], vectors.sentence_vectors(texts), atol=2e-5)
    assert len(sizes) > 4
    assert max(sizes) < 90_000


# Arbitrary characters seldom meet in a way that a rule cares about, so these are mixed in.
TRICKY = [
    *"aIıİΣΟßẞ ,.'’_\"<>/=&#;+-0²①ﬁＡ\t\r\n\0\x1b\u200b\u200c\u200d\u00ad\ue001\ue002بर",
    *"\u0301\u0307\u0323\u0328\u0345\u094d\u09cd\u0bc6\u0bbe\u1100\u1161\u11a8가",
    *[
        "&amp",
        "&lt;",
        "&#xA;",
        "&#65",
        "&#xFFFE;",
        "&eacute",
        "<b>",
        "</x>",
        "<x>",
        "<x y=z",
        "<unk>",
    ],
    *["<!--", "-->", "www.", "http://", "c++", "New", "york", "THE", "👍🏽", "🇨"],
]
UNSPACED_PARTS = [*SEGMENTED.split(), *"区块的้ｶﾞ々⼈"]


def arbitrary_texts(*more):
    parts = st.characters(codec="utf-8") | st.sampled_from(TRICKY) | st.sampled_from(more or TRICKY)
    return st.lists(st.lists(parts, max_size=14).map("".join), max_size=12)


@pytest.mark.parametrize("name", ["segmented", "whitespace", "items", "file"])
@settings(max_examples=150)
@given(arbitrary_texts(*UNSPACED_PARTS))
def test_tokens_of_any_text_are_the_same(name, texts):
    assert graph_tokens(name, texts) == vectors_for(name).tokenize(texts)


@settings(max_examples=100)
@given(arbitrary_texts())
def test_tokens_are_the_same_where_no_segmenter_is_needed(texts):
    rows = zip(graph_tokens("plain", texts), vectors_for("plain").tokenize(texts), strict=True)
    assert all(ours == theirs for ours, theirs in rows if not holds(UNSPACED, "".join(theirs)))


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join), max_size=4))
def test_phrases_dictionary_and_stop_words_are_the_same(texts):
    assert graph_tokens("everything", texts) == vectors_for("everything").tokenize(texts)


def test_every_character_is_the_same():
    characters = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
    odd = [c for c in characters if unicodedata.category(c) not in ("Co", "Cn")] + characters[::99]
    texts = [
        unicodedata.normalize(form, " x".join(odd[start : start + 100]))
        for form in ("NFC", "NFD")
        for start in range(0, len(odd), 100)
    ]
    assert graph_tokens("segmented", texts) == vectors_for("segmented").tokenize(texts)


@pytest.mark.parametrize("name", ["everything", "items"])
@settings(max_examples=60)
@given(st.lists(st.tuples(*[st.sampled_from(s) for s in (TRICKY, PIECES, TRICKY)]).map("".join)))
def test_words_are_looked_up_alike(name, words):
    ids = graph_for(name)[1](tf.constant(np.array(words, object), tf.string)).ids.numpy()
    assert [None if n < 0 else n for n in ids] == list(
        map(vectors_for(name).vocabulary.find, words)
    )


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
