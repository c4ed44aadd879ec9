"""The rows of a word2vec binary file: a word, a space, its floats, and perhaps a line break.

Nothing marks a space that belongs to a word, and gensim writes such words. But floats that are read
from the wrong place show it: their exponents are all over the range.
"""

import re
from collections.abc import Iterator
from typing import IO

import numpy as np

from tfw2v.vectors.formats.text_rows import FormatError, Rows, is_number

_CHUNK = 1 << 19  # which stays in the cache
_LONGEST_WORD, _LONGEST_WITH_SPACES = 1 << 16, 400
_CHECKED_BYTES, _ROWS_TO_TRY = 128, 4
# The last byte of a float that is zero, or whose size is from 1e-12 to 1e6.
_USUAL_EXPONENTS = bytes(sign + top for sign in (0, 0x80) for top in (0, *range(0x2C, 0x4A)))
_NOT_TEXT = re.compile(b"[\0-\x08\x0e-\x1f]")


def _looks_right(data: bytes, space: int, size: int) -> bool:
    exponents = data[space + 4 : space + 1 + min(size, _CHECKED_BYTES) : 4]
    return not exponents.translate(None, _USUAL_EXPONENTS)


def _end_of_odd_word(data: bytes, start: int, size: int, ending: bytes) -> int:
    """Return the space after which the floats look right, or else the first. -1 if none fits."""
    reach = data[start : start + _LONGEST_WITH_SPACES]
    spaces = [start + space.start() for space in re.finditer(b" ", reach)] or [
        data.find(b" ", start)
    ]
    spaces.sort(key=lambda space: space == start)  # an empty word is the least likely
    whole = [space for space in spaces if 0 <= space < len(data) - size]
    fitting = [s for s in whole if data[s + 1 + size : s + 1 + size + len(ending)] in (ending, b"")]
    # A longer word must be text, and must not take in the line break that ends a row.
    right = (
        s
        for s in fitting
        if _looks_right(data, s, size)
        and not _NOT_TEXT.search(data, start, s)
        and not (ending and ending in data[spaces[0] : s])
    )
    return next(right, fitting[0] if fitting and fitting[0] == spaces[0] else -1)


def _ending(data: bytes, dim: int) -> bytes:
    """Return what follows each row. One line break proves nothing, as it may be a word."""
    first_row = data.partition(b"\n")[0].split()[1:]
    if len(first_row) == dim > 1 and all(map(is_number, first_row)):
        raise FormatError(" is text, whatever its name; use --no-binary")
    start = 0
    for _ in range(_ROWS_TO_TRY):
        if start < len(data.rstrip()):
            if (space := _end_of_odd_word(data, start, 4 * dim, b"\n")) <= start:
                return b""
            start = space + 2 + 4 * dim
    return b"\n"


def _cut(data: bytes, stop: int, dim: int, ending: bytes, *, carefully: bool) -> tuple[Rows, int]:
    """Return the rows that start before `stop`, and where they end. Few words need the care."""
    words, numbers, start, size, view = [], [], 0, 4 * dim, memoryview(data)
    last, step = len(data) - size, 1 + size + len(ending)
    while start < stop:
        space = data.find(b" ", start)
        if carefully and not (
            start < space
            and _looks_right(data, space, size)
            and data.startswith(ending, space + 1 + size)
        ):
            space = _end_of_odd_word(data, start, size, ending)
        if not 0 <= space < last:
            break
        words.append(data[start:space])
        numbers.append(view[space + 1 : space + step])
        start = space + step
    joined = b"".join(numbers).ljust(
        len(words) * (step - 1), ending or b" "
    )  # the last may lack it
    rows = np.frombuffer(joined, np.uint8).reshape(-1, step - 1)
    unusual = rows[:, 3 : min(size, _CHECKED_BYTES) : 4].tobytes().translate(None, _USUAL_EXPONENTS)
    if not carefully and (unusual or not all(words) or rows[:, size:].tobytes().strip(b"\n")):
        return _cut(data, stop, dim, ending, carefully=True)
    return (words, np.ascontiguousarray(rows[:, :size]).view("<f4")), start


def binary_rows(file: IO[bytes], dim: int) -> Iterator[Rows]:
    """Yield some words and their vectors at a time."""
    done, margin = 0, 4 * dim + _LONGEST_WORD
    data = file.read(_CHUNK + _ROWS_TO_TRY * margin)
    ending = _ending(data, dim)
    while data and not data.isspace():
        more = file.read(max(_CHUNK, margin))
        stop = len(data) - margin if more else len(data.rstrip())
        (words, table), end = _cut(data, stop, dim, ending, carefully=False)
        _require_text(words, done)
        yield words, table
        done += len(words)
        if end < stop:
            raise FormatError(
                f", vector {done + 1:,}: it is cut off, or does not hold {dim} numbers"
            )
        data = data[end:] + more


def _require_text(words: list[bytes], done: int) -> None:
    if b"\0" in b"".join(words):
        row = done + next(number for number, word in enumerate(words, 1) if b"\0" in word)
        raise FormatError(
            f", vector {row:,}: its word is not text; the file is damaged, its header is wrong, "
            "or the word before holds a space, which this format cannot mark"
        )
