"""The batch that the pipeline makes, and what an engine does with it."""

from typing import Any, NamedTuple, Protocol

from tfw2v.vectors.subwords import NO_RUNS, Runs

BLOCK = 16
"""Centre words in a block. They share its negatives."""

NO_SENTENCE = -1
SENTENCE_NUMBERS = 2**24  # they go round, as the fused engine compares them in float32

MAX_UPDATE_NORM = 1.0
"""Summed updates overshoot on frequent rows, so each row's is clipped to this length."""


class Blocks(NamedTuple):
    """B blocks, each BLOCK centre words with a halo of neighbours on both sides. All int32.

    Attributes:
        words: [B, halo + BLOCK + halo] word ids, after subsampling.
        sentences: Same shape. Equal numbers mark one sentence; padding has NO_SENTENCE.
        windows: [B, BLOCK] how far each centre's context reaches; 0 marks padding.
        negatives: [B, K] sampled word ids.
    """

    words: Any
    sentences: Any
    windows: Any
    negatives: Any


class Rule(NamedTuple):
    """What an engine must know of the architecture and the objective.

    Attributes:
        cbow: CBOW, or else skip-gram.
        hierarchical: Hierarchical softmax, or else negative sampling.
        negatives: How many negatives each pair counts, however many its block shares.
        paths: int32 [V, depth], from `HuffmanTree.paths`; empty under negative sampling.
        frozen: bool, by input row: those that never change.
        subwords: The input rows whose mean is each word's vector; empty without subwords.
    """

    cbow: bool
    hierarchical: bool
    negatives: float
    paths: Any
    frozen: Any
    subwords: Runs = NO_RUNS


class Engine(Protocol):
    """The update step."""

    def step(self, blocks: Blocks, rate: Any, decay: Any, learn: tuple[bool, bool]) -> Any:
        """Train on a batch and return its summed [loss, pairs].

        Args:
            blocks: The batch.
            rate: The base learning rate.
            decay: [B], the factor that the schedule puts on that rate for each block.
            learn: Whether the input table may change, and the output table.
        """
