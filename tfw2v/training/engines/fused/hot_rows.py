"""Each thread's private copies of the most frequent rows.

Shared, these rows would move between the cores' caches for every block, which can double
its time. A thread adds its changes to the table after every few uses of a row instead.

Only two threads may do this. Each corrects the same error in its copy, so the sum of more
threads' changes overshoots: with 8 or 16, analogies fell by 3 points or more.
"""

from tfw2v.jit import compiled, inlined
from tfw2v.training.engines.fused.scratch import Rows, Table, Work
from tfw2v.training.engines.fused.simd import (
    LANES,
    address_of,
    at,
    choose,
    load,
    nonzero_bits,
    splat,
    store,
)
from tfw2v.training.engines.fused.tiles import TILE_ROWS

_USES = 16  # of a row, on average, before it is shared


@compiled
def take_copies(table: Table) -> None:
    """Start from the table as it is now."""
    for row in range(table.hot):
        shared, place = at(table.shared, row * table.dim), row * table.width
        for column in range(table.dim):
            table.copies[place + column] = table.originals[place + column] = shared[column]


@compiled
def _share(table: Table, row: int) -> None:
    """Add this thread's change of a row to the table, and take up the other threads'."""
    shared = at(table.shared, row * table.dim)
    copy, original = at(table.copies, row * table.width), at(table.originals, row * table.width)
    for column in range(table.dim):
        # Written as a subtraction, no change leaves even -0.0 as it was.
        value = shared[column] - (original[column] - copy[column])
        shared[column] = copy[column] = original[column] = value


@inlined
def share_due(table: Table, due: int) -> None:
    """Share the rows that `locate` listed."""
    for place in range(due):
        _share(table, table.due[place])


@inlined
def share_all(table: Table) -> None:
    """Leave nothing in the copies alone."""
    for row in range(table.hot):
        change = 0
        for place in range(row * table.width, (row + 1) * table.width, LANES):
            change |= nonzero_bits(load(table.copies, place) - load(table.originals, place))
        if change:  # to write any other back could only undo the other thread's change
            _share(table, row)


@inlined
def locate(rows: Rows, count: int, table: Table, block: int, work: Work) -> int:
    """Note where each row lies and which to prefetch; return how many are due to be shared."""
    due, waiting = 0, work.waiting[0]
    for slot in range(count):
        row = rows.ids[slot]
        is_hot = row < table.hot
        is_due = is_hot & ((row + block) & (_USES - 1) == 0)
        copy, shared = at(table.copies, row * table.width), at(table.shared, row * table.dim)
        rows.addresses[slot] = choose(is_hot, address_of(copy), address_of(shared))
        table.due[due], work.to_prefetch[waiting] = row, address_of(shared)
        due += is_due
        waiting += is_due | (not is_hot)
    work.waiting[0] = waiting
    store(rows.negative, count * LANES, splat(0))
    for slot in range(count, count + TILE_ROWS):  # fill up the last tile
        rows.addresses[slot] = work.spare
        store(rows.weights, slot * LANES, splat(0))
    return due
