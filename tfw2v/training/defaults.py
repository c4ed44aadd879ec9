"""The defaults that depend on the corpus. docs/training.md has the measurements behind them."""

import dataclasses

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.options import ModelOptions


def _buckets(words: int) -> int:
    """Return about as many buckets as a vocabulary of this size has distinct n-grams."""
    return int(np.clip(64 * words**0.75, 1024, 2_000_000))


def _sample(words: int) -> float:
    """Among a few words, such as a shop's items, all have large shares, and none is a "the"."""
    return float(f"{max(0.4 / words, 1e-4):.1g}")


def default_epochs(options: ModelOptions, vocabulary: Vocabulary) -> int:
    """Return about 40 for 1 MB of text, 16 for 100 MB and 4 for 100 GB. More would overfit."""
    epochs = min(450 / max(int(vocabulary.counts.sum()), 1) ** 0.2, 50)
    if options.objective == "softmax":  # Adam needs few, and each is slow
        return min(round(epochs), 5)
    if options.subwords:  # as many for 1 MB, but 6 for 100 MB: n-grams are seen more often
        epochs = min(epochs**2 / 42, 50)
    return max(round(epochs), 1)


def settled(options: ModelOptions, vocabulary: Vocabulary) -> ModelOptions:
    """Fill in what the user left to the vocabulary."""
    if options.sample is None:
        options = dataclasses.replace(options, sample=_sample(max(len(vocabulary), 1)))
    if options.subwords and options.buckets is None:
        options = dataclasses.replace(options, buckets=_buckets(len(vocabulary)))
    return options
