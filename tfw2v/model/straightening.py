"""Taking out most of the one direction that all vectors lean in, without changing any score.

With many negatives, most scores must be far below zero. The model has no bias, so it makes all
input vectors point one way and all output vectors the other. That raises every cosine, and most of
all those of rare words. So the inputs are shortened in that direction, and the outputs lengthened.
"""

import numpy as np


def straightened(
    inputs: np.ndarray, outputs: np.ndarray, most_lean: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return both tables, with the words' vectors leaning no more than `most_lean`.

    The lean is their size along their mean, as a share of their size across it. `inputs` has a row
    for each row of `outputs`, and may have n-grams after those.
    """
    vectors = inputs[: len(outputs)]
    mean = vectors.mean(axis=0, dtype=np.float64)
    if len(mean) == 1 or not mean.any():
        return inputs, outputs
    direction = (mean / np.linalg.norm(mean)).astype(np.float32)
    squares_along = np.sum(np.square(vectors @ direction), dtype=np.float64)
    squares_across = np.einsum("ij,ij->", vectors, vectors, dtype=np.float64) - squares_along
    if not 0 < most_lean**2 * squares_across < squares_along:
        return inputs, outputs
    factor = float(most_lean * np.sqrt(squares_across / squares_along))
    return _stretched(inputs, direction, factor), _stretched(outputs, direction, 1 / factor)


def _stretched(table: np.ndarray, direction: np.ndarray, factor: float) -> np.ndarray:
    changed = np.outer(table @ direction, (factor - 1) * direction)
    changed += table
    return changed
