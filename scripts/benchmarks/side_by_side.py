"""What the benchmarks share: timing a job beside its peer, and measuring a process."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

import psutil

# Where these are set they hold BLAS to older instructions, which would slow the peers.
_SLOWING = "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"
HEADER = "| | tfw2v, s | peer, s | ratio |\n|---|---|---|---|"
_BUDGET = 8  # seconds after which a job is not repeated


def _median_seconds(job: Callable[[], Any], repeats: int) -> float:
    times: list[float] = []
    while len(times) < repeats and sum(times) < _BUDGET:
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def compare(name: str, ours: Callable[[], Any], peer: Callable[[], Any], repeats: int = 3) -> None:
    """Print a row of the table."""
    our_time, peer_time = _median_seconds(ours, repeats), _median_seconds(peer, repeats)
    print(f"| {name} | {our_time:.3g} | {peer_time:.3g} | {peer_time / our_time:.1f} |", flush=True)


def measure(
    command: list[Any], cores: Sequence[int] = (), **variables: str
) -> tuple[float, float, str]:
    """Run a command; return its seconds, its peak MB without mapped files, and its output."""
    environment = {k: v for k, v in os.environ.items() if k not in _SLOWING} | variables
    with tempfile.TemporaryFile("w+") as log:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, env=environment)
        if cores:
            process.cpu_affinity(cores)
        while process.poll() is None:
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.05)
        seconds = time.perf_counter() - began
        log.seek(0)
        if process.returncode:
            sys.exit(log.read())
        return seconds, peak / 1e6, log.read()
