"""Explicit pairs, for Keras's stock `train_step`, spelt out from the engines' blocks."""

from typing import Any

import numpy as np

from tfw2v.training.block_maker import BlockMaker
from tfw2v.training.blocks import BLOCK

PADDING = -1
_REDRAWS = 20

Pairs = tuple[tuple[Any, Any], Any]
"""((target, candidates), labels); docs/training.md gives the shapes for each setting."""


class PairMaker:
    """Makes the pairs of any stretch of a corpus, in random order."""

    def __init__(self, blocks: BlockMaker, paths: np.ndarray, avoid_contexts: bool) -> None:
        self.blocks, self._paths, self._avoid_contexts = blocks, paths, avoid_contexts
        self._options = blocks.options

    def _contexts(self, start: int, stop: int, random: np.random.Generator) -> tuple[Any, Any]:
        """Return the centres [N] that have a context, and those contexts [N, 2 · halo], padded."""
        blocks, halo = self.blocks(start, stop, random, draw_windows=True), self.blocks.halo
        offsets = np.delete(np.arange(-halo, halo + 1), halo)
        centres = np.arange(halo, halo + BLOCK)
        around = centres[:, None] + offsets
        together = blocks.sentences[:, around] == blocks.sentences[:, centres, None]
        inside = together & (np.abs(offsets) <= blocks.windows[..., None])
        paired = inside.any(axis=2)
        return blocks.words[:, centres][paired], np.where(inside, blocks.words[:, around], PADDING)[
            paired
        ]

    def count(self, start: int, stop: int, random: np.random.Generator) -> int:
        """Count the pairs of one draw."""
        centres, contexts = self._contexts(start, stop, random)
        return len(centres) if self._options.architecture == "cbow" else int((contexts >= 0).sum())

    def __call__(self, start: int, stop: int, random: np.random.Generator) -> Pairs:
        """Make the pairs whose centres survive from `start` to `stop`."""
        centres, contexts = self._contexts(start, stop, random)
        if self._options.architecture == "cbow":
            rows = random.permutation(len(centres))
            targets, words = contexts[rows], centres[rows]
        else:
            rows, places = random.permutation(np.argwhere(contexts >= 0)).T
            targets, words = centres[rows], contexts[rows, places]

        if self._options.objective == "softmax":
            return (targets, np.zeros((len(words), 0), np.int32)), words
        if self._options.objective == "hierarchical":
            turns = self._paths[words]
            return (targets, turns >> 1), (1 - (turns & 1)).astype(np.float32)
        true = words[:, None]
        avoided = np.concatenate([true, contexts[rows]], 1) if self._avoid_contexts else true
        candidates = np.concatenate([true, self._negatives(avoided, random)], axis=1)
        # In a tiny vocabulary a redraw can fail, and then the label tells the truth.
        return (targets, candidates), (candidates == true).astype(np.float32)

    def _negatives(self, avoided: np.ndarray, random: np.random.Generator) -> np.ndarray:
        negatives = np.empty((len(avoided), self._options.negatives), np.int32)
        rows, columns = np.indices(negatives.shape).reshape(2, -1)
        for _ in range(_REDRAWS):
            drawn = self.blocks.negatives.fill(np.empty(len(rows), np.int32), random)
            negatives[rows, columns] = drawn
            clashes = (drawn[:, None] == avoided[rows]).any(axis=1)
            rows, columns = rows[clashes], columns[clashes]
        return negatives
