"""The options that are settled from the corpus and the other options, where they are not given.

docs/training.md has the measurements behind them.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.model.architectures import ARCHITECTURES
from tfw2v.model.objectives import OBJECTIVES
from tfw2v.options import ModelOptions
from tfw2v.sampling.blocks import BLOCK

_FEW_WORDS, _SMALL_CORPUS, _MOST_SHARED = 1000, 500_000, 96
_RATE_WITH_SUBWORDS = 0.025
_UPDATES_PER_ITEM = 900


class ForItems(NamedTuple):
    """The defaults for one kind of items. docs/items.md gives the reasons."""

    options: dict[str, Any]
    learning_rate: float
    weight_decay: float
    backward_weight: float


_FOR_ITEMS = {
    "ordered": ForItems({"negatives": 25}, 0.05, 0.05, 0.4),
    "unordered": ForItems({"architecture": "cbow", "window": 10, "negatives": 25}, 0.05, 0.005, 1),
}


def model_options(given: Mapping[str, Any], vocabulary: Vocabulary) -> ModelOptions:
    """Return the options of a new model, where those that are not given suit its words."""
    if not vocabulary.item_order:
        return ModelOptions(**given)
    usual = _FOR_ITEMS[vocabulary.item_order]
    options: dict[str, Any] = usual.options | {"sample": 0}
    if OBJECTIVES[given.get("objective", ModelOptions.objective)].runs_on_engines:
        options |= {"learning_rate": usual.learning_rate}
    return ModelOptions(**options | {k: v for k, v in given.items() if v is not None})


def weight_decay(options: ModelOptions, vocabulary: Vocabulary) -> float:
    """Settle `weight_decay`."""
    usual = _FOR_ITEMS[vocabulary.item_order].weight_decay if vocabulary.item_order else 0.0
    return usual if options.weight_decay is None else options.weight_decay


def backward_weight(vocabulary: Vocabulary) -> float:
    """Return what predicting an earlier word counts for. A recommendation looks forward."""
    return float(_FOR_ITEMS[vocabulary.item_order].backward_weight if vocabulary.item_order else 1)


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
    tokens = max(int(vocabulary.counts.sum()), 1)
    count = 450 / tokens**0.2
    if not (objective := OBJECTIVES[options.objective]).runs_on_engines:
        count = min(count, objective.most_epochs)
    elif vocabulary.item_order:  # weight decay stops overfitting, so only time sets a limit
        enough = max(50_000 / tokens**0.5, _UPDATES_PER_ITEM * len(vocabulary) / tokens)
        return int(np.clip(round(enough), 3, 60))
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
