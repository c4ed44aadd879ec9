"""A URL is refused wherever we write, before any work."""

import os

import keras
import pytest

import tfw2v
from tfw2v.cli.main import main


@pytest.mark.parametrize(
    "command",
    [
        "train missing -o gs://b/m",
        "train missing -o m --logdir gs://b/m",
        "corpus missing -o gs://b/m",
        "convert missing gs://b/m.bin",
        "export missing --savedmodel gs://b/m",
        "export missing --projector gs://b/m",
        "plot missing word -o gs://b/m.png",
        "demo -o gs://b/m",
    ],
)
def test_commands(command, capsys):
    with pytest.raises(SystemExit, match="1"):
        main(command.split())
    assert "gcloud storage cp --recursive LOCAL gs://b/m" in capsys.readouterr().err
    assert not os.listdir()


def test_python(model_folder, corpus):
    model = tfw2v.load_model(model_folder)
    vectors, url = model.vectors, "s3://b/m"
    saver = keras.callbacks.ModelCheckpoint(url + ".keras")
    for write in (
        lambda: tfw2v.train("missing", url),
        lambda: tfw2v.train("missing", logdir=url),
        lambda: tfw2v.save_model(model, url),
        lambda: tfw2v.export_projector(vectors, url),
        lambda: tfw2v.plot(vectors, "c1w1", url + ".png"),
        lambda: tfw2v.TrainingCurves(url),
        lambda: corpus.save(url),
        lambda: vectors.save_word2vec_format(url),
        lambda: model.export(url),
        lambda: model.save(url + ".keras"),
        lambda: model.save_weights(url + ".weights.h5"),
        lambda: model.fit(model.dataset(corpus), callbacks=[saver]),
    ):
        with pytest.raises(tfw2v.InputError, match="aws s3 cp --recursive LOCAL s3://b/m"):
            write()
    assert not os.listdir()
    assert int(model.optimizer.iterations) == 0
