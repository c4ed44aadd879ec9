"""Which engine runs, and the sizes of step that suit it."""

import contextlib
import dataclasses
import functools
from typing import Any

import tensorflow as tf

from tfw2v.errors import InputError
from tfw2v.gpus import take_memory_as_needed
from tfw2v.machine import usable_cores
from tfw2v.options import MachineOptions
from tfw2v.training.blocks import BLOCK, Engine, Rule
from tfw2v.training.engines.fused.engine import FusedEngine
from tfw2v.training.engines.graph import GraphEngine
from tfw2v.training.engines.replicated import ReplicatedEngine
from tfw2v.training.team import Team, undistributed

_WORDS_PER_THREAD = 1 << 19  # enough that Keras's work between steps is a few percent
_LONGEST_STEP = 1 << 22  # for a lone replica; every core waits while an epoch's first is made
_WORDS_PER_GPU = 1 << 21
# Fewest steps in an epoch, and the fewest words that they may leave in one. Alone, a few steps let
# the pipeline work ahead. Replicas need more, as they merge between steps.
_ALONE, _IN_A_TEAM = (4, 400_000), (8, 10_000)
_CPU_GROUP, _GPU_GROUP = 192, 4096
_USUAL_IDS_PER_BLOCK = 64
_FEWEST_UPDATES = 256  # in an epoch; fewer, larger sums are mostly clipped away


def group_size(words: int, gpu: bool) -> int:
    """Return how many blocks the graph engine sums in one update, for a corpus of `words`."""
    return int(max(min(words // (BLOCK * _FEWEST_UPDATES), _GPU_GROUP if gpu else _CPU_GROUP), 1))


@dataclasses.dataclass(frozen=True)
class EngineChoice:
    """`MachineOptions`, settled for this machine and this team."""

    name: str
    threads: int
    gpu: bool
    team: Team

    @classmethod
    def resolve(cls, options: MachineOptions, team: Team) -> "EngineChoice":
        """Settle `auto` and the default number of threads."""
        take_memory_as_needed()
        if team.devices:
            gpu = tf.DeviceSpec.from_string(team.devices[0]).device_type == "GPU"
        else:
            gpu = options.engine != "fused" and bool(tf.config.list_logical_devices("GPU"))
        if gpu and options.engine == "fused":
            raise InputError(
                "the fused engine runs on CPUs; hide the GPUs: CUDA_VISIBLE_DEVICES=-1"
            )
        name = "graph" if gpu or options.engine == "graph" else "fused"
        return cls(name, options.threads or usable_cores(), gpu, team)

    def describe(self) -> str:
        """Say where training runs."""
        gpus = len(self.team.devices) or 1
        place = f"the CPU (threads: {self.threads})"
        place = place if not self.gpu else "a GPU" if gpus == 1 else f"{gpus} GPUs"
        worker = f", as worker {self.team.worker} of {self.team.workers}"
        return place + (worker if self.team.workers > 1 else "")

    def placing_tables(self) -> contextlib.AbstractContextManager[Any]:
        """Keep new weights off a GPU that the engine will not use."""
        return contextlib.nullcontext() if self.gpu or self.team.devices else tf.device("CPU")

    def steps_per_epoch(self, words: int, ids_per_block: int) -> int:
        """Return how many batches to cut a corpus into. Wider blocks make more, to bound memory."""
        gpus = len(self.team.devices) or 1
        own = _WORDS_PER_GPU * gpus if self.gpu else _WORDS_PER_THREAD * self.threads
        if self.team.size > 1:  # replicas wait for each other after each step, so it is longer
            step = 2 * min(self.team.gather(own)) * self.team.workers
            fewest, smallest = _IN_A_TEAM
        else:
            step = min(own, _LONGEST_STEP)
            fewest, smallest = _ALONE
        step = step * _USUAL_IDS_PER_BLOCK // max(ids_per_block, _USUAL_IDS_PER_BLOCK)
        return max(-(-words // step), min(words // smallest, fewest), 1)

    def build(self, tables: tuple[Any, Any], rule: Rule, words: int, xla: Any) -> Engine:
        """Make the engine for two `tf.Variable` tables and a corpus of about `words`."""
        make = functools.partial(self._build_one, rule, words, self.gpu if xla == "auto" else xla)
        if self.team.size > 1:
            return undistributed(lambda: ReplicatedEngine(self.team, tables, make))
        return undistributed(lambda: make([self.team.copies(table)[0] for table in tables]))

    def _build_one(self, rule: Rule, words: int, xla: bool, tables: Any) -> Engine:
        if self.name == "graph":
            products = tf.bfloat16 if self.gpu else tf.float32
            return GraphEngine(tables, rule, group_size(words, self.gpu), xla, products)
        if xla:
            raise InputError("the fused engine is compiled by numba; for XLA pass engine='graph'")
        return FusedEngine(tables, rule, max(self.threads // (len(self.team.devices) or 1), 1))
