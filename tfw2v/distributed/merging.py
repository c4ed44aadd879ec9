"""Merging the changes that replicas made to their own copies of the tables.

Where a row has barely moved, the replicas' changes are independent and should be added up. Where
it has settled, each replica has corrected the same error, and they should be averaged. A row does
both at once: it settles fast along the directions in which the other table's rows are large. So
each change is damped direction by direction, as docs/architecture.md derives, and then summed.
"""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import keras
import numpy as np
import tensorflow as tf

from tfw2v.distributed.replicated import ReplicatedEngine, Tables
from tfw2v.engines.placement import Logs

if TYPE_CHECKING:
    from tfw2v.distributed.team import Team

_EVERY_STEP = 2048  # rows; twice as many are merged every second step, and so on
_ROWS_AT_A_TIME = 1 << 14
_SLOPE = 0.14  # of the logistic function, on average over the scores of a fit
_STEPS_PER_SURVEY = 8
_DIRECTIONS = 15  # the largest get a damping each; the rest are alike enough to share one


class _Replica:
    """One replica's tables, and what they were when last merged."""

    def __init__(self, tables: Tables, team_size: int) -> None:
        self._tables, self._team_size, self._device = tables, team_size, tables[0].device
        with tf.device(self._device):
            self._bases = [tf.Variable(tf.zeros_like(table), trainable=False) for table in tables]
        self._axes: list[tf.Tensor] = []
        ids, numbers = [tf.TensorSpec([None], tf.int32)] * 2, [tf.TensorSpec([None])] * 2
        axes = [(tf.TensorSpec([None]), tf.TensorSpec([None, None]))] * 2
        self._survey = self._on_device(self._find_axes, ids, numbers)
        self._changes = self._on_device(self._damp, ids, numbers, axes)
        self.adopt = self._on_device(self._adopt, ids, tf.TensorSpec([None, None], tf.float16))

    def _placed(self, method: Callable[..., object], *arguments: object) -> object:
        with tf.device(self._device):
            return method(*arguments)

    def _on_device(self, method: Callable[..., object], *signature: object) -> Callable[..., Any]:
        placed = functools.partial(self._placed, method)
        return tf.function(placed, input_signature=signature, autograph=False)

    def start_from_tables(self) -> None:
        with tf.device(self._device):
            for base, table in zip(self._bases, self._tables, strict=True):
                base.assign(table.sparse_read(tf.range(table.shape[0])))  # not a shared buffer

    def _find_axes(self, rows: list[tf.Tensor], uses: list[tf.Tensor]) -> list[tf.Tensor]:
        """Return the main directions of the rows that each table's are scored against.

        With them come the mean squares along each, after the mean for all other directions.
        """
        axes = []
        for table, ids, weights in zip(self._tables, rows, uses, strict=True):
            scaled = table.sparse_read(ids) * tf.sqrt(weights / tf.reduce_sum(weights))[:, None]
            sizes, directions = tf.linalg.eigh(tf.matmul(scaled, scaled, transpose_a=True))
            first = max(table.shape[1] - _DIRECTIONS, 1)
            others = tf.reduce_mean(sizes[:first], keepdims=True)
            axes.append((tf.concat([others, sizes[first:]], 0), directions[:, first:]))
        return axes[::-1]

    def survey(self, rows: list[tf.Tensor], uses: list[tf.Tensor]) -> None:
        self._axes = self._survey(rows, uses)

    def _damp(
        self, rows: list[tf.Tensor], exposures: list[tf.Tensor], axes: list[tf.Tensor]
    ) -> tf.Tensor:
        parts = []
        for table, base, ids, exposure, (sizes, directions) in zip(
            self._tables, self._bases, rows, exposures, axes, strict=True
        ):
            # One replica leaves this share of an error, and each next one would have met only that.
            left = tf.exp(exposure[:, None] * (-_SLOPE * tf.maximum(sizes, 0)))
            share = tf.math.polyval([1 / self._team_size] * self._team_size, left)
            change = base.sparse_read(ids) - table.sparse_read(ids)
            along = tf.matmul(change, directions) * (share[:, 1:] - share[:, :1])
            parts.append(change * share[:, :1] + tf.matmul(along, directions, transpose_b=True))
        return tf.concat([tf.cast(part, tf.float16) for part in parts], 0)

    def changes(self, rows: list[tf.Tensor], exposures: list[tf.Tensor]) -> tf.Tensor:
        """Return what to take from these rows, given each one's rate summed over its scores."""
        return self._changes(rows, exposures, self._axes)

    def _adopt(self, rows: list[tf.Tensor], total: tf.Tensor) -> None:
        parts = tf.split(tf.cast(total, tf.float32), [tf.size(rows[0]), tf.size(rows[1])])
        for table, base, ids, part in zip(self._tables, self._bases, rows, parts, strict=True):
            merged = tf.IndexedSlices(base.sparse_read(ids) - part, ids)
            base.scatter_update(merged)
            table.scatter_update(merged)


class Merging(keras.callbacks.Callback):
    """Merges busy rows after each step, rarer ones less often, and all when an epoch ends.

    Args:
        team: The replicas.
        engine: What trains them.
        uses: For each table, how many of a pair's scores each row is in.
    """

    def __init__(self, team: "Team", engine: ReplicatedEngine, uses: list[np.ndarray]) -> None:
        super().__init__()
        self._team, self._engine = team, engine
        self._rows = [np.argsort(-part, kind="stable").astype(np.int32) for part in uses]
        self._uses = [part[rows].astype("f") for part, rows in zip(uses, self._rows, strict=True)]
        self._merged_at = np.zeros(max(map(len, uses)))  # the summed rate then, by place
        self._replicas = team.unreplicated(
            lambda: [_Replica(t, team.replicas) for t in engine.tables]
        )
        self._steps, self._apart = 0, False

    def on_train_begin(self, logs: Logs) -> None:
        """Level any local replicas that a broken fit left apart."""
        first, *others = self._engine.tables
        for tables in others:
            for table, source in zip(tables, first, strict=True):
                table.assign(source.sparse_read(tf.range(source.shape[0])))

    def on_train_end(self, logs: Logs) -> None:
        """Free the copies."""
        self._replicas = []

    def on_train_batch_begin(self, batch: int, logs: Logs) -> None:
        """Note the tables, as callbacks may have set them since they were last alike."""
        if not self._apart:
            for replica in self._replicas:
                replica.start_from_tables()
            self._merged_at[:] = float(self._engine.summed_rate)
            self._apart = True

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        """Merge the rows that are due."""
        self._steps += 1
        # The tables take shape in the first steps, and change slowly after.
        if self._steps < _STEPS_PER_SURVEY or self._steps % _STEPS_PER_SURVEY == 0:
            for replica in self._replicas:
                replica.survey(*([p[:_EVERY_STEP] for p in s] for s in (self._rows, self._uses)))
        if batch + 1 == self.params["steps"]:
            self.merge_all()
        else:
            self._merge(_EVERY_STEP * ((batch + 1) & -(batch + 1)))

    def merge_all(self, *_: Any, **__: Any) -> None:
        """Make all replicas alike."""
        if self._apart:
            self._merge(len(self._merged_at))
            self._apart = False

    on_test_begin = on_epoch_end = merge_all

    def _merge(self, count: int) -> None:
        summed_rate = float(self._engine.summed_rate)
        for start in range(0, min(count, len(self._merged_at)), _ROWS_AT_A_TIME):
            part = slice(start, min(start + _ROWS_AT_A_TIME, count))
            since = (summed_rate - self._merged_at[part]).astype("f")
            rows = [order[part] for order in self._rows]
            exposures = [uses[part] * since[: len(uses[part])] for uses in self._uses]
            totals = self._team.add_up([own.changes(rows, exposures) for own in self._replicas])
            for replica, total in zip(self._replicas, totals, strict=True):
                replica.adopt(rows, total)
        self._merged_at[:count] = summed_rate
