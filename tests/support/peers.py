"""The same vectors in tfw2v and in gensim."""

import gensim
import numpy as np

import tfw2v

ODD_WORDS = ["King", "a\tb", "line\nbreak", " ", "国王", "$x$", "<b>&", "[UNK]"]


def twins(words, dim=12, seed=0):
    table = np.random.default_rng(seed).normal(size=(len(words), dim)).astype(np.float32)
    theirs = gensim.models.KeyedVectors(dim)
    theirs.add_vectors(words, table)
    return tfw2v.WordVectors(words, table), theirs
