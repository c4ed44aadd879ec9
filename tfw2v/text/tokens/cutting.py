"""Cutting text into tokens in Python.

Text is cut at white space first, into pieces. The rules for a word, which cost far more than a
lookup, then run once for each distinct piece.
"""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from tfw2v.errors import InputError
from tfw2v.text.tokens.characters import HAN, INVISIBLE
from tfw2v.text.tokens.cleaning import clean, find_all, regex
from tfw2v.text.tokens.items import split_items
from tfw2v.text.tokens.rules import CLOSE, OPEN
from tfw2v.text.tokens.segmenting import GLUE, Segmenter
from tfw2v.text.tokens.tokenizer import Tokenizer

# Pieces that need no rules: they are one token, but for their case.
_ASCII_WORD = re.compile("[A-Za-z0-9]+")
_PLAIN_WORD = re.compile("[A-Za-z0-9]+|[\u4e00-\u9fff]+")
_PLAIN_PIECE = re.compile("[!-~\u4e00-\u9fff]+")


class Cutter:
    """Applies a tokenizer.

    Args:
        tokenizer: Its settings.
        for_queries: Keep each text to one line. In training, an entity may end a sentence.
        known_words: Cut unspaced scripts by the longest of these at each place.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        for_queries: bool = False,
        known_words: Sequence[str] | None = None,
    ) -> None:
        self.tokenizer, self._for_queries, self._known_words = tokenizer, for_queries, known_words

    def __reduce__(self) -> tuple[Any, ...]:
        # The matchers cannot be pickled, and are made again on use.
        return Cutter, (self.tokenizer, self._for_queries, self._known_words)

    def split_line(self, line: str) -> Iterable[Any]:
        """Cut a line by the separator, or by the user's function."""
        tokenizer = self.tokenizer
        if tokenizer.options.separator and not tokenizer.custom:
            return split_items(line, tokenizer.options.separator, tokenizer.quoted)
        if tokenizer.function is None:
            raise InputError("this text was cut by a Python function; pass it again as `tokenizer`")
        return tokenizer.function(line) if line.strip() else []

    @functools.cached_property
    def _segment(self) -> Segmenter:
        tokenizer = self.tokenizer
        by_library = tokenizer.options.segment != "no"
        return Segmenter(tokenizer.rules, tokenizer.words_to_protect, by_library)

    def prepare(self, lines: str) -> str:
        """Return the text with white space between its pieces."""
        if not self.tokenizer.folds:
            return lines
        cleaned = clean(
            lines,
            self.tokenizer.rules.line_stages,
            simplified=self.tokenizer.options.simplified,
            line_break=" " if self._for_queries else "\n",
        )
        return self._segment(cleaned)

    def split_pieces(self, pieces: list[str]) -> tuple[list[str], np.ndarray]:
        """Return all the pieces' tokens in order, and how many each piece gave."""
        tokens, is_token = self._whole_tokens(pieces)
        counts = np.ones(len(pieces), np.int64)
        if not is_token.all():
            others = np.array(pieces, object)[~is_token].tolist()
            parts = self._apply_rules(others) if self.tokenizer.folds else _visible_parts(others)
            counts[~is_token] = list(map(len, parts))
            tokens = tokens.repeat(counts)
            tokens[~is_token.repeat(counts)] = [token for some in parts for token in some]
        if self.tokenizer.options.han_only:
            kept = _where(regex(f"[{HAN}]").search, tokens)
            owners = np.arange(len(pieces)).repeat(counts)
            tokens, counts = tokens[kept], np.bincount(owners[kept], minlength=len(pieces))
        return tokens.tolist(), counts

    def _whole_tokens(self, pieces: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return each piece as one token, and for which pieces that is right."""
        tokenizer = self.tokenizer
        if not tokenizer.folds:
            return np.array(pieces, object), _where(_PLAIN_PIECE.fullmatch, pieces)
        tokens = np.array(list(map(str.lower, pieces)), object)
        plain = _PLAIN_WORD if self._known_words is None else _ASCII_WORD
        is_token = _where(plain.fullmatch, pieces)
        if tokenizer.user_dict:
            folded = clean("\n".join(pieces).replace(GLUE, " "), tokenizer.rules.spelling)
            words = np.array(folded.split("\n"), object)
            listed = _where(tokenizer.user_dict.__contains__, words)
            tokens[listed] = words[listed]
            is_token |= listed
        return tokens, is_token

    def _apply_rules(self, pieces: list[str]) -> list[list[str]]:
        rules = self.tokenizer.rules
        cleaned = clean("\n".join(pieces), rules.word_stages).split("\n")
        if self._known_words is None:
            return [find_all(rules.token, text) for text in cleaned]
        marked = map(self._mark_known_words, cleaned) if self._known_words else cleaned
        return [
            [token.strip(OPEN + CLOSE) for token in find_all(rules.marked_token, text)]
            for text in marked
        ]

    def _fenced(self, text: str) -> str:
        """Put a line break on both sides of each unit, so that only whole units can match."""
        return "\n" + "\n\n".join(regex(self.tokenizer.rules.unit).findall(text)) + "\n"

    @functools.cached_property
    def _matcher(self) -> Any:
        from ahocorasick_rs import AhoCorasick, MatchKind

        patterns = list(map(self._fenced, self._known_words or ()))
        return AhoCorasick(patterns, MatchKind.LeftmostLongest, store_patterns=False)

    def _mark_known_words(self, text: str) -> str:
        fenced, done = self._fenced(text), 0
        parts: list[str] = []
        for _, start, end in self._matcher.find_matches_as_indexes(fenced):
            parts += fenced[done:start], OPEN, fenced[start:end], CLOSE
            done = end
        return "".join([*parts, fenced[done:]]).replace("\n", "")


def _where(test: Callable[[str], Any], texts: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(bool, map(test, texts)), bool)


def _visible_parts(pieces: list[str]) -> list[list[str]]:
    shows = regex(f"[^{INVISIBLE}]").search
    return [list(filter(shows, piece.split())) for piece in pieces]
