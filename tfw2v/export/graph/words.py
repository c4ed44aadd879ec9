"""From words as a client spells them to ids and vectors."""

import sys
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfw2v.export.graph.ngrams import UnseenWords
from tfw2v.export.graph.tables import Replacements, StringTable, rows_of
from tfw2v.text.tokens.segmenting import HAS_HAN
from tfw2v.text.tokens.tokenizer import converter
from tfw2v.vectors.word_vectors import WordVectors


class Found(NamedTuple):
    """Some words' ids [N], which are -1 where unknown, and their vectors [N, D]."""

    ids: tf.Tensor
    vectors: tf.Tensor


def valid_utf8(texts: tf.Tensor) -> tf.Tensor:
    """Replace bytes that are not text, which would fail the whole batch."""
    return tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")


def _simplified_characters() -> dict[str, str]:
    han = HAS_HAN.findall("".join(map(chr, range(sys.maxunicode))))
    pairs = zip(han, converter("t2s").convert("\n".join(han)).split("\n"), strict=True)
    return {traditional: simple for traditional, simple in pairs if traditional != simple}


class Words(tf.Module):
    """The vocabulary and the table.

    OpenCC cannot run in a graph. So Traditional text is converted a character at a time, and
    where that does not give a word's spelling, as 干隆 for 乾隆, the result is its alias.
    """

    def __init__(self, vectors: WordVectors, text_ops: bool) -> None:
        super().__init__()
        vocabulary = vectors.vocabulary
        self._tokenizer, self._text_ops = vocabulary.tokenizer, text_ops
        self._aliases = {}
        if self._tokenizer.options.simplified:
            characters = _simplified_characters()
            self.characters, by_code = Replacements(characters), str.maketrans(characters)
            for word in filter(HAS_HAN.search, reversed(vocabulary.words)):
                for spelling in word, converter("s2t").convert(word):
                    alias = spelling.translate(by_code)
                    if alias not in vocabulary.ids and vocabulary.spelling(spelling) == word:
                        self._aliases[alias] = vocabulary.ids[word]
        self.ids = StringTable(vocabulary.ids | self._aliases, -1)
        self.spellings = tf.Variable(np.array(vocabulary.words, object), False, name="words")
        self.table = tf.Variable(vectors.vectors, False, name="vectors")
        self.unseen = UnseenWords(vectors.subwords) if vectors.subwords else None

    @property
    def aliases(self) -> list[str]:
        """The further spellings that have an id."""
        return list(self._aliases)

    def simplify(self, texts: tf.Tensor) -> tf.Tensor:
        """Fold Traditional characters, if training did."""
        if not self._tokenizer.options.simplified:
            return texts
        characters = tf.strings.unicode_split(texts, "UTF-8")
        simple = self.characters.lookup(characters.values)
        simple = characters.with_values(tf.where(simple == "", characters.values, simple))
        return tf.strings.reduce_join(simple, axis=1)

    def _normalize(self, words: tf.Tensor) -> tf.Tensor:
        if not self._text_ops:
            return self.simplify(tf.strings.lower(valid_utf8(words), "utf-8"))
        from tfw2v.text.tokens.rules import fold  # imports the text ops

        return self.simplify(fold(valid_utf8(words)))

    def exactly(self, words: tf.Tensor) -> Found:
        """Look words up as they are spelt. An unknown one gets its n-grams' mean, or zeros."""
        ids = self.ids.lookup(words)
        others = self.unseen(valid_utf8(tf.where(ids < 0, words, ""))) if self.unseen else 0.0
        return Found(ids, tf.where(ids[:, None] >= 0, rows_of(self.table, ids), others))

    def __call__(self, words: tf.Tensor) -> Found:
        """Look words up as they are spelt, or else as training would have folded them."""
        if self._tokenizer.folds:
            words = tf.where(self.ids.lookup(words) >= 0, words, self._normalize(words))
        return self.exactly(words)
