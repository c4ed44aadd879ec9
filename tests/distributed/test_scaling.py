import json
import os
import re
import signal
import socket
import time
import types
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tfw2v
from tests.support.clusters import finish, workers
from tests.support.corpora import purity
from tests.support.processes import run_python
from tests.support.servers import wait_until
from tfw2v.distributed import cluster, listening, merging
from tfw2v.model.keras import datasets


@pytest.fixture(scope="module")
def saved(corpus, tmp_path_factory):
    corpus.save(folder := tmp_path_factory.mktemp("corpus") / "clusters")
    return folder


def train(source, *flags):
    return "-m", "tfw2v", "train", source, "-o", "model", "--dim=16", "--sample=0", *flags


def test_two_devices_train_one_model(saved, request):
    paths = {"PYTHONPATH": str(request.config.rootpath)}
    run_python(Path(__file__).with_name("two_devices.py"), saved, env=os.environ | paths)


@pytest.mark.parametrize("replicas", [2, 5])
def test_merged_changes_equal_training_in_turn_on_a_quadratic_loss(replicas):
    random = np.random.default_rng(0)
    others = (random.normal(size=(50, 4)) * [0.01, 1, 3, 30]).astype("f")
    sizes, directions = np.linalg.eigh(others.T @ others / 50 * merging._SLOPE)
    start, efforts = random.normal(size=(3, 4)).astype("f"), np.array([0.01, 1, 100], "f")

    def descend(rows):  # towards zero, by the exact flow
        return rows @ directions * np.exp(-efforts[:, None] * sizes) @ directions.T

    tables = tf.Variable(start), tf.Variable(others)
    replica, rows = merging._Replica(tables, replicas), [tf.range(3), tf.range(50)]
    replica.start_from_tables()
    replica.survey(rows, [tf.ones(3), tf.ones(50)])
    tables[0].assign(descend(start))
    replica.adopt(rows, replica.changes(rows, [efforts, tf.ones(50)]) * replicas)
    for _ in range(replicas):
        start = descend(start)
    np.testing.assert_allclose(tables[0], start, atol=0.005)
    np.testing.assert_array_equal(tables[1], others)


@pytest.mark.parametrize("count", [1, 2, 7])
def test_workers_share_out_every_position_once(count):
    plan = np.array([[10, 33, 5], [0, 10, 6], [33, 35, 7]])
    shares = np.concatenate([datasets._share(plan, worker, count) for worker in range(count)])
    assert sorted(n for start, stop, _ in shares for n in range(start, stop)) == list(range(35))


def test_fit_on_workers_gives_all_the_same_model_and_only_the_chief_writes(saved):
    code = f"""
import keras, psutil, signal, socket, tensorflow as tf, tfw2v, zlib
corpus = tfw2v.Corpus.load({str(saved)!r})
with tf.distribute.MultiWorkerMirroredStrategy().scope():
    model = tfw2v.Word2Vec(corpus.vocabulary, dim=16, sample=0)
    model.compile()
(port,) = (c for c in psutil.Process().connections() if c.status == "LISTEN")
listener = socket.fromfd(port.fd, port.family, port.type)
assert listener.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16) == b"lo\\0"
data = model.dataset(corpus)
callbacks = [keras.callbacks.ModelCheckpoint("best.keras"), tfw2v.TrainingCurves("logs")]
history = model.fit(data, epochs=3, validation_data=data, callbacks=callbacks, verbose=0).history
print(history, [zlib.crc32(table) for table in model.get_weights()], flush=True)
signal.raise_signal(signal.SIGTERM)  # which TensorFlow would swallow
"""
    with workers(*[("-c", code)] * 3) as processes:
        results = finish(processes)
    assert {result[:2] for result in results} == {(-signal.SIGTERM, results[0][1])}, results
    assert [sorted(os.listdir(n)) for n in "012"] == [["best.keras", "logs"], [], []]
    assert purity(tfw2v.load_model("0/best.keras").vectors) > 0.95


def test_workers_that_differ_are_refused(saved):
    with workers(train(saved), train(saved, "--window=3")) as processes:
        (status, _, errors), (other_status, _, other_errors) = finish(processes)
    assert (status, other_status) == (1, 1)
    assert errors.endswith("does not match worker 1: --window is 3 there and 5 here\n")
    assert other_errors.endswith("does not match worker 0: --window is 5 there and 3 here\n")


def test_run_survives_a_dead_worker_and_a_stopped_one(saved):
    command, manifest = train(saved, "--epochs=30"), Path("0/model.checkpoint/model.json")

    def wait_for_checkpoint(processes):
        before = manifest.exists() and manifest.read_text()
        while not manifest.exists() or manifest.read_text() == before:
            assert processes[0].poll() is None, finish(processes)
            time.sleep(0.02)

    with workers(*[(*command, "--checkpoint-seconds=0")] * 2) as processes:
        wait_for_checkpoint(processes)
        processes[1].kill()
        status, _, errors = finish(processes)[0]
    assert status == 1
    assert errors.splitlines()[-1].startswith("tfw2v: another worker has stopped")

    with workers(*[(*command, "--resume", "--checkpoint-seconds=0")] * 2) as processes:
        wait_for_checkpoint(processes)
        processes[1].terminate()
        assert [result[0] for result in finish(processes)] == [128 + signal.SIGTERM] * 2

    with workers(*[(*command, "--resume")] * 2) as processes:
        results = finish(processes)
    assert all(status == 0 and "Resuming at" in errors for status, _, errors in results), results
    assert [os.listdir(n) for n in "01"] == [["model"], []]
    assert purity(tfw2v.load_vectors("0/model")) > 0.95


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_worker_that_waits_listens_on_its_own_interface_and_can_be_stopped(saved, number):
    with workers(train(saved), ("-c", "")) as processes:
        port = re.search(r"Waiting at localhost:(\d+)", processes[0].stderr.readline())[1]
        wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", port))
        processes[0].send_signal(number)
        assert processes[0].wait(20) == -number


@pytest.mark.parametrize(
    ("own", "other", "interface"),
    [
        ("localhost:1", "127.0.0.2:2", "lo"),
        ("192.0.2.1:1", "192.0.2.2:1", "eth1"),
        ("127.0.1.1:1", "192.0.2.2:1", None),  # its own name, as Debian resolves it
        ("192.0.2.9:1", "192.0.2.2:1", None),  # an address that is forwarded to it
    ],
)
def test_a_port_is_tied_only_to_an_interface_that_the_others_reach(
    monkeypatch, own, other, interface
):
    addresses = {"lo": "127.0.0.1", "eth0": "198.51.100.1", "eth1:2": "192.0.2.1"}
    found = {name: [types.SimpleNamespace(address=address)] for name, address in addresses.items()}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: found)
    assert listening._interface_for(own, [own, other]) == interface


def test_workers_that_a_callback_parts_are_levelled_or_refused(saved):
    code = f"""
import shutil, tensorflow as tf, tfw2v, zlib
from keras.callbacks import BackupAndRestore, LambdaCallback
corpus = tfw2v.Corpus.load({str(saved)!r})
strategy = tf.distribute.MultiWorkerMirroredStrategy()

def fit(stop_at=None):
    with strategy.scope():
        model = tfw2v.Word2Vec(corpus.vocabulary, dim=16, sample=0)
        model.compile()
    def stop(epoch, _):
        if epoch == stop_at:
            raise KeyboardInterrupt
    ours = [BackupAndRestore("backup"), LambdaCallback(on_epoch_begin=stop)]
    try:
        history = model.fit(model.dataset(corpus), epochs=4, callbacks=ours, verbose=0)
        sums = [zlib.crc32(table) for table in model.get_weights()]
        print(history.epoch, sums, model.progress, int(model.optimizer.iterations))
        tfw2v.save_model(model, "model")
    except KeyboardInterrupt:
        pass
    except tfw2v.InputError as error:
        print("next epoch is" in str(error))
    return model

fit(stop_at=3)
fit()
if not fit(stop_at=2).team.is_chief:
    shutil.rmtree("backup")
fit()
"""
    with workers(*[("-c", code)] * 2) as processes:
        (status, output, errors), other = finish(processes)
    assert (status, output) == (0, other[1]), errors
    assert re.fullmatch(r"\[3\] .*\nTrue\n", output)
    assert purity(tfw2v.load_vectors("0/model")) > 0.95


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("{'cluster'", "cannot use TF_CONFIG"),
        (json.dumps({"cluster": {"worker": ["localhost:1"], "ps": ["localhost:2"]}}), "only a"),
        (json.dumps({"cluster": {"worker": ["localhost:1", "localhost:2"]}}), "its task"),
    ],
)
def test_bad_tf_config_is_named(corpus, monkeypatch, config, message):
    monkeypatch.setenv("TF_CONFIG", config)
    cluster._join_cluster.cache_clear()
    with pytest.raises(tfw2v.InputError, match=message):
        tfw2v.train(corpus)
