"""Opening files that may be compressed or packed, and naming the formats that we do not read."""

import bz2
import contextlib
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import IO, Any

from tfw2v.errors import InputError

PathLike = str | os.PathLike[str]

_BUFFER = 1 << 16
_TO_CSV = "save it as CSV, and name its text with --column"
# What a file starts with, what it then is, and the way out.
_FOREIGN = {
    rb"\x80[\x02-\x05].|ccopy_?reg\n|\(?[ci]gensim\.": (
        "a pickle, as gensim's own files are",
        "load it in gensim, and call save_word2vec_format on its vectors",
    ),
    rb"\xd0\xcf\x11\xe0": ("an Office file, such as a spreadsheet", _TO_CSV),
    rb"(<\?xml[^>]*>\s*)?<mediawiki\b": ("a raw Wikipedia dump", "run WikiExtractor on it first"),
    rb"PAR1\x15": ("a Parquet file", "it is read only as a table, unpacked, with --column"),
    rb"%PDF-\d": ("a PDF file", "extract its text first"),
    rb"\x93NUMPY": ("a NumPy array", "in Python, pass it to tfw2v.WordVectors with its words"),
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": ("a Zstandard, 7-Zip or RAR file", "unpack it first"),
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|PK\x03\x04": (
        "compressed, and its name does not say so",
        "end the name in .gz, .bz2, .xz or .zip",
    ),
}


class _EveryStream(io.RawIOBase):
    """Decompresses streams one after another. Python's own readers stop silently at a bad one."""

    def __init__(self, file: IO[bytes], start: Callable[[], Any]) -> None:
        self._file, self._start, self._stream = file, start, start()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            if self._stream.eof:
                given = self._stream.unused_data
                while not (given := given.lstrip(b"\0")):  # zeros may pad a stream
                    if not (given := self._file.read(_BUFFER)):
                        return 0
                self._stream = self._start()
            elif not self._stream.needs_input:
                given = b""
            elif not (given := self._file.read(_BUFFER)):
                raise EOFError("it ends in the middle of a stream")
            data = self._stream.decompress(given, len(buffer))
        buffer[: len(data)] = data
        return len(data)


class _Unseekable(io.RawIOBase):
    """A member of a streamed tar file, which itself fails if it is asked whether it can seek."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


_READERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": lambda file: _EveryStream(file, bz2.BZ2Decompressor),
    ".xz": lambda file: _EveryStream(file, lzma.LZMADecompressor),
}
_WRITERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.open(file, "wb"),  # noqa: SIM115
    ".xz": lambda file: lzma.open(file, "wb"),  # noqa: SIM115
}


def format_suffix(name: PathLike) -> str:
    """Return the suffix that tells a file's format: ".csv" for "Reviews.CSV.gz"."""
    path = Path(os.fspath(name).lower())
    return (path.with_suffix("") if path.suffix in _WRITERS else path).suffix


def compressing(file: IO[bytes], name: PathLike) -> IO[bytes]:
    """Wrap a file in the compression that `name` ends in, if any."""
    writer = _WRITERS.get(Path(name).suffix.lower())
    return writer(file) if writer else file


def _decompressed(file: IO[bytes], name: PathLike) -> io.BufferedReader:
    reader = _READERS.get(Path(name).suffix.lower())
    return io.BufferedReader(reader(file), _BUFFER) if reader else file  # type: ignore[return-value]


@contextlib.contextmanager
def naming_damage(name: PathLike) -> Iterator[None]:
    """Say which file it was when a decompressor gives up."""
    try:
        yield
    except (
        EOFError,
        OSError,
        lzma.LZMAError,
        zlib.error,
        zipfile.BadZipFile,
        tarfile.TarError,
    ) as error:
        if getattr(error, "errno", None):
            raise
        raise InputError(f"{name} is cut off or damaged: {error}") from error


def is_hidden(name: str) -> bool:
    """Tell a file or a folder that its owner did not put there."""
    return name.startswith(".") or name == "__MACOSX"


def _is_shown(member: str) -> bool:
    return not any(is_hidden(part) for part in PurePath(member).parts if part != "..")


def _zipped(path: PathLike) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(path) as archive:
        if {"[Content_Types].xml", "META-INF/manifest.xml"} & set(archive.namelist()):
            raise InputError(f"{path} is an Office file, such as a spreadsheet; {_TO_CSV}")
        for member in archive.infolist():
            name = f"{path}/{member.filename}"
            if member.flag_bits & 1:
                raise InputError(f"{name} is encrypted")
            if not member.is_dir() and _is_shown(member.filename):
                try:
                    stream = archive.open(member)
                except NotImplementedError:
                    method = zipfile.compressor_names.get(member.compress_type, "unknown")  # type: ignore[attr-defined]
                    raise InputError(
                        f"{name} is packed by the method {method}; unzip it first"
                    ) from None
                with stream:
                    yield name, stream


def _tarred(path: PathLike, file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=file, mode="r|") as archive:
        for member in archive:
            if (
                member.isfile()
                and _is_shown(member.name)
                and (stream := archive.extractfile(member))
            ):
                yield f"{path}/{member.name}", io.BufferedReader(_Unseekable(stream), _BUFFER)
        # tarfile takes a missing or spoilt header for the end, which is only zeros.
        rest, is_closed = archive.fileobj, False
        while block := rest.read(_BUFFER):
            is_closed = not block.strip(b"\0")
            if not is_closed:
                break
        if not is_closed:
            raise EOFError("it does not end as an archive does")


def members(path: PathLike) -> Iterator[tuple[str, io.BufferedReader]]:
    """Yield the name and the bytes of a file, or of each file in an archive, decompressed."""
    with open(path, "rb") as raw, naming_damage(path):
        if format_suffix(path) in (".zip", ".xlsx", ".xlsm", ".ods", ".docx"):
            found = _zipped(path)
        elif format_suffix(path) in (".tar", ".tgz"):
            found = _tarred(path, _decompressed(raw, path))
        else:
            found = iter([(os.fspath(path), raw)])
        for name, stream in found:
            yield name, _unless_foreign(_decompressed(stream, name), name)


def _unless_foreign(file: io.BufferedReader, name: str) -> io.BufferedReader:
    for start, (kind, remedy) in _FOREIGN.items():
        if re.match(start, file.peek(200), re.DOTALL):
            raise InputError(f"{name} is {kind}; {remedy}")
    return file


@contextlib.contextmanager
def reading(path: PathLike) -> Iterator[tuple[str, io.BufferedReader]]:
    """Open one file, which may be alone in an archive, but for a README or a licence."""

    def wanted() -> Iterator[tuple[str, io.BufferedReader]]:
        notes = re.compile(r"(?i).*/(readme|licen[cs]e|meta\.json)[^/]*")
        return (m for m in members(path) if m[0] == os.fspath(path) or not notes.fullmatch(m[0]))

    if format_suffix(path) in (".zip", ".tar", ".tgz"):
        names = [PurePath(name).name for name, _ in wanted()]
        if len(names) != 1:
            raise InputError(
                f"{path} holds {len(names)} files ({', '.join(names):.200}); unpack one"
            )
    for name, file in wanted():
        with naming_damage(name):
            yield name, file
