"""Turn a block of words into the rows and weights of the one update.

The architecture says which input rows form each centre's hidden vector, and which words
that vector predicts. The objective turns those words into weighted output rows. A vector's
lane i belongs to the block's centre i, and a slot is a distinct row's place in its list.
"""

from typing import Any, NamedTuple

from tfw2v.training.blocks import BLOCK
from tfw2v.training.engines.fused.simd import (
    CACHE_LINE,
    LANES,
    address_of,
    at,
    choose,
    if_less,
    inlined,
    lane_numbers,
    load,
    load_ints,
    magnitude,
    nonzero_bits,
    prefetch_for_reading,
    splat,
    store,
)


class Rows(NamedTuple):
    """Pointers to the list of rows that a block touches in one table."""

    ids: Any
    slot_of: Any  # by id; never cleared, since an entry counts only if `ids` confirms it
    addresses: Any
    # [slot, lane]. Outputs: how often the pair counts as a positive, and as a negative.
    # Inputs: how often the row is in the lane's mean, and what it weighs there.
    positive: Any
    negative: Any


@inlined
def _slot(rows: Rows, row: int, count: int) -> tuple[int, int]:
    """Find or add `row` in a list of `count`; return where its weights are and the new count."""
    store(rows.positive, count * LANES, splat(0))
    store(rows.negative, count * LANES, splat(0))
    rows.ids[count] = row
    guess = choose(rows.slot_of[row] < count, rows.slot_of[row], count)
    slot = choose(rows.ids[guess] == row, guess, count)
    rows.slot_of[row] = slot
    return slot * LANES, count + (slot == count)


@inlined
def _add(weights: Any, place: int, amount: Any) -> None:
    store(weights, place, load(weights, place) + amount)


@inlined
def _list_words(rows: Rows, words: Any, weights: Any, span: int) -> int:
    """List the words that have any weight, merging repeats; return how many there are."""
    count = 0
    for position in range(span):
        amount = load(weights, position * LANES)
        if nonzero_bits(amount):
            place, count = _slot(rows, words[position], count)
            _add(rows.positive, place, amount)
    return count


@inlined
def _list_inputs(rows: Rows, words: Any, weights: Any, span: int, subwords: Any) -> int:
    """Like `_list_words`, for the rows that make up the words' vectors."""
    if not len(subwords.rows):
        count = _list_words(rows, words, weights, span)
        for place in range(0, count * LANES, LANES):
            store(rows.negative, place, load(rows.positive, place))
        return count
    count = 0
    for position in range(span):
        amount = load(weights, position * LANES)
        if nonzero_bits(amount):
            first, stop = subwords.offsets[words[position]], subwords.offsets[words[position] + 1]
            share = amount / splat(stop - first)
            for entry in range(first, stop):
                place, count = _slot(rows, subwords.rows[entry], count)
                _add(rows.positive, place, amount)
                _add(rows.negative, place, share)
    return count


@inlined
def _weigh_context(
    context: Any, centres: Any, sentences: Any, windows: Any, span: int, cbow: bool
) -> Any:
    """Weigh each position as a lane's context and as its centre; return each lane's pairs.

    CBOW's windows are drawn. Skip-gram weighs a word by the chance that a drawn window holds it.
    """
    zero, one, halo = splat(0), splat(1), (span - BLOCK) // 2
    window, sentence = load_ints(windows, 0), load_ints(sentences, halo)
    step = one if cbow else one / if_less(window, one, one, window)
    pairs = zero
    for position in range(span):
        distance = magnitude(lane_numbers() + splat(halo - position))
        weight = (window + one - distance) * step
        weight = if_less(weight, zero, zero, if_less(weight, one, weight, one))
        weight = if_less(zero, magnitude(sentence - splat(sentences[position])), zero, weight)
        weight = if_less(zero, distance, weight, zero)
        store(context, position * LANES, weight)
        pairs = pairs + weight
    paired = if_less(zero, pairs, one, zero)
    for lane in range(BLOCK):
        away = magnitude(lane_numbers() - splat(lane))
        store(centres, lane * LANES, if_less(zero, away, zero, paired))
    return paired if cbow else pairs


@inlined
def _add_negatives(
    rows: Rows, count: int, negatives: Any, shared: int, share: Any, pairs: Any
) -> int:
    """Add the block's negatives, each counting for `share` of every pair."""
    for draw in range(shared):
        place, count = _slot(rows, negatives[draw], count)
        # A negative does not count against the pairs whose true word it is.
        _add(rows.negative, place, (pairs - load(rows.positive, place)) * share)
    return count


@inlined
def _list_nodes(rows: Rows, words: Any, weights: Any, span: int, paths: Any) -> int:
    """List the nodes on the words' paths: positives where the code is 0, else negatives."""
    count = 0
    for position in range(span):
        amount = load(weights, position * LANES)
        if nonzero_bits(amount):
            path = at(paths, words[position] * paths.shape[1])
            for depth in range(paths.shape[1]):
                turn = path[depth]
                if turn < 0:
                    break
                place, count = _slot(rows, turn >> 1, count)
                _add(rows.negative if turn & 1 else rows.positive, place, amount)
    return count


@inlined
def _prefetch_line_by_line(field: Any, block: int) -> None:
    start = address_of(at(field, block * field.shape[1]))
    for line in range(start, start + 4 * field.shape[1], CACHE_LINE):
        prefetch_for_reading(line)


@inlined
def _look_ahead(blocks: Any, block: int, rule: Any, slot_of: Any) -> None:
    """Fetch the block after next, and what the next block's ids will look up."""
    for field in blocks:
        _prefetch_line_by_line(field, block + 2)
    if block + 1 < len(blocks.words):
        for position in range(blocks.words.shape[1]):
            word = blocks.words[block + 1, position]
            prefetch_for_reading(address_of(at(slot_of, word)))
            _prefetch_line_by_line(rule.paths, word)
            if len(rule.subwords.rows):
                start = address_of(at(rule.subwords.rows, rule.subwords.offsets[word]))
                prefetch_for_reading(start)
                prefetch_for_reading(start + CACHE_LINE)
        for draw in range(blocks.negatives.shape[1]):
            prefetch_for_reading(address_of(at(slot_of, blocks.negatives[block + 1, draw])))


@inlined
def plan_block(
    inputs: Rows, outputs: Rows, blocks: Any, block: int, rule: Any, scratch: Any
) -> tuple[int, int, Any]:
    """Fill both lists; return their lengths and each lane's number of pairs."""
    _look_ahead(blocks, block, rule, inputs.slot_of)
    span, shared = blocks.words.shape[1], blocks.negatives.shape[1]
    context = at(blocks.words, block * span), at(scratch.context, 0), span
    centres = at(context[0], (span - BLOCK) // 2), at(scratch.centres, 0), BLOCK
    sentences, windows = at(blocks.sentences, block * span), at(blocks.windows, block * BLOCK)
    pairs = _weigh_context(context[1], centres[1], sentences, windows, span, rule.cbow)

    given = context if rule.cbow else centres
    words, weights, length = centres if rule.cbow else context
    input_count = _list_inputs(inputs, given[0], given[1], given[2], rule.subwords)
    if rule.hierarchical:
        return input_count, _list_nodes(outputs, words, weights, length, rule.paths), pairs
    count = _list_words(outputs, words, weights, length)
    negatives, share = at(blocks.negatives, block * shared), splat(rule.negatives / shared)
    return input_count, _add_negatives(outputs, count, negatives, shared, share, pairs), pairs
