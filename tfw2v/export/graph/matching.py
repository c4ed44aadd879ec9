"""Greedy longest match, which cuts Chinese, keeps dictionary words and joins phrases."""

from collections.abc import Iterable, Sequence

import tensorflow as tf

from tfw2v.export.graph.tables import StringTable

_NOTHING, _BEGINNING, _ENTRY = range(3)
_BETWEEN = "\n"  # no unit holds one


def _match_starts(lengths: tf.Tensor, row_starts: tf.Tensor, longest_row: tf.Tensor) -> tf.Tensor:
    """Mark the places that a walk from each row's start visits, by jumps that double."""
    end = tf.size(lengths)
    jump = tf.concat([tf.range(end) + lengths, [end]], 0)
    visited = tf.math.bincount(row_starts, minlength=end + 1)

    def double(reach: tf.Tensor, jump: tf.Tensor, visited: tf.Tensor) -> tuple[tf.Tensor, ...]:
        landed = tf.math.unsorted_segment_max(visited, jump, end + 1)
        return 2 * reach, tf.gather(jump, jump), tf.maximum(visited, landed)

    start = tf.constant(1), tf.ensure_shape(jump, [None]), tf.ensure_shape(visited, [None])
    return tf.while_loop(lambda reach, *_: reach < longest_row, double, start)[2][:-1] > 0


class LongestMatch(tf.Module):
    """Joins the runs of units that are entries. An entry is a sequence of units."""

    def __init__(self, entries: Iterable[Sequence[str]]) -> None:
        super().__init__()
        entries = list(entries)
        kinds = {_BETWEEN.join(e[:n]): _BEGINNING for e in entries for n in range(1, len(e))}
        self.kinds = StringTable(kinds | {_BETWEEN.join(e): _ENTRY for e in entries}, _NOTHING)

    def _lengths(self, units: tf.Tensor, row_ends: tf.Tensor) -> tf.Tensor:
        """Return the length of the longest entry that starts at each unit, or 0."""

        def extend(size: tf.Tensor, starts: tf.Tensor, keys: tf.Tensor, best: tf.Tensor) -> object:
            kinds = self.kinds.lookup(keys)
            whole = tf.where(kinds == _ENTRY, size, 0)
            best = tf.tensor_scatter_nd_max(best, starts[:, None], whole)
            alive = (kinds != _NOTHING) & (starts + size < tf.gather(row_ends, starts))
            starts, keys = starts[alive], keys[alive]
            keys = tf.strings.join([keys, tf.gather(units, starts + size)], _BETWEEN)
            return size + 1, starts, keys, best

        start = tf.constant(1), tf.range(tf.size(units)), units, tf.zeros_like(row_ends)
        shapes = tf.TensorShape([]), *[tf.TensorShape([None])] * 3
        return tf.while_loop(lambda _, starts, *__: tf.size(starts) > 0, extend, start, shapes)[3]

    def __call__(self, units: tf.RaggedTensor, glue: str) -> tuple[tf.RaggedTensor, tf.Tensor]:
        """Return each row with its matches joined by `glue`, and which pieces are matches."""
        units = units.with_row_splits_dtype(tf.int32)
        lengths = self._lengths(units.values, tf.gather(units.row_limits(), units.value_rowids()))
        longest_row = tf.reduce_max(units.row_lengths())
        starts = _match_starts(tf.maximum(lengths, 1), units.row_starts(), longest_row)
        before = tf.concat([[0], tf.cumsum(tf.cast(starts, tf.int32))], 0)
        pieces = tf.strings.unsorted_segment_join(units.values, before[1:] - 1, before[-1], glue)
        splits = tf.gather(before, units.row_splits)
        return tf.RaggedTensor.from_row_splits(pieces, splits, validate=False), lengths[starts] > 0
