"""Runs the compiled kernel on lock-free threads."""

import ctypes
import functools
import mmap
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from tfw2v.engines.fused.kernel import Tables, train_blocks
from tfw2v.engines.fused.scratch import Scratch, make_scratch
from tfw2v.engines.rule import Rule
from tfw2v.sampling.blocks import Blocks

_MADV_COLLAPSE = 25
_BLOCKS_PER_THREAD = 512  # at least; on a tiny corpus, threads cost quality and save no time


def _use_huge_pages(table: np.ndarray) -> None:
    """Ask Linux for huge pages, since random rows miss the TLB on small ones. It may decline."""
    if sys.platform == "linux":
        skip = -table.ctypes.data % mmap.PAGESIZE
        start, size = ctypes.c_void_p(table.ctypes.data + skip), max(table.nbytes - skip, 0)
        ctypes.CDLL(None).madvise(start, ctypes.c_size_t(size), _MADV_COLLAPSE)


class KernelThreads:
    """Trains a batch's blocks one by one, each thread on runs of its own."""

    def __init__(self, rule: Rule, threads: int) -> None:
        # Looking each row up would miss the cache, so the kernel gets no list if none is frozen.
        self._rule = rule if rule.frozen.any() else rule._replace(frozen=np.zeros(0, bool))
        self._threads = threads
        self._helpers = ThreadPoolExecutor(threads, "tfw2v")
        self._scratch: dict[tuple[int, ...], list[Scratch]] = {}
        self._advised: set[int] = set()

    def train(self, tables: Tables, blocks: Blocks, rates: np.ndarray) -> np.ndarray:
        """Change the tables in place, at a rate for each block; return the [loss, pairs]."""
        for table in tables.inputs, tables.outputs:
            if table.ctypes.data not in self._advised:
                self._advised.add(table.ctypes.data)
                _use_huge_pages(table)
        claimed = np.zeros(1, np.intp)
        work = functools.partial(train_blocks, blocks, tables, self._rule, rates, claimed)
        own, *others = self._scratch_for(blocks, tables.inputs.shape[1])
        helping = [self._helpers.submit(work, scratch) for scratch in others]
        try:
            totals = [work(own)]
        finally:
            wait(helping)  # the caller may free the tables
        return np.sum(totals + [future.result() for future in helping], axis=0).astype(np.float32)

    def _scratch_for(self, blocks: Blocks, dim: int) -> list[Scratch]:
        threads = min(self._threads, max(len(blocks.words) // _BLOCKS_PER_THREAD, 1))
        kept = self._scratch.setdefault(tuple(field.shape[1] for field in blocks), [])
        while len(kept) < threads:
            kept.append(make_scratch(self._rule, dim, blocks))
        for scratch in kept:
            scratch.rows[:] = scratch.singles.scores[:] = 0  # a fit that diverged may have left NaN
            scratch.work.shrinks[:] = 0
        return kept[:threads]
