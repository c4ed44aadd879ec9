"""Shows a fit's words/s, loss and time left."""

from typing import Any

import keras

from tfw2v.cli.terminal import say
from tfw2v.engines.placement import Logs


class FitReport(keras.callbacks.Callback):
    """Moves a bar after each step, and prints up to ten lines of epochs."""

    def __init__(self, update_bar: Any) -> None:
        super().__init__()
        self._update_bar = update_bar

    def _status(self, logs: Logs) -> str:
        return f"{self.model.schedule.words_per_second:,.0f} words/s, loss {logs['loss']:.4f}"

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        """Name the bar."""
        self._epochs, _, _ = self.model.schedule.whole_run
        self._update_bar(description=f"Epoch {epoch + 1}/{self._epochs}")

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        """Move the bar."""
        progress = self.model.schedule.share_done
        self._update_bar(completed=progress, total=1, status=self._status(logs))

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        """Print a line."""
        if (epoch + 1) % -(-self._epochs // 10) == 0 or epoch + 1 == self._epochs:
            say(f"Epoch {epoch + 1}/{self._epochs}: {self._status(logs)}")
