"""Keras callbacks that watch a fit."""

import time
from typing import Any

import keras


class SpeedMeter(keras.callbacks.Callback):
    """Keeps `words_per_second` for the current epoch. Words count before subsampling."""

    def __init__(self, words_per_epoch: int) -> None:
        super().__init__()
        self._words_per_epoch = words_per_epoch
        self.words_per_second = 0.0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.epoch, self._start = epoch, time.perf_counter()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        words = self._words_per_epoch * (batch + 1) / self.params["steps"]
        self.words_per_second = words / (time.perf_counter() - self._start)
