"""The strategy that a run takes from TF_CONFIG or from its options."""

import contextlib
import functools
import logging
import signal

import tensorflow as tf

from tfw2v.distributed.listening import Resolver, WorkerPort
from tfw2v.errors import InputError
from tfw2v.runtime import prepare_tensorflow


def reclaim_sigterm() -> None:
    """Give SIGTERM back to Python. In a cluster TensorFlow takes it, and only logs it."""
    with contextlib.suppress(ValueError):  # not the main thread
        signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM) or signal.SIG_DFL)


def _read_config() -> Resolver | None:
    """Return TF_CONFIG's resolver, or None unless it names several workers."""
    try:
        resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
        jobs = resolver.cluster_spec().as_dict()
        if sum(map(len, jobs.values())) < 2:
            return None
        if set(jobs) - {"chief", "worker"}:
            raise ValueError("its cluster may hold only a chief and workers")
        if not 0 <= (resolver.task_id or 0) < len(jobs.get(resolver.task_type, ())):
            raise ValueError("its task, a type and an index, must be one of its cluster's")
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"cannot use TF_CONFIG: {error}") from error
    return resolver


def is_chief_task() -> bool:
    """Tell from TF_CONFIG alone whether this process is the one that will write."""
    if not (resolver := _read_config()):
        return True
    first_job = "chief" if "chief" in resolver.cluster_spec().jobs else "worker"
    return (resolver.task_type, resolver.task_id or 0) == (first_job, 0)


def _wait_for_workers(resolver: Resolver) -> tf.distribute.Strategy:
    """Make the strategy. Python cannot run while TensorFlow waits, so Ctrl-C must simply kill."""
    with contextlib.ExitStack() as after:
        after.callback(reclaim_sigterm)
        with contextlib.suppress(ValueError):  # not the main thread
            before = signal.signal(signal.SIGINT, signal.SIG_DFL)
            after.callback(signal.signal, signal.SIGINT, before)
        port = WorkerPort(resolver)
        port.wait_for_others()
        strategy = tf.distribute.MultiWorkerMirroredStrategy(resolver)
        port.close_other_interfaces()
        return strategy


@functools.cache
def _join_cluster() -> tf.distribute.Strategy | None:
    """Return the strategy that TF_CONFIG asks for, if any. A process can join only once."""
    if not (resolver := _read_config()):
        return None
    address = resolver.cluster_spec().task_address(resolver.task_type, resolver.task_id or 0)
    logging.getLogger(__name__).info("Waiting at %s for the other workers of TF_CONFIG", address)
    try:
        return _wait_for_workers(resolver)
    except RuntimeError as error:
        raise InputError("with TF_CONFIG set, train before TensorFlow does other work") from error
    except (OSError, ValueError, tf.errors.OpError) as error:
        reason = getattr(error, "message", str(error)).partition("\n")[0]
        raise InputError(f"cannot join the cluster at {address}: {reason}") from error


def scope_for_run(all_gpus: bool) -> contextlib.AbstractContextManager[object]:
    """Return the scope to train in: the caller's, else TF_CONFIG's, else that of `all_gpus`."""
    prepare_tensorflow()
    if tf.distribute.has_strategy():
        return contextlib.nullcontext()
    if strategy := _join_cluster():
        return strategy.scope()
    if all_gpus and not tf.config.list_logical_devices("GPU"):
        raise InputError("--all-gpus was given, but TensorFlow finds no GPU")
    return tf.distribute.MirroredStrategy().scope() if all_gpus else contextlib.nullcontext()
