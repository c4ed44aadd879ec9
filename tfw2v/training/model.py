"""The Keras model that users train."""

import functools
import inspect
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tfw2v.corpus.corpus import Corpus
from tfw2v.errors import InputError, require_count
from tfw2v.training.arguments import require_usable
from tfw2v.training.block_maker import BlockMaker
from tfw2v.training.blocks import Blocks, Rule
from tfw2v.training.compiling import EngineSGD, settle
from tfw2v.training.divergence import StopOnDivergence
from tfw2v.training.levelling import Levelling, checksums
from tfw2v.training.merging import Merging
from tfw2v.training.network import Network
from tfw2v.training.pair_maker import PairMaker
from tfw2v.training.pipeline import block_dataset, pair_dataset
from tfw2v.training.sampling import terms_per_pair
from tfw2v.training.schedule import FollowFit, Schedule
from tfw2v.training.team import AsOneReplica, undistributed


class _Origin(NamedTuple):
    """What a model notes on a dataset that it makes. A derived one, as by `take`, has none."""

    corpus: Corpus
    schedule: Schedule
    meaning: tuple[Any, ...]


def _origin(dataset: Any) -> _Origin | None:
    return getattr(dataset, "tfw2v_origin", None)


@keras.saving.register_keras_serializable(package="tfw2v")
class Word2Vec(Network):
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
        input_embedding: The layer that holds the word vectors; with subwords, their parts.
        output_embedding: The layer that holds the vectors they are scored against.
        tree: The `HuffmanTree` of hierarchical softmax, or None.
        frozen: bool [V], the words whose vectors stay as they are. Set it before `compile`.
        team: The replicas of the `tf.distribute` strategy in whose scope the model was made.
    """

    _merging: Merging | None = None
    train_function: Any

    # What it trains on

    def dataset(self, corpus: Corpus, steps: int | None = None) -> tf.data.Dataset:
        """Return one epoch of batches for the engines. Each epoch draws afresh.

        Args:
            corpus: It may have a vocabulary of its own; words that the model lacks are skipped.
            steps: How many batches to cut it into; by default, what suits the engine.
        """
        if self.options.objective == "softmax":
            raise InputError("full softmax runs on stock Keras; use model.pairs(corpus)")
        maker = self._block_maker(corpus)
        self.team.require_same(corpus.identity)
        if steps is None:
            steps = self.engine.steps_per_epoch(len(corpus), maker.span + maker.shared)
        dataset = block_dataset(
            maker, require_count("steps", steps), self.schedule.next_pass, self.engine
        )
        return self._labelled(dataset, corpus)

    def pairs(
        self, corpus: Corpus, batch_size: int = 512, *, avoid_contexts: bool = False
    ) -> tf.data.Dataset:
        """Return one epoch of `((target, candidates), labels)` for a stock optimizer and loss.

        A negative is never the true word; with `avoid_contexts`, nor any word of its window.
        """
        maker = PairMaker(self._block_maker(corpus), self._paths(), avoid_contexts)
        dataset = pair_dataset(
            maker, require_count("batch_size", batch_size), self.schedule.next_pass
        )
        return self._labelled(dataset, corpus)

    def _block_maker(self, corpus: Corpus) -> BlockMaker:
        return BlockMaker(corpus, self._known_words(), self.options)

    def _labelled(self, dataset: tf.data.Dataset, corpus: Corpus) -> tf.data.Dataset:
        dataset.tfw2v_origin = _Origin(corpus, self.schedule, self._meaning_of_batches())
        return dataset

    def _meaning_of_batches(self) -> tuple[Any, ...]:
        options = self.options
        return self.vocabulary.words, options.architecture, options.objective, options.window

    # How it trains

    def compile(
        self, optimizer: Any = None, loss: Any = None, jit_compile: Any = "auto", **keywords: Any
    ) -> None:
        """Prepare for `fit`: bare for `model.dataset`, or as in Keras for `model.pairs`."""
        metrics = bool(keywords.get("metrics") or keywords.get("weighted_metrics"))
        optimizer, loss = settle(self.options, optimizer, loss, metrics)
        if loss is not None and self.team.workers > 1:
            raise InputError(
                "Keras cannot run a stock optimizer, or full softmax, on several workers"
            )
        # Without XLA, a stock step copies both tables several times.
        stock_xla = loss is not None and bool(jit_compile) and not keywords.get("run_eagerly")
        self._xla, self._compile_metrics, self._compile_loss = jit_compile, None, None
        self._stepper: Any = None
        compile_ = functools.partial(
            super().compile, optimizer, loss, jit_compile=stock_xla and self.team.size == 1
        )
        if loss is None:  # the step count and the loss are the same on every replica
            undistributed(lambda: compile_(**keywords))
        else:
            compile_(**keywords)
        self.optimizer.build(self.trainable_variables)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Compile as the saved model was, for this machine's engine."""
        self.compile(**keras.saving.deserialize_keras_object(config) | {"jit_compile": "auto"})

    @property
    def uses_engine(self) -> bool:
        """Whether the model was compiled for the engines, and not for a stock optimizer."""
        return isinstance(self.optimizer, EngineSGD)

    @property
    def distribute_strategy(self) -> Any:
        """What Keras's loop takes for the strategy."""
        engine = self.compiled and self.uses_engine
        return AsOneReplica() if engine else super().distribute_strategy

    def _maybe_symbolic_build(self, *_: Any, **__: Any) -> None:
        """Draw no batch, as Keras would under a strategy: the model is always built."""

    def _rule(self) -> Rule:
        cbow, negatives = self.options.architecture == "cbow", float(self.options.negatives)
        rows = self._paths(), self._frozen_rows(), self.input_rows
        return Rule(cbow, bool(self.tree), negatives, *rows)

    def _prepare(self, dataset: Any) -> None:
        """Check that the data suits the way the model was compiled, and start the engine."""
        if not self.compiled:
            raise InputError("call model.compile() first")
        if (origin := _origin(dataset)) and origin.meaning != self._meaning_of_batches():
            raise InputError(
                "a model with other words or settings made this dataset; make it again"
            )
        batch = getattr(dataset, "element_spec", dataset)
        blocks = isinstance(batch, Blocks)
        if blocks and len(batch.words.shape) != 2:
            raise InputError("model.dataset(corpus) is already in batches; do not batch it again")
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
            tables = self.input_embedding.embeddings.value, self.output_embedding.embeddings.value
            with tf.init_scope():
                self._stepper = self.engine.build(
                    tables, self._rule(), self.vocabulary.counts.sum(), self._xla
                )

    def fit(self, *arguments: Any, **keywords: Any) -> Any:
        """Train as any Keras model does. The engines' rate decays over the whole call."""
        keywords = self._by_name(super().fit, arguments, keywords)
        x, callbacks = keywords.pop("x"), keywords.pop("callbacks", None)
        self._prepare(x)
        if isinstance(keywords.get("validation_data"), Corpus):
            raise InputError("validation_data must be model.dataset(corpus) or model.pairs(corpus)")
        corpus = origin.corpus if (origin := _origin(x)) else None
        ours = [FollowFit(corpus.tokens_read / len(x) if corpus else np.nan), StopOnDivergence()]
        self.schedule.passes = max(self.schedule.passes, keywords.get("initial_epoch", 0))
        if isinstance(x, tf.data.Dataset):
            keywords.setdefault("shuffle", False)  # Keras would warn that it cannot
        if origin:
            keywords.setdefault("steps_per_epoch", len(x))  # or it opens two iterators an epoch
        with self.team.noticing_failure():
            if self.uses_engine and self.team.size > 1:
                ours.append(self._start_merging(corpus))
            if self.team.workers > 1:
                ours.insert(0, Levelling(self.team))
            return super().fit(x, callbacks=[*ours, callbacks or []], **keywords)

    def _start_merging(self, corpus: Corpus | None) -> Merging:
        self.team.require_same(
            lambda: self._facts() | {"the weights' checksum": checksums(self.tables())}
        )
        trained_on = self.vocabulary if corpus is None else corpus.vocabulary
        terms = terms_per_pair(trained_on, self.vocabulary, self.options, self._rule())
        self._merging = Merging(self.team, self._stepper, terms)
        return self._merging

    def merge_replicas(self) -> None:
        """In the middle of an epoch, bring all replicas' work into the weights."""
        if self._merging:
            self._merging.merge_all()

    def _by_name(self, method: Any, arguments: Any, keywords: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments of one of Keras's methods as keywords, if they can work here."""
        names = inspect.signature(method).parameters
        given = {"x": None} | dict(zip(names, arguments, strict=False)) | keywords
        require_usable(given, self.options)
        return given

    def train_on_batch(self, *arguments: Any, **keywords: Any) -> Any:
        """Take one step, as any Keras model does."""
        return super().train_on_batch(**self._by_name(super().train_on_batch, arguments, keywords))

    def evaluate(self, *arguments: Any, **keywords: Any) -> Any:
        """Return the mean loss of a pair, on the same draws every time."""
        keywords = self._by_name(super().evaluate, arguments, keywords)
        self._prepare(x := keywords.pop("x"))
        with (_origin(x) or self).schedule.evaluating(), self.team.noticing_failure():
            return super().evaluate(x, **keywords)

    def make_train_function(self, force: bool = False) -> None:
        """Fetch the engines' batch inside the graph: Keras's way leaves the cores idle longer."""
        is_new = force or self.train_function is None
        super().make_train_function(force)
        if is_new and self.uses_engine and self.steps_per_execution == 1 and not self.run_eagerly:
            keras_way = self.train_function
            in_graph = tf.function(lambda batches: self.train_step(next(batches)), autograph=False)
            self.train_function = lambda batches: (
                in_graph if isinstance(batches, tf.data.Iterator) else keras_way
            )(batches)

    def train_step(self, data: Any) -> Any:
        """Train on one batch."""
        if not self.uses_engine:
            return super().train_step(data)
        learn = self.input_embedding.trainable, self.output_embedding.trainable
        rate = tf.convert_to_tensor(self.optimizer.learning_rate)
        logs = self._run_engine(data, rate, learn)
        self.optimizer.iterations.assign_add(1)
        return logs

    def test_step(self, data: Any) -> Any:
        """Measure one batch's loss."""
        if not self.uses_engine:
            return super().test_step(data)
        return self._run_engine(data, tf.zeros([]), (False, False))

    def predict_step(self, data: Any) -> Any:
        """Return one batch's logits."""
        if isinstance(data, Blocks) or not tf.nest.is_nested(data):
            raise InputError("predict takes model.pairs(corpus); for words, see predict_words")
        return super().predict_step(data)

    def _run_engine(self, data: Any, rate: Any, learn: tuple[bool, bool]) -> Any:
        blocks = data if isinstance(data, Blocks) else data[0]  # `train_on_batch` adds labels
        self._prepare(blocks)
        decay = self.schedule.decay_within(self.optimizer.iterations, tf.shape(blocks.words)[0])
        loss, pairs = tf.unstack(self._stepper.step(blocks, rate, decay, learn))
        self._loss_tracker.update_state(tf.math.divide_no_nan(loss, pairs), sample_weight=pairs)
        return self.get_metrics_result()
