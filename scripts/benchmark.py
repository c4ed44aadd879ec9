"""Training speed, peak memory and quality: tfw2v beside gensim and C tools, in one run.

    python scripts/benchmark.py CORPUS --questions FILE... [--binary ./pWord2Vec]

Each contender runs in a process of its own, one after another, with dim 100, window 5,
5 negatives, sample 1e-3 and min count 5. CORPUS is plain text that is already tokenized.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

# Where these are set they hold BLAS to older instructions, which would slow the peers.
ENVIRONMENT = {
    k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
}


def parse_arguments() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("--questions", nargs="*", default=[], help="analogy and word-pair files")
    parser.add_argument("--binary", action="append", default=[], help="takes the C tool's flags")
    everyone = ["gensim", "fused", "graph", "command"]
    parser.add_argument("--only", nargs="+", choices=everyone, default=everyone)
    parser.add_argument("--architecture", choices=["skipgram", "cbow"], default="skipgram")
    parser.add_argument("--objective", choices=["negative", "hierarchical"], default="negative")
    parser.add_argument("--then", help="continue on this second corpus (gensim, fused and graph)")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=1, help="runs of tfw2v to average")
    parser.add_argument("--worker", nargs=3, help=argparse.SUPPRESS)
    return parser.parse_args()


def fit_gensim(given: argparse.Namespace, output: str) -> float:
    """Train, save, and return the words/s of `train` alone."""
    import gensim

    hierarchical = given.objective == "hierarchical"
    model = gensim.models.Word2Vec(
        sg=given.architecture == "skipgram", hs=hierarchical, negative=0 if hierarchical else 5,
        workers=given.threads,
    )  # fmt: skip
    for path in filter(None, [given.corpus, given.then]):
        model.build_vocab(corpus_file=path, update=path == given.then)
        began, words = time.perf_counter(), model.corpus_total_words
        model.train(corpus_file=path, total_words=words, epochs=given.epochs)
        seconds = time.perf_counter() - began
    model.wv.save_word2vec_format(output, binary=True)
    return words * given.epochs / seconds


def our_options(given: argparse.Namespace, seed: int | str) -> dict[str, Any]:
    """Return the options that differ from tfw2v's defaults."""
    names = "architecture", "objective", "threads"
    return {name: getattr(given, name) for name in names} | {"seed": int(seed)}


def fit_ours(given: argparse.Namespace, engine: str, seed: str, output: str) -> float:
    """Train, save, and return the words/s of `model.fit` alone, tracing included."""
    import tfw2v
    from tfw2v.machine import tensorflow_pools

    os.environ.update(tensorflow_pools(given.threads) | dict(os.environ))  # as `tfw2v train` does
    model, options = None, our_options(given, seed) | {"engine": engine}
    for path in filter(None, [given.corpus, given.then]):
        corpus = tfw2v.Corpus.from_files(path, known=model and model.vocabulary)
        if model is None:
            model = tfw2v.Word2Vec(corpus.vocabulary, **options)
        else:
            model = tfw2v.extend_model(model, corpus.vocabulary, **options)
        model.compile()
        began = time.perf_counter()
        model.fit(model.dataset(corpus), epochs=given.epochs, verbose=0)
        seconds = time.perf_counter() - began
    model.vectors.save_word2vec_format(output)
    return corpus.tokens_read * given.epochs / seconds


def measure(command: list[Any]) -> tuple[float, float, str]:
    """Run a command; return its seconds, its peak MB without mapped files, and its output."""
    with tempfile.TemporaryFile("w+") as log:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, env=ENVIRONMENT)
        while process.poll() is None:
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.05)
        seconds = time.perf_counter() - began
        log.seek(0)
        if process.returncode:
            sys.exit(log.read())
        return seconds, peak / 1e6, log.read()


def commands(given: argparse.Namespace, name: str, seed: int, output: Path) -> list[Any]:
    """Return the command that trains one contender."""
    if name == "command":
        flags = [f"--{key}={value}" for key, value in our_options(given, seed).items()]
        train = [sys.executable, "-m", "tfw2v", "train", given.corpus, "-o", output]
        return [*train, f"--epochs={given.epochs}", *flags]
    if name not in given.binary:
        return [sys.executable, *sys.argv, "--worker", name, seed, output]
    hierarchical = given.objective == "hierarchical"
    flags = {
        "train": given.corpus, "output": output, "binary": 1, "size": 100, "window": 5,
        "sample": 1e-3, "min-count": 5, "iter": given.epochs, "threads": given.threads,
        "cbow": int(given.architecture == "cbow"), "hs": int(hierarchical),
        "negative": 0 if hierarchical else 5,
    }  # fmt: skip
    return [name, *(part for key, value in flags.items() for part in (f"-{key}", value))]


def reported_speed(log: str, threads: int) -> float:
    """Return the words/s of training alone, as the contender's last report gives it."""
    reports = re.findall(r"Words(/thread)?/sec: ([0-9.]+)k", log)
    if not reports:
        return float("nan")
    per_thread, thousands = reports[-1]
    return float(thousands) * 1000 * (threads if per_thread else 1)


def compare(given: argparse.Namespace, folder: Path) -> None:
    """Print a Markdown table, a row at a time."""
    import numpy as np

    import tfw2v

    warm_up = "import tfw2v; tfw2v.train(iter(['a b'] * 9))"  # fills numba's cache
    subprocess.run([sys.executable, "-c", warm_up], capture_output=True, check=True)
    header = ["", "M words/s", "× first", "process, s", "× first", "peak MB"]
    header += [Path(path).name for path in given.questions]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    first = None
    for name in sorted(given.only + given.binary, key=lambda name: name != "gensim"):
        runs, output = [], folder / ("model" if name == "command" else "vectors.bin")
        for seed in range(1, 1 + (1 if name in ("gensim", *given.binary) else given.seeds)):
            seconds, peak, log = measure(commands(given, name, seed, output))
            vectors = tfw2v.load_vectors(output)
            scores = [score(vectors, path) for path in given.questions]
            runs.append([reported_speed(log, given.threads) / 1e6, seconds, peak, *scores])
        speed, seconds, peak, *scores = np.mean(runs, axis=0)
        first = first or (speed, seconds)
        cells = [Path(name).name, f"{speed:.2f}", f"{speed / first[0]:.1f}", f"{seconds:.1f}"]
        cells += [f"{first[1] / seconds:.1f}", f"{peak:.0f}", *(f"{value:.3f}" for value in scores)]
        print("|", " | ".join(cells).replace("nan", ""), "|", flush=True)


def score(vectors: Any, path: str) -> float:
    """Score analogies on the 30,000 most frequent words, and word pairs on all."""
    import tfw2v

    result = tfw2v.evaluate(vectors, path, restrict_vocab=30_000)
    value = (result if result.measure == "accuracy" else tfw2v.evaluate(vectors, path)).value
    return float("nan") if value is None else value


if __name__ == "__main__":
    arguments = parse_arguments()
    if arguments.worker:
        who, seed, target = arguments.worker
        rate = (
            fit_gensim(arguments, target)
            if who == "gensim"
            else fit_ours(arguments, who, seed, target)
        )
        print(f"Words/sec: {rate / 1000:.2f}k")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(arguments, Path(scratch))
