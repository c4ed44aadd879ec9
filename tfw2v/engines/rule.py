"""What an engine is told, and what it does."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from tfw2v.sampling.blocks import Blocks

if TYPE_CHECKING:
    from tensorflow import Tensor

MAX_UPDATE_NORM = 1.0
"""Summed updates overshoot on frequent rows, so each row's is clipped to this length."""

NO_PATHS, NO_PACES = np.zeros((0, 0), np.int32), np.zeros((0, 0), np.float32)

Trainable = tuple[bool, bool]
"""Whether the input table may change, and the output table."""


class Rule(NamedTuple):
    """What an engine must know of the architecture and the objective.

    Attributes:
        averages_context: The context's mean predicts the centre, or else the centre its context.
        follows_paths: A word is predicted by its path's nodes, or else against negatives.
        negatives: How many negatives each pair counts, however many its block shares.
        paths: int32 [V, depth], from `HuffmanTree.paths`, or NO_PATHS.
        frozen: bool, by input row: those that never change.
        weight_decay: Each pair shrinks its input rows and its true word's by this times the rate.
        backward_weight: What a word counts for in predicting an earlier one; forward it is 1.
        paces: float32 [2, V], the share of its changes that each table's row takes; or NO_PACES.
    """

    averages_context: bool
    follows_paths: bool
    negatives: float
    paths: np.ndarray
    frozen: np.ndarray
    weight_decay: float = 0.0
    backward_weight: float = 1.0
    paces: np.ndarray = NO_PACES


class Engine(Protocol):
    """The update step, on a model's variables."""

    def step(self, blocks: Blocks, rate: "Tensor", decay: "Tensor", learn: Trainable) -> "Tensor":
        """Train on a batch at `rate` times each block's `decay`; return its [loss, pairs]."""
