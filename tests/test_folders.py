import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import tfw2v
from tests.support.processes import run_python
from tfw2v import files
from tfw2v.folders import MODEL

# Each child dies at one more call that touches the disk, until a save gets through.
CRASHES = """
import os, sys, numpy as np
from tfw2v.folders import MODEL

def save(number):
    MODEL.write("m", {"number": number}, {"a": np.full(9, number), "b": [number]})

def die_at(event, arguments):
    global left
    if event in ("open", "os.rename", "os.remove", "os.listdir"):
        left -= 1
        if left == 0:
            os._exit(9)

for calls in range(1, 200):
    save(1)
    if not os.fork():
        left = calls
        sys.addaudithook(die_at)
        save(2)
        os._exit(0)
    finished = os.wait()[1] == 0
    with MODEL.read("m") as saved:
        assert saved["a"].tolist() == saved["b"] * 9 == [saved["number"]] * 9
        print(saved["number"], end="")
    if finished:
        break
"""


def test_crash_at_any_moment_leaves_the_old_model_or_the_new():
    seen = run_python("-c", CRASHES).stdout
    assert seen == "".join(sorted(seen))
    assert seen.count("1") > 5 and seen.count("2") > 1
    assert len(os.listdir("m")) == 3


def test_nothing_but_a_model_is_replaced():
    Path("file").write_text("mine")
    Path("folder").mkdir()
    Path("folder/model.json").write_text('{"format": "layers-model"}')
    for target in "file", "folder", "file/below":
        with pytest.raises(tfw2v.InputError, match=r"not a tfw2v model|cannot write"):
            MODEL.write(target, {}, {})
    MODEL.write("m", {}, {"a": np.ones(2)})
    Path("m/a.npy").write_text("mine")
    MODEL.write("m", {}, {"a": np.ones(2)})
    MODEL.remove("m")
    assert Path("m/a.npy").read_text() == Path("file").read_text() == "mine"


def test_model_round_trips(model_folder):
    model = tfw2v.load_model(model_folder)
    tfw2v.save_model(model, "again.w2v")
    again = tfw2v.load_model("again.w2v")
    np.testing.assert_array_equal(again.get_weights(), model.get_weights())
    assert again.options == model.options
    assert again.vocabulary.words == model.vocabulary.words
    np.testing.assert_array_equal(
        tfw2v.load_vectors("again.w2v", output_vectors=True).vectors, model.output_vectors.vectors
    )


@pytest.mark.parametrize("part", ["words", "vectors", "counts"])
def test_cut_off_part_is_reported(model_folder, part):
    shutil.copytree(model_folder, "m")
    os.truncate(next(Path("m").glob(f"{part}.*")), 200)
    with pytest.raises(tfw2v.InputError, match="m is damaged"):
        tfw2v.load_vectors("m")


def test_newer_format_is_refused(model_folder):
    shutil.copytree(model_folder, "m")
    manifest = MODEL.manifest("m")
    manifest.write_text(
        json.dumps(json.loads(manifest.read_text()) | {"version": MODEL.version + 1})
    )
    with pytest.raises(tfw2v.InputError, match="upgrade tfw2v"):
        tfw2v.load_vectors("m")


@pytest.mark.parametrize("name", ["format-1.model", "format-1.keras"])
def test_models_of_every_format_version_open_whole(name):
    model = tfw2v.load_model(Path(__file__).parent / "fixtures" / name)
    assert model.vectors.tokenize(["The 學習 in New York, .NET"]) == [
        ["学习", "in", "new_york", ".net"]
    ]
    assert (model.options.objective, model.options.window, model.progress) == (
        "hierarchical",
        2,
        (3, 3),
    )
    assert model.vocabulary.counts.tolist() == [12, 9, 6, 6, 6]
    np.testing.assert_array_equal(model.get_weights(), np.arange(30).reshape(2, 5, 3) / 32)
    assert model.frozen.tolist() == [False, True, False, False, False]
    assert model.tree.children.tolist() == [[2, 1], [3, -1], [-3, -2], [-5, -4]]


def test_saved_subwords_keep_their_meaning():
    path = Path(__file__).parent / "fixtures" / "format-1-subwords.model"
    models = tfw2v.load_model(path), tfw2v.load_model(path.with_suffix(".keras"))
    for vectors in tfw2v.load_vectors(path), *(model.vectors for model in models):
        np.testing.assert_allclose(
            vectors[["king", "kings", "国王"]], [[41.27273], [45.92857], [37.0]], rtol=1e-6
        )


@pytest.mark.parametrize(
    "part", ["vectors", "output_vectors", "counts", "inverse_lengths", "model"]
)
def test_a_half_copied_model_is_damaged(model_folder, part):
    shutil.copytree(model_folder, "m")
    path = next(Path("m").glob(f"{part}.*"))
    path.write_bytes(path.read_bytes()[:-99] + bytes(99))
    for load in tfw2v.load_vectors, tfw2v.load_model:
        with pytest.raises(tfw2v.InputError, match="m is damaged"):
            load("m")


def test_a_half_copied_model_of_format_1_is_damaged():
    shutil.copytree(Path(__file__).parent / "fixtures/format-1.model", "m")
    path = next(Path("m").glob("vectors.*"))
    path.write_bytes(path.read_bytes()[:-12] + bytes(12))
    with pytest.raises(tfw2v.InputError, match="m is damaged"):
        tfw2v.load_vectors("m")


def test_an_intact_model_is_never_called_damaged(model_folder, monkeypatch):
    tfw2v.save_model(tfw2v.Word2Vec(tfw2v.Vocabulary(["a"], [1]), subwords=True), "zeros")
    assert not tfw2v.load_vectors("zeros", output_vectors=True).vectors.any()
    shutil.copytree(model_folder, "m")
    manifest = json.loads(MODEL.manifest("m").read_text())
    for later in {"momentum": 0.9}, {"objective": "contrastive"}:
        MODEL.manifest("m").write_text(
            json.dumps(manifest | {"options": manifest["options"] | later})
        )
        with pytest.raises(tfw2v.InputError, match=r"^m is from a newer release"):
            tfw2v.load_vectors("m")
    monkeypatch.setattr("tfw2v.machine.usable_memory", lambda: 1000)
    with pytest.raises(tfw2v.InputError, match=r"^80 rows .* of memory"):
        tfw2v.load_model(model_folder)


def test_the_draft_of_a_killed_write_goes_and_a_live_one_stays():
    Path(".draft-0123abcd-killed.txt").write_text("half")
    with files.writing("slow.txt") as slow:
        tfw2v.WordVectors(["a"], [[1]]).save_word2vec_format("v.txt")
        slow.write(b"whole")
    assert sorted(os.listdir()) == ["slow.txt", "v.txt"]
