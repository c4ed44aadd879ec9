"""Where a plot's points and labels go."""

import numpy as np

_ROUNDS = 200
_DOT = 12.0  # pixels that a label keeps clear round each point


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


def place_labels(spots: np.ndarray, boxes: np.ndarray, canvas: np.ndarray) -> np.ndarray:
    """Return each label's centre: the nearest place to its point that covers nothing else."""
    angles = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 340, 200])
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    centres, sizes = list(spots), [np.full(2, _DOT)] * len(spots)
    for spot, box in zip(spots, boxes + 4, strict=True):
        gaps = np.arange(_DOT * 0.6, 400, 8)[:, None, None]
        places = spot + (directions * gaps + np.clip(directions * 1.5, -1, 1) * box / 2).reshape(
            -1, 2
        )
        places = np.clip(places, box / 2, canvas - box / 2)
        overlap = (box + np.array(sizes)) / 2 - np.abs(places[:, None] - np.array(centres))
        centres.append(places[np.maximum(overlap, 0).prod(axis=2).sum(axis=1).argmin()])
        sizes.append(box)
    return np.array(centres[len(spots) :])
