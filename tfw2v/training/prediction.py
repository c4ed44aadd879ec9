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
    if options.objective == "negative":  # a score is the word's log odds against its draws
        with np.errstate(divide="ignore"):
            odds = scores + np.log(options.negatives * negative_probabilities(counts, options))
        scores = -np.logaddexp(0, -odds)
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()
