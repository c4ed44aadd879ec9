"""Memory for batches that is used again. Fresh pages would cost more than filling them does."""

import collections
import weakref

import numpy as np

from tfw2v.jit import aligned

_MOST_KEPT = 16


class Recycler:
    """Hands out arrays, and takes their memory back once nothing refers to them."""

    def __init__(self) -> None:
        self._free: collections.deque[np.ndarray] = collections.deque(maxlen=_MOST_KEPT)

    def integers(self, size: int) -> np.ndarray:
        """Return an uninitialized int32 array that starts on a cache line."""
        try:
            memory = self._free.pop()
        except IndexError:
            memory = np.empty(0, np.int32)
        if len(memory) < size:
            memory = aligned(size + size // 8, np.int32)  # the next batch may be a little larger
        # Views of this array keep it alive, as it is not itself a view of another.
        array = np.frombuffer(memory.data, np.int32, size)
        weakref.finalize(array, self._free.append, memory)
        return array
