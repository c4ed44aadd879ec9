"""Recommendations beside counting and gensim, and the speed of event logs and of `recommend`.

python scripts/benchmark.py items quality [--beauty FILE] [--yoochoose TRAIN TEST]
                                          [--retail FILE] [--groceries FILE]
python scripts/benchmark.py items log [--events 20000000] [--no-peer]
python scripts/benchmark.py items recommend
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import gensim
import numpy as np
import pandas as pd

import tfw2v
from benchmarks.side_by_side import HEADER, compare, measure
from tfw2v.corpus.held_out import Case
from tfw2v.options import ModelOptions
from tfw2v.vectors.hit_rates import questions_of, score_questions
from tfw2v.vectors.recommending import Predictor

_DRAWS = 5  # of a basket's hidden item
_PANDAS = """import sys, pandas
log = pandas.read_csv(sys.argv[1], dtype={"item": str}, parse_dates=["time"])
log.sort_values(["user", "time"]).groupby("user").item.agg(list)"""


def sentences(corpus: tfw2v.Corpus) -> list[list[str]]:
    """Spell a corpus out."""
    words = np.array(corpus.vocabulary.words, object)[corpus.ids]
    return [part.tolist() for part in np.split(words, corpus.offsets[1:-1])]


def data_sets(given: argparse.Namespace) -> Iterator[tuple[str, tfw2v.Corpus, list[Case]]]:
    """Yield each one's name, what is trained on, and what is held out."""
    if given.beauty:
        users = sentences(tfw2v.Corpus.from_files(given.beauty, items="ordered"))
        corpus = tfw2v.Corpus.from_sentences([user[:-1] for user in users], items="ordered")
        yield "Beauty", corpus, [Case(user[:-1], user[-1:]) for user in users]
    if given.yoochoose:
        columns = {"column": "ItemId", "group_by": "SessionId", "order_by": "Time"}
        corpus, test = (tfw2v.Corpus.from_files(path, **columns) for path in given.yoochoose)
        yield "Yoochoose", corpus, [Case([], session) for session in sentences(test)]
    if given.retail:
        log = pd.read_csv(given.retail, low_memory=False).query("Quantity > 0")
        corpus, test = (
            tfw2v.Corpus.from_events(part, column="StockCode", group_by="InvoiceNo")
            for _, part in log.groupby(log.InvoiceDate >= "2011-11-25")
        )
        yield "Retail", corpus, [Case([], basket) for basket in sentences(test)] * _DRAWS
    if given.groceries:
        baskets = sentences(tfw2v.Corpus.from_files(given.groceries, separator=",", min_count=1))
        cut = len(baskets) * 4 // 5
        corpus = tfw2v.Corpus.from_sentences(baskets[:cut], items="unordered")
        yield "Groceries", corpus, [Case([], basket) for basket in baskets[cut:]] * _DRAWS


def by_gensim(corpus: tfw2v.Corpus, seed: int, epochs: int) -> tfw2v.WordVectors:
    """Return skip-gram's vectors, which `recommend` ranks by cosine."""
    model = gensim.models.Word2Vec(sentences(corpus), sg=1, min_count=1, epochs=epochs, seed=seed)
    return tfw2v.WordVectors(corpus.vocabulary, model.wv[corpus.vocabulary.words])


def quality(given: argparse.Namespace) -> None:
    """Print hit rates at 10, as means over the seeds."""
    print("| | popularity | best counting rule | gensim | gensim, 30 epochs | tfw2v |")
    print("|---" * 6 + "|")
    for name, corpus, cases in data_sets(given):
        questions, rows = questions_of(cases, corpus.vocabulary.item_order == "ordered"), []
        for seed in range(1, given.seeds + 1):
            ours = score_questions(tfw2v.train(corpus, seed=seed).vectors, questions, corpus).scores
            peers = [
                score_questions(by_gensim(corpus, seed, epochs), questions, None).scores["model"]
                for epochs in (5, 30)
            ]
            scores = ours["popularity"], ours["counting"], *peers, ours["model"]
            rows.append([score.hit_rate for score in scores])
        print(f"| {name} |", *(f"{rate:.4f} |" for rate in np.mean(rows, axis=0)), flush=True)


def log(given: argparse.Namespace) -> None:
    """Time whole processes on shuffled events: ten for each user, of 100,000 items."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        duckdb.sql(f"""
            SELECT 'u' || hash(n) % {given.events // 10} AS user,
                (1e5 + 1e5 * pow(hash(3 * n + 1) % 1000000 / 1e6, 3))::INT AS item,
                make_timestamp((17e8 + hash(7 * n + 2) % 30000000)::BIGINT * 1000000) AS time
            FROM range({given.events}) AS events(n)
        """).write_csv(str(path))
        columns = "--column", "item", "--group-by", "user", "--order-by", "time"
        commands = {"tfw2v corpus": ["-m", "tfw2v", "corpus", path, *columns, "-o", f"{folder}/c"]}
        commands |= {} if given.no_peer else {"pandas": ["-c", _PANDAS, path]}
        for name, arguments in commands.items():
            seconds, peak, _ = measure([sys.executable, *arguments])
            print(f"{name}: {seconds:.1f} s, {peak:,.0f} MB", flush=True)


def recommend(_: argparse.Namespace) -> None:
    """Time 10,000 histories of ten over 100,000 items, beside the bare product in tiles."""
    random, size = np.random.default_rng(0), 100_000
    counts = size // np.arange(1, size + 1)
    vocabulary = tfw2v.Vocabulary(list(map(str, range(size))), counts, item_order="ordered")
    inputs, outputs = random.normal(0, 0.3, (2, size, 100)).astype(np.float32)
    predictor = Predictor.of(vocabulary, ModelOptions(), outputs)
    vectors = tfw2v.WordVectors(vocabulary, inputs, predictor=predictor)
    histories = random.integers(size, size=(10_000, 10)).astype(str).tolist()
    scores = np.empty((1000, size), np.float32)

    def product() -> None:
        for queries in np.split(inputs[:10_000], 10):
            np.matmul(queries, outputs.T, out=scores)

    print(HEADER)
    compare("recommend, and the product alone", lambda: vectors.recommend(histories), product)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    jobs = {job.__name__: job for job in (quality, log, recommend)}
    parser.add_argument("job", choices=jobs)
    for flag in "--beauty", "--retail", "--groceries":
        parser.add_argument(flag)
    parser.add_argument("--yoochoose", nargs=2)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--events", type=int, default=20_000_000)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments)
