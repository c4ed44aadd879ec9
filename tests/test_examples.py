"""The examples in the README, the docs and scripts/ run as they are written."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import uvicorn

import tfw2v
from tests.support.corpora import shop_log, write_shop_log
from tests.support.processes import run_python
from tests.support.servers import request
from tfw2v.cli.main import main

ROOT = Path(__file__).parents[1]
ENGLISH = "the king queen man woman is dead long live movie one chip i love cell star"
ENGLISH += " coffee tea guitar france paris germany"
WORDS = [*ENGLISH.split(), *(f"w{n}" for n in range(100))]  # to align takes more than 100
NOTEBOOK, STREAMS = "docs/guides/reviews.md", ("stderr", "stdout")


@pytest.fixture
def example_files(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    lines = [
        " ".join(words) + " new york" for words in np.random.default_rng(0).choice(WORDS, (500, 8))
    ]
    for name in "text.txt", "more.txt", "films.txt", "news.txt":
        Path(name).write_text("\n".join(lines))
    for name in "train.csv", "test.csv":
        Path(name).write_text("\n".join(["text", *lines]))
    write_shop_log("shop.csv", shop_log(200))
    as_retail = {"item": "StockCode", "user": "InvoiceNo", "time": "InvoiceDate"}
    retail = pd.read_csv("shop.csv", dtype=str).rename(columns=as_retail | {"name": "Description"})
    retail.replace({"005": "22423", "020": "22697"}).to_csv("retail.csv", index=False)
    Path("baskets.csv").write_text("milk,bread\nbread,tea,jam\n" * 20)
    Path("stop.txt").write_text("the")
    Path("pairs.txt").write_text("king queen 9\nking chip 1\nman woman 8")
    tfw2v.train("text.txt", "text.w2v", epochs=1)
    shutil.copytree("text.w2v", "news.w2v")


def examples(page):
    return re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))]


@pytest.mark.usefixtures("example_files", "unverified_exports")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page) and page != NOTEBOOK])
def test_page(page, monkeypatch):
    blocks, names = examples(page), {}

    curls = re.findall(r"curl localhost:8501(\S+) -d '(.*)'", "".join(code for _, code in blocks))

    def serve_the_pages_requests(server, sockets, run=uvicorn.Server.run):
        with ThreadPoolExecutor() as pool:
            pool.submit(run, server, sockets)
            try:
                replies = [request(sockets[0].getsockname()[1], *curl)[1] for curl in curls]
            finally:
                server.should_exit = True
        assert all(reply["predictions"][0]["found"] for reply in replies)

    monkeypatch.setattr(uvicorn.Server, "run", serve_the_pages_requests)
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        for line in re.findall("^tfw2v (?!=)(.*)", code, re.MULTILINE):
            with pytest.raises(SystemExit) as stop:
                main(shlex.split(line.replace("serve ", "serve --port 0 "), comments=True))
            assert not stop.value.code, line


def test_a_guide_in_a_notebook_shows_one_bar_and_no_noise(monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL", raising=False)
    random, moods = np.random.default_rng(0), ["太慢 凉了 难吃 失望", "好吃 很快 不错 满意"]
    rows = [f"{n % 2},{'，'.join(random.choice(moods[n % 2].split(), 3))}" for n in range(600)]
    Path("reviews.csv").write_text("\n".join(["label,review", *rows, "1,？！"]), "utf-8")
    cells = [nbformat.v4.new_code_cell(code) for _, code in examples(NOTEBOOK)]
    notebook = nbclient.execute(nbformat.v4.new_notebook(cells=cells))
    (training, _), (_, by_svm), (noise, by_keras) = (
        ["".join(part.text for part in cell.outputs if part.name == name) for name in STREAMS]
        for cell in notebook.cells
    )
    shown = [line.split("\r")[-1].split()[0] for line in training.split("\n") if line]
    assert (shown, noise) == (["The", "Read", "Using", "Training", "Epoch"], "")
    assert all(float(output.split("%")[0]) > 95 for output in (by_svm, by_keras))


def test_links_lead_somewhere():
    for page in map(ROOT.joinpath, [*PAGES, "CHANGELOG.md", "savedmodel/README.md"]):
        for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / link if link else page
            assert target.exists(), (page, link)
            if anchor:
                titles = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
                assert anchor in [re.sub(r"\W+", "-", title).strip("-") for title in titles], page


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
