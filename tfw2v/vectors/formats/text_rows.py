"""The rows of a vector file in text: a word, which may be or hold white space, and its numbers."""

import io
import itertools
from collections.abc import Iterator
from typing import IO

import numpy as np

LONGEST_LINE = 1 << 24
_NUMBERS_AT_A_TIME = 1 << 17

Rows = tuple[list[bytes], np.ndarray]


class FormatError(Exception):
    """Its message continues the file's name."""


def is_number(text: bytes) -> bool:
    """Tell whether a field reads as a number."""
    try:
        float(text)
    except ValueError:
        return False
    return True


def utf8_lines(file: IO[bytes], encoding: str) -> Iterator[bytes]:
    """Yield lines in UTF-8, with any bytes that do not decode left as they are.

    A carriage return ends a line only if it ends the first. Otherwise it is part of a word.
    """
    text = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
    try:
        line = text.readline(LONGEST_LINE)
        returns_end_lines = line.endswith("\r")
        while line:
            while (
                line[-1] == "\r" and not returns_end_lines and (rest := text.readline(LONGEST_LINE))
            ):
                line += rest
            yield line.encode("utf-8", "surrogateescape")
            line = text.readline(LONGEST_LINE)
    except UnicodeError:
        raise FormatError(f" is not {encoding}; name its encoding with --encoding") from None


def _odd_row(line: bytes, dim: int, number: int) -> tuple[bytes, list[float]]:
    """Read a row that the fast way could not: its word holds white space, or it is wrong."""
    fields = line.split()
    if not b"".join(fields[1:][-dim:]).isascii() or b"\0" in line:
        raise FormatError(
            f", line {number:,}: expected {dim} numbers; if it is binary, use --binary"
        )
    # A word may hold a space, but if its last part is a number the row is too long.
    is_short = len(fields) < dim + (not line[:1].isspace())
    if is_short or (len(fields) > dim + 1 and is_number(fields[-dim - 1])):
        raise FormatError(f", line {number:,}: expected {dim} numbers, found {len(fields) - 1}")
    for field in itertools.filterfalse(is_number, fields[-dim:]):
        raise FormatError(
            f", line {number:,}: expected {dim} numbers, and {field!r:.30} is not one"
        )
    head = line[: len(line) - len(line.split(None, len(fields) - dim)[-1])]
    return head.rstrip(head[-1:]) or head[:-1], list(map(float, fields[-dim:]))


def _parse_lines(numbered: list[tuple[int, bytes]], dim: int) -> Rows:
    words, _, rests = zip(*(line.partition(b" ") for _, line in numbered), strict=True)
    try:
        if all(words) and all(map(bytes.strip, rests)) and b"\t" not in b"".join(words):
            table = np.loadtxt(rests, np.float32, comments=None, ndmin=2)
            if table.shape == (len(words), dim):
                return list(words), table
    except ValueError:
        pass
    rows = [_odd_row(line, dim, number) for number, line in numbered]
    with np.errstate(over="ignore"):
        return [word for word, _ in rows], np.array([row for _, row in rows], np.float32)


def _filled(lines: Iterator[bytes], dim: int, first_number: int) -> Iterator[tuple[int, bytes]]:
    """Skip blank lines, except where the line break is itself the next row's word."""
    blank = b""
    for number, line in enumerate(lines, first_number):
        if line.isspace():
            blank = line
            continue
        yield (
            number,
            blank + line if blank and len(line.split()) == dim and line[:1] == b" " else line,
        )
        blank = b""


def text_rows(lines: Iterator[bytes], dim: int, number: int, limit: int | None) -> Iterator[Rows]:
    """Yield some words and their vectors at a time, from lines whose first has this number."""
    filled = itertools.islice(_filled(lines, dim, number), limit)
    while batch := list(itertools.islice(filled, _NUMBERS_AT_A_TIME // dim + 1)):
        yield _parse_lines(batch, dim)
