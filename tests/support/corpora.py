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


def shop_log(users=600, items=40):
    """Rows of user, time, item and name, shuffled. A user goes on to the next item, mostly."""
    random, rows = np.random.default_rng(0), []
    for user in range(users):
        steps = np.where(random.random(6) < 0.8, 1, random.integers(items, size=6))
        for place, item in enumerate((random.integers(items) + np.cumsum(steps)) % items):
            time = np.datetime64("2024-01-01T00:00") + np.timedelta64(60 * user + place, "m")
            rows.append((f"u{user}", f"{time}".replace("T", " "), f"{item:03}", f"Thing {item}"))
    return [rows[place] for place in random.permutation(len(rows))]


def write_shop_log(path, rows):
    with open(path, "w") as file:
        file.writelines(",".join(row) + "\n" for row in [("user", "time", "item", "name"), *rows])
