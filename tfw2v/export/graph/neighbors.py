"""Exact nearest neighbours by cosine, in bounded memory."""

import numpy as np
import tensorflow as tf

_GROUP = 32
_MOST_QUERIES, _MOST_SCORES = 64, 1 << 26  # at a time


def unit(vectors: tf.Tensor) -> tf.Tensor:
    """Scale rows to length one. A row that is zero, or not finite, becomes zero."""
    finite = tf.reduce_all(tf.math.is_finite(vectors), axis=1, keepdims=True)
    exact = tf.cast(tf.where(finite, vectors, 0.0), tf.float64)
    return tf.cast(tf.math.divide_no_nan(exact, tf.norm(exact, axis=1, keepdims=True)), tf.float32)


class Search(tf.Module):
    """Finds the rows of `table` that are nearest to unit queries."""

    def __init__(self, table: tf.Variable, scales: np.ndarray) -> None:
        super().__init__()
        self.table = table
        self.scales = tf.Variable(scales, False, name="inverse_lengths")

    def _candidates(self, scores: tf.Tensor, k: int) -> tf.Tensor:
        """Return [Q, C] rows, ascending, among which are the `k` best of [V, Q] scores."""
        (words, _), queries = self.table.shape, tf.shape(scores)[1]
        groups = words // _GROUP if words // _GROUP > k else 0
        rest = tf.tile(tf.range(groups * _GROUP, words)[None], [queries, 1])
        if not groups:
            return rest
        # The k best lie in the k groups with the highest maxima, and maxima are cheap.
        maxima = tf.reduce_max(tf.reshape(scores[: groups * _GROUP], [groups, _GROUP, -1]), axis=1)
        best = tf.sort(tf.math.top_k(tf.transpose(maxima), k).indices)
        members = best[:, :, None] * _GROUP + tf.range(_GROUP)
        return tf.concat([tf.reshape(members, [-1, k * _GROUP]), rest], axis=1)

    def _best(self, queries: tf.Tensor, left_out: tf.Tensor, k: int) -> tuple[tf.Tensor, ...]:
        scores = tf.matmul(self.table, queries, transpose_b=True) * self.scales.value()[:, None]
        places = tf.where(left_out >= 0)
        barred = tf.stack([tf.gather_nd(left_out, places), tf.cast(places[:, 0], tf.int32)], axis=1)
        scores = tf.tensor_scatter_nd_update(scores, barred, tf.fill([tf.shape(barred)[0]], -2.0))
        rows = self._candidates(scores, k)
        columns = tf.broadcast_to(tf.range(tf.shape(rows)[0])[:, None], tf.shape(rows))
        scores = tf.gather_nd(scores, tf.stack([rows, columns], axis=2))
        top = tf.math.top_k(tf.where(tf.math.is_finite(scores), scores, -2.0), k)
        ids = tf.gather(rows, top.indices, batch_dims=1)
        return tf.where(top.values > -2, ids, -1), top.values

    def __call__(self, queries: tf.Tensor, left_out: tf.Tensor, k: int) -> tuple[tf.Tensor, ...]:
        """Return [Q, k] ids and cosines, without each query's `left_out`. Spare slots hold -1."""
        size = max(min(_MOST_SCORES // self.table.shape[0], _MOST_QUERIES), 1)

        def some(first: tf.Tensor, *done: tf.Tensor) -> tuple[tf.Tensor, ...]:
            found = self._best(queries[first : first + size], left_out[first : first + size], k)
            return first + size, *(tf.concat(both, 0) for both in zip(done, found, strict=True))

        return tf.while_loop(
            lambda first, *_: first < tf.shape(queries)[0],
            some,
            (tf.constant(0), tf.zeros([0, k], tf.int32), tf.zeros([0, k])),
            (tf.TensorShape([]), *[tf.TensorShape([None, k])] * 2),
            parallel_iterations=1,
        )[1:]
