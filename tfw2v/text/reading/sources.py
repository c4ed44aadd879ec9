"""From the names that a user gives to chunks of text."""

import errno
import glob
import itertools
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from tfw2v.archives import PathLike, format_suffix, is_hidden, members
from tfw2v.errors import InputError
from tfw2v.folders import CORPUS, MODEL
from tfw2v.options import ReadingOptions
from tfw2v.text.reading.cells import Cell
from tfw2v.text.reading.database import is_parquet, parquet_cells
from tfw2v.text.reading.decoding import decode, lines
from tfw2v.text.reading.tables import TABLE_SUFFIXES, opens_as_json, read_baskets, read_column
from tfw2v.text.reading.text8 import fetch_text8

STANDARD_INPUT = "-"


def _within(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif not (MODEL.holds(path) or CORPUS.holds(path) or any(path.glob("events.out.tfevents.*"))):
        for child in sorted(path.iterdir()):
            if not is_hidden(child.name):
                yield from _within(child)


def find_files(names: PathLike | Iterable[PathLike]) -> list[Path]:
    """List the files that names, folders and patterns mean. Refuse a missing one at once."""
    paths = []
    for name in [names] if isinstance(names, str | os.PathLike) else names:
        if not isinstance(name, str | os.PathLike):
            raise InputError(
                f"expected file names, got a {type(name).__name__}; "
                "for lists of tokens use Corpus.from_sentences"
            )
        name = os.path.expanduser(name)
        if name == "text8" and not os.path.exists(name):
            name = str(fetch_text8())
        literal = name == STANDARD_INPUT or os.path.exists(name)
        matches = [name] if literal else sorted(glob.glob(name, recursive=True))
        if not matches:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name[:200])
        found = dict.fromkeys(path for match in matches for path in _within(Path(match)))
        if CORPUS.holds(name):
            raise InputError(f"{name} is a saved corpus; train on it alone")
        if not found:
            raise InputError(f"{name} holds no text files")
        paths += list(found)
    return paths


def streams(paths: Iterable[Path]) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the name and the bytes of each file, or of each file in an archive."""
    for path in paths:
        if str(path) == STANDARD_INPUT:
            with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
                yield "standard input", stream
        else:
            yield from members(path)


def read_chunks(paths: Iterable[Path], options: ReadingOptions, custom: bool) -> Iterator[str]:
    """Yield the files' text in chunks that may end anywhere. Each file ends its last line.

    With `custom`, a user's function cuts the lines, and may well be there to parse JSON.
    """
    for path in paths:
        if is_parquet(path):
            next(parquet_cells(path, None))  # which asks for a column
        for name, stream in streams([path]):
            chunks = decode(stream, name, options.encoding)
            start = next(chunks, "")
            chunks = itertools.chain([start], chunks)
            if format_suffix(name) in TABLE_SUFFIXES or (opens_as_json(start) and not custom):
                next(read_column(lines(chunks), name, options), None)  # as does this
            yield from chunks
            yield "\n"


def read_cells(paths: Iterable[Path], options: ReadingOptions) -> Iterator[Cell]:
    """Yield the cells of `options.column`."""
    for path in paths:
        if is_parquet(path):
            yield from parquet_cells(path, options.column)
            continue
        for name, stream in streams([path]):
            yield from read_column(lines(decode(stream, name, options.encoding)), name, options)


def read_rows(
    paths: Iterable[Path], options: ReadingOptions, separator: str
) -> Iterator[list[str]]:
    """Yield each line's items, where a separator of one character works as it does in CSV."""
    for name, stream in streams(paths):
        yield from read_baskets(
            lines(decode(stream, name, options.encoding)), name, separator, options
        )
