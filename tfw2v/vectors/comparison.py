"""Comparing two sets of vectors."""

import dataclasses

import numpy as np

from tfw2v.errors import InputError, require_type
from tfw2v.vectors.search import unit
from tfw2v.vectors.word_vectors import WordVectors


@dataclasses.dataclass(frozen=True)
class Drift:
    """How far old words moved, as cosine distances between their old and new vectors."""

    mean: float
    farthest: list[tuple[str, float]]


def drift(old: WordVectors, new: WordVectors, topn: int = 5) -> Drift:
    """Measure how far the words of `old` have moved in `new`."""
    for vectors in old, new:
        require_type(vectors, WordVectors, "model.vectors")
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
