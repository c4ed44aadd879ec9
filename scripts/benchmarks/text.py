"""Reading speed: tfw2v beside gensim and jieba. Start-up is timed apart."""

import argparse
import pkgutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.side_by_side import HEADER, compare, measure

READING_PEER = """
import pkgutil, sys, gensim
class Lines:
    def __iter__(self):
        return map(pkgutil.resolve_name(sys.argv[2]), open(sys.argv[1], encoding="utf-8"))
gensim.models.Word2Vec().build_vocab(Lines())
"""
CHINESE_PEER = """
import sys, gensim, jieba
text, output, skipgram = sys.argv[1:]
with open(text, encoding="utf-8") as lines, open(output + ".txt", "w", encoding="utf-8") as cut:
    for line in lines:
        print(*filter(str.isalnum, jieba.lcut(line.lower())), file=cut)
model = gensim.models.Word2Vec(corpus_file=cut.name, sg=int(skipgram), workers=2)
model.wv.save_word2vec_format(output, binary=True)
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--tokenized", help="lower-case English with no punctuation")
parser.add_argument("--raw", help="English as it is written")
parser.add_argument("--chinese", help="unsegmented Chinese")
parser.add_argument("--questions", nargs="*", default=[], help="also train on Chinese, and score")
given = parser.parse_args()

began = time.perf_counter()
import tfw2v  # noqa: E402

tfw2v.Corpus.from_texts(["中文, well-known"], min_count=1)
print(f"Start-up of tfw2v: {time.perf_counter() - began:.1f} s")
began = time.perf_counter()
import gensim  # noqa: E402
import jieba  # noqa: E402

jieba.initialize()
print(f"Start-up of gensim and jieba: {time.perf_counter() - began:.1f} s\n\n{HEADER}")


def cut_lines(path: str, cut: Callable[[str], list[str]]) -> Iterator[list[str]]:
    """Yield a file's lines as tokens."""
    with open(path, encoding="utf-8") as text:
        yield from map(cut, text)


class Lines:
    """What gensim wants: an iterable that is not a generator."""

    def __init__(self, path: str, cut: Callable[[str], list[str]]) -> None:
        self._arguments = path, cut

    def __iter__(self) -> Iterator[list[str]]:
        return cut_lines(*self._arguments)


def compare_reading(name: str, path: str, cut: str) -> None:
    """Time text to ids beside the peer's tokenizer and `build_vocab`, then as whole processes."""
    compare(
        name,
        lambda: tfw2v.Corpus.from_files(path),
        lambda: gensim.models.Word2Vec().build_vocab(Lines(path, pkgutil.resolve_name(cut))),
    )
    with tempfile.TemporaryDirectory() as folder:
        compare(
            f"{name}, `tfw2v corpus`",
            lambda: measure([sys.executable, "-m", "tfw2v", "corpus", path, "-o", f"{folder}/ids"]),
            lambda: measure([sys.executable, "-c", READING_PEER, path, cut]),
        )


def compare_phrases(path: str) -> None:
    """Time learning and applying phrases, with the same formula. Ours includes reading the text."""
    lines = Lines(path, str.split)
    compare(
        "reading, learning and applying phrases",
        lambda: tfw2v.Corpus.from_files(path, phrase_scoring="mikolov"),
        lambda: sum(map(len, gensim.models.Phrases(lines).freeze()[lines])),
    )


def compare_chinese_training(path: str, folder: Path) -> None:
    """Time whole commands, and score both results."""
    ours = [sys.executable, "-m", "tfw2v", "train", path, "--threads=2"]
    as_gensim = "--epochs=5", "--sample=1e-3", "--learning-rate=0.025"
    peer, outputs = (
        [sys.executable, "-c", CHINESE_PEER, path],
        [folder / f"{n}.bin" for n in range(4)],
    )
    commands = {
        "jieba, gensim skip-gram": [*peer, outputs[0], 1],
        "jieba, gensim CBOW": [*peer, outputs[1], 0],
        "tfw2v, gensim's settings": [*ours, "-o", outputs[2], *as_gensim],
        "tfw2v, no options": [*ours, "-o", outputs[3]],
    }
    header = ["whole command", "s", *(Path(questions).name for questions in given.questions)]
    print("\n|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for (name, command), output in zip(commands.items(), outputs, strict=True):
        seconds, vectors = measure(command)[0], tfw2v.load_vectors(output)
        scores = (f"{tfw2v.evaluate(vectors, q).value:.3f}" for q in given.questions)
        print(f"| {name} | {seconds:.1f} |", " | ".join(scores), "|", flush=True)


if given.tokenized:
    compare_reading("tokenized English to ids", given.tokenized, "builtins:str.split")
    compare_phrases(given.tokenized)
if given.raw:
    compare_reading("raw English to ids", given.raw, "gensim.utils:simple_preprocess")
if given.chinese:
    compare_reading("Chinese to ids", given.chinese, "jieba:lcut")
    if given.questions:
        with tempfile.TemporaryDirectory() as scratch:
            compare_chinese_training(given.chinese, Path(scratch))
