import errno
import os
import signal
from pathlib import Path

import keras
import pytest

import tfw2v
from tests.support.corpora import planted_clusters
from tfw2v import folders

RUN = {"dim": 8, "epochs": 3, "threads": 1, "seed": 7}


@pytest.fixture(autouse=True)
def six_steps_an_epoch(monkeypatch):
    monkeypatch.setattr("tfw2v.engines.placement.Placement._FEWEST_STEPS", 6)
    monkeypatch.setattr("tfw2v.engines.placement.Placement._SHORTEST_STEP", 1)


def send_after(steps, number):
    def count(batch, logs):
        nonlocal steps
        steps -= 1
        if steps == 0:
            os.kill(os.getpid(), number)

    return [keras.callbacks.LambdaCallback(on_train_batch_end=count)]


def stored(folder):
    return [table.tobytes() for table in tfw2v.load_model(folder).get_weights()]


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({}, 9),
        ({}, 5),
        ({}, 17),
        ({"engine": "graph", "architecture": "cbow"}, 2),
        ({"subwords": True}, 9),
        ({"objective": "softmax"}, 100),
    ],
)
def test_resumed_run_ends_with_the_bytes_of_an_unbroken_one(cluster_file, options, steps):
    tfw2v.train(cluster_file, "whole.w2v", **RUN, **options)
    with pytest.raises(SystemExit, match="143"):
        tfw2v.train(
            cluster_file, "m.w2v", callbacks=send_after(steps, signal.SIGTERM), **RUN, **options
        )
    assert not Path("m.w2v").exists()
    taken = []
    note = keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: taken.append(1))
    model = tfw2v.train(cluster_file, "m.w2v", resume=True, callbacks=[note], **RUN, **options)
    assert len(taken) == int(model.optimizer.iterations) - steps - 1
    assert stored("m.w2v") == stored("whole.w2v")
    assert model.progress.epochs == 3
    assert sorted(os.listdir()) == ["m.w2v", "whole.w2v"]


@pytest.fixture
def interrupted(corpus):
    tfw2v.train(corpus, "m.w2v", dim=4, epochs=1)
    finished, handler = stored("m.w2v"), signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        tfw2v.train(corpus, "m.w2v", callbacks=send_after(3, signal.SIGINT), **RUN)
    assert stored("m.w2v") == finished
    assert signal.getsignal(signal.SIGINT) is handler
    return stored("m.w2v.checkpoint")


def test_other_text_or_settings_are_refused_by_name(corpus, interrupted):
    with pytest.raises(
        tfw2v.InputError, match="epochs is 3 there and 4 here; window is 5 there and 2 here"
    ):
        tfw2v.train(corpus, "m.w2v", resume=True, **RUN | {"epochs": 4, "window": 2})
    with pytest.raises(tfw2v.InputError, match="the text is"):
        tfw2v.train(planted_clusters(sentences=6000)[::-1], "m.w2v", resume=True, **RUN)
    assert stored("m.w2v.checkpoint") == interrupted


def test_fresh_run_keeps_an_older_checkpoint(corpus, interrupted):
    tfw2v.train(corpus, "m.w2v", **RUN)
    assert stored("m.w2v.checkpoint-1") == interrupted


def test_full_disk_leaves_the_last_checkpoint(corpus, interrupted, monkeypatch):
    def no_space(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    files = sorted(os.listdir("m.w2v.checkpoint"))
    monkeypatch.setattr(folders, "sync", no_space)
    with pytest.raises(OSError, match="No space"):
        tfw2v.train(corpus, "m.w2v", resume=True, checkpoint_seconds=0, **RUN)
    assert stored("m.w2v.checkpoint") == interrupted
    assert sorted(os.listdir("m.w2v.checkpoint")) == files
