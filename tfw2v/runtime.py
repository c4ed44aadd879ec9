"""What must be seen to before TensorFlow does any work for us."""

import contextlib
import os

import tensorflow as tf

from tfw2v.errors import InputError
from tfw2v.startup import silencing_tensorflow

_first_process: int | None = None


def prepare_tensorflow() -> None:
    """Refuse a forked child, and keep TensorFlow from reserving whole GPUs."""
    global _first_process
    if _first_process is None:
        _first_process = os.getpid()
        with silencing_tensorflow():  # where there is no GPU, it reports that as an error
            tf.config.list_physical_devices()
    if _first_process != os.getpid():  # it has none of TensorFlow's threads, and would wait on them
        raise InputError(
            "TensorFlow cannot run in a forked child of a process that has used it; "
            'start the child with multiprocessing.get_context("spawn")'
        )
    if "TF_FORCE_GPU_ALLOW_GROWTH" in os.environ:
        return
    for gpu in tf.config.list_physical_devices("GPU"):
        # TensorFlow refuses once it has started, or if the program has split the GPU.
        with contextlib.suppress(RuntimeError, ValueError):
            if tf.config.get_logical_device_configuration(gpu) is None:
                tf.config.experimental.set_memory_growth(gpu, True)
