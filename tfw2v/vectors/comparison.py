"""Comparing two models that were trained apart, as on two periods' texts."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from tfw2v.corpus.vocabulary import Word
from tfw2v.errors import InputError, require_count, require_type
from tfw2v.vectors.search import inverse_lengths, nearest, unit
from tfw2v.vectors.subwords import Subwords
from tfw2v.vectors.word_vectors import WordVectors, as_list

_MOST_ANCHORS, _STABILITY_SAMPLE, _NEIGHBORS = 20_000, 1000, 10
_PEERS = 400  # the words of like frequency beside which a word's distance is judged
_LEAST_SPREAD, _UNUSUAL = 0.02, 5.0


@dataclasses.dataclass(frozen=True)
class Shift:
    """How one word's use differs.

    Attributes:
        distance: The cosine distance between its two vectors, once they are aligned.
        usual: The median distance of words that are about as frequent.
        score: How far above that it lies, in those words' standard deviations.
    """

    word: str
    distance: float
    usual: float
    score: float
    neighbors_a: list[str]
    neighbors_b: list[str]


@dataclasses.dataclass(frozen=True)
class Comparison:
    """How two models differ.

    Attributes:
        shifted: The words that were asked for, or else those that shifted most.
        shifted_words: How many shared words score above 5, which chance alone seldom gives.
        stability: The share of a word's ten nearest shared words that both models agree on.
    """

    shifted: list[Shift]
    shifted_words: int
    shared_words: int
    median_distance: float
    stability: float


def _shared_rows(a: WordVectors, b: WordVectors) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of the words in both. Those that neither has seen seldom come first."""
    for vectors in a, b:
        require_type(vectors, WordVectors, "model.vectors")
    places = a.vocabulary.ids_in(b.vocabulary)
    in_a = np.flatnonzero(places >= 0)
    in_b = places[in_a]
    if len(in_a) <= (dim := max(a.vector_size, b.vector_size)):
        raise InputError(
            f"the models have {len(in_a):,} words in common, and to align {dim} dimensions "
            "takes more than that"
        )
    noise = 1 / a.vocabulary.likely_counts()[in_a] + 1 / b.vocabulary.likely_counts()[in_b]
    order = np.argsort(noise, kind="stable")
    return in_a[order], in_b[order]


def _rotation(rows: np.ndarray, onto: np.ndarray) -> np.ndarray:
    """Solve the orthogonal Procrustes problem on the best-known words."""
    products = unit(rows[:_MOST_ANCHORS]).T @ unit(onto[:_MOST_ANCHORS])
    left, _, right = np.linalg.svd(products, full_matrices=False)
    return left @ right


def align(vectors: WordVectors, onto: WordVectors) -> WordVectors:
    """Return `vectors` turned into the space of `onto`, so that the two can be mixed in queries.

    Their cosines among themselves stay the same, unless `onto` has fewer dimensions.
    """
    own, other = (rows[:_MOST_ANCHORS] for rows in _shared_rows(vectors, onto))
    rotation, subwords = _rotation(vectors.vectors[own], onto.vectors[other]), vectors.subwords
    if subwords:
        subwords = Subwords(subwords.ngrams, subwords.table @ rotation)
    return WordVectors(vectors.vocabulary, vectors.vectors @ rotation, subwords)


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    # All of a model's vectors lean one way, and that way says nothing of a word.
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    first = first @ _rotation(first, second)
    cosines = (
        np.einsum("ij,ij->i", first, second) * inverse_lengths(first) * inverse_lengths(second)
    )
    return np.maximum(1 - cosines, 0)


def _what_is_usual(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the median and the spread of the distances round each place. Outliers move neither."""
    groups = np.array_split(np.arange(len(distances)), max(len(distances) // _PEERS, 1))
    low, median, high = np.transpose([np.percentile(distances[g], [16, 50, 84]) for g in groups])
    places, middles = np.arange(len(distances)), [group.mean() for group in groups]
    return np.interp(places, middles, median), np.interp(places, middles, (high - low) / 2)


def _stability(first: np.ndarray, second: np.ndarray) -> float:
    asked = np.unique(np.linspace(0, len(first) - 1, _STABILITY_SAMPLE).astype(int))
    themselves, k = np.column_stack([np.arange(len(asked)), asked]), min(_NEIGHBORS, len(first) - 1)
    near_a, near_b = (
        nearest(table, inverse_lengths(table), unit(table[asked]), k, themselves)[0]
        for table in (first, second)
    )
    return float((near_a[:, :, None] == near_b[:, None, :]).any(axis=2).mean())


def compare(
    a: WordVectors, b: WordVectors, words: Word | Iterable[Word] | None = None, topn: int = 20
) -> Comparison:
    """Find the words that two models use most differently, or describe some `words`.

    Rare words move by chance, so each is judged beside words of like frequency.
    """
    in_a, in_b = _shared_rows(a, b)
    first, second = a.vectors[in_a], b.vectors[in_b]
    distances = _distances(first, second)
    usual, spread = _what_is_usual(distances)
    scores = (distances - usual) / np.hypot(spread, _LEAST_SPREAD)
    unusual = int((scores > _UNUSUAL).sum())
    if asked := as_list(words):
        rows = [a.vocabulary.id_of(word) for word in asked]
        if missing := [word for word, row in zip(asked, rows, strict=True) if row not in in_a]:
            raise InputError(f"{missing[0]!r} is only in the first model")
        places = [int(np.argmax(in_a == row)) for row in rows]
    else:
        places = np.argsort(-scores)[: require_count("topn", topn, 0)].tolist()

    names = [a.index_to_key[in_a[place]] for place in places]
    near_a, near_b = (
        [[w for w, _ in row] for row in v.neighbors(names, _NEIGHBORS)] for v in (a, b)
    )
    facts = (values[places].tolist() for values in (distances, usual, scores))
    shifted = list(map(Shift, names, *facts, near_a, near_b))
    median = float(np.median(distances))
    return Comparison(shifted, unusual, len(in_a), median, _stability(first, second))
