"""Which engine runs, and the sizes of step that suit it."""

import contextlib
import dataclasses
from typing import Any, Protocol

import tensorflow as tf

from tfw2v.errors import InputError
from tfw2v.machine import usable_cores
from tfw2v.options import MachineOptions
from tfw2v.training.blocks import BLOCK, Blocks, Rule
from tfw2v.training.engines.graph import GraphEngine

_WORDS_PER_THREAD = 1 << 19  # enough that Keras's work between steps is a few percent
# The rate falls between steps. As in the C tool and gensim, it holds for 10,000 words at least.
_SMALL_CORPUS_STEPS, _SMALLEST_STEP = 16, 10_000
_CPU_GROUP, _GPU_GROUP = 192, 4096
_USUAL_IDS_PER_BLOCK = 64
_FEWEST_UPDATES = 256  # in an epoch; fewer, larger sums are mostly clipped away


class Engine(Protocol):
    """The update step."""

    def step(self, blocks: Blocks, rate: Any, decay: Any, learn: tuple[bool, bool]) -> tf.Tensor:
        """Train on a batch and return its summed [loss, pairs].

        Args:
            blocks: The batch.
            rate: The base learning rate.
            decay: The factor that the schedule puts on that rate.
            learn: Whether the input table may change, and the output table.
        """


@dataclasses.dataclass(frozen=True)
class EngineChoice:
    """`MachineOptions`, settled for this machine."""

    name: str
    threads: int
    gpu: bool

    @classmethod
    def resolve(cls, options: MachineOptions) -> "EngineChoice":
        """Settle `auto` and the default number of threads."""
        gpu = options.engine != "fused" and bool(tf.config.list_logical_devices("GPU"))
        name = "graph" if gpu or options.engine == "graph" else "fused"
        return cls(name, options.threads or usable_cores(), gpu)

    def placing_tables(self) -> contextlib.AbstractContextManager[Any]:
        """Keep new weights off a GPU that the engine will not use."""
        return contextlib.nullcontext() if self.gpu else tf.device("CPU")

    def steps_per_epoch(self, words: int, ids_per_block: int) -> int:
        """Return how many batches to cut a corpus into. Wider blocks make more, to bound memory."""
        step = _WORDS_PER_THREAD * (2 if self.gpu else self.threads)
        step = step * _USUAL_IDS_PER_BLOCK // max(ids_per_block, _USUAL_IDS_PER_BLOCK)
        return max(-(-words // step), min(words // _SMALLEST_STEP, _SMALL_CORPUS_STEPS), 1)

    def build(self, tables: tuple[Any, Any], rule: Rule, words: int, xla: Any) -> Engine:
        """Make the engine for two `tf.Variable` tables and a corpus of about `words`."""
        xla = self.gpu if xla == "auto" else xla
        if self.name == "graph":
            group = min(words // (BLOCK * _FEWEST_UPDATES), _GPU_GROUP if self.gpu else _CPU_GROUP)
            return GraphEngine(*tables, rule, max(int(group), 1), xla)
        if xla:
            raise InputError("the fused engine is compiled by numba; for XLA pass engine='graph'")
        from tfw2v.training.engines.fused.engine import FusedEngine  # imports numba

        return FusedEngine(*tables, rule, self.threads)
