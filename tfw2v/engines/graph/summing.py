"""Adding up the graph engine's changes row by row, in the way that suits the device."""

from typing import NamedTuple

import tensorflow as tf


class Changes(NamedTuple):
    """What to add to a table. No row comes twice.

    Attributes:
        rows: None if `amounts` has every row. Under XLA, a row past the table's end is padding.
        amounts: [N, D].
    """

    rows: tf.Tensor | None
    amounts: tf.Tensor


def _by_sorting(rows: tf.Tensor, amounts: tf.Tensor, table_rows: int) -> Changes:
    """Sort the ids alone: to move the amounts as well would double the time."""
    count, order = rows.shape[0], tf.argsort(rows)
    rising = tf.gather(rows, order)
    place = tf.cumsum(tf.cast(rising != tf.concat([rising[:1], rising[:-1]], 0), tf.int32))
    distinct = tf.tensor_scatter_nd_update(tf.fill([count], table_rows), place[:, None], rising)
    place = tf.scatter_nd(order[:, None], place, [count])
    return Changes(distinct, tf.math.unsorted_segment_sum(amounts, place, count))


def _by_hashing(rows: tf.Tensor, amounts: tf.Tensor) -> Changes:
    distinct, place = tf.unique(rows)
    dim = amounts.shape[1]
    if dim % 2:
        return Changes(distinct, tf.math.unsorted_segment_sum(amounts, place, tf.size(distinct)))
    # The CPU kernel adds one number at a time, so give it two floats in each.
    doubled = tf.bitcast(tf.reshape(amounts, [-1, dim // 2, 2]), tf.complex64)
    sums = tf.math.unsorted_segment_sum(doubled, place, tf.size(distinct))
    return Changes(distinct, tf.reshape(tf.bitcast(sums, tf.float32), [-1, dim]))


def sum_and_clip(
    rows: tf.Tensor, amounts: tf.Tensor, table_rows: int, limit: tf.Tensor, xla: bool
) -> Changes:
    """Add up each row's changes, then clip the sum's length to `limit`."""
    rows = tf.reshape(rows, [-1])
    amounts = tf.cast(tf.reshape(amounts, [-1, amounts.shape[-1]]), tf.float32)
    if not xla:
        distinct, sums = _by_hashing(rows, amounts)
    elif table_rows > 2 * rows.shape[0]:
        distinct, sums = _by_sorting(rows, amounts, table_rows)
    else:  # the table is about the size of the step, so there is nothing to gain by sorting
        distinct, sums = None, tf.math.unsorted_segment_sum(amounts, rows, table_rows)
    length = tf.sqrt(tf.reduce_sum(tf.square(sums), axis=1, keepdims=True))
    return Changes(distinct, sums * (limit / tf.maximum(length, limit)))
