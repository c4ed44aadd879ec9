"""Where a fused `model.fit` spends its time, and what that leaves for many cores.

    python scripts/benchmark.py time_shares CORPUS [--cores 32] [--epochs 5]

The serial time for `--cores` is measured here, in a fit that has their steps and threads but whose
kernel gets no blocks. The rest is assumed to divide evenly, so the result is a ceiling: it leaves
out the cores' contention for frequent rows.
"""

import argparse
import os
import time
from typing import Any
from unittest.mock import patch

import numpy as np

import tfw2v
from benchmarks.training import BENCHMARK
from tfw2v.machine import tensorflow_pools, usable_cores

os.environ.update(tensorflow_pools(usable_cores()))

from tfw2v.engines.fused import threads as kernel_threads
from tfw2v.sampling.block_maker import BlockMaker
from tfw2v.sampling.blocks import BLOCK, Blocks

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus")
parser.add_argument("--cores", type=int, default=32)
parser.add_argument("--epochs", type=int, default=BENCHMARK["epochs"])
given = parser.parse_args()
corpus, kernel = tfw2v.Corpus.from_files(given.corpus), kernel_threads.train_blocks
words = corpus.tokens_read * given.epochs


def new_model(threads: int) -> Any:
    """Compile a model with the benchmark's settings."""
    settings = {name: BENCHMARK[name] for name in ("dim", "window", "negatives", "sample")}
    model = tfw2v.Word2Vec(corpus.vocabulary, learning_rate=0.025, threads=threads, **settings)
    model.compile()
    return model


def seconds_of(job: Any, *arguments: Any, **keywords: Any) -> float:
    """Time a call."""
    began = time.perf_counter()
    job(*arguments, **keywords)
    return time.perf_counter() - began


def needed_products(blocks: Blocks, dim: int) -> int:
    """Count the multiply-adds of the three products, for the pairs that have any weight."""
    halo = (blocks.words.shape[1] - BLOCK) // 2
    around = [blocks.sentences[:, start : start + BLOCK] for start in range(2 * halo + 1)]
    contexts = (sum(marks == around[halo] for marks in around) - 1) * (blocks.windows > 0)
    return 3 * dim * int(contexts.sum() + np.count_nonzero(contexts) * blocks.negatives.shape[1])


def profile_here() -> float:
    """Print the shares of a real fit, and return the core-seconds of its work."""
    model, spans, cpu = new_model(usable_cores()), [], []

    def timed(*arguments: Any) -> Any:
        began, used = time.perf_counter(), time.thread_time()
        result = kernel(*arguments)
        spans.append((began, time.perf_counter()))
        cpu.append(time.thread_time() - used)
        return result

    dataset = model.dataset(corpus)
    with patch.object(kernel_threads, "train_blocks", timed):
        whole = seconds_of(model.fit, dataset, epochs=given.epochs, verbose=0)
    steps = np.array(spans).reshape(given.epochs * len(dataset), -1, 2)
    none = whole - (steps[..., 1].max(1) - steps[..., 0].min(1)).sum()
    some = whole - none - (steps[..., 1].min(1) - steps[..., 0].max(1)).sum()
    used = time.process_time()
    all(True for _ in dataset)
    pipeline = (time.process_time() - used) * given.epochs
    products = sum(needed_products(b, model.options.dim) for b in dataset.as_numpy_iterator())
    rate, cores = products * given.epochs / 1e9, model.placement.threads
    print(f"{cores} cores: {whole:.2f} s, {words / whole / 1e6:.1f} M words/s")
    print(f"  no thread in the kernel {none / whole:.1%}; only some of them {some / whole:.1%}")
    print(f"  core-seconds: kernel {sum(cpu):.2f}, pipeline {pipeline:.2f}")
    print(f"  needed G multiply-adds/s a core: {rate / whole / cores:.1f} in the fit", end="")
    print(f", {rate / sum(cpu):.1f} in the kernel")
    return sum(cpu) + pipeline


def serial_seconds(cores: int) -> float:
    """Time all that waits for one thread: tracing, Keras, waking threads, an epoch's first step."""
    model = new_model(cores)
    steps = len(model.dataset(corpus))
    maker, size = BlockMaker(corpus, model.description.sampling()), len(corpus) // steps
    first = min(seconds_of(maker, 0, size, np.random.default_rng(0)) for _ in range(3))
    batch = maker(0, size, np.random.default_rng(0))
    nothing = Blocks(*(field[:0] for field in batch))
    with (
        patch.object(BlockMaker, "__call__", lambda *_: batch),
        patch.object(
            kernel_threads, "train_blocks", lambda _, *rest: kernel(nothing, *rest) and (1, 1)
        ),
    ):
        loop = seconds_of(model.fit, model.dataset(corpus), epochs=given.epochs, verbose=0)
    print(f"{cores} cores, {steps} steps an epoch: serial {loop:.2f} s in the loop", end="")
    print(f", {first * given.epochs:.2f} s making first steps")
    return loop + first * given.epochs


tfw2v.train(iter(["a b"] * 9), epochs=1, verbose=0)  # loads the compiled code
work, serial = profile_here(), serial_seconds(given.cores)
ceiling = words / (serial + work / given.cores) / 1e6
print(f"  serial share of all work {serial / (serial + work):.1%}; at most {ceiling:.0f} M words/s")
