"""The replicas that train one model, and the collectives between them."""

import contextlib
import functools
import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf

from tfw2v.errors import InputError, WorkerError
from tfw2v.options import require_same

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
        """Return the chief's float32 array. The others pass any of the same shape."""
        if self.workers == 1:
            return array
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


@functools.cache
def _join_cluster() -> Any:
    """Return the strategy that TF_CONFIG asks for, if any. A process can join only once."""
    try:
        resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
        jobs = resolver.cluster_spec().as_dict()
        if (workers := sum(map(len, jobs.values()))) < 2:
            return None
        if set(jobs) - {"chief", "worker"}:
            raise ValueError("its cluster may hold only a chief and workers")
        if not 0 <= (resolver.task_id or 0) < len(jobs.get(resolver.task_type, ())):
            raise ValueError("its task, a type and an index, must be one of its cluster's")
        logging.getLogger(__name__).info("Waiting for all %d workers of TF_CONFIG", workers)
        return tf.distribute.MultiWorkerMirroredStrategy(resolver)
    except RuntimeError as error:
        raise InputError("with TF_CONFIG set, train before TensorFlow does other work") from error
    except (ValueError, TypeError, AttributeError, tf.errors.OpError) as error:
        reason = getattr(error, "message", str(error)).partition("\n")[0]
        raise InputError(f"cannot use TF_CONFIG: {reason}") from error


def scope_for_run(all_gpus: bool) -> contextlib.AbstractContextManager[Any]:
    """Return the scope to train in: the caller's, else TF_CONFIG's, else that of `all_gpus`."""
    if tf.distribute.has_strategy():
        return contextlib.nullcontext()
    if strategy := _join_cluster():
        return strategy.scope()
    if all_gpus and not tf.config.list_logical_devices("GPU"):
        raise InputError("--all-gpus was given, but TensorFlow finds no GPU")
    return tf.distribute.MirroredStrategy().scope() if all_gpus else contextlib.nullcontext()
