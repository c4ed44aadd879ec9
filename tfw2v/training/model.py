"""The Keras model."""

import contextlib
import errno
import json
import os
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfw2v.corpus.corpus import Corpus
from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError
from tfw2v.export.savedmodel import export_savedmodel
from tfw2v.files import PathLike, replacing
from tfw2v.machine import require_memory
from tfw2v.options import MachineOptions, ModelOptions, parse
from tfw2v.training.blocks import Blocks, Rule
from tfw2v.training.divergence import StopOnDivergence, require_finite
from tfw2v.training.engines.choice import Engine, EngineChoice
from tfw2v.training.huffman import HuffmanTree
from tfw2v.training.block_maker import BlockMaker
from tfw2v.training.pipeline import block_dataset
from tfw2v.training.schedule import EngineSGD, FollowFit, Schedule
from tfw2v.vectors.word_vectors import WordVectors

_ASSET = "vocabulary.json"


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
    """

    def __init__(self, vocabulary: Vocabulary, *, name: str = "word2vec", **options: Any) -> None:
        if keras.backend.backend() != "tensorflow":
            raise InputError("tfw2v needs Keras on TensorFlow; set KERAS_BACKEND=tensorflow")
        if not isinstance(vocabulary, Vocabulary):
            raise InputError(f"expected corpus.vocabulary; got a {type(vocabulary).__name__}")
        super().__init__(name=name, dtype="float32")
        self.vocabulary = vocabulary
        self.options, machine = parse(options, ModelOptions, MachineOptions)
        self.engine = EngineChoice.resolve(machine)
        self.schedule = Schedule()
        self.tree = HuffmanTree.from_counts(vocabulary.counts) if self._hierarchical else None

        shape = words, dim = len(vocabulary), self.options.dim
        require_memory(  # two tables, and a copy of one while it is set or read
            3 * 4 * words * dim,
            f"tables of {words:,} words by {dim:,} dimensions",
            "lower --dim or --max-vocab, or raise --min-count",
        )
        self.input_embedding = self._embedding("input_embedding")
        start = np.random.default_rng(self.options.seed).random(shape, np.float32)
        start -= 0.5
        start *= 2 / dim
        self.input_embedding.embeddings.assign(start)
        del start
        self.output_embedding = self._embedding("output_embedding")
        self.built = True

    def _embedding(self, name: str) -> keras.layers.Embedding:
        layer = keras.layers.Embedding(
            len(self.vocabulary), self.options.dim, "zeros", name=name, dtype="float32"
        )
        with contextlib.nullcontext() if self.engine.gpu else tf.device("CPU"):
            layer.build()
        return layer

    @property
    def _hierarchical(self) -> bool:
        return bool(self.options.objective == "hierarchical")

    @property
    def vectors(self) -> WordVectors:
        """A copy of the word vectors as they are now."""
        return WordVectors(self.vocabulary, self.input_embedding.embeddings.numpy())

    def dataset(self, corpus: Corpus) -> tf.data.Dataset:
        """Return one epoch of batches for `fit` or `evaluate`. Each epoch draws afresh.

        The corpus may have a vocabulary of its own; words that the model lacks are skipped.
        """
        maker = BlockMaker(corpus, self.vocabulary, self.options)
        steps = self.engine.steps_per_epoch(len(corpus))
        next_pass = self.schedule.next_pass
        return block_dataset(maker, steps, next_pass, self.engine.threads)

    def compile(self, optimizer: Any = None, jit_compile: Any = "auto", **keywords: Any) -> None:
        """Prepare for `fit`. With no arguments, the engine trains with SGD at `learning_rate`."""
        optimizer = optimizer or EngineSGD(self.options.learning_rate)
        given = [name for name in ("loss", "metrics", "weighted_metrics") if keywords.get(name)]
        if given or not isinstance(optimizer, EngineSGD):
            raise InputError(
                "the engines have their own optimizer and loss; call compile() without them"
            )
        super().compile(optimizer=optimizer, jit_compile=False, **keywords)
        self._xla = self.engine.gpu if jit_compile == "auto" else jit_compile
        self._stepper: Engine | None = None
        self.optimizer.build(self.trainable_variables)

    def _start_engine(self) -> Engine:
        # Not in `compile`: a model that is being loaded is compiled before it has its words.
        if self._stepper is None:
            paths = self.tree.paths() if self.tree else np.zeros((0, 0), np.int32)
            cbow = self.options.architecture == "cbow"
            with tf.init_scope():
                self._stepper = self.engine.build(
                    (self.input_embedding.embeddings.value, self.output_embedding.embeddings.value),
                    Rule(cbow, self._hierarchical, float(self.options.negatives), paths),
                    int(self.vocabulary.counts.sum()),
                    self._xla,
                )
        return self._stepper

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Compile as the saved model was, for this machine's engine."""
        self.compile(**keras.saving.deserialize_keras_object(config) | {"jit_compile": "auto"})

    def fit(self, x: Any = None, *arguments: Any, callbacks: Any = None, **keywords: Any) -> Any:
        """Train as any Keras model does. The learning rate decays over the whole call."""
        self._assert_compile_called("fit")
        _require_blocks(x)
        self._start_engine()
        ours = [FollowFit(self.schedule), StopOnDivergence(self.options, len(self.vocabulary))]
        self.schedule.passes = max(self.schedule.passes, keywords.get("initial_epoch", 0))
        keywords.setdefault("shuffle", False)  # the dataset shuffles itself
        return super().fit(x, *arguments, callbacks=[*ours, callbacks or []], **keywords)

    def evaluate(self, x: Any = None, *arguments: Any, **keywords: Any) -> Any:
        """Return the mean loss of a pair, on the same draws every time."""
        _require_blocks(x)
        with self.schedule.evaluating():
            return super().evaluate(x, *arguments, **keywords)

    def train_step(self, data: Blocks) -> Any:
        """Run the engine on one batch."""
        learn = self.input_embedding.trainable, self.output_embedding.trainable
        decay = self.schedule.decay(self.optimizer.iterations)
        rate = tf.convert_to_tensor(self.optimizer.learning_rate)
        totals = self._start_engine().step(data, rate, decay, learn)
        self.optimizer.iterations.assign_add(1)
        return self._log(totals)

    def test_step(self, data: Blocks) -> Any:
        """Measure one batch's loss."""
        return self._log(self._start_engine().step(data, tf.zeros([]), tf.ones(2), (False, False)))

    def _log(self, totals: tf.Tensor) -> Any:
        loss, pairs = tf.unstack(totals)
        self._loss_tracker.update_state(tf.math.divide_no_nan(loss, pairs), sample_weight=pairs)
        return self.get_metrics_result()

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
        store["passes"] = np.array(self.schedule.passes)

    def load_own_variables(self, store: Any) -> None:
        """Invert `save_own_variables`."""
        self.schedule.passes = int(store["passes"][...])

    def save_assets(self, dir_path: str) -> None:
        """Write the vocabulary, which is too large for the config."""
        parts = self.vocabulary.to_parts() | ({"tree": self.tree.children} if self.tree else {})
        Path(dir_path, _ASSET).write_text(json.dumps(parts, default=np.ndarray.tolist))

    def load_assets(self, dir_path: str | None) -> None:
        """Invert `save_assets`."""
        parts = json.loads(Path(dir_path or "", _ASSET).read_bytes())
        self.vocabulary = Vocabulary.from_parts(parts)
        self.tree = (
            HuffmanTree(np.array(parts["tree"], np.int32).reshape(-1, 2)) if self.tree else None
        )

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        """Return read-only views of the input and output weights, which must be finite."""
        layers = self.input_embedding, self.output_embedding
        inputs, outputs = (np.asarray(layer.embeddings.value.value()) for layer in layers)
        return require_finite(inputs), require_finite(outputs)

    def export(self, filepath: PathLike) -> Path:
        """Write the lookup SavedModel, as `tfw2v.export_savedmodel` does."""
        return export_savedmodel(self.vectors, filepath)

    def get_config(self) -> dict[str, Any]:
        """Return the options and sizes. The words go into the archive's assets."""
        return {"name": self.name, "words": len(self.vocabulary), **self.options.as_dict()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Word2Vec":
        """Build a model of the right size, whose words `load_assets` fills in."""
        options = dict(config)
        return cls(Vocabulary([str(word) for word in range(options.pop("words"))]), **options)


def _require_blocks(dataset: Any) -> None:
    if not isinstance(getattr(dataset, "element_spec", None), Blocks):
        raise InputError(f"expected model.dataset(corpus); got a {type(dataset).__name__}")
