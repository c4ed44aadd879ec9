"""The Keras model."""

import errno
import json
import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfw2v.corpus.corpus import Corpus
from tfw2v.corpus.vocabulary import Vocabulary, Word
from tfw2v.errors import InputError, require_type
from tfw2v.files import PathLike, replacing
from tfw2v.machine import require_memory
from tfw2v.options import MachineOptions, ModelOptions, parse
from tfw2v.training.block_maker import BlockMaker
from tfw2v.training.blocks import Blocks, Rule
from tfw2v.training.compiling import EngineSGD, settle
from tfw2v.training.divergence import StopOnDivergence, require_finite
from tfw2v.training.engines.choice import EngineChoice
from tfw2v.training.huffman import HuffmanTree
from tfw2v.training.pair_maker import PairMaker
from tfw2v.training.pipeline import block_dataset, pair_dataset
from tfw2v.training.prediction import word_probabilities
from tfw2v.training.schedule import FollowFit, Schedule
from tfw2v.vectors.word_vectors import Neighbors, WordVectors, as_list, top_words

_ASSET = "vocabulary.json"
_MOST_SOFTMAX_WORDS = 50_000
_IMPOSSIBLE = -30.0  # a padding's logit: with label 0 it has no loss


@keras.saving.register_keras_serializable(package="tfw2v")
class Word2Vec(keras.Model):
    """word2vec as two `Embedding` layers.

    Example:
        model = Word2Vec(corpus.vocabulary, dim=100)
        model.compile()
        model.fit(model.dataset(corpus), epochs=5)
        model.vectors.most_similar("king")

    Args:
        vocabulary: The words that get vectors, usually `corpus.vocabulary`.
        name: The Keras name.
        **options: Those of `ModelOptions` and `MachineOptions`; docs/training.md lists them.

    Attributes:
        input_embedding: The layer that holds the word vectors.
        output_embedding: The layer that holds the vectors they are scored against.
        tree: The `HuffmanTree` of hierarchical softmax, or None.
        frozen: bool [V], the words whose vectors stay as they are. Set it before `compile`.
    """

    def __init__(self, vocabulary: Vocabulary, *, name: str = "word2vec", **options: Any) -> None:
        if keras.backend.backend() != "tensorflow":
            raise InputError("tfw2v needs Keras on TensorFlow; set KERAS_BACKEND=tensorflow")
        require_type(vocabulary, Vocabulary, "corpus.vocabulary")
        super().__init__(name=name, dtype="float32")
        self.vocabulary = vocabulary
        self.options, machine = parse(options, ModelOptions, MachineOptions)
        _require_feasible(len(vocabulary), self.options)
        self.engine = EngineChoice.resolve(machine)
        self.schedule = Schedule()
        hierarchical = self.options.objective == "hierarchical"
        self.tree = HuffmanTree.from_counts(vocabulary.counts) if hierarchical else None
        self.frozen = np.zeros(len(vocabulary), bool)
        self.input_embedding = self._embedding("input_embedding")
        self.input_embedding.embeddings.assign(_starting_vectors(len(vocabulary), self.options))
        self.output_embedding = self._embedding("output_embedding")
        self.built = True

    def _embedding(self, name: str) -> keras.layers.Embedding:
        shape = len(self.vocabulary), self.options.dim
        layer = keras.layers.Embedding(*shape, "zeros", name=name, dtype="float32")
        with self.engine.placing_tables():
            layer.build()
        return layer

    def _paths(self) -> np.ndarray:
        return self.tree.paths if self.tree else np.zeros((0, 0), np.int32)

    # What the model knows

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        """Return snapshots of the input and output weights, which must be finite."""
        layers = self.input_embedding, self.output_embedding
        inputs, outputs = (np.asarray(layer.embeddings.value.value()) for layer in layers)
        return require_finite(inputs), require_finite(outputs)

    @property
    def vectors(self) -> WordVectors:
        """The word vectors as they are now. Later training does not change them."""
        return WordVectors(self.vocabulary, self.input_embedding.embeddings.value.value())

    @property
    def output_vectors(self) -> WordVectors:
        """The output table by word. `vectors[a] @ output_vectors[b]` scores b as a's context."""
        self.options.require_output_words()
        return WordVectors(self.vocabulary, self.output_embedding.embeddings.value.value())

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

    # What it trains on

    def dataset(self, corpus: Corpus, steps: int | None = None) -> tf.data.Dataset:
        """Return one epoch of batches for the engines. Each epoch draws afresh.

        Args:
            corpus: It may have a vocabulary of its own; words that the model lacks are skipped.
            steps: How many batches to cut it into; by default, what suits the engine.
        """
        if self.options.objective == "softmax":
            raise InputError("full softmax runs on stock Keras; use model.pairs(corpus)")
        maker = BlockMaker(corpus, self.vocabulary, self.options)
        steps = steps or self.engine.steps_per_epoch(len(corpus), maker.span + maker.shared)
        dataset = block_dataset(maker, steps, self.schedule.next_pass, self.engine.threads)
        return self._labelled(dataset, corpus)

    def pairs(
        self, corpus: Corpus, batch_size: int = 512, *, avoid_contexts: bool = False
    ) -> tf.data.Dataset:
        """Return one epoch of `((target, candidates), labels)` for a stock optimizer and loss.

        A negative is never the true word; with `avoid_contexts`, nor any word of its window.
        """
        blocks = BlockMaker(corpus, self.vocabulary, self.options)
        maker = PairMaker(blocks, self._paths(), avoid_contexts)
        dataset = pair_dataset(maker, batch_size, self.schedule.next_pass)
        return self._labelled(dataset, corpus)

    def _labelled(self, dataset: tf.data.Dataset, corpus: Corpus) -> tf.data.Dataset:
        dataset.words_per_step = corpus.tokens_read / len(dataset)
        dataset.schedule, dataset.made_for = self.schedule, self._meaning_of_batches()
        return dataset

    def _meaning_of_batches(self) -> tuple[Any, ...]:
        options = self.options
        return self.vocabulary.words, options.architecture, options.objective, options.window

    # How it trains

    def call(self, inputs: Any) -> Any:
        """Return the logits of `(target, candidates)`; under full softmax, of every word."""
        target, candidates = inputs
        rows = tf.maximum(target, 0)
        hidden = self.input_embedding(rows)
        if self.frozen.any():
            held = tf.gather(self.frozen, rows)[..., None]
            hidden = tf.where(held, tf.stop_gradient(hidden), hidden)
        if len(target.shape) == 2:
            present = tf.cast(target >= 0, tf.float32)[..., None]
            hidden = tf.math.divide_no_nan(
                tf.reduce_sum(hidden * present, 1), tf.reduce_sum(present, 1)
            )
        if self.options.objective == "softmax":
            return tf.matmul(hidden, self.output_embedding.embeddings, transpose_b=True)
        logits = tf.einsum("bd,bcd->bc", hidden, self.output_embedding(tf.maximum(candidates, 0)))
        return tf.where(candidates >= 0, logits, _IMPOSSIBLE)

    def compile(
        self, optimizer: Any = None, loss: Any = None, jit_compile: Any = "auto", **keywords: Any
    ) -> None:
        """Prepare for `fit`: bare for `model.dataset`, or as in Keras for `model.pairs`."""
        metrics = bool(keywords.get("metrics") or keywords.get("weighted_metrics"))
        optimizer, loss = settle(self.options, optimizer, loss, metrics)
        # Without XLA, a stock step copies both tables several times.
        stock_xla = loss is not None and bool(jit_compile) and not keywords.get("run_eagerly")
        self._xla, self._compile_metrics, self._compile_loss = jit_compile, None, None
        self._stepper: Any = None
        super().compile(optimizer, loss, jit_compile=stock_xla, **keywords)
        self.optimizer.build(self.trainable_variables)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Compile as the saved model was, for this machine's engine."""
        self.compile(**keras.saving.deserialize_keras_object(config) | {"jit_compile": "auto"})

    @property
    def uses_engine(self) -> bool:
        """Whether the model was compiled for the engines, and not for a stock optimizer."""
        return isinstance(self.optimizer, EngineSGD)

    def _prepare(self, dataset: Any) -> None:
        """Check that the data suits the way the model was compiled, and start the engine."""
        if not self.compiled:
            raise InputError("call model.compile() first")
        if hasattr(dataset, "made_for") and dataset.made_for != self._meaning_of_batches():
            raise InputError(
                "a model with other words or settings made this dataset; make it again"
            )
        blocks = isinstance(getattr(dataset, "element_spec", dataset), Blocks)
        if blocks and not self.uses_engine:
            raise InputError(
                "model.dataset feeds the engines, which cannot use your optimizer, loss or "
                "metrics; train on model.pairs(corpus), or call compile() with no arguments"
            )
        if isinstance(dataset, Corpus) or (self.uses_engine and not blocks):
            raise InputError(
                "after a bare compile(), train on model.dataset(corpus); "
                "for model.pairs(corpus), give compile an optimizer and a loss"
            )
        # Not in `compile`: a model that is being loaded is compiled before it has its words.
        if blocks and self._stepper is None:
            cbow, negatives = self.options.architecture == "cbow", float(self.options.negatives)
            rule = Rule(cbow, bool(self.tree), negatives, self._paths(), self.frozen)
            tables = self.input_embedding.embeddings.value, self.output_embedding.embeddings.value
            with tf.init_scope():
                self._stepper = self.engine.build(
                    tables, rule, self.vocabulary.counts.sum(), self._xla
                )

    def fit(self, x: Any = None, *arguments: Any, callbacks: Any = None, **keywords: Any) -> Any:
        """Train as any Keras model does. The engines' rate decays over the whole call."""
        self._prepare(x)
        if isinstance(keywords.get("validation_data"), Corpus):
            raise InputError("validation_data must be model.dataset(corpus) or model.pairs(corpus)")
        ours = [FollowFit(getattr(x, "words_per_step", np.nan)), StopOnDivergence()]
        self.schedule.passes = max(self.schedule.passes, keywords.get("initial_epoch", 0))
        if isinstance(x, tf.data.Dataset):
            keywords.setdefault("shuffle", False)  # Keras would warn that it cannot
        return super().fit(x, *arguments, callbacks=[*ours, callbacks or []], **keywords)

    def evaluate(self, x: Any = None, *arguments: Any, **keywords: Any) -> Any:
        """Return the mean loss of a pair, on the same draws every time."""
        self._prepare(x)
        with getattr(x, "schedule", self.schedule).evaluating():
            return super().evaluate(x, *arguments, **keywords)

    def train_step(self, data: Any) -> Any:
        """Train on one batch."""
        if not self.uses_engine:
            return super().train_step(data)
        learn = self.input_embedding.trainable, self.output_embedding.trainable
        rate = tf.convert_to_tensor(self.optimizer.learning_rate)
        logs = self._run_engine(data, rate, self.schedule.decay(self.optimizer.iterations), learn)
        self.optimizer.iterations.assign_add(1)
        return logs

    def test_step(self, data: Any) -> Any:
        """Measure one batch's loss."""
        if not self.uses_engine:
            return super().test_step(data)
        return self._run_engine(data, tf.zeros([]), tf.ones([]), (False, False))

    def _run_engine(self, blocks: Blocks, rate: Any, decay: Any, learn: tuple[bool, bool]) -> Any:
        self._prepare(blocks)
        loss, pairs = tf.unstack(self._stepper.step(blocks, rate, decay, learn))
        self._loss_tracker.update_state(tf.math.divide_no_nan(loss, pairs), sample_weight=pairs)
        return self.get_metrics_result()

    # How it is saved

    def to_parts(self) -> dict[str, Any]:
        """Return all that a saved model holds besides its options and tables."""
        tree = {"tree": self.tree.children} if self.tree else {}
        return self.vocabulary.to_parts() | tree | {"frozen": np.flatnonzero(self.frozen)}

    def restore_parts(self, parts: dict[str, Any]) -> None:
        """Invert `to_parts`."""
        self.vocabulary = Vocabulary.from_parts(parts)
        self.frozen = np.isin(np.arange(len(self.vocabulary)), parts["frozen"])
        if self.tree:
            self.tree = HuffmanTree.checked(parts["tree"], len(self.vocabulary))

    def save(self, filepath: PathLike, overwrite: bool = True, **keywords: Any) -> None:
        """Write a `.keras` file. The old one is replaced only once the new one is whole."""
        if not os.fspath(filepath).endswith(".keras"):
            raise InputError(f"{filepath} must end in .keras; for a folder use tfw2v.save_model")
        if not overwrite and os.path.exists(filepath):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), filepath)
        with replacing(filepath) as draft:
            super().save(draft, **keywords)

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
    def from_config(cls, config: dict[str, Any]) -> "Word2Vec":
        """Build a model of the right size, whose words `restore_parts` fills in."""
        options = dict(config)
        trainable = options.pop("trainable_layers", [True, True])
        model = cls(Vocabulary([""] * options.pop("words")), **options)
        model.input_embedding.trainable, model.output_embedding.trainable = trainable
        return model

    def export(self, filepath: PathLike, format: str = "tf_saved_model", **options: Any) -> Path:
        """Write the lookup SavedModel, as `tfw2v.export_savedmodel` does."""
        from tfw2v.export.savedmodel import export_savedmodel  # imports the text ops

        if format != "tf_saved_model":
            raise InputError(f"format must be tf_saved_model; got {format!r}")
        return export_savedmodel(self.vectors, filepath, **options)


def _require_feasible(words: int, options: ModelOptions) -> None:
    remedy = "lower --max-vocab or raise --min-count"
    if options.objective == "softmax" and words > _MOST_SOFTMAX_WORDS:
        raise InputError(
            f"full softmax takes up to {_MOST_SOFTMAX_WORDS:,} words, not {words:,}; {remedy}"
        )
    size = 3 * 4 * words * options.dim  # two tables, and a copy of one while it is set or read
    require_memory(size, f"{words:,} words by {options.dim:,} dimensions", f"lower --dim, {remedy}")


def _starting_vectors(words: int, options: ModelOptions) -> np.ndarray:
    """Draw uniformly from ±1/dim, as gensim does."""
    vectors = np.random.default_rng(options.seed).random((words, options.dim), np.float32)
    vectors -= 0.5
    vectors *= 2 / options.dim
    return vectors
