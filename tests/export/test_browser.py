"""The real TensorBoard, in a real browser."""

import re
import shutil
import sys

import pytest
from playwright.sync_api import sync_playwright

import tfw2v
from tests.support.servers import free_port, request, running

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), ""
)
LABELS = {3: "国王", 4: "<img src=x>", 5: "a\tb", 7: "\ufeff", 8: "two\nlines"}


def shown_neighbors(port, query):
    with sync_playwright() as driver:
        flags = ["--enable-unsafe-swiftshader"]
        page = driver.chromium.launch(executable_path=BROWSER, args=flags).new_page()
        page.set_default_timeout(30_000)
        page.goto(f"http://127.0.0.1:{port}/#projector")
        projector = page.frame_locator("iframe").first.frame_locator("iframe").first
        projector.get_by_text(re.compile(r"variance described: \d")).wait_for()
        spherize = projector.locator("#normalize-data-checkbox")
        for _ in range(20):  # the page ticks it again if it is still loading
            if not spherize.is_checked():
                break
            spherize.locator("#checkboxContainer").click()
            page.wait_for_timeout(1500)
        projector.locator("#search-box input").fill(query)  # a single match is selected at once
        labels = projector.locator(".nn-list .label")
        labels.first.wait_for()
        return labels.all_text_contents()


@pytest.mark.skipif(not BROWSER, reason="the projector's browser test needs chromium on PATH")
def test_logdir_shows_curves_and_true_neighbors(cluster_file):
    names = {f"c1w{number}": label for number, label in LABELS.items()}
    lines = cluster_file.read_text().splitlines()
    corpus = tfw2v.Corpus.from_sentences([names.get(w, w) for w in line.split()] for line in lines)
    vectors = tfw2v.train(corpus, logdir="logs", dim=16, sample=0, epochs=5).vectors
    port = free_port()
    command = [sys.executable, "-m", "tensorboard.main", "--logdir", "logs", "--load_fast=false"]
    with running([*command, "--host", "127.0.0.1", "--port", port], port, "/data/environment"):
        shown = shown_neighbors(port, "国王")
        _, tags = request(port, "/data/plugin/scalars/tags")
    spelt_out = {"a\tb": r"a\tb", "\ufeff": r"\ufeff", "two\nlines": r"two\nlines"}
    assert shown[:20] == [spelt_out.get(w, w) for w, _ in vectors.most_similar("国王", topn=20)]
    assert set(tags["."]) == {"loss", "learning_rate", "words_per_second"}
