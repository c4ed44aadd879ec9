"""A model's state as a folder. docs/model-format.md has the layout."""

import os
from collections.abc import Mapping

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import DivergenceError, InputError
from tfw2v.files import PathLike
from tfw2v.folders import MODEL, Parts
from tfw2v.model.huffman import HuffmanTree
from tfw2v.model.objectives import OBJECTIVES
from tfw2v.model.state import ModelState, Progress
from tfw2v.options import ModelOptions
from tfw2v.vectors.loading import ngram_rows, require_whole
from tfw2v.vectors.means import mean_rows
from tfw2v.vectors.search import inverse_lengths
from tfw2v.vectors.subwords import Ngrams


def check_target(path: PathLike) -> None:
    """Refuse a place where a model could not, or must not, be written."""
    if os.fspath(path).endswith(".keras"):
        raise InputError(f"{path}: a model is a folder; in Python, model.save writes .keras files")
    MODEL.check_target(path)


def require_finite(state: ModelState) -> ModelState:
    """Return the state, unless its weights hold NaN or infinity."""
    if not np.isfinite([(t.min(), t.max()) for t in (state.inputs, state.outputs)]).all():
        raise DivergenceError("the weights hold NaN or infinity, so they were not saved")
    return state


def word_parts(state: ModelState) -> Parts:
    """Return all that describes the words: what is saved besides the options and the tables."""
    tree = {"tree": state.tree.children} if state.tree else {}
    return state.vocabulary.to_parts() | tree | {"frozen": np.flatnonzero(state.frozen)}


def from_parts(
    parts: Parts, options: ModelOptions, inputs: np.ndarray, outputs: np.ndarray, progress: Progress
) -> ModelState:
    """Invert `word_parts`."""
    vocabulary, has_tree = Vocabulary.from_parts(parts), OBJECTIVES[options.objective].has_tree
    tree = HuffmanTree.checked(parts["tree"], len(vocabulary)) if has_tree else None
    frozen = np.isin(np.arange(len(vocabulary)), parts["frozen"])
    return ModelState(vocabulary, options, inputs, outputs, tree, frozen, progress)


def progress_in(saved: Mapping[str, int]) -> Progress:
    """Read a saved `Progress`. Format 1 had one count for both."""
    return Progress(
        *(int(np.asarray(saved[name if name in saved else "passes"])) for name in Progress._fields)
    )


def inputs_of_format_1(state: ModelState) -> np.ndarray:
    """Turn the words' rows into their vectors. In format 1, those were means with the n-grams."""
    ngrams, words = Ngrams.of(state.options), state.vocabulary.words
    assert ngrams
    vectors = mean_rows(state.inputs, *ngrams.with_own_rows(words))
    return np.concatenate([vectors, state.inputs[len(words) :]])


def save(
    state: ModelState, path: PathLike, settings: Parts | None = None, parts: Parts | None = None
) -> None:
    """Write a model folder, with any further settings and parts."""
    vectors, ngrams = np.split(require_finite(state).inputs, [len(state.vocabulary)])
    tables = {"vectors": vectors, "output_vectors": state.outputs}
    tables |= {"ngrams": ngrams} if state.options.subwords else {}
    tables["inverse_lengths"] = inverse_lengths(vectors)
    own = {"options": state.options.as_dict(), **state.progress._asdict()}
    MODEL.write(path, own | (settings or {}), (parts or {}) | word_parts(state) | tables)


def load(path: PathLike) -> ModelState:
    """Open a model folder, with its tables memory-mapped unless it has subwords."""
    with MODEL.read(path) as saved:
        options, words = ModelOptions.from_saved(saved["options"]), len(saved["words"])
        inputs, outputs = saved["vectors"], saved["output_vectors"]
        if options.subwords:
            inputs = np.concatenate([inputs, ngram_rows(saved)])
        if (inputs.shape, outputs.shape) != (
            (words + (options.buckets or 0), options.dim),
            (words, options.dim),
        ):
            raise ValueError("its tables do not fit its words")
        require_whole(saved)
        return from_parts(saved, options, inputs, outputs, progress_in(saved))
