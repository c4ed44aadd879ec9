import gensim
import pytest

import tfw2v
from tests.support.corpora import planted_clusters, purity
from tfw2v.options import ModelOptions
from tfw2v.training.defaults import default_epochs, settled


@pytest.mark.parametrize(
    ("tokens", "plain", "subwords"),
    [(10, 50, 50), (160_000, 41, 40), (17 * 10**6, 16, 6), (17 * 10**9, 4, 1)],
)
def test_epochs_follow_the_size_of_the_corpus(tokens, plain, subwords):
    vocabulary = tfw2v.Vocabulary(["a"], [tokens])
    assert default_epochs(ModelOptions(), vocabulary) == plain
    assert default_epochs(ModelOptions(subwords=True), vocabulary) == subwords


def test_few_words_are_subsampled_less_and_given_options_stay():
    few, many = (tfw2v.Vocabulary(list(map(str, range(size)))) for size in (200, 70_000))
    assert [settled(ModelOptions(), words).sample for words in (few, many)] == [0.002, 1e-4]
    given = ModelOptions(sample=0, subwords=True, buckets=7)
    assert settled(given, many) == given


def test_defaults_beat_gensims_on_little_text():
    sentences = planted_clusters(clusters=10, size=20, sentences=500, noise=0.4)
    theirs = purity(gensim.models.Word2Vec(sentences, sg=1, workers=1).wv)
    assert purity(tfw2v.train(sentences).vectors) > theirs + 0.2
