"""The short way: from text to a fitted model in one call."""

from collections.abc import Iterable, Sequence
from typing import Any

from tfw2v.corpus.corpus import Corpus
from tfw2v.errors import InputError
from tfw2v.files import PathLike
from tfw2v.options import (
    CORPUS_GROUPS,
    TRAIN_GROUPS,
    MachineOptions,
    ModelOptions,
    RunOptions,
    parse,
    pick,
)
from tfw2v.training.model import Word2Vec


def train(
    source: Corpus | PathLike | Iterable[PathLike],
    *,
    callbacks: Sequence[Any] = (),
    verbose: int = 0,
    **options: Any,
) -> Word2Vec:
    """Train on text files, or on a `Corpus`, and return the fitted model.

    Args:
        source: What to train on.
        callbacks: Keras callbacks for the fit.
        verbose: As in `model.fit`.
        **options: The options of `tfw2v train`, with underscores.
    """
    parse(options, *TRAIN_GROUPS)
    for_corpus = pick(options, *CORPUS_GROUPS)
    if isinstance(source, Corpus) and for_corpus:
        raise InputError(f"the corpus is already made, so {', '.join(for_corpus)} cannot apply")
    corpus = source if isinstance(source, Corpus) else Corpus.from_files(source, **for_corpus)
    model = Word2Vec(corpus.vocabulary, **pick(options, ModelOptions, MachineOptions))
    model.compile()
    epochs = RunOptions(**pick(options, RunOptions)).epochs
    model.fit(model.dataset(corpus), epochs=epochs, callbacks=list(callbacks), verbose=verbose)
    return model
