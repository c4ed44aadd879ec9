"""Query and file speed: tfw2v beside gensim, on a model padded with random rows to any size."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from side_by_side import HEADER, compare

import tfw2v

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("analogies")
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


def run(*arguments: str | Path) -> None:
    """Run Python."""
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    compare_files(folder / "vectors.txt", "text")
    compare_files(folder / "vectors.bin", "binary")
    tfw2v.save_model(tfw2v.extend_model(ours, ours.vocabulary), folder / "model")
    theirs.save(str(folder / "gensim.kv"))
    script = "from gensim.models import KeyedVectors; import sys\n"
    script += "print(KeyedVectors.load(sys.argv[1], mmap='r').most_similar('king'))"
    compare(
        "similar, whole process",
        lambda: run("-m", "tfw2v", "similar", folder / "model", "king"),
        lambda: run("-c", script, folder / "gensim.kv"),
        5,
    )
print(f"\nAnalogy accuracy, of both: {accuracies}")
