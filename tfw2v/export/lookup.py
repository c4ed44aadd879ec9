"""The graph that TF Serving runs. docs/export.md is the signatures' reference."""

import numpy as np
import tensorflow as tf

from tfw2v.vectors.word_vectors import WordVectors


class Lookup(tf.Module):
    """Words to vectors, in plain variables: the C++ loader cannot find a Keras layer's."""

    def __init__(self, vectors: WordVectors) -> None:
        super().__init__()
        vocabulary = vectors.vocabulary
        self._folds = vocabulary.tokenizer.folds
        with tf.device("CPU"):
            self.table = tf.Variable(vectors.vectors, trainable=False, name="vectors")
            # This kind of table is saved with the variables, so a word may hold any character.
            self.ids = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
            self.ids.insert(np.array(vocabulary.words, object), np.arange(len(vocabulary)))

    def _find(self, words: tf.Tensor) -> tf.Tensor:
        # The server does not check a request's rank against the signature.
        words = tf.raw_ops.EnsureShape(input=words, shape=[None])
        ids = self.ids.lookup(words)
        if self._folds:
            from tfw2v.text.rules import fold  # only a folding model needs the text ops

            ids = tf.where(ids >= 0, ids, self.ids.lookup(fold(words)))
        return ids

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")], autograph=False)
    def serving_default(self, words: tf.Tensor) -> dict[str, tf.Tensor]:
        """Return `vectors` [B, D] and `found` [B]. An unknown word gets zeros."""
        ids = self._find(words)
        rows = tf.gather(self.table, tf.maximum(ids, 0))
        return {"vectors": tf.where(ids[:, None] >= 0, rows, 0.0), "found": ids >= 0}
