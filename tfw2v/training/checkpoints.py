"""Checkpoints beside a model folder: written as a run goes, and when it is told to stop."""

import itertools
import logging
import signal
import time
from pathlib import Path
from typing import Any

import keras
import numpy as np

from tfw2v.engines.placement import Logs
from tfw2v.errors import InputError
from tfw2v.files import PathLike
from tfw2v.folders import MODEL, Parts
from tfw2v.model import storage
from tfw2v.model.keras.word2vec import Word2Vec
from tfw2v.option_names import for_the_reader
from tfw2v.options import require_same
from tfw2v.training.signals import HeldSignals, stop_by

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
        message = "Starting afresh, as --resume was not given; the checkpoint is now %s"
        _log.warning(for_the_reader(message), kept)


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

    def __init__(self, folder: Path, seconds: float, settings: Parts, signals: HeldSignals) -> None:
        super().__init__()
        self._folder, self._seconds, self._settings, self._signals = (
            folder,
            seconds,
            settings,
            signals,
        )
        self._due = time.monotonic() + seconds

    def _save(self) -> bool:
        """Write a checkpoint, and tell whether that worked. A run can go on without one."""
        state = enumerate(self.model.optimizer.variables)
        optimizer = {f"optimizer_{number}": np.asarray(variable) for number, variable in state}
        try:
            storage.save(self.model.state(), self._folder, self._settings, optimizer)
        except (OSError, InputError) as error:
            _log.warning("Could not write the checkpoint %s: %s", self._folder, error)
            return False
        return True

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        """Save if it is time to, or if a signal is waiting on any worker."""
        began, placement, number = time.monotonic(), self.model.placement, self._signals.number
        due, interrupted, terminated = placement.any(
            began >= self._due, number == signal.SIGINT, number == signal.SIGTERM
        )
        if not (due or interrupted or terminated):
            return
        placement.merge()
        is_saved = not placement.is_chief or self._save()
        now = time.monotonic()
        self._due = now + max(self._seconds, (now - began) / _MOST_TIME_SAVING)
        if interrupted or terminated:
            if is_saved:
                _log.warning(
                    for_the_reader("Stopped; %s holds the work so far, and --resume goes on"),
                    self._folder,
                )
            stop_by(signal.SIGINT if interrupted else signal.SIGTERM)
