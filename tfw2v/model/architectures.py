"""The architectures: which words' vectors predict which word. Add one here and in options.py."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Each pair's row among the contexts, its input, and the word to predict."""


class Architecture(NamedTuple):
    """What sampling, the engines, prediction and the defaults ask of an architecture."""

    averages_context: bool  # see `Rule`
    draws_windows: bool  # or else the engines weigh each pair by its chance to be in the window
    learning_rate: float | None  # by default; None leaves it to the objective
    inputs_per_pair: Callable[[int], int]  # by window: the words that a prediction uses, on average
    pairs_per_centre: Callable[[int], int]  # by window, for the default number of shared negatives
    pairs: Callable[[np.ndarray, np.ndarray], Pairs]  # of centres and their padded contexts
    hidden: Callable[[np.ndarray], np.ndarray]  # of some words' vectors: a row for each prediction


def _each_context_word(centres: np.ndarray, contexts: np.ndarray) -> Pairs:
    rows, places = np.nonzero(contexts >= 0)
    return rows, centres[rows], contexts[rows, places]


ARCHITECTURES = {
    # A word predicts each word of its context.
    "skipgram": Architecture(
        averages_context=False,
        draws_windows=False,
        learning_rate=None,
        inputs_per_pair=lambda window: 1,
        pairs_per_centre=lambda window: window + 1,
        pairs=_each_context_word,
        hidden=lambda vectors: vectors,
    ),
    # The mean of a context predicts its centre.
    "cbow": Architecture(
        averages_context=True,
        draws_windows=True,  # its loss is not linear in the context
        learning_rate=0.05,
        inputs_per_pair=lambda window: window + 1,
        pairs_per_centre=lambda window: 6,
        pairs=lambda centres, contexts: (np.arange(len(centres)), contexts, centres),
        hidden=lambda vectors: vectors.mean(axis=0, keepdims=True),
    ),
}
