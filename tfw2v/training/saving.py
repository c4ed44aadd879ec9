"""Saving a model as a folder, and loading folders and `.keras` files."""

import os
import zipfile
from typing import Any

import keras

from tfw2v.errors import InputError, require_type
from tfw2v.files import PathLike
from tfw2v.folders import MODEL
from tfw2v.options import MachineOptions, parse
from tfw2v.training.engines.choice import EngineChoice
from tfw2v.training.model import Word2Vec
from tfw2v.training.team import Team
from tfw2v.vectors.search import inverse_lengths


def check_target(path: PathLike) -> None:
    """Refuse a place where `save_model` could not, or must not, write."""
    if os.fspath(path).endswith(".keras"):
        raise InputError(f"{path}: a model is a folder; in Python, model.save writes .keras files")
    MODEL.check_target(path)


def save_model(model: Word2Vec, path: PathLike) -> None:
    """Write a model folder. An older model there stays whole until the new one is.

    Of several workers, only the chief writes.
    """
    require_type(model, Word2Vec, "a Word2Vec")
    check_target(path)
    write_model(model, path, {}, {})


def write_model(
    model: Word2Vec, path: PathLike, settings: dict[str, Any], parts: dict[str, Any]
) -> None:
    """Write a model folder that holds further settings and parts."""
    if not model.team.is_chief:
        return
    parts = parts | model.to_parts()
    parts["vectors"], parts["output_vectors"] = model.tables()
    if model.options.subwords:
        parts["input_rows"], parts["vectors"] = parts["vectors"], model.vectors.vectors
    parts["inverse_lengths"] = inverse_lengths(parts["vectors"])
    own = {"options": model.options.as_dict(), "passes": model.schedule.passes}
    MODEL.write(path, own | settings, parts)


def restore_tables(model: Word2Vec, saved: dict[str, Any]) -> None:
    """Set a model's weights from an open model folder."""
    inputs = saved["input_rows" if model.options.subwords else "vectors"]
    model.input_embedding.embeddings.assign(inputs)
    model.output_embedding.embeddings.assign(saved["output_vectors"])


def load_model(path: PathLike, **machine_options: Any) -> Word2Vec:
    """Load a model folder or a `.keras` file, ready for `fit`.

    Args:
        path: What `save_model` or `model.save` wrote.
        **machine_options: `engine` and `threads`.
    """
    (machine,) = parse(machine_options, MachineOptions)
    os.stat(path)
    engine = EngineChoice.resolve(machine, Team())
    with engine.placing_tables():
        model = _load_folder(path) if os.path.isdir(path) else _load_archive(path)
    model.engine = engine
    if not model.compiled:
        model.compile()
    return model


def _load_folder(path: PathLike) -> Word2Vec:
    with MODEL.read(path) as saved:
        model = Word2Vec.from_config({"words": len(saved["words"]), **saved["options"]})
        model.restore_parts(saved)
        restore_tables(model, saved)
        model.schedule.passes = int(saved["passes"])
    return model


def _load_archive(path: PathLike) -> Word2Vec:
    if os.fspath(path).endswith(".keras") and zipfile.is_zipfile(path):
        model = keras.saving.load_model(path)
        if isinstance(model, Word2Vec):
            return model
    raise InputError(f"{path} is not a model folder, nor a whole .keras file of a Word2Vec")
