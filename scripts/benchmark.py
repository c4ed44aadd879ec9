"""Measure tfw2v beside its peers. docs/performance.md has the figures.

python scripts/benchmark.py [BENCHMARK] ARGUMENT...     # --help after a name says more

training      speed, memory and quality of training; the default
cases         the same on odd inputs and settings
kernel        the fused kernel alone, by threads; it needs only NumPy and numba
contention    a simulation of the cache lines that many threads fight over
time_shares   where a fit's time goes
text          reading text
items         recommendations, and reading event logs
vectors       queries and vector files
serving       a load test of `tfw2v serve`
chart         draw the README's chart from the figures
"""

import runpy
import sys

NAMES = (
    "training",
    "cases",
    "kernel",
    "contention",
    "time_shares",
    "text",
    "items",
    "vectors",
    "serving",
    "chart",
)

if sys.argv[1:] in ([], ["-h"], ["--help"]):
    sys.exit(print(__doc__))
name = sys.argv.pop(1) if sys.argv[1] in NAMES else "training"
runpy.run_module(f"benchmarks.{name}", run_name="__main__")
