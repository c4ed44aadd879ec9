"""The one update, for one planned block. docs/architecture.md gives the formulas."""

import math

from tfw2v.engines.fused import simd, tiles
from tfw2v.engines.fused.logistic import logistic
from tfw2v.engines.fused.scratch import Rows, Work
from tfw2v.engines.fused.simd import LANES, Lanes, Pointer, at, load, splat, store
from tfw2v.engines.fused.terms import DEPTH, across, multiply_add, store_along
from tfw2v.engines.fused.tiles import SCORE_ROWS, TILE_ROWS
from tfw2v.engines.rule import MAX_UPDATE_NORM, Rule, Trainable
from tfw2v.jit import compiled, inlined
from tfw2v.sampling.blocks import BLOCK


@inlined
def _prefetch_some(rows: int, work: Work) -> None:
    """Fetch a few of the next block's rows. Many at once would stall the core."""
    waiting = work.waiting[0]
    work.waiting[0] = max(waiting - rows, 0)
    for place in range(waiting - 1, work.waiting[0] - 1, -1):
        simd.prefetch(work.to_prefetch[place], 4 * work.dim)


@inlined
def _stage_weights(weights: Pointer, first: int, stop: int, work: Work) -> None:
    for term in range(first // DEPTH, (stop + DEPTH - 1) // DEPTH):
        place = term * DEPTH * LANES
        weight = across(load(weights, place), load(weights, place + (DEPTH - 1) * LANES))
        store(work.weights, term * LANES, weight)
        work.lane_masks[term] = simd.nonzero_bits(weight)


@compiled
def _gather(count: int, work: Work) -> None:
    """Stage, for each lane, the sum of the staged table rows by the staged weights."""
    for lane in range(0, BLOCK, TILE_ROWS):
        used, tile = 0, (2**TILE_ROWS - 1) << lane
        for term in range((count + DEPTH - 1) // DEPTH):
            work.chosen_terms[used] = term
            used += work.lane_masks[term] & tile != 0
        _prefetch_some(3, work)
        out = at(work.lanes_across, lane // DEPTH * work.width)
        along, weights = at(work.lanes_along, lane * work.width), at(work.weights, lane)
        tiles.gather_tile(out, along, weights, work.rows_across, work.chosen_terms, used, work.dim)


@compiled
def _add_lanes(
    addresses: Pointer, weights: Pointer, shrinks: Pointer, lanes: int, work: Work
) -> None:
    """Shrink a tile's rows, and add to them their weighted sums of the staged lanes."""
    for row in range(TILE_ROWS):
        store_along(at(work.tile_weights, row * LANES), load(weights, row * LANES))
    low, high = simd.lowest_bit(lanes) // DEPTH, simd.highest_bit(lanes) // DEPTH
    tiles.scatter_tile(
        addresses, shrinks, work.tile_weights, work.lanes_across, low, high + 1, work.dim
    )


@inlined
def _clip_tile(weights: Pointer, shrinks: Pointer, lanes: int, work: Work) -> None:
    """Work out a tile's updates on the side, and scale the weights of those that are too long."""
    _add_lanes(work.trial_addresses, weights, shrinks, lanes, work)
    for row in range(TILE_ROWS):
        squares = splat(0)
        for place in range(row * work.width, (row + 1) * work.width, LANES):
            squares = squares + load(work.trial, place) * load(work.trial, place)
            store(work.trial, place, splat(0))
        scale = MAX_UPDATE_NORM / max(math.sqrt(simd.total(squares)), MAX_UPDATE_NORM)
        store(weights, row * LANES, load(weights, row * LANES) * splat(scale))
        shrinks[row] *= scale


@inlined
def _lane_lengths(work: Work) -> Lanes:
    for lane in range(BLOCK):
        row, squares = at(work.lanes_along, lane * work.width), splat(0)
        for column in range(0, work.width // DEPTH, LANES):
            squares = multiply_add(load(row, column), load(row, column), squares)
        work.lane_squares[lane] = simd.total(squares)
    return simd.root(load(work.lane_squares, 0))


@compiled
def _scatter(
    addresses: Pointer, amounts: Pointer, start: int, stop: int, lengths: Lanes, work: Work
) -> None:
    """Add to some listed rows their weighted sums of the staged lanes, clipped."""
    for first in range(start, stop, TILE_ROWS):
        weights, shrinks = at(amounts, first * LANES), at(work.shrinks, first)
        lanes, may_be_long = 0, False
        for row in range(TILE_ROWS):
            weight = load(weights, row * LANES)
            lanes |= simd.nonzero_bits(weight)
            # The triangle inequality clears most updates before they are worked out.
            may_be_long |= simd.total(simd.magnitude(weight) * lengths) > MAX_UPDATE_NORM
        if may_be_long:
            _clip_tile(weights, shrinks, lanes, work)
        for row in range(TILE_ROWS):
            shrinks[row] = min(shrinks[row], 1)
        _prefetch_some(TILE_ROWS // 2, work)
        if lanes:
            _add_lanes(at(addresses, first), weights, shrinks, lanes, work)


@compiled
def _slow_down(rows: Rows, first: int, stop: int, paces: Pointer, work: Work) -> None:
    """Scale the changes that some listed rows are about to get."""
    for slot in range(first, stop):
        pace = paces[rows.ids[slot]]
        store(rows.weights, slot * LANES, load(rows.weights, slot * LANES) * splat(pace))
        work.shrinks[slot] *= pace


@inlined
def _form_hidden(inputs: Rows, count: int, rule: Rule, work: Work) -> None:
    """Stage each lane's hidden vector, and its transpose."""
    if rule.averages_context:
        weights, zero, sizes = inputs.weights, splat(0), splat(0)
        for slot in range(count):
            sizes = sizes + load(weights, slot * LANES)
        share = splat(1) / simd.if_less(zero, sizes, sizes, splat(1))  # an idle lane's size is zero
        for slot in range(count):
            store(inputs.shares, slot * LANES, load(weights, slot * LANES) * share)
        for first in range(0, count, SCORE_ROWS):
            _stage_some(inputs, first, min(first + SCORE_ROWS, count), work)
        _stage_weights(inputs.shares, 0, count, work)
        _gather(count, work)
    else:  # a mean of one row is that row
        for lane in range(BLOCK):
            work.lane_addresses[lane] = inputs.addresses[inputs.slots[lane]]
        tiles.stage_rows(work.lanes_across, work.lanes_along, work.lane_addresses, BLOCK, work.dim)
    for column in range(0, work.width // DEPTH, LANES):
        tiles.transpose_tile(
            at(work.by_lane, column * LANES), at(work.lanes_along, column), work.width
        )


@inlined
def _stage_some(rows: Rows, first: int, stop: int, work: Work) -> Pointer:
    """Stage up to SCORE_ROWS listed rows, and return where they lie along."""
    out = at(work.rows_across, first // DEPTH * work.width)
    along = work.rows_along if DEPTH > 1 else out
    tiles.stage_rows(out, along, at(rows.addresses, first), stop - first, work.dim)
    _prefetch_some(SCORE_ROWS // 2, work)
    return along


@inlined
def update_block(
    plan: tuple[Rows, int, Rows, int, Lanes], learn: Trainable, rule: Rule, rate: float, work: Work
) -> Lanes:
    """Apply one block's update and return its loss by lane. The next block's rows prefetch."""
    (inputs, input_count, outputs, count, pairs), (train_inputs, train_outputs) = plan, learn
    _form_hidden(inputs, input_count, rule, work)
    loss, lengths, decay = splat(0), _lane_lengths(work), rate * rule.weight_decay
    for first in range(0, count, SCORE_ROWS):  # few enough rows to stay in the nearest cache
        stop = min(first + SCORE_ROWS, count)
        tiles.score_tile(
            work.scores, _stage_some(outputs, first, stop, work), work.by_lane, work.dim
        )
        for slot in range(first, stop):
            place, score = slot * LANES, load(work.scores, (slot - first) * LANES)
            positive, negative = load(outputs.weights, place), load(outputs.negative, place)
            pair_loss, gradient = logistic(score, positive, negative)
            if decay:  # every node of a path belongs to the true word
                uses = positive + negative if rule.follows_paths else positive
                work.shrinks[slot] = decay * simd.total(uses)
            loss = loss + pair_loss
            store(outputs.gradients, place, gradient * splat(rate))
        _stage_weights(outputs.gradients, first, stop, work)
        if train_outputs:
            if len(rule.paces):
                _slow_down(outputs, first, stop, at(rule.paces, rule.paces.shape[1]), work)
            _scatter(outputs.addresses, outputs.gradients, first, stop, lengths, work)
    if train_inputs:
        _gather(count, work)
        for slot in range(input_count):
            if rule.frozen[inputs.ids[slot]]:
                inputs.addresses[slot] = work.spare
            if decay:
                work.shrinks[slot] = decay * simd.total(load(inputs.weights, slot * LANES) * pairs)
        if len(rule.paces):
            _slow_down(inputs, 0, input_count, at(rule.paces, 0), work)
        # As in the C tool, each row of a mean gets the whole change.
        _scatter(inputs.addresses, inputs.weights, 0, input_count, _lane_lengths(work), work)
    _prefetch_some(work.waiting[0], work)
    return loss
