"""numba, set up once for every compiled loop. Nothing in them allocates or holds the GIL."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

LINE = 16
"""32-bit numbers in a cache line."""

# Without allocation there is nothing to count references to. No fastmath: NaN must reach the loss.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# For helpers. Unlike njit, these do not compile a function again for each literal argument.
compiled = register_jitable(**_OPTIONS)
inlined = register_jitable(**_OPTIONS, forceinline=True)


def entry_point(function: Callable[..., Any]) -> Any:
    """Make a loop that Python can call. It is compiled on first use, and kept on disk."""
    loop = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no writable folder: compile in each process
        loop.enable_caching()
    return loop


def aligned(size: int, dtype: Any) -> np.ndarray:
    """Return an uninitialized array of 32-bit numbers that starts on a cache line."""
    memory = np.empty(size + LINE, dtype)
    start = -memory.ctypes.data // 4 % LINE
    return memory[start : start + size]
