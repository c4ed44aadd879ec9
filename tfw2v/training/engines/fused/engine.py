"""Runs the compiled kernel, on lock-free threads, in the memory of the Keras weights."""

import contextlib
import ctypes
import functools
import mmap
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
import tensorflow as tf

from tfw2v.training.blocks import Blocks, Rule
from tfw2v.training.engines.fused.kernel import Tables, train_blocks
from tfw2v.training.engines.fused.scratch import Scratch, make_scratch

_MADV_COLLAPSE = 25
_BLOCKS_PER_THREAD = 512  # at least; on a tiny corpus, threads cost quality and save no time


@contextlib.contextmanager
def _memory_of(variable: tf.Variable) -> Iterator[np.ndarray]:
    """Yield a writable view of a variable's own buffer, in constant time. It locks nothing."""
    # A sparse read gives the variable a private buffer if any tensor shares it, so a snapshot
    # that a callback took stays as it was. It also makes reads copy, which we turn off again.
    variable.sparse_read([0])
    tf.raw_ops.DisableCopyOnRead(resource=variable.handle)
    view = np.from_dlpack(variable.value())
    writable = (ctypes.c_float * view.size).from_address(view.ctypes.data)
    yield np.ctypeslib.as_array(writable).reshape(view.shape)


def _use_huge_pages(table: np.ndarray) -> None:
    """Ask Linux for huge pages, since random rows miss the TLB on small ones. It may decline."""
    if sys.platform == "linux":
        skip = -table.ctypes.data % mmap.PAGESIZE
        start, size = ctypes.c_void_p(table.ctypes.data + skip), max(table.nbytes - skip, 0)
        ctypes.CDLL(None).madvise(start, ctypes.c_size_t(size), _MADV_COLLAPSE)


class FusedEngine:
    """Trains a batch's blocks one by one, each thread on runs of its own."""

    def __init__(self, tables: Any, rule: Rule, threads: int) -> None:
        (self._inputs, self._outputs), self._rule, self._threads = tables, rule, threads
        self._helpers = ThreadPoolExecutor(threads, "tfw2v")
        self._scratch: dict[tuple[int, ...], list[Scratch]] = {}
        self._advised: set[int] = set()

    def step(self, blocks: Blocks, rate: Any, decay: Any, learn: tuple[bool, bool]) -> tf.Tensor:
        """Train on a batch and return its [loss, pairs]."""
        run = functools.partial(self._run, learn)
        return tf.ensure_shape(tf.numpy_function(run, [rate * decay, *blocks], tf.float32), [2])

    def _run(self, learn: tuple[bool, bool], rates: np.ndarray, *fields: np.ndarray) -> np.ndarray:
        blocks, claimed = Blocks(*fields), np.zeros(1, np.intp)
        with _memory_of(self._inputs) as inputs, _memory_of(self._outputs) as outputs:
            for table in inputs, outputs:
                if table.ctypes.data not in self._advised:
                    self._advised.add(table.ctypes.data)
                    _use_huge_pages(table)
            tables = Tables(inputs, outputs, *learn)
            work = functools.partial(train_blocks, blocks, tables, self._rule, rates, claimed)
            own, *others = self._scratch_for(blocks, tables)
            helping = [self._helpers.submit(work, scratch) for scratch in others]
            try:
                totals = [work(own)]
            finally:
                wait(helping)  # the views are valid only inside this block
            totals += [future.result() for future in helping]
            return np.sum(totals, axis=0).astype(np.float32)

    def _scratch_for(self, blocks: Blocks, tables: Tables) -> list[Scratch]:
        threads = min(self._threads, max(len(blocks.words) // _BLOCKS_PER_THREAD, 1))
        hot_rows = threads == 2  # hot_rows.py says why
        kept = self._scratch.setdefault((*(field.shape[1] for field in blocks), hot_rows), [])
        while len(kept) < threads:
            kept.append(make_scratch(self._rule, tables.outputs, blocks, hot_rows))
        return kept[:threads]
