"""Where a model trains: which engine runs, on what, and the sizes of step that suit it."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfw2v.engines.fused_engine import FusedEngine
from tfw2v.engines.graph.update import GraphEngine
from tfw2v.engines.rule import Engine, Rule
from tfw2v.errors import InputError
from tfw2v.machine import usable_cores
from tfw2v.options import MachineOptions
from tfw2v.sampling.blocks import BLOCK

Facts = Callable[[], Mapping[str, object]]
Logs = dict[str, float]
Callbacks = list[keras.callbacks.Callback]

_WORDS_PER_THREAD = 1 << 19  # enough that Keras's work between steps is a few percent
_WORDS_PER_GPU = 1 << 21
_LONGEST_STEP = 1 << 22  # every core waits while an epoch's first is made
_CPU_GROUP, _GPU_GROUP = 192, 4096
_USUAL_IDS_PER_BLOCK = 64
_FEWEST_UPDATES = 256  # in an epoch; fewer, larger sums are mostly clipped away


def group_size(words: int, gpu: bool) -> int:
    """Return how many blocks the graph engine sums in one update, for a corpus of `words`."""
    return int(max(min(words // (BLOCK * _FEWEST_UPDATES), _GPU_GROUP if gpu else _CPU_GROUP), 1))


class Placement:
    """One device of this process. `distributed.team.Team` extends it to many."""

    worker, workers, replicas = 0, 1, 1
    # A few steps in an epoch let the pipeline work ahead, unless they would be too short.
    _FEWEST_STEPS, _SHORTEST_STEP = 4, 400_000

    def __init__(self, options: MachineOptions) -> None:
        self.gpu = self._has_gpu(options)
        self.engine_name = "graph" if self.gpu or options.engine == "graph" else "fused"
        self.threads = options.threads or usable_cores()

    def _has_gpu(self, options: MachineOptions) -> bool:
        return options.engine != "fused" and bool(tf.config.list_logical_devices("GPU"))

    def describe(self) -> str:
        """Say where training runs."""
        return "a GPU" if self.gpu else f"the CPU (threads: {self.threads})"

    def placing_tables(self) -> contextlib.AbstractContextManager[object]:
        """Keep new weights off a GPU that the engine will not use."""
        return contextlib.nullcontext() if self.gpu else tf.device("CPU")

    def _words_at_once(self, gpus: int) -> int:
        return _WORDS_PER_GPU * gpus if self.gpu else _WORDS_PER_THREAD * self.threads

    def _words_per_step(self) -> int:
        return min(self._words_at_once(1), _LONGEST_STEP)

    def steps_per_epoch(self, words: int, ids_per_block: int) -> int:
        """Return how many batches to cut a corpus into. Wider blocks make more, to bound memory."""
        width = max(ids_per_block, _USUAL_IDS_PER_BLOCK)
        step = self._words_per_step() * _USUAL_IDS_PER_BLOCK // width
        return max(-(-words // step), min(words // self._SHORTEST_STEP, self._FEWEST_STEPS), 1)

    def build_engine(
        self, tables: Sequence[tf.Variable], rule: Rule, words: int, xla: bool
    ) -> Engine:
        """Make the engine for a corpus of about `words`."""
        if self.engine_name == "graph":
            products = tf.bfloat16 if self.gpu else tf.float32
            return GraphEngine(tables, rule, group_size(words, self.gpu), xla, products)
        if xla:
            raise InputError("the fused engine is compiled by numba; for XLA pass engine='graph'")
        return FusedEngine(tables, rule, max(self.threads * self.workers // self.replicas, 1))

    # One device has nothing to do in the rest.

    @property
    def is_chief(self) -> bool:
        """Whether this is the process that writes."""
        return self.worker == 0

    def unreplicated[T](self, make: Callable[[], T]) -> T:
        """Call `make`, whose variables exist once in this process."""
        return make()

    def gather(self, value: Any) -> list[Any]:
        """Return each worker's JSON value, the chief's first."""
        return [value]

    def any(self, *votes: bool) -> list[bool]:
        """Tell, for each vote, whether any worker cast it."""
        return list(votes)

    def from_chief(self, table: np.ndarray) -> np.ndarray:
        """Return the chief's table."""
        return table

    def require_same(self, facts: Facts) -> None:
        """Stop every worker, naming the differences, unless all have the same facts."""

    def noticing_failure(self) -> contextlib.AbstractContextManager[None]:
        """Report a lost worker as a `WorkerError`."""
        return contextlib.nullcontext()

    def keeping_in_step(
        self, ours: Callbacks, engine: Engine, facts: Facts, uses: Callable[[], list[np.ndarray]]
    ) -> Callbacks:
        """Add the callbacks that merge the replicas. For `uses`, see `ModelState.uses_per_pair`."""
        return ours

    def merge(self) -> None:
        """In the middle of an epoch, bring all replicas' work into the weights."""
