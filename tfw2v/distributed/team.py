"""The replicas of a `tf.distribute` strategy, and the collectives between them."""

import contextlib
import functools
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

from tfw2v.distributed.cluster import reclaim_sigterm
from tfw2v.distributed.levelling import Levelling
from tfw2v.distributed.listening import WorkerPort
from tfw2v.distributed.merging import Merging
from tfw2v.distributed.replicated import ReplicatedEngine
from tfw2v.engines.placement import Callbacks, Facts, Placement
from tfw2v.engines.rule import Engine, Rule
from tfw2v.errors import InputError, WorkerError
from tfw2v.options import MachineOptions, require_same
from tfw2v.runtime import prepare_tensorflow

_STRATEGIES = (
    tf.distribute.OneDeviceStrategy,
    tf.distribute.MirroredStrategy,
    tf.distribute.MultiWorkerMirroredStrategy,
)
_NUMBERS_AT_A_TIME = 1 << 24


def place(options: MachineOptions) -> Placement:
    """Return where a model that is made now will train."""
    prepare_tensorflow()
    return Team(options) if tf.distribute.has_strategy() else Placement(options)


class Team(Placement):
    """The strategy in whose scope a model is made. Every worker calls the methods in one order.

    Attributes:
        devices: Those of this process's replicas.
        replicas: How many there are in all.
        workers: Processes in all.
        worker: This process's number. The chief's is 0.
    """

    def __init__(self, options: MachineOptions) -> None:
        self._strategy = strategy = tf.distribute.get_strategy()
        if not isinstance(strategy, _STRATEGIES):
            raise InputError(
                f"tfw2v cannot train under {type(strategy).__name__}; "
                "use MirroredStrategy or MultiWorkerMirroredStrategy"
            )
        self.devices: tuple[str, ...] = tuple(strategy.extended.worker_devices)
        self.replicas = strategy.num_replicas_in_sync
        self.workers = self.replicas // len(self.devices)
        super().__init__(options)
        if self.replicas > 1:  # they merge between steps, so they need more steps
            self._FEWEST_STEPS, self._SHORTEST_STEP = 8, 10_000
        if self.workers > 1:
            reclaim_sigterm()
            if not (port := WorkerPort(strategy.cluster_resolver)).close_other_interfaces():
                logging.getLogger(__name__).warning(
                    "The port of %s is open on every interface, to anyone", port.address
                )
            numbers = self._on_each(lambda replica: replica.replica_id_in_sync_group)
            self.worker = int(self.copies(numbers)[0]) // len(self.devices)
        self._count_votes = tf.function(self._add_up_once, autograph=False)
        self._merging: Merging | None = None

    def _has_gpu(self, options: MachineOptions) -> bool:
        gpu = tf.DeviceSpec.from_string(self.devices[0]).device_type == "GPU"
        if gpu and options.engine == "fused":
            raise InputError(
                "the fused engine runs on CPUs; hide the GPUs: CUDA_VISIBLE_DEVICES=-1"
            )
        return gpu

    def describe(self) -> str:
        """Say where training runs."""
        gpus = len(self.devices) * self.gpu
        worker = f", as worker {self.worker} of {self.workers}" if self.workers > 1 else ""
        return (f"{gpus} GPUs" if gpus > 1 else super().describe()) + worker

    def placing_tables(self) -> contextlib.AbstractContextManager[object]:
        """Leave that to the strategy."""
        return contextlib.nullcontext()

    def _words_per_step(self) -> int:
        if self.replicas == 1:
            return super()._words_per_step()
        # Replicas wait for each other after each step, so it is longer.
        return 2 * min(self.gather(self._words_at_once(len(self.devices)))) * self.workers

    def build_engine(
        self, tables: Sequence[tf.Variable], rule: Rule, words: int, xla: bool
    ) -> Engine:
        """Make an engine for each local replica."""
        build = functools.partial(super().build_engine, rule=rule, words=words, xla=xla)
        own = list(zip(*map(self.copies, tables), strict=True))
        return self.unreplicated(
            lambda: ReplicatedEngine(self, own, build) if self.replicas > 1 else build(own[0])
        )

    def keeping_in_step(
        self, ours: Callbacks, engine: Engine, facts: Facts, uses: Callable[[], list[np.ndarray]]
    ) -> Callbacks:
        """Level the workers before our callbacks, and merge once those have checked the loss."""
        if not isinstance(engine, ReplicatedEngine):
            return ours
        self.require_same(facts)
        self._merging = Merging(self, engine, uses())
        return [*([Levelling(self)] if self.workers > 1 else []), *ours, self._merging]

    def merge(self) -> None:
        """Bring all replicas' work into the weights."""
        if self._merging:
            self._merging.merge_all()

    def unreplicated[T](self, make: Callable[[], T]) -> T:
        """Call `make` outside the strategy's scope, which belongs to the thread that entered it."""
        if not tf.distribute.has_strategy():
            return make()
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(make).result()

    def _on_each(self, make: Callable[[tf.distribute.experimental.ValueContext], object]) -> object:
        return self._strategy.experimental_distribute_values_from_function(make)

    def copies(self, value: object) -> tuple[tf.Tensor, ...]:
        """Return this process's replicas of a variable or a tensor."""
        return tuple(self._strategy.experimental_local_results(value))

    def add_up(self, values: Sequence[tf.Tensor]) -> tuple[tf.Tensor, ...]:
        """Give each local replica the sum of every replica's value."""
        with self._strategy.scope(), self.noticing_failure():
            spread = self._on_each(
                lambda replica: values[replica.replica_id_in_sync_group % len(values)]
            )
            return self.copies(self._strategy.extended.reduce_to("SUM", spread, spread))

    def _add_up_once(self, value: np.ndarray) -> tf.Tensor:
        """Return the sum of the workers' values."""
        values = []
        for number, device in enumerate(self.devices):
            with tf.device(device):
                values.append(tf.zeros_like(value) if number else tf.identity(value))
        return self.add_up(values)[0]

    def any(self, *votes: bool) -> list[bool]:
        """Tell, for each vote, whether any worker cast it."""
        if self.workers == 1:
            return list(votes)
        with self.noticing_failure():
            return (self._count_votes(tf.constant(np.array(votes, "f"))).numpy() > 0).tolist()

    def gather(self, value: Any) -> list[Any]:
        """Return each worker's JSON value, the chief's first."""
        if self.workers == 1:
            return [value]
        own = np.frombuffer(json.dumps(value).encode(), np.uint8)
        lengths = self._add_up_once(np.eye(self.workers, dtype="f")[self.worker] * len(own))
        texts = np.zeros((self.workers, int(np.max(lengths))), np.float32)
        texts[self.worker, : len(own)] = own
        texts = self._add_up_once(texts).numpy().astype(np.uint8)
        return [json.loads(text.tobytes().rstrip(b"\0")) for text in texts]

    def from_chief(self, table: np.ndarray) -> np.ndarray:
        """Return the chief's table. The other workers pass any of the same shape."""
        parts = np.array_split(table, table.size // _NUMBERS_AT_A_TIME + 1)
        nothing = functools.partial(np.full_like, fill_value=-0.0)  # adding it changes no bit
        return np.concatenate(
            [self._add_up_once(p if self.is_chief else nothing(p)) for p in parts]
        )

    def require_same(self, facts: Facts) -> None:
        """Stop every worker, naming the differences, unless all have the same facts."""
        everyone = self.gather(facts()) if self.workers > 1 else []
        for number, theirs in enumerate(everyone):
            require_same(theirs, everyone[self.worker], f"worker {number}")

    @contextlib.contextmanager
    def noticing_failure(self) -> Iterator[None]:
        """Turn the errors by which TensorFlow reports a lost worker into one of ours."""
        try:
            yield
        except tf.errors.OpError as error:
            if self.workers == 1 or "collective" not in error.message.lower():
                raise
            raise WorkerError(
                "another worker has stopped or cannot be reached; "
                "start all of them again, with --resume to go on from the checkpoint"
            ) from error
