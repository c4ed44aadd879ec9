"""Where a fit stands: which pass is drawn next, how far the rate has decayed, and its speed."""

import contextlib
import math
import time
from collections.abc import Iterator
from typing import Any

import keras
import tensorflow as tf

from tfw2v.errors import InputError

_LOWEST_DECAY = 1e-4  # as in the C tool
_EVALUATION_PASS = 2**32
_HOLD = 512  # blocks; in the C tool and gensim too, the rate holds for about 10,000 words


class Schedule:
    """State that a model shares with its datasets, its step and its callbacks.

    Attributes:
        passes: How many passes have been drawn for training.
        progress: The share of the fit that is done.
        words_per_second: In the current epoch, counted before subsampling.
    """

    def __init__(self) -> None:
        self.passes = 0
        self.progress = self.words_per_second = 0.0
        self.whole_run: tuple[int, int, float] | None = None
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

    @contextlib.contextmanager
    def spanning(self, epochs: int, steps: int, words_per_step: float) -> Iterator[None]:
        """Treat the fits inside the block as parts of one, of `epochs` times `steps` from zero."""
        self.whole_run = epochs, steps, words_per_step
        try:
            yield
        finally:
            self.whole_run = None

    def decay_over(self, first_step: int, steps: float) -> None:
        """Let the rate fall to zero over `steps` optimizer iterations from `first_step`."""
        self._steps.assign([first_step, steps])

    def decay(self, iteration: Any) -> tf.Tensor:
        """Return the rate's factor for this iteration."""
        done = (tf.cast(iteration, tf.float64) - self._steps[0]) / self._steps[1]
        return tf.cast(tf.maximum(1 - done, _LOWEST_DECAY), tf.float32)

    def decay_within(self, iteration: Any, blocks: Any) -> tf.Tensor:
        """Return the factor for each of this iteration's blocks, so that steps may be long."""
        return self.decay(
            tf.cast(iteration, tf.float64) + tf.range(blocks) // _HOLD * _HOLD / blocks
        )


class FollowFit(keras.callbacks.Callback):
    """Keeps a model's schedule up to date, so that the user need not count steps."""

    def __init__(self, words_per_step: float) -> None:
        super().__init__()
        self._words_per_step = words_per_step

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        """Place this epoch in the whole fit."""
        schedule, steps = self.model.schedule, self.params["steps"]
        self._began, self._done = time.perf_counter(), int(self.model.optimizer.iterations.numpy())
        if schedule.whole_run:
            epochs, steps, self._words_per_step = schedule.whole_run
            self._total = epochs * steps
            schedule.decay_over(0, self._total)
        elif steps is not None:
            self._total = self.params["epochs"] * steps
            schedule.decay_over(self._done - epoch * steps, self._total)
            self._done = epoch * steps
        elif self.model.uses_engine:
            raise InputError(
                "the learning rate decays over the fit, so the dataset's length must be known; "
                "pass model.dataset(corpus) as it is, or give steps_per_epoch"
            )
        else:
            self._total = math.inf

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        """Note the progress and the speed."""
        schedule, seconds = self.model.schedule, time.perf_counter() - self._began
        schedule.progress = min((self._done + batch + 1) / self._total, 1.0)
        schedule.words_per_second = self._words_per_step * (batch + 1) / seconds

    def on_train_end(self, logs: Any = None) -> None:
        """Leave the full rate for steps outside a fit."""
        self.model.schedule.decay_over(0, math.inf)
