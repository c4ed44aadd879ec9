"""Compiling the kernel in another process while this one loads TensorFlow.

Run as a program, this fills numba's cache with the kernel.
"""

import atexit
import subprocess
import sys
from pathlib import Path

import numpy as np

from tfw2v.engines.fused.kernel import SOURCES, Tables, train_blocks
from tfw2v.engines.fused.scratch import make_scratch
from tfw2v.engines.rule import Rule
from tfw2v.machine import has_nvidia_gpu, usable_cores
from tfw2v.sampling.blocks import BLOCK, Blocks

_helper: subprocess.Popen[bytes] | None = None


def _seems_cached(cache: str) -> bool:
    """Guess by the files' ages. A wrong guess costs time, no more."""
    changed = max(path.stat().st_mtime for path in SOURCES)
    return any(index.stat().st_mtime > changed for index in Path(cache).glob("kernel.*.nbi"))


def start() -> None:
    """Start the other process, if that would save time."""
    global _helper
    cache, is_python = train_blocks.stats.cache_path, Path(sys.executable).name.startswith("python")
    is_of_use = "tensorflow" not in sys.modules and usable_cores() > 1 and not has_nvidia_gpu()
    if is_of_use and is_python and cache and not _helper and not _seems_cached(cache):
        command, nowhere = (sys.executable, "-P", "-m", __name__), subprocess.DEVNULL
        _helper = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
        atexit.register(_helper.wait)
        atexit.register(_helper.kill)


def wait() -> None:
    """Wait for the other process, if there is one."""
    if _helper:
        _helper.wait()


if __name__ == "__main__":
    ids, table = np.zeros((0, BLOCK), np.int32), np.zeros((1, 1), np.float32)
    blocks, rule = Blocks(ids, ids, ids, ids), Rule(False, False, 1.0, ids, np.zeros(1, bool))
    train_blocks(
        blocks,
        Tables(table, table, True, True),
        rule,
        np.zeros(0, np.float32),
        np.zeros(1, np.intp),
        make_scratch(rule, 1, blocks),
    )
