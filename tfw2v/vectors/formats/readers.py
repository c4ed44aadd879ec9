"""Reading word2vec text and binary files, GloVe and fastText `.vec`.

Memory grows with what a file holds, never with what its header claims.
"""

import codecs
import itertools
from collections.abc import Iterator
from typing import IO

import numpy as np

from tfw2v.archives import reading
from tfw2v.errors import InputError
from tfw2v.files import PathLike
from tfw2v.vectors.formats.binary_rows import binary_rows
from tfw2v.vectors.formats.text_rows import (
    LONGEST_LINE,
    FormatError,
    Rows,
    is_number,
    text_rows,
    utf8_lines,
)

_CUT_AT = 48  # bytes; the C tool cuts words at 50 or 100


class UndecodableWordError(InputError):
    """A vector file is not in the encoding that it was read in."""


def _header(line: bytes) -> tuple[int, int] | None:
    fields = line.split()
    if len(fields) == 2 and all(field.isdigit() and len(field) < 19 for field in fields):
        return int(fields[0]), int(fields[1])
    return None


def _rows(
    file: IO[bytes], binary: bool, encoding: str, limit: int | None
) -> tuple[int | None, Iterator[Rows]]:
    """Return the number of rows that the header claims, if there is one, and the rows."""
    lines = iter(lambda: file.readline(LONGEST_LINE), b"") if binary else utf8_lines(file, encoding)
    number, first = next(((n, line) for n, line in enumerate(lines, 1) if line.strip()), (1, b""))
    first = first.removeprefix(codecs.BOM_UTF8)
    if header := _header(first):
        count, dim = header
    else:
        count, dim = None, len(list(itertools.takewhile(is_number, first.split()[:0:-1])))
        lines, number = itertools.chain([first], lines), number - 1
    if not 0 < dim < LONGEST_LINE // 4 or (binary and not header):
        raise FormatError(
            " is not a vector file: it starts with neither a header nor a vector"
            + (". If it is UTF-16, say so with --encoding" if b"\0" in first else "")
        )
    return count, binary_rows(file, dim) if binary else text_rows(lines, dim, number + 1, limit)


def _decode(word: bytes, encoding: str, row: int) -> str:
    """Decode a word that may have been cut at a byte. "café" in cp1252 only looks like one."""
    try:
        whole = codecs.getincrementaldecoder(encoding)().decode(word)
        return whole if len(word) >= _CUT_AT or not whole.isascii() else word.decode(encoding)
    except UnicodeError:
        raise UndecodableWordError(
            f"vector {row:,}: the word {word!r:.40} is not {encoding}; "
            "name the file's encoding with --encoding"
        ) from None


def decode_words(words: list[bytes], encoding: str, done: int = 0) -> list[str]:
    """Decode the words that follow `done` others."""
    try:
        return [word.decode(encoding) for word in words]
    except UnicodeError:
        return [_decode(word, encoding, row) for row, word in enumerate(words, done + 1)]


def _require_words(words: list[str], table: np.ndarray) -> None:
    """Refuse a file without a header that is only a table of numbers."""
    names = [word.encode() for word in words[:1000]]
    are_ids = all(name.lstrip(b"-").isdigit() for name in names)
    is_whole = bool((table[:1000] % 1 == 0).all())
    if all(map(is_number, names)) and (is_whole or not are_ids):
        raise FormatError(
            " is a table of numbers, with no words; in Python, pass both to tfw2v.WordVectors"
        )
    if table.shape[1] == 1:
        raise FormatError(" has one number for each word, and no header, so it holds no vectors")


def read_vectors(
    file: IO[bytes], name: str, binary: bool, encoding: str, limit: int | None
) -> tuple[list[str], np.ndarray]:
    """Return a file's words and float32 [V, D] vectors, up to `limit` of them."""
    words: list[str] = []
    numbers = bytearray()  # grows in place, where a list of chunks would need a second copy
    try:
        claimed, chunks = _rows(file, binary, encoding, limit)
        for names, table in chunks:
            table = table[: None if limit is None else limit - len(words)]
            if not (finite := np.isfinite(table).all(axis=1)).all():
                row = len(words) + int(finite.argmin()) + 1
                raise FormatError(f", vector {row:,}: it holds NaN or infinity")
            words += decode_words(names[: len(table)], encoding if binary else "utf-8", len(words))
            numbers += table.data
            if len(words) == limit or (claimed is not None and len(words) > claimed):
                break
        if claimed is not None and len(words) != min(claimed, limit or claimed):
            found = f"ends after {len(words):,}" if len(words) < claimed else "holds more"
            raise FormatError(
                f", line 1: the header promises {claimed:,} vectors; the file {found}"
            )
        if not words:
            raise FormatError(" holds no vectors")
        vectors = np.frombuffer(numbers, "<f4").reshape(len(words), -1)
        if claimed is None:
            _require_words(words, vectors)
    except FormatError as error:
        raise InputError(f"{name}{error}") from None
    return words, vectors


def is_word2vec_file(path: PathLike, binary: bool) -> bool:
    """Tell whether a file starts as word2vec's formats do: a header, then rows that fit it."""
    try:
        with reading(path) as (name, file):
            has_header = _header(file.peek(100).partition(b"\n")[0]) is not None
            read_vectors(file, name, binary, "latin-1", limit=10)
    except InputError:
        return False
    return has_header
