"""What keras_internals.py assumes of Keras. If one of these fails, Keras has changed."""

import inspect
import re
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import tfw2v
from tfw2v.model.keras.keras_internals import PatchedModel


class Line(PatchedModel):
    def __init__(self):
        super().__init__()
        self.dense = keras.layers.Dense(1)
        self(np.ones((1, 1)))

    def call(self, inputs):
        return self.dense(inputs)


def test_a_loss_and_metrics_can_be_forgotten():
    model = Line()
    model.compile("sgd", "mse", metrics=["mae"])
    assert None not in (model._compile_loss, model._compile_metrics)
    model.forget_loss_and_metrics()
    model.compile("sgd")
    assert [metric.name for metric in model.metrics] == ["loss"]


def test_the_hook_that_draws_a_batch_has_the_same_name_and_arguments():
    theirs, ours = (inspect.signature(c._maybe_symbolic_build) for c in (keras.Model, PatchedModel))
    assert list(theirs.parameters) == list(ours.parameters)


def test_fit_asks_the_model_for_its_strategy_and_its_train_function(monkeypatch):
    model, seen = Line(), []
    model.compile("sgd", "mse")
    model.runs_own_steps = True
    stand_in = type(model.distribute_strategy)
    monkeypatch.setattr(
        stand_in, "experimental_distribute_dataset", lambda _, d: seen.append(1) or d
    )
    monkeypatch.setattr(stand_in, "run", None)  # only Keras's own function would call it
    model.fit(tf.data.Dataset.from_tensors((np.ones((2, 1)),) * 2).repeat(3), shuffle=False)
    assert (seen, int(model.optimizer.iterations)) == ([1], 3)


def test_no_other_file_imports_a_private_module():
    private = re.compile(r"keras\.src|tensorflow\.python|numba\.(core|cpython)")
    files = Path(tfw2v.__file__).parent.rglob("*.py")
    assert [path.name for path in files if private.search(path.read_text("utf-8"))] == ["jit.py"]
