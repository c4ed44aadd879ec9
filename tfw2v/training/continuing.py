"""Training that starts from an older model, or from plain vectors."""

from typing import Any

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import require_type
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
        state.inputs[rows] = earlier.vectors
    if earlier.vocabulary.has_counts:
        state.paces = _paces(state, new, has_outputs=isinstance(earlier, ModelState))
    return Word2Vec(state, **pick(options, MachineOptions))


def _start_from_model(state: ModelState, rows: np.ndarray, old: ModelState) -> None:
    state.inputs[rows] = old.inputs[: len(rows)]
    state.inputs[len(state.vocabulary) :] = old.inputs[len(rows) :]  # the n-grams
    if old.tree:
        state.tree, rows = old.tree.extended(rows, state.vocabulary.counts)
    state.outputs[rows] = old.outputs[: len(rows)]
    state.progress = old.progress


def _paces(state: ModelState, new: Vocabulary, has_outputs: bool) -> np.ndarray:
    """Let each row move by the new text's share of all the text behind it.

    A small text also says less than its counts claim, as it covers few topics. So old rows are
    slowed again, by its share of the whole.
    """
    totals = state.vocabulary.counts
    added = np.bincount(new.ids_in(state.vocabulary), new.counts, len(totals))
    share_of_whole = added.sum() / totals.sum()

    def paces(added: np.ndarray, totals: np.ndarray) -> np.ndarray:
        return (
            added / np.maximum(totals, 1) * np.where(np.isclose(added, totals), 1, share_of_whole)
        )

    of_inputs = of_outputs = paces(added, totals)
    if not has_outputs:
        of_outputs = np.ones(len(totals))
    elif state.tree:  # a node stands for all the words below it
        of_outputs = paces(*(state.objective.output_uses(state, n) for n in (added, totals)))
    return np.array([of_inputs, of_outputs], np.float32)
