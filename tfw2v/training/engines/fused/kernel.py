"""The compiled loop that each thread runs over a batch."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tfw2v import jit
from tfw2v.jit import entry_point, inlined
from tfw2v.training import blocks as blocks_module
from tfw2v.training.engines.fused.hot_rows import locate, share_all, share_due, take_copies
from tfw2v.training.engines.fused.plan import plan_block
from tfw2v.training.engines.fused.scratch import Scratch, new_list, table_in, work_in
from tfw2v.training.engines.fused.simd import at, fetch_and_add, total
from tfw2v.training.engines.fused.update import update_block

_RUN = 32  # blocks that a thread claims at a time


class Tables(NamedTuple):
    """The two float32 [rows, dim] tables, and what may change in them."""

    inputs: np.ndarray
    outputs: np.ndarray
    train_inputs: bool
    train_outputs: bool


@inlined
def _require_ids_below(limit: int, field: np.ndarray, first: int, stop: int) -> None:
    """Check some blocks' ids, which the kernel trusts with memory addresses."""
    ids, highest = at(field, first * field.shape[1]), np.uint32(0)
    for place in range((stop - first) * field.shape[1]):
        highest = max(highest, np.uint32(ids[place]))
    if highest >= limit:
        raise ValueError("the batch holds ids from another model's vocabulary")


def _make_kernel() -> Any:
    # numba checks only this file before it trusts its cache, but it keys on closure variables.
    sources = [
        *sorted(Path(__file__).parent.glob("*.py")),
        *(Path(str(m.__file__)) for m in (blocks_module, jit)),
    ]
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()

    def train_blocks(
        blocks: Any, tables: Tables, rule: Any, rates: np.ndarray, claimed: np.ndarray,
        scratch: Scratch,
    ) -> tuple[float, float]:  # fmt: skip
        """Train on runs of blocks until none is unclaimed; return their loss and pairs."""
        _ = version
        count, work = len(blocks.words), work_in(scratch, tables.inputs.shape[1])
        input_table = table_in(scratch, tables.inputs, 0)
        output_table = table_in(scratch, tables.outputs, 1)
        for table in input_table, output_table:
            take_copies(table)
        plan = new_list(scratch), 0, new_list(scratch), 0
        loss = pairs = 0.0
        block, end, previous = 0, 0, -1
        while previous < count:  # planning runs a block ahead, to know what to prefetch
            if block >= end:
                block = fetch_and_add(at(claimed, 0), _RUN)
                end = min(block + _RUN, count)
                for ids in blocks.words, blocks.negatives:
                    _require_ids_below(len(tables.outputs), ids, block, end)
            inputs, outputs = new_list(scratch), new_list(scratch)
            input_count = output_count = inputs_due = outputs_due = work.waiting[0] = 0
            if block < count:
                planned = plan_block(inputs, outputs, blocks, block, end, rule, scratch)
                input_count, output_count, lane_pairs = planned
                outputs_due = locate(outputs, output_count, output_table, block, work)
                inputs_due = locate(inputs, input_count, input_table, block, work)
                pairs += total(lane_pairs)
            if previous >= 0:
                loss += total(update_block(plan, tables, rule, rates[previous], work))
            share_due(input_table, inputs_due)
            share_due(output_table, outputs_due)
            plan = inputs, input_count, outputs, output_count
            previous, block = block, block + 1
        for table in input_table, output_table:
            share_all(table)
        return loss, pairs

    return entry_point(train_blocks)


train_blocks = _make_kernel()
