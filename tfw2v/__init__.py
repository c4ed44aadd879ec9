"""word2vec as a Keras/TensorFlow package.

Names load on first use, so that querying vectors never pays for importing TensorFlow.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfw2v.corpus.corpus import Corpus as Corpus
    from tfw2v.corpus.vocabulary import Vocabulary as Vocabulary
    from tfw2v.errors import DivergenceError as DivergenceError
    from tfw2v.errors import InputError as InputError
    from tfw2v.errors import WorkerError as WorkerError
    from tfw2v.export.layers import keras_layers as keras_layers
    from tfw2v.export.plot import plot as plot
    from tfw2v.export.projector import export_projector as export_projector
    from tfw2v.export.savedmodel import export_savedmodel as export_savedmodel
    from tfw2v.text.phrases.phrases import Phrases as Phrases
    from tfw2v.training.continuing import drift as drift
    from tfw2v.training.continuing import extend_model as extend_model
    from tfw2v.training.model import Word2Vec as Word2Vec
    from tfw2v.training.monitoring import TrainingCurves as TrainingCurves
    from tfw2v.training.monitoring import WatchWords as WatchWords
    from tfw2v.training.run import train as train
    from tfw2v.training.saving import load_model as load_model
    from tfw2v.training.saving import save_model as save_model
    from tfw2v.vectors.evaluation import evaluate as evaluate
    from tfw2v.vectors.loading import load_vectors as load_vectors
    from tfw2v.vectors.word_vectors import WordVectors as WordVectors

__version__ = "0.1.0"

_HOMES = {
    "Corpus": "corpus.corpus",
    "DivergenceError": "errors",
    "InputError": "errors",
    "WorkerError": "errors",
    "Phrases": "text.phrases.phrases",
    "Vocabulary": "corpus.vocabulary",
    "Word2Vec": "training.model",
    "WordVectors": "vectors.word_vectors",
    "evaluate": "vectors.evaluation",
    "export_projector": "export.projector",
    "export_savedmodel": "export.savedmodel",
    "drift": "training.continuing",
    "extend_model": "training.continuing",
    "TrainingCurves": "training.monitoring",
    "WatchWords": "training.monitoring",
    "load_model": "training.saving",
    "load_vectors": "vectors.loading",
    "keras_layers": "export.layers",
    "plot": "export.plot",
    "save_model": "training.saving",
    "train": "training.run",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tfw2v' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tfw2v.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
