"""An engine for each local replica, on that replica's own tables. `Merging` joins their work."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import tensorflow as tf

from tfw2v.engines.rule import Engine, Trainable
from tfw2v.sampling.blocks import Blocks

if TYPE_CHECKING:
    from tfw2v.distributed.team import Team

Tables = Sequence[tf.Variable]

_MOST_BOOST = 1.5


class ReplicatedEngine:
    """Shares a worker's batch out among its replicas.

    Attributes:
        tables: Each local replica's input and output table.
        summed_rate: The learning rate, summed over the pairs that a replica has trained on.
    """

    def __init__(
        self, team: "Team", tables: Sequence[Tables], make: Callable[[Tables], Engine]
    ) -> None:
        self._team, self.tables = team, tables
        self._engines = []
        for device, own in zip(team.devices, self.tables, strict=True):
            with tf.device(device):
                self._engines.append(make(own))
        self.summed_rate = tf.Variable(0, trainable=False, dtype=tf.float64)
        # Merging damps the changes, which costs about 2 points on analogies unless this makes up.
        self._boost = min(team.replicas ** (1 / 3), _MOST_BOOST)

    def step(
        self, blocks: Blocks, rate: tf.Tensor, decay: tf.Tensor, learn: Trainable
    ) -> tf.Tensor:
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
        self.summed_rate.assign_add(tf.cast(rate * total[1] / self._team.replicas, tf.float64))
        return total
