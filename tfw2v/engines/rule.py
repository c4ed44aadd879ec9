"""What an engine is told, and what it does."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from tfw2v.sampling.blocks import Blocks
from tfw2v.vectors.subwords import NO_RUNS, Runs

if TYPE_CHECKING:
    from tensorflow import Tensor

MAX_UPDATE_NORM = 1.0
"""Summed updates overshoot on frequent rows, so each row's is clipped to this length."""

NO_PATHS = np.zeros((0, 0), np.int32)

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
        subwords: The input rows whose mean is each word's vector; empty without subwords.
        weight_decay: Each pair shrinks its input rows and its true word's by this times the rate.
        backward_weight: What a word counts for in predicting an earlier one; forward it is 1.
    """

    averages_context: bool
    follows_paths: bool
    negatives: float
    paths: np.ndarray
    frozen: np.ndarray
    subwords: Runs = NO_RUNS
    weight_decay: float = 0.0
    backward_weight: float = 1.0


class Engine(Protocol):
    """The update step, on a model's variables."""

    def step(self, blocks: Blocks, rate: "Tensor", decay: "Tensor", learn: Trainable) -> "Tensor":
        """Train on a batch at `rate` times each block's `decay`; return its [loss, pairs]."""
