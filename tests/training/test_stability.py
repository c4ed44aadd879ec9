import functools

import gensim
import numpy as np
import pytest

import tfw2v
from tests.support.corpora import planted_clusters, purity

pytestmark = pytest.mark.parametrize("engine", ["fused", "graph"])

GENSIMS = {"epochs": 5, "sample": 1e-3, "learning_rate": 0.025}
FEW_WORDS = planted_clusters(clusters=2, size=17, sentences=500, length=40)


@pytest.mark.parametrize(
    ("sentences", "options"),
    [
        (FEW_WORDS, {"window": 10, "negatives": 15, "learning_rate": 0.05, "sample": 0}),
        (FEW_WORDS, {"dim": 1}),
        (FEW_WORDS, {"dim": 1000, "sample": 0, "epochs": 1}),
        (FEW_WORDS, {"objective": "hierarchical", "architecture": "cbow", "sample": 0}),
        ([["same"] * 5000], {"sample": 0}),
        ([["same"] * 5], {"objective": "hierarchical"}),
        (planted_clusters(length=2), {}),
        (planted_clusters(sentences=20), {"min_count": 1, "sample": 1e-9}),
        (planted_clusters(sentences=20), {"min_count": 1, "window": 10_000}),
    ],
)
def test_hard_settings_stay_finite(engine, sentences, options):
    model = tfw2v.train(sentences, engine=engine, **GENSIMS | options)
    assert np.abs(model.get_weights()).max() < 20
    assert np.isfinite(model.history.history["loss"]).all()


def noisy_clusters(seed):
    return planted_clusters(seed, clusters=10, size=20, sentences=3000, noise=0.5)


@functools.cache
def gensims_purity(seed):
    return purity(
        gensim.models.Word2Vec(noisy_clusters(seed), vector_size=16, sg=1, workers=1, seed=seed).wv
    )


def test_clusters_are_as_pure_as_gensims(engine):
    ours = [
        purity(tfw2v.train(noisy_clusters(s), dim=16, seed=s, engine=engine, **GENSIMS).vectors)
        for s in range(5)
    ]
    assert np.mean(ours) > np.mean([gensims_purity(seed) for seed in range(5)]) - 0.03


@pytest.mark.parametrize("threads", [2, 5])
def test_threads_learn_as_one_does(engine, threads):
    corpus = tfw2v.Corpus.from_sentences(planted_clusters(clusters=30, sentences=45_000))
    one, several = (
        tfw2v.train(corpus, dim=16, sample=0, epochs=1, engine=engine, threads=n)
        for n in (1, threads)
    )
    losses = [model.evaluate(one.dataset(corpus), verbose=0) for model in (one, several)]
    assert losses[1] == pytest.approx(losses[0], rel=0.02)
    assert purity(several.vectors) > 0.99


def test_barely_enough_text_trains_as_well_as_in_gensim(engine):
    ours, theirs = [], []
    for seed in range(5):
        sentences = planted_clusters(seed, clusters=8, size=8, sentences=400, noise=0.1)
        ours.append(purity(tfw2v.train(sentences, seed=seed, engine=engine, **GENSIMS).vectors))
        theirs.append(purity(gensim.models.Word2Vec(sentences, sg=1, workers=1, seed=seed).wv))
    assert np.mean(ours) > np.mean(theirs) - 0.03
