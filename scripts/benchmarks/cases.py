"""Training beside gensim on odd inputs and settings, worst ratio first.

    python scripts/benchmark.py cases CORPUS PAIRS [--only TEXT...]

The inputs are cut from the end of CORPUS, which is tokenized text of about 100 MB. PAIRS is a file
of rated word pairs. `model.fit` runs with three seeds, gensim with two (on the two largest inputs,
one), and the command with one.
"""

import argparse
import contextlib
import functools
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import tfw2v
from benchmarks.side_by_side import measure
from benchmarks.training import fill_compile_cache, parse_arguments, run_once


class Case(NamedTuple):
    """A text, the settings that differ from the benchmark's, and how tfw2v is installed."""

    text: str = "10 MB"
    settings: str = ""
    install: str = ""


_SETTINGS = [
    *("dim=16", "dim=50", "dim=300", "window=2", "window=15", "negatives=15", "threads=1"),
    *("architecture=cbow", "objective=hierarchical", "subwords=true"),
]
_INSTALLS = "AVX2 only", "float32 only", "cold cache", "read-only", "read-only, with no home"
CASES = {
    "100 KB": Case("100 KB"),
    "10 MB": Case(),
    "lines of 3 to 8 words": Case("short lines"),
    "one line": Case("one line"),
    **{setting.replace("=", " "): Case(settings=setting) for setting in _SETTINGS},
    **{install: Case(install=install) for install in _INSTALLS},
    "2 million words, 1 epoch": Case("many words", "epochs=1 min_count=1"),
    "1 GB, 1 epoch": Case("1 GB", "epochs=1"),
}


def text_of(kind: str, whole: bytes) -> Iterator[bytes]:
    """Yield the parts of one kind of input."""
    tail, random = whole[-(10**7) :], np.random.default_rng(0)
    if kind == "1 GB":
        yield from [whole] * round(10**9 / len(whole))
    elif kind == "short lines":
        words = tail.split()
        ends = np.cumsum(random.integers(3, 9, len(words) // 6)).tolist()
        yield from (b" ".join(words[a:b]) + b"\n" for a, b in zip([0, *ends], ends, strict=False))
    elif kind == "many words":
        lines = whole.splitlines()
        own = -(-(2 * 10**6 - len(set(whole.split()))) // len(lines))  # words that each line gains
        for number, line in enumerate(lines):
            yield line + b"".join(b" w%dx%d" % (number, n) for n in range(own)) + b"\n"
    else:
        yield {"100 KB": tail[-(10**5) :], "10 MB": tail, "one line": b" ".join(tail.split())}[kind]


def _read_only_copy(folder: Path) -> dict[str, str]:
    package = shutil.copytree(
        Path(tfw2v.__file__).parent, folder / "tfw2v", ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()  # a file in the folder's way stops even root
    return {"PYTHONPATH": str(folder), "PYTHONSAFEPATH": "1"}


@contextlib.contextmanager
def installed(how: str) -> Iterator[None]:
    """Give the processes that start inside the block one of _INSTALLS."""
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ) as variables:
        if how == "AVX2 only":
            variables["NUMBA_CPU_NAME"] = "haswell"
            variables["NUMBA_CPU_FEATURES"] = "+avx,+avx2,+fma,+bmi,+bmi2,+lzcnt"
        elif how == "float32 only":  # this CPU's instructions, under another maker's name
            variables["NUMBA_CPU_NAME"] = "x86-64-v4"
        elif how.startswith("read-only"):
            variables.update(_read_only_copy(Path(folder)))
            variables["XDG_CACHE_HOME"] = folder if how == "read-only" else os.devnull
        if how in _INSTALLS[:2] or how == "read-only":
            fill_compile_cache()
        yield


@functools.cache
def _text_file(kind: str) -> Path:
    path = Path(scratch, f"{kind}.txt")
    with path.open("wb") as text:
        text.writelines(text_of(kind, arguments.corpus.read_bytes()))
    return path


def _run(case: Case, name: str, seed: int) -> list[float]:
    """Return M words/s, the process's seconds, and the score."""
    settings = "--set", "threads=2", *case.settings.split()
    given = parse_arguments([str(_text_file(case.text)), "--questions", arguments.pairs, *settings])
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ) as variables:
        variables.update({"NUMBA_CACHE_DIR": empty} if case.install == "cold cache" else {})
        speed, seconds, _, _, score = run_once(given, name, seed)[0]
    return [speed, seconds, score]


_run_peer = functools.cache(_run)


def row_of(name: str, case: Case) -> tuple[float, str]:
    """Return the ratio of `model.fit` to gensim, and a row of the table."""
    peer_name = "gensim-lines" if case.text == "one line" else "gensim"
    ours, theirs = [], []
    with installed(case.install):
        for seed in 1, 2, 3:  # by turns, as a shared machine's speed drifts
            ours.append(_run(case, "fused", seed))
            if seed <= (1 if case.text in ("1 GB", "many words") else 2):
                theirs.append(_run_peer(case._replace(install=""), peer_name, seed))
        seconds = _run(case, "command", 1)[1]
    (fit, _, score), (peer, peer_seconds, peer_score) = np.mean(ours, 0), np.mean(theirs, 0)
    cells = f"{fit:.2f}", f"{fit / peer:.1f}", f"{seconds:.1f}", f"{peer_seconds / seconds:.1f}"
    return fit / peer, f"| {name} | {' | '.join(cells)} | {score:.3f} | {peer_score:.3f} |"


def compare_start_up() -> None:
    """Time a whole command on 100 KB, with no options, by turns with importing TensorFlow."""
    train = "-m", "tfw2v", "train", _text_file("100 KB"), "-o", Path(scratch, "small")
    commands = [sys.executable, *train], [sys.executable, "-c", "import tensorflow"]
    seconds = zip(*([measure(command)[0] for command in commands] for _ in range(5)), strict=True)
    ours, bare = map(statistics.median, seconds)
    print(f"`tfw2v train` on 100 KB: {ours:.1f} s; importing TensorFlow: {bare:.1f} s\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("pairs")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the names of cases")
    arguments, rows = parser.parse_args(), []
    fill_compile_cache()
    with tempfile.TemporaryDirectory() as scratch:
        compare_start_up()
        for name in filter(lambda name: any(part in name for part in arguments.only), CASES):
            rows.append(row_of(name, CASES[name]))
            print(rows[-1][1], file=sys.stderr, flush=True)
    print("| case | `fit`, M words/s | × gensim | command, s | × gensim | score | gensim's |")
    print("|---" * 7 + "|", *(row for _, row in sorted(rows)), sep="\n")
