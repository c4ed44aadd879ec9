"""The Keras model that users train."""

import errno
import functools
import json
import os
import zlib
from collections.abc import Iterable, MutableMapping
from pathlib import Path
from typing import Any, Self, Unpack

import keras
import numpy as np
import tensorflow as tf

from tfw2v.corpus.corpus import Corpus
from tfw2v.corpus.vocabulary import Vocabulary, Word
from tfw2v.distributed.team import place
from tfw2v.engines.placement import Logs
from tfw2v.errors import InputError
from tfw2v.export.savedmodel import export_savedmodel
from tfw2v.files import PathLike, replacing, require_local
from tfw2v.gensim_names import hint, with_hints
from tfw2v.keywords import ModelKeywords
from tfw2v.model import defaults, storage
from tfw2v.model.huffman import HuffmanTree
from tfw2v.model.keras import datasets
from tfw2v.model.keras.arguments import usable_keywords
from tfw2v.model.keras.callbacks.divergence import StopOnDivergence
from tfw2v.model.keras.keras_internals import PatchedModel
from tfw2v.model.keras.logits import Logits
from tfw2v.model.keras.methods import Batch, EngineSGD, EngineTraining, StockTraining
from tfw2v.model.keras.schedule import FollowFit, PassCounter, Schedule
from tfw2v.model.state import ModelState, Progress, require_feasible
from tfw2v.model.straightening import straightened
from tfw2v.options import MachineOptions, ModelOptions, parse, pick
from tfw2v.runtime import prepare_tensorflow
from tfw2v.sampling.blocks import Blocks
from tfw2v.signatures import listing_options
from tfw2v.vectors.hit_rates import RecommendationReport
from tfw2v.vectors.word_vectors import Neighbors, WordVectors

_ASSET = "vocabulary.json"
_NO_TABLE = np.zeros((0, 0), np.float32)


@keras.saving.register_keras_serializable(package="tfw2v")
@with_hints
class Word2Vec(PatchedModel):
    """word2vec as two `Embedding` layers.

    Example:
        model = Word2Vec(corpus.vocabulary, dim=100)
        model.compile()
        model.fit(model.dataset(corpus), epochs=5)
        model.vectors.most_similar("king")

    Args:
        vocabulary: The words that get vectors, usually `corpus.vocabulary`; or a whole state.
        name: The Keras name.
        **options: `__init__` lists them, and docs/training.md explains them.

    Attributes:
        input_embedding: The layer that holds the word vectors; with subwords, then the n-grams'.
        output_embedding: The layer that holds the vectors they are scored against.
        description: The model's state without its tables and progress. `state()` has it all.
        placement: Where it trains. It is also `team`, for `model.team.is_chief`.
        method: The way of training that `compile` picked.
        report: How its recommendations did, after `train` with `hold_out`.
    """

    method: EngineTraining | StockTraining
    report: RecommendationReport | None = None

    @listing_options(ModelOptions, MachineOptions)
    def __init__(
        self,
        vocabulary: Vocabulary | ModelState | None = None,
        *,
        name: str = "word2vec",
        **options: Unpack[ModelKeywords],
    ) -> None:
        """Make an untrained model."""
        if keras.backend.backend() != "tensorflow":
            raise InputError("tfw2v needs Keras on TensorFlow; set KERAS_BACKEND=tensorflow")
        if not isinstance(vocabulary, Vocabulary | ModelState):
            raise InputError(f"Word2Vec takes corpus.vocabulary; {hint('Word2Vec')}")
        _, machine = parse(options, ModelOptions, MachineOptions)
        placement = place(machine)
        super().__init__(name=name, dtype="float32")
        if isinstance(state := vocabulary, Vocabulary):
            state = ModelState.new(
                state, defaults.model_options(pick(options, ModelOptions), state)
            )
        require_feasible(len(state.vocabulary), state.options)
        self.placement = self.team = placement
        self.description, self._has_words = state.with_tables(_NO_TABLE, _NO_TABLE), True
        placement.require_same(lambda: self._words_identity() | state.options.as_dict())
        self.schedule, self.passes = placement.unreplicated(Schedule), PassCounter()
        self.progress = state.progress
        self.input_embedding = self._embedding("input_embedding", state.inputs)
        self.output_embedding = self._embedding("output_embedding", state.outputs)
        self.built = True

    def _embedding(self, name: str, table: np.ndarray) -> keras.layers.Embedding:
        layer = keras.layers.Embedding(*table.shape, "zeros", name=name, dtype="float32")
        with self.placement.placing_tables():
            layer.build()
            layer.embeddings.assign(table)
        return layer

    def __repr__(self) -> str:
        size = f"{len(self.vocabulary):,} words by {self.options.dim} dimensions"
        settings = defaults.summary(self.options, self.vocabulary, self.progress.epochs)
        return f"<Word2Vec of {size}: {settings}>"

    __str__ = __repr__

    # What it knows

    @property
    def vocabulary(self) -> Vocabulary:
        """The words and their counts."""
        return self.description.vocabulary

    @property
    def options(self) -> ModelOptions:
        """The options that are saved with it."""
        return self.description.options

    @property
    def tree(self) -> HuffmanTree | None:
        """The tree of hierarchical softmax."""
        return self.description.tree

    @property
    def frozen(self) -> np.ndarray:
        """A bool for each word: whether its vector stays as it is. Set it before `compile`."""
        return self.description.frozen

    @frozen.setter
    def frozen(self, words: np.ndarray) -> None:
        self.description.frozen = words

    @property
    def progress(self) -> Progress:
        """How far it has come."""
        return Progress(self.schedule.epochs_finished, self.passes.drawn)

    @progress.setter
    def progress(self, progress: Progress) -> None:
        self.schedule.epochs_finished, self.passes.drawn = progress

    @property
    def tables(self) -> tuple[tf.Variable, tf.Variable]:
        """The variables of the two layers."""
        return self.input_embedding.embeddings.value, self.output_embedding.embeddings.value

    def _described(self) -> ModelState:
        if not self._has_words:
            raise InputError(
                "a model made from a config, as by clone_model, has no words; "
                "copy one with tfw2v.Word2Vec(model.vocabulary, **model.options.as_dict())"
            )
        return self.description

    def state(self) -> ModelState:
        """Return all that it knows now. Later training does not change that."""
        state = self._described().with_tables(*(np.asarray(table.value()) for table in self.tables))
        state.progress = self.progress
        return state

    def _words_identity(self) -> dict[str, object]:
        checksum = self.description.words_checksum()
        return {"the vocabulary": f"{len(self.vocabulary):,} words ({checksum:08x})"}

    def identity(self) -> dict[str, object]:
        """Return facts that are equal only for the same words and weights."""
        checksums = [zlib.crc32(np.asarray(table.value()).data) for table in self.tables]
        return self._words_identity() | {"the weights' checksum": checksums}

    @property
    def vectors(self) -> WordVectors:
        """The word vectors as they are now. Later training does not change them."""
        return self.state().vectors()

    @property
    def output_vectors(self) -> WordVectors:
        """The output table by word. `vectors[a] @ output_vectors[b]` scores b as a's context."""
        return self.state().output_vectors()

    def predict_words(self, words: Word | Iterable[Word], topn: int = 10) -> Neighbors:
        """Return the likeliest (word, probability) pairs. Over all words they sum to 1.

        CBOW gives the centre word of this context. Skip-gram gives the context of this word,
        or the mean over several.
        """
        return storage.require_finite(self.state()).predict_words(words, topn)

    # How it trains

    def dataset(self, corpus: Corpus, steps: int | None = None) -> tf.data.Dataset:
        """Return one epoch of batches for the engines. Each epoch draws afresh.

        Args:
            corpus: It may have a vocabulary of its own; words that the model lacks are skipped.
            steps: How many batches to cut it into; by default, what suits the engine.
        """
        return datasets.of_blocks(corpus, self._described(), self.passes, self.placement, steps)

    def pairs(
        self, corpus: Corpus, batch_size: int = 512, *, avoid_contexts: bool = False
    ) -> tf.data.Dataset:
        """Return one epoch of `((target, candidates), labels)` for a stock optimizer and loss.

        A negative is never the true word; with `avoid_contexts`, nor any word of its window.
        """
        return datasets.of_pairs(corpus, self._described(), self.passes, batch_size, avoid_contexts)

    def compile(
        self,
        optimizer: object = None,
        loss: object = None,
        jit_compile: object = "auto",
        **keywords: Any,
    ) -> None:
        """Prepare for `fit`: bare for `model.dataset`, or as in Keras for `model.pairs`."""
        has_metrics = keywords.get("metrics") or keywords.get("weighted_metrics")
        is_bare = isinstance(optimizer, EngineSGD | None) and loss is None and not has_metrics
        self.forget_loss_and_metrics()
        if is_bare and self.description.objective.runs_on_engines:
            self.method = EngineTraining(self, optimizer, jit_compile, **keywords)
            self.runs_own_steps = True
        else:
            self.method = StockTraining(self, optimizer, loss, jit_compile, **keywords)
        self.optimizer.build(self.trainable_variables)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Compile as the saved model was, for this machine's engine."""
        self.compile(**keras.saving.deserialize_keras_object(config) | {"jit_compile": "auto"})

    def _prepare(self, data: object) -> datasets.Origin | None:
        """Check that the data suits the model as it was compiled, and return what made the data."""
        prepare_tensorflow()
        if not self.compiled:
            raise InputError("call model.compile() first")
        origin = datasets.origin_of(data, self.description)
        self.method.prepare(getattr(data, "element_spec", data))
        return origin

    def fit(self, *arguments: Any, **keywords: Any) -> keras.callbacks.History:
        """Train as any Keras model does. The engines' rate decays over the whole call."""
        given = usable_keywords(super().fit, arguments, keywords, self.description.objective)
        data, origin = given["x"], self._prepare(given["x"])
        if isinstance(data, tf.data.Dataset):
            given.setdefault("shuffle", False)  # Keras would warn that it cannot
        if origin:
            given.setdefault("steps_per_epoch", len(data))  # or it opens two iterators an epoch
        words_per_step = origin.corpus.tokens_read / len(data) if origin else np.nan
        ours = [FollowFit(words_per_step), StopOnDivergence()]
        with (
            self.placement.noticing_failure(),
            self.passes.drawing_to("fit", given.get("initial_epoch", 0)),
        ):
            ours = self.method.callbacks(ours, origin.corpus if origin else None)
            history = super().fit(**given | {"callbacks": [*ours, given.get("callbacks") or []]})
        # `train` may make several fits of one run, and finishes it itself.
        if not self.schedule.whole_run:
            self.finish_vectors()
        return history

    def finish_vectors(self) -> None:
        """Do what follows the last epoch: fit any n-grams, and straighten vectors that lean."""
        if self.options.subwords:
            state, layer = storage.require_finite(self.state()), self.input_embedding
            layer.embeddings.assign(state.inputs_with_subwords(move_words=layer.trainable))
        most_lean = defaults.most_lean(self.options, self.vocabulary)
        may_all_change = len(self.trainable_variables) == 2 and not np.any(self.frozen)
        if most_lean and may_all_change and self.runs_own_steps:
            inputs, outputs = self.get_weights()
            self.set_weights(straightened(inputs, outputs, most_lean))

    def evaluate(self, *arguments: Any, **keywords: Any) -> float | list[float] | Logs:
        """Return the mean loss of a pair, on the same draws every time."""
        given = usable_keywords(super().evaluate, arguments, keywords, self.description.objective)
        with (
            self.placement.noticing_failure(),
            (self._prepare(given["x"]) or self).passes.drawing_to("evaluate"),
        ):
            return super().evaluate(**given)

    def train_on_batch(self, *arguments: Any, **keywords: Any) -> float | list[float] | Logs:
        """Take one step, as any Keras model does."""
        step = super().train_on_batch
        return step(**usable_keywords(step, arguments, keywords, self.description.objective))

    def merge_replicas(self) -> None:
        """In the middle of an epoch, bring all replicas' work into the weights."""
        self.placement.merge()

    def train_step(self, data: Batch) -> Logs:
        """Train on one batch."""
        return self.method.train_step(data)

    def test_step(self, data: Batch) -> Logs:
        """Measure one batch's loss."""
        return self.method.test_step(data)

    def predict_step(self, data: Batch) -> tf.Tensor:
        """Return one batch's logits."""
        if isinstance(data, Blocks) or not tf.nest.is_nested(data):
            raise InputError("predict takes model.pairs(corpus); for words, see predict_words")
        return super().predict_step(data)

    @functools.cached_property
    def _logits(self) -> Logits:
        layers = self.input_embedding, self.output_embedding
        with tf.init_scope():
            return self.placement.unreplicated(lambda: Logits(self.description, *layers))

    def call(self, inputs: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        """Return the logits of `(target, candidates)`; under full softmax, of every word."""
        return self._logits(*inputs)

    # How Keras saves it. Of several workers, only the chief writes.

    def save(self, filepath: PathLike, overwrite: bool = True, **keywords: Any) -> None:
        """Write a `.keras` file. The old one is replaced only once the new one is whole."""
        require_local(filepath)
        if not os.fspath(filepath).endswith(".keras"):
            raise InputError(f"{filepath} must end in .keras; {hint('Word2Vec', 'save()')}")
        if not self.placement.is_chief:
            return
        if not overwrite and os.path.exists(filepath):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), filepath)
        with replacing(filepath) as draft:
            super().save(draft, **keywords)

    def save_weights(self, filepath: PathLike, *arguments: Any, **keywords: Any) -> None:
        """Write the weights as Keras does."""
        require_local(filepath)
        if self.placement.is_chief:
            super().save_weights(filepath, *arguments, **keywords)

    def save_own_variables(self, store: MutableMapping[str, Any]) -> None:
        """Refuse broken weights, and note whose they are and how far they have come."""
        state = storage.require_finite(self.state())
        for name, number in (state.progress._asdict() | {"words": state.words_checksum()}).items():
            store[name] = np.int64(number)

    def load_own_variables(self, store: MutableMapping[str, Any]) -> None:
        """Invert `save_own_variables`."""
        if self._has_words and store["words"][...] != self.description.words_checksum():
            raise InputError("these weights belong to other words")
        self.progress = storage.progress_in({name: store[name][...] for name in store.keys()})  # noqa: SIM118
        if self.options.subwords and "epochs" not in store.keys():  # noqa: SIM118
            self._migrate_format_1_subwords()

    def _migrate_format_1_subwords(self) -> None:
        """Act once the layer has its weights. Keras loads them last, and has no hook after that."""
        layer = self.input_embedding

        def load_and_migrate(store: MutableMapping[str, Any]) -> None:
            del layer.load_own_variables
            layer.load_own_variables(store)
            layer.embeddings.assign(storage.inputs_of_format_1(self.state()))

        layer.load_own_variables = load_and_migrate

    def save_assets(self, dir_path: str) -> None:
        """Write the words, which are too many for the config."""
        parts = storage.word_parts(self._described())
        Path(dir_path, _ASSET).write_text(json.dumps(parts, default=np.ndarray.tolist))

    def load_assets(self, dir_path: str) -> None:
        """Invert `save_assets`."""
        parts = json.loads(Path(dir_path, _ASSET).read_bytes())
        self.description = storage.from_parts(parts, self.options, _NO_TABLE, _NO_TABLE, Progress())
        self._has_words = True
        self.__dict__.pop("_logits", None)

    def get_config(self) -> dict[str, Any]:
        """Return the options and sizes. The words go into the archive's assets."""
        layers = {"trainable_layers": [layer.trainable for layer in self.layers]}
        return {"name": self.name, "words": len(self.vocabulary)} | layers | self.options.as_dict()

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Build a model of the right size. Its words come afterwards, in `load_assets`."""
        options = dict(config)
        trainable = options.pop("trainable_layers")
        model = cls(Vocabulary([""] * options.pop("words")), **options)
        model.input_embedding.trainable, model.output_embedding.trainable = trainable
        model._has_words = False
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
