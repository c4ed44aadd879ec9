"""The means of many runs of a table's rows."""

import numpy as np

_NUMBERS_AT_A_TIME = 1 << 18


def mean_rows(
    table: np.ndarray, ids: np.ndarray, offsets: np.ndarray, recency: float = 1.0
) -> np.ndarray:
    """Return the mean of each run `table[ids[offsets[r]:offsets[r + 1]]]`; zeros if it is empty.

    Each row of a run weighs `recency` times as much as the one after it.
    """
    lengths = np.diff(offsets)
    means = np.zeros((len(lengths), table.shape[1]), np.float32)
    # Runs of one length make one batched product, which is far faster than a sum for each.
    order = np.argsort(lengths, kind="stable")
    for same in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        length = int(lengths[same].max(initial=0))
        width = min(length, _NUMBERS_AT_A_TIME // table.shape[1] + 1) or 1
        parts = len(same) * width * table.shape[1] // _NUMBERS_AT_A_TIME + 1
        weights = recency ** np.arange(length, dtype=float)[::-1]
        shares = (weights / weights.sum()).astype(np.float32)
        for runs in np.array_split(same, parts):
            for start in range(0, length, width):
                rows = ids[offsets[runs, None] + np.arange(start, min(start + width, length))]
                means[runs] += shares[start : start + width] @ table.take(rows, axis=0)
    return means
