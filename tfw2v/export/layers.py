"""Trained vectors as the first layers of another Keras model."""

import keras
import numpy as np

from tfw2v.vectors.word_vectors import WordVectors


def keras_layers(
    vectors: WordVectors, *, trainable: bool = False
) -> tuple[keras.layers.StringLookup, keras.layers.Embedding]:
    """Return a `StringLookup` and an `Embedding` that turn words into these vectors.

    Id 0 is padding, the empty string, and is masked. Id 1 is any unknown word. Both start as
    zeros. The lookup takes tokens as the vocabulary spells them, which `vectors.tokenize` gives.
    """
    unknown = "[UNK]"
    while unknown in vectors.key_to_index:
        unknown += "_"
    rows = [row for row, word in enumerate(vectors.index_to_key) if word]
    words = ["", unknown, *(vectors.index_to_key[row] for row in rows)]
    lookup = keras.layers.StringLookup(
        vocabulary=np.array(words, object), mask_token="", oov_token=unknown
    )
    embedding = keras.layers.Embedding(
        len(words), vectors.vector_size, "zeros", mask_zero=True, trainable=trainable
    )
    embedding.build()
    embedding.set_weights([np.pad(vectors.vectors[rows], [(2, 0), (0, 0)])])
    return lookup, embedding
