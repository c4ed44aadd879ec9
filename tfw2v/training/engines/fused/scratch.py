"""The memory that one thread works in, and the pointers to it that the kernel passes around."""

import math
from typing import Any, NamedTuple

import numpy as np

from tfw2v.jit import aligned, inlined
from tfw2v.training.blocks import BLOCK, Blocks, Rule
from tfw2v.training.engines.fused.simd import LANES, at, splat, store
from tfw2v.training.engines.fused.terms import DEPTH
from tfw2v.training.engines.fused.tiles import SCORE_ROWS, TILE_ROWS

_HOT_ROWS = 512


class Rows(NamedTuple):
    """The list of rows that a block touches in one table. A slot is a place in it."""

    ids: Any
    slots: Any  # by position in the block
    addresses: Any
    # [slot, lane]. Outputs: how often the pair counts as a positive, and later its gradient.
    # Inputs: how often the row is in the lane's mean. Either way, what its change is weighed by.
    weights: Any
    negative: Any  # outputs only: how often the pair counts as a negative
    shares: Any  # inputs only, in the same memory: what the row weighs in the lane's mean
    # A hash table from ids to `base` + slot. Each list has a higher base, so none clears it.
    seen: Any
    mask: int
    base: int


class Table(NamedTuple):
    """A table, and this thread's copies of its first `hot` rows."""

    shared: Any
    dim: int
    width: int
    hot: int
    copies: Any  # [hot, width]
    originals: Any  # the copies as they were when last shared
    due: Any  # the rows to share after this block


class Work(NamedTuple):
    """What an update needs. Table rows lie `dim` floats apart, and scratch rows `width`.

    Staged rows hold terms: along, neighbouring columns; across, the column of DEPTH rows.
    """

    dim: int
    width: int
    rows_across: Any  # the listed rows of one table
    rows_along: Any  # the last few of them
    lanes_across: Any  # the hidden vectors, and then their changes
    lanes_along: Any
    by_lane: Any  # the hidden vectors, transposed
    weights: Any  # [term, lane], across slots
    lane_masks: Any  # by term: a bit for each lane in which it has weight
    chosen: Any  # a passing list, of terms or of addresses
    tile: Any  # [SCORE_ROWS, LANES]
    trial: Any  # [TILE_ROWS, width]
    trial_addresses: Any
    spare: int  # the address of a row that fills tiles up, and takes unwanted updates
    to_prefetch: Any  # addresses
    waiting: Any  # [1], how many of them are left


class Scratch(NamedTuple):
    """The arrays behind `Rows`, `Table` and `Work`. Two blocks' lists are in use at a time."""

    ids: np.ndarray
    slots: np.ndarray
    addresses: np.ndarray
    weights: np.ndarray
    negative: np.ndarray
    seen: np.ndarray
    lists_made: np.ndarray
    context: np.ndarray
    centres: np.ndarray
    copies: np.ndarray
    originals: np.ndarray
    due: np.ndarray
    rows_across: np.ndarray
    rows_along: np.ndarray
    lane_rows: np.ndarray
    by_lane: np.ndarray
    staged_weights: np.ndarray
    lane_masks: np.ndarray
    chosen: np.ndarray
    waiting: np.ndarray
    to_prefetch: np.ndarray
    tile: np.ndarray
    trial: np.ndarray
    trial_addresses: np.ndarray


def _floats(*shape: int) -> np.ndarray:
    array = aligned(math.prod(shape), np.float32).reshape(shape)
    array[:] = 0
    return array


def _most_rows(rule: Rule, span: int, shared: int) -> int:
    """Return how many rows of one table a block's plan can list."""
    inputs = (span if rule.cbow else BLOCK) * np.diff(rule.subwords.offsets).max(initial=1)
    outputs = span * rule.paths.shape[1] if rule.hierarchical else span + shared
    return int(min(max(inputs, outputs), len(rule.frozen)))


def make_scratch(rule: Rule, outputs: np.ndarray, blocks: Blocks, hot_rows: bool) -> Scratch:
    """Allocate for blocks as wide as these, with or without private copies of frequent rows."""
    (words, dim), span = outputs.shape, blocks.words.shape[1]
    slots = _most_rows(rule, span, blocks.negatives.shape[1]) + SCORE_ROWS
    hot, width = min(words, _HOT_ROWS) * hot_rows, -(-dim // LANES) * LANES
    trial = _floats(TILE_ROWS + 1, width)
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
        copies=_floats(2, hot * width),
        originals=_floats(2, hot * width),
        due=np.zeros((2, slots), np.int32),
        rows_across=_floats(slots // DEPTH, width),
        rows_along=_floats(SCORE_ROWS, width),
        lane_rows=_floats(DEPTH, BLOCK * width),
        by_lane=_floats(width, LANES),
        staged_weights=_floats(slots, LANES),
        lane_masks=np.zeros(slots, np.intp),
        chosen=np.zeros(slots + BLOCK, np.intp),
        waiting=np.zeros(1, np.intp),
        to_prefetch=np.zeros(2 * slots, np.intp),
        tile=_floats(SCORE_ROWS, LANES),
        trial=trial,
        trial_addresses=np.array([row.ctypes.data for row in trial], np.intp),
    )


@inlined
def _part(array: np.ndarray, which: int) -> Any:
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
        shares=_part(scratch.negative, which),
        negative=_part(scratch.negative, which),
        seen=at(scratch.seen, 0),
        mask=len(scratch.seen) - 1,
        base=scratch.lists_made[0] * scratch.ids.shape[1],
    )


@inlined
def table_in(scratch: Scratch, shared: np.ndarray, which: int) -> Table:
    """Point to the input table (0) or the output table (1)."""
    width = scratch.trial.shape[1]
    hot = scratch.copies.shape[1] // width
    copies, originals = _part(scratch.copies, which), _part(scratch.originals, which)
    due = _part(scratch.due, which)
    return Table(at(shared, 0), shared.shape[1], width, hot, copies, originals, due)


@inlined
def work_in(scratch: Scratch, dim: int) -> Work:
    """Point to the update's scratch."""
    for place in range(0, scratch.trial.size, LANES):
        store(at(scratch.trial, 0), place, splat(0))  # a fit that diverged may have left NaN
    return Work(
        dim=dim,
        width=scratch.trial.shape[1],
        rows_across=at(scratch.rows_across, 0),
        rows_along=at(scratch.rows_along, 0),
        lanes_across=at(scratch.lane_rows, 0),
        lanes_along=_part(scratch.lane_rows, DEPTH - 1),
        by_lane=at(scratch.by_lane, 0),
        weights=at(scratch.staged_weights, 0),
        lane_masks=at(scratch.lane_masks, 0),
        chosen=at(scratch.chosen, 0),
        waiting=at(scratch.waiting, 0),
        to_prefetch=at(scratch.to_prefetch, 0),
        tile=at(scratch.tile, 0),
        trial=at(scratch.trial, 0),
        trial_addresses=at(scratch.trial_addresses, 0),
        spare=scratch.trial_addresses[TILE_ROWS],
    )
