"""A simulation of how many cache lines the fused kernel's threads take from each other.

    python scripts/benchmark.py contention CORPUS [--threads 16 64] [--mode skipgram-negative]

CORPUS is a folder that `tfw2v corpus` wrote. The threads take turns on real blocks, a block each.
A line is contested if another thread wrote it last, and that thread's cache would still hold it.
"""

import argparse

import numba
import numpy as np

from benchmarks.kernel import MODES, new_state
from tfw2v.corpus.corpus import Corpus
from tfw2v.engines.fused.kernel import RUN
from tfw2v.sampling.block_maker import BlockMaker
from tfw2v.sampling.blocks import BLOCK

LINE_BYTES, CACHE_LINES = 64, 16_384  # a second-level cache of 1 MB


def in_turns(blocks: int, threads: int) -> np.ndarray:
    """Return [turns, threads] block numbers, for threads that each claim runs of blocks."""
    whole = blocks - blocks % (RUN * threads)
    return np.arange(whole).reshape(-1, threads, RUN).transpose(0, 2, 1).reshape(-1, threads)


@numba.njit
def count_lines(rows: np.ndarray, turns: np.ndarray, row_bytes: int) -> tuple[float, float]:
    """Return a block's mean number of lines written, and of those contested."""
    lines = (rows.max() + 1) * row_bytes // LINE_BYTES + 1
    writer, written_at, last_block = np.full(lines, -1), np.zeros(lines), np.full(lines, -1)
    clocks, contested = np.zeros(turns.shape[1]), 0  # a thread's clock counts its lines
    for turn in turns:
        for thread, block in enumerate(turn):
            for start in rows[block] * row_bytes:
                for line in range(start // LINE_BYTES, (start + row_bytes - 1) // LINE_BYTES + 1):
                    if last_block[line] != block:
                        other = writer[line]
                        is_held = other >= 0 and clocks[other] - written_at[line] < CACHE_LINES
                        contested += is_held and other != thread
                        clocks[thread] += 1
                        writer[line], written_at[line] = thread, clocks[thread]
                        last_block[line] = block
    return clocks.sum() / turns.size, contested / turns.size


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--threads", type=int, nargs="+", default=[2, 16, 64])
    parser.add_argument("--mode", choices=[*MODES[:2], "defaults"], default=MODES[0])
    parser.add_argument("--dim", type=int, default=100)
    given = parser.parse_args()
    corpus = Corpus.load(given.corpus)
    state = new_state(corpus, given.mode, 1)
    made = BlockMaker(corpus, state.sampling())(
        0, min(len(corpus), 1 << 22), np.random.default_rng(0)
    )
    halo = (made.words.shape[1] - BLOCK) // 2
    inputs, outputs = made.words[:, halo:-halo], made.words
    if state.architecture.averages_context:
        inputs, outputs = outputs, inputs
    both_tables = np.hstack([outputs, made.negatives, inputs + len(state.outputs)]).astype(np.int64)
    print("| threads | lines that a block writes | contested |\n|---|---|---|")
    for count in given.threads:
        figures = count_lines(both_tables, in_turns(len(both_tables), count), 4 * given.dim)
        print(f"| {count} | {figures[0]:.0f} | {figures[1]:.0f} |")
