"""The examples in the README, the docs and scripts/ run as they are written."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tfw2v
from tests.support.corpora import shop_log, write_shop_log
from tests.support.processes import run_python
from tfw2v.cli.main import main

ROOT = Path(__file__).parents[1]
WORDS = [
    "the",
    "king",
    "queen",
    "man",
    "woman",
    "is",
    "dead",
    "long",
    "live",
    "movie",
    "one",
    "chip",
    "i",
    "love",
]


@pytest.fixture
def example_files(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    lines = [
        " ".join(words) + " new york" for words in np.random.default_rng(0).choice(WORDS, (300, 8))
    ]
    for name in "text.txt", "more.txt":
        Path(name).write_text("\n".join(lines))
    for name in "train.csv", "test.csv":
        Path(name).write_text("\n".join(["text", *lines]))
    write_shop_log("shop.csv", shop_log(200))
    Path("baskets.csv").write_text("milk,bread\nbread,tea,jam\n" * 20)
    Path("stop.txt").write_text("the")
    Path("pairs.txt").write_text("king queen 9\nking chip 1\nman woman 8")
    tfw2v.train("text.txt", "text.w2v", epochs=1)


def examples(page):
    return re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)))
def test_page(example_files, page, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)  # tests/serving goes on from there
    blocks, names = examples(page), {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        for line in re.findall("^tfw2v (?!=)(.*)", code, re.MULTILINE):
            with pytest.raises(SystemExit) as stop:
                main(shlex.split(line.replace("serve ", "serve --port 0 "), comments=True))
            assert not stop.value.code, line


def run_script(name, *arguments, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    return runpy.run_path(ROOT / "scripts" / name)


def test_textbook_recipe(example_files, monkeypatch, capsys):
    model = run_script("textbook_recipe.py", "text.txt", "--steps", 24, monkeypatch=monkeypatch)[
        "model"
    ]
    assert int(model.optimizer.iterations) == 24
    assert re.search("movie: .*\none: .*\nchip: ", capsys.readouterr().out)


def test_classifier(model_folder, cluster_file, monkeypatch):
    lines = [*cluster_file.read_text().splitlines()[:400], *["?!"] * 9]
    Path("labelled.tsv").write_text(
        "".join(f"{max('01234567', key=lambda c: line.count('c' + c))}\t{line}\n" for line in lines)
    )
    history = run_script("classifier.py", model_folder, "labelled.tsv", monkeypatch=monkeypatch)[
        "history"
    ]
    assert history.history["val_accuracy"][-1] > 0.9
    assert np.isfinite(history.history["loss"]).all()


def draw_chart(*arguments):
    run_python(ROOT / "scripts/benchmark.py", "chart", "speed.svg", *arguments)
    return Path("speed.svg").read_text("utf-8")


def test_chart_draws_bars_as_long_as_the_figures():
    Path("page.md").write_text(
        "| who | M words/s | × gensim | analogy |\n|---|---|---|---|\n"
        "| tfw2v | 6 | 12 | .4 |\n| gensim | 0.5 | 1 | .375 |\n| no speed | | | .1 |\n",
        "utf-8",
    )
    chart = draw_chart("page.md")
    bars = re.findall(r'd="M (\S+) \S+\s+L (\S+)[^>]*fill: (#1f6feb|#9aa4af)', chart)
    lengths = {colour: float(right) - float(left) for left, right, colour in bars}
    assert (len(bars), lengths["#1f6feb"] / lengths["#9aa4af"]) == (2, pytest.approx(12))
    assert re.findall(">(.*×.*)<", chart) == ["1×, analogies 37.5%", "12×, analogies 40.0%"]


def test_the_readmes_chart_is_up_to_date():
    charts = draw_chart(), (ROOT / "docs/speed.svg").read_text("utf-8")
    drawn, kept = (re.findall(">(.*×, analogies.*)<", chart) for chart in charts)
    assert drawn and drawn == kept


def test_profile(cluster_file):
    report = run_python(
        ROOT / "scripts/benchmark.py", "time_shares", cluster_file, "--epochs", 1
    ).stdout
    assert re.search(r"serial share of all work \d", report)


def test_benchmark(example_files):
    table = run_python(
        ROOT / "scripts/benchmark.py",
        "text.txt",
        "--only",
        "gensim",
        "fused",
        "--questions",
        "pairs.txt",
    ).stdout
    assert [row.split("|")[1].strip() for row in table.splitlines()[2:]] == ["gensim", "fused"]


@pytest.mark.skipif("JAX_PYTHON" not in os.environ, reason="JAX_PYTHON names no Python with JAX")
def test_gpu_step_matches_the_reference_in_every_mode(cluster_file):
    script = ROOT / "scripts/gpu_step.py"
    run_python(script, "dump", cluster_file, "dumped", "--dim", 8)
    command = os.environ["JAX_PYTHON"], script, "run", "dumped", "--epochs=1"
    report = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, text=True)
    assert report.count("from the reference") == 9
