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


def _by_sorting(rows: tf.Tensor, table_rows: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Like `tf.unique`, at a fixed length. To move the amounts as well would double the time."""
    count, order = rows.shape[0], tf.argsort(rows)
    rising = tf.gather(rows, order)
    place = tf.cumsum(tf.cast(rising != tf.concat([rising[:1], rising[:-1]], 0), tf.int32))
    distinct = tf.tensor_scatter_nd_update(tf.fill([count], table_rows), place[:, None], rising)
    return distinct, tf.scatter_nd(order[:, None], place, [count])


def _sums(amounts: tf.Tensor, places: tf.Tensor, count: tf.Tensor, xla: bool) -> tf.Tensor:
    dim = amounts.shape[1]
    if xla or dim % 2:
        return tf.math.unsorted_segment_sum(amounts, places, count)
    # The CPU kernel adds one number at a time, so give it two floats in each.
    doubled = tf.bitcast(tf.reshape(amounts, [-1, dim // 2, 2]), tf.complex64)
    sums = tf.math.unsorted_segment_sum(doubled, places, count)
    return tf.reshape(tf.bitcast(sums, tf.float32), [-1, dim])


def sum_and_clip(
    table: tf.Tensor,
    rows: tf.Tensor,
    amounts: tf.Tensor,
    shrinks: tf.Tensor | None,
    limit: tf.Tensor,
    xla: bool,
) -> Changes:
    """Add up each row's changes, then clip the sum's length to `limit`.

    `shrinks` are the shares of the rows that weight decay takes. They are scaled as the sum is.
    """
    rows, table_rows = tf.reshape(rows, [-1]), table.shape[0]
    amounts = tf.cast(tf.reshape(amounts, [-1, amounts.shape[-1]]), tf.float32)
    if not xla:
        distinct, places = tf.unique(rows)
        count = tf.size(distinct)
    elif table_rows > 2 * rows.shape[0]:
        (distinct, places), count = _by_sorting(rows, table_rows), rows.shape[0]
    else:  # the table is about the size of the step, so there is nothing to gain by sorting
        distinct, places, count = None, rows, table_rows
    sums = _sums(amounts, places, count, xla)
    length = tf.sqrt(tf.reduce_sum(tf.square(sums), axis=1, keepdims=True))
    scale = limit / tf.maximum(length, limit)
    if shrinks is None:
        return Changes(distinct, sums * scale)
    shrinks = tf.math.unsorted_segment_sum(tf.reshape(shrinks, [-1, 1]), places, count)
    before = table if distinct is None else tf.gather(table, distinct)
    return Changes(distinct, sums * scale - tf.minimum(shrinks * scale, 1.0) * before)
