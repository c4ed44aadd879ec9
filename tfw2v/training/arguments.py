"""The standard arguments of Keras that would be ignored or misread here."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tfw2v.errors import InputError
from tfw2v.files import require_local
from tfw2v.options import ModelOptions
from tfw2v.training.blocks import Blocks


def require_usable(given: Mapping[str, Any], options: ModelOptions) -> None:
    """Refuse, by name, the arguments of `fit`, `evaluate` or `train_on_batch` that cannot work."""
    if given.get("class_weight") is not None and options.objective != "softmax":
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
