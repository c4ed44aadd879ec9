import gensim
import pytest

import tfw2v
from tests.support.corpora import planted_clusters, purity
from tfw2v.model import defaults
from tfw2v.options import ModelOptions


def words_of(tokens):
    return tfw2v.Vocabulary(list(map(str, range(2000))), [tokens // 2000] * 2000)


@pytest.mark.parametrize(
    ("tokens", "epochs"), [(2000, 25), (160_000, 25), (17 * 10**6, 16), (17 * 10**9, 4)]
)
def test_epochs_follow_the_size_of_the_corpus(tokens, epochs):
    assert defaults.epochs(ModelOptions(), words_of(tokens)) == epochs


@pytest.mark.parametrize(
    ("tokens", "given"),
    [(10**5, {}), (10**7, {"negatives": 5}), (10**7, {"architecture": "cbow"})],
)
def test_other_settings_train_as_the_c_tool_does(tokens, given):
    state = tfw2v.Word2Vec(words_of(tokens), dim=1, **given).state()
    assert (state.rule().weight_decay, state.options) == (0, ModelOptions(dim=1, **given))


def test_much_text_gets_many_negatives_and_decay_and_stock_keras_still_compiles():
    model = tfw2v.Word2Vec(words_of(17 * 10**6), dim=1)
    rule = model.state().rule()
    assert (rule.negatives, rule.weight_decay, model.options.shared_negatives) == (20, 0.008, 16)
    model.compile(optimizer="adam")
    assert tfw2v.Word2Vec(model.vocabulary, dim=1, window=3).options.window == 3


def test_few_words_are_subsampled_less_and_given_options_stay():
    few, many = (tfw2v.Vocabulary(list(map(str, range(size)))) for size in (200, 70_000))
    assert [defaults.sample(ModelOptions(), words) for words in (few, many)] == [0.002, 1e-4]
    given = ModelOptions(sample=0, subwords=True, buckets=7)
    assert (defaults.sample(given, many), defaults.with_buckets(given, many)) == (0, given)


def test_chosen_sample_follows_a_growing_model():
    old = tfw2v.Word2Vec(tfw2v.Vocabulary(["a", "b"], [9, 9]), dim=1)
    grown = tfw2v.extend_model(old, tfw2v.Vocabulary(list(map(str, range(9000)))))
    assert defaults.sample(grown.options, grown.vocabulary) == 1e-4


def test_defaults_beat_gensims_on_little_text():
    sentences = planted_clusters(clusters=10, size=20, sentences=500, noise=0.4)
    theirs = purity(gensim.models.Word2Vec(sentences, sg=1, workers=1).wv)
    assert purity(tfw2v.train(sentences).vectors) > theirs + 0.2
