"""The compiled loop that each thread runs over a batch."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tfw2v import jit
from tfw2v.engines import rule as rule_module
from tfw2v.engines.fused.plan import locate, plan_block
from tfw2v.engines.fused.scratch import Scratch, new_list, pointers_to
from tfw2v.engines.fused.simd import at, fetch_and_add, splat, total
from tfw2v.engines.fused.update import update_block
from tfw2v.engines.rule import Rule
from tfw2v.jit import entry_point, inlined
from tfw2v.sampling import blocks as blocks_module
from tfw2v.sampling.blocks import Blocks

RUN = 32  # blocks that a thread claims at a time
SOURCES = [
    *sorted(Path(__file__).parent.glob("*.py")),
    *(Path(str(module.__file__)) for module in (blocks_module, rule_module, jit)),
]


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


def _make_kernel() -> jit.Dispatcher:
    # numba checks only this file before it trusts its cache, but it keys on closure variables.
    version = hashlib.sha256(b"".join(path.read_bytes() for path in SOURCES)).hexdigest()

    def train_blocks(
        blocks: Blocks, tables: Tables, rule: Rule, rates: np.ndarray, claimed: np.ndarray,
        scratch: Scratch,
    ) -> tuple[float, float]:  # fmt: skip
        """Train on runs of blocks until none is unclaimed; return their loss and pairs."""
        _ = version
        count = len(blocks.words)
        work, singles = pointers_to(scratch.work), pointers_to(scratch.singles)
        plan = new_list(scratch), 0, new_list(scratch), 0, splat(0)
        learn = tables.train_inputs, tables.train_outputs
        loss = pairs = 0.0
        block, end, previous = 0, 0, -1
        while previous < count:  # planning runs a block ahead, to know what to prefetch
            if block >= end:
                block = fetch_and_add(at(claimed, 0), RUN)
                end = min(block + RUN, count)
                for ids in blocks.words, blocks.negatives:
                    _require_ids_below(len(tables.outputs), ids, block, end)
            inputs, outputs = new_list(scratch), new_list(scratch)
            input_count = output_count = work.waiting[0] = 0
            lane_pairs = splat(0)
            if block < count:
                planned = plan_block(inputs, outputs, blocks, block, end, rule, scratch)
                input_count, output_count, lane_pairs = planned
                locate(outputs, output_count, tables.outputs, work)
                locate(inputs, input_count, tables.inputs, work)
                pairs += total(lane_pairs)
            if previous >= 0 and plan[1]:
                loss += total(update_block(plan, learn, rule, rates[previous], work, singles))
            plan = inputs, input_count, outputs, output_count, lane_pairs
            previous, block = block, block + 1
        return loss, pairs

    return entry_point(train_blocks)


train_blocks = _make_kernel()
