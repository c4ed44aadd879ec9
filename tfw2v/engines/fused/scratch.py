"""The memory that one thread works in, and the pointers to it that the kernel passes around."""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.extending import intrinsic

from tfw2v.engines.fused.simd import LANES, Pointer, at
from tfw2v.engines.fused.terms import DEPTH
from tfw2v.engines.fused.tiles import SCORE_ROWS, TILE_ROWS
from tfw2v.engines.rule import Rule
from tfw2v.jit import aligned, cgutils, inlined
from tfw2v.sampling.blocks import BLOCK, Blocks

CHUNK = 24
"""Listed rows that are worked on together. They should fit in the nearest cache."""


class Rows(NamedTuple):
    """The list of rows that a block touches in one table. A slot is a place in it."""

    ids: Pointer
    slots: Pointer  # by position in the block
    addresses: Pointer
    # Two arrays of [slot, lane]. Each has a second name, for what it holds later.
    weights: Pointer  # how often a pair counts as a positive, or an input row is in the lane's mean
    gradients: Pointer  # outputs: then the pair's gradient, times the rate
    negative: Pointer  # outputs: how often the pair counts as a negative
    shares: Pointer  # inputs: what the row weighs in the lane's mean
    # A hash table from ids to `base` + slot. Each list has a higher base, so none clears it.
    seen: Pointer
    mask: int
    base: int


class Work(NamedTuple):
    """What an update needs. Whatever is named for rows holds their addresses.

    To stage rows is to copy them here as terms; terms.py says what along and across mean.
    """

    dim: int
    # A float32 row for each lane.
    hidden_rows: Pointer  # in `mean_rows`, or in the input table
    mean_rows: Pointer
    change_rows: Pointer  # what the hidden vectors should change by
    # Room for staging.
    lane_rows_across: Pointer
    lane_rows_along: Pointer
    listed_rows_across: Pointer  # up to CHUNK listed rows of one table
    listed_rows_along: Pointer  # the last few of them
    by_lane: Pointer  # [term, lane]: the hidden vectors, transposed
    weights: Pointer  # [term, lane], across a chunk's slots
    lane_masks: Pointer  # by term: a bit for each lane in which it has weight
    tile_weights: Pointer  # [TILE_ROWS, term], along the lanes
    scores: Pointer  # [SCORE_ROWS, LANES]
    hidden_lengths: Pointer  # [LANES]
    partial_sums: Pointer  # [pair of rows, LANES]
    squares: Pointer
    scales: Pointer  # [LANES]
    shrinks: Pointer  # by slot: the share of the row that weight decay takes
    no_shrinks: Pointer
    whole_shrinks: Pointer
    trial_rows: Pointer  # [TILE_ROWS]
    spare: int  # the address of a row that fills tiles up, and takes unwanted updates
    to_prefetch: Pointer  # addresses
    waiting: Pointer  # [1], how many of them are left


class Singles(NamedTuple):
    """The output rows that concern only one lane, with one number each where `Rows` has 16."""

    places: Pointer  # in the list's weights
    other_slots: Pointer  # those that stay in the list
    addresses: Pointer
    hidden_rows: Pointer  # of their lanes
    change_rows: Pointer
    lengths: Pointer  # of the hidden vectors
    positive: Pointer
    negative: Pointer
    paces: Pointer
    # Of 16 at a time.
    scores: Pointer
    kept: Pointer  # the share that weight decay leaves
    steps: Pointer


class Scratch(NamedTuple):
    """The arrays behind `Rows`, `Work` and `Singles`. Two blocks' lists are in use at a time."""

    ids: np.ndarray
    slots: np.ndarray
    addresses: np.ndarray
    weights: np.ndarray
    negative: np.ndarray
    seen: np.ndarray
    lists_made: np.ndarray
    distances: np.ndarray  # [position, lane], from that lane's centre
    sides: np.ndarray  # [position, lane]: what a word there counts for, before or after it
    context: np.ndarray
    centres: np.ndarray
    rows: np.ndarray  # the memory of all that `work` has addresses of
    work: Work  # of arrays; `pointers_to` gives their pointers
    singles: Singles


def _floats(*shape: int, value: Any = 0) -> np.ndarray:
    array = aligned(math.prod(shape), np.float32).reshape(shape)
    array[:] = value
    return array


def _make_work(dim: int, slots: int, rows: np.ndarray) -> Work:
    unused = iter(range(len(rows)))

    def some_rows(count: int) -> np.ndarray:
        return np.array([rows[next(unused)].ctypes.data for _ in range(count)], np.intp)

    return Work(
        dim=dim,
        change_rows=some_rows(BLOCK),
        mean_rows=some_rows(BLOCK),
        hidden_rows=np.zeros(BLOCK, np.intp),
        lane_rows_across=some_rows(BLOCK // DEPTH),
        lane_rows_along=some_rows(BLOCK),
        listed_rows_across=some_rows(CHUNK // DEPTH),
        listed_rows_along=some_rows(SCORE_ROWS),
        by_lane=_floats(rows.shape[1], LANES),
        weights=_floats(CHUNK, LANES),
        lane_masks=np.zeros(CHUNK + LANES, np.int32),
        tile_weights=_floats(TILE_ROWS, LANES),
        scores=_floats(SCORE_ROWS, LANES),
        hidden_lengths=_floats(LANES),
        partial_sums=_floats(2 * LANES, LANES),
        squares=_floats(2 * LANES),
        scales=_floats(LANES),
        shrinks=_floats(slots),
        no_shrinks=_floats(TILE_ROWS),
        whole_shrinks=_floats(TILE_ROWS, value=1),
        trial_rows=some_rows(TILE_ROWS),
        spare=int(some_rows(1)[0]),
        to_prefetch=np.zeros(2 * slots, np.intp),
        waiting=np.zeros(1, np.intp),
    )


def make_scratch(rule: Rule, dim: int, blocks: Blocks) -> Scratch:
    """Allocate for blocks as wide as these."""
    span, shared = blocks.words.shape[1], blocks.negatives.shape[1]
    slots = span * rule.paths.shape[1] + span + shared + 2 * LANES  # the most that a list can take
    rows = _floats(4 * BLOCK + CHUNK + SCORE_ROWS + TILE_ROWS + 1, -(-dim // LANES) * LANES)
    ahead = np.arange(span)[:, None] - (span - BLOCK) // 2 - np.arange(LANES)  # of the centre
    looks_back = ahead > 0 if rule.averages_context else ahead < 0
    integers = (np.zeros(slots, np.intp) for _ in range(5))
    return Scratch(
        ids=np.zeros((4, slots), np.int32),
        slots=np.zeros((4, span), np.int32),
        addresses=np.zeros((4, slots), np.intp),
        weights=_floats(4, slots * LANES),
        negative=_floats(4, slots * LANES),
        seen=np.full(max(2 << slots.bit_length(), 2048), -1, np.intp),
        lists_made=np.zeros(1, np.intp),
        distances=_floats(span, LANES, value=np.abs(ahead)),
        sides=_floats(span, LANES, value=np.where(looks_back, rule.backward_weight, ahead != 0)),
        context=_floats(span, LANES),
        centres=_floats(BLOCK, LANES),
        rows=rows,
        work=_make_work(dim, slots, rows),
        singles=Singles(*integers, *(_floats(slots, value=1) for _ in range(7))),
    )


@inlined
def _part(array: np.ndarray, which: int) -> Pointer:
    return at(array, which * array.shape[1])


@inlined
def new_list(scratch: Scratch) -> Rows:
    """Return an empty list, in the place of the fourth last."""
    scratch.lists_made[0] += 1
    which = scratch.lists_made[0] & 3
    return Rows(
        ids=_part(scratch.ids, which),
        slots=_part(scratch.slots, which),
        addresses=_part(scratch.addresses, which),
        weights=_part(scratch.weights, which),
        gradients=_part(scratch.weights, which),
        shares=_part(scratch.negative, which),
        negative=_part(scratch.negative, which),
        seen=at(scratch.seen, 0),
        mask=len(scratch.seen) - 1,
        base=scratch.lists_made[0] * scratch.ids.shape[1],
    )


@intrinsic
def pointers_to(typing_context: object, work: types.NamedTuple) -> object:
    """Return a named tuple with a pointer for each array, which is far smaller to pass around."""
    kinds = [types.CPointer(kind.dtype) if isinstance(kind, types.Array) else kind for kind in work]
    result = types.NamedTuple(kinds, work.instance_class)

    def generate(context: Any, builder: IRBuilder, _: object, values: tuple[Value]) -> Value:
        fields = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(work, cgutils.unpack_tuple(builder, values[0]), strict=True)
        ]
        return context.make_tuple(builder, result, fields)

    return result(work), generate
