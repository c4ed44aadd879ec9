"""The one update, for one planned block. docs/architecture.md gives the formulas."""

from tfw2v.engines.fused import simd, tiles
from tfw2v.engines.fused.logistic import logistic
from tfw2v.engines.fused.scratch import CHUNK, Rows, Singles, Work
from tfw2v.engines.fused.simd import LANES, Lanes, Pointer, at, load, splat, store
from tfw2v.engines.fused.singles import take_out_singles, update_singles
from tfw2v.engines.fused.sums import gather, lengths_of, prefetch_some, scatter, staged
from tfw2v.engines.fused.terms import DEPTH
from tfw2v.engines.fused.tiles import SCORE_ROWS
from tfw2v.engines.rule import Rule, Trainable
from tfw2v.jit import compiled, inlined
from tfw2v.sampling.blocks import BLOCK


@compiled
def _fill_last_tile(rows: Rows, count: int, work: Work) -> None:
    for slot in range(count, count + SCORE_ROWS):
        rows.addresses[slot] = work.spare
        store(rows.weights, slot * LANES, splat(0))
        store(rows.negative, slot * LANES, splat(0))


@compiled
def _slow_down(rows: Rows, first: int, stop: int, paces: Pointer, work: Work) -> None:
    """Scale the changes that some listed rows are about to get."""
    for slot in range(first, stop):
        pace = paces[rows.ids[slot]]
        store(rows.weights, slot * LANES, load(rows.weights, slot * LANES) * splat(pace))
        work.shrinks[slot] *= pace


@inlined
def _stage_some(rows: Rows, start: int, first: int, stop: int, work: Work) -> Pointer:
    """Stage up to SCORE_ROWS rows of the chunk that begins at `start`; return them along."""
    across, count = at(work.listed_rows_across, (first - start) // DEPTH), stop - first
    prefetch_some(SCORE_ROWS // 2, work)
    return staged(at(rows.addresses, first), count, across, work.listed_rows_along, work.dim)[1]


@inlined
def _chunk_across(rows: Rows, start: int, work: Work) -> Pointer:
    return at(rows.addresses, start) if DEPTH == 1 else work.listed_rows_across


@inlined
def _average_inputs(inputs: Rows, count: int, work: Work) -> None:
    """Make each lane's mean of the input rows."""
    zero, sizes = splat(0), splat(0)
    for slot in range(count):
        sizes = sizes + load(inputs.weights, slot * LANES)
    share = splat(1) / simd.if_less(zero, sizes, sizes, splat(1))  # an idle lane's size is zero
    for slot in range(count):
        store(inputs.shares, slot * LANES, load(inputs.weights, slot * LANES) * share)
    for start in range(0, count, CHUNK):
        end = min(start + CHUNK, count)
        for first in range(start, end, SCORE_ROWS):
            _stage_some(inputs, start, first, min(first + SCORE_ROWS, end), work)
        shares, across = at(inputs.shares, start * LANES), _chunk_across(inputs, start, work)
        gather(work.mean_rows, shares, across, end - start, start == 0, work)


@inlined
def _form_hidden(inputs: Rows, count: int, rule: Rule, work: Work) -> Pointer:
    """Find each lane's hidden vector, measure and transpose them, and return them across."""
    for lane in range(BLOCK):
        own_row = inputs.addresses[inputs.slots[lane]]  # a mean of one row is that row
        work.hidden_rows[lane] = work.mean_rows[lane] if rule.averages_context else own_row
    if rule.averages_context:
        _average_inputs(inputs, count, work)
    store(work.hidden_lengths, 0, lengths_of(work.hidden_rows, BLOCK, work))
    across, along = staged(
        work.hidden_rows, BLOCK, work.lane_rows_across, work.lane_rows_along, work.dim
    )
    for lane in range(0, BLOCK, 4):
        tiles.transpose_four(at(work.by_lane, lane), at(along, lane), -(-work.dim // DEPTH))
    return across


@inlined
def _score_chunk(outputs: Rows, start: int, end: int, rule: Rule, rate: float, work: Work) -> Lanes:
    """Turn some output rows' weights into gradients, note their decay, and return the loss."""
    loss, decay = splat(0), rate * rule.weight_decay
    for first in range(start, end, SCORE_ROWS):
        stop = min(first + SCORE_ROWS, end)
        along = _stage_some(outputs, start, first, stop, work)
        tiles.score_tile(work.scores, along, work.by_lane, -(-work.dim // DEPTH))
        for slot in range(first, stop):
            place, score = slot * LANES, load(work.scores, (slot - first) * LANES)
            positive, negative = load(outputs.weights, place), load(outputs.negative, place)
            pair_loss, gradient = logistic(score, positive, negative)
            if decay:  # every node of a path belongs to the true word
                uses = positive + negative if rule.follows_paths else positive
                work.shrinks[slot] = decay * simd.total(uses)
            loss = loss + pair_loss
            store(outputs.gradients, place, gradient * splat(rate))
    return loss


@inlined
def _update_inputs(inputs: Rows, count: int, uses: Lanes, rule: Rule, work: Work) -> None:
    """Give each input row its lanes' changes. As in the C tool, each row of a mean gets all."""
    for slot in range(count):
        if len(rule.frozen) and rule.frozen[inputs.ids[slot]]:
            inputs.addresses[slot] = work.spare
        if rule.weight_decay:
            work.shrinks[slot] = simd.total(load(inputs.weights, slot * LANES) * uses)
    if len(rule.paces):
        _slow_down(inputs, 0, count, at(rule.paces, 0), work)
    across, _ = staged(
        work.change_rows, BLOCK, work.lane_rows_across, work.lane_rows_along, work.dim
    )
    scatter(inputs, 0, count, across, lengths_of(work.change_rows, BLOCK, work), work)


@inlined
def update_block(
    plan: tuple[Rows, int, Rows, int, Lanes], learn: Trainable, rule: Rule, rate: float,
    work: Work, singles: Singles,
) -> Lanes:  # fmt: skip
    """Apply one block's update and return its loss by lane. The next block's rows prefetch."""
    (inputs, input_count, outputs, listed, pairs), (train_inputs, train_outputs) = plan, learn
    _fill_last_tile(inputs, input_count, work)
    hidden = _form_hidden(inputs, input_count, rule, work)
    single_count = 0
    if rule.averages_context:
        single_count = take_out_singles(outputs, listed, rule, singles, work)
    count, loss = listed - single_count, splat(0)
    _fill_last_tile(outputs, count, work)
    for start in range(0, max(count, 1), CHUNK):  # the first chunk clears the lanes' changes
        end = min(start + CHUNK, max(count, 1))
        loss = loss + _score_chunk(outputs, start, end, rule, rate, work)
        gradients, across = (
            at(outputs.gradients, start * LANES),
            _chunk_across(outputs, start, work),
        )
        gather(work.change_rows, gradients, across, end - start, start == 0, work)
        if train_outputs:
            if len(rule.paces):
                _slow_down(
                    outputs, start, min(end, count), at(rule.paces, rule.paces.shape[1]), work
                )
            scatter(outputs, start, end, hidden, load(work.hidden_lengths, 0), work)
    loss = loss + update_singles(singles, single_count, train_outputs, rule, rate, work)
    if train_inputs:
        _update_inputs(inputs, input_count, pairs * splat(rate * rule.weight_decay), rule, work)
    prefetch_some(work.waiting[0], work)
    return loss
