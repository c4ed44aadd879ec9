import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import tfw2v
from tests.support.corpora import spelt

TEXT = "good, cheap\n很好\nsecond line\n"
WANTED = [["good", "cheap"], ["很", "好"], ["second", "line"]]
TABLE = 'id,text\n1,"good, cheap"\n2,\n3,"很好\nsecond line"\n'


def read(name, data, **options):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return spelt(tfw2v.Corpus.from_files(name, min_count=1, **options))


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for name, text in members.items():
            file.writestr(name, text)
    return archive.getvalue()


def tarred(*texts):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as file:
        for number, text in enumerate(map(str.encode, texts)):
            (member := tarfile.TarInfo(f"./{number}.txt")).size = len(text)
            file.addfile(member, io.BytesIO(text))
    return archive.getvalue()


HALVES = [half.encode() for half in ("good, cheap\n", "很好\nsecond line")]
ARCHIVES = {
    "a.tar.gz": gzip.compress(tarred("good, cheap", "很好\nsecond line")),
    "two.bz2": b"".join(map(bz2.compress, HALVES)),
    "padded.xz": bytes(8).join(map(lzma.compress, HALVES)),
    "a.txt.gz": gzip.compress(TEXT.encode()),
    "a.BZ2": bz2.compress(TEXT.encode()),
    "a.xz": lzma.compress(TEXT.encode()),
    "a.zip": zipped(**{"a": "good, cheap", "__MACOSX/._a": "\0", "b/c": "很好\nsecond line"}),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_archives(name):
    assert read(name, ARCHIVES[name]) == WANTED
    with pytest.raises(tfw2v.InputError, match=f"{name} is cut off or damaged"):
        read(name, ARCHIVES[name][:-12])


@pytest.mark.parametrize(
    "text",
    [TEXT, "\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r"), TEXT.strip()],
)
def test_saved_forms_of_text(text):
    assert read("a.txt", text) == WANTED


@pytest.mark.parametrize(
    ("encoding", "line"), [("gbk", 2), ("big5", 2), ("utf-16", 1), ("utf-16-le", 1)]
)
def test_other_encodings_need_the_option(encoding, line):
    assert read("a.txt", TEXT.encode(encoding), encoding=encoding) == WANTED
    with pytest.raises(tfw2v.InputError, match=rf"a.txt, line {line}: .*with encoding"):
        read("a.txt", TEXT.encode(encoding))


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.csv", TABLE),
        ("a.csv", "Text\n\n" + TABLE),
        ("a.csv", TABLE.replace("id,", '"two\nlines",')),
        pytest.param(
            "a.csv",
            "".join(f"column{n}," for n in range(15_000))
            + "text\n"
            + "".join("," * 15_000 + f'"{line}"\n' for line in TEXT.splitlines()),
            id="wide",
        ),
        ("a.csv", "\ufeff" + TABLE.replace("\n", "\r\n")),
        ("a.csv", TABLE.replace("\n", "\r")),
        ("a.csv", "Reviews, 2020\n\n" + TABLE.replace("id,text", " ID , Text ") + ",\n\n"),
        ("a.csv", 'sep=;\nid;text\n1;good, cheap\nid;text\n3;"很好\nsecond line"'),
        ("a.csv", 'text\ngood, cheap\n""\n"很好\nsecond line"'),
        ("a.tsv", "\ttext\n0\tgood, cheap\n1\t很好\t\n2\tsecond line"),
        (
            "a.jsonl",
            '{"text": "good, cheap"}\n\n{"text": null}\n{"text": NaN}\n'
            '{"Text": "很好\\nsecond line\\ud83d"}',
        ),
    ],
)
def test_saved_forms_of_a_table(name, table):
    assert read(name, table, column="text") == WANTED


def test_very_long_cell():
    assert read("a.csv", 'id,text\n1,"' + "word " * 500_000 + '"', column="text") == [
        ["word"] * 500_000
    ]


@pytest.mark.parametrize(
    ("name", "table", "column", "message"),
    [
        ("a.csv", TABLE, None, "column= .*'id', 'text'"),
        ("a.csv", "Title\n" + TABLE, "body", "no column 'body'; it has 'id', 'text'"),
        ("a.jsonl", '{"id": 1, "text": "a"}', "body", "it has 'id', 'text'"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "text", "line 2: expected one JSON object"),
        ("a.csv", "id,text\n1,a\n2,a, b\n", "text", "line 3: the row has 3 cells"),
        ("a.csv", "id,text\n1,a\nb\n", "text", "line 3: the row has 1 cells"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n', "text", "line 3: a quoted cell is not closed"),
        (
            "a.csv",
            "id,body,kind\n1,a,image\n2,b,text\n3,c,video",
            "text",
            "it has 'id', 'body', 'kind'",
        ),
        ("a.csv", "id,text,note\n1,a,b\n2,a, b,\n", "text", "line 3: the row has 4 cells"),
        ("a.csv", "id,text,note\n1,a\nb,c\n", "text", "line 3: the row has 2 cells"),
        ("a.json", '{"text": "a"}', None, "column="),
        ("a.csv", "text,text\na,b", "text", "more than one column"),
    ],
)
def test_broken_tables(name, table, column, message):
    with pytest.raises(tfw2v.InputError, match=f"{name}.*{message}"):
        read(name, table, column=column)


def test_literal_quotes():
    assert read("a.tsv", 'id\ttext\n1\t"so" good', column="text", literal_quotes=True) == [
        ["so", "good"]
    ]


def test_items_are_kept_exactly():
    wanted = [["Whole milk", "rolls/buns", "007"], ["salt, fine", '12" pizza']]
    assert (
        read("a.csv", 'Whole milk, rolls/buns,007,,\r\n"salt, fine",12" pizza', separator=",")
        == wanted
    )
    assert read("b.csv", "id,items\n1,A b|c", separator="|", column="items") == [["A b", "c"]]
    assert read("c.txt", "A b::c", separator="::") == [["A b", "c"]]


def test_folders_and_patterns(model_folder):
    Path("d/e").mkdir(parents=True)
    Path("d/model.w2v").symlink_to(model_folder)
    for name, text in (
        ("d/a.txt", "good, cheap"),
        ("d/e/b[1].txt", TEXT[12:]),
        ("d/.DS_Store", "\0"),
    ):
        Path(name).write_text(text)
    for source in "d", "d/**/*.txt", ["d/a.txt", Path("d/e/b[1].txt")]:
        assert spelt(tfw2v.Corpus.from_files(source, min_count=1)) == WANTED
    with pytest.raises(FileNotFoundError):
        tfw2v.Corpus.from_files("d/*.csv")


@pytest.mark.parametrize(
    "make",
    [
        lambda texts: iter([None, *texts, np.float32("nan")]),
        lambda texts: pd.Series([np.nan, *texts]),
        lambda texts: pd.Series([pd.NA, *texts], dtype="string"),
        tf.data.Dataset.from_tensor_slices,
        lambda texts: tf.data.Dataset.from_tensor_slices(texts).batch(2),
    ],
)
def test_texts_in_memory(make):
    from tfw2v.corpus.opening import open_corpus

    assert spelt(open_corpus(make(TEXT.splitlines()), None, {"min_count": 1})) == WANTED


@pytest.mark.parametrize("texts", ["one string", pd.DataFrame({"text": ["a"]}), [["a", "b"]], [3]])
def test_things_that_are_not_texts(texts):
    with pytest.raises(tfw2v.InputError):
        tfw2v.Corpus.from_texts(texts)


DEFLATE64 = zipped(a="b").replace(b"\x00\x00\x08\x00", b"\x00\x00\x09\x00")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.bz2", bz2.compress(b"a") + b"BZh9" + bytes(range(40)), "damaged"),
        ("a.xz", lzma.compress(b"a") + b"left over, and no stream", "damaged"),
        ("a.tar", tarred("a", "b")[:1024], "cut off"),
        ("a.zip", DEFLATE64, "deflate64; unzip it"),
        ("a.xlsx", zipped(**{"[Content_Types].xml": ""}), "spreadsheet; save it as CSV"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "spreadsheet; save it as CSV"),
        ("a.xml.bz2", bz2.compress(b'<mediawiki xml:lang="en">'), "dump; run WikiExtractor"),
        ("a.txt", gzip.compress(b"a"), "end the name in .gz"),
        ("a.txt", "some words " + "x" * 1_100_000, "from 'xxxx"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_whole_is_named(name, data, message):
    with pytest.raises(tfw2v.InputError, match=message):
        read(name, data)


def test_word_lists_have_an_encoding_of_their_own():
    Path("stop.txt").write_text("今天", "utf-8")
    assert read("a.txt", "今天 天气".encode("gbk"), encoding="gbk", stopwords="stop.txt") == [
        ["天气"]
    ]
    Path("stop.txt").write_text("今天", "gbk")
    assert read("a.txt", "今天 天气", list_encoding="gbk", stopwords="stop.txt") == [["天气"]]
    with pytest.raises(tfw2v.InputError, match=r"stop\.txt.*with list_encoding"):
        read("a.txt", "今天".encode("gbk"), encoding="gbk", stopwords="stop.txt")


def test_a_full_temporary_folder_is_named(monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda: open("/dev/full", "w+b", 0))  # noqa: SIM115
    with pytest.raises(OSError, match="set TMPDIR"):
        read("a.txt", TEXT)
