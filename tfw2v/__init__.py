"""word2vec as a Keras/TensorFlow package.

The names are listed in __init__.pyi. They load on first use, so that querying vectors never pays
for importing TensorFlow.
"""

import lazy_loader

from tfw2v import gensim_names as _gensim_names
from tfw2v import startup as _startup

__version__ = "0.2.0"
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_TRAINING = "train", "Word2Vec", "extend_model"
_NEEDING_TENSORFLOW = (
    *_TRAINING, "TrainingCurves", "WatchWords", "export_savedmodel", "keras_layers", "load_model",
    "save_model",
)  # fmt: skip


def __getattr__(name: str) -> object:
    if name not in __all__ and (hint := _gensim_names.hint("tfw2v", name)):
        raise AttributeError(hint)
    if name in _TRAINING:
        from tfw2v.engines.fused import warm_up

        warm_up.start()
    if name in _NEEDING_TENSORFLOW:
        _startup.import_tensorflow()
    return _load(name)
