"""The batch that the pipeline makes."""

from typing import Any, NamedTuple

Ids = Any
"""An int32 array while it is made, and a tensor once tf.data has it."""

BLOCK = 16
"""Centre words in a block. They share its negatives."""

NO_SENTENCE = -1
SENTENCE_NUMBERS = 2**24  # they go round, as the fused engine compares them in float32


class Blocks(NamedTuple):
    """B blocks, each BLOCK centre words with a halo of neighbours on both sides.

    Attributes:
        words: [B, halo + BLOCK + halo] word ids, after subsampling.
        sentences: Same shape. Equal numbers mark one sentence; padding has NO_SENTENCE.
        windows: [B, BLOCK] how far each centre's context reaches; 0 marks padding.
        negatives: [B, K] sampled word ids.
    """

    words: Ids
    sentences: Ids
    windows: Ids
    negatives: Ids
