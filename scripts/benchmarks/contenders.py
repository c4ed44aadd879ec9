"""One training run, for training.py: NAME SETTINGS OUTPUT CORPUS... It prints its words/s."""

import contextlib
import json
import os
import sys
import time
from typing import Any

_IN_GENSIM = {"dim": "vector_size", "negatives": "negative", "threads": "workers"}
_SHARED = "dim", "window", "negatives", "sample", "min_count", "epochs", "threads", "seed"


def fit_gensim(name: str, settings: dict[str, Any], output: str, paths: list[str]) -> float:
    """Train, save, and return the words/s of `train` alone."""
    import gensim

    options = {_IN_GENSIM.get(key, key): settings[key] for key in _SHARED if key in settings}
    options["sg"] = name != "gensim-cbow" and settings.get("architecture") != "cbow"
    if settings.get("objective") == "hierarchical":
        options |= {"hs": 1, "negative": 0}
    if name == "gensim-fasttext":  # with the defaults of `fasttext skipgram`
        options |= {"sample": 1e-4, "alpha": 0.05}
    subwords = name == "gensim-fasttext" or settings.get("subwords")
    model = (gensim.models.FastText if subwords else gensim.models.Word2Vec)(**options)
    for path in paths:
        text = {"corpus_file": path}
        if name == "gensim-lines":
            text = {"corpus_iterable": gensim.models.word2vec.LineSentence(path)}
        model.build_vocab(**text, update=bool(len(model.wv)))
        began, words = time.perf_counter(), model.corpus_total_words
        read = model.train(**text, total_words=words, epochs=model.epochs)[1]
        seconds = time.perf_counter() - began
        if read < 0.95 * words * model.epochs:
            sys.exit(f"gensim skipped most of the text: it read {read:,} words in all epochs")
    model.wv.save_word2vec_format(output, binary=True)
    return words * model.epochs / seconds


def _scope(name: str) -> Any:
    import tensorflow as tf

    if name == "2-devices":
        two = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], two)
        return tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope()
    if name.endswith("-workers"):
        return tf.distribute.MultiWorkerMirroredStrategy().scope()
    return contextlib.nullcontext()


def fit_ours(name: str, settings: dict[str, Any], output: str, paths: list[str]) -> float:
    """Train, save, and return the words/s of `model.fit` alone, tracing included."""
    import tfw2v
    from tfw2v.machine import tensorflow_pools

    os.environ.update(tensorflow_pools(settings["threads"]) | dict(os.environ))  # as the command
    from tfw2v.engines import placement

    if name == "xla":  # a GPU's step, on any device
        placement.group_size = lambda words, _, size=placement.group_size: size(words, True)
    epochs, model = settings.pop("epochs"), None
    limits = {"min_count": settings.pop("min_count")}
    settings["engine"] = "graph" if name in ("graph", "xla") else "fused"
    with _scope(name):
        for path in paths:
            corpus = tfw2v.Corpus.from_files(path, known=model and model.vocabulary, **limits)
            if model is None:
                model = tfw2v.Word2Vec(corpus.vocabulary, **settings)
            else:
                model = tfw2v.extend_model(model, corpus.vocabulary, **settings)
            model.compile(jit_compile=name == "xla" or "auto")
            dataset = model.dataset(corpus)
            began = time.perf_counter()
            if name == "pipeline":
                all(True for _ in dataset.repeat(epochs))
            else:
                model.fit(dataset, epochs=epochs, verbose=0)
            seconds = time.perf_counter() - began
    tfw2v.save_model(model, output)
    print("Ran on", model.placement.describe())
    return corpus.tokens_read * epochs / seconds


if __name__ == "__main__":
    who, given, target, *corpora = sys.argv[1:]
    fit = fit_gensim if who.startswith("gensim") else fit_ours
    print(f"Words/sec: {fit(who, json.loads(given), target, corpora) / 1000:.2f}k")
