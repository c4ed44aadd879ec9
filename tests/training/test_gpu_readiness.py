import itertools
import logging
import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels

import tfw2v
from tests.support import reference
from tests.support.processes import run_python
from tests.training.test_engines import PAIRINGS, random_case
from tfw2v.training.blocks import Blocks
from tfw2v.training.engines.choice import group_size
from tfw2v.training.engines.graph import GraphEngine


@pytest.mark.parametrize(("pairing", "words"), list(itertools.product(PAIRINGS, [30, 9000])))
def test_step_in_a_gpus_types_compiles_and_is_right(pairing, words):
    inputs, outputs, blocks, rule = case = random_case(
        1, *pairing, words=words, subwords=words > 30
    )
    tables = tf.Variable(inputs), tf.Variable(outputs)
    engine = GraphEngine(tables, rule, 1, xla=True, products=tf.bfloat16)
    arguments = Blocks(*map(tf.constant, blocks)), tf.constant(0.02), tf.ones(1), (True, True)
    engine.step(*arguments)
    for before, got, wanted in zip(case[:2], tables, reference.update(*case, 0.02), strict=False):
        assert np.linalg.norm(got - wanted) < 0.01 * np.linalg.norm(wanted - before)

    graph = tf.function(engine.step).get_concrete_function(*arguments).graph.as_graph_def()
    nodes = itertools.chain(graph.node, *(function.node_def for function in graph.library.function))
    for op in {node.op for node in nodes}:
        devices = {
            kernel.device_type for kernel in kernels.get_registered_kernels_for_op(op).kernel
        }
        assert devices & {"GPU", "XLA_GPU_JIT", "DEFAULT"}, op


def test_fit_compiles_the_step_once(corpus):
    corpus.save("corpus")
    code = """
import tfw2v
corpus = tfw2v.Corpus.load("corpus")
model = tfw2v.Word2Vec(corpus.vocabulary, dim=8, engine="graph")
model.compile(jit_compile=True)
model.fit(model.dataset(corpus), epochs=3, verbose=0)
"""
    run_python("-c", code, env=os.environ | {"XLA_FLAGS": "--xla_dump_to=compiled"})
    assert len(list(Path("compiled").glob("*before_optimizations.txt"))) == 1


def test_small_corpus_gets_small_steps_on_a_gpu():
    assert [16 * group_size(words, True) for words in (100, 2**20, 10**9)] == [16, 4096, 65_536]


@pytest.mark.skipif(bool(tf.config.list_physical_devices("GPU")), reason="the GPU is usable")
def test_unusable_gpu_is_reported(corpus, monkeypatch, caplog, tmp_path):
    Path("nvidia0").touch()
    monkeypatch.setattr("tfw2v.machine._DEVICES", tmp_path)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(logging.getLogger("tfw2v"), "propagate", True)
    tfw2v.train(corpus, dim=4, epochs=1)
    assert "a GPU that TensorFlow cannot use" in caplog.text
    with pytest.raises(tfw2v.InputError, match="finds no GPU"):
        tfw2v.train(corpus, all_gpus=True)
