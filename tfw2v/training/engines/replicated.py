"""An engine for each local replica, on that replica's own tables. `Merging` joins their work."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfw2v.training.blocks import Blocks, Engine
from tfw2v.training.team import Team

_MOST_BOOST = 1.5


class ReplicatedEngine:
    """Shares a worker's batch out among its replicas.

    Attributes:
        tables: Each local replica's input and output table.
        effort: The learning rate, summed over the pairs that a replica has trained on.
    """

    def __init__(self, team: Team, tables: tuple[Any, Any], make: Callable[[Any], Engine]) -> None:
        self._team = team
        self.tables = list(zip(*map(team.copies, tables), strict=True))
        self._engines = []
        for device, own in zip(team.devices, self.tables, strict=True):
            with tf.device(device):
                self._engines.append(make(own))
        self.effort = tf.Variable(0, trainable=False, dtype=tf.float64)
        # Merging damps the changes, which costs about 2 points on analogies unless this makes up.
        self._boost = min(team.size ** (1 / 3), _MOST_BOOST)

    def step(self, blocks: Blocks, rate: Any, decay: Any, learn: tuple[bool, bool]) -> tf.Tensor:
        """Train on a batch, and return the [loss, pairs] of the whole team."""
        rate, count, totals = rate * self._boost, len(self._engines), []
        for place, (device, engine) in enumerate(
            zip(self._team.devices, self._engines, strict=True)
        ):
            *own, own_decay = (field[place::count] for field in (*blocks, decay))
            with tf.device(device):
                totals.append(tf.identity(engine.step(Blocks(*own), rate, own_decay, learn)))
        total = self._team.add_up(totals)[0]
        rate *= tf.math.divide_no_nan(tf.reduce_sum(decay), tf.cast(tf.size(decay), tf.float32))
        self.effort.assign_add(tf.cast(rate * total[1] / self._team.size, tf.float64))
        return total
