"""Recommending by counting, which a model must match to earn its place."""

import numpy as np
from scipy import sparse

from tfw2v.corpus.corpus import Corpus

_REACH = 10
_LONGEST_RUN = 100  # a longer sequence is counted in pieces
_MOST_PAIRS = 200_000_000


def _by_row(counts: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / np.maximum(counts.sum(axis=1), 1e-9), dtype="f") @ counts


def _events(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of as many sequences as can be counted, and the number of each one's run."""
    lengths = np.diff(corpus.offsets)
    pairs = np.cumsum((lengths * np.clip(lengths, _REACH, _LONGEST_RUN))[::-1])
    offsets = corpus.offsets[-1 - max(int(np.searchsorted(pairs, _MOST_PAIRS, "right")), 1) :]
    places = np.arange(offsets[0], offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))
    return np.asarray(corpus.ids[offsets[0] :]), np.cumsum(places % _LONGEST_RUN == 0) - 1


def counting_rules(corpus: Corpus) -> tuple[dict[str, sparse.csr_array], int]:
    """Return each rule's [V, V] scores of an item given another, and how many events it counted."""
    (ids, runs), size = _events(corpus), len(corpus.vocabulary)
    following = sparse.csr_array((size, size), dtype="f")
    for distance in range(1, _REACH + 1):
        first = np.flatnonzero(runs[distance:] == runs[:-distance])
        weights = np.full(len(first), 1 / distance, np.float32)
        following += sparse.csr_array((weights, (ids[first], ids[first + distance])), (size, size))
    holds = sparse.csr_array((np.ones(len(ids), np.float32), (runs, ids)), (runs[-1] + 1, size))
    holds.data[:] = 1
    together = sparse.csr_array(holds.T @ holds)
    root = sparse.diags_array(np.maximum(together.diagonal(), 1) ** -0.5)
    rules = {
        "what follows": _by_row(following),
        "what goes with it": root @ root @ together,
        "cosine of counts": root @ together @ root,
    }
    return rules, len(ids)
