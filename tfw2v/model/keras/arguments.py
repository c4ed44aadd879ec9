"""The standard arguments of Keras that would be ignored or misread here."""

import inspect
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfw2v.corpus.corpus import Corpus
from tfw2v.errors import InputError
from tfw2v.files import require_local
from tfw2v.model.objectives import Objective
from tfw2v.sampling.blocks import Blocks


def usable_keywords(
    method: Callable[..., object],
    arguments: tuple[object, ...],
    keywords: dict[str, Any],
    objective: Objective,
) -> dict[str, Any]:
    """Return the arguments of one of Keras's methods by name, and refuse any that cannot work."""
    names = inspect.signature(method).parameters
    given = {"x": None} | dict(zip(names, arguments, strict=False)) | keywords
    if isinstance(given.get("validation_data"), Corpus):
        raise InputError("validation_data must be model.dataset(corpus) or model.pairs(corpus)")
    if given.get("class_weight") is not None and not objective.scores_every_word:
        raise InputError(
            "class_weight cannot be used: Keras takes one class from each row of labels, and a "
            "row here holds a true word and its negatives; to weigh those, set `negatives`"
        )
    if given.get("sample_weight") is not None and isinstance(given["x"], tf.data.Dataset | Blocks):
        raise InputError(
            "sample_weight cannot be used with a dataset or its batches; "
            "to weigh pairs, map model.pairs(corpus) to (inputs, labels, weights)"
        )
    if given.get("validation_split") and isinstance(given["x"], tf.data.Dataset):
        raise InputError(
            "validation_split cannot be used with a dataset; make a Corpus of other text, "
            "and pass its dataset or pairs as validation_data"
        )
    for callback in tf.nest.flatten(given.get("callbacks")):
        require_local(getattr(callback, "filepath", ""))  # ModelCheckpoint would ask too late
    return given
