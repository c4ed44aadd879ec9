import keras
import numpy as np
import pytest

import tfw2v


@pytest.mark.parametrize("stock", [False, True])
@pytest.mark.parametrize(
    "argument",
    [{"class_weight": {0: 1.0, 1: 5.0}}, {"sample_weight": np.ones(9)}, {"validation_split": 0.1}],
    ids=lambda argument: next(iter(argument)),
)
def test_what_cannot_work_is_refused_by_name(corpus, stock, argument):
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=4)
    model.compile("adam" if stock else None)
    with pytest.raises(tfw2v.InputError, match=f"^{next(iter(argument))} cannot"):
        model.fit(model.pairs(corpus) if stock else model.dataset(corpus), **argument)


def test_a_single_batch_refuses_them_too(corpus):
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=4)
    model.compile()
    with pytest.raises(tfw2v.InputError, match=r"^sample_weight cannot"):
        model.train_on_batch(next(iter(model.dataset(corpus))), None, np.ones(1))


def test_weights_and_a_split_work_on_arrays(corpus):
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=4)
    model.compile(keras.optimizers.SGD(1.0))
    inputs, labels = next(model.pairs(corpus).as_numpy_iterator())
    weights = (inputs[0] == inputs[0][0]).astype("f")
    model.output_embedding.embeddings.assign(model.input_embedding.embeddings)
    before = model.vectors.vectors
    history = model.fit(inputs, labels, sample_weight=weights, validation_split=0.2, verbose=0)
    assert "val_loss" in history.history
    assert np.flatnonzero((model.vectors.vectors != before).any(axis=1)).tolist() == [inputs[0][0]]


def test_class_weight_weighs_words_under_full_softmax(corpus):
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=4, objective="softmax")
    model.compile()
    nothing = dict.fromkeys(range(len(corpus.vocabulary)), 0.0)
    assert model.fit(model.pairs(corpus).take(2), class_weight=nothing).history["loss"] == [0]


def test_export_takes_verbose(capsys):
    model = tfw2v.Word2Vec(tfw2v.Vocabulary(["a", "b"], [2, 1]), dim=2)
    assert str(model.export("base", verbose=True)) in capsys.readouterr().out
