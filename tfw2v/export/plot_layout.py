"""Where a plot's points go."""

import numpy as np

_ROUNDS = 200


def flatten(units: np.ndarray) -> np.ndarray:
    """Place unit vectors in the plane so that distances follow cosine distances.

    The first two principal components alone would pile each group of neighbours into one spot,
    so they are only the start for stress majorization (SMACOF).
    """
    wanted = np.maximum(1 - units.astype(np.float64) @ units.T, 0.02)
    left, sizes, _ = np.linalg.svd(units - units.mean(axis=0), full_matrices=False)
    points = np.pad(left * sizes, [(0, 0), (0, 2)])[:, :2]
    points = points + np.random.default_rng(0).normal(0, 1e-3, points.shape)
    weights = wanted**-2  # near pairs matter most
    np.fill_diagonal(weights, 0)
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    for _ in range(_ROUNDS):
        pull = weights * wanted / (np.linalg.norm(points[:, None] - points, axis=2) + 1e-12)
        points = inverse @ (pull.sum(axis=1, keepdims=True) * points - pull @ points)
    return points
