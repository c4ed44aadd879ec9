"""Each thread's private copies of the most frequent rows.

Shared, these rows would move between the cores' caches for every block, which can double
its time. A thread adds its changes to the table after every few uses of a row instead.

Only two threads may do this. Each corrects the same error in its copy, so the sum of more
threads' changes overshoots: with 8 or 16, analogies fell by 3 points or more.
"""

from typing import Any, NamedTuple

from tfw2v.training.engines.fused.plan import Rows
from tfw2v.training.engines.fused.simd import (
    LANES,
    address_of,
    at,
    choose,
    compiled,
    inlined,
    prefetch_row,
    splat,
    store,
)
from tfw2v.training.engines.fused.tiles import SCORE_ROWS

HOT_ROWS = 512
_USES = 16


class Table(NamedTuple):
    """Pointers to a table, and to one thread's copies of its first `hot` rows."""

    shared: Any
    dim: int
    width: int
    hot: int
    copies: Any  # [hot, width]
    originals: Any  # the copies as they were when last shared
    uses: Any  # by row; the entries past `hot` take the uses of other rows, to spare a branch
    due: Any  # the rows to share after this block


@compiled
def take_copies(table: Table) -> None:
    """Start from the table as it is now."""
    for row in range(table.hot):
        table.uses[row] = 0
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
        if table.uses[row]:  # to write any other back could only undo the other thread's change
            _share(table, row)


@inlined
def locate(rows: Rows, count: int, table: Table, spare: int) -> int:
    """Note where each row lies, and fill up the last tile; return how many rows are due."""
    due = 0
    for slot in range(count):
        row = rows.ids[slot]
        is_hot = row < table.hot
        counter = choose(is_hot, row, table.hot + slot)
        copy, shared = at(table.copies, row * table.width), at(table.shared, row * table.dim)
        rows.addresses[slot] = choose(is_hot, address_of(copy), address_of(shared))
        table.uses[counter] += 1
        table.due[due] = row
        due += is_hot & (table.uses[counter] % _USES == 0)
    for slot in range(count, count + SCORE_ROWS):
        rows.addresses[slot] = spare
        store(rows.positive, slot * LANES, splat(0))
    for place in range(due):
        prefetch_row(address_of(at(table.shared, table.due[place] * table.dim)), table.dim)
    return due
