"""Exact nearest neighbours by cosine, in bounded memory."""

import numpy as np

_QUERIES, _SCORES = 256, 1 << 24  # a tile's most rows, and most entries
_GROUP = 16


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale float32 vectors, along the last axis, to length one. Zero vectors stay zero."""
    exact = np.asarray(vectors, np.float64)
    lengths = np.linalg.norm(exact, axis=-1, keepdims=True)
    return (exact / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def inverse_lengths(table: np.ndarray) -> np.ndarray:
    """Return one over each row's length, or zero for a zero row."""
    lengths = np.sqrt(np.einsum("ij,ij->i", table, table))
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)


def best(scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns and values of each row's `k` highest scores, highest first."""
    rows, width = scores.shape
    groups = width // _GROUP
    if groups > 2 * k:
        # The k best lie in the k groups with the highest maxima, and maxima are cheap.
        maxima = scores[:, : groups * _GROUP].reshape(rows, _GROUP, groups).max(axis=1)
        members = best(maxima, k)[0][:, :, None] + groups * np.arange(_GROUP)
        rest = np.broadcast_to(np.arange(groups * _GROUP, width), (rows, width % _GROUP))
        columns = np.concatenate([members.reshape(rows, k * _GROUP), rest], axis=1)
        scores = np.take_along_axis(scores, columns, 1)
    else:
        columns = np.broadcast_to(np.arange(width), scores.shape)
    line = np.arange(rows)[:, None]
    if 0 < k < scores.shape[1]:
        top = np.argpartition(scores, -k, axis=1)[:, -k:]
        columns, scores = columns[line, top], scores[line, top]
    order = np.lexsort((columns, -scores))[:, :k]
    return columns[line, order], scores[line, order]


def nearest(
    table: np.ndarray, scales: np.ndarray, queries: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids and cosines, [Q, k], of the rows nearest to each unit query.

    Args:
        table: [V, D].
        scales: `inverse_lengths(table)`.
        queries: [Q, D].
        k: At most V.
    """
    ids, cosines = np.empty((len(queries), k), np.intp), np.empty((len(queries), k), np.float32)
    buffer = np.empty(min(_SCORES, len(queries) * len(table)), np.float32)
    for first in range(0, len(queries), _QUERIES):
        batch = slice(first, first + _QUERIES)
        count = len(queries[batch])
        held, values = ids[batch, :0], cosines[batch, :0]
        for start in range(0, len(table), _SCORES // count):
            rows = slice(start, start + _SCORES // count)
            scores = buffer[: count * len(table[rows])].reshape(count, -1)
            if count > table.shape[1]:  # scale whichever is smaller
                np.matmul(queries[batch], (table[rows] * scales[rows, None]).T, out=scores)
            else:
                np.matmul(queries[batch], table[rows].T, out=scores)
                scores *= scales[rows]
            columns, top = best(scores, k)
            places, values = best(np.concatenate([values, top], axis=1), k)
            held = np.take_along_axis(np.concatenate([held, columns + start], axis=1), places, 1)
        ids[batch], cosines[batch] = held, values
    return ids, cosines
