"""The fused kernel as a TensorFlow step, in the memory of the Keras weights."""

import ctypes
import functools
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tfw2v.engines.fused import warm_up
from tfw2v.engines.fused.kernel import Tables
from tfw2v.engines.fused.threads import KernelThreads
from tfw2v.engines.rule import Rule, Trainable
from tfw2v.sampling.blocks import Blocks


def _own_buffer(variable: tf.Variable) -> np.ndarray:
    """Return a read-only view of a buffer that the variable shares with nothing else."""
    # A sparse read gives the variable a private buffer if any tensor shares it, so a snapshot
    # that a callback took stays as it was. It also makes reads copy, which we turn off again.
    variable.sparse_read([0])
    tf.raw_ops.DisableCopyOnRead(resource=variable.handle)
    return np.from_dlpack(variable.value())


def _writable(view: np.ndarray) -> np.ndarray:
    """Return the same memory, which is valid only as long as `view` lives."""
    memory = (ctypes.c_float * view.size).from_address(view.ctypes.data)
    return np.ctypeslib.as_array(memory).reshape(view.shape)


class FusedEngine:
    """An `Engine` for two variables on the CPU."""

    def __init__(self, tables: Sequence[tf.Variable], rule: Rule, threads: int) -> None:
        self._tables, self._threads = tables, KernelThreads(rule, threads)
        warm_up.wait()

    def step(
        self, blocks: Blocks, rate: tf.Tensor, decay: tf.Tensor, learn: Trainable
    ) -> tf.Tensor:
        """Train on a batch and return its [loss, pairs]."""
        run = functools.partial(self._run, learn)
        return tf.ensure_shape(tf.numpy_function(run, [rate * decay, *blocks], tf.float32), [2])

    def _run(self, learn: Trainable, rates: np.ndarray, *fields: np.ndarray) -> np.ndarray:
        inputs, outputs = map(_own_buffer, self._tables)
        tables = Tables(_writable(inputs), _writable(outputs), *learn)
        return self._threads.train(tables, Blocks(*fields), rates)
