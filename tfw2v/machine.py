"""The cores, memory and GPUs that this process may use, container limits included."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

from tfw2v.errors import InputError

_CGROUPS, _OWN_GROUPS, _DEVICES = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup"), Path("/dev")


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's control group and of all above it, as each may limit it.

    A container sees its own group as the root, so some of these may not exist.
    """
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for _, controllers, name in (line.split(":", 2) for line in lines):
        if not controllers or controller in controllers.split(","):  # cgroup v2 names none
            group = Path(name.lstrip("/"))
            yield from (_CGROUPS / controllers / part for part in (group, *group.parents))


def _limit(*files: Path) -> list[int]:
    """Return the numbers in some files of a group, or none if they set no limit."""
    try:
        numbers = [int(number) for file in files for number in file.read_text().split()]
    except (OSError, ValueError):  # v2 writes "max"
        return []
    return numbers if min(numbers, default=0) > 0 else []  # v1 writes -1


def usable_cores() -> int:
    """Count the cores that CPU affinity and quotas allow."""
    cores = os.process_cpu_count()
    quotas = (
        _limit(group / "cpu.max") or _limit(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us")
        for group in _groups("cpu")
    )
    return min([cores or 1, *(math.ceil(time / period) for time, period in filter(None, quotas))])


def usable_memory() -> int:
    """Return the bytes that the machine has, or that its control groups allow."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for group in _groups("memory"):
        limits += _limit(group / "memory.max") or _limit(group / "memory.limit_in_bytes")
    return min(limits)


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
    if size > (limit := usable_memory()):
        raise InputError(
            f"{purpose} would need {size / 1e9:,.1f} GB of memory, "
            f"and this machine allows {limit / 1e9:,.1f} GB; {remedy}"
        )
