"""How far continuing has moved a model's words."""

import dataclasses
import itertools

import numpy as np

from tfw2v.errors import InputError, require_type
from tfw2v.vectors.search import unit
from tfw2v.vectors.word_vectors import WordVectors

_FEWEST_WORDS, _ENOUGH_WORDS = 20, 5000
_LEAST_COSINE = 0.4


@dataclasses.dataclass(frozen=True)
class Drift:
    """How far old words moved, as cosine distances between their old and new vectors."""

    mean: float
    farthest: list[tuple[str, float]]


def drift(old: WordVectors, new: WordVectors, topn: int = 5) -> Drift:
    """Measure how far the words of `old` have moved in `new`, which was continued from it."""
    for vectors in old, new:
        require_type(vectors, WordVectors, "model.vectors")
    if old.vector_size != new.vector_size or not _share_a_space(old, new):
        raise InputError(
            "these vectors share no space, so distances between them mean nothing; "
            "drift is for a model that was continued from the other; here, use tfw2v.compare"
        )
    return measure_drift(old, new, topn)


def _share_a_space(old: WordVectors, new: WordVectors) -> bool:
    """Tell whether words lie nearer to their own old places than chance would put them."""
    words = list(itertools.islice(filter(new.key_to_index.__contains__, old), _ENOUGH_WORDS))
    if len(words) < _FEWEST_WORDS:
        return True
    # All of a model's vectors lean one way, and that way says nothing of a word.
    before, after = (
        unit(rows - rows.mean(axis=0)) for rows in (unit(old[words]), unit(new[words]))
    )
    return bool((before * after).sum(axis=1).mean() > _LEAST_COSINE)


def measure_drift(old: WordVectors, new: WordVectors, topn: int = 5) -> Drift:
    """Like `drift`, for vectors that are known to belong together."""
    rows = old.vocabulary.ids_in(new.vocabulary)
    shared = np.flatnonzero(rows >= 0)
    if not shared.size:
        raise InputError("the two sets of vectors have no word in common")
    distances = np.concatenate(
        [
            np.square(unit(old.vectors[part]) - unit(new.vectors[rows[part]])).sum(axis=1) / 2
            for part in np.array_split(shared, len(shared) // 4096 + 1)
        ]
    )
    top = [place for place in np.argsort(-distances)[:topn] if distances[place] > 0]
    farthest = [(old.index_to_key[shared[place]], float(distances[place])) for place in top]
    return Drift(float(distances.mean()), farthest)
