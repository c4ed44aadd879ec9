"""Turn a block of words into the rows and weights of the one update.

The architecture says which input rows form each centre's hidden vector, and which words
that vector predicts. The objective turns those words into weighted output rows. A vector's
lane i belongs to the block's centre i.
"""

import numpy as np

from tfw2v.engines.fused import simd
from tfw2v.engines.fused.scratch import Rows, Scratch, Work
from tfw2v.engines.fused.simd import LANES, Lanes, Pointer, at, load, splat, store
from tfw2v.engines.rule import Rule
from tfw2v.jit import inlined
from tfw2v.sampling.blocks import BLOCK, Blocks

_GOLDEN = 0x9E3779B97F4A7C15 - 2**64  # Fibonacci hashing
_AHEAD = 3  # blocks


@inlined
def _slot(rows: Rows, row: int, count: int) -> tuple[int, int]:
    """Find or add `row` in a list of `count`; return where its weights are and the new count."""
    store(rows.weights, count * LANES, splat(0))
    store(rows.negative, count * LANES, splat(0))
    rows.ids[count], entry = row, row * _GOLDEN >> 32
    while True:
        found = rows.seen[entry & rows.mask] - rows.base
        slot = simd.choose(found < 0, count, found)
        if rows.ids[slot] == row:
            break
        entry += 1
    rows.seen[entry & rows.mask] = rows.base + slot
    return slot * LANES, count + (found < 0)


@inlined
def _add(weights: Pointer, place: int, amount: Lanes) -> None:
    store(weights, place, load(weights, place) + amount)


@inlined
def _list_words(rows: Rows, words: Pointer, weights: Pointer, span: int) -> int:
    """List the words that have any weight, merging repeats; return how many there are."""
    count = 0
    for position in range(span):
        amount = load(weights, position * LANES)
        rows.slots[position] = 0
        if simd.nonzero_bits(amount):
            place, count = _slot(rows, words[position], count)
            rows.slots[position] = place // LANES
            _add(rows.weights, place, amount)
    return count


@inlined
def _weigh_context(sentences: Pointer, windows: Pointer, averages: bool, scratch: Scratch) -> Lanes:
    """Weigh each position as a lane's context and as its centre; return each lane's pairs.

    CBOW's windows are drawn. Skip-gram weighs a word by the chance that a drawn window holds it.
    """
    zero, one, span = splat(0), splat(1), len(scratch.context)
    window, sentence = simd.load_ints(windows, 0), simd.load_ints(sentences, (span - BLOCK) // 2)
    step = one if averages else one / simd.larger(window, one)
    pairs = zero
    for position in range(span):
        place = position * LANES
        chance = (window + one - load(at(scratch.distances, 0), place)) * step
        weight = simd.smaller(simd.larger(chance, zero), one) * load(at(scratch.sides, 0), place)
        apart = simd.magnitude(sentence - splat(sentences[position]))
        weight = simd.if_less(zero, apart, zero, weight)
        store(at(scratch.context, 0), place, weight)
        pairs = pairs + weight
    paired = simd.if_less(zero, pairs, one, zero)
    for lane in range(BLOCK):
        away = load(at(scratch.distances, 0), (lane + (span - BLOCK) // 2) * LANES)
        store(at(scratch.centres, 0), lane * LANES, simd.if_less(zero, away, zero, paired))
    return paired if averages else pairs


@inlined
def _add_negatives(
    rows: Rows, count: int, negatives: Pointer, shared: int, share: Lanes, pairs: Lanes
) -> int:
    """Add the block's negatives, each counting for `share` of every pair."""
    for draw in range(shared):
        place, count = _slot(rows, negatives[draw], count)
        # A negative does not count against the pairs whose true word it is.
        _add(rows.negative, place, (pairs - load(rows.weights, place)) * share)
    return count


@inlined
def _list_nodes(rows: Rows, words: Pointer, weights: Pointer, span: int, paths: np.ndarray) -> int:
    """List the nodes on the words' paths: positives where the code is 0, else negatives."""
    count = 0
    for position in range(span):
        amount = load(weights, position * LANES)
        if simd.nonzero_bits(amount):
            path = at(paths, words[position] * paths.shape[1])
            for depth in range(paths.shape[1]):
                turn = path[depth]
                if turn < 0:
                    break
                place, count = _slot(rows, turn >> 1, count)
                _add(rows.negative if turn & 1 else rows.weights, place, amount)
    return count


@inlined
def _prefetch_paths(words: Pointer, span: int, paths: np.ndarray) -> None:
    depth = paths.shape[1]
    for position in range(span):
        simd.prefetch(simd.address_of(at(paths, words[position] * depth)), 4 * depth)


@inlined
def plan_block(
    inputs: Rows, outputs: Rows, blocks: Blocks, block: int, end: int, rule: Rule, scratch: Scratch
) -> tuple[int, int, Lanes]:
    """Fill both lists; return their lengths and each lane's pairs. The run stops at `end`."""
    span, shared = blocks.words.shape[1], blocks.negatives.shape[1]
    if rule.follows_paths and block + 1 < end:
        _prefetch_paths(at(blocks.words, (block + 1) * span), span, rule.paths)
    if block + _AHEAD < len(blocks.words):  # the tables' rows crowd out the CPU's own prefetching
        for field in blocks:
            simd.prefetch(simd.address_of(at(field, (block + _AHEAD) * field.shape[1])), 128)
    context = at(blocks.words, block * span), at(scratch.context, 0), span
    centres = at(context[0], (span - BLOCK) // 2), at(scratch.centres, 0), BLOCK
    sentences, windows = at(blocks.sentences, block * span), at(blocks.windows, block * BLOCK)
    pairs = _weigh_context(sentences, windows, rule.averages_context, scratch)

    given = context if rule.averages_context else centres
    words, weights, length = centres if rule.averages_context else context
    input_count = _list_words(inputs, given[0], given[1], given[2])
    if rule.follows_paths:
        count = _list_nodes(outputs, words, weights, length, rule.paths)
    else:
        count = _list_words(outputs, words, weights, length)
        negatives, share = at(blocks.negatives, block * shared), splat(rule.negatives / shared)
        count = _add_negatives(outputs, count, negatives, shared, share, pairs)
    return input_count, count, pairs


@inlined
def locate(rows: Rows, count: int, table: np.ndarray, work: Work) -> None:
    """Note where each listed row lies, and queue it to be prefetched."""
    waiting = work.waiting[0]
    for slot in range(count):
        address = simd.address_of(at(table, rows.ids[slot] * work.dim))
        rows.addresses[slot] = work.to_prefetch[waiting + slot] = address
    work.waiting[0] = waiting + count
