import os
from pathlib import Path
from xml.etree import ElementTree

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorboard.plugins import base_plugin
from tensorboard.plugins.projector.projector_plugin import ProjectorPlugin
from werkzeug.test import Client

import tfw2v
from tests.support.peers import ODD_WORDS, twins
from tfw2v.export.plot import _draw, _Points
from tfw2v.vectors.search import unit


def test_tensorboard_reads_the_projector_files_after_a_move():
    vectors, _ = twins(ODD_WORDS)
    tfw2v.export_projector(vectors, "first").rename("logs")
    routes = ProjectorPlugin(
        base_plugin.TBContext(logdir=os.path.abspath("logs"))
    ).get_plugin_apps()
    table, labels = (
        Client(routes[route]).get("/?run=.&name=word2vec").data
        for route in ("/tensor", "/metadata")
    )
    assert table == vectors.vectors.tobytes()
    rows = [line.split("\t") for line in labels.decode().splitlines()]
    assert [rank for _, rank in rows] == ["rank", *"12345678"]
    assert [word for word, _ in rows[1:6]] == ["King", r"a\tb", r"line\nbreak", "' '", "国王"]


def test_keras_layers_pad_mask_and_save():
    vectors, _ = twins(ODD_WORDS)
    layers = [keras.Input([None], dtype="string"), *tfw2v.keras_layers(vectors)]
    keras.Sequential([*layers, keras.layers.GlobalAveragePooling1D()]).save("m.keras")
    got = keras.saving.load_model("m.keras")(
        tf.constant([["国王", ""], ["[UNK]", "unknown"], ["a\tb", "line\nbreak"]])
    )
    np.testing.assert_allclose(
        got, [vectors["国王"], vectors["[UNK]"] / 2, vectors.vectors[1:3].mean(axis=0)]
    )


def test_plot_writes_labels_as_text():
    vectors, _ = twins(ODD_WORDS)
    tfw2v.plot(vectors, "King", "p.svg")
    texts = {text.text for text in ElementTree.parse("p.svg").iterfind(".//{*}text")}
    assert {"King", r"a\tb", "国王", "$x$", "<b>&"} <= texts
    tfw2v.plot(vectors, ["$x$"], "p.png", topn=0)
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_png_refuses_to_draw_boxes(monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    with pytest.raises(tfw2v.InputError, match="no installed font has 国王"):
        tfw2v.plot(twins(ODD_WORDS)[0], "国王", "p.png")


def test_labels_of_a_pile_of_points_do_not_overlap():
    points = np.vstack([np.random.default_rng(0).normal(0, 0.02, (30, 2)), [[1, 1], [-1, -1]]])
    rows, labels = unit(np.column_stack([points, np.ones(32)])), [f"word{n}" for n in range(32)]
    figure = _draw(_Points(rows, labels, [0] * 32, np.arange(32) == 0))
    boxes = [text.get_window_extent().padded(-1) for text in figure.axes[0].texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 32


def test_plot_returns_a_figure_with_its_title_and_writes_pdf(model_folder):
    vectors = tfw2v.load_vectors(model_folder)
    figure = tfw2v.plot(vectors, "c1w1", title="$1 and $2")
    assert (figure.axes[0].get_title(), os.listdir()) == ("$1 and $2", [])
    assert figure._repr_png_().startswith(b"\x89PNG")
    tfw2v.plot(vectors, "c1w1", "p.pdf")
    assert Path("p.pdf").read_bytes().startswith(b"%PDF")
