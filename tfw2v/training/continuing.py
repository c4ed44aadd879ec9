"""Training that starts from an older model, or from plain vectors."""

import dataclasses
from typing import Any

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError, require_type
from tfw2v.options import require_same
from tfw2v.training.model import Word2Vec
from tfw2v.vectors.search import unit
from tfw2v.vectors.word_vectors import WordVectors

_SUBWORDS = "subwords", "min_n", "max_n", "buckets"


def inherited_options(old: Word2Vec | WordVectors, given: dict[str, Any]) -> dict[str, Any]:
    """Return the old settings under the given ones, refusing those that the weights rule out."""
    if isinstance(old, Word2Vec):
        settings, fixed = old.options.as_dict(), ["dim", "objective", *_SUBWORDS]
    else:
        settings, fixed = {"dim": old.vector_size}, ["dim"]
    require_same({name: settings[name] for name in fixed}, given, "the old model")
    return settings | given


def extend_model(
    old: Word2Vec | WordVectors, new: Vocabulary, *, freeze: bool = False, **options: Any
) -> Word2Vec:
    """Return a model with the old words and the new, which starts from the old weights.

    Args:
        old: A model, whose settings carry over, or just vectors. It is not changed.
        new: The vocabulary of the new text. Its counts add to the old ones.
        freeze: Keep the old words' vectors bit for bit.
        **options: Settings to change, as for `Word2Vec`.
    """
    require_type(old, Word2Vec | WordVectors, "a Word2Vec or WordVectors")
    require_type(new, Vocabulary, "corpus.vocabulary")
    model = Word2Vec(old.vocabulary.merged_with(new), **inherited_options(old, options))
    rows = old.vocabulary.ids_in(model.vocabulary)
    model.frozen[rows] = freeze
    if not isinstance(old, Word2Vec):
        _start_from_vectors(model, rows, np.asarray(old.vectors))
        return model
    inputs, outputs = old.tables()
    buckets = len(model.vocabulary) + np.arange(model.options.buckets or 0)
    _set_rows(model.input_embedding, np.concatenate([rows, buckets]), inputs)
    if old.tree:
        model.tree, rows = old.tree.extended(rows, model.vocabulary.counts)
    _set_rows(model.output_embedding, rows, outputs[: len(rows)])
    model.schedule.passes = old.schedule.passes
    return model


def _start_from_vectors(model: Word2Vec, rows: np.ndarray, vectors: np.ndarray) -> None:
    if model.options.subwords:
        if model.frozen.any():
            raise InputError("--subwords cannot --freeze plain vectors, as they have no n-grams")
        # The n-grams start at zero, so a word's own row carries the whole mean.
        vectors = vectors * np.diff(model.input_rows.offsets)[rows, None].astype(np.float32)
    _set_rows(model.input_embedding, rows, vectors)


def _set_rows(layer: Any, rows: np.ndarray, values: np.ndarray) -> None:
    table = layer.embeddings.numpy()
    table[rows] = values
    layer.embeddings.assign(table)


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
