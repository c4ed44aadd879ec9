"""Cutting text at ASCII white space, without making a Python string of every piece."""

from typing import NamedTuple

import numpy as np

from tfw2v.jit import entry_point, inlined

_SPACE, _NEWLINE = 32, 10
_MOST_PIECES, _MOST_BYTES = 1 << 20, 1 << 26

# The words tokenizer would drop these from a piece's ends, so fewer pieces are distinct.
_OUTER_MARKS = np.isin(np.arange(256), list(b"\"'()[],.:;!?"))
_NO_MARKS = np.zeros(256, bool)
# It would lower these too. What "I" becomes depends on the rest of its word.
_CAPITALS = b"ABCDEFGHJKLMNOPQRSTUVWXYZ"
_LOWER_CASE = bytes.maketrans(_CAPITALS, _CAPITALS.lower())


@inlined
def _slot(seen: np.ndarray, start: int, end: int, table: np.ndarray) -> int:
    """Find the row of the piece `seen[start:end]`, or the empty row where it goes."""
    digest = np.uint64(0)
    for place in range(start, end):
        digest = (digest ^ np.uint64(seen[place])) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.intp(digest >> np.uint64(32)) & (len(table) - 1)
    while table[slot, 0]:
        other, same = table[slot, 0], 0
        while seen[other + same] == seen[start + same]:
            if start + same == end:
                return int(slot)
            same += 1
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@entry_point
def _scan(
    data: np.ndarray,
    trimmed: np.ndarray,
    table: np.ndarray,
    seen: np.ndarray,
    used: int,
    distinct: int,
    found: np.ndarray,
) -> tuple[int, int]:
    """Fill `found` with the pieces' numbers; return how much of it and of `seen` is in use."""
    count, end = 0, used
    for byte in data:
        if byte > _SPACE or not (byte == _SPACE or 9 <= byte <= 13):
            seen[end] = byte
            end += end > used or not trimmed[byte]
            continue
        while trimmed[seen[end - 1]]:
            end -= 1
        if end > used:
            seen[end] = _SPACE
            slot = _slot(seen, used, end, table)
            if not table[slot, 0]:
                table[slot, 0], table[slot, 1] = used, distinct
                used, distinct = end + 1, distinct + 1
            found[count] = table[slot, 1]
            count, end = count + 1, used
        if byte == _NEWLINE:
            found[count] = 0
            count += 1
    return count, used


class Pieces(NamedTuple):
    """A text's pieces, by number. A line break is 0."""

    numbers: np.ndarray
    new: list[str]  # the pieces that were not seen before
    first_new: int  # the number of the first of them; lower than before if the table was emptied


class PieceTable:
    """Numbers distinct pieces in order of first sight. When it is full, it starts again.

    Args:
        most_in_a_text: The most distinct pieces that one text can hold.
        trim: Lower ASCII letters, and take ASCII punctuation from the pieces' ends.
    """

    def __init__(self, most_in_a_text: int, *, trim: bool) -> None:
        self._rows = 2 ** (_MOST_PIECES + most_in_a_text).bit_length()
        self._trimmed = _OUTER_MARKS if trim else _NO_MARKS
        self._lowered = _LOWER_CASE if trim else None
        self._empty()

    def _empty(self) -> None:
        self._table = np.zeros((self._rows, 2), np.int32)  # start in `_seen`, number
        self._seen = np.full(1, _SPACE, np.uint8)  # each distinct piece, then a space
        self._used = self._count = 1

    def __call__(self, text: str) -> Pieces:
        """Number a text's pieces."""
        if self._count > _MOST_PIECES or self._used > _MOST_BYTES:
            self._empty()
        data = np.frombuffer((text + " ").encode().translate(self._lowered), np.uint8)
        before, found = self._used, np.empty(len(data), np.int32)
        if len(self._seen) <= before + len(data):
            self._seen = np.pad(self._seen, (0, before + len(data)))
        count, self._used = _scan(
            data, self._trimmed, self._table, self._seen, before, self._count, found
        )
        new = str(self._seen[before : self._used].data, "utf-8").split(" ")[:-1]
        self._count += len(new)
        return Pieces(found[:count], new, self._count - len(new))
