"""Vectors for unseen words, from their character n-grams."""

import tensorflow as tf

from tfw2v.export.graph.patterns import holding
from tfw2v.export.graph.slicing import by_words
from tfw2v.text.tokens.characters import HAN
from tfw2v.vectors.subwords import WORD_END, WORD_START, Subwords

_WORDS_AT_A_TIME = 512


class UnseenWords(tf.Module):
    """`Subwords.vectors`, as a graph."""

    def __init__(self, subwords: Subwords) -> None:
        super().__init__()
        self._ngrams = subwords.ngrams
        self.table = tf.Variable(subwords.table, False, name="ngrams")

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        """Return [N, D] for [N] words in valid UTF-8."""
        return by_words(self._vectors, words, tf.zeros([0, self.table.shape[1]]), _WORDS_AT_A_TIME)

    def _vectors(self, words: tf.Tensor) -> tf.Tensor:
        heads = tf.strings.substr(words, 0, self._ngrams.longest_word, unit="UTF8_CHAR")
        marked = tf.strings.unicode_decode(tf.where(words == "", "", "<" + heads + ">"), "UTF-8")
        owners, places = marked.value_rowids(), tf.range(tf.size(marked.values, tf.int64))
        left = tf.gather(marked.row_limits(), owners) - places
        codes = tf.where(
            places == tf.gather(marked.row_starts(), owners), WORD_START, marked.values
        )
        codes = tf.cast(tf.where(left == 1, WORD_END, codes), tf.int64)
        codes = tf.pad(codes, [[0, self._ngrams.longest]])
        hashes = self._ngrams.hashes(codes, left, tf.gather(holding(HAN, words), owners))
        buckets, wanted = (tf.stack(parts, axis=1) for parts in zip(*hashes, strict=True))
        found = tf.where(wanted)
        rows, segments = tf.gather_nd(buckets, found), tf.gather(owners, found[:, 0])
        return tf.sparse.segment_mean(self.table.value(), rows, segments, tf.size(words))
