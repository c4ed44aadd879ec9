"""Training speed, peak memory and quality: tfw2v beside its peers, in one run.

    python scripts/benchmark.py training CORPUS --questions FILE... [--only NAME...] [--set dim=9]

Contenders run one after another, each in processes of its own, with the settings of BENCHMARK
below, which are gensim's defaults. CORPUS is plain text that is already tokenized. Ratios are to
the first contender.

    gensim, gensim-cbow              gensim's Word2Vec
    gensim-lines                     the same from LineSentence; `corpus_file` skips long lines
    fasttext, gensim-fasttext        both with the defaults of `fasttext skipgram`
    a path, such as ./pWord2Vec      a program that takes the C tool's flags
    command                          `tfw2v train`
    defaults, subwords               the same with no options, and with `--subwords` alone
    fused, graph                     `model.fit`; graph runs on a GPU if there is one
    xla                              graph, compiled and with a GPU's step, on any device
    2-devices, 2-workers, 4-workers  MirroredStrategy on logical CPUs; processes on loopback
    pipeline                         `model.dataset` alone
"""

import argparse
import contextlib
import json
import re
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import tfw2v
from benchmarks.side_by_side import measure

BENCHMARK = {"dim": 100, "window": 5, "negatives": 5, "sample": 1e-3, "min_count": 5, "epochs": 5}
_C_FLAGS = {"dim": "size", "negatives": "negative", "epochs": "iter", "min_count": "min-count"}


def parse_arguments(arguments: list[str] | None = None) -> argparse.Namespace:
    """Read the command line, and gather the settings."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", nargs="+", help="training continues on any after the first")
    parser.add_argument("--questions", nargs="*", default=[], help="analogy and word-pair files")
    parser.add_argument("--only", nargs="+", default=["gensim", "fused", "graph", "command"])
    parser.add_argument("--set", nargs="+", default=[], metavar="OPTION=VALUE")
    parser.add_argument("--seeds", type=int, default=1, help="runs of tfw2v to average")
    given = parser.parse_args(arguments)
    given.settings = {"threads": 2} | BENCHMARK
    for name, value in (setting.split("=") for setting in given.set):
        given.settings[name] = value if value.isalpha() and value != "true" else json.loads(value)
    cbow = given.settings.get("architecture") == "cbow"
    given.settings.setdefault("learning_rate", 0.05 if cbow else 0.025)
    return given


def command_of(name: str, settings: dict[str, Any], corpora: list[str], output: Path) -> list[Any]:
    """Return the command that trains one contender."""
    if name in ("defaults", "subwords", "gensim-fasttext"):
        settings = {key: settings[key] for key in ("threads", "seed")}
    if name in ("command", "defaults", "subwords"):
        settings = settings | ({"subwords": True} if name == "subwords" else {})
        flags = [
            f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}")
            for key, value in settings.items()
        ]
        return [sys.executable, "-m", "tfw2v", "train", *corpora, "-o", output, *flags]
    if name == "fasttext":
        files = "-input", *corpora, "-output", output.with_suffix("")
        return [name, "skipgram", *files, "-thread", settings["threads"]]
    if "/" in name:
        flags = {_C_FLAGS.get(key, key): settings[key] for key in (*BENCHMARK, "threads")}
        flags |= {"train": corpora[0], "output": output, "binary": 1, "cbow": 0}
        return [name, *(part for key, value in flags.items() for part in (f"-{key}", value))]
    script = Path(__file__).with_name("contenders.py")
    return [sys.executable, script, name, json.dumps(settings), output, *corpora]


def own_cores(process: int, threads: int) -> list[int]:
    """Give a process one core for each thread, so that its helper threads borrow no others."""
    cores = psutil.Process().cpu_affinity() if sys.platform == "linux" else []
    return [cores[(process * threads + n) % len(cores)] for n in range(threads) if cores]


def measure_workers(command: list[Any], workers: int, threads: int) -> tuple[float, float, str]:
    """Run a cluster on loopback, and measure its chief."""
    with contextlib.ExitStack() as held:
        ports = [held.enter_context(socket.create_server(("localhost", 0))) for _ in range(workers)]
        cluster = {"worker": [f"localhost:{port.getsockname()[1]}" for port in ports]}

    def run(index: int) -> tuple[float, float, str]:
        task = {"type": "worker", "index": index}
        config = json.dumps({"cluster": cluster, "task": task})
        return measure(command, own_cores(index, threads), TF_CONFIG=config)

    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(run, range(workers)))[0]  # noqa: RUF015 (all must succeed)


def reported_speed(log: str, threads: int) -> float:
    """Return the words/s of training alone, as the contender's last report gives it."""
    reports = re.findall(r"Words(/thread)?/sec: ([0-9.]+)k", log)
    if not reports:
        return float("nan")
    per_thread, thousands = reports[-1]
    return float(thousands) * 1000 * (threads if per_thread else 1)


def scores_on(vectors: Any, path: str) -> dict[str, float]:
    """Score analogies on the 30,000 most frequent words, each kind too, and word pairs on all."""
    result = tfw2v.evaluate(vectors, path, restrict_vocab=30_000)
    result = result if result.measure == "accuracy" else tfw2v.evaluate(vectors, path)
    parts = {Path(path).name: result} | result.kinds
    return {name: np.nan if part.value is None else part.value for name, part in parts.items()}


def fasttext_vectors(model: Path, questions: list[str]) -> Any:
    """Return fastText's vectors, followed by those it gives to the questions' unseen words."""
    known = tfw2v.load_vectors(model.with_suffix(".vec"))
    asked = {word for path in questions for word in Path(path).read_text().lower().split()}
    unseen = sorted(asked - set(known))
    rows = subprocess.check_output(
        ["fasttext", "print-word-vectors", model], input="\n".join(unseen), text=True
    )
    more = np.loadtxt(rows.splitlines(), usecols=range(1, known.vector_size + 1), comments=None)
    return tfw2v.WordVectors([*known, *unseen], np.vstack([known.vectors, more]))


def run_once(given: argparse.Namespace, name: str, seed: int) -> tuple[list[float], str]:
    """Return M words/s, seconds, peak MB, saved MB and the scores, and then the log."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "model.bin")
        command = command_of(name, given.settings | {"seed": seed}, given.corpus, output)
        workers = int(name[0]) if name.endswith("-workers") else 0
        threads = given.settings["threads"]
        if workers:
            seconds, peak, log = measure_workers(command, workers, threads)
        else:
            seconds, peak, log = measure(command, own_cores(0, threads))
        size = sum(path.stat().st_size for path in [output, *output.glob("*")]) / 1e6
        load = fasttext_vectors if name == "fasttext" else lambda path, _: tfw2v.load_vectors(path)
        vectors = load(output, given.questions)
        if given.settings.get("subwords"):  # gensim's file has none, so score the same pairs
            vectors = tfw2v.WordVectors(vectors.vocabulary, vectors.vectors)
        scores = [value for path in given.questions for value in scores_on(vectors, path).values()]
    return [reported_speed(log, threads) / 1e6, seconds, peak, size, *scores], log


def fill_compile_cache() -> None:
    """Train once, so that no timed run compiles."""
    measure([sys.executable, "-c", "import tfw2v; tfw2v.train(iter(['a b'] * 9), epochs=1)"])


def compare(given: argparse.Namespace) -> None:
    """Print a Markdown table, a row at a time."""
    fill_compile_cache()
    header = ["", "M words/s", "× first", "process, s", "× first", "peak MB", "saved MB"]
    no_words = tfw2v.WordVectors(["\0"], [[1.0]])
    header += [name for path in given.questions for name in scores_on(no_words, path)]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    first = None
    for name in given.only:
        seeds = 1 if re.search("gensim|fasttext|/", name) else given.seeds
        runs, logs = zip(*(run_once(given, name, 1 + n) for n in range(seeds)), strict=True)
        speed, seconds, peak, size, *scores = np.mean(runs, axis=0)
        first = first or (speed, seconds)
        cells = [Path(name).name + (" (GPU)" if "Ran on a GPU" in logs[0] else "")]
        cells += [f"{speed:.2f}", f"{speed / first[0]:.2f}", f"{seconds:.1f}"]
        cells += [f"{first[1] / seconds:.1f}", f"{peak:.0f}", f"{size:.0f}"]
        cells += [f"{value:.3f}" for value in scores]
        print("|", " | ".join(cells).replace("nan", ""), "|", flush=True)


if __name__ == "__main__":
    compare(parse_arguments())
