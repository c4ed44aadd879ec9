import errno
import os
import shutil
import signal
from pathlib import Path

import keras
import numpy as np
import pytest

import tfw2v
from tests.support.corpora import planted_clusters
from tests.support.processes import run_python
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


def test_a_failed_checkpoint_warns_and_training_goes_on(corpus, monkeypatch, caplog):
    def full_for_checkpoints(path, sync=folders.sync):
        if "checkpoint" in str(path):
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(path)

    monkeypatch.setattr(folders, "sync", full_for_checkpoints)
    model = tfw2v.train(corpus, "m.w2v", checkpoint_seconds=0, **RUN)
    assert "Could not write the checkpoint" in caplog.text
    assert stored("m.w2v") == [table.tobytes() for table in model.get_weights()]


def test_what_would_fail_after_training_is_refused_before(corpus, monkeypatch):
    trains = keras.callbacks.LambdaCallback(on_train_begin=lambda _: pytest.fail("it trains"))
    Path("logs").mkdir()
    Path("logs/projector_config.pbtxt").write_text("someone else's")
    with pytest.raises(tfw2v.InputError, match="other embeddings"):
        tfw2v.train(corpus, logdir="logs", callbacks=[trains])
    usage = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(tfw2v.InputError, match="MB free"):
        tfw2v.train(corpus, "m", callbacks=[trains])


@pytest.mark.parametrize(
    ("number", "stop"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_a_signal_in_the_last_save_takes_effect_after_it(corpus, monkeypatch, number, stop):
    def sync(path):
        if Path(path).name.startswith("words"):
            os.kill(os.getpid(), number)

    monkeypatch.setattr(folders, "sync", sync)
    with pytest.raises(stop):
        tfw2v.train(corpus, "m.w2v", **RUN)
    assert os.listdir() == ["m.w2v"]
    assert tfw2v.load_model("m.w2v").progress.epochs == 3


def test_a_second_run_on_one_output_is_refused_and_a_killed_one_is_no_bar(corpus, cluster_file):
    def second_run(batch, logs):
        with pytest.raises(tfw2v.InputError, match="another run is writing"):
            tfw2v.train("missing.txt", "link/m.w2v")

    Path("link").symlink_to(".")
    killed = (
        "import keras, os, sys, tfw2v\n"
        "die = keras.callbacks.LambdaCallback(on_train_begin=lambda _: os._exit(0))\n"
        "tfw2v.train(sys.argv[1], 'm.w2v', callbacks=[die])"
    )
    run_python("-c", killed, cluster_file)
    tfw2v.train(
        corpus, "m.w2v", callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=second_run)], **RUN
    )
    assert sorted(os.listdir()) == ["link", "m.w2v"]


@pytest.mark.parametrize("output", ["m", "other"])
def test_repeating_a_finished_run_changes_nothing(corpus, output):
    tfw2v.train(corpus, "m", **RUN)
    more, again = (
        planted_clusters(1, clusters=9, sentences=300),
        {"start_from": "m", "resume": True},
    )
    first = tfw2v.train(more, output, **again)
    files = sorted(os.listdir(output))
    second = tfw2v.train(more, output, **again)
    assert sorted(os.listdir(output)) == files
    np.testing.assert_array_equal(second.get_weights(), first.get_weights())
    assert second.vocabulary.counts.sum() == 63_000
    tfw2v.train(more[:200], output, **again)
    assert sorted(os.listdir(output)) != files
