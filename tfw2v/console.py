"""Lines of status and progress bars. They go to standard error, in a terminal or a notebook."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

from tfw2v.text.display import visible


def say(message: str) -> None:
    """Print a line of status, above any bar."""
    tqdm.write(visible(message), sys.stderr)
    sys.stderr.flush()


def progress_bar(**settings: Any) -> "tqdm[Any]":
    """Return a bar. It is disabled where it could not be redrawn, as in a log file."""
    can_redraw = sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
    return tqdm(file=sys.stderr, disable=not can_redraw, mininterval=0.25, **settings)


class ShowLog(logging.Handler):
    """Prints what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        """Print one record."""
        say(record.getMessage())


class _ShowInfo(ShowLog):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            super().emit(record)
        else:  # wherever the program's own logging sends warnings
            logging.root.handle(record)


@contextlib.contextmanager
def showing_log() -> Iterator[None]:
    """Print the library's status lines, unless the program has set up its logger itself."""
    log = logging.getLogger("tfw2v")
    if log.level or log.handlers or not log.propagate or log.isEnabledFor(logging.INFO):
        yield
        return
    log.handlers, log.propagate = [_ShowInfo()], False
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.handlers, log.propagate = [], True
        log.setLevel(logging.NOTSET)
