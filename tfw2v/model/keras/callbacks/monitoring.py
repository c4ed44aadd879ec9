"""Keras callbacks that watch a fit."""

import math
import os
import time
from collections.abc import Callable, Iterable
from typing import Any

import keras
import tensorflow as tf

from tfw2v.corpus.vocabulary import Word
from tfw2v.engines.placement import Logs
from tfw2v.files import PathLike, require_local
from tfw2v.text.display import visible
from tfw2v.vectors.word_vectors import as_list


class TrainingCurves(keras.callbacks.Callback):
    """Writes TensorBoard scalars: the epoch's mean loss so far, the decayed rate and words/s.

    Args:
        logdir: The folder for `tensorboard --logdir`.
        points: About how many points each curve gets over a fit.
    """

    def __init__(self, logdir: PathLike, points: int = 500) -> None:
        super().__init__()
        require_local(logdir)
        self._logdir, self._points = logdir, points

    def on_train_begin(self, logs: Logs) -> None:
        """Open an event file."""
        self._written, self._writer = -math.inf, tf.summary.create_noop_writer()
        if self.model.placement.is_chief:
            os.makedirs(self._logdir, exist_ok=True)
            self._writer = tf.summary.create_file_writer(os.fspath(self._logdir), flush_millis=5000)

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        """Write a point, if the fit has moved on enough."""
        schedule, optimizer = self.model.schedule, self.model.optimizer
        if schedule.share_done < min(self._written + 1 / self._points, 1):
            return
        self._written, step = schedule.share_done, int(optimizer.iterations.numpy())
        decay = float(schedule.decay(step)) if self.model.method.decays else 1.0
        with self._writer.as_default(step):
            tf.summary.scalar("loss", logs["loss"])
            tf.summary.scalar("learning_rate", float(optimizer.learning_rate) * decay)
            tf.summary.scalar("words_per_second", schedule.words_per_second)

    def on_train_end(self, logs: Logs) -> None:
        """Close the event file."""
        self._writer.close()


class WatchWords(keras.callbacks.Callback):
    """Shows some words' neighbours after each epoch, and every so often within a long one.

    Args:
        words: The words to watch.
        topn: Neighbours for each.
        seconds: The longest wait between showings.
        show: What to call with each line.
    """

    def __init__(
        self,
        words: Word | Iterable[Word],
        topn: int = 6,
        seconds: float = 30,
        show: Callable[[str], Any] = print,
    ) -> None:
        super().__init__()
        self._words, self._topn, self._seconds, self._show = as_list(words), topn, seconds, show

    def on_train_begin(self, logs: Logs) -> None:
        """Refuse an unknown word before any work is done."""
        for word in self._words:
            self.model.vocabulary.id_of(word)
        self._due = time.monotonic() + self._seconds

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        """Show the neighbours if it is time to."""
        if time.monotonic() > self._due:
            self.on_epoch_end(0, logs)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        """Show the neighbours."""
        found = self.model.vectors.neighbors(self._words, self._topn)
        for word, neighbors in zip(self._words, found, strict=True):
            self._show(visible(f"{word}: " + ", ".join(name for name, _ in neighbors)))
        self._due = time.monotonic() + self._seconds
