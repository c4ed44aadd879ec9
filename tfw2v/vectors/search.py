"""Exact nearest neighbours by cosine, in bounded memory."""

import numpy as np

_QUERIES, _SCORES = 1024, 1 << 22  # a tile's most columns, and most entries
_GROUP = 16
_BARRED = -1.5  # below any cosine
_NONE = np.zeros((0, 2), np.intp)

_Hits = tuple[np.ndarray, np.ndarray, np.ndarray]  # queries, rows and their cosines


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
    """Return the places and values of the `k` highest of [V] scores, highest first."""
    groups, floor = len(scores) // _GROUP, -np.inf
    if 0 < k < groups:  # the k-th best is no lower than the k-th of the groups' maxima
        floor = np.partition(scores[: groups * _GROUP].reshape(_GROUP, -1).max(axis=0), -k)[-k]
    places = np.flatnonzero(scores >= floor)
    places = places[np.argsort(-scores[places], kind="stable")[:k]]
    return places, scores[places]


def _keep_best(hits: list[_Hits], queries: int, k: int) -> _Hits:
    """Return each query's `k` best hits, in order. Each has at least as many."""
    owners, rows, cosines = map(np.concatenate, zip(*hits, strict=True))
    order = np.argsort(owners * 4.0 - cosines)
    kept = order[np.searchsorted(owners[order], np.arange(queries))[:, None] + np.arange(k)].ravel()
    return owners[kept], rows[kept], cosines[kept]


def _search(
    table: np.ndarray, scales: np.ndarray, queries: np.ndarray, k: int, barred: np.ndarray
) -> _Hits:
    """Score a tile of rows at a time, and look only at groups that beat the k-th best so far."""
    count = len(queries)
    groups = max(-(-min(_SCORES // count, len(table)) // _GROUP), k)
    scores = np.empty((_GROUP * groups, count), np.float32)
    grouped, hits, waiting = scores.reshape(_GROUP, -1), [], 0
    for start in range(0, len(table), len(scores)):
        rows, scale = table[start : start + len(scores)], scales[start : start + len(scores), None]
        if count > table.shape[1]:  # scale whichever is smaller
            np.matmul(rows * scale, queries.T, out=scores[: len(rows)])
        else:
            np.matmul(rows, queries.T, out=scores[: len(rows)])[:] *= scale
        scores[len(rows) :] = -np.inf
        here = barred[(start <= barred[:, 1]) & (barred[:, 1] < start + len(rows))]
        scores[here[:, 1] - start, here[:, 0]] = _BARRED
        maxima = grouped.max(axis=0).reshape(groups, count)
        if not start:
            floor = np.partition(maxima, -k, axis=0)[-k]
        places = np.flatnonzero(maxima >= floor)
        members = grouped.take(places, axis=1)
        member, place = np.divmod(np.flatnonzero(members >= floor[places % count]), places.size)
        group, owners = np.divmod(places[place], count)
        hits.append((owners, start + member * groups + group, members[member, place]))
        if (waiting := waiting + len(owners)) > 2 * k * count:
            hits, waiting = [_keep_best(hits, count, k)], 0
            floor = np.nextafter(hits[0][2][k - 1 :: k], np.float32(2))
    return _keep_best(hits, count, k)


def nearest(
    table: np.ndarray, scales: np.ndarray, queries: np.ndarray, k: int, barred: np.ndarray = _NONE
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids and cosines, [Q, k], of the rows nearest to each unit query.

    Args:
        table: [V, D].
        scales: `inverse_lengths(table)`.
        queries: [Q, D].
        k: At most V.
        barred: [N, 2] queries, rising, and rows that they must not find. Spare places have id -1.
    """
    ids, cosines = np.empty((len(queries), k), np.intp), np.empty((len(queries), k), np.float32)
    size = max(min(_QUERIES, _SCORES // (_GROUP * k or 1)), 1)
    for first in range(0, len(queries) if k else 0, size):
        own = barred[slice(*np.searchsorted(barred[:, 0], [first, first + size]))] - [first, 0]
        _, rows, values = _search(table, scales, queries[first : first + size], k, own)
        ids.flat[first * k : first * k + len(rows)] = rows
        cosines.flat[first * k : first * k + len(rows)] = values
    ids[cosines == _BARRED] = -1
    order = np.lexsort((ids, -cosines))
    return np.take_along_axis(ids, order, 1), np.take_along_axis(cosines, order, 1)
