"""N-gram vectors that explain words' vectors, by ridge regression. No text is needed."""

import functools
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import require_package
from tfw2v.machine import require_memory, usable_cores
from tfw2v.vectors.subwords import Ngrams, Subwords

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_PENALTY, _STEPS = 1.0, 8
_COLUMNS_AT_A_TIME, _MOST_THREADS = 25, 8
_MOST_WORDS = 500_000  # rarer ones would add little but time
_WELL_KNOWN = 1000  # occurrences; more make a word's vector no surer
_HALF_KNOWN, _LEAST_SHARE = 30, 0.4


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", first, second) + np.float32(1e-30)


def _solve(means: "csr_array", weighted: "csr_array", targets: np.ndarray) -> np.ndarray:
    """Solve (weighted · means + penalty) x = weighted · targets by conjugate gradients."""
    scales = 1 / (weighted.sum(axis=1)[:, None] + _PENALTY)  # or frequent n-grams would slow it
    residual = weighted @ targets
    solution, direction = np.zeros_like(residual), scales * residual
    size = _dots(residual, direction)
    for _ in range(_STEPS):
        effect = weighted @ (means @ direction) + _PENALTY * direction
        step = size / _dots(direction, effect)
        solution += step * direction
        residual -= step * effect
        scaled = scales * residual
        size, last_size = _dots(residual, scaled), size
        direction = scaled + size / last_size * direction
    return solution


def fit_subwords(vocabulary: Vocabulary, vectors: np.ndarray, ngrams: Ngrams) -> Subwords:
    """Return the n-gram vectors whose mean over each word comes closest to that word's vector."""
    require_package("scipy", "subwords")
    from scipy import sparse

    dim = vectors.shape[1]
    require_memory(8 * ngrams.buckets * dim, "the n-grams' vectors", "use fewer words or buckets")
    words, vectors = vocabulary.words[:_MOST_WORDS], vectors[:_MOST_WORDS]
    buckets, offsets = ngrams.runs(words)
    sizes, shape = np.diff(offsets), (len(words), ngrams.buckets)
    trust = np.sqrt(np.minimum(vocabulary.likely_counts()[:_MOST_WORDS], _WELL_KNOWN))
    means, weighted = (
        sparse.csr_array((np.repeat(values, sizes).astype(np.float32), buckets, offsets), shape)
        for values in (1 / np.maximum(sizes, 1), trust / trust.mean())
    )
    centre = vectors.mean(axis=0)  # what all words share says nothing of an n-gram
    columns = np.array_split(vectors - centre, -(-dim // _COLUMNS_AT_A_TIME), axis=1)
    with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
        solve = functools.partial(_solve, means, sparse.csr_array(weighted.T))
        table = np.hstack(list(pool.map(solve, columns)))
    table[np.bincount(buckets, minlength=len(table)) > 0] += centre
    return Subwords(ngrams, table)


def spelling_shares(vocabulary: Vocabulary) -> np.ndarray:
    """Return how much of each word's vector its n-grams should give: the rarer, the more."""
    rarity = _HALF_KNOWN / (_HALF_KNOWN + vocabulary.likely_counts())
    return _LEAST_SHARE + (1 - _LEAST_SHARE) * rarity
