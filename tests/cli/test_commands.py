import json
import os
from pathlib import Path

import pytest
from rich.cells import cell_len

import tfw2v
from tests.support.peers import twins
from tests.support.processes import run_python


def test_train_is_quiet_reads_standard_input_and_repeats_exactly(cluster_file):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TF_")}
    options = "--dim", 8, "--epochs", 2, "--threads", 1, "--seed", 3
    done = run_python(
        "-m",
        "tfw2v",
        "train",
        "-",
        "-o",
        "a",
        *options,
        input=cluster_file.read_text(),
        env=environment,
    )
    assert [line.split()[0] for line in done.stderr.splitlines()] == [
        "Read",
        "Using",
        "Training",
        "Epoch",
        "Epoch",
        "Saved",
    ]
    assert "6,000 sentences, 60,000 tokens; a vocabulary of 80 words covers 100.0%" in done.stderr
    again = tfw2v.train(cluster_file, dim=8, epochs=2, threads=1, seed=3).vectors
    assert tfw2v.load_vectors("a").vectors.tobytes() == again.vectors.tobytes()


def test_queries_import_neither_tensorflow_nor_numba(model_folder):
    Path("pairs.txt").write_text("c1w1 c1w2 9\nc1w1 c2w2 1\n")
    code = f"""
import contextlib, sys, tfw2v
from tfw2v.cli.main import main
m = {str(model_folder)!r}
for line in (
    ["--help"], ["train", "--help"], ["similar", m, "C1Ｗ1"], ["info", m],
    ["evaluate", m, "pairs.txt"], ["convert", m, "v.bin"],
    ["plot", "v.bin", "c1w1", "-o", "p.png"], ["export", m, "--projector", "p"],
):
    try:
        main(line)
    except SystemExit as stop:
        assert not stop.code
tfw2v.load_vectors(m).sentence_vectors([["c1w1"]])
assert not {{"tensorflow", "keras", "numba"}} & set(sys.modules)
"""
    assert "--learning-rate" in run_python("-c", code).stdout


def test_reviews_from_tables_to_a_vector_file(cli):
    Path("train.csv").write_text(
        'id,text\n1,"这件T恤很好, new york"\n' + "2,质量很好 new york\n" * 6
    )
    Path("test.csv").write_text("text,id\n我的U盘坏了&hellip;,3\n")
    Path("stop.txt").write_text("的\n了\n")
    read = [
        "train.csv",
        "test.csv",
        "--column",
        "text",
        "--stopwords",
        "stop.txt",
        "--min-count",
        "1",
        "--phrases",
    ]
    assert "stop words removed 7.4%" in cli("corpus", *read, "-o", "c").err
    assert "U盘: " in cli("train", "c", "--window", 4, "--watch", "U盘", "-o", "m").err
    cli("convert", "m", "m.bin")
    assert {"t恤", "u盘", "new_york"} <= set(tfw2v.load_vectors("m.bin"))
    assert "new_york" in json.loads(cli("phrases", "m", "--json").out)
    assert (
        "old ones moved by"
        in cli("train", "test.csv", "--column", "text", "--from", "m", "-o", "m").err
    )
    assert json.loads(cli("info", "m", "--json").out)["window"] == 4


def test_json_answers(cli, model_folder):
    vectors = tfw2v.load_vectors(model_folder)
    found = json.loads(cli("similar", model_folder, "C1W1", "-k", 2, "--json").out)
    assert dict(found["C1W1"]) == pytest.approx(
        dict(vectors.most_similar("c1w1", topn=2)), abs=1e-5
    )
    answers = json.loads(cli("analogy", model_folder, "c1w1", "c2w1", "c1w2", "--json").out)
    assert answers[0][0] == vectors.most_similar(["c2w1", "c1w2"], ["c1w1"])[0][0]
    Path("p.txt").write_text("c1w1 c1w2 9\nc1w1 c2w2 1\nc1w1 x 3\n")
    score = json.loads(cli("evaluate", model_folder, "p.txt", "--json").out)["p.txt"]
    assert (score["value"], score["covered"], score["total"]) == (pytest.approx(1), 2, 3)


def test_tables_align_and_show_words_as_text(cli):
    twins(["a", "[red]", "国王", "\x1b[2J", "\x9b1m"])[0].save_word2vec_format("v.txt")
    table = cli("similar", "v.txt", "a").out
    assert len(set(map(cell_len, table.splitlines()))) == 1
    assert "[red]" in table and r"\x1b[2J" in table
    for text in table, cli("similar", "v.txt", "a", "--json").out:
        assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train missing.txt -o m", "missing.txt: No such file"),
        ("train empty.txt -o m", "empty"),
        ("train text.txt -o m", "lower --min-count"),
        ("train text.txt -o m --min-count 1 --dim 9999999999", "GB of memory"),
        ("train text.txt -o m --dim 0", "dim must be"),
        ("train text.txt -o m --workers 2", "--threads"),
        ("train text.txt -o m --dim x", "--dim"),
        ("train text.txt -o m --engine gpu", "--engine"),
        ("train text.txt -o m --encoding klingon", "not a known encoding"),
        ("train text.txt -o m --freeze", "--from"),
        ("train text.txt -o m --stopwords missing.txt", "missing.txt: No such file"),
        ("train text.txt -o text.txt", "not a tfw2v model"),
        ("train text.txt -o text.txt/m", "cannot write"),
        ("train text.txt -o m.keras", "a model is a folder"),
        ("train text.txt", "--output"),
        ("similar MODEL c1ww1", "did you mean 'c1w1'"),
        ("similar . a", "not a tfw2v model"),
        ("convert MODEL text.txt", "not a vector file"),
        ("convert MODEL v.npy", "must end in"),
        ("export MODEL", "--savedmodel"),
        ("export MODEL --savedmodel text.txt", "text.txt"),
    ],
)
def test_a_mistake_gets_one_line(cli, model_folder, line, message):
    Path("empty.txt").touch()
    Path("text.txt").write_text("Chapter 1")
    output = cli(*(model_folder if word == "MODEL" else word for word in line.split()), fails=True)
    (error,) = (row for row in output.err.splitlines() if not row.startswith("Read "))
    assert message in error
    assert sorted(os.listdir()) == ["empty.txt", "text.txt"]
    assert Path("text.txt").read_text() == "Chapter 1"


def test_demo(cli):
    output = cli("demo").out
    assert "Try next" in output
    assert "two" in dict(tfw2v.load_vectors("tfw2v-demo/model.w2v").most_similar("three"))
    assert Path("tfw2v-demo/serving/1/saved_model.pb").exists()


def test_one_unknown_word_does_not_fail_the_others(cli, model_folder):
    output = cli("similar", model_folder, "c1ww1", "c2w2", "--json")
    assert list(json.loads(output.out)) == ["c2w2"]
    assert "did you mean 'c1w1'" in output.err


def test_info_gives_the_settings_that_were_used(cli, model_folder):
    facts = json.loads(cli("info", model_folder, "--json").out)
    assert (facts["epochs"], facts["learning_rate"], facts["shared_negatives"]) == (5, 0.035, 48)


def test_a_corpus_that_is_read_while_tensorflow_loads_is_the_same(cluster_file):
    Path("stop.txt").write_text("c1w1")
    options = {"stopwords": "stop.txt", "min_count": 740, "epochs": 1, "threads": 1}
    flags = (f"--{name.replace('_', '-')}={value}" for name, value in options.items())
    run_python("-m", "tfw2v", "train", cluster_file, "-o", "m", *flags)
    got, wanted = tfw2v.load_vectors("m"), tfw2v.train(cluster_file, **options).vectors
    assert got.vocabulary.settings() == wanted.vocabulary.settings()
    assert got.vectors.tobytes() == wanted.vectors.tobytes()
