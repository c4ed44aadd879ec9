"""The words that have vectors, in id order."""

import difflib
import functools
import numbers
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfw2v.errors import InputError, UnknownWordError
from tfw2v.options import VocabularyOptions
from tfw2v.text.phrases.phrases import Phrases
from tfw2v.text.tokens.tokenizer import EXACT, Tokenizer

Word = str | int
"""An integer, such as an item id, stands for its decimal spelling."""


class Vocabulary:
    """Words by falling frequency, their counts, and the tokenizer that made them.

    Attributes:
        words: The word of each id.
        counts: int64 [V]; zero where the count is unknown, as for words from a vector file.
        tokenizer: How training text was cut and folded.
        phrases: The collocations that were joined in it.
        limits: The `min_count` and `max_vocab` that chose the words.
    """

    def __init__(
        self,
        words: Sequence[str],
        counts: Any = None,
        tokenizer: Tokenizer = EXACT,
        phrases: Phrases | None = None,
        limits: VocabularyOptions | None = None,
    ) -> None:
        self.words = list(words)
        self.counts = np.asarray(np.zeros(len(words)) if counts is None else counts, np.int64)
        self.tokenizer = tokenizer
        self.phrases = Phrases() if phrases is None else phrases
        self.limits = limits or VocabularyOptions()
        self._scans_left = 16  # about what building `ids` costs
        if self.counts.shape != (len(self.words),):
            raise InputError(f"there are {len(self.words):,} words but {self.counts.size:,} counts")

    @property
    def has_counts(self) -> bool:
        """False for words from a vector file, which also have no settings to hand on."""
        return bool(self.counts.any())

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
        """Return a word as it is if it is known so, and otherwise as training would fold it."""
        return word if self.exact_id(word) >= 0 else self.tokenizer.normalize(word)

    def spelling_of(self, word: object) -> str | None:
        """Like `spelling`, for an integer too. Anything else has none."""
        if isinstance(word, numbers.Integral):
            word = str(word)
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
        settings = first.tokenizer, first.phrases, new.limits
        return Vocabulary([words[place] for place in order], counts[order], *settings)

    def settings(self) -> dict[str, Any]:
        """Return, in brief, the options that made this vocabulary."""
        return (
            self.tokenizer.summary()
            | self.limits.as_dict()
            | {"phrases": len(self.phrases) or None}
        )

    def to_parts(self) -> dict[str, Any]:
        """Return the vocabulary as plain data and arrays."""
        return {
            "words": self.words,
            "counts": self.counts,
            "tokenizer": self.tokenizer.to_json(),
            "phrases": self.phrases.to_json(),
            "limits": self.limits.as_dict(),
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
            VocabularyOptions(**parts["limits"]),
        )

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return self.find(word) is not None

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"
