"""What `compile` installs: the engines' optimizer, or a stock optimizer and a loss on logits."""

from typing import Any

import keras

from tfw2v.errors import InputError
from tfw2v.options import ModelOptions
from tfw2v.training.team import undistributed


@keras.saving.register_keras_serializable(package="tfw2v")
class EngineSGD(keras.optimizers.SGD):
    """What a bare `compile()` installs. It holds the base rate and counts the engine's steps."""


_CROSS_ENTROPIES = {
    keras.losses.binary_crossentropy: keras.losses.BinaryCrossentropy,
    keras.losses.binary_focal_crossentropy: keras.losses.BinaryFocalCrossentropy,
    keras.losses.categorical_crossentropy: keras.losses.CategoricalCrossentropy,
    keras.losses.sparse_categorical_crossentropy: keras.losses.SparseCategoricalCrossentropy,
}


def _loss_on_logits(loss: Any) -> Any:
    """Keras's cross-entropies expect probabilities by default, and would clip our logits."""
    found = keras.losses.get(loss)
    if isinstance(found, keras.losses.Loss):
        if isinstance(loss, str) and hasattr(found, "from_logits"):
            return type(found)(from_logits=True)
        if not getattr(found, "from_logits", True):
            raise InputError(
                f"the model gives logits; use {type(found).__name__}(from_logits=True)"
            )
    elif callable(found) and found in _CROSS_ENTROPIES:
        return _CROSS_ENTROPIES[found](from_logits=True)
    return found


def settle(options: ModelOptions, optimizer: Any, loss: Any, metrics: bool) -> tuple[Any, Any]:
    """Return the optimizer and loss to compile with. The engines need no loss."""
    softmax = options.objective == "softmax"
    if loss is None and not (metrics or softmax):
        if optimizer is None:
            return undistributed(lambda: EngineSGD(options.rate)), None
        if isinstance(optimizer, EngineSGD):
            return optimizer, None
    if optimizer is None:
        optimizer = (
            keras.optimizers.Adam(options.rate) if softmax or options.learning_rate else "adam"
        )
    usual = "sparse_categorical_crossentropy" if softmax else "binary_crossentropy"
    return optimizer, _loss_on_logits(loss or usual)
