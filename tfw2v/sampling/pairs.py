"""What explicit pairs, for Keras's stock `train_step`, are spelt out from."""

import numpy as np

from tfw2v.sampling.blocks import BLOCK, Blocks
from tfw2v.sampling.draws import CandidateSampler

_PADDING = -1
_REDRAWS = 20


def contexts_in(blocks: Blocks) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres [N] that have a context, and those contexts [N, 2 · halo], padded."""
    halo = (blocks.words.shape[1] - BLOCK) // 2
    offsets = np.delete(np.arange(-halo, halo + 1), halo)
    centres = np.arange(halo, halo + BLOCK)
    around = centres[:, None] + offsets
    together = blocks.sentences[:, around] == blocks.sentences[:, centres, None]
    inside = together & (np.abs(offsets) <= blocks.windows[..., None])
    contexts, paired = np.where(inside, blocks.words[:, around], _PADDING), inside.any(axis=2)
    return blocks.words[:, centres][paired], contexts[paired]


def draw_negatives(
    sampler: CandidateSampler, avoided: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """Draw `count` words for each row of `avoided`, and draw again those that are in that row."""
    negatives = np.empty((len(avoided), count), np.int32)
    rows, columns = np.indices(negatives.shape).reshape(2, -1)
    for _ in range(_REDRAWS):
        drawn = sampler.fill(np.empty(len(rows), np.int32), random)
        negatives[rows, columns] = drawn
        clashes = (drawn[:, None] == avoided[rows]).any(axis=1)
        rows, columns = rows[clashes], columns[clashes]
    return negatives
