"""The two ways to train, of which `compile` picks one: the engines, or stock Keras."""

import math
from typing import TYPE_CHECKING, Any

import keras
import tensorflow as tf

from tfw2v.corpus.corpus import Corpus
from tfw2v.engines.placement import Callbacks, Logs
from tfw2v.engines.rule import Engine, Trainable
from tfw2v.errors import InputError
from tfw2v.model import defaults
from tfw2v.sampling.blocks import Blocks

if TYPE_CHECKING:
    from tfw2v.model.keras.word2vec import Word2Vec

Batch = Any  # `Blocks`, or whatever a user's dataset or arrays hold

_CROSS_ENTROPIES = {
    keras.losses.binary_crossentropy: keras.losses.BinaryCrossentropy,
    keras.losses.binary_focal_crossentropy: keras.losses.BinaryFocalCrossentropy,
    keras.losses.categorical_crossentropy: keras.losses.CategoricalCrossentropy,
    keras.losses.sparse_categorical_crossentropy: keras.losses.SparseCategoricalCrossentropy,
}


def _loss_on_logits(loss: object) -> object:
    """Keras's cross-entropies expect probabilities by default, and would clip our logits."""
    found = keras.losses.get(loss)
    if isinstance(found, keras.losses.Loss):
        if isinstance(loss, str) and hasattr(found, "from_logits"):
            return type(found)(from_logits=True)
        if not getattr(found, "from_logits", True):
            raise InputError(
                f"the model gives logits; use {type(found).__name__}(from_logits=True)"
            )
    elif callable(found) and found in _CROSS_ENTROPIES:
        return _CROSS_ENTROPIES[found](from_logits=True)
    return found


class StockTraining:
    """Keras's own step, with the user's optimizer and loss, on `model.pairs`."""

    name, decays, untrained_loss = "stock Keras", False, math.inf

    def __init__(
        self, model: "Word2Vec", optimizer: object, loss: object, xla: object, **rest: Any
    ) -> None:
        if model.placement.workers > 1:
            raise InputError(
                "Keras cannot run a stock optimizer, or full softmax, on several workers"
            )
        if model.options.weight_decay:
            raise InputError(
                "--weight-decay is the engines'; on stock Keras, give it to the optimizer"
            )
        self._model, every_word = model, model.description.objective.scores_every_word
        if optimizer is None and (every_word or model.options.learning_rate):
            optimizer = keras.optimizers.Adam(
                defaults.learning_rate(model.options, model.vocabulary)
            )
        usual = "sparse_categorical_crossentropy" if every_word else "binary_crossentropy"
        # Without XLA, a step copies both tables several times.
        xla = bool(xla) and not rest.get("run_eagerly") and model.placement.replicas == 1
        loss = _loss_on_logits(loss or usual)
        keras.Model.compile(model, optimizer or "adam", loss, jit_compile=xla, **rest)

    def dataset(self, corpus: Corpus, steps: int | None = None) -> tf.data.Dataset:
        """Return the kind of dataset that this way trains on."""
        return self._model.pairs(corpus)

    def prepare(self, batch: Batch) -> None:
        """Refuse the other way's batches."""
        if isinstance(batch, Blocks | Corpus):
            raise InputError(
                "model.dataset feeds the engines, which cannot use your optimizer, loss or "
                "metrics; train on model.pairs(corpus), or call compile() with no arguments"
            )

    def callbacks(self, ours: Callbacks, corpus: Corpus | None) -> Callbacks:
        """Return the callbacks that a fit needs."""
        return ours

    def train_step(self, batch: Batch) -> Logs:
        """Train on one batch."""
        return keras.Model.train_step(self._model, batch)

    def test_step(self, batch: Batch) -> Logs:
        """Measure one batch."""
        return keras.Model.test_step(self._model, batch)


@keras.saving.register_keras_serializable(package="tfw2v")
class EngineSGD(keras.optimizers.SGD):
    """What a bare `compile()` installs. It holds the base rate and counts the engine's steps."""


class EngineTraining:
    """An engine's step, at a decaying rate, on `model.dataset`. It has the same methods."""

    decays = True

    def __init__(self, model: "Word2Vec", optimizer: object, xla: object, **rest: Any) -> None:
        placement, description = model.placement, model.description
        self._model, self._xla = model, placement.gpu if xla == "auto" else bool(xla)
        self._engine: Engine | None = None
        self.name = f"the {placement.engine_name} engine"
        self.untrained_loss = description.objective.decisions(description) * math.log(2)
        rate = defaults.learning_rate(model.options, model.vocabulary)
        # The step count and the loss are the same on every replica.
        placement.unreplicated(
            lambda: keras.Model.compile(
                model, optimizer or EngineSGD(rate), jit_compile=False, **rest
            )
        )

    def dataset(self, corpus: Corpus, steps: int | None = None) -> tf.data.Dataset:
        """Return the kind of dataset that this way trains on."""
        return self._model.dataset(corpus, steps)

    def prepare(self, batch: Batch) -> Engine:
        """Refuse the other way's batches, and start the engine."""
        if not isinstance(batch, Blocks):
            raise InputError(
                "after a bare compile(), train on model.dataset(corpus); "
                "for model.pairs(corpus), give compile an optimizer and a loss"
            )
        if len(batch.words.shape) != 2:
            raise InputError("model.dataset(corpus) is already in batches; do not batch it again")
        # Not in `compile`: a model that is being loaded is compiled before it has its words.
        if self._engine is None:
            model = self._model
            rule, words = model.description.rule(), int(model.vocabulary.counts.sum())
            with tf.init_scope():
                self._engine = model.placement.build_engine(model.tables, rule, words, self._xla)
        return self._engine

    def callbacks(self, ours: Callbacks, corpus: Corpus | None) -> Callbacks:
        """Return the callbacks that a fit needs."""
        assert self._engine
        model = self._model
        text = model.vocabulary if corpus is None else corpus.vocabulary
        return model.placement.keeping_in_step(
            ours, self._engine, model.identity, lambda: model.description.uses_per_pair(text)
        )

    def train_step(self, batch: Batch) -> Logs:
        """Train on one batch."""
        model = self._model
        learn = model.input_embedding.trainable, model.output_embedding.trainable
        logs = self._step(batch, tf.convert_to_tensor(model.optimizer.learning_rate), learn)
        model.optimizer.iterations.assign_add(1)
        return logs

    def test_step(self, batch: Batch) -> Logs:
        """Measure one batch."""
        return self._step(batch, tf.zeros([]), (False, False))

    def _step(self, batch: Batch, rate: tf.Tensor, learn: Trainable) -> Logs:
        model = self._model
        blocks = batch if isinstance(batch, Blocks) else batch[0]  # `train_on_batch` adds labels
        engine = self.prepare(blocks)
        decay = model.schedule.decay_within(model.optimizer.iterations, tf.shape(blocks.words)[0])
        loss, pairs = tf.unstack(engine.step(blocks, rate, decay, learn))
        (mean_loss,) = (metric for metric in model.metrics if metric.name == "loss")
        mean_loss.update_state(tf.math.divide_no_nan(loss, pairs), sample_weight=pairs)
        return model.get_metrics_result()
