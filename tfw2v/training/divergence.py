"""Noticing that training has run away, before anything saves the result."""

import math
from typing import Any

import keras
import numpy as np

from tfw2v.errors import DivergenceError
from tfw2v.options import ModelOptions

# Clipped updates stay finite, so a runaway shows as a loss far above the untrained one.
_RUNAWAY = 10


def require_finite(table: np.ndarray) -> np.ndarray:
    """Return the weights, unless they hold NaN or infinity."""
    if not np.isfinite([table.min(), table.max()]).all():
        raise DivergenceError("the weights hold NaN or infinity, so they were not saved")
    return table


class StopOnDivergence(keras.callbacks.Callback):
    """Raises `DivergenceError`. It runs before the user's callbacks, which may save."""

    def __init__(self, options: ModelOptions, words: int) -> None:
        super().__init__()
        bits = 1 + (options.negatives if options.objective == "negative" else math.log2(words))
        self._highest_loss = _RUNAWAY * bits * math.log(2)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._check(logs["loss"], math.inf)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._check(logs.get("loss", 0), self._highest_loss)

    def _check(self, loss: float, limit: float) -> None:
        if not loss < limit:
            rate = float(self.model.optimizer.learning_rate)
            raise DivergenceError(
                f"training diverged: the loss reached {loss:.4g}; "
                f"lower the learning rate, which is {rate:.4g}"
            )
