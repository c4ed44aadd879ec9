from .corpus.corpus import Corpus as Corpus
from .corpus.vocabulary import Vocabulary as Vocabulary
from .errors import DivergenceError as DivergenceError
from .errors import InputError as InputError
from .errors import WorkerError as WorkerError
from .export.layers import keras_layers as keras_layers
from .export.plot import plot as plot
from .export.projector import export_projector as export_projector
from .export.savedmodel import export_savedmodel as export_savedmodel
from .model.keras.callbacks.monitoring import TrainingCurves as TrainingCurves
from .model.keras.callbacks.monitoring import WatchWords as WatchWords
from .model.keras.saving import load_model as load_model
from .model.keras.saving import save_model as save_model
from .model.keras.word2vec import Word2Vec as Word2Vec
from .text.phrases.phrases import Phrases as Phrases
from .training.continuing import extend_model as extend_model
from .training.run import train as train
from .vectors.comparison import align as align
from .vectors.comparison import compare as compare
from .vectors.drift import drift as drift
from .vectors.evaluation import evaluate as evaluate
from .vectors.hit_rates import evaluate_recommendations as evaluate_recommendations
from .vectors.loading import load_vectors as load_vectors
from .vectors.word_vectors import WordVectors as WordVectors

__version__: str
