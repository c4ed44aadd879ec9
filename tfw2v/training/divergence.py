"""Noticing that training has run away, before anything saves the result."""

import math
from typing import Any

import keras
import numpy as np

from tfw2v.errors import DivergenceError

# Clipped updates stay finite, so a runaway shows as a loss far above the untrained one.
_RUNAWAY = 10


def require_finite(table: np.ndarray) -> np.ndarray:
    """Return the weights, unless they hold NaN or infinity."""
    if not np.isfinite([table.min(), table.max()]).all():
        raise DivergenceError("the weights hold NaN or infinity, so they were not saved")
    return table


class StopOnDivergence(keras.callbacks.Callback):
    """Raises `DivergenceError`. It runs before the user's callbacks, which may save."""

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        """Check the epoch's mean loss so far."""
        model, limit = self.model, math.inf
        if model.uses_engine:
            choices = math.log2(len(model.vocabulary)) if model.tree else model.options.negatives
            limit = _RUNAWAY * (1 + choices) * math.log(2)
        if not logs["loss"] < limit:
            raise DivergenceError(
                f"training diverged: the loss reached {logs['loss']:.4g}; "
                f"lower the learning rate, which is {float(model.optimizer.learning_rate):.4g}"
            )
