"""Run as a program, this fills numba's cache with the kernel. It does not load TensorFlow."""

import numpy as np

from tfw2v.engines.fused.kernel import Tables, train_blocks
from tfw2v.engines.fused.scratch import make_scratch
from tfw2v.engines.rule import Rule
from tfw2v.sampling.blocks import BLOCK, Blocks

if __name__ == "__main__" and train_blocks.stats.cache_path:
    ids, table = np.zeros((0, BLOCK), np.int32), np.zeros((1, 1), np.float32)
    blocks, rule = Blocks(ids, ids, ids, ids), Rule(False, False, 1.0, ids, np.zeros(1, bool))
    train_blocks(
        blocks,
        Tables(table, table, True, True),
        rule,
        np.zeros(0, np.float32),
        np.zeros(1, np.intp),
        make_scratch(rule, 1, blocks),
    )
