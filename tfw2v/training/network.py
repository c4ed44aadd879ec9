"""The two tables as a Keras model: what it knows, and how a `.keras` file holds it."""

import errno
import functools
import json
import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from tfw2v.corpus.vocabulary import Vocabulary, Word
from tfw2v.errors import InputError, require_type
from tfw2v.export.savedmodel import export_savedmodel
from tfw2v.files import PathLike, replacing, require_local
from tfw2v.gpus import take_memory_as_needed
from tfw2v.machine import require_memory
from tfw2v.options import MachineOptions, ModelOptions, parse
from tfw2v.training.defaults import with_buckets
from tfw2v.training.divergence import require_finite
from tfw2v.training.engines.choice import EngineChoice
from tfw2v.training.huffman import HuffmanTree
from tfw2v.training.prediction import word_probabilities
from tfw2v.training.schedule import Schedule
from tfw2v.training.subword_rows import SubwordRows
from tfw2v.training.team import Team, undistributed
from tfw2v.vectors.means import mean_rows
from tfw2v.vectors.subwords import NO_RUNS, Ngrams, Runs, Subwords
from tfw2v.vectors.word_vectors import Neighbors, WordVectors, as_list, top_words

_ASSET = "vocabulary.json"
_MOST_SOFTMAX_WORDS = 50_000
_IMPOSSIBLE = -30.0  # a padding's logit: with label 0 it has no loss


class Network(keras.Model):
    """All of `Word2Vec` but its training."""

    def __init__(self, vocabulary: Vocabulary, *, name: str = "word2vec", **options: Any) -> None:
        if keras.backend.backend() != "tensorflow":
            raise InputError("tfw2v needs Keras on TensorFlow; set KERAS_BACKEND=tensorflow")
        require_type(vocabulary, Vocabulary, "corpus.vocabulary (tfw2v.train takes sentences)")
        take_memory_as_needed()
        super().__init__(name=name, dtype="float32")
        self.vocabulary, words = vocabulary, len(vocabulary)
        given, machine = parse(options, ModelOptions, MachineOptions)
        self.options = with_buckets(given, vocabulary)
        _require_feasible(words, self.options)
        self.team = Team()
        self.team.require_same(lambda: self._facts() | self.options.as_dict())
        self.engine = EngineChoice.resolve(machine, self.team)
        self.schedule = undistributed(Schedule)
        hierarchical = self.options.objective == "hierarchical"
        self.tree = HuffmanTree.from_counts(vocabulary.counts) if hierarchical else None
        self.frozen = np.zeros(words, bool)
        self.input_embedding = self._embedding("input_embedding", self.options.buckets or 0)
        self.input_embedding.embeddings.assign(_starting_vectors(words, self.options))
        self.output_embedding = self._embedding("output_embedding", 0)
        self.built = True

    def _embedding(self, name: str, buckets: int) -> keras.layers.Embedding:
        shape = len(self.vocabulary) + buckets, self.options.dim
        layer = keras.layers.Embedding(*shape, "zeros", name=name, dtype="float32")
        with self.engine.placing_tables():
            layer.build()
        return layer

    def _facts(self) -> dict[str, Any]:
        """Return what identifies the words."""
        return {"the vocabulary": f"{len(self.vocabulary):,} words ({self._words_checksum():08x})"}

    def _known_words(self) -> Vocabulary:
        """Return the vocabulary, which a config does not hold."""
        if not any(self.vocabulary.words):
            raise InputError(
                "a model made from a config, as by clone_model, has no words; "
                "copy one with tfw2v.Word2Vec(model.vocabulary, **model.options.as_dict())"
            )
        return self.vocabulary

    def _paths(self) -> np.ndarray:
        return self.tree.paths if self.tree else np.zeros((0, 0), np.int32)

    # What the model knows

    @functools.cached_property
    def input_rows(self) -> Runs:
        """With subwords, the rows of `input_embedding` whose mean is each word's vector."""
        ngrams = Ngrams.of(self.options)
        return ngrams.input_rows(self.vocabulary.words) if ngrams else NO_RUNS

    def _frozen_rows(self) -> np.ndarray:
        """Return, by input row, whether it is part of a frozen word's vector."""
        words = np.ascontiguousarray(self.frozen)
        if words.dtype != bool or words.shape != (len(self.vocabulary),):
            raise InputError(f"model.frozen must be {len(self.vocabulary):,} bools, one a word")
        if not self.options.subwords:
            return words
        rows, offsets = self.input_rows
        frozen = np.zeros(self.input_embedding.input_dim, bool)
        frozen[rows[np.repeat(words, np.diff(offsets))]] = True
        return frozen

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        """Return snapshots of the input and output weights, which must be finite."""
        layers = self.input_embedding, self.output_embedding
        inputs, outputs = (np.asarray(layer.embeddings.value.value()) for layer in layers)
        return require_finite(inputs), require_finite(outputs)

    @property
    def vectors(self) -> WordVectors:
        """The word vectors as they are now. Later training does not change them."""
        table = np.asarray(self.input_embedding.embeddings.value.value())
        if not (ngrams := Ngrams.of(self.options)):
            return WordVectors(self._known_words(), table)
        subwords = Subwords(ngrams, table[len(self.vocabulary) :])
        return WordVectors(self._known_words(), mean_rows(table, *self.input_rows), subwords)

    @property
    def output_vectors(self) -> WordVectors:
        """The output table by word. `vectors[a] @ output_vectors[b]` scores b as a's context."""
        self.options.require_output_words()
        return WordVectors(self._known_words(), self.output_embedding.embeddings.value.value())

    def predict_words(self, words: Word | Iterable[Word], topn: int = 10) -> Neighbors:
        """Return the likeliest (word, probability) pairs. Over all words they sum to 1.

        CBOW gives the centre word of this context. Skip-gram gives the context of this word,
        or the mean over several.
        """
        given = self.vectors[as_list(words)]
        if not len(given):
            raise InputError("predict_words needs at least one word")
        hidden = given.mean(axis=0, keepdims=True) if self.options.architecture == "cbow" else given
        known = self.options, self.vocabulary.counts, self._paths()
        scores = hidden @ self.tables()[1].T
        mean = np.mean([word_probabilities(row, *known) for row in scores], axis=0)
        return top_words(self.vocabulary, mean, topn)

    # For stock Keras

    @functools.cached_property
    def _subword_rows(self) -> SubwordRows:
        with tf.init_scope():
            return undistributed(lambda: SubwordRows(self.input_rows))

    def _embed(self, rows: Any) -> Any:
        vectors = self.input_embedding(rows)
        if not np.any(self.frozen):
            return vectors
        held = tf.gather(self._frozen_rows(), rows)[..., None]
        return tf.where(held, tf.stop_gradient(vectors), vectors)

    def call(self, inputs: Any) -> Any:
        """Return the logits of `(target, candidates)`; under full softmax, of every word."""
        target, candidates = inputs
        if self.options.subwords:
            rows, shares = self._subword_rows(tf.maximum(target, 0))
            hidden = tf.reduce_sum(self._embed(rows) * shares[..., None], axis=-2)
        else:
            hidden = self._embed(tf.maximum(target, 0))
        if len(target.shape) == 2:
            present = tf.cast(target >= 0, tf.float32)[..., None]
            hidden = tf.math.divide_no_nan(
                tf.reduce_sum(hidden * present, 1), tf.reduce_sum(present, 1)
            )
        if self.options.objective == "softmax":
            return tf.matmul(hidden, self.output_embedding.embeddings, transpose_b=True)
        logits = tf.einsum("bd,bcd->bc", hidden, self.output_embedding(tf.maximum(candidates, 0)))
        return tf.where(candidates >= 0, logits, _IMPOSSIBLE)

    # How it is saved

    def to_parts(self) -> dict[str, Any]:
        """Return all that a saved model holds besides its options and tables."""
        tree = {"tree": self.tree.children} if self.tree else {}
        return self._known_words().to_parts() | tree | {"frozen": np.flatnonzero(self.frozen)}

    def restore_parts(self, parts: dict[str, Any]) -> None:
        """Invert `to_parts`."""
        self.vocabulary = Vocabulary.from_parts(parts)
        for stale in "input_rows", "_subword_rows":
            self.__dict__.pop(stale, None)
        self.frozen = np.isin(np.arange(len(self.vocabulary)), parts["frozen"])
        if self.tree:
            self.tree = HuffmanTree.checked(parts["tree"], len(self.vocabulary))

    def save(self, filepath: PathLike, overwrite: bool = True, **keywords: Any) -> None:
        """Write a `.keras` file. The old one is replaced only once the new one is whole."""
        require_local(filepath)
        if not os.fspath(filepath).endswith(".keras"):
            raise InputError(f"{filepath} must end in .keras; for a folder use tfw2v.save_model")
        if not self.team.is_chief:
            return
        if not overwrite and os.path.exists(filepath):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), filepath)
        with replacing(filepath) as draft:
            super().save(draft, **keywords)

    def save_weights(self, filepath: PathLike, *arguments: Any, **keywords: Any) -> None:
        """Write the weights as Keras does. Of several workers, only the chief writes."""
        require_local(filepath)
        if self.team.is_chief:
            super().save_weights(filepath, *arguments, **keywords)

    def save_own_variables(self, store: Any) -> None:
        """Refuse broken weights, and note how many passes have been drawn."""
        self.tables()
        store["passes"], store["words"] = np.array([self.schedule.passes, self._words_checksum()])

    def load_own_variables(self, store: Any) -> None:
        """Invert `save_own_variables`."""
        if any(self.vocabulary.words) and store["words"][...] != self._words_checksum():
            raise InputError("these weights belong to other words")
        self.schedule.passes = int(store["passes"][...])

    def _words_checksum(self) -> int:
        return zlib.crc32("\0".join(self.vocabulary.words).encode())

    def save_assets(self, dir_path: str) -> None:
        """Write the vocabulary, which is too large for the config."""
        Path(dir_path, _ASSET).write_text(json.dumps(self.to_parts(), default=np.ndarray.tolist))

    def load_assets(self, dir_path: str) -> None:
        """Invert `save_assets`."""
        self.restore_parts(json.loads(Path(dir_path, _ASSET).read_bytes()))

    def get_config(self) -> dict[str, Any]:
        """Return the options and sizes. The words go into the archive's assets."""
        layers = {"trainable_layers": [layer.trainable for layer in self.layers]}
        return {"name": self.name, "words": len(self.vocabulary)} | layers | self.options.as_dict()

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Build a model of the right size, whose words `restore_parts` fills in."""
        options = dict(config)
        trainable = options.pop("trainable_layers", [True, True])  # a model folder has none
        model = cls(Vocabulary([""] * options.pop("words")), **options)
        model.input_embedding.trainable, model.output_embedding.trainable = trainable
        return model

    def export(
        self,
        filepath: PathLike,
        format: str = "tf_saved_model",
        verbose: bool | None = None,
        **options: Any,
    ) -> Path:
        """Write the lookup SavedModel, as `tfw2v.export_savedmodel` does; `verbose` says where."""
        if format != "tf_saved_model":
            raise InputError(f"format must be tf_saved_model; got {format!r}")
        version = export_savedmodel(self.vectors, filepath, **options)
        if verbose:
            print(f"Wrote a SavedModel to {version}")  # noqa: T201
        return version


def _require_feasible(words: int, options: ModelOptions) -> None:
    remedy = "lower --max-vocab or raise --min-count"
    if options.objective == "softmax" and words > _MOST_SOFTMAX_WORDS:
        raise InputError(
            f"full softmax takes up to {_MOST_SOFTMAX_WORDS:,} words, not {words:,}; {remedy}"
        )
    rows = words + (options.buckets or 0)
    size = 4 * (2 * rows + words) * options.dim  # two tables, and a copy of one as it is read
    sizes = "--dim or --buckets" if options.subwords else "--dim"
    require_memory(size, f"{rows:,} rows of {options.dim:,} numbers", f"lower {sizes}, {remedy}")


def _starting_vectors(words: int, options: ModelOptions) -> np.ndarray:
    """Draw uniformly from ±1/dim, as gensim does. An n-gram that is never trained stays zero."""
    vectors = np.random.default_rng(options.seed).random((words, options.dim), np.float32)
    vectors -= 0.5
    vectors *= 2 / options.dim
    return np.pad(vectors, [(0, options.buckets), (0, 0)]) if options.buckets else vectors
