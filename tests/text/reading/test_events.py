import gzip
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfw2v
from tests.support.corpora import spelt
from tfw2v.corpus.opening import open_holding_out
from tfw2v.text.reading import events

COLUMNS = {"column": "item", "group_by": "user", "order_by": "time"}
CLEAN = "user,item,time\n2,85123A,2024-01-02 10:00\n1,7,2024-01-13 09:00\n1,007,2024-01-02 10:00\n"
CLEAN += "2,NA,2024-02-01 08:00\n"
SEQUENCES = [["007", "7"], ["85123A", "NA"]]


def read(text, name="log.csv", **options):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return tfw2v.Corpus.from_files(name, **COLUMNS | options)


def with_times(*times):
    return "user\titem\ttime\n" + "".join(f"1\t{n}\t{time}\n" for n, time in enumerate(times))


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 5), st.integers(0, 9)), min_size=1),
    st.sampled_from([None, 0, 2]),
)
def test_sequences_are_those_of_pandas(rows, gap):
    frame = pd.DataFrame(rows, columns=["user", "item", "minute"])
    frame["time"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.minute, "min")
    ordered = frame.sort_values(["user", "minute"], kind="stable")
    session = (ordered.minute.diff() > (99 if gap is None else gap)).cumsum()
    wanted = ordered.item.astype(str).groupby([ordered.user, session]).agg(list).tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(events, "_EVENTS_AT_A_TIME", 5)
        assert spelt(tfw2v.Corpus.from_events(frame, session_gap=gap, **COLUMNS)) == wanted


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace("user", "User "),
        "Orders of January\n\n" + CLEAN.replace(",", ";") + ";;\n",
        CLEAN.replace(",", ", ").replace("85123A", '"85123A"'),
        CLEAN.replace(":00\n", ":00,\n"),
        CLEAN.replace("2,NA", "user,item,time\n2,NA"),
        CLEAN.replace("1,7,", "1.0,7.0,").replace("007", "007\t"),
    ],
)
def test_a_log_as_people_save_it(text):
    assert spelt(read(text)) == SEQUENCES


def test_every_format_and_many_files():
    frame = pd.DataFrame(
        [row.split(",") for row in CLEAN.splitlines()[1:]], columns=["user", "item", "time"]
    )
    Path("logs").mkdir()
    Path("logs/a.csv.gz").write_bytes(gzip.compress(frame[:1].to_csv().encode()))
    frame[1:2].iloc[:, ::-1].to_csv("logs/b.tsv", sep="\t", index=False)
    frame[2:3].assign(user=1).to_json("logs/c.jsonl", orient="records", lines=True)
    last = frame[3:].assign(user=2.0, time=pd.to_datetime(frame.time))
    duckdb.from_df(last).write_parquet("logs/d[1].parquet")
    assert spelt(tfw2v.Corpus.from_files("logs", **COLUMNS)) == SEQUENCES
    mixed = pd.DataFrame({"user": 1.0, "item": [*[7] * 3000, "007", *[7] * 3000]})
    assert tfw2v.Corpus.from_events(mixed, column="item", group_by="user").vocabulary.words == [
        "7",
        "007",
    ]
    assert spelt(read(CLEAN.replace("NA", "茶").encode("gbk"), encoding="gbk"))[1][1] == "茶"


def test_blank_rows_are_skipped_and_counted(caplog):
    more = ",a,2024-01-01\nNULL,b,2024-01-01\n1,,2024-01-01\n1,c,\n"
    assert spelt(read(CLEAN + more)) == SEQUENCES
    assert caplog.messages == [
        f"Skipped {count} rows with a blank {column}"
        for count, column in [(1, "item"), (2, "user"), (1, "time")]
    ]


@pytest.mark.parametrize(
    "times",
    [
        ("2024-01-13T10:20:00Z", "2024-01-13T12:00:00+02:00", "2024-01-13 23:00:00.5"),
        ("13/01/2024 9:20", "13/01/2024 9:00", "01/02/2024"),
        ("1/13/24 1:10 PM", "1/13/24 12:50 PM", "2/1/24 12:05 AM"),
        ("02.01.2024 10:20:00", "02.01.2024 10:00:00", "01.02.2024 10:00:00"),
        ("2024/1/2 10:10", "2024/1/2 9:50", "2024/1/10"),
        ("2024年1月2日 10:10", "2024年1月2日 9:50", "2024年1月10日"),
        ("Jan 2, 2024 10:10", "Jan 2, 2024 9:50", "Feb 1, 2024"),
        ("02/Jan/2024:10:20:00 +0000", "02/Jan/2024:12:00:00 +0200", "01/Feb/2024:10:00:00 +0000"),
        ("20240102100500", "20240102094500", "20240201000000"),
        ("1704191200.5", "1704190000", "1704290000"),
        ("1704191200000", "1704190000000", "1704290000000"),
        ("1704191200000000000", "1704190000000000000", "1704290000000000000"),
    ],
)
def test_times_as_people_save_them(times):
    assert spelt(read(with_times(*times), session_gap=30)) == [["1", "0"], ["2"]]


def test_an_ambiguous_day_and_month_is_named():
    text = with_times("01/02/2024", "02/01/2024")
    with pytest.raises(tfw2v.InputError, match=r"'01/02/2024' are ambiguous.*date_order"):
        read(text)
    assert spelt(read(text, date_order="dmy")) == [["1", "0"]]
    assert spelt(read(text, date_order="mdy")) == [["0", "1"]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (with_times("2024-01-01", "soon"), {}, "cannot read 'soon' as a time"),
        (with_times("13/01/2024", "01/13/2024"), {}, "no one way of reading"),
        (with_times(10, 9), {"session_gap": 5}, "cannot tell their unit"),
        (CLEAN, {"group_by": "customer"}, "no column 'customer'; it has 'user'"),
        (CLEAN, {"column": None}, "needs column="),
        (CLEAN, {"separator": ","}, "separator cannot apply"),
        (CLEAN.replace("007", "1.23457E+12"), {}, "has lost digits"),
        (CLEAN.replace("007", '"[1, 2]"'), {}, "holds lists"),
        (CLEAN.replace("007", "nuts, salted"), {}, "line 4: the row has 4 cells"),
        ("user,item,time\n", {}, "no events"),
        ('{"user": 1, "item": 2, "time": 3}\n' * 200 + '{"user"', {}, "log.csv"),
    ],
)
def test_refusals_name_their_cause(text, options, message):
    with pytest.raises(tfw2v.InputError, match=message):
        read(text, **options)


def test_order_comes_from_the_times_unless_it_is_given():
    assert read(CLEAN).vocabulary.item_order == "ordered"
    assert read(CLEAN, order_by=None).vocabulary.item_order == "unordered"
    assert read(with_times(5, 5, 5)).vocabulary.item_order == "unordered"
    assert read(CLEAN, order_by=None, items="ordered").vocabulary.item_order == "ordered"


def test_an_item_keeps_its_usual_name():
    rows = ["user,item,name", "1,a,damaged", "2,a,Mug", "3,a,Mug", *["4,a,"] * 3, "4,b,"]
    read("\n".join(rows), order_by=None, names="name").save("corpus")
    assert tfw2v.Corpus.load("corpus").vocabulary.names == {"a": "Mug"}


def test_the_latest_events_are_held_out_and_not_counted():
    Path("log.csv").write_text(CLEAN)
    corpus, cases = open_holding_out("log.csv", None, COLUMNS, 0.25)
    assert (spelt(corpus), cases) == ([["007", "7"], ["85123A"]], [(["85123A"], ["NA"])])
    lines = [["a", "b"], ["b", "c"], ["b", "d"]]
    corpus, cases = open_holding_out(lines, None, {"items": "unordered"}, 0.34)
    assert (spelt(corpus), cases) == (lines[:2], [([], ["b", "d"])])
    assert (corpus.vocabulary.words, corpus.vocabulary.counts.tolist()) == ([*"bac"], [2, 1, 1])


def test_parquet_holds_texts_or_lists():
    duckdb.sql("SELECT 'The Cat' AS text, ['Whole milk', NULL, '7'] AS items").write_parquet("t")
    assert spelt(tfw2v.Corpus.from_files("t", column="Text", min_count=1)) == [["the", "cat"]]
    assert spelt(tfw2v.Corpus.from_files("t", column="items", min_count=1)) == [["Whole milk", "7"]]
    with pytest.raises(tfw2v.InputError, match=r"column= \(it has 'text', 'items'\)"):
        tfw2v.Corpus.from_files("t")
    Path("t").write_bytes(Path("t").read_bytes()[:-9])
    with pytest.raises(tfw2v.InputError, match="cannot read t: "):
        tfw2v.Corpus.from_files("t", column="text")
