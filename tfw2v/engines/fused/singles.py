"""The update of output rows that concern only one lane, as most do under CBOW.

Scoring them against all lanes would waste 15 products of 16. Here a vector's lanes are 16 such
rows instead.
"""

from tfw2v.engines.fused import simd, tiles
from tfw2v.engines.fused.logistic import logistic
from tfw2v.engines.fused.scratch import Rows, Singles, Work
from tfw2v.engines.fused.simd import LANES, Lanes, Pointer, at, load, splat, store
from tfw2v.engines.fused.sums import clipping, dot_products, prefetch_some
from tfw2v.engines.rule import Rule
from tfw2v.jit import compiled, inlined

_STRIDE = 8  # parts a path's rows, or each would wait for the one before to change their lane


@inlined
def _note_single(
    rows: Rows, place: int, entry: int, rule: Rule, singles: Singles, work: Work
) -> None:
    slot, lane = divmod(place, LANES)
    singles.addresses[entry] = rows.addresses[slot]
    singles.hidden_rows[entry] = work.hidden_rows[lane]
    singles.change_rows[entry] = work.change_rows[lane]
    singles.lengths[entry] = work.hidden_lengths[lane]
    singles.positive[entry], singles.negative[entry] = rows.weights[place], rows.negative[place]
    if len(rule.paces):
        singles.paces[entry] = rule.paces[1, rows.ids[slot]]


@inlined
def take_out_singles(rows: Rows, count: int, rule: Rule, singles: Singles, work: Work) -> int:
    """Move such rows out of a list, which closes up; return how many they are."""
    kept = taken = 0
    for slot in range(count):  # each is noted twice, as a branch would be slower
        place = slot * LANES
        lanes = simd.nonzero_bits(load(rows.weights, place) + load(rows.negative, place))
        singles.places[taken] = place + simd.lowest_bit(lanes | 1 << (LANES - 1))
        singles.other_slots[kept] = slot
        is_single = lanes & (lanes - 1) == 0
        kept, taken = kept + (not is_single), taken + is_single
    entry = 0
    for start in range(_STRIDE):
        for number in range(start, taken, _STRIDE):
            _note_single(rows, singles.places[number], entry, rule, singles, work)
            entry += 1
    store(singles.positive, taken, splat(0))
    store(singles.negative, taken, splat(0))
    for slot in range(kept):
        old = singles.other_slots[slot]
        rows.ids[slot], rows.addresses[slot] = rows.ids[old], rows.addresses[old]
        store(rows.weights, slot * LANES, load(rows.weights, old * LANES))
        store(rows.negative, slot * LANES, load(rows.negative, old * LANES))
    return taken


@compiled
def _add_rows(
    targets: Pointer, kept: Pointer, weights: Pointer, sources: Pointer, count: int, dim: int
) -> None:
    tiles.add_rows(targets, kept, weights, sources, count, dim)


@inlined
def update_singles(
    singles: Singles, count: int, trains: bool, rule: Rule, rate: float, work: Work
) -> Lanes:
    """Add to the lanes' changes, update the rows if it `trains`, and return the loss."""
    loss, one = splat(0), splat(1)
    for first in range(0, count, LANES):
        size = min(count - first, LANES)
        rows, hidden = at(singles.addresses, first), at(singles.hidden_rows, first)
        prefetch_some(size // 2, work)
        dot_products(singles.scores, rows, hidden, size, work)
        positive, negative = load(singles.positive, first), load(singles.negative, first)
        pair_loss, gradient = logistic(load(singles.scores, 0), positive, negative)
        loss, gradient = loss + pair_loss, gradient * splat(rate)
        store(singles.kept, 0, one)
        store(singles.steps, 0, gradient)
        _add_rows(at(singles.change_rows, first), singles.kept, singles.steps, rows, size, work.dim)
        prefetch_some(size // 2, work)
        if trains:
            pace = load(singles.paces, first)
            length = pace * simd.magnitude(gradient) * load(singles.lengths, first)
            scale = pace * clipping(length)
            uses = positive + negative if rule.follows_paths else positive
            shrink = scale * uses * splat(rate * rule.weight_decay)
            store(singles.kept, 0, one - simd.smaller(shrink, one))
            store(singles.steps, 0, scale * gradient)
            _add_rows(rows, singles.kept, singles.steps, hidden, size, work.dim)
    return loss
