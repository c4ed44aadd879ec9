"""Timing one job in tfw2v and in a peer, for the benchmarks of text and of vectors."""

import statistics
import time
from collections.abc import Callable
from typing import Any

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
