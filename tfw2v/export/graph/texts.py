"""From raw texts to tokens, as training cut them."""

import tensorflow as tf

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.export.graph.items import split_items
from tfw2v.export.graph.matching import LongestMatch
from tfw2v.export.graph.patterns import as_lines, find_all, holding, keep
from tfw2v.export.graph.tables import StringTable
from tfw2v.export.graph.words import Words
from tfw2v.text.tokens.characters import HAN, INVISIBLE, WHITE_SPACE
from tfw2v.text.tokens.cleaning import regex
from tfw2v.text.tokens.rules import CLOSE, OPEN


class _WordCutter(tf.Module):
    """The `words` tokenizer, with the longest known word in the segmenters' place."""

    def __init__(self, vocabulary: Vocabulary, words: Words) -> None:
        super().__init__()
        assert words.cleaner
        tokenizer = vocabulary.tokenizer
        self._rules, self._clean = tokenizer.rules, words.cleaner.clean
        known = [*vocabulary.unspaced_words(), *filter(tokenizer.is_unspaced_word, words.aliases)]
        units = regex(self._rules.unit).findall
        # The user's dictionary wins, so it goes first.
        self.lists = [LongestMatch(map(units, x)) for x in (tokenizer.words_to_protect, known) if x]

    def __call__(self, lines: tf.Tensor) -> tf.RaggedTensor:
        lines = self._clean(lines)
        if self.lists:
            pieces = find_all(lines, self._rules.unit)
            for longest_match in self.lists:
                pieces, found = longest_match(pieces, "")
                marked = tf.where(found, OPEN + pieces.values + CLOSE, pieces.values)
                pieces = pieces.with_values(marked)
            lines = tf.strings.reduce_join(pieces, axis=1)
        tokens = find_all(lines, self._rules.marked_token)
        return tf.strings.regex_replace(tokens, f"[{OPEN}{CLOSE}]", "")


class Tokens(tf.Module):
    """Cuts texts, joins their phrases and removes their stop words."""

    def __init__(self, vocabulary: Vocabulary, words: Words) -> None:
        super().__init__()
        self._tokenizer = tokenizer = vocabulary.tokenizer
        self.boundary = (tokenizer.options.separator or " ")[-1]  # no token goes on after it
        self._nearest_spelling = words.nearest_spelling
        self.cut_words = _WordCutter(vocabulary, words) if tokenizer.folds else None
        self.phrases = [LongestMatch(found) for found in vocabulary.phrases.passes]
        self.stopwords = StringTable(dict.fromkeys(tokenizer.stopwords, 1), 0)

    def _cut(self, lines: tf.Tensor) -> tf.RaggedTensor:
        if self.cut_words:
            return self.cut_words(lines)
        if separator := self._tokenizer.options.separator:
            return split_items(lines, separator, self._tokenizer.quoted)
        pieces = tf.strings.split(tf.strings.regex_replace(lines, f"[{WHITE_SPACE}]", " "))
        pieces = keep(pieces, holding(f"^{INVISIBLE}", pieces.values))
        if self._tokenizer.recorded:
            return pieces
        return pieces.with_values(self._nearest_spelling(pieces.values))

    def __call__(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """Return [N, None] tokens, unknown words included."""
        tokens = self._cut(as_lines(texts))
        if self._tokenizer.options.han_only:
            tokens = keep(tokens, holding(HAN, tokens.values))
        for join in self.phrases:
            tokens = join(tokens, "_")[0]
        return keep(tokens, self.stopwords.lookup(tokens.values) == 0)
