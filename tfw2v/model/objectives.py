"""The objectives: how the output table scores a word. Add one here and in options.py."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from tfw2v.model.state import ModelState

DrawNegatives = Callable[[], np.ndarray]


class Objective:
    """What sampling, the engines, prediction and the defaults ask of an objective.

    The answers here are those of full softmax, which scores every word and runs on stock Keras.
    """

    runs_on_engines = draws_negatives = has_tree = False
    scores_every_word = True  # or else a pair's candidates, each as a yes or a no
    most_words: float = 50_000
    learning_rate = 0.005  # by default; this one is for Adam
    most_epochs: float = 5  # by default; Adam needs few, and each is slow

    def candidates(
        self, state: "ModelState", words: np.ndarray, negatives: DrawNegatives
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the output rows that `model.pairs` scores for each true word, and the labels."""
        return np.zeros((len(words), 0), np.int32), words

    def probabilities(self, state: "ModelState", scores: np.ndarray) -> np.ndarray:
        """Turn one hidden vector's scores against every output row into one for each word."""
        weights = np.exp(scores - scores.max())
        return weights / weights.sum()

    def decisions(self, state: "ModelState") -> float:
        """Return how many yes-or-no decisions the engines make for a pair, or a little more."""
        raise NotImplementedError

    def output_uses(self, state: "ModelState", shares: np.ndarray) -> np.ndarray:
        """Given each word's share of the pairs, return how often a pair scores each output row."""
        raise NotImplementedError


class _Logistic(Objective):
    runs_on_engines, scores_every_word = True, False
    most_words = most_epochs = math.inf


class _NegativeSampling(_Logistic):
    """Tell the true word from a few that are drawn at random."""

    draws_negatives, learning_rate = True, 0.035

    def candidates(
        self, state: "ModelState", words: np.ndarray, negatives: DrawNegatives
    ) -> tuple[np.ndarray, np.ndarray]:
        candidates = np.concatenate([words[:, None], negatives()], axis=1)
        # In a tiny vocabulary a negative can be the true word, and then its label says so.
        return candidates, (candidates == words[:, None]).astype(np.float32)

    def probabilities(self, state: "ModelState", scores: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):  # a score is the word's log odds against its draws
            odds = scores + np.log(state.options.negatives * state.negative_chances())
        return super().probabilities(state, -np.logaddexp(0, -odds))

    def decisions(self, state: "ModelState") -> float:
        return 1 + state.options.negatives

    def output_uses(self, state: "ModelState", shares: np.ndarray) -> np.ndarray:
        return shares + state.options.negatives * state.negative_chances()


class _HierarchicalSoftmax(_Logistic):
    """Choose each turn on the way down a Huffman tree to the true word."""

    has_tree, learning_rate = True, 0.025

    def candidates(
        self, state: "ModelState", words: np.ndarray, negatives: DrawNegatives
    ) -> tuple[np.ndarray, np.ndarray]:
        turns = state.paths[words]
        return turns >> 1, (1 - (turns & 1)).astype(np.float32)

    def probabilities(self, state: "ModelState", scores: np.ndarray) -> np.ndarray:
        # By turn (2 · node + code), and a last zero for the paths' padding.
        log_chances = np.append(-np.logaddexp(0, np.stack([-scores, scores], axis=1)), 0)
        return np.exp(log_chances[state.paths].sum(axis=1))

    def decisions(self, state: "ModelState") -> float:
        return 1 + math.log2(len(state.vocabulary))

    def output_uses(self, state: "ModelState", shares: np.ndarray) -> np.ndarray:
        words, depths = np.nonzero(state.paths >= 0)
        return np.bincount(state.paths[words, depths] >> 1, shares[words], len(shares))


OBJECTIVES = {
    "negative": _NegativeSampling(),
    "hierarchical": _HierarchicalSoftmax(),
    "softmax": Objective(),
}
