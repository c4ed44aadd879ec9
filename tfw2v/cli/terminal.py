"""What the commands print. Results go to standard output, and all else to standard error."""

import contextlib
import gc
import importlib.util
import json
import logging
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.cells import cell_len

from tfw2v.errors import InputError
from tfw2v.machine import tensorflow_pools, usable_cores
from tfw2v.text.display import visible


def say(message: str) -> None:
    """Print a line of status."""
    print(visible(message), file=sys.stderr, flush=True)


class ShowLog(logging.Handler):
    """Prints what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        """Print one record."""
        say(record.getMessage())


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
    """Import TensorFlow without its start-up messages, unless the user asked for them.

    Without `gpus` it sees none, and so takes none of their memory.
    """
    if not importlib.util.find_spec("tensorflow"):
        raise InputError("this needs TensorFlow: pip install -r requirements/tensorflow.txt")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if not gpus:
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    for name, size in tensorflow_pools(threads or usable_cores()).items():
        os.environ.setdefault(name, size)
    if "TF_CPP_MIN_LOG_LEVEL" in os.environ:
        return
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    # Some messages come before TensorFlow reads that setting, straight to the descriptor.
    with contextlib.ExitStack() as restore, open(os.devnull, "wb") as nowhere:
        terminal = os.dup(2)
        restore.callback(os.close, terminal)
        restore.callback(os.dup2, terminal, 2)
        os.dup2(nowhere.fileno(), 2)
        # The collector would walk TensorFlow's many objects again and again, and free none.
        gc.disable()
        restore.callback(gc.enable)
        restore.callback(gc.freeze)
        import tensorflow as tf

        tf.get_logger().setLevel("ERROR")
