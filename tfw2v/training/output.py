"""A run's output: fitting with checkpoints beside it, saving it, and knowing a finished one."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

from tfw2v.corpus.corpus import Corpus
from tfw2v.engines.placement import Callbacks
from tfw2v.errors import InputError
from tfw2v.files import PathLike, nearest_existing
from tfw2v.folders import MODEL, Parts
from tfw2v.model import defaults, storage
from tfw2v.model.keras.word2vec import Word2Vec
from tfw2v.options import RunOptions
from tfw2v.training import checkpoints
from tfw2v.training.signals import HeldSignals

_log = logging.getLogger(__name__)


class Output:
    """The model folder that a run writes.

    Args:
        path: The folder.
        model: As it is at the start of the run.
        corpus: The run's text.
        run: Its options, with `epochs` settled.
        request: What was asked for, in a way that is the same if the command is repeated.
    """

    def __init__(
        self, path: PathLike, model: Word2Vec, corpus: Corpus, run: RunOptions, request: Parts
    ) -> None:
        self._path, self._model, self._corpus, self._run = path, model, corpus, run
        self._checkpoint, counts = checkpoints.checkpoint_folder(path), model.vocabulary.counts
        self._identity = {
            "epochs": run.epochs,
            "freeze": run.freeze,
            **model.options.as_dict(),
            "learning_rate": defaults.learning_rate(model.options, model.vocabulary),
            "sample": defaults.sample(model.options, model.vocabulary),
            **corpus.identity(),
            "words to start from": f"{len(counts):,}, counted {counts.sum():,} times",
        }
        asked = json.dumps([request, self._identity["the text"]], sort_keys=True)
        self._request = hashlib.sha256(asked.encode()).hexdigest()

    def is_finished(self) -> bool:
        """Tell whether the folder already holds what this very run would make."""
        placement = self._model.placement
        saved, checkpoint = MODEL.settings(self._path), MODEL.settings(self._checkpoint)
        # A checkpoint of the same run is left by a kill just after the last save.
        finished = saved.get("request") == self._request and checkpoint.get("run") in (
            None,
            saved["run"],
        )
        if finished and placement.is_chief:
            MODEL.remove(self._checkpoint)
        return placement.gather(finished)[0]

    def _require_room(self) -> None:
        inputs, outputs = (4 * table.shape.num_elements() for table in self._model.tables)
        size = inputs + outputs
        if size > (free := shutil.disk_usage(nearest_existing(Path(self._path))).free):
            raise InputError(
                f"cannot write {self._path}: it will take {size / 1e6:,.0f} MB, "
                f"and its disk has {free / 1e6:,.0f} MB free"
            )

    def fit_and_save(self, fit: Callable[[tf.data.Dataset, Callbacks], None]) -> None:
        """Call `fit`, from any checkpoint that is to be resumed, and save the model."""
        model, placement, steps = self._model, self._model.placement, None
        if placement.is_chief:
            self._require_room()
        if self._run.resume:
            steps = checkpoints.restore(model, self._checkpoint, self._identity)
        elif placement.is_chief:
            checkpoints.set_aside(self._checkpoint)
        dataset, signals = model.method.dataset(self._corpus, steps), HeldSignals()
        settings = {"run": self._identity, "steps_per_epoch": len(dataset)}
        saver = checkpoints.Checkpoints(
            self._checkpoint, self._run.checkpoint_seconds, settings, signals
        )
        with signals.holding():
            fit(dataset, [saver])
            if placement.is_chief:
                storage.save(
                    model.state(), self._path, {"request": self._request, "run": self._identity}
                )
                MODEL.remove(self._checkpoint)
            placement.gather(None)  # no worker reports success before the model is whole
            _log.info("Saved %s%s", self._path, "" if placement.is_chief else " on the chief")
