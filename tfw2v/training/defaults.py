"""The defaults that depend on the corpus. docs/training.md has the measurements behind them."""

import dataclasses

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.options import ModelOptions


def _buckets(words: int) -> int:
    """Return about as many buckets as a vocabulary of this size has distinct n-grams."""
    return int(np.clip(64 * words**0.75, 1024, 2_000_000))


def settled(options: ModelOptions, vocabulary: Vocabulary) -> ModelOptions:
    """Fill in what the user left to the vocabulary."""
    if options.subwords and options.buckets is None:
        options = dataclasses.replace(options, buckets=_buckets(len(vocabulary)))
    return options
