"""The words that have vectors, in id order."""

import difflib
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tfw2v.errors import InputError, UnknownWordError
from tfw2v.options import VocabularyOptions
from tfw2v.text.phrases.phrases import Phrases
from tfw2v.text.tokens.cutting import Cutter
from tfw2v.text.tokens.numbering import is_whole_number
from tfw2v.text.tokens.rules import OUTER_PUNCTUATION
from tfw2v.text.tokens.tokenizer import EXACT, WORDS, Tokenizer

Word = str | int
"""An integer, such as an item id, stands for its decimal spelling."""

_RAREST = 10  # about how often the last word of a published file occurred


class Vocabulary:
    """Words by falling frequency, their counts, and the tokenizer that made them.

    Attributes:
        words: The word of each id.
        counts: int64 [V]; zero where the count is unknown, as for words from a vector file.
        tokenizer: How training text was cut and folded.
        phrases: The collocations that were joined in it.
        limits: The `min_count` and `max_vocab` that chose the words.
        item_order: "ordered" or "unordered" if the words are items, and otherwise None.
        names: What to show beside an item's id.
    """

    def __init__(
        self,
        words: Sequence[str],
        counts: Any = None,
        tokenizer: Tokenizer = EXACT,
        phrases: Phrases | None = None,
        limits: VocabularyOptions | None = None,
        item_order: str | None = None,
        names: Mapping[str, str] | None = None,
    ) -> None:
        self.words = list(words)
        self.counts = np.asarray(np.zeros(len(words)) if counts is None else counts, np.int64)
        self.tokenizer = tokenizer
        self.phrases = Phrases() if phrases is None else phrases
        self.limits = limits or VocabularyOptions()
        self.item_order, self.names = item_order, dict(names or {})
        self._scans_left = 16  # about what building `ids` costs
        if self.counts.shape != (len(self.words),):
            raise InputError(f"there are {len(self.words):,} words but {self.counts.size:,} counts")

    @property
    def has_counts(self) -> bool:
        """False for words from a vector file, which also have no settings to hand on."""
        return bool(self.counts.any())

    def likely_counts(self) -> np.ndarray:
        """Return the counts or, for a vector file's words, what Zipf's law makes of their ranks."""
        if self.has_counts:
            return np.maximum(self.counts, 1.0)
        return _RAREST * len(self) / np.arange(1, len(self) + 1)

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        """The id of each word, exactly as spelt."""
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def exact_id(self, word: Any) -> int:
        """Return `ids.get(word, -1)`. A command that asks for a word or two never builds `ids`."""
        if self._scans_left and "ids" not in self.__dict__:
            self._scans_left -= 1
            try:
                return self.words.index(word)
            except ValueError:
                return -1
        return self.ids.get(word, -1)

    def spelling(self, word: str) -> str:
        """Return a word as it is if it is known so, and otherwise as training would spell it."""
        if self.exact_id(word) >= 0:
            return word
        folded = self.tokenizer.normalize(word)
        token = self.tokenizer.sole_token(word)
        # A dictionary word such as ".net" is known whole, and is not the token "net".
        return folded if token is None or self.exact_id(folded) >= 0 else token

    def nearest_spelling(self, piece: str) -> str:
        """Return a text's piece, such as "Said.", as a vector file holds it, if it does at all."""
        for word in piece, piece.strip(OUTER_PUNCTUATION):
            if word in self.ids:
                return word
            if (folded := WORDS.normalize(word)) in self.ids:
                return folded
        return piece

    def unspaced_words(self) -> list[str]:
        """Return the words by which raw Chinese, Japanese or Thai is cut without a segmenter."""
        phrases, tokenizer = self.phrases, self.tokenizer
        parts = [part for found in phrases.passes for phrase in found for part in phrase]
        known = {*self.words, *tokenizer.stopwords, *tokenizer.user_dict, *parts}
        return sorted(filter(tokenizer.is_unspaced_word, known - phrases.scores.keys()))

    @functools.cached_property
    def cutter(self) -> Cutter:
        """What cuts the texts of queries. Where no segmenter made the words, they are the guide."""
        by_words = self.tokenizer.folds and self.tokenizer.options.segment == "no"
        return Cutter(self.tokenizer, True, self.unspaced_words() if by_words else None)

    def spelling_of(self, word: Any) -> str | None:
        """Like `spelling`, for an integer too. Anything else has none."""
        if is_whole_number(word):
            word = str(int(word))
        return self.spelling(word) if isinstance(word, str) else None

    def find(self, word: object) -> int | None:
        """Return the id of a word's `spelling`, or None."""
        found = self.exact_id(self.spelling_of(word))
        return None if found < 0 else found

    def id_of(self, word: Word) -> int:
        """Like `find`, but an unknown word raises a `KeyError` that suggests near spellings."""
        found = self.find(word)
        if found is not None:
            return found
        spelling = self.tokenizer.normalize(str(word))[:100]
        near = difflib.get_close_matches(spelling, self.words[:100_000], cutoff=0.7)
        hint = f"; did you mean {' or '.join(map(repr, near))}?" if near else ""
        raise UnknownWordError(f"{word!r} is not in the vocabulary{hint}")

    def with_words(self, words: list[str]) -> "Vocabulary":
        """Return a vocabulary of other words, which spells and counts as this one does."""
        ids = np.array([self.ids.get(word, -1) for word in words])
        settings = self.tokenizer, self.phrases, self.limits, self.item_order, self.names
        return Vocabulary(words, np.where(ids < 0, 0, self.counts[ids]), *settings)

    def label(self, word: str) -> str:
        """Return what to show for a word: itself, or an item's name with its id."""
        return f"{self.names[word]} ({word})" if word in self.names else word

    def ids_in(self, other: "Vocabulary") -> np.ndarray:
        """Return each word's id in another vocabulary, or -1 where it has none."""
        if other is self:
            return np.arange(len(self), dtype=np.int32)
        return np.array([other.ids.get(word, -1) for word in self.words], np.int32)

    def merged_with(self, new: "Vocabulary") -> "Vocabulary":
        """Return both vocabularies' words by their summed counts."""
        places = new.ids_in(self)
        added = np.flatnonzero(places < 0)
        counts = np.concatenate([self.counts, new.counts[added]])
        counts[places[places >= 0]] += new.counts[places >= 0]
        words = self.words + [new.words[place] for place in added]
        order = np.argsort(-counts, kind="stable")
        first = self if self.has_counts else new
        tokenizer = first.tokenizer
        if tokenizer.folds and tokenizer.options.segment == "auto":  # the first text left it open
            tokenizer = tokenizer.with_segment(new.tokenizer.options.segment)
        items = new.item_order or self.item_order, self.names | new.names
        settings = tokenizer, first.phrases, new.limits, *items
        return Vocabulary([words[place] for place in order], counts[order], *settings)

    def settings(self) -> dict[str, Any]:
        """Return, in brief, the options that made this vocabulary."""
        return (
            self.tokenizer.summary()
            | self.limits.as_dict()
            | {"phrases": len(self.phrases) or None, "items": self.item_order}
        )

    def to_parts(self) -> dict[str, Any]:
        """Return the vocabulary as plain data and arrays."""
        return {
            "words": self.words,
            "counts": self.counts,
            "tokenizer": self.tokenizer.to_json(),
            "phrases": self.phrases.to_json(),
            "limits": self.limits.as_dict(),
            "item_order": self.item_order,
            "names": self.names,
        }

    @classmethod
    def from_parts(cls, parts: dict[str, Any]) -> "Vocabulary":
        """Invert `to_parts`."""
        tokenizer, phrases = (
            Tokenizer.from_json(parts["tokenizer"]),
            Phrases.from_json(parts["phrases"]),
        )
        return cls(
            parts["words"],
            parts["counts"],
            tokenizer,
            phrases,
            VocabularyOptions.from_saved(parts["limits"]),
            parts.get("item_order"),  # format 1 has neither
            parts.get("names"),
        )

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return self.find(word) is not None

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"
