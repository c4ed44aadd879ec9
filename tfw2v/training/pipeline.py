"""The tf.data pipelines: passes over a corpus, as blocks or as explicit pairs.

Keras cuts every epoch to the first one's length unless the length is declared. So steps are cut
from raw corpus positions, and subsampled inside. All randomness comes from (seed, pass, step).

`next_pass` numbers the passes. It is called when the first batch is asked for, because Keras
opens iterators that it never reads.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tfw2v.errors import InputError
from tfw2v.training.block_maker import BlockMaker
from tfw2v.training.engines.choice import EngineChoice
from tfw2v.training.pair_maker import PairMaker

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


def _in_graph(function: Callable[..., Any], example: Any) -> Callable[..., Any]:
    """Wrap a NumPy function for `Dataset.map`. Its results are like `example`, at any length."""
    arrays = tf.nest.flatten(example)

    @tf.autograph.experimental.do_not_convert
    def call(*arguments: tf.Tensor) -> Any:
        results = tf.numpy_function(
            lambda *values: tf.nest.flatten(function(*values)), arguments, [a.dtype for a in arrays]
        )
        for result, array in zip(results, arrays, strict=True):
            result.set_shape([None, *array.shape[1:]])
        return tf.nest.pack_sequence_as(example, results)

    return call


def _steps(keys: tf.data.Dataset, plan: Callable[..., np.ndarray]) -> tf.data.Dataset:
    return keys.map(_in_graph(plan, np.zeros((0, 3), np.int64))).unbatch()


def _drawing(maker: BlockMaker | PairMaker) -> Callable[..., Any]:
    return _in_graph(functools.partial(_draw, maker), _draw(maker, np.array([0, 1, 0])))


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

    def plan(_: int) -> np.ndarray:
        return _share(_plan(maker, steps, next_pass()), engine.team.worker, engine.team.workers)

    planned = _steps(tf.data.Dataset.range(1), plan)
    makers = -(-engine.threads // _THREADS_PER_MAKER)
    return _finish(planned.map(_drawing(maker), num_parallel_calls=makers), steps)


def pair_dataset(
    maker: PairMaker, batch_size: int, next_pass: Callable[[], int]
) -> tf.data.Dataset:
    """Return one pass of pairs in full batches, drawn afresh on each iteration.

    The number of pairs varies from draw to draw. The declared length leaves room for that,
    and further draws fill what is left of it.
    """
    blocks = maker.blocks
    candidates = len(blocks.corpus) * 2 * blocks.halo * (1 + blocks.options.negatives)
    steps = min(-(-candidates // _CANDIDATES_PER_STEP), len(blocks.corpus))
    pairs = sum(_draw(maker.count, step) for step in _plan(blocks, steps, 0))
    if not pairs:
        raise InputError("subsampling leaves this corpus no pairs; raise `sample`, or set it to 0")
    batches = math.ceil((pairs + 4 * math.sqrt(pairs * 2 * blocks.halo)) / batch_size)

    @tf.autograph.experimental.do_not_convert
    def draws_of_a_pass(_: tf.Tensor) -> tf.data.Dataset:
        number = tf.ensure_shape(tf.numpy_function(next_pass, [], tf.int64), [])
        return tf.data.Dataset.from_tensors(number).repeat().enumerate()

    draws = tf.data.Dataset.range(1).flat_map(draws_of_a_pass)
    planned = _steps(draws, lambda draw, number: _plan(blocks, steps, number, draw))
    stream = planned.map(_drawing(maker))
    return _finish(stream.rebatch(batch_size, drop_remainder=True).take(batches), batches)
