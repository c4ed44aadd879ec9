"""The defaults that depend on the corpus. docs/training.md has the measurements behind them."""

import dataclasses

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.options import ModelOptions
from tfw2v.training.blocks import BLOCK

_FEW_WORDS, _SMALL_CORPUS, _MOST_SHARED = 1000, 500_000, 96


def default_buckets(vocabulary: Vocabulary) -> int:
    """Return about as many buckets as a vocabulary of this size has distinct n-grams."""
    return int(np.clip(64 * len(vocabulary) ** 0.75, 1024, 2_000_000))


def sample_of(options: ModelOptions, vocabulary: Vocabulary) -> float:
    """Settle `sample`. Among few words, such as a shop's items, a large share marks no "the"."""
    usual = float(f"{max(0.4 / len(vocabulary), 1e-4):.1g}")
    return usual if options.sample is None else options.sample


def default_epochs(options: ModelOptions, vocabulary: Vocabulary) -> int:
    """Return 25 for 1 MB of text, 16 for 100 MB and 4 for 100 GB."""
    epochs = 450 / max(int(vocabulary.counts.sum()), 1) ** 0.2
    if options.objective == "softmax":  # Adam needs few, and each is slow
        epochs = min(epochs, 5)
    elif options.subwords:  # 40, 6 and 1: n-grams overfit less, and are seen more often
        epochs = epochs**2 / 42
    elif len(vocabulary) > _FEW_WORDS:  # more would overfit its rare words
        epochs = min(epochs, 25)
    return int(np.clip(round(epochs), 1, 50))


def epochs_on(new: Vocabulary, options: ModelOptions, vocabulary: Vocabulary) -> int:
    """Return the default for a text. Many passes over a small addition undo the earlier text's."""
    usual, share = default_epochs(options, vocabulary), new.counts.sum() / vocabulary.counts.sum()
    return int(np.clip(round(usual * share**2), min(usual, 3), usual))


def shared_negatives(options: ModelOptions, vocabulary: Vocabulary) -> int:
    """Return how many negatives a block draws. Too few weigh so much each that quality falls."""
    if options.objective != "negative":
        return 0
    pairs_per_centre = 6 if options.architecture == "cbow" else options.window + 1
    wanted = max(min(pairs_per_centre * options.negatives // 2, _MOST_SHARED), options.negatives)
    if vocabulary.counts.sum() < _SMALL_CORPUS:  # where the time that more take is not felt
        wanted = max(wanted, 3 * BLOCK)
    return options.shared_negatives or -(-wanted // BLOCK) * BLOCK


def with_buckets(options: ModelOptions, vocabulary: Vocabulary) -> ModelOptions:
    """Fix the number of buckets. Unlike the other defaults, it cannot follow a growing model."""
    if options.subwords and options.buckets is None:
        return dataclasses.replace(options, buckets=default_buckets(vocabulary))
    return options
