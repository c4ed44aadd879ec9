"""What can be checked of a GPU's step without a GPU."""

import contextlib
import itertools
import logging
import os
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfw2v
from tests.engines.test_engines import PAIRINGS, random_case
from tests.support import gpu_kernels, reference
from tests.support.processes import run_python
from tfw2v.engines.graph.update import GraphEngine
from tfw2v.engines.placement import group_size
from tfw2v.sampling.blocks import Blocks

needs_gpu_kernels = pytest.mark.skipif(
    not tf.test.is_built_with_cuda(), reason="this TensorFlow lists no GPU kernels"
)


@pytest.mark.parametrize(("pairing", "words"), list(itertools.product(PAIRINGS, [30, 9000])))
def test_step_in_a_gpus_types_compiles_and_is_right(pairing, words):
    inputs, outputs, blocks, rule = case = random_case(1, *pairing, words=words, paced=words > 30)
    tables = tf.Variable(inputs), tf.Variable(outputs)
    engine = GraphEngine(tables, rule, 1, xla=True, products=tf.bfloat16)
    engine.step(Blocks(*map(tf.constant, blocks)), tf.constant(0.02), tf.ones(1), (True, True))
    for before, got, wanted in zip(case[:2], tables, reference.update(*case, 0.02), strict=False):
        assert np.linalg.norm(got - wanted) < 0.01 * np.linalg.norm(wanted - before)


MODES = [
    (way, architecture, objective, extras)
    for way in ("engine", "stock")
    for architecture in ("skipgram", "cbow")
    for objective in ("negative", "hierarchical", "softmax")
    for extras in ("plain", "subwords, frozen and continued")
    if (way, objective) != ("engine", "softmax")
]


@needs_gpu_kernels
@pytest.mark.parametrize(("way", "architecture", "objective", "extras"), MODES)
def test_a_gpu_can_run_every_op_and_read_every_variable(
    corpus, way, architecture, objective, extras
):
    options = {"architecture": architecture, "objective": objective, "subwords": extras != "plain"}
    # With subwords, enough rows that the step sorts its ids; without, it sums into every row.
    options |= {"buckets": 10**6} if options["subwords"] else {}
    options |= {"weight_decay": 0.01} if way == "engine" else {}
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=2, engine="graph", **options)
    if extras != "plain":
        model = tfw2v.extend_model(model, corpus.vocabulary, engine="graph")
    model.placement.gpu = True
    model.frozen[:3] = extras != "plain"
    model.compile(keras.optimizers.Adam() if way == "stock" else None)
    dataset = model.pairs(corpus) if way == "stock" else model.dataset(corpus)
    step = tf.function(model.train_step, jit_compile=model.jit_compile)
    traced = step.get_concrete_function(dataset.element_spec)
    assert gpu_kernels.uses_xla(traced)
    assert gpu_kernels.problems(traced) == []


@needs_gpu_kernels
def test_the_check_finds_what_a_gpu_cannot_do():
    ids = tf.Variable([1, 2])
    cases = {
        "variable of int32": tf.function(lambda: tf.gather(ids, 0), jit_compile=True),
        "StringLength of [], inside": tf.function(lambda: tf.strings.length("a"), jit_compile=True),
        "Const of ['string'], outside": tf.function(lambda: tf.constant("a")),
    }
    found = {
        name: str(gpu_kernels.problems(f.get_concrete_function())) for name, f in cases.items()
    }
    assert [name for name, report in found.items() if name not in report] == [], found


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


@pytest.mark.parametrize(
    "first_use",
    [
        lambda corpus: tfw2v.Word2Vec(corpus.vocabulary, engine="fused"),
        lambda corpus: tfw2v.train(corpus, dim=2, epochs=1),
        lambda corpus: tfw2v.export_savedmodel(tfw2v.WordVectors(["a"], [[np.nan]]), "base"),
    ],
)
def test_a_gpus_memory_is_taken_as_needed(corpus, monkeypatch, first_use):
    growing = {}
    monkeypatch.delenv("TF_FORCE_GPU_ALLOW_GROWTH", raising=False)
    devices = {"GPU": ["whole", "split"], None: tf.config.list_physical_devices()}
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind=None: devices[kind])
    monkeypatch.setattr(tf.config, "get_logical_device_configuration", {"split": [1]}.get)
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", growing.__setitem__)
    with contextlib.suppress(tfw2v.InputError):
        first_use(corpus)
    assert growing == {"whole": True}


@pytest.mark.parametrize(
    ("command", "visible"),
    [
        ("export MODEL --savedmodel base", "-1"),
        ("serve MODEL --port 0", "-1"),
        ("train TEXT -o m --engine fused", "-1"),
        ("train TEXT -o m", "3"),
    ],
)
def test_commands_that_need_no_gpu_hide_it(model_folder, cluster_file, command, visible):
    code = """
import os, sys
from tfw2v.cli.main import main

class StopAtTensorFlow:
    def find_spec(self, name, *_):
        if name.startswith("tensorflow."):
            print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
            os._exit(0)

sys.meta_path.insert(0, StopAtTensorFlow())
main(sys.argv[1:])
"""
    arguments = [{"MODEL": model_folder, "TEXT": cluster_file}.get(a, a) for a in command.split()]
    done = run_python("-c", code, *arguments, env=os.environ | {"CUDA_VISIBLE_DEVICES": "3"})
    assert done.stdout.strip() == visible
