"""Skip-gram beside gensim on odd inputs and settings, worst ratio first.

    python scripts/benchmark_cases.py CORPUS [--only TEXT...]

The inputs are cut from the end of CORPUS, which is tokenized text of about 100 MB.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from benchmark import parse_arguments, run_once
from side_by_side import measure


class Case(NamedTuple):
    """A text, the settings that differ from the benchmark's, and tfw2v's environment."""

    text: str = "10 MB"
    settings: str = ""
    variables: tuple[tuple[str, str], ...] = ()
    cold: bool = False


_AVX2 = ("NUMBA_CPU_NAME", "haswell"), ("NUMBA_CPU_FEATURES", "+avx,+avx2,+fma,+bmi,+bmi2,+lzcnt")
_SETTINGS = "dim=16", "dim=50", "dim=300", "window=2", "window=15", "negatives=15", "threads=1"
CASES = {
    "100 KB": Case("100 KB"),
    "10 MB": Case(),
    "1 GB, 1 epoch": Case("1 GB", "epochs=1"),
    "lines of 3 to 8 words": Case("short lines"),
    "one line": Case("one line"),
    "2 million words, 1 epoch": Case("many words", "epochs=1 min_count=1"),
    **{setting.replace("=", " "): Case(settings=setting) for setting in _SETTINGS},
    "kernel for AVX2 only": Case(variables=_AVX2),
    "no compile cache": Case(cold=True),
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
        for number, line in enumerate(whole.splitlines()):  # each line gains words of its own
            yield line + b"".join(b" w%dx%d" % (number, n) for n in range(8)) + b"\n"
    else:
        yield {"100 KB": tail[-(10**5) :], "10 MB": tail, "one line": b" ".join(tail.split())}[kind]


def run_case(case: Case, corpus: Path, peers: dict[Case, list[float]]) -> list[float]:
    """Return the M words/s of `model.fit` and of gensim, then both whole processes' seconds."""
    with tempfile.NamedTemporaryFile(suffix=".txt") as text:
        text.writelines(text_of(case.text, corpus.read_bytes()))
        text.flush()
        given = parse_arguments([text.name, "--set", "threads=2", *case.settings.split()])
        if (plain := Case(case.text, case.settings)) not in peers:
            peers[plain] = run_once(given, "gensim", 1)[0]
        ours = []
        for name in ["fused"] * bool(case.variables) + ["fused", "command"]:  # the first compiles
            with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, case.variables):
                os.environ.update({"NUMBA_CACHE_DIR": empty} if case.cold else {})
                ours.append(run_once(given, name, 1)[0])
    return [ours[-2][0], peers[plain][0], ours[-1][1], peers[plain][1]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the names of cases")
    arguments, rows, peers = parser.parse_args(), [], {}
    measure([sys.executable, "-c", "import tfw2v; tfw2v.train(iter(['a b'] * 9))"])  # compiles
    print(f"Importing TensorFlow: {measure([sys.executable, '-c', 'import tensorflow'])[0]:.1f} s")
    for name in filter(lambda name: any(part in name for part in arguments.only), CASES):
        fit, peer, seconds, peer_seconds = run_case(CASES[name], arguments.corpus, peers)
        cells = f"{fit:.2f} | {fit / peer:.1f} | {seconds:.1f} | {peer_seconds / seconds:.1f}"
        rows.append((fit / peer, f"| {name} | {cells} |"))
        print(rows[-1][1], file=sys.stderr, flush=True)
    print("| case | `fit`, M words/s | × gensim | command, s | × gensim |\n" + "|---" * 5 + "|")
    print(*(row for _, row in sorted(rows)), sep="\n")
