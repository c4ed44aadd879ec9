import io
import pickle
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import tfw2v
from tests.support.peers import twins

ROW = np.array([1, 2], "<f4").tobytes()


def load(name, data, **options):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    vectors = tfw2v.load_vectors(name, **options)
    return dict(zip(vectors, vectors.vectors.tolist(), strict=True))


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.vec.gz", "v.bin.bz2", "v.txt.xz"])
def test_gensim_and_we_read_each_other(name):
    ours, theirs = twins(["king", "国王", "no\u00a0break", "#", "1", '"'])
    ours.save_word2vec_format(name)
    read = KeyedVectors.load_word2vec_format(name, binary=".bin" in name)
    theirs.save_word2vec_format(name, binary=".bin" in name)
    for got in read, tfw2v.load_vectors(name):
        assert got.index_to_key == ours.index_to_key
        np.testing.assert_array_equal(got.vectors, ours.vectors)
    assert tfw2v.load_vectors(name, limit=2).index_to_key == ["king", "国王"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    st.lists(
        st.text("a1_ \t\n\r\x85\u2028\u3000é", max_size=3), min_size=4, max_size=4, unique=True
    ),
    arrays(np.float32, (4, 2), elements=st.floats(allow_nan=False, allow_infinity=False, width=32)),
    st.sampled_from(["v.txt", "v.bin"]),
)
def test_any_words_and_numbers_read_back_unmerged(words, table, name):
    respelt = tfw2v.WordVectors(words, table).save_word2vec_format(name)
    for got in (
        tfw2v.load_vectors(name),
        KeyedVectors.load_word2vec_format(name, binary=name == "v.bin"),
    ):
        assert got.index_to_key == [respelt.get(word, word) for word in words]
        np.testing.assert_array_equal(got.vectors, table)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("glove.txt", "a 1 2\nb 1 2"),
        ("fasttext.vec", "2 2\na 1 2 \nb 1 2 \n"),
        ("windows.txt", "\ufeff2 2\r\na 1.0 2e0\r\n\r\nb  1  2\r\n\r\n"),
        ("mac.txt", "2 2\ra 1 2\rb 1 2\r"),
        ("tabs.txt", "a\t1\t2\nb\t1 2\n"),
        ("lines.bin", b"2 2\na " + ROW + b"\nb " + ROW + b"\n"),
        ("packed.bin", b"2 2\na " + ROW + b"b " + ROW),
        ("repeats.txt", "3 2\na 1 2\nb 1 2\na 3 4\n"),
    ],
)
def test_forms(name, data):
    assert load(name, data) == {"a": [1, 2], "b": [1, 2]}


def test_odd_words():
    assert list(load("glove.txt", "a 1 2\n. . . 1 2\nat name@x.com 1 2\n")) == [
        "a",
        ". . .",
        "at name@x.com",
    ]
    assert list(load("cut.bin", b"1 2\n" + ("é" * 50).encode()[:99] + b" " + ROW)) == ["é" * 49]
    assert list(load("old.vec", "1 2\ncafé 1 2".encode("cp1252"), encoding="cp1252")) == ["café"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        (
            "v.txt",
            "99999999999 2\na 1 2\n",
            "promises 99,999,999,999 vectors; the file ends after 1",
        ),
        ("v.txt", "1 2\na 1 2\nb 1 2\n", "holds more"),
        ("v.txt", "2 2\na 1 2\nb 1\n", "line 3: expected 2 numbers, found 1"),
        ("v.txt", "a 1 2\nb 1 2 3\n", "line 2: expected 2 numbers, found 3"),
        ("v.txt", "a 1 2\nb 1 x\n", "line 2: .*'x'"),
        ("v.txt", "a 1 2\nb nan 1\n", "vector 2: it holds NaN"),
        ("v.txt", "1 2\ncafé 1 2".encode("cp1252"), "vector 1: .*encoding="),
        ("v.txt", "just some words\n", "not a vector file"),
        ("v.txt", "", "not a vector file"),
        ("v.bin", b"2 2\na " + ROW + b"\nb " + ROW[:5], "vector 2: it is cut off"),
        ("v.bin", b"1 999999\na " + ROW, "vector 1: it is cut off"),
        ("v.bin", "2 2\na 1.5 2.5\nb 1.5 2.5\n", "is text"),
        ("vectors", b"1 2\na " + ROW + b"\n", "binary=True"),
        ("v.tsv", "0.5\t-1e-3\t2\n1.5\t0.25\t3\n", "a table of numbers"),
        ("edges.txt", "1 2 7\n2 3 1\n", "a table of numbers"),
        ("counts.txt", "the 90\nof 40\n", "one number for each word"),
        ("v.bin", b"2 1\na " + ROW + b"b " + ROW, "its header is wrong"),
        *(("v.model", pickle.dumps(KeyedVectors(1), n), "pickle.*save_word2vec") for n in range(6)),
    ],
)
def test_broken_files_are_named_with_the_place(name, data, message):
    with pytest.raises(tfw2v.InputError, match=f"{name}.*{message}"):
        load(name, data)


def test_failed_write_keeps_the_old_file():
    Path("v.txt").write_text("old")
    with pytest.raises(tfw2v.InputError, match="NaN"):
        tfw2v.WordVectors(["a"], [[np.nan]]).save_word2vec_format("v.txt")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


GENSIM_WORDS = [
    " ",
    "\t",
    "\n",
    "\r\n",
    "  ",
    "end\r",
    "new york",
    "a b c",
    "one two",
    "中 文",
    "的",
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.permutations([*GENSIM_WORDS, "x", "y"]), st.sampled_from([10, 100]), st.integers(0, 999))
def test_words_of_white_space_that_gensim_wrote_load_exactly(words, dim, seed):
    ours, theirs = twins(words, dim, seed)
    theirs.save_word2vec_format("v.bin", binary=True)
    rows = (f"{word} ".encode() + theirs[word].tobytes() + b"\n" for word in words)
    Path("c-tool.bin").write_bytes(b"".join([f"{len(words)} {dim}\n".encode(), *rows]))
    for name in "v.bin", "c-tool.bin":
        got = tfw2v.load_vectors(name)
        assert got.index_to_key == words
        np.testing.assert_array_equal(got.vectors, ours.vectors)


def test_the_same_in_text():
    ours, theirs = twins([word for word in GENSIM_WORDS if word != "  "])
    theirs.save_word2vec_format("v.txt")
    got = tfw2v.load_vectors("v.txt")
    assert got.index_to_key == ours.index_to_key
    np.testing.assert_array_equal(got.vectors, ours.vectors)


def test_odd_words_across_many_chunks():
    ours, theirs = twins(
        [f"w {number}" if number % 3 else f"w{number}" for number in range(9000)], 50
    )
    theirs.save_word2vec_format("v.bin", binary=True)
    assert tfw2v.load_vectors("v.bin").index_to_key == ours.index_to_key


def test_a_short_word_cut_in_a_character_and_ids_as_words():
    assert list(load("v.txt", b"1 2\n" + "ねこ".encode()[:-1] + b" 1 2")) == ["ね"]
    assert list(load("v.txt", "17 0.5 1\n4 1 2")) == ["17", "4"]


def test_vectors_in_archives():
    data = b"1 2\na " + ROW
    with zipfile.ZipFile("v.zip", "w") as archive, tarfile.open("v.tar.gz", "w:gz") as tar:
        for name in "README.txt", "model.bin":
            archive.writestr(name, data)
            (member := tarfile.TarInfo(name)).size = len(data)
            tar.addfile(member, io.BytesIO(data))
    assert [tfw2v.load_vectors(name)["a"].tolist() for name in ("v.zip", "v.tar.gz")] == [
        [1, 2]
    ] * 2
    with zipfile.ZipFile("v.zip", "a") as archive:
        archive.writestr("other.txt", data)
    with pytest.raises(tfw2v.InputError, match=r"2 files \(model.bin, other.txt\)"):
        tfw2v.load_vectors("v.zip")
