"""Weighted sums of rows: from listed rows into the lanes, and from the lanes into listed rows."""

from tfw2v.engines.fused import simd, terms, tiles
from tfw2v.engines.fused.scratch import Rows, Work
from tfw2v.engines.fused.simd import LANES, Lanes, Pointer, at, load, splat, store
from tfw2v.engines.fused.terms import DEPTH
from tfw2v.engines.fused.tiles import TILE_ROWS
from tfw2v.engines.rule import MAX_UPDATE_NORM
from tfw2v.jit import compiled, inlined
from tfw2v.sampling.blocks import BLOCK


@inlined
def prefetch_some(rows: int, work: Work) -> None:
    """Fetch a few of the next block's rows. Many at once would stall the core."""
    waiting = work.waiting[0]
    work.waiting[0] = max(waiting - rows, 0)
    for place in range(waiting - 1, work.waiting[0] - 1, -1):
        simd.prefetch(work.to_prefetch[place], 4 * work.dim)


@compiled
def _stage(across: Pointer, along: Pointer, rows: Pointer, count: int, dim: int) -> None:
    tiles.stage_rows(across, along, rows, count, dim)


@inlined
def staged(
    rows: Pointer, count: int, across: Pointer, along: Pointer, dim: int
) -> tuple[Pointer, Pointer]:
    """Return some rows as terms, across and along. If they need copies, those go there."""
    if DEPTH == 1:
        return rows, rows
    _stage(across, along, rows, count, dim)
    return across, along


@compiled
def _add_products(
    targets: Pointer, shrinks: Pointer, weights: Pointer, steps: tuple[int, int], sources: Pointer,
    used: int, dim: int,
) -> None:  # fmt: skip
    tiles.add_products(targets, shrinks, weights, steps[0], steps[1], sources, used, dim)


@compiled
def gather(
    lane_rows: Pointer, weights: Pointer, across: Pointer, count: int, anew: bool, work: Work
) -> None:
    """Add to each lane's row, or start it `anew` with, its weighted sum of up to CHUNK rows."""
    size = (count + DEPTH - 1) // DEPTH
    for term in range(size):
        place = term * DEPTH * LANES
        weight = terms.across(load(weights, place), load(weights, place + (DEPTH - 1) * LANES))
        store(work.weights, term * LANES, weight)
        work.lane_masks[term] = simd.nonzero_bits(weight)
    shrinks = work.whole_shrinks if anew else work.no_shrinks
    for lane in range(0, BLOCK, TILE_ROWS):
        used = 0
        for term in range(0, size, LANES):
            used |= simd.which_have(work.lane_masks, term, (2**TILE_ROWS - 1) << lane) << term
        used = used & ((1 << size) - 1) | anew
        prefetch_some(3, work)
        if used:
            own = at(work.weights, lane)
            _add_products(at(lane_rows, lane), shrinks, own, (1, LANES), across, used, work.dim)


@inlined
def _add_lanes(
    rows: Pointer, shrinks: Pointer, weights: Pointer, across: Pointer, work: Work
) -> None:
    """Shrink a tile's rows, and add to them their weighted sums of the lanes."""
    used = 0
    for row in range(TILE_ROWS):
        weight = terms.along(load(weights, row * LANES))
        store(work.tile_weights, row * LANES, weight)
        used |= simd.nonzero_bits(weight)
    used |= used == 0  # the rows still shrink
    _add_products(rows, shrinks, work.tile_weights, (LANES, 1), across, used, work.dim)


@compiled
def dot_products(out: Pointer, firsts: Pointer, seconds: Pointer, count: int, work: Work) -> None:
    """Write the dot products of pairs of float32 rows, and up to 15 numbers more."""
    sums = work.partial_sums
    for pair in range(count + 3):
        store(sums, pair * LANES, splat(0))
    tiles.products(sums, firsts, seconds, count, work.dim)
    for pair in range(0, count, 4):
        tile = at(sums, pair * LANES)
        four = load(tile, 0), load(tile, LANES), load(tile, 2 * LANES), load(tile, 3 * LANES)
        store(out, pair, simd.four_totals(*four))


@inlined
def lengths_of(rows: Pointer, count: int, work: Work) -> Lanes:
    """Return the lengths of up to 16 float32 rows."""
    dot_products(work.squares, rows, rows, count, work)
    return simd.root(load(work.squares, 0))


@inlined
def clipping(lengths: Lanes) -> Lanes:
    """Return the factors that clip changes of these lengths."""
    limit = splat(MAX_UPDATE_NORM)
    return limit / simd.larger(lengths, limit)


@compiled
def _clip_tile(shrinks: Pointer, weights: Pointer, across: Pointer, work: Work) -> None:
    """Work out a tile's changes on the side, and scale the weights of those that are too long."""
    _add_lanes(work.trial_rows, work.whole_shrinks, weights, across, work)
    store(work.scales, 0, clipping(lengths_of(work.trial_rows, TILE_ROWS, work)))
    for row in range(TILE_ROWS):
        store(weights, row * LANES, load(weights, row * LANES) * splat(work.scales[row]))
        shrinks[row] *= work.scales[row]


@inlined
def _may_be_long(weights: Pointer, lengths: Lanes) -> bool:
    """Clear most tiles' changes before they are worked out, by the triangle inequality."""
    most = simd.four_totals(
        simd.magnitude(load(weights, 0)) * lengths,
        simd.magnitude(load(weights, LANES)) * lengths,
        simd.magnitude(load(weights, 2 * LANES)) * lengths,
        simd.magnitude(load(weights, 3 * LANES)) * lengths,
    )
    return simd.nonzero_bits(simd.if_less(splat(MAX_UPDATE_NORM), most, most, splat(0))) != 0


@compiled
def scatter(rows: Rows, start: int, stop: int, across: Pointer, lengths: Lanes, work: Work) -> None:
    """Add to some listed rows their weighted sums of the lanes' rows, which have `lengths`."""
    for first in range(start, stop, TILE_ROWS):
        weights, shrinks = at(rows.weights, first * LANES), at(work.shrinks, first)
        if _may_be_long(weights, lengths):
            _clip_tile(shrinks, weights, across, work)
        prefetch_some(TILE_ROWS // 2, work)
        _add_lanes(at(rows.addresses, first), shrinks, weights, across, work)
