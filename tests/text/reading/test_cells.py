import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfw2v
from tests.support.corpora import spelt
from tfw2v.corpus.opening import open_corpus
from tfw2v.text.reading.cells import items_in


def read(name, text, **options):
    Path(name).write_text(text)
    return spelt(tfw2v.Corpus.from_files(name, min_count=1, **options))


@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "So"]), min_size=1), max_size=5))
def test_a_list_comes_back_from_its_spelling(items):
    for cell in json.dumps(items), json.dumps(items, ensure_ascii=False), repr(items):
        assert items_in(cell, None) == items


@pytest.mark.parametrize(
    "cell", ["[10, 20, 30]", "[10. 20. 30.]", "{10,20,30}", "['10' '20' '30']"]
)
@pytest.mark.parametrize("options", [{}, {"separator": ","}, {"items": "ordered"}])
def test_lists_in_cells(cell, options):
    assert read("s.csv", f'id,cart\n1,"{cell}"\n', column="cart", **options) == [["10", "20", "30"]]


def test_lists_keep_their_items_exactly_and_texts_stay_texts():
    assert read("s.jsonl", '{"cart": ["Whole milk", 7.0]}', column="cart") == [["Whole milk", "7"]]
    assert read("s.csv", 'cart\n"[Oat milk, 007]"', column="cart", separator=",") == [
        ["Oat milk", "007"]
    ]
    assert read("s.csv", "text\n[Deleted]\n[Deleted]\n[1] A b", column="text") == [
        ["deleted"],
        ["deleted"],
        ["1", "a", "b"],
    ]
    frame = pd.DataFrame({"id": [1, 2, 3], "cart": [["A", "B"], None, np.array([1.0, 2.0])]})
    corpus = open_corpus(frame, None, {"column": "cart", "items": "unordered"})
    assert spelt(corpus) == [["A", "B"], ["1", "2"]]


@pytest.mark.parametrize("ids", [["85123A", "SKU-1-B", "22423"], [1, 2, 3]])
def test_a_column_of_single_items_asks_for_group_by(ids):
    with pytest.raises(tfw2v.InputError, match="group_by=USER"):
        tfw2v.train(pd.Series(ids * 30))


def test_a_wrong_or_missing_separator_is_named():
    baskets = "tea;jam\njam;eggs;tea\n"
    wanted = [["tea", "jam"], ["jam", "eggs", "tea"]]
    assert read("b.csv", "sep=;\n" + baskets, separator=";") == wanted
    for text in baskets, "sep=;\n" + baskets:
        with pytest.raises(tfw2v.InputError, match="';'"):
            read("b.csv", text, separator=",")
    for options in {}, {"items": "ordered"}:
        with pytest.raises(tfw2v.InputError, match="separator="):
            read("walks.txt", "5,100,250,7\n", **options)
    assert read("text.txt", "paid 1,200,300 or 4") == [["paid", "1,200,300", "or", "4"]]
