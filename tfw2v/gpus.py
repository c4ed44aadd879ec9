"""Keeping TensorFlow from reserving whole GPUs, which it does at first use."""

import contextlib
import os

import tensorflow as tf


def take_memory_as_needed() -> None:
    """Let each GPU's memory grow on demand, unless the program has settled that already."""
    if "TF_FORCE_GPU_ALLOW_GROWTH" in os.environ:
        return
    for gpu in tf.config.list_physical_devices("GPU"):
        # TensorFlow refuses once it has started, or if the program has split the GPU.
        with contextlib.suppress(RuntimeError, ValueError):
            if tf.config.get_logical_device_configuration(gpu) is None:
                tf.config.experimental.set_memory_growth(gpu, True)
