"""What a newcomer sees in Python: the output, the help and the errors."""

import dataclasses
import inspect
import os
import pydoc
import re
import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfw2v
from tests.support.processes import run_python
from tfw2v import gensim_names, options
from tfw2v.option_names import for_the_reader

ROOT = Path(__file__).parents[1]
SENTENCES = [["a", "b", "c"]] * 99


@pytest.fixture(scope="module")
def model():
    return tfw2v.train(SENTENCES, dim=4, epochs=2, verbose=0)


def test_a_script_shows_its_settings_and_none_of_tensorflows_noise(cluster_file):
    code = f"""
import sys, tfw2v
tfw2v.train({str(cluster_file)!r}, epochs=2, verbose=0)
print("Loud", file=sys.stderr)
tfw2v.train({str(cluster_file)!r}, epochs=2)
"""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TF_")}
    environment["TF_CPP_MIN_LOG_LEVEL"] = "3"  # the notebook's test runs without it
    done = run_python("-c", code, env=environment)
    first_words = [line.split()[0] for line in done.stderr.splitlines()]
    assert first_words == ["Loud", "Read", "Using", "Training", "Epoch", "Epoch"]
    assert not done.stdout


def test_the_generated_files_are_up_to_date():
    for path, make in runpy.run_path(ROOT / "scripts/generate.py")["MADE"].items():
        assert path.read_text("utf-8") == make(), "run scripts/generate.py"


@pytest.mark.parametrize(
    ("name", "groups"),
    [
        ("train", options.TRAIN_GROUPS),
        ("Word2Vec", [options.ModelOptions, options.MachineOptions]),
        ("Corpus.from_files", options.CORPUS_GROUPS),
    ],
)
def test_help_shows_every_option(name, groups):
    shown = eval(f"tfw2v.{name}")
    parameters, text = inspect.signature(shown).parameters, pydoc.render_doc(shown)
    for field in (field for group in groups for field in dataclasses.fields(group)):
        assert parameters[field.name].default == field.default
        assert f"{field.name}: {field.metadata['help'][:12]}" in text


def test_repr_gives_the_size_and_the_settings_used(model):
    assert f"{model}" == (
        "<Word2Vec of 3 words by 4 dimensions: skipgram, window 5, negatives 5, epochs 2, "
        "sample 0.1, learning rate 0.035>"
    )


@pytest.mark.parametrize(
    ("written", "in_python"),
    [
        ("lower --min-count, or", "lower min_count, or"),
        ("give --date-order dmy or --from", 'give date_order="dmy" or start_from'),
        ("with --column ITEM; --separator ';'", "with column=ITEM; separator=';'"),
        (
            "it's text; use --no-binary, it's --subwords",
            "it's text; use binary=False, it's subwords=True",
        ),
        ("name it with --column, or give --separator", "name it with column=, or give separator="),
        ("--freeze must be a bool", "freeze must be a bool"),
    ],
)
def test_errors_in_python_name_keywords(written, in_python):
    assert str(tfw2v.InputError(written)) == in_python


@given(st.text("a -", max_size=9))
def test_a_users_quoted_text_is_not_respelt(text):
    message = f"{f' --dim{text}'!r} is odd"
    assert for_the_reader(message) == message


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("tfw2v.Word2Vec(sentences=SENTENCES, vector_size=9)", "tfw2v.train(sentences"),
        ("tfw2v.Word2Vec(SENTENCES, workers=2)", "tfw2v.train(sentences"),
        ("model.wv", "`model.vectors`"),
        ("tfw2v.Word2Vec.load('m')", "tfw2v.load_model("),
        ("model.train(SENTENCES, total_examples=1)", "start_from=model"),
        ("model.save('word2vec.model')", "tfw2v.save_model("),
        ("model.vectors.save('v.kv')", "save_word2vec_format("),
        ("tfw2v.KeyedVectors", "tfw2v.load_vectors("),
        ("tfw2v.Phrases(SENTENCES)", "Phrases.learn("),
        ("tfw2v.Phrases(sentences=SENTENCES, min_count=1)", "Phrases.learn("),
        ("tfw2v.Phrases.learn(SENTENCES)[SENTENCES]", "phrases.apply("),
        ("model.vectors.evaluate_word_analogies('q')", "tfw2v.evaluate("),
    ],
)
def test_gensims_lines_fail_with_the_line_to_write(model, line, hint):
    with pytest.raises((AttributeError, tfw2v.InputError), match=re.escape(hint)):
        eval(line)


def test_the_lines_to_write_run(model):
    Path("pairs").write_text("a b 1\nb c 2")
    Path("text").write_text("a b\n" * 9)
    paths = {"evaluate": "pairs", "train": "text", "format": "v.txt", "load_vectors": "v.txt"}
    names = {"tfw2v": tfw2v, "model": model, "vectors": model.vectors, "sentences": SENTENCES}
    names |= {"words": ["a"], "word": "a", "phrases": tfw2v.Phrases.learn(SENTENCES)}
    for line in gensim_names.LINES:
        path = next((path for verb, path in paths.items() if f"{verb}(" in line.ours), "m")
        eval(line.ours, names | {"path": path})
    assert tfw2v.load_vectors("m").index_to_key == ["a", "b", "c"]
