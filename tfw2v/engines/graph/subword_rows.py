"""A word's input rows under subwords, as tensors of fixed width."""

import numpy as np
import tensorflow as tf

from tfw2v.vectors.subwords import Runs


def index_table(array: np.ndarray) -> tf.Variable:
    """Hold indices where a GPU can read them. TensorFlow keeps an int32 variable on the host."""
    return tf.Variable(array.astype(np.int64, copy=False), trainable=False)


class SubwordRows:
    """`Runs` in variables, since constants would be copied into every compiled program."""

    def __init__(self, runs: Runs) -> None:
        self._rows, self._offsets = map(index_table, runs)
        self._width = int(np.diff(runs.offsets).max())

    def __call__(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each word's rows, [..., width], and their shares of its mean; 0 marks padding."""
        start, stop = (tf.gather(self._offsets, words + step)[..., None] for step in (0, 1))
        places = start + tf.range(self._width, dtype=tf.int64)
        shares = tf.cast(places < stop, tf.float32) / tf.cast(stop - start, tf.float32)
        return tf.cast(tf.gather(self._rows, tf.minimum(places, stop - 1)), tf.int32), shares
