"""Noticing that training has run away, before anything saves the result."""

import logging

import keras
import numpy as np

from tfw2v.engines.placement import Logs
from tfw2v.errors import DivergenceError
from tfw2v.option_names import for_the_reader

# Clipped updates stay finite, so a runaway shows in the loss, as a multiple of the untrained one.
_AT_ANY_TIME, _IN_THE_LAST_EPOCH = 10, 1.02


class StopOnDivergence(keras.callbacks.Callback):
    """Raises `DivergenceError`. It runs before the user's callbacks, which may save."""

    def on_train_begin(self, logs: Logs) -> None:
        """Note whether the model is new: an older one may start out worse than none on new text."""
        # The output table starts as zeros, and the first step already changes its first rows.
        outputs = np.asarray(self.model.tables[1][:64])
        self._is_new = not (outputs.any() or np.any(self.model.frozen))

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        """Check the epoch's mean loss so far."""
        self._check(logs["loss"], _AT_ANY_TIME)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        """Check that a new model ends no worse than it began."""
        if not logs.get("loss", 1) and self.model.schedule.share_done == 1:
            logging.getLogger(__name__).warning(
                for_the_reader("The last epoch had no pairs; is --sample too low?")
            )
        if self._is_new and self.model.schedule.share_done == 1:
            self._check(logs["loss"], _IN_THE_LAST_EPOCH)

    def _check(self, loss: float, multiple: float) -> None:
        model = self.model
        if not loss < multiple * model.method.untrained_loss:
            raise DivergenceError(
                f"training diverged: the loss reached {loss:.4g}; "
                f"lower --learning-rate, which is {float(model.optimizer.learning_rate):.4g}"
            )
