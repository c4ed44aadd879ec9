"""Where a fit stands: which pass is drawn next, how far the rate has decayed, and its speed."""

import contextlib
import math
import time
from collections.abc import Iterator
from typing import Literal

import keras
import tensorflow as tf

from tfw2v.engines.placement import Logs
from tfw2v.errors import InputError

Purpose = Literal["fit", "evaluate"]

_LOWEST_DECAY = 1e-4  # as in the C tool
_EVALUATION_PASS = 2**32
_HOLD = 512  # blocks; in the C tool and gensim too, the rate holds for about 10,000 words


class PassCounter:
    """Numbers the passes over a corpus. A pass's random draws come from its number.

    Attributes:
        drawn: How many passes fits have drawn.
    """

    def __init__(self) -> None:
        self.drawn = self._drawn_outside_fits = 0
        self._purpose: Purpose | None = None

    def next(self) -> int:
        """Number a new pass. Evaluations all draw alike, so that they compare."""
        number = self.drawn + self._drawn_outside_fits
        if self._purpose == "fit":
            self.drawn += 1
        elif self._purpose is None:  # a look at a dataset must not change the next fit
            self._drawn_outside_fits += 1
        return _EVALUATION_PASS if self._purpose == "evaluate" else number

    @contextlib.contextmanager
    def drawing_to(self, purpose: Purpose, first_epoch: int = 0) -> Iterator[None]:
        """Say what the passes that start inside the block are for."""
        if purpose == "fit":
            self.drawn, self._drawn_outside_fits = max(self.drawn, first_epoch), 0
        before, self._purpose = self._purpose, purpose
        try:
            yield
        finally:
            self._purpose = before


class Schedule:
    """What a model shares with its step and its callbacks.

    Attributes:
        epochs_finished: In all its fits.
        share_done: Of this fit.
        words_per_second: In the current epoch, counted before subsampling.
    """

    def __init__(self) -> None:
        self.epochs_finished = 0
        self.share_done = self.words_per_second = 0.0
        self.whole_run: tuple[int, int, float] | None = None
        self._steps = tf.Variable([0, math.inf], trainable=False, dtype=tf.float64)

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

    def decay(self, iteration: tf.Tensor) -> tf.Tensor:
        """Return the rate's factor for this iteration."""
        done = (tf.cast(iteration, tf.float64) - self._steps[0]) / self._steps[1]
        return tf.cast(tf.maximum(1 - done, _LOWEST_DECAY), tf.float32)

    def decay_within(self, iteration: tf.Tensor, blocks: tf.Tensor) -> tf.Tensor:
        """Return the factor for each of this iteration's blocks, so that steps may be long."""
        return self.decay(
            tf.cast(iteration, tf.float64) + tf.range(blocks) // _HOLD * _HOLD / blocks
        )


class FollowFit(keras.callbacks.Callback):
    """Keeps a model's schedule up to date, so that the user need not count steps."""

    def __init__(self, words_per_step: float) -> None:
        super().__init__()
        self._words_per_step = words_per_step

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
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
        elif self.model.method.decays:
            raise InputError(
                "the learning rate decays over the fit, so the dataset's length must be known; "
                "pass model.dataset(corpus) as it is, or give steps_per_epoch"
            )
        else:
            self._total = math.inf

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        """Note the progress and the speed."""
        schedule, seconds = self.model.schedule, time.perf_counter() - self._began
        schedule.share_done = min((self._done + batch + 1) / self._total, 1.0)
        schedule.words_per_second = self._words_per_step * (batch + 1) / seconds

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        """Count the epoch."""
        self.model.schedule.epochs_finished += 1

    def on_train_end(self, logs: Logs) -> None:
        """Leave the full rate for steps outside a fit."""
        self.model.schedule.decay_over(0, math.inf)
