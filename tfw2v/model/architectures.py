"""The architectures: which words' vectors predict which word. Add one here and in options.py."""

import abc

import numpy as np


class Architecture(abc.ABC):
    """What sampling, the engines, prediction and the defaults ask of an architecture."""

    averages_context: bool  # see `Rule`
    draws_windows: bool  # or else the engines weigh each pair by its chance to be in the window
    learning_rate: float | None  # by default; None leaves it to the objective

    @abc.abstractmethod
    def inputs_per_pair(self, window: int) -> int:
        """Return how many words' vectors a prediction uses, on average."""

    @abc.abstractmethod
    def pairs_per_centre(self, window: int) -> int:
        """Return how many pairs a centre counts for, in the default number of shared negatives."""

    @abc.abstractmethod
    def pairs(self, centres: np.ndarray, contexts: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return each pair's row in the padded `contexts`, its input, and the word to predict."""

    @abc.abstractmethod
    def hidden(self, vectors: np.ndarray) -> np.ndarray:
        """Turn some words' vectors into those that predict, a row for each prediction."""


class _SkipGram(Architecture):
    """A word predicts each word of its context."""

    averages_context, draws_windows, learning_rate = False, False, None

    def inputs_per_pair(self, window: int) -> int:
        return 1

    def pairs_per_centre(self, window: int) -> int:
        return window + 1

    def pairs(self, centres: np.ndarray, contexts: np.ndarray) -> tuple[np.ndarray, ...]:
        rows, places = np.nonzero(contexts >= 0)
        return rows, centres[rows], contexts[rows, places]

    def hidden(self, vectors: np.ndarray) -> np.ndarray:
        return vectors


class _Cbow(Architecture):
    """The mean of a context predicts its centre. Its loss is not linear in the context."""

    averages_context, draws_windows, learning_rate = True, True, 0.05

    def inputs_per_pair(self, window: int) -> int:
        return window + 1

    def pairs_per_centre(self, window: int) -> int:
        return 6

    def pairs(self, centres: np.ndarray, contexts: np.ndarray) -> tuple[np.ndarray, ...]:
        return np.arange(len(centres)), contexts, centres

    def hidden(self, vectors: np.ndarray) -> np.ndarray:
        return vectors.mean(axis=0, keepdims=True)


ARCHITECTURES = {"skipgram": _SkipGram(), "cbow": _Cbow()}
