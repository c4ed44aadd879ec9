"""The words that have vectors, in id order."""

import difflib
import functools
import numbers
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfw2v.errors import InputError, UnknownWordError
from tfw2v.text.tokenizer import EXACT, Tokenizer

Word = str | int
"""An integer, such as an item id, stands for its decimal spelling."""


class Vocabulary:
    """Words by falling frequency, their counts, and the tokenizer that made them.

    Attributes:
        words: The word of each id.
        counts: int64 [V]; zero where the count is unknown, as for words from a vector file.
        tokenizer: How training text was cut and folded.
    """

    def __init__(
        self, words: Sequence[str], counts: Any = None, tokenizer: Tokenizer = EXACT
    ) -> None:
        self.words = list(words)
        self.counts = np.asarray(np.zeros(len(words)) if counts is None else counts, np.int64)
        self.tokenizer = tokenizer
        if self.counts.shape != (len(self.words),):
            raise InputError(f"there are {len(self.words):,} words but {self.counts.size:,} counts")

    @functools.cached_property
    def ids(self) -> dict[str, int]:
        """The id of each word, exactly as spelt."""
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def find(self, word: object) -> int | None:
        """Return the id of a word as it is spelt or, failing that, as training would fold it."""
        if isinstance(word, numbers.Integral):
            word = str(word)
        if not isinstance(word, str):
            return None
        found = self.ids.get(word)
        return self.ids.get(self.tokenizer.normalize(word)) if found is None else found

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

    def to_parts(self) -> dict[str, Any]:
        """Return the vocabulary as plain data and arrays."""
        return {"words": self.words, "counts": self.counts, "tokenizer": self.tokenizer.to_json()}

    @classmethod
    def from_parts(cls, parts: dict[str, Any]) -> "Vocabulary":
        """Invert `to_parts`."""
        return cls(parts["words"], parts["counts"], Tokenizer.from_json(parts["tokenizer"]))

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return self.find(word) is not None

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"
