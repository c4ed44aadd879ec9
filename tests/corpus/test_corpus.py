from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import tfw2v
from tests.support.corpora import spelt


@given(st.lists(st.lists(st.sampled_from(["a", "B", "c d", "é", 7, "7", -1]))), st.integers(1, 4))
def test_corpus_is_the_sentences_without_rare_words(sentences, min_count):
    counts = Counter(str(token) for tokens in sentences for token in tokens)
    kept = [[str(t) for t in tokens if counts[str(t)] >= min_count] for tokens in sentences]
    assume(any(kept))
    corpus = tfw2v.Corpus.from_sentences(iter(sentences), min_count=min_count)
    assert spelt(corpus) == [tokens for tokens in kept if tokens]
    assert corpus.vocabulary.counts.tolist() == [counts[word] for word in corpus.vocabulary]
    assert (np.diff(corpus.vocabulary.counts) <= 0).all()
    assert (corpus.tokens_read, corpus.longest_sentence) == (counts.total(), max(map(len, kept)))


def test_max_vocab_and_integer_items():
    corpus = tfw2v.Corpus.from_sentences(np.array([[5, 9, 9, 3, 3, 3]]), min_count=1, max_vocab=2)
    assert corpus.vocabulary.words == ["3", "9"]
    assert corpus.vocabulary.id_of(np.int64(9)) == 1
    assert isinstance(corpus.ids, np.memmap)


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        (["a whole string"], "must be a list of tokens"),
        ("a string", "must be a list of tokens"),
        ([[["nested"]]], "string or an integer"),
        ([[1.5]], "string or an integer"),
        ([[], [""]], "empty"),
        ([["a", "a"]], "no word occurs 5 times .the highest count is 2"),
        ([["\ud83d"] * 5], "not valid Unicode"),
    ],
)
def test_bad_sentences(sentences, message):
    with pytest.raises(tfw2v.InputError, match=message):
        tfw2v.Corpus.from_sentences(sentences)


def test_saved_corpus_trains_as_its_text_does(corpus, cluster_file):
    corpus.save("c")
    first, second = (
        tfw2v.train(source, dim=4, epochs=1, threads=1) for source in ("c", cluster_file)
    )
    assert first.vectors.vectors.tobytes() == second.vectors.vectors.tobytes()
    with pytest.raises(tfw2v.InputError, match="min_count cannot change"):
        tfw2v.train("c", min_count=2)


def test_no_temporary_file_has_a_name(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    corpus = tfw2v.Corpus.from_sentences([["a", "b"]] * 9, phrases=True, phrase_threshold=0.99)
    assert len(corpus) and not list(Path().iterdir())


@pytest.mark.parametrize(
    ("part", "place", "value"),
    [
        ("ids", 5, 80),
        ("ids", 5, -1),
        ("offsets", 0, -9),
        ("offsets", 7, 2**40),
        ("offsets", -1, 2**40),
    ],
)
def test_damaged_corpus_folder_is_refused(corpus, part, place, value):
    corpus.save("c")
    np.load(next(Path("c").glob(f"{part}.*")), "r+")[place] = value
    with pytest.raises(tfw2v.InputError, match=r"do not fit|end early"):
        tfw2v.Corpus.load("c")


def test_min_count_zero_keeps_every_word():
    assert tfw2v.Corpus.from_sentences([["a", "b"]], min_count=0).vocabulary.limits.min_count == 1


def test_sentences_that_were_never_split_get_a_message(caplog):
    with pytest.raises(tfw2v.InputError, match="look like whole sentences, such as 'the cat sat'"):
        tfw2v.Corpus.from_sentences([["the cat sat", "the dog ran"]], min_count=1)
    assert len(tfw2v.Corpus.from_sentences([["red toy car", "big tea pot"]] * 5)) == 10
    assert "Unless they are items" in caplog.text
