import json
from collections import Counter

import keras
import numpy as np
import pytest

import tfw2v
from tfw2v.cli.main import main
from tfw2v.sampling.blocks import BLOCK
from tfw2v.sampling.draws import Subsampler


def numbered(lengths, **options):
    """A model and a corpus in which each position has its own word, whose id is the position."""
    sentences = np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])
    corpus = tfw2v.Corpus.from_sentences(sentences, min_count=1)
    return tfw2v.Word2Vec(corpus.vocabulary, dim=4, sample=0, **options), corpus, sentences


def centres(dataset):
    found = []
    for blocks in dataset.as_numpy_iterator():
        halo = (blocks.words.shape[1] - BLOCK) // 2
        found += blocks.words[:, halo : halo + BLOCK][blocks.windows > 0].tolist()
    return found


def true_pairs(sentences, window):
    return Counter((a, b) for s in sentences for a in s for b in s if 0 < abs(a - b) <= window)


def test_each_epoch_visits_every_position_in_a_new_order():
    model, corpus, _ = numbered([7, 1, 20_000, 2, 33])
    dataset = model.dataset(corpus)
    first, second = centres(dataset), centres(dataset)
    assert sorted(first) == sorted(second) == list(range(len(corpus)))
    assert first != second


@pytest.mark.parametrize("window", [1, 5, 40])
def test_blocks_hold_every_pair_once_and_none_across_sentences(window):
    model, corpus, sentences = numbered([3, 1, 150, 2, 17], window=window)
    found = Counter()
    for blocks in model.dataset(corpus, steps=7).as_numpy_iterator():
        halo = (blocks.words.shape[1] - BLOCK) // 2
        for words, marks, windows in zip(*blocks[:3], strict=True):
            for centre, reach in enumerate(windows, halo):
                distance = np.abs(np.arange(len(words)) - centre)
                near = (marks == marks[centre]) & (distance > 0) & (distance <= reach)
                found.update((words[centre], word) for word in words[near])
    assert found == true_pairs(sentences, window)


def test_fit_draws_afresh_and_cuts_no_epoch_short():
    model, corpus, _ = numbered([2] * 5000)
    model.compile()
    pairs, passes = [], []

    def note(epoch, logs):
        pairs.append(float(model.metrics[0].count))
        passes.append(model.progress.passes)

    model.fit(
        model.dataset(corpus),
        epochs=3,
        verbose=0,
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=note)],
    )
    assert pairs == [10_000] * 3
    assert passes == [1, 2, 3]


def test_subsampling_keeps_the_stated_share():
    corpus = tfw2v.Corpus.from_sentences([["the"] * 100_000])
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=4, sample=1e-3)
    assert len(centres(model.dataset(corpus))) / 100_000 == pytest.approx(0.0326, abs=0.002)


def test_corpus_with_its_own_vocabulary_is_translated():
    model, _, _ = numbered([5])
    other = tfw2v.Corpus.from_sentences([["new", 4, 4, 2]], min_count=1)
    assert sorted(centres(model.dataset(other))) == [2, 4, 4]


def test_pairs_follow_the_shrinking_window_and_avoid_contexts():
    model, corpus, sentences = numbered([20] * 500, window=3, sampler="uniform")
    dataset = model.pairs(corpus, 256, avoid_contexts=True)
    epochs = [list(dataset.as_numpy_iterator()) for _ in range(2)]
    assert len(epochs[0]) == len(epochs[1]) == len(dataset)
    targets, candidates = (
        np.concatenate(part) for part in zip(*(x for x, _ in epochs[0]), strict=True)
    )
    assert (epochs[0][0][0][0] != epochs[1][0][0][0]).any()
    assert (epochs[0][0][1] == [1, 0, 0, 0, 0, 0]).all()
    found = set(zip(targets, candidates[:, 0], strict=True))
    assert set(true_pairs(sentences, 1)) <= found <= set(true_pairs(sentences, 3))
    distances = np.bincount(np.abs(targets - candidates[:, 0]))[1:] / [19, 18, 17]
    np.testing.assert_allclose(distances / distances[0], [1, 2 / 3, 1 / 3], atol=0.02)
    beside = (np.abs(candidates[:, 1:] - targets[:, None]) == 1) & (
        candidates[:, 1:] // 20 == targets[:, None] // 20
    )
    assert not beside.any()


def test_wide_windows_make_smaller_steps():
    placement = numbered([5], threads=2)[0].placement
    assert placement.steps_per_epoch(10**8, 2048) >= 31 * placement.steps_per_epoch(10**8, 42)


def test_unknown_words_do_not_make_a_tiny_corpus_count_as_large():
    model, corpus, sentences = numbered([10] * 40)
    padded = tfw2v.Corpus.from_sentences([*sentences, ["other"] * 100_000], min_count=1)
    sizes = [sum(len(b.words) for b in model.dataset(text)) for text in (corpus, padded)]
    assert sizes == [400, 400]


def test_sentence_numbers_stay_exact_in_float32():
    ends = np.append(np.zeros(2**24, np.int64), [1, 2, 3])
    keep_all = Subsampler(np.ones(1), np.zeros(1), padding=0)
    stream, *_ = keep_all(np.zeros(3, np.int32), ends, 0, 3, np.random.default_rng(0))
    assert len(set(stream[1].astype(np.float32))) == 3


def test_a_look_at_a_dataset_changes_neither_the_next_fit_nor_the_epochs(corpus, capsys):
    for name, looks in ("plain", 0), ("looked", 2):
        model = tfw2v.Word2Vec(corpus.vocabulary, dim=4, threads=1)
        model.compile()
        for _ in range(looks):
            next(iter(model.dataset(corpus)))
            next(iter(model.pairs(corpus)))
        model.fit(model.dataset(corpus), epochs=2, verbose=0)
        next(iter(model.dataset(corpus)))
        tfw2v.save_model(model, name)
    np.testing.assert_array_equal(*(tfw2v.load_vectors(n).vectors for n in ("plain", "looked")))
    with pytest.raises(SystemExit):
        main(["info", "looked", "--json"])
    assert json.loads(capsys.readouterr().out)["epochs"] == 2
