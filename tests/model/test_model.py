import itertools
import math
import os
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfw2v
from tests.support.corpora import planted_clusters, purity
from tests.support.processes import run_python

both_engines = pytest.mark.parametrize("engine", ["fused", "graph"])
SETTINGS = list(itertools.product(["skipgram", "cbow"], ["negative", "hierarchical", "softmax"]))


def compiled(corpus, **options):
    model = tfw2v.Word2Vec(corpus.vocabulary, **{"dim": 16, "sample": 0, "threads": 1} | options)
    model.compile()
    return model


@both_engines
def test_history_holds_the_mean_loss_of_a_pair(corpus, engine):
    model = compiled(corpus, engine=engine, learning_rate=1e-12)
    (loss,) = model.fit(model.dataset(corpus), verbose=0).history["loss"]
    # Untrained, each decision costs ln 2; about one negative in 80 is the true word.
    assert loss == pytest.approx((1 + 5 * 79 / 80) * math.log(2), rel=2e-3)


def test_rate_decays_over_the_whole_fit_and_callbacks_set_its_base(corpus):
    model, decays = compiled(corpus), []
    note = keras.callbacks.LambdaCallback(
        on_epoch_begin=lambda epoch, logs: decays.append(
            float(model.schedule.decay(model.optimizer.iterations))
        )
    )
    for _ in range(2):
        model.fit(model.dataset(corpus), epochs=4, callbacks=[note], verbose=0)
    assert decays == [1, 0.75, 0.5, 0.25] * 2
    before = model.get_weights()
    halt = keras.callbacks.LearningRateScheduler(lambda epoch: 0.0)
    model.fit(model.dataset(corpus), callbacks=[halt], verbose=0)
    np.testing.assert_array_equal(model.get_weights(), before)


def test_rate_decays_inside_a_long_step(corpus):
    schedule = compiled(corpus).schedule
    schedule.decay_over(10, 2)
    np.testing.assert_allclose(
        schedule.decay_within(11, 100_000), np.linspace(0.5, 0, 100_000), atol=0.003
    )
    assert set(schedule.decay_within(11, 300).numpy()) == {0.5}


@both_engines
def test_early_stopping_restores_the_best_weights(corpus, engine):
    model = compiled(corpus, engine=engine)
    noise = tfw2v.Corpus.from_sentences(planted_clusters(noise=1.0))
    stop = keras.callbacks.EarlyStopping(patience=1, restore_best_weights=True)
    others = [
        keras.callbacks.ModelCheckpoint("best.keras", save_best_only=True),
        keras.callbacks.TensorBoard("logs", histogram_freq=1),
    ]
    held_out = model.dataset(noise)
    history = model.fit(
        model.dataset(corpus),
        validation_data=held_out,
        epochs=30,
        callbacks=[stop, *others],
        verbose=0,
    )
    assert len(history.epoch) < 30
    assert model.evaluate(held_out, verbose=0) == pytest.approx(min(history.history["val_loss"]))
    np.testing.assert_array_equal(tfw2v.load_model("best.keras").get_weights(), model.get_weights())
    assert list(Path("logs/train").glob("events*"))


@both_engines
def test_callbacks_see_and_set_the_real_weights_in_mid_epoch(corpus, engine):
    model, snapshots = compiled(corpus, engine=engine), []

    def meddle(batch, logs):
        table = model.input_embedding.embeddings
        tf.gather(table.value, [0])  # changes how TensorFlow holds the variable
        snapshots.append((tf.identity(table.value), model.vectors, table.numpy()))
        if batch == 3:
            model.set_weights([np.zeros_like(table) for table in model.get_weights()])

    callback = keras.callbacks.LambdaCallback(on_train_batch_end=meddle)
    model.fit(model.dataset(corpus, steps=6), callbacks=[callback], verbose=0)
    for tensor, vectors, copy in snapshots:
        np.testing.assert_array_equal(tensor, copy)
        np.testing.assert_array_equal(vectors.vectors, copy)
    assert (snapshots[1][2] != snapshots[2][2]).any()
    assert not np.any(model.get_weights())  # zeros have no gradient


@both_engines
def test_layer_that_is_not_trainable_stays(corpus, engine):
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=8, engine=engine)
    model.input_embedding.trainable = False
    model.compile(steps_per_execution=3)
    before = model.vectors.vectors.copy()
    model.fit(model.dataset(corpus), verbose=0)
    np.testing.assert_array_equal(model.vectors.vectors, before)
    assert model.output_vectors.vectors.any()


def test_keras_file_opens_in_a_fresh_process_and_trains_on_alike(corpus, cluster_file):
    model = compiled(corpus, objective="hierarchical")
    model.fit(model.dataset(corpus), verbose=0)
    model.save("m.keras")
    run_python(
        "-c",
        "import keras, sys\n"
        "from tfw2v import Corpus, Word2Vec, load_model, save_model\n"
        "assert keras.saving.load_model('m.keras').vectors.most_similar('C1W1')\n"
        "model = load_model('m.keras', threads=1)\n"
        "model.fit(model.dataset(Corpus.from_files(sys.argv[1])))\n"
        "save_model(model, 'next.w2v')",
        cluster_file,
    )
    model.fit(model.dataset(corpus), verbose=0)
    np.testing.assert_array_equal(tfw2v.load_vectors("next.w2v").vectors, model.vectors.vectors)


def test_rate_that_learns_nothing_stops_and_saves_nothing(corpus):
    # With more shared negatives, clipping lets even this rate learn a little.
    runaway = {"learning_rate": 1e5, "shared_negatives": 16, "epochs": 5}
    with pytest.raises(tfw2v.DivergenceError, match="lower learning_rate"):
        tfw2v.train(corpus, "m.w2v", dim=16, sample=0, threads=1, **runaway)
    assert not Path("m.w2v").exists()


@both_engines
def test_nan_stops_the_fit_before_a_callback_saves_it(corpus, engine):
    model = compiled(corpus, engine=engine)
    model.input_embedding.embeddings.value[3, 5].assign(np.nan)
    with pytest.raises(tfw2v.DivergenceError, match="the loss reached nan"):
        save = keras.callbacks.ModelCheckpoint("m.keras", save_freq=1)
        model.fit(model.dataset(corpus), callbacks=[save], verbose=0)


def test_broken_weights_are_not_saved(corpus):
    model = compiled(corpus)
    model.set_weights([table * np.nan for table in model.get_weights()])
    for save in (lambda: model.save("m.keras")), (lambda: tfw2v.save_model(model, "m.w2v")):
        with pytest.raises(tfw2v.DivergenceError):
            save()
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("architecture", "objective"), SETTINGS)
def test_every_setting_learns_and_predicts(corpus, architecture, objective):
    model = tfw2v.train(
        corpus, architecture=architecture, objective=objective, dim=16, sample=0, epochs=5
    )
    assert purity(model.vectors) > 0.95
    predicted = model.predict_words(["c3w1", "c3w2", "c3w4"], topn=1000)
    assert sum(chance for _, chance in predicted) == pytest.approx(1)
    assert sum(word.startswith("c3") for word, _ in predicted[:10]) >= 7


@pytest.mark.parametrize("objective", ["negative", "hierarchical"])
def test_predicted_probabilities_are_the_corpus_frequencies(objective):
    sentences = [["a", "b"]] * 4000 + [["a", "c"]] * 1000 + [["d", "e"]] * 3000
    np.random.default_rng(0).shuffle(sentences)
    model = tfw2v.train(sentences, objective=objective, dim=8, sample=0, threads=1)
    assert dict(model.predict_words("a"))["c"] == pytest.approx(0.2, abs=0.1)


@pytest.mark.parametrize(("architecture", "objective"), SETTINGS)
def test_stock_keras_trains_on_pairs_as_the_formulas_say(corpus, architecture, objective):
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=6, architecture=architecture, objective=objective)
    inputs, outputs = np.random.default_rng(0).normal(size=(2, 80, 6))
    model.set_weights([inputs, outputs])
    (target, candidates), labels = next(model.pairs(corpus, 32).as_numpy_iterator())
    hidden = np.array([inputs[rows[rows >= 0]].mean(axis=0) for rows in target.reshape(32, -1)])
    scores = hidden @ outputs.T
    if objective == "softmax":
        wanted = np.mean(np.log(np.exp(scores).sum(axis=1)) - scores[np.arange(32), labels])
    else:
        scores = np.take_along_axis(scores, candidates, 1)
        wanted = np.mean(np.logaddexp(0, scores * (1 - 2 * labels)) * (candidates >= 0))
    model.compile(optimizer=keras.optimizers.SGD(0.1))
    assert model.train_on_batch((target, candidates), labels) == pytest.approx(wanted, rel=1e-4)
    assert model.test_on_batch((target, candidates), labels) < wanted


def test_users_optimizer_and_loss_are_used_and_saved(corpus):
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=16, sample=0)
    model.compile(optimizer="adam", loss="binary_crossentropy")
    pairs = model.pairs(corpus, 128)
    model.fit(pairs, epochs=2, verbose=0)
    assert purity(model.vectors) > 0.95
    model.save("m.keras")
    optimizer = tfw2v.load_model("m.keras").optimizer
    assert isinstance(optimizer, keras.optimizers.Adam)
    assert int(optimizer.iterations) == 2 * len(pairs)


def test_mixing_up_the_two_ways_names_the_other(corpus):
    model = compiled(corpus)
    for data in model.pairs(corpus), corpus:
        with pytest.raises(tfw2v.InputError, match=r"model\.dataset"):
            model.fit(data)
    model.compile(optimizer="sgd")
    with pytest.raises(tfw2v.InputError, match=r"model\.pairs"):
        model.fit(model.dataset(corpus))
    with pytest.raises(tfw2v.InputError, match="from_logits=True"):
        model.compile("adam", keras.losses.BinaryCrossentropy())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": 10**10}, "GB of memory"),
        ({"dim": 1.5}, "dim must be a whole number"),
        ({"sample": math.nan}, "sample must be a number"),
        ({"vector_size": 10}, "did you mean 'dim'"),
        ({"sampler": "zipf"}, "one of unigram, log-uniform, uniform"),
    ],
)
def test_bad_options(corpus, options, message):
    with pytest.raises(tfw2v.InputError, match=message):
        tfw2v.Word2Vec(corpus.vocabulary, **options)


def test_curves_and_watched_words(corpus):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    lines = []
    watch = tfw2v.WatchWords("C2W0", show=lines.append)
    tfw2v.train(corpus, logdir="logs", callbacks=[watch], dim=16, sample=0, epochs=3)
    assert len(lines) == 3
    assert lines[-1].startswith("C2W0: c2w")
    events = EventAccumulator("logs", {"tensors": 0}).Reload()
    loss, rate, speed = (
        [float(tf.make_ndarray(event.tensor_proto)) for event in events.Tensors(tag)]
        for tag in ("loss", "learning_rate", "words_per_second")
    )
    assert loss[-1] < loss[0]
    np.testing.assert_allclose(rate, np.linspace(0.035, 0, len(rate) + 1)[1:], atol=1e-5)
    assert min(speed) > 0
    assert Path("logs/projector_config.pbtxt").exists()


def test_another_models_dataset_is_refused_unless_it_means_the_same(corpus):
    model, dataset = compiled(corpus), compiled(corpus).dataset(corpus)
    assert model.evaluate(dataset, verbose=0) == model.evaluate(dataset, verbose=0)
    small = compiled(tfw2v.Corpus.from_sentences([["a", "b"]] * 9))
    for other in small, compiled(corpus, architecture="cbow"):
        with pytest.raises(tfw2v.InputError, match="make it again"):
            other.fit(dataset)
    with pytest.raises(tf.errors.InvalidArgumentError, match="another model's vocabulary"):
        small.fit(dataset.take(1), verbose=0)


def test_saved_weights_keep_their_words_and_layers_their_flags(corpus):
    model = compiled(corpus)
    model.input_embedding.trainable = False
    model.save("m.keras")
    assert [layer.trainable for layer in tfw2v.load_model("m.keras").layers] == [False, True]
    model.save_weights("m.weights.h5")
    compiled(corpus).load_weights("m.weights.h5")
    other = tfw2v.Word2Vec(tfw2v.Vocabulary(corpus.vocabulary.words[::-1]), dim=16)
    with pytest.raises(ValueError, match="other words"):
        other.load_weights("m.weights.h5")


@pytest.mark.parametrize("frozen", [np.ones(3, bool), np.arange(80)])
def test_frozen_must_be_one_bool_for_each_word(corpus, frozen):
    model = compiled(corpus)
    model.frozen = frozen
    with pytest.raises(tfw2v.InputError, match="80 bools"):
        model.fit(model.dataset(corpus), verbose=0)


@pytest.mark.parametrize("steps", [0, -1, 2.5])
def test_steps_must_be_a_count(corpus, steps):
    with pytest.raises(tfw2v.InputError, match="steps must be a whole number"):
        compiled(corpus).dataset(corpus, steps)


@pytest.mark.parametrize("how", [{"steps_per_execution": 2}, {"run_eagerly": True}])
def test_other_ways_of_running_steps_give_the_same_weights(corpus, how):
    usual, other = compiled(corpus), compiled(corpus)
    other.compile(**how)
    for model in usual, other:
        model.fit(model.dataset(corpus, steps=4), epochs=2, verbose=0)
    np.testing.assert_allclose(usual.get_weights(), other.get_weights(), atol=1e-6)


def test_single_batches_train_but_do_not_predict(corpus):
    model = compiled(corpus)
    (batch,) = dataset = model.dataset(corpus, steps=1)
    before = model.test_on_batch(batch)
    model.train_on_batch(batch)
    assert model.evaluate(dataset, verbose=0) < 0.8 * before
    with pytest.raises(tfw2v.InputError, match="predict takes"):
        model.predict(dataset, verbose=0)


def test_batching_the_batches_is_refused(corpus):
    model = compiled(corpus)
    for run in model.fit, model.evaluate:
        with pytest.raises(tfw2v.InputError, match="already in batches"):
            run(model.dataset(corpus).batch(32), verbose=0)


def test_a_clone_says_that_it_has_no_words(corpus):
    clone = keras.models.clone_model(compiled(corpus))
    for use in (
        lambda: clone.vectors,
        lambda: clone.dataset(corpus),
        lambda: clone.save("clone.keras"),
        lambda: tfw2v.save_model(clone, "clone"),
    ):
        with pytest.raises(tfw2v.InputError, match="clone_model"):
            use()
    assert not os.listdir()
