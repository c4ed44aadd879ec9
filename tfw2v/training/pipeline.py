"""The tf.data pipeline: passes over a corpus, in steps that are made in parallel.

Steps are cut from raw corpus positions and subsampled inside, so an epoch has a known length.
All randomness comes from (seed, pass, step), so any step can be made again.
"""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tfw2v.training.block_maker import BlockMaker
from tfw2v.training.blocks import BLOCK, Blocks

_unconverted = tf.autograph.experimental.do_not_convert


def block_dataset(
    maker: BlockMaker, steps: int, next_pass: Callable[[], int], threads: int
) -> tf.data.Dataset:
    """Return one pass over the corpus in `steps` batches, drawn afresh on each iteration.

    `next_pass` numbers the passes. It is called when the first batch is asked for, because
    Keras opens iterators that it never reads.
    """
    bounds = np.linspace(0, len(maker.corpus), steps + 1).round().astype(np.int64)

    def plan_pass() -> np.ndarray:
        random = np.random.default_rng([maker.options.seed, next_pass()])
        order = random.permutation(steps)
        return np.stack([bounds[order], bounds[order + 1], random.integers(2**63, size=steps)], 1)

    def make_step(step: np.ndarray) -> Blocks:
        start, stop, seed = step.tolist()
        return maker(start, stop, np.random.Generator(np.random.SFC64(seed)))

    def plan(_: tf.Tensor) -> tf.Tensor:
        return tf.ensure_shape(tf.numpy_function(plan_pass, [], tf.int64), [None, 3])

    def blocks(step: tf.Tensor) -> Blocks:
        fields = tf.numpy_function(make_step, [step], [tf.int32] * 4)
        widths = maker.span, maker.span, BLOCK, maker.shared
        return Blocks(*map(tf.ensure_shape, fields, ([None, width] for width in widths)))

    settings = tf.data.Options()
    settings.experimental_warm_start = False
    settings.autotune.enabled = False  # it would buffer many large batches
    return (
        tf.data.Dataset.range(1)
        .map(_unconverted(plan))
        .unbatch()
        .map(_unconverted(blocks), num_parallel_calls=-(-threads // 2))
        .apply(tf.data.experimental.assert_cardinality(steps))
        .prefetch(1)
        .with_options(settings)
    )
