"""The defaults that depend on the corpus. docs/training.md has the measurements behind them."""

import dataclasses

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.options import ModelOptions


def default_buckets(vocabulary: Vocabulary) -> int:
    """Return about as many buckets as a vocabulary of this size has distinct n-grams."""
    return int(np.clip(64 * len(vocabulary) ** 0.75, 1024, 2_000_000))


def sample_of(options: ModelOptions, vocabulary: Vocabulary) -> float:
    """Settle `sample`. Among few words, such as a shop's items, a large share marks no "the"."""
    usual = float(f"{max(0.4 / len(vocabulary), 1e-4):.1g}")
    return usual if options.sample is None else options.sample


def default_epochs(options: ModelOptions, vocabulary: Vocabulary) -> int:
    """Return about 40 for 1 MB of text, 16 for 100 MB and 4 for 100 GB. More would overfit."""
    epochs = min(450 / max(int(vocabulary.counts.sum()), 1) ** 0.2, 50)
    if options.objective == "softmax":  # Adam needs few, and each is slow
        return min(round(epochs), 5)
    if options.subwords:  # as many for 1 MB, but 6 for 100 MB: n-grams are seen more often
        epochs = min(epochs**2 / 42, 50)
    return max(round(epochs), 1)


def with_buckets(options: ModelOptions, vocabulary: Vocabulary) -> ModelOptions:
    """Fix the number of buckets. Unlike the other defaults, it cannot follow a growing model."""
    if options.subwords and options.buckets is None:
        return dataclasses.replace(options, buckets=default_buckets(vocabulary))
    return options
