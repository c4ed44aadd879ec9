"""Checks on two logical CPUs, which only a fresh process can set up. test_scaling.py runs this."""

import sys

import keras
import numpy as np
import tensorflow as tf

import tfw2v
from tests.support.corpora import purity

two = [tf.config.LogicalDeviceConfiguration()] * 2
tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], two)
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
corpus = tfw2v.Corpus.load(sys.argv[1])


def assert_replicas_alike(model):
    for weight in model.weights:
        np.testing.assert_array_equal(*strategy.experimental_local_results(weight.value))


def changes(rate, **options):
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=8, sample=0, learning_rate=rate, **options)
    random = np.random.default_rng(0)
    before = [random.normal(0, 0.1, weights.shape) for weights in model.get_weights()]
    model.set_weights(before)
    model.compile()
    model.fit(model.dataset(corpus, steps=3), verbose=0)
    return model, np.concatenate(model.get_weights()) - np.concatenate(before)


# At a tiny rate the order of updates is of no account, so two replicas must add up to one.
for options in {"engine": "graph"}, {"objective": "hierarchical"}:
    with strategy.scope():
        model, together = changes(1e-7, **options)
    _, alone = changes(1e-7 * 2 ** (1 / 3), **options)
    assert np.linalg.norm(together - alone) < 0.05 * np.linalg.norm(alone), options
    assert_replicas_alike(model)

# XLA can read only the variables of its own device.
with strategy.scope():
    options = {"objective": "hierarchical", "engine": "graph"}
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=2, **options)
    model.frozen[0] = True
    model.compile()
batch = next(iter(model.dataset(corpus)))
used = tf.function(model.train_step).get_concrete_function(batch).variables
devices = [variable.device[-5:] for variable in used if variable.shape.num_elements() > 2]
assert sorted(devices) == ["CPU:0"] * 4 + ["CPU:1"] * 4, devices

with strategy.scope():
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=16, sample=0, architecture="cbow")
    model.compile(steps_per_execution=2)
stop = keras.callbacks.EarlyStopping(mode="max", patience=1, restore_best_weights=True)
data = model.dataset(corpus)
losses = model.fit(data, epochs=9, validation_data=data, callbacks=[stop], verbose=0).history
np.testing.assert_allclose(model.evaluate(data, verbose=0), max(losses["val_loss"]), rtol=1e-5)
model.fit(data, epochs=3, verbose=0)
assert_replicas_alike(model)
model.save("mirrored.keras")
assert purity(tfw2v.load_model("mirrored.keras").vectors) > 0.95

with strategy.scope():
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=16, sample=0)
    model.compile(optimizer=keras.optimizers.Adam(0.02))
model.fit(model.pairs(corpus, 4096), verbose=0)
assert_replicas_alike(model)
assert purity(model.vectors) > 0.95
