"""From words as a client spells them to ids and vectors."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.export.graph.cleaning import Cleaner, simplified_characters
from tfw2v.export.graph.items import split_items
from tfw2v.export.graph.ngrams import UnseenWords
from tfw2v.export.graph.patterns import as_lines, find_all, valid_utf8
from tfw2v.export.graph.slicing import by_words
from tfw2v.export.graph.tables import StringTable, rows_of, shared
from tfw2v.text.tokens.characters import HAN, holds
from tfw2v.text.tokens.cleaning import converter
from tfw2v.text.tokens.rules import OUTER_PUNCTUATION
from tfw2v.text.tokens.tokenizer import WORDS
from tfw2v.vectors.word_vectors import WordVectors

_LONGEST_QUERY = 1000  # characters; the rest of an unknown word is not looked at


class Found(NamedTuple):
    """Some words' ids [N], which are -1 where unknown, and their vectors [N, D]."""

    ids: tf.Tensor
    vectors: tf.Tensor


def _aliases(vocabulary: Vocabulary) -> dict[str, int]:
    """Return further spellings of a simplified vocabulary's words, with their ids.

    OpenCC cannot run in a graph. So Traditional text is converted a character at a time, and
    where that does not give a word's spelling, as 干隆 for 乾隆, the result is its alias.
    """
    by_code, aliases = str.maketrans(simplified_characters()), {}
    for word in (word for word in reversed(vocabulary.words) if holds(HAN, word)):
        for spelling in word, converter("s2t").convert(word):
            alias = spelling.translate(by_code)
            if alias not in vocabulary.ids and vocabulary.spelling(spelling) == word:
                aliases[alias] = vocabulary.ids[word]
    return aliases


class Words(tf.Module):
    """The vocabulary and the table."""

    def __init__(self, vectors: WordVectors) -> None:
        super().__init__()
        vocabulary = vectors.vocabulary
        self._tokenizer = tokenizer = vocabulary.tokenizer
        aliases = _aliases(vocabulary) if tokenizer.options.simplified else {}
        self.aliases = frozenset(aliases)
        self.ids = StringTable(vocabulary.ids | aliases, -1)
        self.spellings = tf.Variable(np.array(vocabulary.words, object), False, name="words")
        self.table = tf.Variable(vectors.vectors, False, name="vectors")
        self.unseen = UnseenWords(vectors.subwords) if vectors.subwords else None
        folding = tokenizer if tokenizer.recorded else WORDS
        self.cleaner = Cleaner(folding) if folding.folds else None
        self._respell = shared(self._spell)

    def _known_or(self, words: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
        return tf.where(self.ids.lookup(words) >= 0, words, others)

    def _spell(self, words: tf.Tensor) -> tf.Tensor:
        """Spell unknown words as `Vocabulary.spelling` does."""
        tokenizer, lines = self._tokenizer, as_lines(words)
        folded = self.cleaner.normalize(words) if self.cleaner else words
        if not tokenizer.reads_queries_as_text:
            return folded
        if self.cleaner:
            tokens = find_all(self.cleaner.clean(lines), tokenizer.rules.token)
        else:
            tokens = split_items(lines, tokenizer.options.separator or "", tokenizer.quoted)
        first = tf.gather(tf.concat([tokens.values, [""]], 0), tokens.row_starts())
        return self._known_or(folded, tf.where(tokens.row_lengths() == 1, first, folded))

    def nearest_spelling(self, pieces: tf.Tensor) -> tf.Tensor:
        """Spell a text's pieces as `Vocabulary.nearest_spelling` does."""
        assert self.cleaner
        distinct, places = tf.unique(pieces)
        outer = "[" + OUTER_PUNCTUATION.replace("[]", r"\[\]") + "]+"
        trimmed = tf.strings.regex_replace(distinct, f"^{outer}|{outer}$", "")
        folded, both = tf.split(self.cleaner.normalize(tf.concat([distinct, trimmed], 0)), 2)
        spelling = distinct
        for better in both, trimmed, folded, distinct:
            spelling = self._known_or(better, spelling)
        return tf.gather(spelling, places)

    def exactly(self, words: tf.Tensor) -> Found:
        """Look words up as they are spelt. An unknown one gets its n-grams' mean, or zeros."""
        ids = self.ids.lookup(words)
        others = self.unseen(valid_utf8(tf.where(ids < 0, words, ""))) if self.unseen else 0.0
        return Found(ids, tf.where(ids[:, None] >= 0, rows_of(self.table, ids), others))

    def __call__(self, words: tf.Tensor) -> Found:
        """Look words up by their `spelling`."""
        return self.exactly(self.spelling(words))

    def spelling(self, words: tf.Tensor) -> tf.Tensor:
        """Return words as they are if they are known so, or else as training would spell them."""
        if not (self._tokenizer.folds or self._tokenizer.quoted):
            return words
        unknown = tf.where((self.ids.lookup(words) < 0) & (words != ""))

        def respelt() -> tf.Tensor:
            heads = tf.strings.substr(
                valid_utf8(tf.gather_nd(words, unknown)), 0, _LONGEST_QUERY, unit="UTF8_CHAR"
            )
            spellings = by_words(self._respell, heads, tf.constant([], tf.string))
            return tf.tensor_scatter_nd_update(words, unknown, spellings)

        return tf.cond(tf.size(unknown) > 0, respelt, lambda: words)
