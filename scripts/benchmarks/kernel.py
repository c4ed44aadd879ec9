"""The fused kernel alone, at the benchmark's settings. It needs only NumPy and numba.

    python scripts/benchmark.py kernel CORPUS [--threads 1 2 4 8 16] [--modes cbow-negative ...]

CORPUS is a folder that `tfw2v corpus` wrote. Its blocks are made beforehand. Thread counts take
turns, and each figure is the median of the rounds after a first that warms the tables.
"""

import argparse
import statistics
import time

import numpy as np

from tfw2v.corpus.corpus import Corpus
from tfw2v.engines.fused.kernel import Tables
from tfw2v.engines.fused.threads import KernelThreads
from tfw2v.model import defaults
from tfw2v.model.state import ModelState
from tfw2v.options import ModelOptions
from tfw2v.sampling.block_maker import BlockMaker
from tfw2v.sampling.blocks import Blocks

MODES = "skipgram-negative", "cbow-negative", "skipgram-hierarchical", "cbow-hierarchical"


def new_state(corpus: Corpus, mode: str, dim: int = 100) -> ModelState:
    """Return an untrained model with gensim's settings, or with our own for the mode "defaults"."""
    if mode == "defaults":
        options = defaults.model_options({"dim": dim}, corpus.vocabulary)
    else:
        architecture, objective = mode.split("-")
        rate = 0.05 if architecture == "cbow" else 0.025
        options = ModelOptions(
            architecture=architecture, objective=objective, dim=dim, sample=1e-3, learning_rate=rate
        )
    return ModelState.new(corpus.vocabulary, options)


def words_per_second(
    trainer: KernelThreads, state: ModelState, blocks: Blocks, words: int
) -> float:
    """Train on a batch that was made of so many words."""
    rate = defaults.learning_rate(state.options, state.vocabulary) / 2  # a fit's mean
    rates = np.full(len(blocks.words), rate, np.float32)
    began = time.perf_counter()
    trainer.train(Tables(state.inputs, state.outputs, True, True), blocks, rates)
    return words / (time.perf_counter() - began)


def measure(corpus: Corpus, mode: str, given: argparse.Namespace) -> list[float]:
    """Return the words/s of each thread count."""
    state, random = new_state(corpus, mode, given.dim), np.random.default_rng(0)
    maker, words = BlockMaker(corpus, state.sampling()), min(given.words, len(corpus))
    trainers = [KernelThreads(state.rule(), threads) for threads in given.threads]
    rounds = []
    for start in random.integers(len(corpus) - words + 1, size=given.rounds + 1).tolist():
        blocks = maker(start, start + words, random)
        rounds.append([words_per_second(trainer, state, blocks, words) for trainer in trainers])
    return [statistics.median(speeds) for speeds in zip(*rounds[1:], strict=True)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--modes", nargs="+", default=MODES)
    parser.add_argument("--dim", type=int, default=100)
    parser.add_argument("--words", type=int, default=1 << 22, help="in a round")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    text = Corpus.load(arguments.corpus)
    print("| M words/s, by threads |", " | ".join(map(str, arguments.threads)), "|")
    print("|---" * (len(arguments.threads) + 1) + "|")
    for name in arguments.modes:
        cells = (f"{speed / 1e6:.2f}" for speed in measure(text, name, arguments))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
