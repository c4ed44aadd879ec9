"""The one pass over the text: from chunks to token numbers.

Text is cut at white space first, and the tokenizer's rules, which cost far more than a lookup,
run once for each distinct piece.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from tfw2v.errors import InputError
from tfw2v.machine import usable_cores
from tfw2v.text.decoding import CHUNK, lines
from tfw2v.text.numbering import END, Numbering, number_sentences
from tfw2v.text.segmenting import HAN
from tfw2v.text.tokenizer import Tokenizer

LONGEST_PIECE = 1_000_000
_MOST_CACHED_PIECES, _MOST_CACHED_BYTES = 1 << 20, 1 << 26
_MOST_HELPERS = 8  # numbering, on one thread, cannot keep up with more

# Where a chunk may end, best first. Chinese may have no white space at all.
_LAST_SPACE = re.compile(r".*\s", re.DOTALL)
_LAST_STOP = re.compile(r".*[\s。，！？；、]", re.DOTALL)
_LAST_HAN = re.compile(f".*[{HAN}]", re.DOTALL)


def _require_short(piece: str) -> None:
    if len(piece) > LONGEST_PIECE:
        raise InputError(
            f"the text runs for over {LONGEST_PIECE:,} characters unbroken, from {piece[:20]!r}"
        )


class _PieceCache:
    """Knows the token numbers of the pieces that it has seen."""

    def __init__(self, tokenizer: Tokenizer, tokens: Numbering) -> None:
        self._tokenizer, self._tokens = tokenizer, tokens
        self._forget()

    def _forget(self) -> None:
        from tfw2v.text.pieces import PieceTable  # imports numba

        simplify = self._tokenizer.folds and not self._tokenizer.user_dict  # a word may end in "!"
        self._pieces = PieceTable(_MOST_CACHED_PIECES + LONGEST_PIECE + CHUNK, simplify=simplify)
        self._numbers = np.array([END], np.int32)
        self._starts = np.array([0, 1])

    def _learn(self, new: list[str]) -> None:
        _require_short(max(new, key=len))
        tokens, lengths = self._tokenizer.split_pieces(new)
        ends = self._starts[-1] + np.cumsum(lengths)
        self._numbers = np.concatenate([self._numbers, self._tokens(tokens)])
        self._starts = np.concatenate([self._starts, ends])

    def __call__(self, text: str) -> np.ndarray:
        """Return the token numbers of prepared text."""
        if self._pieces.count > _MOST_CACHED_PIECES or self._pieces.size > _MOST_CACHED_BYTES:
            self._forget()
        found, new = self._pieces.number(text)
        if new:
            self._learn(new)
        starts = self._starts.take(found)
        lengths = self._starts[1:].take(found) - starts
        if (lengths == 1).all():
            return self._numbers.take(starts)
        shifts = np.repeat(starts + lengths - np.cumsum(lengths), lengths)
        return self._numbers.take(shifts + np.arange(len(shifts)))


def _whole_pieces(chunks: Iterable[str], stops: list[re.Pattern[str]]) -> Iterator[str]:
    """Move each chunk's end back to where no word is cut."""
    unfinished = ""
    for chunk in chunks:
        text = unfinished + chunk
        ends = (match.end() if (match := stop.match(text)) else 0 for stop in stops)
        end = next((end for end in ends if len(text) - end <= LONGEST_PIECE), 0)
        unfinished = text[end:]
        _require_short(unfinished)
        yield text[:end]
    yield unfinished


def _map_ahead(function: Callable[[str], Any], chunks: Iterable[str]) -> Iterator[Any]:
    """Map on threads, in order, holding only a few chunks at a time."""
    helpers = min(usable_cores(), _MOST_HELPERS)
    with ThreadPoolExecutor(helpers) as pool:
        waiting: deque[Future[Any]] = deque()
        for chunk in chunks:
            waiting.append(pool.submit(function, chunk))
            if len(waiting) > helpers + 1:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def number_text(chunks: Iterable[str], tokenizer: Tokenizer, tokens: Numbering) -> Iterator[Any]:
    """Yield int32 arrays of token numbers for text whose chunks may end inside a word."""
    if not tokenizer.splits_at_spaces:
        yield from number_sentences(
            (tokenizer.split_line(line[:-1]) for line in lines(chunks)), tokens
        )
        return
    whole = _whole_pieces(chunks, [_LAST_STOP, _LAST_HAN] if tokenizer.folds else [_LAST_SPACE])
    yield from map(_PieceCache(tokenizer, tokens), _map_ahead(tokenizer.prepare, whole))
