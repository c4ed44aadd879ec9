"""The distributions that training draws from: which words stay, and which are negatives."""

from typing import NamedTuple

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.options import ModelOptions


class Sampling(NamedTuple):
    """How blocks are drawn for a model, with its defaults settled."""

    vocabulary: Vocabulary
    window: int
    draws_windows: bool  # or else each is the whole `window`
    shuffles: bool  # each sentence, as the order in a basket means nothing
    sample: float
    shared_negatives: int
    negative_chances: np.ndarray
    seed: int


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """Return each word's chance to survive subsampling: (√(z/t) + 1) · t/z, at most 1."""
    if sample == 0:
        return np.ones(len(counts))
    t_over_z = sample * max(counts.sum(), 1) / np.maximum(counts, 1)
    return np.minimum(np.sqrt(t_over_z) + t_over_z, 1.0)


def negative_probabilities(counts: np.ndarray, options: ModelOptions) -> np.ndarray:
    """Return each word's chance to be drawn as a negative."""
    if options.sampler == "uniform":
        weights = np.ones(len(counts))
    elif options.sampler == "log-uniform":
        weights = np.log1p(1 / np.arange(1, len(counts) + 1))
    else:
        weights = np.maximum(counts, 1).astype(np.float64) ** options.exponent
        weights *= (counts > 0) | (not counts.any())  # words from a vector file have no count
    return weights / weights.sum()


def alias_table(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Build Walker's alias table: column i gives i with chance `own[i]`, else `alias[i]`.

    The heavy columns fill the light ones in order. A heavy column that gives too much becomes
    light, and the next heavy one fills it; running sums find all of that without a loop.
    """
    own = probabilities * len(probabilities)
    alias = np.arange(len(own))
    light, heavy = np.flatnonzero(own < 1), np.flatnonzero(own > 1)
    if light.size and heavy.size:
        needed = np.concatenate([[0], np.cumsum(1 - own[light])])
        spare = np.cumsum(own[heavy] - 1)[:-1]
        alias[light] = heavy[np.searchsorted(spare, needed[:-1], side="right")]
        given = needed[np.minimum(np.searchsorted(needed, spare), light.size)]
        own[heavy[:-1]] = 1 - (given - spare)
        alias[heavy[:-1]] = heavy[1:]
    return np.clip(own, 0, 1), alias
