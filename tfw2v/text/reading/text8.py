"""text8, the usual first corpus: downloaded once, verified and cached."""

import hashlib
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from tfw2v.errors import InputError
from tfw2v.files import replacing

URL = "http://mattmahoney.net/dc/text8.zip"
SIZE, MD5 = 100_000_000, "3bea1919949baf155f99411df5fada7e"

Progress = Callable[[int, int | None], None]


def _download(archive: IO[bytes], progress: Progress) -> None:
    import urllib.request  # slow to import, and seldom needed

    with urllib.request.urlopen(URL, timeout=60) as response:
        length = response.length
        while chunk := response.read(1 << 16):
            archive.write(chunk)
            if archive.tell() > SIZE * 1.01:
                raise zipfile.BadZipFile("it is larger than text8")
            progress(archive.tell(), length)


def _is_text8(path: Path) -> bool:
    with path.open("rb") as file:
        return (
            hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest() == MD5
        )


def _unpack(archive: IO[bytes], target: Path) -> None:
    with zipfile.ZipFile(archive) as contents:
        sizes = {member.filename: member.file_size for member in contents.infolist()}
        if sizes.get("text8") != SIZE:
            raise zipfile.BadZipFile(f"it does not hold a text8 of {SIZE:,} bytes")
        with contents.open("text8") as source, replacing(target) as draft:
            with draft.open("wb") as file:
                shutil.copyfileobj(source, file)
            if not _is_text8(draft):
                raise zipfile.BadZipFile("its text8 has the wrong MD5")


def fetch_text8(progress: Progress = lambda done, total: None) -> Path:
    """Return the path of text8 in the user's cache, downloading it if it is not there."""
    target = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tfw2v", "text8")
    if not (target.is_file() and _is_text8(target)):
        import http.client

        try:
            with tempfile.TemporaryFile() as archive:
                _download(archive, progress)
                _unpack(archive, target)
        except (OSError, http.client.HTTPException, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"could not get text8 from {URL}: {error}") from error
    return target
