import gensim
import numpy as np
import pytest

import tfw2v
from tests.support.corpora import spelt
from tfw2v.text.phrases import collocations
from tfw2v.text.tokens import spool


def prose(seed=0):
    random = np.random.default_rng(seed)
    parts = [f"w{n}" for n in range(60)] + ["of", "the"] * 3
    parts += ["new york", "new york times", "bank of the west", "ha ha ha", "york times square"]
    return [" ".join(random.choice(parts, random.integers(0, 25))).split() for _ in range(600)]


@pytest.mark.parametrize("connectors", [[], ["of", "the"]])
@pytest.mark.parametrize(
    ("scoring", "theirs", "threshold"), [("npmi", "npmi", 0.2), ("mikolov", "default", 1)]
)
@pytest.mark.parametrize("chunk", [1 << 22, 4 * 37])
def test_scores_and_joins_are_gensims(monkeypatch, connectors, scoring, theirs, threshold, chunk):
    monkeypatch.setattr(spool, "_CHUNK_BYTES", chunk)
    monkeypatch.setattr(collocations, "_PAIRS_PER_BUCKET", chunk * 10)
    sentences = prose()
    peer = gensim.models.Phrases(
        sentences, 5, threshold, scoring=theirs, connector_words=frozenset(connectors)
    )
    options = {"phrase_scoring": scoring, "phrase_threshold": threshold, "connectors": connectors}
    phrases = tfw2v.Phrases.learn(sentences, **options)
    assert "new_york" in phrases.scores
    assert phrases.scores == pytest.approx(peer.export_phrases())
    assert phrases.apply(prose(1)) == [peer[words] for words in prose(1)]
    corpus = tfw2v.Corpus.from_sentences(sentences, min_count=1, **options)
    assert spelt(corpus) == [peer[words] for words in sentences if words]


def test_second_pass_grows_phrases_and_queries_see_them():
    texts = (" ".join(words).title() for words in prose())
    tfw2v.train(
        texts,
        "m.w2v",
        phrase_passes=2,
        connectors="OF,the",
        stopwords=["the", "of"],
        dim=4,
        epochs=1,
    )
    vectors = tfw2v.load_vectors("m.w2v")
    assert vectors.tokenize(["The New York Times, Bank of the West"]) == [
        ["new_york_times", "bank_of_the_west"]
    ]
    more = tfw2v.Corpus.from_texts(["new york times w1"], known=vectors.vocabulary)
    assert spelt(more) == [["new_york_times", "w1"]]


def test_no_phrase_jumps_a_stop_word_and_none_is_fine():
    corpus = tfw2v.Corpus.from_texts(["king of england"] * 9, stopwords=["of"], phrases=True)
    assert corpus.vocabulary.words == ["king", "england"]
    assert tfw2v.Phrases.learn([["a"]]).apply([["a", "b"], []]) == [["a", "b"], []]
