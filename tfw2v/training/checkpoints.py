"""Checkpoints beside a model folder: written as a run goes, and when it is told to stop."""

import contextlib
import itertools
import logging
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np

from tfw2v.engines.placement import Logs
from tfw2v.files import PathLike
from tfw2v.folders import MODEL
from tfw2v.model import storage
from tfw2v.model.keras.word2vec import Word2Vec
from tfw2v.options import require_same

_log = logging.getLogger(__name__)

_MOST_TIME_SAVING = 0.1  # of a run, however short the interval


def checkpoint_folder(output: PathLike) -> Path:
    """Return where a run checkpoints: beside the model's folder, which may hold a finished one."""
    path = Path(output)
    path = path.resolve() if path.name in ("", "..") else path
    return path.with_name(path.name + ".checkpoint")


def set_aside(folder: Path) -> None:
    """Keep an earlier run's checkpoint out of a new run's way."""
    if MODEL.holds(folder):
        names = (folder.with_name(f"{folder.name}-{number}") for number in itertools.count(1))
        kept = folder.rename(next(name for name in names if not name.exists()))
        _log.warning("Starting afresh, as --resume was not given; the checkpoint is now %s", kept)


def restore(model: Word2Vec, folder: Path, run: dict[str, Any]) -> int | None:
    """Put a compiled model where the checkpoint stood, and return its steps in an epoch.

    Args:
        model: As it would be at the start of the run.
        folder: The checkpoint. If there is none, nothing changes and None is returned.
        run: The run's text and settings, which must be the checkpoint's.
    """
    placement, iterations = model.placement, model.optimizer.iterations
    steps = _read(model, folder, run) if placement.is_chief else None
    if placement.workers > 1:  # the others need not see the chief's disk
        steps, done = placement.gather([steps, int(iterations)])[0]
        iterations.assign(done)
        model.set_weights(list(map(placement.from_chief, model.get_weights())))
    return steps


def _read(model: Word2Vec, folder: Path, run: dict[str, Any]) -> int | None:
    if not MODEL.manifest(folder).exists():
        _log.warning("There is no checkpoint at %s, so training starts from the beginning", folder)
        return None
    with MODEL.read(folder) as saved:
        saved_run, steps = saved["run"], int(saved["steps_per_epoch"])
    require_same(saved_run, run, f"the checkpoint {folder}")
    state = storage.load(folder)
    model.set_weights([state.inputs, state.outputs])
    with MODEL.read(folder) as saved:
        for number, variable in enumerate(model.optimizer.variables):
            variable.assign(saved[f"optimizer_{number}"].reshape(variable.shape))
    return steps


class Checkpoints(keras.callbacks.Callback):
    """Saves between steps: every so often, and on Ctrl-C or SIGTERM, which then take effect."""

    def __init__(self, folder: Path, seconds: float, run: dict[str, Any], steps: int) -> None:
        super().__init__()
        self._folder, self._seconds = folder, seconds
        self._settings = {"run": run, "steps_per_epoch": int(steps)}
        self._due = time.monotonic() + seconds
        self._signal: int | None = None

    @contextlib.contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Hold back the first Ctrl-C or SIGTERM until the step in hand is saved."""
        main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if main else ()
        before = {number: signal.getsignal(number) for number in numbers}

        def release() -> None:
            for number, handler in before.items():
                signal.signal(number, handler or signal.SIG_DFL)

        def note(number: int, _: object) -> None:
            self._signal = number
            signal.signal(signal.SIGINT, before[signal.SIGINT])  # a second Ctrl-C does not wait

        for number in numbers:
            signal.signal(number, note)
        try:
            yield
        finally:
            release()

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        """Save if it is time to, or if a signal is waiting on any worker."""
        began = time.monotonic()
        due, interrupted, terminated = self.model.placement.any(
            began >= self._due, self._signal == signal.SIGINT, self._signal == signal.SIGTERM
        )
        if not (due or interrupted or terminated):
            return
        self.model.merge_replicas()
        state = enumerate(self.model.optimizer.variables)
        optimizer = {f"optimizer_{number}": np.asarray(variable) for number, variable in state}
        if self.model.placement.is_chief:
            storage.save(self.model.state(), self._folder, self._settings, optimizer)
        now = time.monotonic()
        self._due = now + max(self._seconds, (now - began) / _MOST_TIME_SAVING)
        if interrupted or terminated:
            _log.warning("Stopped; %s holds the work so far, and --resume goes on", self._folder)
            raise KeyboardInterrupt if interrupted else SystemExit(128 + signal.SIGTERM)
