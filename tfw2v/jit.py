"""numba, set up once for every compiled loop. Nothing in them allocates or holds the GIL.

Every use of what numba keeps private is here, and tests/test_jit.py checks each.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils as cgutils  # the only way to emit loops and calls in an intrinsic
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.dispatcher import Dispatcher as Dispatcher
from numba.core.registry import cpu_target
from numba.extending import register_jitable

LINE = 16
"""32-bit numbers in a cache line."""

# Without allocation there is nothing to count references to, and counting is slow across threads.
NO_REFERENCE_COUNTS = {"_nrt": False}
# No fastmath: NaN must reach the loss. The wrapper for C callers would only take time to compile.
_OPTIONS = {**NO_REFERENCE_COUNTS, "error_model": "numpy", "no_cfunc_wrapper": True}


class _LinkOnlyLibrary(JITCodeLibrary):
    """Code that is never run where it stands, but only linked into its callers."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(Compiler):
    """Leaves a helper's machine code to the loop that uses it.

    numba would optimize and compile each helper with all that it calls, at every level of nesting.
    """

    def compile_extra(self, function: Callable[..., Any]) -> CompileResult:
        context = self.state.targetctx
        self.state.library = _LinkOnlyLibrary(context.codegen(), function.__name__)
        self.state.flags.no_compile = True
        result = super().compile_extra(function)
        handle = [function].copy  # numba files code under a built-in function of its own
        context.insert_user_function(handle, result.fndesc, [result.library])
        return result._replace(entry_point=handle)


# For helpers. Unlike njit, these do not compile a function again for each literal argument.
HELPER_OPTIONS = {**_OPTIONS, "pipeline_class": _HelperCompiler}
compiled = register_jitable(**HELPER_OPTIONS)
inlined = register_jitable(**HELPER_OPTIONS, forceinline=True)


def entry_point(function: Callable[..., Any]) -> Dispatcher:
    """Make a loop that Python can call. It is compiled on first use, and kept on disk."""
    loop = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no writable folder: compile in each process
        loop.enable_caching()
    return loop


def target_cpu() -> tuple[str, str]:
    """Return the name and the features of the CPU that numba compiles for, which may be set."""
    return cpu_target.target_context.codegen().magic_tuple()[1:]


def aligned(size: int, dtype: type) -> np.ndarray:
    """Return an uninitialized array of 32-bit numbers that starts on a cache line."""
    memory: np.ndarray = np.empty(size + LINE, dtype)
    start = -memory.ctypes.data // 4 % LINE
    return memory[start : start + size]
