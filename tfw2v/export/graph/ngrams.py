"""Vectors for unseen words, from their character n-grams."""

import tensorflow as tf

from tfw2v.export.graph.patterns import holding
from tfw2v.options import LONGEST_SPELLING
from tfw2v.text.tokens.characters import HAN
from tfw2v.vectors.subwords import FIRST_CHARACTER, WIDTH, WORD_END, WORD_START, Subwords


class UnseenWords(tf.Module):
    """`Subwords.vectors`, as a graph."""

    def __init__(self, subwords: Subwords) -> None:
        super().__init__()
        self._ngrams = subwords.ngrams
        self.table = tf.Variable(subwords.table, False, name="ngrams")

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        """Return [N, D] for [N] words in valid UTF-8."""
        heads = tf.strings.substr(words, 0, LONGEST_SPELLING, unit="UTF8_CHAR")
        points = tf.strings.unicode_decode(heads, "UTF-8") + FIRST_CHARACTER
        lengths = points.row_lengths()[:, None]
        codes = tf.cast(points.to_tensor(shape=[None, WIDTH - 1]), tf.int64)
        codes = tf.where(
            tf.range(WIDTH - 1, dtype=tf.int64) == lengths, tf.cast(WORD_END, tf.int64), codes
        )
        codes = tf.pad(codes, [[0, 0], [1, 0]], constant_values=WORD_START)
        han = holding(HAN, words)[:, None]
        hashes = zip(*self._ngrams.hashes(codes, han), strict=True)
        buckets, wanted = (tf.concat(parts, axis=1) for parts in hashes)
        places = tf.where(wanted)
        rows = tf.gather_nd(buckets, places)
        return tf.sparse.segment_mean(self.table.value(), rows, places[:, 0], tf.size(words))
