"""The options that are settled from the corpus and the other options, where they are not given.

docs/training.md has examples of them, and docs/performance.md the scores that they reach.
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
from tfw2v.vectors.subwords import Ngrams

_FEW_WORDS, _SMALL_CORPUS, _MOST_SHARED = 1000, 500_000, 96
_UPDATES_PER_ITEM = 900
_MANY_NEGATIVES = 20
_FOR_TEXT = {"window": 6, "negatives": _MANY_NEGATIVES}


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
    given = {name: value for name, value in given.items() if value is not None}
    options = ModelOptions(**given)
    usual = _for_items(options, vocabulary) if vocabulary.item_order else {}
    if _suits_many_negatives(options, vocabulary) and "negatives" not in given:
        # Each draw counts for more, which takes no more time.
        usual = _FOR_TEXT | {"shared_negatives": shared_negatives(options, vocabulary)}
    return ModelOptions(**usual | given)


def _for_items(options: ModelOptions, vocabulary: Vocabulary) -> dict[str, Any]:
    usual, objective = _FOR_ITEMS[str(vocabulary.item_order)], OBJECTIVES[options.objective]
    rate = {"learning_rate": usual.learning_rate} if objective.runs_on_engines else {}
    return usual.options | rate | {"sample": 0}


def _suits_many_negatives(options: ModelOptions, vocabulary: Vocabulary) -> bool:
    """They were found to help the usual mode, on about 3 MB of text or more."""
    is_usual = (options.architecture, options.objective) == ("skipgram", "negative")
    return is_usual and not vocabulary.item_order and vocabulary.counts.sum() >= _SMALL_CORPUS


def _has_many_negatives(options: ModelOptions, vocabulary: Vocabulary) -> bool:
    return _suits_many_negatives(options, vocabulary) and options.negatives >= _MANY_NEGATIVES


def weight_decay(options: ModelOptions, vocabulary: Vocabulary) -> float:
    """Settle `weight_decay`. Many negatives overfit rare words, the more so on little text."""
    if options.weight_decay is not None:
        return options.weight_decay
    if vocabulary.item_order:
        return _FOR_ITEMS[vocabulary.item_order].weight_decay
    if _has_many_negatives(options, vocabulary):
        return float(f"{33 / vocabulary.counts.sum() ** 0.5:.1g}")
    return 0.0


def most_lean(options: ModelOptions, vocabulary: Vocabulary) -> float | None:
    """Return the limit for `straightened`, or None where vectors stay as training left them."""
    if not _has_many_negatives(options, vocabulary):
        return None
    return 0.5 if options.subwords else 0.2  # unseen words are judged better near the mean


def backward_weight(vocabulary: Vocabulary) -> float:
    """Return what predicting an earlier word counts for. A recommendation looks forward."""
    return float(_FOR_ITEMS[vocabulary.item_order].backward_weight if vocabulary.item_order else 1)


def learning_rate(options: ModelOptions, vocabulary: Vocabulary) -> float:
    """Return the starting rate."""
    objective = OBJECTIVES[options.objective]
    if options.learning_rate or not objective.runs_on_engines:
        return options.learning_rate or objective.learning_rate
    if _has_many_negatives(options, vocabulary):  # each step is larger
        return float(f"{max(0.6 / vocabulary.counts.sum() ** 0.2, 0.015):.2g}")
    return ARCHITECTURES[options.architecture].learning_rate or objective.learning_rate


def sample(options: ModelOptions, vocabulary: Vocabulary) -> float:
    """Settle `sample`. Among few words, such as a shop's items, a large share marks no "the"."""
    usual = float(f"{max(0.4 / len(vocabulary), 1e-4):.1g}")
    return usual if options.sample is None else options.sample


def epochs(options: ModelOptions, vocabulary: Vocabulary) -> int:
    """Return 25 for 1 MB of text, 19 for 100 MB and 5 for 100 GB."""
    tokens = max(int(vocabulary.counts.sum()), 1)
    count = 450 / tokens**0.2
    if not (objective := OBJECTIVES[options.objective]).runs_on_engines:
        count = min(count, objective.most_epochs)
    elif vocabulary.item_order:  # weight decay stops overfitting, so only time sets a limit
        enough = max(50_000 / tokens**0.5, _UPDATES_PER_ITEM * len(vocabulary) / tokens)
        return int(np.clip(round(enough), 3, 60))
    elif _has_many_negatives(options, vocabulary):  # weight decay lets a few more pay off
        count = min(1.15 * count, 20)
    elif len(vocabulary) > _FEW_WORDS:  # more would overfit its rare words
        count = min(count, 25)
    return int(np.clip(round(count), 1, 50))


def shared_negatives(options: ModelOptions, vocabulary: Vocabulary) -> int:
    """Return how many negatives a block draws. Too few weigh so much each that quality falls."""
    if not OBJECTIVES[options.objective].draws_negatives:
        return 0
    pairs = ARCHITECTURES[options.architecture].pairs_per_centre(options.window)
    wanted = max(min(pairs * options.negatives // 2, _MOST_SHARED), options.negatives)
    if vocabulary.counts.sum() < _SMALL_CORPUS:  # where the time that more take is not felt
        wanted = max(wanted, 3 * BLOCK)
    return options.shared_negatives or -(-wanted // BLOCK) * BLOCK


def with_buckets(options: ModelOptions, vocabulary: Vocabulary) -> ModelOptions:
    """Fix the number of buckets. Unlike the other defaults, it cannot follow a growing model."""
    if options.subwords and options.buckets is None:
        return dataclasses.replace(options, buckets=Ngrams.usual_buckets(len(vocabulary)))
    return options


def settled(options: ModelOptions, vocabulary: Vocabulary) -> ModelOptions:
    """Return the options as training uses them, with none left to choose."""
    return dataclasses.replace(
        options,
        sample=sample(options, vocabulary),
        learning_rate=learning_rate(options, vocabulary),
        weight_decay=weight_decay(options, vocabulary),
        shared_negatives=shared_negatives(options, vocabulary) or None,
    )


def summary(options: ModelOptions, vocabulary: Vocabulary, epoch_count: int) -> str:
    """Describe the main settings in a line."""
    used, draws = settled(options, vocabulary), OBJECTIVES[options.objective].draws_negatives
    parts = [
        used.architecture,
        f"window {used.window}",
        f"negatives {used.negatives}" if draws else used.objective,
        f"epochs {epoch_count}",
        f"sample {used.sample:g}",
        f"learning rate {used.learning_rate:g}",
        used.weight_decay and f"weight decay {used.weight_decay:g}",
        used.buckets and f"subwords in {used.buckets:,} buckets",
    ]
    return ", ".join(str(part) for part in parts if part)
