"""The cores, memory and GPUs that this process may use, container limits included."""

import math
import os
from pathlib import Path

from tfw2v.errors import InputError

_CGROUP, _DEVICES = Path("/sys/fs/cgroup"), Path("/dev")


def _cgroup_limit(name: str) -> list[int]:
    """Return the numbers in a cgroup v2 limit file, or none if it sets no limit."""
    try:
        return [int(number) for number in (_CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []


def usable_cores() -> int:
    """Count the cores that CPU affinity and quota allow."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota = _cgroup_limit("cpu.max")
    return min(cores or 1, math.ceil(quota[0] / quota[1])) if quota else cores or 1


def has_nvidia_gpu() -> bool:
    """Tell whether the driver shows a GPU that the user has not hidden."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and any(_DEVICES.glob("nvidia[0-9]*"))


def tensorflow_pools(threads: int) -> dict[str, str]:
    """Return the environment that sizes TensorFlow's pools best for the graph engine on a CPU.

    Its ops are small, so running two at once beats splitting each one further.
    """
    return {
        "TF_NUM_INTRAOP_THREADS": str(max(threads // 2, 1)),
        "TF_NUM_INTEROP_THREADS": str(min(threads, 2)),
    }


def require_memory(size: int, purpose: str, remedy: str) -> None:
    """Refuse a need of `size` bytes that cannot be met, before the system kills us for it."""
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limit = min([installed, *_cgroup_limit("memory.max")])
    if size > limit:
        raise InputError(
            f"{purpose} would need {size / 1e9:,.1f} GB of memory, "
            f"and this machine allows {limit / 1e9:,.1f} GB; {remedy}"
        )
