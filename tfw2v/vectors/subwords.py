"""Character n-grams, hashed into rows, and the vectors that they give to unseen words."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfw2v.options import LONGEST_SPELLING, ModelOptions
from tfw2v.text.tokens.characters import HAN, holds
from tfw2v.vectors.means import mean_rows

# A word is coded as WORD_START, its code points plus FIRST_CHARACTER, WORD_END, and then zeros.
WORD_START, WORD_END, FIRST_CHARACTER = 1, 2, 3
WIDTH = LONGEST_SPELLING + 2

_LONGEST_HAN = 2
_MULTIPLIER, _PRIME = 1_000_003, 2**31 - 1  # their product fits int64, so nothing overflows
_WORDS_AT_A_TIME = 1 << 13


class Runs(NamedTuple):
    """A list of int32 rows for each word: word w has `rows[offsets[w]:offsets[w + 1]]`."""

    rows: Any
    offsets: Any


NO_RUNS = Runs(np.zeros(0, np.int32), np.zeros(0, np.int64))


def _codes(words: Sequence[str]) -> np.ndarray:
    points = np.array([word[:LONGEST_SPELLING] for word in words], f"U{WIDTH - 1}")
    codes = points.view(np.uint32).reshape(len(words), -1).astype(np.int64) + FIRST_CHARACTER
    past_end = np.arange(WIDTH - 1) - np.minimum(list(map(len, words)), LONGEST_SPELLING)[:, None]
    codes = np.where(past_end < 0, codes, np.where(past_end == 0, WORD_END, 0))
    return np.pad(codes, [(0, 0), (1, 0)], constant_values=WORD_START)


@dataclasses.dataclass(frozen=True)
class Ngrams:
    """Which n-grams a word has, and how many buckets they are hashed into."""

    min_n: int
    max_n: int
    buckets: int

    @classmethod
    def of(cls, options: ModelOptions) -> "Ngrams | None":
        """Return a model's, if it has subwords."""
        return cls(options.min_n, options.max_n, options.buckets) if options.buckets else None

    def hashes(self, codes: Any, han: Any) -> Iterator[tuple[Any, Any]]:
        """Yield, for each length, every position's bucket and whether an n-gram starts there.

        This uses only operators, so that the SavedModel runs the same code on tensors.

        Args:
            codes: int64 [N, WIDTH].
            han: bool [N, 1], whether the word holds a Han character.
        """
        value, not_empty = codes * 0, codes[:, 1:2] >= FIRST_CHARACTER
        for n in range(1, max(self.max_n, _LONGEST_HAN) + 1):
            last = codes[:, n - 1 :]
            value = (value[:, : WIDTH + 1 - n] + last) * _MULTIPLIER % _PRIME
            wanted = (han & (n <= _LONGEST_HAN)) | (~han & (self.min_n <= n <= self.max_n))
            present = last >= (FIRST_CHARACTER if n == 1 else WORD_START)
            yield value % self.buckets, wanted & present & not_empty

    def runs(self, words: Sequence[str]) -> Runs:
        """Return each word's buckets."""
        rows, lengths = [NO_RUNS.rows], [np.zeros(1, np.int64)]
        for start in range(0, len(words), _WORDS_AT_A_TIME):
            some = words[start : start + _WORDS_AT_A_TIME]
            han = np.array([[holds(HAN, word)] for word in some])
            buckets, wanted = map(np.hstack, zip(*self.hashes(_codes(some), han), strict=True))
            rows.append(buckets[wanted].astype(np.int32))
            lengths.append(wanted.sum(axis=1))
        return Runs(np.concatenate(rows), np.concatenate(lengths).cumsum())

    def input_rows(self, words: Sequence[str]) -> Runs:
        """Return each word's rows in a table that has the words' own rows, then the buckets."""
        (buckets, offsets), ids = self.runs(words), np.arange(len(words) + 1)
        return Runs(np.insert(buckets + len(words), offsets[:-1], ids[:-1]), offsets + ids)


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
