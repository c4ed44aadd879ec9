"""Making sure that workers take each epoch's first step from the same place.

A callback can part them: Keras's `BackupAndRestore` finds weights only on the chief's disk.
"""

import logging

import keras

from tfw2v.engines.placement import Logs, Placement


class Levelling(keras.callbacks.Callback):
    """Gives every worker the chief's progress and weights, and refuses one at another epoch."""

    def __init__(self, team: Placement) -> None:
        super().__init__()
        self._team = team

    def _require_at(self, epoch: int | str) -> None:
        plan = {name: self.params[name] for name in ("epochs", "steps")}
        self._team.require_same(lambda: {"the next epoch": epoch} | plan)

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        """Level the progress, which the draws and the rate's decay follow."""
        self._require_at(epoch + 1)
        iterations = self.model.optimizer.iterations
        self.model.progress, steps = self._team.gather([self.model.progress, int(iterations)])[0]
        iterations.assign(steps)

    def on_train_batch_begin(self, batch: int, logs: Logs) -> None:
        """Level the rate and the weights, now that every callback has begun the epoch."""
        if batch:
            return
        model, team = self.model, self._team
        everyone = team.gather([float(model.optimizer.learning_rate), model.identity()])
        if any(state != everyone[0] for state in everyone):
            logging.getLogger(__name__).warning(
                "The workers' weights or rates differ, so all go on from the chief's"
            )
            model.optimizer.learning_rate = everyone[0][0]
            model.set_weights(list(map(team.from_chief, model.get_weights())))

    def on_train_end(self, logs: Logs) -> None:
        """Refuse to end before the others."""
        self._require_at("none")
