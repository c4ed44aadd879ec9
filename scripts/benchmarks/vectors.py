"""Query and file speed: tfw2v beside gensim, on a model padded with random rows to any size."""

import argparse
import functools
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

import tfw2v
from benchmarks.side_by_side import HEADER, compare

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("analogies")
parser.add_argument("pairs", help="word pairs with tabs between the cells")
parser.add_argument("--shape", type=int, nargs=2, metavar=("WORDS", "DIM"))
given = parser.parse_args()

ours = tfw2v.load_vectors(given.model)
if given.shape:
    table = np.random.default_rng(0).standard_normal(given.shape, np.float32)
    table[: len(ours)] = np.pad(ours.vectors, [(0, 0), (0, given.shape[1] - ours.vector_size)])
    ours = tfw2v.WordVectors(
        ours.index_to_key + [f"word{n}" for n in range(len(ours), len(table))], table
    )
theirs = KeyedVectors(ours.vector_size)
theirs.add_vectors(ours.index_to_key, ours.vectors)
words = ours.index_to_key[100:1100]
assert [w for w, _ in ours.most_similar(words[0])] == [w for w, _ in theirs.most_similar(words[0])]
accuracies = set()

print(f"{ours}\n\n{HEADER}")
compare(
    "one most_similar", lambda: ours.most_similar("king"), lambda: theirs.most_similar("king"), 99
)
compare(
    "neighbors of 1,000 words",
    lambda: ours.neighbors(words),
    lambda: list(map(theirs.most_similar, words)),
)
compare(
    "analogy evaluation",
    lambda: accuracies.add(tfw2v.evaluate(ours, given.analogies).value),
    lambda: accuracies.add(theirs.evaluate_word_analogies(given.analogies)[0]),
)
compare(
    "word-pair evaluation",
    lambda: tfw2v.evaluate(ours, given.pairs),
    lambda: theirs.evaluate_word_pairs(given.pairs),
)
sentences = np.random.default_rng(0).choice(words, (10_000, 20)).tolist()
compare(
    "vectors of 10,000 sentences",
    lambda: ours.sentence_vectors(sentences),
    lambda: list(map(theirs.get_mean_vector, sentences)),
)


def compare_files(path: Path, kind: str) -> None:
    """Time saving, then loading what gensim saved."""
    binary = kind == "binary"
    compare(
        f"save {kind}",
        lambda: ours.save_word2vec_format(path),
        lambda: theirs.save_word2vec_format(path, binary=binary),
    )
    compare(
        f"load {kind}",
        lambda: tfw2v.load_vectors(path),
        lambda: KeyedVectors.load_word2vec_format(path, binary=binary),
    )
    path.unlink()


def compare_command(folder: Path, command: str, arguments: list[Any], peer: str) -> None:
    """Time whole processes. The peer's code finds its vectors in `v`, and `arguments` in `a`."""
    script = "import gensim, sys; v = gensim.models.KeyedVectors.load(sys.argv[1], mmap='r')"
    lines = (
        ["-m", "tfw2v", command, folder / "model", *arguments],
        ["-c", f"{script}; a = sys.argv[2:]; print({peer})", folder / "gensim.kv", *arguments],
    )
    runs = (
        functools.partial(subprocess.run, [sys.executable, *line], check=True, capture_output=True)
        for line in lines
    )
    compare(f"`tfw2v {command}`", *runs, 5)


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    compare_files(folder / "vectors.txt", "text")
    compare_files(folder / "vectors.bin", "binary")
    tfw2v.save_model(tfw2v.extend_model(ours, ours.vocabulary), folder / "model")
    theirs.save(str(folder / "gensim.kv"))
    compare_command(folder, "similar", ["king"], "v.most_similar(a)")
    compare_command(folder, "analogy", ["man", "king", "woman"], "v.most_similar(a[1:], a[:1])")
    compare_command(folder, "evaluate", [given.analogies], "v.evaluate_word_analogies(*a)[0]")
    compare_command(
        folder, "convert", [folder / "out.bin"], "v.save_word2vec_format(*a, binary=True)"
    )
print(f"\nAnalogy accuracy, of both: {accuracies}")
