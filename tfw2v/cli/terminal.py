"""What the commands print. Results go to standard output, and all else to standard error."""

import contextlib
import gc
import json
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich.cells import cell_len

from tfw2v.console import ShowLog, say
from tfw2v.machine import tensorflow_pools, usable_cores
from tfw2v.option_names import naming_flags
from tfw2v.startup import import_tensorflow
from tfw2v.text.display import visible


@contextlib.contextmanager
def speaking_as_a_command() -> Iterator[None]:
    """Print the library's log, and let messages name flags."""
    log = logging.getLogger("tfw2v")
    log.handlers, log.propagate = [ShowLog()], False
    log.setLevel(logging.INFO)
    try:
        with naming_flags():
            yield
    finally:
        log.handlers, log.propagate = [], True
        log.setLevel(logging.NOTSET)


def complain(message: str) -> None:
    """Print an error as one line."""
    say("tfw2v: " + " ".join(message.splitlines()))


def print_json(value: Any) -> None:
    """Print a result for programs."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    # JSON escapes only some control characters, and a terminal obeys the others too.
    print("".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
    """Print columns that line up, wide characters too. `align` has "<" or ">" for each."""
    lines = [[cell and visible(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for cell, width, side in zip(line, widths, align, strict=True):
            gap = " " * (width - cell_len(cell))
            cells.append(cell + gap if side == "<" else gap + cell)
        print("  ".join(cells).rstrip())


def start_tensorflow(threads: int | None = None, *, gpus: bool = False) -> None:
    """Set TensorFlow up for a command, and import it.

    Without `gpus` it sees none, and so takes none of their memory.
    """
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if not gpus:
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    for name, size in tensorflow_pools(threads or usable_cores()).items():
        os.environ.setdefault(name, size)
    is_quiet = os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "3"
    import_tensorflow()
    gc.freeze()  # its many objects never go, and would slow every collection
    if is_quiet:
        logging.getLogger("tensorflow").setLevel(logging.ERROR)
