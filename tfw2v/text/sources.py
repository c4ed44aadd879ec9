"""From the names that a user gives to chunks of text."""

import os
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfw2v.errors import InputError
from tfw2v.files import PathLike, naming_damage, reading
from tfw2v.options import ReadingOptions
from tfw2v.text.decoding import decode


def find_files(names: PathLike | Iterable[PathLike]) -> list[Path]:
    """List the files to read, and refuse a missing one before any is read."""
    paths = []
    for name in [names] if isinstance(names, str | os.PathLike) else names:
        if not isinstance(name, str | os.PathLike):
            raise InputError(
                f"expected file names, got a {type(name).__name__}; "
                "for lists of tokens use Corpus.from_sentences"
            )
        os.stat(name)
        paths.append(Path(name))
    return paths


def read_files(paths: Iterable[Path], options: ReadingOptions) -> Iterator[str]:
    """Yield the files' text in chunks that may end anywhere. Each file ends its last line."""
    for path in paths:
        if path.suffix.lower() == ".zip":
            with naming_damage(path), zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    with archive.open(member) as stream:
                        yield from decode(stream, path / member.filename, options.encoding)
                    yield "\n"
        else:
            with reading(path) as stream:
                yield from decode(stream, path, options.encoding)
            yield "\n"
