"""One way in for every kind of stored vectors."""

import logging
import os
from typing import Any

import numpy as np

from tfw2v.archives import reading
from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError
from tfw2v.files import PathLike
from tfw2v.folders import MODEL, Parts
from tfw2v.options import ModelOptions, VectorFileOptions, parse
from tfw2v.text.tokens.tokenizer import UNRECORDED, Tokenizer
from tfw2v.vectors.formats.fasttext import is_fasttext, read_fasttext
from tfw2v.vectors.formats.readers import UndecodableWordError, read_vectors
from tfw2v.vectors.formats.writers import is_binary
from tfw2v.vectors.recommending import Predictor
from tfw2v.vectors.search import inverse_lengths
from tfw2v.vectors.subword_fitting import fit_subwords
from tfw2v.vectors.subwords import Ngrams, Subwords
from tfw2v.vectors.word_vectors import WordVectors


def load_vectors(path: PathLike, **options: Any) -> WordVectors:
    """Load the vectors of a model folder, memory-mapped, or of a vector file.

    Args:
        path: A model folder, or a word2vec, GloVe or fastText file, which may be compressed.
        **options: `binary`, `encoding`, `limit`, `tokenizer`, `subwords` and `output_vectors`.
    """
    (settings,) = parse(options, VectorFileOptions)
    vectors = _load(path, settings)
    if settings.subwords and not vectors.subwords:
        ngrams = Ngrams(ModelOptions.min_n, ModelOptions.max_n, Ngrams.usual_buckets(len(vectors)))
        vectors.subwords = fit_subwords(vectors.vocabulary, vectors.vectors, ngrams)
    return vectors


def _load(path: PathLike, settings: VectorFileOptions) -> WordVectors:
    if os.path.isdir(path):
        if settings.tokenizer:
            raise InputError(f"{path} is a model folder, and has a tokenizer of its own")
        return _from_folder(path, settings)
    if settings.output_vectors:
        raise InputError(f"{path} is not a model folder, so it has no output vectors")
    if os.fspath(path).endswith(".keras"):
        raise InputError(f"{path} needs Keras: in Python, use tfw2v.load_model(path).vectors")
    tokenizer = UNRECORDED
    if settings.tokenizer:  # whatever segmented its text, its own words are the best guide
        tokenizer = Tokenizer.create({"tokenizer": settings.tokenizer, "segment": "no"})
    try:
        with reading(path) as (name, file):
            subwords, how = None, (settings.encoding, settings.limit)
            if is_fasttext(file):
                words, table, subwords = read_fasttext(file, name, *how)
            else:
                words, table = read_vectors(file, name, is_binary(name, settings.binary), *how)
    except UndecodableWordError as error:
        raise UndecodableWordError(f"{path}, {error}") from None
    vocabulary = Vocabulary(words, tokenizer=tokenizer)
    if len(vocabulary.ids) < len(words):
        first_rows: dict[str, int] = {}
        for row, word in enumerate(words):
            first_rows.setdefault(word, row)
        logging.getLogger(__name__).warning(
            "%s repeats %d words; each keeps its first vector", path, len(words) - len(first_rows)
        )
        vocabulary = Vocabulary(list(first_rows), tokenizer=tokenizer)
        table = table[list(first_rows.values())]
    return WordVectors(vocabulary, table, subwords)


def _from_folder(path: PathLike, settings: VectorFileOptions) -> WordVectors:
    with MODEL.read(path) as saved:
        model_options, subwords = ModelOptions.from_saved(saved["options"]), None
        require_whole(saved)
        if (ngrams := Ngrams.of(model_options)) and not settings.output_vectors:
            subwords = Subwords(ngrams, ngram_rows(saved))
        table = "output_vectors" if settings.output_vectors else "vectors"
        by_word = "words", "counts", "vectors", "output_vectors"
        saved |= {part: saved[part][: settings.limit] for part in by_word}
        vectors = WordVectors(Vocabulary.from_parts(saved), saved[table], subwords)
        if not settings.output_vectors:
            outputs = saved["output_vectors"]
            vectors.predictor = Predictor.of(vectors.vocabulary, model_options, outputs)
            # To work these out would take most of one query's time.
            vectors.inverse_lengths = saved["inverse_lengths"][: settings.limit].reshape(
                len(vectors)
            )
    require_words_as_outputs(settings.output_vectors and "tree" in saved)
    return vectors


def ngram_rows(saved: Parts) -> np.ndarray:
    """Return a model's n-gram vectors. Format 1 kept them below a row for each word."""
    return saved["ngrams"] if "ngrams" in saved else saved["input_rows"][len(saved["words"]) :]


def require_whole(saved: Parts) -> None:
    """Notice vectors that end in zeros, by their lengths. Format 1 has no landmarks."""
    if bool(saved["inverse_lengths"][-1]) != bool(inverse_lengths(saved["vectors"][-1:])[0]):
        raise ValueError("its vectors end early, as after a copy that was broken off")


def require_words_as_outputs(has_tree: bool) -> None:
    """Refuse to read the output table by word where its rows are not words."""
    if has_tree:
        raise InputError("under hierarchical softmax the output rows are tree nodes, not words")
