"""Writing files so that a crash, or a second process, loses nothing."""

import contextlib
import errno
import fcntl
import os
import re
import secrets
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from tfw2v.archives import PathLike as PathLike
from tfw2v.archives import compressing
from tfw2v.errors import InputError

_COPY_COMMANDS = {
    "gs": "gcloud storage cp --recursive",
    "s3": "aws s3 cp --recursive",
    "hdfs": "hdfs dfs -put",
}


def require_local(path: PathLike) -> None:
    """Refuse a URL, which would become a local folder such as "gs:", with no error."""
    if url := re.match("([A-Za-z][A-Za-z0-9+.-]+):/+(.*)", os.fspath(path)):  # Path keeps one slash
        scheme, target = url[1].lower(), f"{url[1]}://{url[2]}"
        copy = (
            f" with `{_COPY_COMMANDS[scheme]} LOCAL {shlex.quote(target)}`"
            if scheme in _COPY_COMMANDS
            else ""
        )
        raise InputError(
            f"cannot write {target}, as it is a URL; write to a local path, then copy it{copy}"
        )


def nearest_existing(path: Path) -> Path:
    """Return the path, or else the closest folder above it that exists."""
    return next(filter(os.path.lexists, (path.absolute(), *path.absolute().parents)))


@contextlib.contextmanager
def naming_tmpdir() -> Iterator[None]:
    """Say where the disk is that a nameless temporary file has filled."""
    try:
        yield
    except OSError as error:
        if error.filename or error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        remedy = f"{error.strerror}; set TMPDIR to a folder with room for temporary files"
        raise OSError(error.errno, remedy, tempfile.gettempdir()) from error


def require_writable(folder: PathLike) -> None:
    """Refuse a folder in which files could not be made, whether or not it exists yet."""
    require_local(folder)
    try:
        tempfile.TemporaryFile(dir=nearest_existing(Path(folder))).close()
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


def _try_lock(file: IO[bytes]) -> bool | None:
    """Take a lock that ends with the process. None means that the file system has no locks."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return False if isinstance(error, BlockingIOError) else None
    return True


@contextlib.contextmanager
def claiming(output: PathLike) -> Iterator[None]:
    """Be the only run that works towards an output, or refuse at once."""
    target = Path(output).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = target.with_name(f".{target.name}.lock")
    while True:
        with lock.open("ab") as file:
            if _try_lock(file) is False:
                raise InputError(
                    f"another run is writing {output}; wait for it, or pick another path"
                )
            if os.fstat(file.fileno()).st_nlink:  # or the last holder has just removed this one
                try:
                    yield
                finally:
                    lock.unlink(missing_ok=True)
                return


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(".draft-" + "[0-9a-f]" * 8 + "-*"):
        with contextlib.suppress(OSError), draft.open("r+b") as file:
            if _try_lock(file):
                draft.unlink()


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
        _remove_abandoned_drafts(target.parent)
        with draft.open("wb") as claim:
            _try_lock(claim)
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
        compressing(raw, path) as file,
    ):
        yield file
