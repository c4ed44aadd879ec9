"""From raw texts to tokens, as training cut them."""

import re
import sys
from typing import Any

import tensorflow as tf

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.export.graph.matching import LongestMatch
from tfw2v.export.graph.tables import StringTable
from tfw2v.export.graph.words import Words, valid_utf8
from tfw2v.text.tokens.folding import IGNORABLE
from tfw2v.text.tokens.segmenting import HAN, HAS_HAN, WITH_HAN

_SPACE = "[" + "".join(filter(str.isspace, map(chr, range(sys.maxunicode)))) + "]"
_INVISIBLE = rf"(?:[\x00-\x1f\x7f-\x9f]|{IGNORABLE.pattern})*"
# A match may not take a bite of a word in a script that puts spaces between its words.
_LETTERS = "".join(filter(str.isalnum, map(chr, range(0x530))))
_UNIT = f"[{_LETTERS}]+|."
_OPEN, _CLOSE = "\ue001", "\ue002"  # round a dictionary word, which the rules must leave whole


def _where(tokens: tf.RaggedTensor, kept: tf.Tensor) -> tf.RaggedTensor:
    return tf.ragged.boolean_mask(tokens, tokens.with_values(kept))


class _WordCutter(tf.Module):
    """The `words` tokenizer, with the vocabulary's longest match in jieba's place."""

    def __init__(self, vocabulary: Vocabulary, words: Words) -> None:
        from tfw2v.export.graph.entities import Unescape  # imports the text ops

        super().__init__()
        tokenizer, units = vocabulary.tokenizer, re.compile(_UNIT).findall
        self._simplify, self.unescape = words.simplify, Unescape()
        parts = [part for found in vocabulary.phrases.passes for key in found for part in key]
        known = {*vocabulary.words, *words.aliases, *tokenizer.stopwords, *parts}
        han = [word for word in sorted(known) if HAS_HAN.search(word) and word.isalnum()]
        self.han = LongestMatch(map(units, han)) if han else None
        listed = sorted(tokenizer.user_dict)
        self.dictionary = LongestMatch(map(units, listed)) if listed else None

    def __call__(self, texts: tf.Tensor) -> tf.RaggedTensor:
        from tfw2v.text.tokens import rules

        texts = rules.clean(self._simplify(self.unescape(texts)))
        texts = tf.strings.regex_replace(texts, f"[\n{_OPEN}{_CLOSE}]", " ")
        if not (self.han or self.dictionary):
            return rules.cut(tf.strings.regex_replace(texts, f"[{HAN}]", r" \0 "))
        pieces = rules.find_all(texts, _UNIT, r"\n")
        if self.dictionary:
            pieces, listed = self.dictionary(pieces, "")
            marked = _OPEN + pieces.values + _CLOSE
            pieces = pieces.with_values(tf.where(listed, marked, pieces.values))
        if self.han:
            pieces = self.han(pieces, "")[0]
        spaced = tf.strings.regex_replace(pieces, f"^{WITH_HAN}$", r" \0 ")
        tokens = rules.cut(tf.strings.reduce_join(spaced, axis=1), f"{_OPEN}[^{_CLOSE}]*{_CLOSE}")
        return tf.strings.regex_replace(tokens, f"[{_OPEN}{_CLOSE}]", "")


class Tokens(tf.Module):
    """Cuts texts, joins their phrases and removes their stop words."""

    def __init__(self, vocabulary: Vocabulary, words: Words) -> None:
        super().__init__()
        tokenizer = vocabulary.tokenizer
        self._options = tokenizer.options
        self.cut_words = _WordCutter(vocabulary, words) if tokenizer.folds else None
        self.phrases = [LongestMatch(found) for found in vocabulary.phrases.passes]
        self.stopwords = StringTable(dict.fromkeys(tokenizer.stopwords, 1), 0)

    def _cut(self, texts: tf.Tensor) -> Any:
        if self.cut_words:
            return self.cut_words(texts)
        if self._options.separator:
            items = tf.strings.split(texts, self._options.separator)
            items = tf.strings.regex_replace(items, f"^{_SPACE}+|{_SPACE}+$", "")
            return _where(items, items.values != "")
        pieces = tf.strings.split(tf.strings.regex_replace(texts, _SPACE, " "))
        return _where(pieces, ~tf.strings.regex_full_match(pieces.values, _INVISIBLE))

    def __call__(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """Return [N, None] tokens, unknown words included."""
        texts = tf.strings.regex_replace(valid_utf8(texts), r"[\r\n\x00]", " ")
        tokens = self._cut(tf.strings.regex_replace(texts, "\ufeff", ""))
        if self._options.han_only:
            tokens = _where(tokens, tf.strings.regex_full_match(tokens.values, WITH_HAN))
        for join in self.phrases:
            tokens = join(tokens, "_")[0]
        return _where(tokens, self.stopwords.lookup(tokens.values) == 0)
