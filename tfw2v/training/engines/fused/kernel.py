"""The compiled loop that each thread runs over a batch, and the memory that it works in."""

import contextlib
import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np

from tfw2v.training import blocks as blocks_module
from tfw2v.training.blocks import BLOCK
from tfw2v.training.engines.fused.hot_rows import (
    HOT_ROWS,
    Table,
    locate,
    share_all,
    share_due,
    take_copies,
)
from tfw2v.training.engines.fused.plan import Rows, plan_block
from tfw2v.training.engines.fused.simd import (
    COMPILER_OPTIONS,
    LANES,
    at,
    fetch_and_add,
    inlined,
    total,
)
from tfw2v.training.engines.fused.tiles import SCORE_ROWS, TILE_ROWS
from tfw2v.training.engines.fused.update import Work, update_block

_RUN = 32  # blocks that a thread claims at a time


class Tables(NamedTuple):
    """The two float32 [rows, dim] tables, and what may change in them."""

    inputs: np.ndarray
    outputs: np.ndarray
    train_inputs: bool
    train_outputs: bool


class Scratch(NamedTuple):
    """One thread's memory: what `Rows` and `Work` point into."""

    ids: np.ndarray  # four lists: both tables, for the block in hand and for the next
    addresses: np.ndarray
    weights: np.ndarray
    slot_of: np.ndarray
    context: np.ndarray
    centres: np.ndarray
    rows: np.ndarray
    trial_addresses: np.ndarray
    lengths: np.ndarray
    lists: np.ndarray
    hot_rows: np.ndarray
    hot_counters: np.ndarray


def _aligned_floats(*shape: int) -> np.ndarray:
    size = int(np.prod(shape))
    memory = np.zeros(size + LANES, np.float32)
    start = -memory.ctypes.data // 4 % LANES
    return memory[start : start + size].reshape(shape)


def make_scratch(tables: Tables, span: int, most_rows: int, threads: int) -> Scratch:
    """Allocate for blocks of `span` words that touch up to `most_rows` rows of a table."""
    (words, dim), slots = tables.outputs.shape, most_rows + SCORE_ROWS
    hot = min(words, HOT_ROWS) if threads == 2 else 0
    rows = _aligned_floats(4, BLOCK, -(-dim // LANES) * LANES)
    return Scratch(
        ids=np.zeros((4, slots), np.int32),
        addresses=np.zeros((4, slots), np.intp),
        weights=_aligned_floats(8, slots * LANES),
        slot_of=np.zeros(len(tables.inputs), np.int32),
        context=_aligned_floats(span, LANES),
        centres=_aligned_floats(BLOCK, LANES),
        rows=rows,
        trial_addresses=np.array([row.ctypes.data for row in rows[3, : TILE_ROWS + 1]], np.intp),
        lengths=_aligned_floats(LANES),
        lists=np.zeros((2, slots + 1), np.intp),
        hot_rows=_aligned_floats(4, hot, rows.shape[2]),
        hot_counters=np.zeros((4, hot + slots), np.int32),
    )


@inlined
def _rows(scratch: Scratch, which: int) -> Rows:
    slots = scratch.ids.shape[1]
    return Rows(
        ids=at(scratch.ids, which * slots),
        slot_of=at(scratch.slot_of, 0),
        addresses=at(scratch.addresses, which * slots),
        positive=at(scratch.weights, 2 * which * slots * LANES),
        negative=at(scratch.weights, (2 * which + 1) * slots * LANES),
    )


@inlined
def _table(scratch: Scratch, shared: np.ndarray, which: int) -> Table:
    _, hot, width = scratch.hot_rows.shape
    counters = scratch.hot_counters.shape[1]
    return Table(
        shared=at(shared, 0),
        dim=shared.shape[1],
        width=width,
        hot=hot,
        copies=at(scratch.hot_rows, 2 * which * hot * width),
        originals=at(scratch.hot_rows, (2 * which + 1) * hot * width),
        uses=at(scratch.hot_counters, 2 * which * counters),
        due=at(scratch.hot_counters, (2 * which + 1) * counters),
    )


@inlined
def _work(scratch: Scratch, dim: int) -> Work:
    width = scratch.rows.shape[2]
    return Work(
        dim=dim,
        width=width,
        hidden=at(scratch.rows, 0),
        by_lane=at(scratch.rows, BLOCK * width),
        hidden_change=at(scratch.rows, 2 * BLOCK * width),
        trial=at(scratch.rows, 3 * BLOCK * width),
        trial_addresses=at(scratch.trial_addresses, 0),
        lengths=at(scratch.lengths, 0),
        lanes=at(scratch.lists, 0),
        slots=at(scratch.lists, scratch.lists.shape[1]),
    )


def _make_kernel() -> Any:
    # numba checks only this file before it trusts its cache, but it keys on closure variables.
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(blocks_module.__file__)]
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()

    @numba.njit(nogil=True, **COMPILER_OPTIONS)
    def train_blocks(
        blocks: Any, tables: Tables, rule: Any, rate: float, claimed: np.ndarray,
        scratch: Scratch,
    ) -> tuple[float, float]:  # fmt: skip
        """Train on runs of blocks until none is unclaimed; return their loss and pairs."""
        _ = version
        count = len(blocks.words)
        work = _work(scratch, tables.inputs.shape[1])
        plan = _rows(scratch, 0), 0, _rows(scratch, 1), 0
        inputs, outputs = _rows(scratch, 2), _rows(scratch, 3)
        both = _table(scratch, tables.inputs, 0), _table(scratch, tables.outputs, 1)
        spare = work.trial_addresses[TILE_ROWS]
        for table in both:
            take_copies(table)
        loss = pairs = 0.0
        block, end, previous = 0, 0, -1
        while previous < count:  # planning runs a block ahead, to know what to prefetch
            if block == end:
                block = fetch_and_add(at(claimed, 0), _RUN)
                end = block + _RUN
            input_count = output_count = 0
            due = 0, 0
            if block < count:
                planned = plan_block(inputs, outputs, blocks, block, rule, scratch)
                input_count, output_count, lane_pairs = planned
                due = (
                    locate(inputs, input_count, both[0], spare),
                    locate(outputs, output_count, both[1], spare),
                )
                pairs += total(lane_pairs)
            following = inputs, input_count, outputs, output_count
            if previous >= 0:
                loss += total(update_block(plan, following, tables, rule.frozen, rate, work))
            share_due(both[0], due[0])
            share_due(both[1], due[1])
            plan, inputs, outputs = following, plan[0], plan[2]
            previous, block = block, block + 1
        for table in both:
            share_all(table)
        return loss, pairs

    with contextlib.suppress(RuntimeError):  # no writable folder: compile in each process
        train_blocks.enable_caching()
    return train_blocks


train_blocks = _make_kernel()
