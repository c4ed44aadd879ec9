"""What must be seen to before TensorFlow does any work for us."""

import contextlib
import os

import tensorflow as tf

from tfw2v.errors import InputError

_first_process: int | None = None


def prepare_tensorflow() -> None:
    """Refuse a forked child, and keep TensorFlow from reserving whole GPUs."""
    global _first_process
    _first_process = _first_process or os.getpid()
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
