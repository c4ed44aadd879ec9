"""The one ranking of `recommend`. export/graph/recommending.py runs it in a graph."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError
from tfw2v.options import ModelOptions
from tfw2v.sampling.distributions import negative_probabilities
from tfw2v.vectors.means import mean_rows
from tfw2v.vectors.search import inverse_lengths, nearest, unit

if TYPE_CHECKING:
    from tfw2v.vectors.word_vectors import WordVectors

_RECENCY = 0.5
# Weight decay flattens what was learned, and sequences get more of it. Popularity must follow.
_DISCOUNT_IF_ORDERED, _DISCOUNT = 0.375, 0.2


def recency(vocabulary: Vocabulary) -> float:
    """Return what an item of a history weighs beside the one after it."""
    return _RECENCY if vocabulary.item_order == "ordered" else 1.0


@dataclasses.dataclass(frozen=True, eq=False)
class Predictor:
    """A model's output table, which scores an item as the one that goes with a history."""

    outputs: np.ndarray
    vocabulary: Vocabulary
    options: ModelOptions

    @classmethod
    def of(
        cls, vocabulary: Vocabulary, options: ModelOptions, outputs: np.ndarray
    ) -> "Predictor | None":
        """Return a model's, unless its words are text, or its output rows are a tree's nodes."""
        is_text = vocabulary.tokenizer.folds and not vocabulary.item_order
        if is_text or options.objective == "hierarchical":
            return None
        return cls(outputs, vocabulary, options)

    @functools.cached_property
    def table(self) -> np.ndarray:
        """[V, D + 1]: the output rows and each item's bias. Scores are this times (mean, 1)."""
        counts, words = np.maximum(self.vocabulary.counts, 1), len(self.vocabulary)
        discount = _DISCOUNT_IF_ORDERED if self.vocabulary.item_order == "ordered" else _DISCOUNT
        biases = -discount * np.log(counts / counts.mean())
        if self.options.objective == "negative":  # a score is the log odds against the draws
            draws = self.options.negatives * negative_probabilities(counts, self.options)
            biases += np.log(draws * words)
        return np.column_stack([self.outputs, biases.astype(np.float32)])

    @functools.cached_property
    def scales(self) -> np.ndarray:
        """One factor, for every row, that brings scores into the range of cosines."""
        inverses = inverse_lengths(self.table)
        return np.full(len(inverses), inverses.min(where=inverses > 0, initial=1), np.float32)


def known_ids(vocabulary: Vocabulary, histories: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of the histories' known items, and where each history starts among them."""
    find, found = functools.cache(vocabulary.find), []
    for history in histories:
        if isinstance(history, str | bytes) or not isinstance(history, Iterable):
            raise InputError(
                f"expected a list of histories, such as [['milk', 'bread']]; one is {history!r:.40}"
            )
        items = np.asarray(history).tolist() if hasattr(history, "__array__") else history
        found.append([row for row in map(find, items) if row is not None])
    return np.fromiter(itertools.chain(*found), np.intp), np.cumsum([0, *map(len, found)])


def rank(vectors: "WordVectors", histories: Iterable[Any], k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids and scores, [Q, k], of the best items. Spare places have id -1."""
    vocabulary, predictor = vectors.vocabulary, vectors.predictor
    ids, offsets = known_ids(vocabulary, histories)
    means = mean_rows(vectors.vectors, ids, offsets, recency(vocabulary))
    owners = np.repeat(np.arange(len(means)), np.diff(offsets))
    barred, k = np.column_stack([owners, ids]), min(k, len(vectors))
    if predictor is None:
        best, scores = nearest(vectors.vectors, vectors.inverse_lengths, unit(means), k, barred)
    else:
        queries = np.column_stack([means, np.ones(len(means), np.float32)])
        best, scores = nearest(predictor.table, predictor.scales, unit(queries), k, barred)
        scores *= np.linalg.norm(queries, axis=1, keepdims=True) / predictor.scales[0]
    is_empty = np.diff(offsets) == 0
    best[is_empty], scores[is_empty] = np.arange(k), 0  # ids go by popularity
    return best, scores
