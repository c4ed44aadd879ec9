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
    """What an update needs. Table rows lie `dim` floats apart, and scratch rows `width`.

    To stage rows is to copy them here as terms; terms.py says what along and across mean.
    """

    dim: int
    width: int
    rows_across: Pointer  # the listed rows of one table
    rows_along: Pointer  # the last few of them
    lanes_across: Pointer  # a row for each lane: what `_scatter` adds to the table
    lanes_along: Pointer
    by_lane: Pointer  # the hidden vectors, transposed
    weights: Pointer  # [term, lane], across slots
    lane_masks: Pointer  # by term: a bit for each lane in which it has weight
    chosen_terms: Pointer  # those with weight in a tile of lanes
    lane_addresses: Pointer  # of each lane's one input row
    # Three uses of one small array, which is soon free again.
    scores: Pointer  # [SCORE_ROWS, LANES]
    tile_weights: Pointer  # [TILE_ROWS, LANES], as terms
    lane_squares: Pointer  # [LANES]
    shrinks: Pointer  # by slot: the share of the row that weight decay takes
    trial: Pointer  # [TILE_ROWS, width]
    trial_addresses: Pointer
    spare: int  # the address of a row that fills tiles up, and takes unwanted updates
    to_prefetch: Pointer  # addresses
    waiting: Pointer  # [1], how many of them are left


class Scratch(NamedTuple):
    """The arrays behind `Rows` and `Work`. Two blocks' lists are in use at a time."""

    ids: np.ndarray
    slots: np.ndarray
    addresses: np.ndarray
    weights: np.ndarray
    negative: np.ndarray
    seen: np.ndarray
    lists_made: np.ndarray
    context: np.ndarray
    centres: np.ndarray
    work: Work  # of arrays; `work_in` gives their pointers


def _floats(*shape: int) -> np.ndarray:
    array = aligned(math.prod(shape), np.float32).reshape(shape)
    array[:] = 0
    return array


def _most_rows(rule: Rule, span: int, shared: int) -> int:
    """Return how many rows of one table a block's plan can list."""
    return min(span * rule.paths.shape[1] + span + shared, len(rule.frozen))


def make_scratch(rule: Rule, dim: int, blocks: Blocks) -> Scratch:
    """Allocate for blocks as wide as these."""
    span, width = blocks.words.shape[1], -(-dim // LANES) * LANES
    slots = _most_rows(rule, span, blocks.negatives.shape[1]) + SCORE_ROWS
    trial, tile = _floats(TILE_ROWS + 1, width), _floats(SCORE_ROWS, LANES)
    lane_rows, chosen = _floats(DEPTH, BLOCK * width), np.zeros(slots + BLOCK, np.intp)
    work = Work(
        dim=dim,
        width=width,
        rows_across=_floats(slots // DEPTH, width),
        rows_along=_floats(SCORE_ROWS, width),
        lanes_across=lane_rows[0],
        lanes_along=lane_rows[-1],
        by_lane=_floats(width, LANES),
        weights=_floats(slots, LANES),
        lane_masks=np.zeros(slots, np.intp),
        chosen_terms=chosen,
        lane_addresses=chosen,
        scores=tile,
        tile_weights=tile,
        lane_squares=tile,
        shrinks=_floats(slots),
        trial=trial,
        trial_addresses=np.array([row.ctypes.data for row in trial], np.intp),
        spare=trial[TILE_ROWS].ctypes.data,
        to_prefetch=np.zeros(2 * slots, np.intp),
        waiting=np.zeros(1, np.intp),
    )
    return Scratch(
        ids=np.zeros((4, slots), np.int32),
        slots=np.zeros((4, span), np.int32),
        addresses=np.zeros((4, slots), np.intp),
        weights=_floats(4, slots * LANES),
        negative=_floats(4, slots * LANES),
        seen=np.full(max(2 << slots.bit_length(), 2048), -1, np.intp),
        lists_made=np.zeros(1, np.intp),
        context=_floats(span, LANES),
        centres=_floats(BLOCK, LANES),
        work=work,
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
def work_in(typing_context: object, work: types.NamedTuple) -> object:
    """Return a `Work` with a pointer for each array, which is far smaller to pass around."""
    kinds = [types.CPointer(kind.dtype) if isinstance(kind, types.Array) else kind for kind in work]
    result = types.NamedTuple(kinds, Work)

    def generate(context: Any, builder: IRBuilder, _: object, values: tuple[Value]) -> Value:
        fields = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(work, cgutils.unpack_tuple(builder, values[0]), strict=True)
        ]
        return context.make_tuple(builder, result, fields)

    return result(work), generate
