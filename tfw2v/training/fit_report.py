"""Shows a run's words/s, loss and time left."""

import contextlib
from collections.abc import Iterator
from typing import Any

import keras

from tfw2v.console import progress_bar, say
from tfw2v.engines.placement import Logs

_BAR = "{desc} {percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}{postfix}"


class _FitReport(keras.callbacks.Callback):
    """Moves a bar after each step. Where there can be no bar, it prints up to ten lines."""

    def __init__(self, bar: Any, epochs: int) -> None:
        super().__init__()
        self._bar, self._epochs = bar, epochs

    def _status(self, logs: Logs) -> str:
        return f"{self.model.schedule.words_per_second:,.0f} words/s, loss {logs['loss']:.4f}"

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        self._bar.set_description_str(f"Epoch {epoch + 1}/{self._epochs}", refresh=False)

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        self._bar.set_postfix_str(self._status(logs), refresh=False)
        self._bar.update(round(self._bar.total * self.model.schedule.share_done) - self._bar.n)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        is_due = (epoch + 1) % -(-self._epochs // 10) == 0 or epoch + 1 == self._epochs
        if is_due and self._bar.disable:
            say(f"Epoch {epoch + 1}/{self._epochs}: {self._status(logs)}")


@contextlib.contextmanager
def reporting(epochs: int, steps_done: int, steps: int) -> Iterator[keras.callbacks.Callback]:
    """Yield a callback that shows the progress of the fits inside the block."""
    with progress_bar(desc="Starting", initial=steps_done, total=steps, bar_format=_BAR) as bar:
        yield _FitReport(bar, epochs)
