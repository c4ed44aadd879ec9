"""From the output table to a probability for every word."""

import numpy as np

from tfw2v.options import ModelOptions
from tfw2v.training.sampling import negative_probabilities


def word_probabilities(
    scores: np.ndarray, options: ModelOptions, counts: np.ndarray, paths: np.ndarray
) -> np.ndarray:
    """Turn one hidden vector's scores against every output row into [V] probabilities."""
    scores = scores.astype(np.float64)
    if options.objective == "hierarchical":
        # By turn (2 · node + code), and a last zero for the paths' padding.
        log_chances = np.append(-np.logaddexp(0, np.stack([-scores, scores], axis=1)), 0)
        return np.exp(log_chances[paths].sum(axis=1))
    weights = np.exp(scores - scores.max())
    if options.objective == "negative":  # it learns each word's odds against the sampler
        weights *= negative_probabilities(counts, options)
    return weights / weights.sum()
