"""The tf.data pipelines: passes over a corpus, as blocks or as explicit pairs.

Keras cuts every epoch to the first one's length unless the length is declared. So steps are cut
from raw corpus positions, and subsampled inside. All randomness comes from (seed, pass, step).

A pass gets its number when its first batch is asked for, as Keras opens iterators that it
never reads.
"""

import functools
import math
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfw2v.corpus.corpus import Corpus
from tfw2v.engines.placement import Placement
from tfw2v.errors import InputError, require_count
from tfw2v.model.keras.schedule import PassCounter
from tfw2v.model.state import ModelState
from tfw2v.sampling.block_maker import BlockMaker
from tfw2v.sampling.pairs import contexts_in, draw_negatives

Maker = Callable[[int, int, np.random.Generator], Any]
"""Makes something of the corpus from one position to another."""

_CANDIDATES_PER_STEP = 1 << 22
_THREADS_PER_MAKER = 4


class Origin(NamedTuple):
    """What made a dataset. One derived from it, as by `take`, has none."""

    corpus: Corpus
    passes: PassCounter
    meaning: tuple[object, ...]


_origins: weakref.WeakKeyDictionary[tf.data.Dataset, Origin] = weakref.WeakKeyDictionary()


def _meaning_of_batches(state: ModelState) -> tuple[object, ...]:
    words = state.vocabulary.words, state.vocabulary.item_order
    return *words, state.architecture, state.objective, state.options.window


def origin_of(data: object, state: ModelState) -> Origin | None:
    """Return what made some data, and refuse it if its ids mean something else to this model."""
    origin = _origins.get(data) if isinstance(data, tf.data.Dataset) else None
    if origin and origin.meaning != _meaning_of_batches(state):
        raise InputError("a model with other words or settings made this dataset; make it again")
    return origin


def _plan(maker: BlockMaker, steps: int, *key: int) -> np.ndarray:
    """Return [steps, 3]: each step's start, stop and seed, in the order of one pass."""
    random = np.random.default_rng([maker.sampling.seed, *key])
    bounds = np.linspace(0, len(maker.corpus), steps + 1).round().astype(np.int64)
    order = random.permutation(steps)
    return np.stack([bounds[order], bounds[order + 1], random.integers(2**63, size=steps)], axis=1)


def _draw(make: Maker, step: np.ndarray) -> Any:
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


def _drawing(maker: Maker) -> Callable[..., Any]:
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


def of_blocks(
    corpus: Corpus, state: ModelState, passes: PassCounter, placement: Placement, steps: int | None
) -> tf.data.Dataset:
    """Return this worker's share of a pass in `steps` batches, drawn afresh on each iteration."""
    if not state.objective.runs_on_engines:
        raise InputError("full softmax runs on stock Keras; use model.pairs(corpus)")
    maker = BlockMaker(corpus, state.sampling())
    placement.require_same(corpus.identity)
    if steps is None:
        steps = placement.steps_per_epoch(len(corpus), maker.span + maker.shared)
    count, share = require_count("steps", steps), (placement.worker, placement.workers)
    planned = _steps(
        tf.data.Dataset.range(1), lambda _: _share(_plan(maker, count, passes.next()), *share)
    )
    makers = -(-placement.threads // _THREADS_PER_MAKER)
    dataset = _finish(planned.map(_drawing(maker), num_parallel_calls=makers), count)
    _origins[dataset] = Origin(corpus, passes, _meaning_of_batches(state))
    return dataset


def of_pairs(
    corpus: Corpus, state: ModelState, passes: PassCounter, batch_size: int, avoid_contexts: bool
) -> tf.data.Dataset:
    """Return one pass of pairs in full batches, drawn afresh on each iteration.

    The number of pairs varies from draw to draw. The declared length leaves room for that,
    and further draws fill what is left of it.
    """
    blocks = BlockMaker(corpus, state.sampling()._replace(draws_windows=True))
    batch_size, negatives = require_count("batch_size", batch_size), state.options.negatives

    def count_pairs(start: int, stop: int, random: np.random.Generator) -> int:
        return len(state.architecture.pairs(*contexts_in(blocks(start, stop, random)))[0])

    def make_pairs(start: int, stop: int, random: np.random.Generator) -> object:
        centres, contexts = contexts_in(blocks(start, stop, random))
        pairs = state.architecture.pairs(centres, contexts)
        order = random.permutation(len(pairs[0]))
        rows, targets, words = (part[order] for part in pairs)
        avoided = np.column_stack([words, contexts[rows]]) if avoid_contexts else words[:, None]
        candidates, labels = state.objective.candidates(
            state, words, lambda: draw_negatives(blocks.negatives, avoided, negatives, random)
        )
        return (targets, candidates), labels

    candidates = len(corpus) * 2 * blocks.halo * (1 + negatives)
    steps = min(-(-candidates // _CANDIDATES_PER_STEP), len(corpus))
    pairs = sum(_draw(count_pairs, step) for step in _plan(blocks, steps, 0))
    if not pairs:
        raise InputError("subsampling leaves this corpus no pairs; raise --sample, or set it to 0")
    batches = math.ceil((pairs + 4 * math.sqrt(pairs * 2 * blocks.halo)) / batch_size)

    @tf.autograph.experimental.do_not_convert
    def draws_of_a_pass(_: tf.Tensor) -> tf.data.Dataset:
        number = tf.ensure_shape(tf.numpy_function(passes.next, [], tf.int64), [])
        return tf.data.Dataset.from_tensors(number).repeat().enumerate()

    draws = tf.data.Dataset.range(1).flat_map(draws_of_a_pass)
    planned = _steps(draws, lambda draw, number: _plan(blocks, steps, number, draw))
    stream = planned.map(_drawing(make_pairs)).rebatch(batch_size, drop_remainder=True)
    dataset = _finish(stream.take(batches), batches)
    _origins[dataset] = Origin(corpus, passes, _meaning_of_batches(state))
    return dataset
