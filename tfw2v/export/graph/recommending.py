"""The ranking of vectors/recommending.py, as a graph."""

import tensorflow as tf

from tfw2v.export.graph.neighbors import Search, unit
from tfw2v.vectors.recommending import recency
from tfw2v.vectors.word_vectors import WordVectors


class Ranking(tf.Module):
    """Finds the items that go best with histories. `by_cosine` searches the vectors themselves."""

    def __init__(self, vectors: WordVectors, by_cosine: Search) -> None:
        super().__init__()
        self._recency, self.vectors, self.search = (
            recency(vectors.vocabulary),
            by_cosine.table,
            by_cosine,
        )
        self._scale = None
        if predictor := vectors.predictor:
            self._scale = float(predictor.scales[0])
            table = tf.Variable(predictor.table, False, name="output_vectors")
            self.search = Search(table, predictor.scales)

    def _means(self, ids: tf.Tensor) -> tf.Tensor:
        known, places = tf.cast(ids >= 0, tf.float32), tf.where(ids >= 0)
        weights = known * self._recency ** tf.cumsum(known, axis=1, exclusive=True, reverse=True)
        shares = tf.math.divide_no_nan(weights, tf.reduce_sum(weights, axis=1, keepdims=True))
        # A sparse product copies no row, so memory does not follow the histories' length.
        rows = tf.cast(tf.gather_nd(ids, places), tf.int64)
        shape = tf.stack([tf.shape(ids, tf.int64)[0], self.vectors.shape[0]])
        mix = tf.SparseTensor(
            tf.stack([places[:, 0], rows], 1), tf.gather_nd(shares, places), shape
        )
        return tf.sparse.sparse_dense_matmul(mix, self.vectors.value())

    def __call__(self, ids: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
        """Return [B, k] ids and scores for [B, N] ids, of which -1 is padding or unknown."""
        queries = self._means(ids)
        if self._scale:
            queries = tf.pad(queries, [[0, 0], [0, 1]], constant_values=1.0)
        best, scores = self.search(unit(queries), ids, k)
        if self._scale:
            scores *= tf.norm(queries, axis=1, keepdims=True) / self._scale
        is_known = tf.reduce_any(ids >= 0, axis=1, keepdims=True)
        return tf.where(is_known, best, tf.range(k)), tf.where(is_known, scores, 0.0)
