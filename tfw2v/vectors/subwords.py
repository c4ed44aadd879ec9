"""Character n-grams, hashed into rows, and the vectors that they give to unseen words.

The hashes use only operators, so that the SavedModel runs the same code on tensors.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tfw2v.options import LONGEST_SPELLING, ModelOptions
from tfw2v.text.tokens.characters import HAN, holds
from tfw2v.vectors.means import mean_rows

Numbers = Any
"""A NumPy array or a tensor, of int64 or bool."""

WORD_START, WORD_END = -2, -1
"""What stands before and after a word's code points."""

_LONGEST_HAN = 2
_WORDS_AT_A_TIME = 1 << 13


class Runs(NamedTuple):
    """A list of int32 rows for each word: word w has `rows[offsets[w]:offsets[w + 1]]`."""

    rows: np.ndarray
    offsets: np.ndarray


NO_RUNS = Runs(np.zeros(0, np.int32), np.zeros(0, np.int64))


@dataclasses.dataclass(frozen=True)
class Ngrams:
    """Which n-grams a word has, and how many buckets they are hashed into."""

    min_n: int
    max_n: int
    buckets: int

    longest_word: ClassVar[int] = LONGEST_SPELLING
    _has_han_rule: ClassVar[bool] = True
    _first_hash: ClassVar[int] = 0

    @classmethod
    def of(cls, options: ModelOptions) -> "Ngrams | None":
        """Return a model's, if it has subwords."""
        return cls(options.min_n, options.max_n, options.buckets) if options.buckets else None

    @staticmethod
    def usual_buckets(words: int) -> int:
        """Return about as many buckets as a vocabulary of this size has distinct n-grams."""
        return int(np.clip(64 * words**0.75, 1024, 2_000_000))

    @property
    def longest(self) -> int:
        """The length of the longest n-gram."""
        return max(self.max_n, _LONGEST_HAN)

    def _extend(self, hashes: Numbers, codes: Numbers) -> Numbers:
        return (hashes + codes + 3) * 1_000_003 % (2**31 - 1)  # the product fits int64

    def hashes(
        self, codes: Numbers, left: Numbers, han: Numbers
    ) -> Iterator[tuple[Numbers, Numbers]]:
        """Yield, for each length, every place's bucket and whether an n-gram starts there.

        Args:
            codes: [T + longest], of words that are not empty, one after another, and any padding.
            left: [T], how many codes of its word are left from each place on.
            han: [T], whether its word holds a Han character.
        """
        value, han = left * 0 + self._first_hash, han & self._has_han_rule
        for n in range(1, self.longest + 1):
            last = codes[n - 1 : n - 1 - self.longest]
            value = self._extend(value, last)
            wanted = (han & (n <= _LONGEST_HAN)) | (~han & (self.min_n <= n <= self.max_n))
            yield value % self.buckets, wanted & (left >= n) & ((last >= 0) | (n > 1))

    def _some_runs(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        heads = [f"<{word[: self.longest_word]}>" if word else "" for word in words]
        lengths = np.array(list(map(len, heads)), np.int64)
        text = "".join(heads).encode("utf-32-le", "surrogatepass") + bytes(4 * self.longest)
        codes, ends = np.frombuffer(text, np.uint32).astype(np.int64), lengths.cumsum()
        codes[(ends - lengths)[lengths > 0]], codes[ends[lengths > 0] - 1] = WORD_START, WORD_END
        owners = np.arange(len(words)).repeat(lengths)
        han = np.array([holds(HAN, word) for word in words], bool)[owners]
        found = list(self.hashes(codes, ends[owners] - np.arange(len(owners)), han))
        buckets = np.concatenate([values[wanted] for values, wanted in found]).astype(np.int32)
        owners = np.concatenate([owners[wanted] for _, wanted in found])
        return buckets[np.argsort(owners, kind="stable")], np.bincount(owners, minlength=len(words))

    def runs(self, words: Sequence[str]) -> Runs:
        """Return each word's buckets."""
        starts = range(0, len(words), _WORDS_AT_A_TIME)
        parts = [self._some_runs(words[start : start + _WORDS_AT_A_TIME]) for start in starts]
        rows, lengths = zip((NO_RUNS.rows, np.zeros(1, np.int64)), *parts, strict=True)
        return Runs(np.concatenate(rows), np.concatenate(lengths).cumsum())

    def with_own_rows(self, words: Sequence[str]) -> Runs:
        """Return each word's rows in a table that has the words' own rows, then the buckets."""
        (buckets, offsets), ids = self.runs(words), np.arange(len(words) + 1)
        return Runs(np.insert(buckets + len(words), offsets[:-1], ids[:-1]), offsets + ids)


class FastTextNgrams(Ngrams):
    """fastText's: the FNV-1a hash of an n-gram's UTF-8, with each byte taken as signed."""

    longest_word, _has_han_rule, _first_hash = 1000, False, 2166136261

    def _extend(self, hashes: Numbers, codes: Numbers) -> Numbers:
        def at_least(bound: int) -> Numbers:
            return (codes - bound) // 2**21 + 1  # 1 or 0

        is_start, is_end = 1 - at_least(WORD_END), at_least(WORD_END) - at_least(0)
        codes = codes * at_least(0) + is_start * ord("<") + is_end * ord(">")
        two, three, four = map(at_least, (0x80, 0x800, 0x10000))
        # The bytes of a character, from the fourth last to the last, and whether it has each.
        for shift, present, marker in (
            (18, four, 0xF0),
            (12, three, 0xE0 - four * 0x60),
            (6, two, 0xC0 - three * 0x40),
            (0, 1, two * 0x80),
        ):
            bits = codes // 2**shift % (128 - two * 64)
            signed = marker + bits + two * 0xFFFFFF00
            hashes = hashes + present * ((hashes ^ signed) * 16777619 % 2**32 - hashes)
        return hashes


@dataclasses.dataclass(frozen=True, eq=False)
class Subwords:
    """Trained n-grams: `table` has a float32 row for each bucket."""

    ngrams: Ngrams
    table: np.ndarray

    def __post_init__(self) -> None:
        if len(self.table) != self.ngrams.buckets:
            raise ValueError(f"{self.ngrams.buckets:,} buckets need as many rows")

    def vectors(self, words: Sequence[str]) -> np.ndarray:
        """Return the mean of each word's n-grams, or zeros if it has none."""
        return mean_rows(self.table, *self.ngrams.runs(words))
