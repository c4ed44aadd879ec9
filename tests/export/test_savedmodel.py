import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

import tfw2v
from tests.support import stock_server
from tests.support.exports import ask, meta_graph
from tests.support.peers import ODD_WORDS, twins
from tfw2v.export import savedmodel

WORDS = [f"w{number}" for number in range(1500)]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The export of a model that uses every part of the graph."""
    settings = {"stopwords": ["the"], "user_dict": ["node.js"], "simplified": True, "min_count": 1}
    texts = [" ".join(WORDS), *["new york 国王 node.js"] * 9]
    vocabulary = tfw2v.Corpus.from_texts(texts, phrases=True, **settings).vocabulary
    table = np.random.default_rng(0).normal(size=(len(vocabulary), 64))
    table *= np.random.default_rng(1).uniform(0.1, 9, (len(table), 1))
    table[vocabulary.ids["w7"]] = 0
    vectors = tfw2v.WordVectors(vocabulary, table)
    return vectors, tfw2v.export_savedmodel(vectors, tmp_path_factory.mktemp("base"), top_k=7)


def assert_neighbors(reply, wanted):
    assert reply["neighbors"] == [[word for word, _ in row] for row in wanted]
    np.testing.assert_allclose(reply["scores"], [[s for _, s in row] for row in wanted], atol=1e-5)
    assert all(reply["found"])


def test_signatures_answer_as_word_vectors_do(exported):
    vectors, version = exported
    a, b, c = ["W1", "Ｗ2", *WORDS[10:140]], WORDS[200:332], WORDS[-132:]
    queries = np.random.default_rng(2).normal(size=(70, 64))
    lookup, similar, by_vector, analogy, similarity = ask(
        version,
        ("serving_default", {"words": a}),
        ("similar", {"words": a}),
        ("similar_by_vector", {"vectors": (queries * 1e30).tolist()}),
        ("analogy", {"a": a, "b": b, "c": c}),
        ("similarity", {"a": a, "b": b}),
    )
    np.testing.assert_array_equal(lookup["vectors"], vectors[a])
    assert_neighbors(similar, [vectors.most_similar(word, topn=7) for word in a])
    assert_neighbors(by_vector, [vectors.similar_by_vector(query, 7) for query in queries])
    triples = zip(a, b, c, strict=True)
    assert_neighbors(analogy, [vectors.most_similar([y, z], [x], 7) for x, y, z in triples])
    np.testing.assert_allclose(similarity["scores"], list(map(vectors.similarity, a, b)), atol=1e-6)


def test_a_row_without_an_answer_fails_no_other(exported):
    _, version = exported
    words = ["w1", "unknown", "", b"\xff\xe4\xb8", "\0", "w7"]
    rows = [[number] * 64 for number in (1.0, 0.0, np.nan, np.inf, -np.inf, 3e38)]
    inputs = {"vectors": rows}
    requests = [
        (name, {key: inputs.get(key, words) for key in tensors.inputs})
        for name, tensors in meta_graph(version).signature_def.items()
        if tensors.inputs and name != "recommend"
    ]
    alone = [(name, {key: value[:1] for key, value in given.items()}) for name, given in requests]
    replies = ask(version, *requests, *alone)
    assert len(requests) == 6
    for reply, first in zip(replies[:6], replies[6:], strict=True):
        assert reply.pop("found") == [True, False, False, False, False, True]
        for name, values in reply.items():
            if name == "neighbors":
                assert values[:5] == first[name] + [[""] * 7] * 4
            else:
                assert np.isfinite(values).all()
                assert not np.any(values[1:5])
                np.testing.assert_allclose(values[:1], first[name], atol=1e-6)


def test_wrong_shapes_are_refused_and_no_rows_are_fine(exported):
    *refused, nothing, no_text = ask(
        exported[1],
        ("serving_default", {"words": [["w1"]]}),
        ("similar", {"words": "w1"}),
        ("embed_text", {"texts": [["w1"]]}),
        ("similar_by_vector", {"vectors": [[1.0]]}),
        ("similarity", {"a": ["w1"], "b": ["w1", "w2"]}),
        ("similar", {"words": []}),
        ("embed_text", {"texts": []}),
    )
    assert all("shape" in message.lower() for message in refused)
    assert nothing == {"neighbors": [], "scores": [], "found": []}
    assert no_text == {"vectors": [], "found": []}


def test_warmup_records_cover_every_signature_and_run(exported):
    version = exported[1]
    records = tf.data.TFRecordDataset(str(version / "assets.extra/tf_serving_warmup_requests"))
    logs = [PredictionLog.FromString(record.numpy()).predict_log.request for record in records]
    requests = [
        (
            log.model_spec.signature_name,
            {k: tf.make_ndarray(v).tolist() for k, v in log.inputs.items()},
        )
        for log in logs
    ]
    names = {name for name, _ in requests}
    assert names == set(meta_graph(version).signature_def) - {"__saved_model_init_op"}
    assert all(any(reply["found"]) for reply in ask(version, *requests))


def test_graph_suits_the_stock_server(exported):
    vectors, version = exported
    graph = meta_graph(version)
    for name, tensors in graph.signature_def.items():
        for tensor in [*tensors.inputs.values(), *tensors.outputs.values()] * (name[0] != "_"):
            first, *rest = (dim.size for dim in tensor.tensor_shape.dim)
            assert first == -1
            assert -1 not in rest or "items" in tensors.inputs
            assert tf.as_dtype(tensor.dtype) in (tf.string, tf.float32, tf.bool)
    functions = graph.graph_def.library.function
    nodes = [*graph.graph_def.node, *(node for function in functions for node in function.node_def)]
    ops = {node.op for node in nodes}
    assert ops <= stock_server.OPS
    for node in nodes:
        assert all(node.attr[key].s == b"UTF-8" for key in node.attr if key.endswith("encoding"))
    saved = tf.train.list_variables(str(version / "variables/variables"))
    assert [shape for _, shape in saved].count(list(vectors.vectors.shape)) == 1
    assert vectors.vectors[0].tobytes() not in graph.SerializeToString()


def test_odd_words_few_words_and_version_numbers():
    vectors, _ = twins(ODD_WORDS)
    Path("base/007").mkdir(parents=True)
    version = tfw2v.export_savedmodel(vectors, "base")
    assert sorted(os.listdir("base")) == ["007", "8"]
    requests = ("serving_default", {"words": [*ODD_WORDS, "king"]}), ("similar", {"words": [" "]})
    lookup, similar = ask(version, *requests)
    assert lookup["found"] == [True] * len(ODD_WORDS) + [False]
    np.testing.assert_array_equal(lookup["vectors"][:-1], vectors.vectors)
    assert similar["neighbors"] == [[word for word, _ in vectors.most_similar(" ")] + [""]]


def test_export_without_text_ops_folds_as_the_default_does(model_folder, caplog):
    version = tfw2v.load_model(model_folder).export("base", no_text_ops=True)
    assert "no embed_text" in caplog.text
    assert "embed_text" not in meta_graph(version).signature_def
    (reply,) = ask(version, ("similar", {"words": ["Ｃ1W1\u00ad"]}))
    assert reply["found"] == [True]


def test_custom_tokenizer_gets_no_embed_text(caplog):
    vocabulary = tfw2v.Corpus.from_texts(["ab"], tokenizer=list, min_count=1).vocabulary
    version = tfw2v.export_savedmodel(tfw2v.WordVectors(vocabulary, np.eye(2)), "base")
    assert "embed_text" not in meta_graph(version).signature_def
    assert "Python function" in caplog.text


def test_failed_and_killed_exports_leave_no_version(monkeypatch):
    script = (
        "import os, tfw2v, tfw2v.export.savedmodel as module\n"
        "module._verify = lambda *_: os.kill(os.getpid(), 9)\n"
        "tfw2v.export_savedmodel(tfw2v.WordVectors(['a'], [[1]]), 'base')"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert [name[0] for name in os.listdir("base")] == ["."]

    def write_and_damage(vectors, options, folder, write=savedmodel._write):
        write(vectors, options, folder)
        next(folder.glob("variables/*.data*")).write_bytes(b"")

    monkeypatch.setattr(savedmodel, "_write", write_and_damage)
    with pytest.raises(tfw2v.InputError, match="cannot write base"):
        tfw2v.export_savedmodel(twins(ODD_WORDS)[0], "base")
    assert os.listdir("base") == []


def test_model_config_parses():
    text = (Path(__file__).parents[2] / "savedmodel/models.config").read_text()
    (model,) = text_format.Parse(text, ModelServerConfig()).model_config_list.config
    assert (model.name, model.base_path) == ("word2vec", "/models/word2vec")
