"""Noticing that training has run away, before anything saves the result."""

import logging
import math
from typing import Any

import keras
import numpy as np

from tfw2v.errors import DivergenceError

# Clipped updates stay finite, so a runaway shows in the loss, as a multiple of the untrained one.
_AT_ANY_TIME, _IN_THE_LAST_EPOCH = 10, 1.02


def require_finite(table: np.ndarray) -> np.ndarray:
    """Return the weights, unless they hold NaN or infinity."""
    if not np.isfinite([table.min(), table.max()]).all():
        raise DivergenceError("the weights hold NaN or infinity, so they were not saved")
    return table


class StopOnDivergence(keras.callbacks.Callback):
    """Raises `DivergenceError`. It runs before the user's callbacks, which may save."""

    def on_train_begin(self, logs: Any = None) -> None:
        """Note whether the model is new: an older one may start out worse than none on new text."""
        self._is_new = self.model.schedule.passes == 0 and not np.any(self.model.frozen)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        """Check the epoch's mean loss so far."""
        self._check(logs["loss"], _AT_ANY_TIME)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """Check that a new model ends no worse than it began."""
        if not logs.get("loss", 1) and self.model.schedule.progress == 1:
            logging.getLogger(__name__).warning("The last epoch had no pairs; is `sample` too low?")
        if self._is_new and self.model.schedule.progress == 1:
            self._check(logs["loss"], _IN_THE_LAST_EPOCH)

    def _check(self, loss: float, multiple: float) -> None:
        model, limit = self.model, math.inf
        if model.uses_engine:
            choices = math.log2(len(model.vocabulary)) if model.tree else model.options.negatives
            limit = multiple * (1 + choices) * math.log(2)
        if not loss < limit:
            raise DivergenceError(
                f"training diverged: the loss reached {loss:.4g}; "
                f"lower the learning rate, which is {float(model.optimizer.learning_rate):.4g}"
            )
