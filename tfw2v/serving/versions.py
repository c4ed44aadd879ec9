"""Keeping the highest version that loads in service."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tfw2v.errors import InputError
from tfw2v.export.runtime import LoadedVersion, version_folders
from tfw2v.export.savedmodel import require_base

_log = logging.getLogger(__name__)

_POLL_SECONDS = 1


class Failure(NamedTuple):
    """Why a version did not load, and the state of its files then."""

    message: str
    files: set[tuple[Path, int]]


class Versions:
    """The versions under a base folder.

    Attributes:
        current: The number in service and its model. A request keeps the one it started with.
        failures: The higher versions that did not load. Each is tried again when its files change.
    """

    def __init__(self, base: Path) -> None:
        require_base(base)
        self._base = base
        self.failures: dict[int, Failure] = {}
        first = self._load_highest(None)
        if first is None:
            what = "that loads" if self.failures else "yet; `tfw2v export --savedmodel` writes one"
            raise InputError(f"{base} holds no version {what}")
        self.current = first

    def _load_highest(self, in_service: int | None) -> tuple[int, LoadedVersion] | None:
        folders = version_folders(self._base)
        self.failures = {n: failure for n, failure in self.failures.items() if n in folders}
        for number, folder in sorted(folders.items(), reverse=True):
            if number == in_service:
                break
            files = {(path, path.stat().st_ctime_ns) for path in folder.rglob("*")}
            if number in self.failures and self.failures[number].files == files:
                continue
            try:
                model = LoadedVersion(folder)
            except Exception as error:  # a damaged file can raise nearly anything
                message = str(error).strip().partition("\n")[0][:300]
                self.failures = self.failures | {number: Failure(message, files)}
                _log.warning("Version %d does not load: %s", number, message)
            else:
                self.failures = {n: failure for n, failure in self.failures.items() if n > number}
                _log.info("Loaded version %d", number)
                return number, model
        return None

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Look for another version every second, on a thread."""
        stop = threading.Event()

        def watch() -> None:
            while not stop.wait(_POLL_SECONDS):
                with contextlib.suppress(OSError):  # files may come and go as we look
                    self.current = self._load_highest(self.current[0]) or self.current

        thread = threading.Thread(target=watch)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
