"""Where a fit stands: which pass is drawn next, and how far the learning rate has decayed."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import keras
import tensorflow as tf

from tfw2v.errors import InputError

_LOWEST_DECAY = 1e-4  # as in the C tool
_EVALUATION_PASS = 2**32


@keras.saving.register_keras_serializable(package="tfw2v")
class EngineSGD(keras.optimizers.SGD):
    """What a bare `compile()` installs. It holds the base rate and counts the engine's steps."""


class Schedule:
    """State that a model shares with its datasets and its step."""

    def __init__(self) -> None:
        self.passes = 0
        self._evaluating = False
        self._steps = tf.Variable([0, math.inf], trainable=False, dtype=tf.float64)

    def next_pass(self) -> int:
        """Number a new pass over a corpus. Evaluations all draw alike, so that they compare."""
        if self._evaluating:
            return _EVALUATION_PASS
        self.passes += 1
        return self.passes - 1

    @contextlib.contextmanager
    def evaluating(self) -> Iterator[None]:
        """Mark the passes that start inside the block as evaluations."""
        self._evaluating = True
        try:
            yield
        finally:
            self._evaluating = False

    def decay_over(self, first_step: int, steps: float) -> None:
        """Let the rate fall to zero over `steps` optimizer iterations from `first_step`."""
        self._steps.assign([first_step, steps])

    def decay(self, iteration: Any) -> tf.Tensor:
        """Return the rate's factor at the start and at the end of this iteration."""
        done = (tf.cast(iteration, tf.float64) + (0, 1) - self._steps[0]) / self._steps[1]
        return tf.cast(tf.maximum(1 - done, _LOWEST_DECAY), tf.float32)


class FollowFit(keras.callbacks.Callback):
    """Tells the schedule how long the fit is, so that the user need not count steps."""

    def __init__(self, schedule: Schedule) -> None:
        super().__init__()
        self._schedule = schedule

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        steps = self.params["steps"]
        if steps is None:
            raise InputError(
                "the learning rate decays over the fit, so the dataset's length must be known; "
                "pass model.dataset(corpus) as it is, or give steps_per_epoch"
            )
        first_step = int(self.model.optimizer.iterations) - epoch * steps
        self._schedule.decay_over(first_step, self.params["epochs"] * steps)

    def on_train_end(self, logs: Any = None) -> None:
        self._schedule.decay_over(0, math.inf)
