"""Between a Keras model and a model folder or a `.keras` file."""

import os
import zipfile
from typing import Any

import keras

from tfw2v.distributed.team import place
from tfw2v.errors import InputError, require_type
from tfw2v.files import PathLike
from tfw2v.model import storage
from tfw2v.model.keras.word2vec import Word2Vec
from tfw2v.options import MachineOptions, parse


def save_model(model: Word2Vec, path: PathLike) -> None:
    """Write a model folder. An older model there stays whole until the new one is.

    Of several workers, only the chief writes.
    """
    require_type(model, Word2Vec, "a Word2Vec")
    storage.check_target(path)
    if model.placement.is_chief:
        storage.save(model.state(), path)


def load_model(path: PathLike, **machine_options: Any) -> Word2Vec:
    """Load a model folder or a `.keras` file, ready for `fit`.

    Args:
        path: What `save_model` or `model.save` wrote.
        **machine_options: `engine` and `threads`.
    """
    (machine,) = parse(machine_options, MachineOptions)
    os.stat(path)
    if os.path.isdir(path):
        model = Word2Vec(storage.load(path), **machine_options)
    else:
        with (placement := place(machine)).placing_tables():
            is_archive = os.fspath(path).endswith(".keras") and zipfile.is_zipfile(path)
            found = keras.saving.load_model(path) if is_archive else None
        if not isinstance(found, Word2Vec):
            raise InputError(f"{path} is not a model folder, nor a whole .keras file of a Word2Vec")
        model = found
        model.placement = model.team = placement
    if not model.compiled:
        model.compile()
    return model
