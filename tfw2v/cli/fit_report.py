"""Shows a fit's words/s, loss and time left."""

from typing import Any

from tfw2v.cli.terminal import say
from tfw2v.training.monitoring import SpeedMeter


class FitReport(SpeedMeter):
    """Moves a bar after each step, and prints a line after each epoch."""

    def __init__(self, words_per_epoch: int, update_bar: Any) -> None:
        super().__init__(words_per_epoch)
        self._update_bar = update_bar

    def on_train_begin(self, logs: Any = None) -> None:
        engine = self.model.engine
        place = "a GPU" if engine.gpu else f"the CPU, threads: {engine.threads}"
        say(f"Training with the {engine.name} engine on {place}")

    def _status(self, logs: Any) -> str:
        return f"{self.words_per_second:,.0f} words/s, loss {logs['loss']:.4f}"

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        super().on_train_batch_end(batch, logs)
        steps, epochs = self.params["steps"], self.params["epochs"]
        self._update_bar(
            description=f"Epoch {self.epoch + 1}/{epochs}",
            completed=self.epoch * steps + batch + 1,
            total=epochs * steps,
            status=self._status(logs),
        )

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        epochs = self.params["epochs"]
        if (epoch + 1) % -(-epochs // 10) == 0 or epoch + 1 == epochs:
            say(f"Epoch {epoch + 1}/{epochs}: {self._status(logs)}")
