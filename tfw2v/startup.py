"""Loading TensorFlow without its start-up messages."""

import contextlib
import gc
import importlib.util
import os
import sys
from collections.abc import Iterator

from tfw2v.errors import InputError


@contextlib.contextmanager
def silencing_tensorflow() -> Iterator[None]:
    """Hide what is written to standard error's descriptor, unless TF_CPP_MIN_LOG_LEVEL is 0.

    Some of TensorFlow's messages come before it reads that setting, and ignore Python's streams.
    """
    with contextlib.ExitStack() as restore:
        if os.environ.get("TF_CPP_MIN_LOG_LEVEL") != "0" and sys.__stderr__:
            sys.__stderr__.flush()
            terminal = os.dup(2)
            restore.callback(os.close, terminal)
            restore.callback(os.dup2, terminal, 2)
            os.dup2(restore.enter_context(open(os.devnull, "wb")).fileno(), 2)
        yield


def import_tensorflow() -> None:
    """Import it quietly."""
    if sys.modules.get("tensorflow"):
        return
    if not importlib.util.find_spec("tensorflow"):
        raise InputError("this needs TensorFlow: pip install -r requirements/tensorflow.txt")
    with silencing_tensorflow(), contextlib.ExitStack() as restore:
        if gc.isenabled():  # it would walk TensorFlow's many objects again and again, and free none
            gc.disable()
            restore.callback(gc.enable)
        import tensorflow  # noqa: F401
