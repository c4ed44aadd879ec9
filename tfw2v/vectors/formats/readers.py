"""Reading word2vec text and binary files, GloVe and fastText `.vec`.

Memory grows with what a file holds, never with what its header claims.
"""

import codecs
import io
import itertools
from collections.abc import Iterator
from typing import IO

import numpy as np

from tfw2v.errors import InputError
from tfw2v.files import PathLike, reading

_CHUNK = 1 << 22  # of text
_BINARY_CHUNK = 1 << 19  # which stays in the cache
_LONGEST_WORD = 1 << 16
_LONGEST_LINE = 1 << 24

Rows = tuple[list[bytes], np.ndarray]
_OTHER_KINDS = ". UTF-16 needs --encoding; from gensim, write one with save_word2vec_format"


class _FormatError(Exception):
    """Its message continues the file's name."""


def _header(line: bytes) -> tuple[int, int] | None:
    fields = line.split()
    if len(fields) == 2 and all(field.isdigit() and len(field) < 19 for field in fields):
        return int(fields[0]), int(fields[1])
    return None


def _binary_rows(file: IO[bytes], dim: int) -> Iterator[Rows]:
    size, data, done = 4 * dim, b"", 0
    while chunk := file.read(max(_BINARY_CHUNK, size)):
        data += chunk
        first_row = [] if done else data.partition(b"\n")[0].split()[1:]
        if len(first_row) == dim > 1 and all(map(_is_number, first_row)):
            raise _FormatError(" is text, whatever its name; use --no-binary")
        words, numbers, start, last = [], [], 0, len(data) - size
        view = memoryview(data)
        while 0 <= (space := data.find(b" ", start)) < last:
            words.append(data[start:space].lstrip(b"\n"))
            start = space + 1 + size
            numbers.append(view[space + 1 : start])
        done, data = done + len(words), data[start:]
        yield words, np.frombuffer(b"".join(numbers), "<f4").reshape(-1, dim)
        if len(data) > size + _LONGEST_WORD:
            break
    if data.strip():
        raise _FormatError(f", vector {done + 1:,}: it is cut off, or does not hold {dim} numbers")


def _is_number(text: bytes) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _odd_row(line: bytes, dim: int, number: int) -> tuple[bytes, list[float]]:
    """Read a row that the fast way could not: its word holds spaces, or it is wrong."""
    word, *fields = line.rsplit(None, dim)
    if not b"".join(fields).isascii() or b"\0" in line:
        raise _FormatError(
            f", line {number:,}: expected {dim} numbers; if it is binary, use --binary"
        )
    # A word may hold a space, but if its last part is a number the row is too long.
    if len(fields) < dim or any(map(_is_number, word.split()[1:][-1:])):
        found = len(line.split()) - 1
        raise _FormatError(f", line {number:,}: expected {dim} numbers, found {found}")
    for field in itertools.filterfalse(_is_number, fields):
        raise _FormatError(
            f", line {number:,}: expected {dim} numbers, and {field!r:.30} is not one"
        )
    return word, list(map(float, fields))


def _parse_lines(lines: list[bytes], dim: int, first_number: int) -> Rows:
    cut = [line.partition(b" ") for line in lines if not line.isspace()]
    try:
        if cut and all(rest.strip() for _, _, rest in cut):
            table = np.loadtxt([rest for _, _, rest in cut], np.float32, comments=None, ndmin=2)
            if table.shape == (len(cut), dim) and not any(b"\t" in word for word, _, _ in cut):
                return [word for word, _, _ in cut], table
    except ValueError:
        pass
    numbered = enumerate(lines, first_number)
    rows = [_odd_row(line, dim, number) for number, line in numbered if not line.isspace()]
    with np.errstate(over="ignore"):
        table = np.array([row for _, row in rows], np.float32).reshape(-1, dim)
    return [word for word, _ in rows], table


def _text_rows(lines: Iterator[bytes], dim: int, number: int, limit: int | None) -> Iterator[Rows]:
    step = _CHUNK // 32 // dim + 1
    while batch := list(itertools.islice(lines, step if limit is None else min(step, limit))):
        words, table = _parse_lines(batch, dim, number)
        yield words, table
        number += len(batch)
        limit = None if limit is None else limit - len(words)


def _utf8_lines(file: IO[bytes], encoding: str) -> Iterator[bytes]:
    """Yield lines in UTF-8, with any bytes that do not decode left as they are."""
    text = io.TextIOWrapper(file, encoding, "surrogateescape")
    try:
        while line := text.readline(_LONGEST_LINE):
            yield line.encode("utf-8", "surrogateescape")
    except UnicodeError:
        raise _FormatError(f" is not {encoding}; name its encoding with --encoding") from None


def _rows(
    file: IO[bytes], binary: bool, encoding: str, limit: int | None
) -> tuple[int | None, Iterator[Rows]]:
    """Return the number of rows that the header claims, if there is one, and the rows."""
    lines = (
        iter(lambda: file.readline(_LONGEST_LINE), b"") if binary else _utf8_lines(file, encoding)
    )
    number, first = next(((n, line) for n, line in enumerate(lines, 1) if line.strip()), (1, b""))
    first = first.removeprefix(codecs.BOM_UTF8)
    if header := _header(first):
        count, dim = header
    else:
        count, dim = None, len(list(itertools.takewhile(_is_number, first.split()[:0:-1])))
        lines, number = itertools.chain([first], lines), number - 1
    if not 0 < dim < _LONGEST_LINE // 4 or (binary and not header):
        raise _FormatError(
            " is not a vector file: it starts with neither a header nor a vector"
            + (_OTHER_KINDS if b"\0" in first else "")
        )
    return count, _binary_rows(file, dim) if binary else _text_rows(lines, dim, number + 1, limit)


def _decode(word: bytes, encoding: str, row: int) -> str:
    try:
        # The C tool cuts long words at a byte, so a long word may end in half a character.
        return codecs.getincrementaldecoder(encoding)().decode(word, final=len(word) < 48)
    except UnicodeError:
        raise _FormatError(
            f", vector {row:,}: the word {word!r:.40} is not {encoding}; "
            "name the file's encoding with --encoding"
        ) from None


def _decode_all(words: list[bytes], encoding: str, done: int) -> list[str]:
    try:
        return [word.decode(encoding) for word in words]
    except UnicodeError:
        return [_decode(word, encoding, row) for row, word in enumerate(words, done + 1)]


def read_vectors(
    path: PathLike, binary: bool, encoding: str, limit: int | None
) -> tuple[list[str], np.ndarray]:
    """Return a file's words and float32 [V, D] vectors, up to `limit` of them."""
    words: list[str] = []
    numbers = bytearray()  # grows in place, where a list of chunks would need a second copy
    try:
        with reading(path) as file:
            claimed, chunks = _rows(file, binary, encoding, limit)
            for names, table in chunks:
                table = table[: None if limit is None else limit - len(words)]
                if not (finite := np.isfinite(table).all(axis=1)).all():
                    row = len(words) + int(finite.argmin()) + 1
                    raise _FormatError(f", vector {row:,}: it holds NaN or infinity")
                words += _decode_all(
                    names[: len(table)], encoding if binary else "utf-8", len(words)
                )
                numbers += table.data
                if len(words) == limit or (claimed is not None and len(words) > claimed):
                    break
        if claimed is not None and len(words) != min(claimed, limit or claimed):
            found = f"ends after {len(words):,}" if len(words) < claimed else "holds more"
            raise _FormatError(
                f", line 1: the header promises {claimed:,} vectors; the file {found}"
            )
        if not words:
            raise _FormatError(" holds no vectors")
    except _FormatError as error:
        raise InputError(f"{path}{error}") from None
    return words, np.frombuffer(numbers, "<f4").reshape(len(words), -1)


def is_word2vec_file(path: PathLike, binary: bool) -> bool:
    """Tell whether a file starts as word2vec's formats do: a header, then rows that fit it."""
    try:
        read_vectors(path, binary, "latin-1", limit=10)
    except InputError:
        return False
    with reading(path) as file:
        return _header(file.readline(100)) is not None
