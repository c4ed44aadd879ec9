"""The model's forward pass, which stock Keras differentiates."""

import keras
import tensorflow as tf

from tfw2v.model.state import ModelState

_IMPOSSIBLE = -30.0  # a padding's logit: with label 0 it has no loss


class Logits:
    """Scores the pairs of `model.pairs`. An id of -1 is padding."""

    def __init__(self, state: ModelState, *layers: keras.layers.Embedding) -> None:
        self._state, (self._inputs, self._outputs) = state, layers

    def _embed(self, rows: tf.Tensor) -> tf.Tensor:
        vectors, frozen = self._inputs(rows), self._state.frozen_rows()
        if not frozen.any():
            return vectors
        return tf.where(tf.gather(frozen, rows)[..., None], tf.stop_gradient(vectors), vectors)

    def __call__(self, target: tf.Tensor, candidates: tf.Tensor) -> tf.Tensor:
        """Return the logit of each candidate, or of every word if the objective scores them all."""
        hidden = self._embed(tf.maximum(target, 0))
        if len(target.shape) == 2:  # a context
            present = tf.cast(target >= 0, tf.float32)[..., None]
            hidden = tf.math.divide_no_nan(
                tf.reduce_sum(hidden * present, 1), tf.reduce_sum(present, 1)
            )
        if self._state.objective.scores_every_word:
            return tf.matmul(hidden, self._outputs.embeddings, transpose_b=True)
        logits = tf.einsum("bd,bcd->bc", hidden, self._outputs(tf.maximum(candidates, 0)))
        return tf.where(candidates >= 0, logits, _IMPOSSIBLE)
