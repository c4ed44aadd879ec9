"""The one update, for one planned block. docs/architecture.md gives the formulas."""

import math
from typing import Any, NamedTuple

from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from tfw2v.training.blocks import BLOCK, MAX_UPDATE_NORM
from tfw2v.training.engines.fused.logistic import logistic
from tfw2v.training.engines.fused.plan import Rows
from tfw2v.training.engines.fused.simd import (
    LANES,
    at,
    compiled,
    if_less,
    inlined,
    load,
    magnitude,
    nonzero_bits,
    prefetch_row,
    root,
    splat,
    store,
    total,
)
from tfw2v.training.engines.fused.tiles import (
    SCORE_ROWS,
    TILE_ROWS,
    gather_tile,
    scatter_tile,
    score_tile,
    transpose_tile,
)


class Work(NamedTuple):
    """Pointers to a thread's scratch, with the length of a table row and of a scratch row."""

    dim: int
    width: int
    hidden: Any  # [BLOCK, width]
    by_lane: Any  # `hidden`, transposed
    hidden_change: Any
    trial: Any  # [TILE_ROWS + 1, width]; the last row takes the updates that nothing needs
    trial_addresses: Any
    lengths: Any
    lanes: Any  # by slot: a bit for each lane in which it has weight
    slots: Any


@inlined
def _prefetch_rows(addresses: Any, first: int, stop: int, dim: int) -> None:
    for slot in range(first, stop):
        prefetch_row(addresses[slot], dim)


@inlined
def _squared_length(row: Any, width: int) -> Any:
    squares = splat(0)
    for column in range(0, width, LANES):
        squares = squares + load(row, column) * load(row, column)
    return total(squares)


@compiled
def _gather(out: Any, weights: Any, addresses: Any, count: int, work: Work) -> None:
    """Set each lane's row of `out` to the weighted sum of the listed rows."""
    for slot in range(count):
        work.lanes[slot] = nonzero_bits(load(weights, slot * LANES))
    for lane in range(0, BLOCK, TILE_ROWS):
        used, wanted = 0, (2**TILE_ROWS - 1) << lane
        for slot in range(count):
            work.slots[used] = slot
            used += work.lanes[slot] & wanted != 0
        gather_tile(
            at(out, lane * work.width), at(weights, lane), addresses, work.slots, used, work.dim
        )


@compiled
def _clip_tile(weights: Any, source: Any, work: Work) -> None:
    """Work out a tile's updates on the side, and scale the weights of those that are too long."""
    for column in range(0, TILE_ROWS * work.width, LANES):
        store(work.trial, column, splat(0))
    scatter_tile(work.trial_addresses, weights, source, 0, BLOCK, work.dim)
    for row in range(TILE_ROWS):
        length = math.sqrt(_squared_length(at(work.trial, row * work.width), work.width))
        scale = splat(MAX_UPDATE_NORM / max(length, MAX_UPDATE_NORM))
        store(weights, row * LANES, load(weights, row * LANES) * scale)


@compiled
def _scatter(rows: Rows, count: int, source: Any, work: Work) -> None:
    """Add to each listed row its weighted sum of the lanes' rows of `source`, clipped."""
    for lane in range(BLOCK):
        work.lengths[lane] = _squared_length(at(source, lane * work.width), work.width)
    lengths = root(load(work.lengths, 0))
    for first in range(0, count, TILE_ROWS):
        weights = at(rows.positive, first * LANES)
        lanes, may_be_long = 0, False
        for row in range(TILE_ROWS):
            weight = load(weights, row * LANES)
            lanes |= nonzero_bits(weight)
            # The triangle inequality clears most updates before they are worked out.
            may_be_long |= total(magnitude(weight) * lengths) > MAX_UPDATE_NORM
        if may_be_long:
            _clip_tile(weights, source, work)
        if lanes:
            low, high = trailing_zeros(lanes), 64 - leading_zeros(lanes)
            scatter_tile(at(rows.addresses, first), weights, source, low, high, work.dim)


@inlined
def _form_hidden(inputs: Rows, count: int, work: Work) -> None:
    means, half, sizes = inputs.negative, splat(0.5), splat(0)
    for slot in range(count):
        sizes = sizes + load(means, slot * LANES)
    share = splat(1) / if_less(sizes, half, half, sizes)  # an idle lane's size is zero
    for slot in range(count):
        store(means, slot * LANES, load(means, slot * LANES) * share)
    _gather(work.hidden, means, inputs.addresses, count, work)
    for column in range(work.width - LANES, -1, -LANES):
        start = max(min(column, work.dim - LANES), 0)
        transpose_tile(at(work.by_lane, start * LANES), at(work.hidden, column), work.width)


@inlined
def update_block(
    plan: Any, following: Any, tables: Any, frozen: Any, rate: float, work: Work
) -> Any:
    """Apply one block's update and return its loss by lane. The next block's rows prefetch."""
    inputs, input_count, outputs, count = plan
    next_inputs, next_input_count, next_outputs, next_count = following
    _form_hidden(inputs, input_count, work)

    loss, scores = splat(0), work.hidden_change
    for first in range(0, count, SCORE_ROWS):
        score_tile(scores, at(outputs.addresses, first), work.by_lane, work.dim)
        for slot in range(first, min(first + SCORE_ROWS, count)):
            _prefetch_rows(next_outputs.addresses, slot, min(slot + 1, next_count), work.dim)
            place, score = slot * LANES, load(scores, (slot - first) * LANES)
            pair_loss, gradient = logistic(
                score, load(outputs.positive, place), load(outputs.negative, place)
            )
            loss = loss + pair_loss
            store(outputs.positive, place, gradient * splat(rate))
    _prefetch_rows(next_outputs.addresses, count, next_count, work.dim)

    if tables.train_inputs:
        _gather(work.hidden_change, outputs.positive, outputs.addresses, count, work)
    _prefetch_rows(next_inputs.addresses, 0, next_input_count // 2, work.dim)
    if tables.train_outputs:
        _scatter(outputs, count, work.hidden, work)
    _prefetch_rows(next_inputs.addresses, next_input_count // 2, next_input_count, work.dim)
    if tables.train_inputs:
        for slot in range(input_count):
            if frozen[inputs.ids[slot]]:
                inputs.addresses[slot] = work.trial_addresses[TILE_ROWS]
        # As in the C tool, each row of a mean gets the whole change.
        _scatter(inputs, input_count, work.hidden_change, work)
    return loss
