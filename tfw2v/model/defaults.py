"""The options that are settled from the corpus and the other options, where they are not given.

docs/training.md has the measurements behind them.
"""

import dataclasses

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.model.architectures import ARCHITECTURES
from tfw2v.model.objectives import OBJECTIVES
from tfw2v.options import ModelOptions
from tfw2v.sampling.blocks import BLOCK

_FEW_WORDS, _SMALL_CORPUS, _MOST_SHARED = 1000, 500_000, 96
_RATE_WITH_SUBWORDS = 0.025


def learning_rate(options: ModelOptions) -> float:
    """Return the starting rate."""
    objective = OBJECTIVES[options.objective]
    if options.learning_rate or not objective.runs_on_engines:
        return options.learning_rate or objective.learning_rate
    usual = _RATE_WITH_SUBWORDS if options.subwords else objective.learning_rate
    return ARCHITECTURES[options.architecture].learning_rate or usual


def sample(options: ModelOptions, vocabulary: Vocabulary) -> float:
    """Settle `sample`. Among few words, such as a shop's items, a large share marks no "the"."""
    usual = float(f"{max(0.4 / len(vocabulary), 1e-4):.1g}")
    return usual if options.sample is None else options.sample


def epochs(options: ModelOptions, vocabulary: Vocabulary) -> int:
    """Return 25 for 1 MB of text, 16 for 100 MB and 4 for 100 GB."""
    count = 450 / max(int(vocabulary.counts.sum()), 1) ** 0.2
    if not (objective := OBJECTIVES[options.objective]).runs_on_engines:
        count = min(count, objective.most_epochs)
    elif options.subwords:  # 40, 6 and 1: n-grams overfit less, and are seen more often
        count = count**2 / 42
    elif len(vocabulary) > _FEW_WORDS:  # more would overfit its rare words
        count = min(count, 25)
    return int(np.clip(round(count), 1, 50))


def epochs_on(new: Vocabulary, options: ModelOptions, vocabulary: Vocabulary) -> int:
    """Return the default for a text. Many passes over a small addition undo the earlier text's."""
    usual, share = epochs(options, vocabulary), new.counts.sum() / vocabulary.counts.sum()
    return int(np.clip(round(usual * share**2), min(usual, 3), usual))


def shared_negatives(options: ModelOptions, vocabulary: Vocabulary) -> int:
    """Return how many negatives a block draws. Too few weigh so much each that quality falls."""
    if not OBJECTIVES[options.objective].draws_negatives:
        return 0
    pairs = ARCHITECTURES[options.architecture].pairs_per_centre(options.window)
    wanted = max(min(pairs * options.negatives // 2, _MOST_SHARED), options.negatives)
    if vocabulary.counts.sum() < _SMALL_CORPUS:  # where the time that more take is not felt
        wanted = max(wanted, 3 * BLOCK)
    return options.shared_negatives or -(-wanted // BLOCK) * BLOCK


def buckets(vocabulary: Vocabulary) -> int:
    """Return about as many buckets as a vocabulary of this size has distinct n-grams."""
    return int(np.clip(64 * len(vocabulary) ** 0.75, 1024, 2_000_000))


def with_buckets(options: ModelOptions, vocabulary: Vocabulary) -> ModelOptions:
    """Fix the number of buckets. Unlike the other defaults, it cannot follow a growing model."""
    if options.subwords and options.buckets is None:
        return dataclasses.replace(options, buckets=buckets(vocabulary))
    return options
