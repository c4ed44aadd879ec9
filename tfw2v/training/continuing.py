"""Training that starts from an older model, or from plain vectors."""

from typing import Any

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError, require_type
from tfw2v.model import defaults
from tfw2v.model.keras.word2vec import Word2Vec
from tfw2v.model.state import ModelState
from tfw2v.model.storage import require_finite
from tfw2v.options import MachineOptions, ModelOptions, parse, pick, require_same
from tfw2v.vectors.word_vectors import WordVectors

_SUBWORDS = "subwords", "min_n", "max_n", "buckets"


def inherited_options(old: ModelState | WordVectors, given: dict[str, Any]) -> dict[str, Any]:
    """Return the old settings under the given ones, refusing those that the weights rule out."""
    if isinstance(old, ModelState):
        settings, fixed = old.options.as_dict(), ["dim", "objective", *_SUBWORDS]
    else:
        settings, fixed = {"dim": old.vector_size}, ["dim"]
    require_same({name: settings[name] for name in fixed}, given, "the old model")
    return settings | given


def extend_model(
    old: Word2Vec | ModelState | WordVectors,
    new: Vocabulary,
    *,
    freeze: bool = False,
    **options: Any,
) -> Word2Vec:
    """Return a model with the old words and the new, which starts from the old weights.

    Args:
        old: A model, whose settings carry over, or just vectors. It is not changed.
        new: The vocabulary of the new text. Its counts add to the old ones.
        freeze: Keep the old words' vectors bit for bit.
        **options: Settings to change, as for `Word2Vec`.
    """
    require_type(old, Word2Vec | ModelState | WordVectors, "a Word2Vec or WordVectors")
    require_type(new, Vocabulary, "corpus.vocabulary")
    earlier: ModelState | WordVectors = old.state() if isinstance(old, Word2Vec) else old
    options, vocabulary = inherited_options(earlier, options), earlier.vocabulary.merged_with(new)
    parse(options, ModelOptions, MachineOptions)
    settings = defaults.model_options(pick(options, ModelOptions), vocabulary)
    state = ModelState.new(vocabulary, settings)
    rows = earlier.vocabulary.ids_in(state.vocabulary)
    state.frozen[rows] = freeze
    if isinstance(earlier, ModelState):
        _start_from_model(state, rows, require_finite(earlier))
    else:
        _start_from_vectors(state, rows, np.asarray(earlier.vectors))
    return Word2Vec(state, **pick(options, MachineOptions))


def _start_from_model(state: ModelState, rows: np.ndarray, old: ModelState) -> None:
    state.inputs[rows] = old.inputs[: len(rows)]
    state.inputs[len(state.vocabulary) :] = old.inputs[len(rows) :]  # the n-grams
    if old.tree:
        state.tree, rows = old.tree.extended(rows, state.vocabulary.counts)
    state.outputs[rows] = old.outputs[: len(rows)]
    state.progress = old.progress


def _start_from_vectors(state: ModelState, rows: np.ndarray, vectors: np.ndarray) -> None:
    if state.options.subwords:
        if state.frozen.any():
            raise InputError("--subwords cannot --freeze plain vectors, as they have no n-grams")
        # The n-grams start at zero, so a word's own row carries the whole mean.
        vectors = vectors * np.diff(state.input_rows.offsets)[rows, None].astype(np.float32)
    state.inputs[rows] = vectors
