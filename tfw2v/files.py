"""Opening files that may be compressed, and writing files so that a crash loses nothing."""

import bz2
import contextlib
import fcntl
import gzip
import lzma
import os
import re
import secrets
import shlex
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from tfw2v.errors import InputError

PathLike = str | os.PathLike[str]

_COMPRESSED: dict[str, Callable[[IO[bytes], str], Any]] = {
    ".gz": lambda stream, mode: gzip.GzipFile("", mode, 6, stream, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_COPY_COMMANDS = {
    "gs": "gcloud storage cp --recursive",
    "s3": "aws s3 cp --recursive",
    "hdfs": "hdfs dfs -put",
}


def format_suffix(name: PathLike) -> str:
    """Return the suffix that tells a file's format: ".csv" for "Reviews.CSV.gz"."""
    path = Path(os.fspath(name).lower())
    return (path.with_suffix("") if path.suffix in _COMPRESSED else path).suffix


def through_compression(stream: IO[bytes], name: PathLike, mode: str) -> IO[bytes]:
    """Wrap a stream in the compression that `name` ends in, if any."""
    suffix = Path(name).suffix.lower()
    return _COMPRESSED[suffix](stream, mode) if suffix in _COMPRESSED else stream


@contextlib.contextmanager
def naming_damage(name: PathLike) -> Iterator[None]:
    """Say which file it was when a decompressor gives up."""
    try:
        yield
    except (EOFError, OSError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None):
            raise
        raise InputError(f"{name} is cut off or damaged: {error}") from error


@contextlib.contextmanager
def reading(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file's bytes, decompressed."""
    with open(path, "rb") as raw, naming_damage(path), through_compression(raw, path, "rb") as file:
        yield file


def require_local(path: PathLike) -> None:
    """Refuse a URL, which would become a local folder such as "gs:", with no error."""
    if url := re.match("([A-Za-z][A-Za-z0-9+.-]+):/+(.*)", os.fspath(path)):  # Path keeps one slash
        scheme, target = url[1].lower(), f"{url[1]}://{url[2]}"
        copy = (
            f": {_COPY_COMMANDS[scheme]} LOCAL {shlex.quote(target)}"
            if scheme in _COPY_COMMANDS
            else ""
        )
        raise InputError(
            f"cannot write {target}, as it is a URL; write to a local path, then copy it{copy}"
        )


def require_writable(folder: PathLike) -> None:
    """Refuse a folder in which files could not be made, whether or not it exists yet."""
    require_local(folder)
    path = Path(folder).absolute()
    try:
        tempfile.TemporaryFile(dir=next(filter(os.path.lexists, (path, *path.parents)))).close()
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from error


def sync(path: PathLike) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def locked(folder: Path, mode: int) -> Iterator[None]:
    """Keep one save from deleting the files of another, or those that a reader is opening."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a name to write to, which replaces `path` only if the block succeeds."""
    require_local(path)
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it exists, and is not a plain file")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".draft-{secrets.token_hex(4)}-{target.name}")
    try:
        draft.touch()
        if target.exists():
            draft.chmod(target.stat().st_mode)
        yield draft
        sync(draft)
        draft.replace(target)
        sync(target.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def writing(path: PathLike) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all, compressed if its name says so."""
    with (
        replacing(path) as draft,
        draft.open("wb") as raw,
        through_compression(raw, path, "wb") as file,
    ):
        yield file
