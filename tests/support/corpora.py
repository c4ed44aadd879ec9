"""Small corpora whose structure is known."""

import numpy as np


def planted_clusters(seed=0, clusters=8, size=10, sentences=3000, length=10, noise=0.2):
    """Sentences whose words, named c<cluster>w<number>, mostly come from one cluster."""
    random = np.random.default_rng(seed)
    shape = sentences, length
    topics = random.integers(clusters, size=(sentences, 1))
    topics = np.where(random.random(shape) < noise, random.integers(clusters, size=shape), topics)
    members = random.integers(size, size=shape)
    return [
        [f"c{c}w{w}" for c, w in zip(*row, strict=True)]
        for row in zip(topics, members, strict=True)
    ]


def purity(vectors, topn=5):
    """The share of near neighbours from a word's own cluster. Takes gensim's vectors too."""
    hits = [
        word.split("w")[0] == other.split("w")[0]
        for word in vectors.index_to_key
        for other, _ in vectors.most_similar(word, topn=topn)
    ]
    return np.mean(hits)


def spelt(corpus):
    """A corpus's sentences as lists of words."""
    words = np.array(corpus.vocabulary.words, object)[corpus.ids]
    return [part.tolist() for part in np.split(words, corpus.offsets[1:-1])]
