import json
from pathlib import Path

from tests.support.corpora import shop_log, write_shop_log
from tests.support.processes import run_python

COLUMNS = "--column", "item", "--group-by", "user", "--order-by", "time"


def test_from_a_log_to_named_recommendations(cli):
    rows = shop_log()
    write_shop_log("old.csv", [row for row in rows if row[1] < "2024-01-20"])
    write_shop_log("new.csv", [row for row in rows if row[1] >= "2024-01-20"])
    cli("train", "old.csv", *COLUMNS, "--names", "name", "--epochs", 12, "-o", "m")

    shown = cli("recommend", "m", "005", "nothing", "-k", 1)
    assert "Thing 6 (006)" in shown.out and "nothing" in shown.err
    assert json.loads(cli("recommend", "m", "005", "--json").out)[0][::2] == ["006", "Thing 6"]
    assert "most popular" in cli("recommend", "m").err
    assert "Thing 5 (005)" in cli("similar", "m", "005").out
    cli("plot", "m", "005", "-o", "items.svg")
    cli("export", "m", "--projector", "board")
    for path in "items.svg", "board/word2vec-words.tsv":
        assert "Thing 5 (005)" in Path(path).read_text()

    assert "--trained-on" in cli("evaluate", "m", "new.csv", *COLUMNS).err
    report = cli("evaluate", "m", "new.csv", *COLUMNS, "--trained-on", "old.csv", "--json")
    scores = json.loads(report.out)["scores"]
    assert min(scores[way]["hit_rate"] for way in ("model", "counting")) > 0.75
    assert scores["popularity"]["hit_rate"] < 0.4

    code = "import sys, tfw2v; tfw2v.load_vectors('m').recommend([['005']]); print(*sys.modules)"
    assert not {"tensorflow", "numba", "duckdb"} & set(run_python("-c", code).stdout.split())
