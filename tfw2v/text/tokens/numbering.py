"""Numbering tokens in order of first sight."""

import itertools
import numbers
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np

from tfw2v.errors import InputError

SENTENCE_END = 0
"""The number that ends a sentence."""

_BATCH = 1 << 18


class Numbering:
    """Gives each distinct key the next number. The key `end` has `SENTENCE_END`."""

    def __init__(self, end: Any = None) -> None:
        self._numbers: dict[Any, int] = defaultdict(
            itertools.count(SENTENCE_END + 1).__next__, {end: SENTENCE_END}
        )

    def __call__(self, keys: Sequence[Any]) -> np.ndarray:
        """Return the keys' numbers as int32."""
        return np.fromiter(map(self._numbers.__getitem__, keys), np.int32, len(keys))

    def find(self, keys: Iterable[Any]) -> list[int]:
        """Return the numbers of those keys that have one."""
        return [number for number in map(self._numbers.get, keys) if number is not None]

    def keys_from(self, first: int) -> list[Any]:
        """Return the keys numbered `first` and above, in time proportional to their number."""
        return list(itertools.islice(reversed(self._numbers), len(self) - first))[::-1]

    def spell_sentences(self, numbers: np.ndarray) -> list[list[Any]]:
        """Turn numbers back into a list of keys for each sentence."""
        keys = np.array(self.keys_from(SENTENCE_END), object)[numbers].tolist()
        ends = np.flatnonzero(numbers == SENTENCE_END).tolist()
        return [keys[start + 1 : end] for start, end in zip([-1, *ends], ends, strict=False)]

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(self._numbers, SENTENCE_END + 1, None)

    def __len__(self) -> int:
        return len(self._numbers)


_END_MARK = object()


def is_whole_number(token: Any) -> bool:
    """Tell an id that is an integer, or that pandas has made a float of and left all its digits."""
    if isinstance(token, float):
        return token.is_integer() and abs(token) < 2**53
    return isinstance(token, numbers.Integral) and not isinstance(token, bool)


def _spelling(token: Any) -> str:
    if isinstance(token, str):
        return str(token)
    if is_whole_number(token):
        return str(int(token))
    raise InputError(f"a token must be a string or an integer; got {token!r:.60}")


def _token_batches(sentences: Iterable[Iterable[Any]]) -> Iterator[list[Any]]:
    batch: list[Any] = []
    for sentence in sentences:
        if type(sentence) is not list:
            if isinstance(sentence, str | bytes | Mapping) or not isinstance(sentence, Iterable):
                raise InputError(
                    "each sentence must be a list of tokens, such as ['a', 'cat']; "
                    f"got {sentence!r:.60}"
                )
            if hasattr(sentence, "__array__"):
                sentence = np.asarray(sentence).tolist()
            elif isinstance(sentence, Set):  # its own order changes from run to run
                sentence = sorted(sentence, key=str)
        batch += sentence
        batch.append(_END_MARK)
        if len(batch) >= _BATCH:
            yield batch
            batch = []
    yield batch


def number_sentences(
    sentences: Iterable[Iterable[Any]], tokens: Numbering, respell: Callable[[str], str] = str
) -> Iterator[Any]:
    """Yield int32 arrays of token numbers for lists of tokens. A blank string is no token."""
    seen, number_of_seen = Numbering(_END_MARK), np.array([SENTENCE_END], np.int32)
    for batch in _token_batches(sentences):
        known = len(seen)
        try:
            found = seen(batch)
        except TypeError as error:
            raise InputError(f"a token must be a string or an integer; got an {error}") from None
        spellings = [respell(_spelling(token)) for token in seen.keys_from(known)]
        blank = [not spelling.strip() for spelling in spellings]
        new = np.where(blank, -1, tokens(spellings)).astype(np.int32)
        number_of_seen = np.concatenate([number_of_seen, new])
        numbered = number_of_seen[found]
        yield numbered[numbered >= 0]
