"""The replicas that train one model, and the collectives between them."""

import contextlib
import functools
import json
import logging
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf

from tfw2v.errors import InputError, WorkerError
from tfw2v.options import require_same
from tfw2v.training.listening import WorkerPort

_T = TypeVar("_T")
_STRATEGIES = (
    tf.distribute.OneDeviceStrategy,
    tf.distribute.MirroredStrategy,
    tf.distribute.MultiWorkerMirroredStrategy,
)
_NUMBERS_AT_A_TIME = 1 << 24


def undistributed(make: Callable[[], _T]) -> _T:
    """Call `make` outside any strategy's scope, so that its variables are this process's own."""
    if not tf.distribute.has_strategy():
        return make()
    with ThreadPoolExecutor(1) as thread:  # a scope belongs to the thread that entered it
        return thread.submit(make).result()


def reclaim_sigterm() -> None:
    """Give SIGTERM back to Python. In a cluster TensorFlow takes it, and only logs it."""
    with contextlib.suppress(ValueError):  # not the main thread
        signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM) or signal.SIG_DFL)


class AsOneReplica:
    """Stands in for the strategy in Keras's loop, which fails on several workers.

    Keras then runs each step once, on the whole batch, and the engine shares it out.
    """

    def experimental_distribute_dataset(self, dataset: Any) -> Any:
        """Leave the dataset as it is."""
        return dataset

    def run(self, step: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        """Call the step."""
        return step(*args)


class Team:
    """The strategy in whose scope a model is made; with none, this process alone.

    Every worker must call the methods in the same order.

    Attributes:
        size: Replicas in all.
        devices: Those of this process's replicas; empty with no strategy.
        workers: Processes in all.
        worker: This process's number. The chief's is 0.
    """

    def __init__(self) -> None:
        self._strategy = strategy = tf.distribute.get_strategy()
        self.size, self.workers, self.worker = strategy.num_replicas_in_sync, 1, 0
        self.devices: tuple[str, ...] = ()
        if tf.distribute.has_strategy():
            if not isinstance(strategy, _STRATEGIES):
                raise InputError(
                    f"tfw2v cannot train under {type(strategy).__name__}; "
                    "use MirroredStrategy or MultiWorkerMirroredStrategy"
                )
            self.devices = tuple(strategy.extended.worker_devices)
            self.workers = self.size // len(self.devices)
        if self.workers > 1:
            reclaim_sigterm()
            if not (port := WorkerPort(strategy.cluster_resolver)).close_other_interfaces():
                logging.getLogger(__name__).warning(
                    "The port of %s is open on every interface, to anyone", port.address
                )
            numbers = strategy.experimental_distribute_values_from_function(
                lambda replica: replica.replica_id_in_sync_group
            )
            self.worker = int(self.copies(numbers)[0]) // len(self.devices)
        self.count_votes = tf.function(self._add_up_once, autograph=False)

    @property
    def is_chief(self) -> bool:
        """Whether this is the process that writes."""
        return self.worker == 0

    def copies(self, value: Any) -> tuple[Any, ...]:
        """Return this process's replicas of a variable or a tensor."""
        return tuple(self._strategy.experimental_local_results(value))

    def add_up(self, values: Sequence[tf.Tensor]) -> tuple[tf.Tensor, ...]:
        """Give each local replica the sum of every replica's value."""
        if self.size == 1:
            return tuple(values)
        with self._strategy.scope(), self.noticing_failure():
            spread = self._strategy.experimental_distribute_values_from_function(
                lambda replica: values[replica.replica_id_in_sync_group % len(values)]
            )
            return self.copies(self._strategy.extended.reduce_to("SUM", spread, spread))

    def _add_up_once(self, value: Any) -> tf.Tensor:
        """Return the sum of the workers' values."""
        values = []
        for place, device in enumerate(self.devices):
            with tf.device(device):
                values.append(tf.zeros_like(value) if place else tf.identity(value))
        return self.add_up(values)[0]

    def any(self, *votes: bool) -> list[bool]:
        """Tell, for each vote, whether any worker cast it."""
        if self.workers == 1:
            return list(votes)
        with self.noticing_failure():
            return (self.count_votes(tf.constant(np.array(votes, "f"))).numpy() > 0).tolist()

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

    def from_chief(self, array: np.ndarray) -> np.ndarray:
        """Return the chief's float32 array. The other workers pass any of the same shape."""
        parts = np.array_split(array, array.size // _NUMBERS_AT_A_TIME + 1)
        nothing = functools.partial(np.full_like, fill_value=-0.0)  # adding it changes no bit
        sums = [self._add_up_once(part if self.is_chief else nothing(part)) for part in parts]
        return np.concatenate(sums)

    def require_same(self, facts: Callable[[], Mapping[str, Any]]) -> None:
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
