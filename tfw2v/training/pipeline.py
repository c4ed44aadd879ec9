"""The tf.data pipelines: passes over a corpus, as blocks or as explicit pairs.

Keras cuts every epoch to the first one's length unless the length is declared. So steps are cut
from raw corpus positions, and subsampled inside. All randomness comes from (seed, pass, step).

`next_pass` numbers the passes. It is called when the first batch is asked for, because Keras
opens iterators that it never reads.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfw2v.errors import InputError
from tfw2v.training.block_maker import BlockMaker
from tfw2v.training.blocks import Blocks
from tfw2v.training.engines.choice import EngineChoice
from tfw2v.training.pair_maker import PairMaker, Pairs

_CANDIDATES_PER_STEP = 1 << 22
_THREADS_PER_MAKER = 4


def _plan(maker: BlockMaker, steps: int, *key: int) -> np.ndarray:
    """Return [steps, 3]: each step's start, stop and seed, in the order of one pass."""
    random = np.random.default_rng([maker.options.seed, *key])
    bounds = np.linspace(0, len(maker.corpus), steps + 1).round().astype(np.int64)
    order = random.permutation(steps)
    return np.stack([bounds[order], bounds[order + 1], random.integers(2**63, size=steps)], axis=1)


def _draw(make: Callable[[int, int, np.random.Generator], Any], step: np.ndarray) -> Any:
    start, stop, seed = step.tolist()
    return make(start, stop, np.random.Generator(np.random.SFC64(seed)))


def _finish(dataset: tf.data.Dataset, steps: int) -> tf.data.Dataset:
    settings = tf.data.Options()
    settings.experimental_warm_start = False
    settings.experimental_optimization.apply_default_optimizations = False  # slow to start
    settings.autotune.enabled = False  # it would buffer many large batches
    return (
        dataset.apply(tf.data.experimental.assert_cardinality(steps))
        .prefetch(1)
        .with_options(settings)
    )


def _share(plan: np.ndarray, worker: int, workers: int) -> np.ndarray:
    """Return one worker's part of each step."""
    start, stop, seed = plan.T
    bounds = [start + (stop - start) * part // workers for part in (worker, worker + 1)]
    return np.stack([*bounds, seed ^ worker], axis=1)


def block_dataset(
    maker: BlockMaker, steps: int, next_pass: Callable[[], int], engine: EngineChoice
) -> tf.data.Dataset:
    """Return this worker's share of a pass in `steps` batches, drawn afresh on each iteration."""

    def own_plan() -> np.ndarray:
        return _share(_plan(maker, steps, next_pass()), engine.team.worker, engine.team.workers)

    @tf.autograph.experimental.do_not_convert
    def plan(_: tf.Tensor) -> tf.Tensor:
        return tf.ensure_shape(tf.numpy_function(own_plan, [], tf.int64), [None, 3])

    @tf.autograph.experimental.do_not_convert
    def blocks(step: tf.Tensor) -> Blocks:
        fields = tf.numpy_function(lambda step: _draw(maker, step), [step], [tf.int32] * 4)
        return Blocks(*map(tf.ensure_shape, fields, ([None, width] for width in maker.widths)))

    planned = tf.data.Dataset.range(1).map(plan).unbatch()
    return _finish(
        planned.map(blocks, num_parallel_calls=-(-engine.threads // _THREADS_PER_MAKER)), steps
    )


def pair_dataset(
    maker: PairMaker, batch_size: int, next_pass: Callable[[], int]
) -> tf.data.Dataset:
    """Return one pass of pairs in full batches, drawn afresh on each iteration.

    The number of pairs varies from draw to draw. The declared length leaves room for that,
    and further draws fill what is left of it.
    """
    if not isinstance(batch_size, int | np.integer) or batch_size < 1:
        raise InputError(f"batch_size must be a whole number of at least 1; got {batch_size!r}")
    blocks = maker.blocks
    candidates = len(blocks.corpus) * 2 * blocks.halo * (1 + blocks.options.negatives)
    steps = min(-(-candidates // _CANDIDATES_PER_STEP), len(blocks.corpus))
    pairs = sum(_draw(maker.count, step) for step in _plan(blocks, steps, 0))
    if not pairs:
        raise InputError("subsampling leaves this corpus no pairs; raise `sample`, or set it to 0")
    batches = math.ceil((pairs + 4 * math.sqrt(pairs * 2 * blocks.halo)) / batch_size)

    def draws() -> Iterator[Pairs]:
        number = next_pass()
        for refill in itertools.count():
            yield from (_draw(maker, step) for step in _plan(blocks, steps, number, refill))

    sample = maker(0, 1, np.random.default_rng(0))
    spec = tf.nest.map_structure(lambda a: tf.TensorSpec([None, *a.shape[1:]], a.dtype), sample)
    stream = tf.data.Dataset.from_generator(draws, output_signature=spec)
    return _finish(stream.rebatch(batch_size, drop_remainder=True).take(batches), batches)
