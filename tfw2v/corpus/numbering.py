"""Number tokens in order of first sight. This is the only pass over the text."""

import itertools
import numbers
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np

from tfw2v.errors import InputError
from tfw2v.text.tokenizer import Tokenizer

END = 0
"""The number that ends a sentence."""

_END_MARK = "\0"  # decoded text never holds it
_BATCH = 1 << 18
_MOST_CACHED_PIECES = 1 << 20
LONGEST_PIECE = 1 << 24


class Numbering:
    """Gives each distinct key the next number, with `END` for the key that ends a sentence."""

    def __init__(self, end: Any = None) -> None:
        self._numbers: dict[Any, int] = defaultdict(itertools.count(END + 1).__next__, {end: END})

    def __call__(self, keys: Sequence[Any]) -> np.ndarray:
        """Return the keys' numbers as int32."""
        return np.fromiter(map(self._numbers.__getitem__, keys), np.int32, len(keys))

    def keys_from(self, first: int) -> list[Any]:
        """Return the keys numbered `first` and above, in time proportional to their number."""
        return list(itertools.islice(reversed(self._numbers), len(self) - first))[::-1]

    def __len__(self) -> int:
        return len(self._numbers)


def _spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Concatenate the ranges [start, start + length)."""
    before = np.cumsum(lengths) - lengths
    return np.repeat(starts - before, lengths) + np.arange(lengths.sum())


class _PieceCache:
    """Tokenizes each distinct piece of text once, since the rules cost more than a lookup."""

    def __init__(self, tokenizer: Tokenizer, tokens: Numbering) -> None:
        self._tokenizer, self._tokens = tokenizer, tokens
        self._forget()

    def _forget(self) -> None:
        self._pieces = Numbering(_END_MARK)
        self._numbers = np.array([END], np.int32)
        self._starts = np.array([0, 1])

    def __call__(self, pieces: list[str]) -> np.ndarray:
        if len(self._pieces) > _MOST_CACHED_PIECES:
            self._forget()
        known = len(self._pieces)
        found = self._pieces(pieces)
        if new := self._pieces.keys_from(known):
            tokens, lengths = self._tokenizer.split_pieces(new)
            self._numbers = np.concatenate([self._numbers, self._tokens(tokens)])
            self._starts = np.concatenate([self._starts, self._starts[-1] + np.cumsum(lengths)])
        starts = self._starts[found]
        lengths = self._starts[found + 1] - starts
        return self._numbers[starts if (lengths == 1).all() else _spans(starts, lengths)]


def number_text(chunks: Iterable[str], tokenizer: Tokenizer, tokens: Numbering) -> Iterator[Any]:
    """Yield int32 arrays of token numbers for text whose chunks may end inside a word."""
    cache, unfinished = _PieceCache(tokenizer, tokens), ""
    for chunk in chunks:
        text = unfinished + chunk.replace("\n", f" {_END_MARK} ")
        pieces = text.split()
        unfinished = pieces.pop() if pieces and not text[-1].isspace() else ""
        if len(unfinished) > LONGEST_PIECE:
            raise InputError(
                f"the text runs for over {LONGEST_PIECE:,} characters with no white space, "
                f"from {unfinished[:20]!r}"
            )
        yield cache(pieces)


_SENTENCE_END = object()


def _spelling(token: Any) -> str:
    if isinstance(token, str):
        return str(token)
    if isinstance(token, numbers.Integral) and not isinstance(token, bool):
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
            if isinstance(sentence, np.ndarray):
                sentence = sentence.tolist()  # noqa: PLW2901
            elif isinstance(sentence, Set):  # its own order changes from run to run
                sentence = sorted(sentence, key=str)  # noqa: PLW2901
        batch += sentence
        batch.append(_SENTENCE_END)
        if len(batch) >= _BATCH:
            yield batch
            batch = []
    yield batch


def number_sentences(sentences: Iterable[Iterable[Any]], tokens: Numbering) -> Iterator[Any]:
    """Yield int32 arrays of token numbers for lists of tokens. An empty string is no token."""
    seen, number_of_seen = Numbering(_SENTENCE_END), np.array([END], np.int32)
    for batch in _token_batches(sentences):
        known = len(seen)
        try:
            found = seen(batch)
        except TypeError as error:
            raise InputError(f"a token must be a string or an integer; got an {error}") from None
        spellings = [_spelling(token) for token in seen.keys_from(known)]
        new = np.where(list(map(bool, spellings)), tokens(spellings), -1).astype(np.int32)
        number_of_seen = np.concatenate([number_of_seen, new])
        numbered = number_of_seen[found]
        yield numbered[numbered >= 0]
