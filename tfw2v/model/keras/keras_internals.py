"""Every use of what Keras keeps private. tests/model/test_keras_internals.py checks each."""

from collections.abc import Callable

import keras
import tensorflow as tf


class _AsOneReplica:
    """Stands in for the strategy in Keras's loop, which then runs each step once, on all of it."""

    def experimental_distribute_dataset(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        return dataset

    def run(self, step: Callable[..., object], args: tuple[object, ...]) -> object:
        return step(*args)


class PatchedModel(keras.Model):
    """A model that can take over from Keras's loop how batches are fetched and shared out."""

    runs_own_steps = False
    train_function: Callable[[object], object]

    def forget_loss_and_metrics(self) -> None:
        """Call this before `compile`, which keeps the old ones unless it is given new ones."""
        self._compile_metrics = self._compile_loss = None
        self.runs_own_steps = False

    def _maybe_symbolic_build(self, iterator: object = None, data_batch: object = None) -> None:
        """Draw no batch, as Keras would under a strategy. That fails on several workers."""

    @property
    def distribute_strategy(self) -> object:
        """What Keras's loop takes for the strategy. With a real one it fails on several workers."""
        return _AsOneReplica() if self.runs_own_steps else super().distribute_strategy

    def make_train_function(self, force: bool = False) -> None:
        """Fetch each batch inside the graph: Keras's way leaves the cores idle for longer."""
        is_new = force or self.train_function is None
        super().make_train_function(force)
        if (
            is_new
            and self.runs_own_steps
            and self.steps_per_execution == 1
            and not self.run_eagerly
        ):
            keras_way = self.train_function
            in_graph = tf.function(lambda batches: self.train_step(next(batches)), autograph=False)
            self.train_function = lambda batches: (
                in_graph if isinstance(batches, tf.data.Iterator) else keras_way
            )(batches)
