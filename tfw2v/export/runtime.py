"""Running an exported version as TF Serving does: in a session, by the signatures' tensor names."""

import importlib
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfw2v.errors import InputError
from tfw2v.export.warmup import read_warmup
from tfw2v.machine import usable_cores

# A session is how TF Serving runs a model, so its loader is not out of date for us.
tf.get_logger().addFilter(
    lambda record: "saved_model.loader_impl) is deprecated" not in record.getMessage()
)


def version_folders(base: Path) -> dict[int, Path]:
    """Return what a server would take for versions, by number."""
    return {int(path.name): path for path in base.iterdir() if re.fullmatch("[0-9]+", path.name)}


def _register_text_ops(folder: Path) -> None:
    """An export of tfw2v 0.1.0 holds ops of tensorflow-text."""
    graph = (folder / "saved_model.pb").read_bytes()
    if b"CaseFoldUTF8" in graph or b"RegexSplitWithOffsets" in graph:
        try:
            importlib.import_module("tensorflow_text")
        except ImportError:
            raise InputError("it needs tensorflow-text; install that, or export again") from None


class ClosedError(Exception):
    """A version was closed before it had answered."""


class LoadedVersion:
    """A SavedModel that has loaded and answered its warm-up requests. Threads may share it.

    Attributes:
        signatures: Each signature's `SignatureDef`.
    """

    def __init__(self, folder: Path) -> None:
        # Each request runs on its caller's thread, so that it waits in no queue behind another.
        config = tf.compat.v1.ConfigProto(device_count={"GPU": 0}, inter_op_parallelism_threads=-1)
        # Each signature is optimized anyway. This further round would let only one start at a time.
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        self._is_closed = False
        _register_text_ops(folder)
        meta_graph = tf.compat.v1.saved_model.load(self._session, ["serve"], str(folder))
        self.signatures: dict[str, Any] = dict(meta_graph.signature_def)
        with ThreadPoolExecutor(usable_cores()) as pool:  # a first request takes half a second
            for answer in [pool.submit(self.run, *request) for request in read_warmup(folder)]:
                answer.result()

    def run(self, signature: str, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Return a signature's outputs."""
        tensors = self.signatures[signature]
        feeds = {tensors.inputs[name].name: value for name, value in inputs.items()}
        try:
            return self._session.run({key: out.name for key, out in tensors.outputs.items()}, feeds)
        except (tf.errors.OpError, RuntimeError):
            if self._is_closed:
                raise ClosedError from None
            raise

    def close(self) -> None:
        """Break off the requests that are running, and refuse any more."""
        self._is_closed = True
        self._session.close()
