import logging

import numpy as np
import pytest

import tfw2v
from tests.support.corpora import spelt
from tfw2v.text.reading import texts
from tfw2v.text.tokens import spacing

SEGMENTED = "元宇宙 和 区块链 都 很 新 ， 对 吗 ？"
RAW = "他说元宇宙和区块链都是很新的东西，可是我们都不太明白。"
ENGLISH = "The names 山田 太郎 and 東京 大学 stand in a long English sentence about Japan."


def read(*lines, **options):
    corpus = tfw2v.Corpus.from_texts(lines, min_count=1, **options)
    return corpus.vocabulary.tokenizer.options.segment, spelt(corpus)


@pytest.mark.parametrize(
    "line",
    [
        "元宇宙 区块链 人工智能",
        "お 弁当 を スマートフォン で 撮りました",
        "โรงเรียน ของ ฉัน",
        "iphone手机 很 好用",
    ],
)
def test_segmented_text_keeps_its_words(line, caplog):
    caplog.set_level(logging.INFO)
    assert read(line) == ("no", [line.split()])
    assert [record.message[:29] for record in caplog.records] == ["The text is already segmented"]


@pytest.mark.parametrize(
    "line", [RAW, RAW.replace("，", " "), "好吃，便宜，快！", "白日依山尽 黄河入海流", "区块链"]
)
def test_raw_text_is_cut(line):
    assert read(line) == read(line, segment="yes")


def test_the_option_overrules():
    assert "区块" in read(SEGMENTED, segment="yes")[1][0]
    assert read(RAW, segment="no") == ("no", [RAW[:-1].split("，")])
    assert read(SEGMENTED, user_dict=["区块"]) == read(SEGMENTED)
    with pytest.raises(tfw2v.InputError, match='need tokenizer="words"'):
        read(RAW, segment="yes", tokenizer="whitespace")


def test_the_decision_waits_for_text_that_shows_it(monkeypatch):
    monkeypatch.setattr(texts, "CHUNK", 100)
    monkeypatch.setattr(spacing, "_ENOUGH", 100)
    assert read(ENGLISH)[0] == "auto"
    assert read("山田 太郎", *[ENGLISH] * 20, *[RAW] * 20)[0] == "yes"
    segment, sentences = read(*[ENGLISH] * 20, *[SEGMENTED] * 20)
    assert (segment, sentences[20:]) == ("no", read(SEGMENTED)[1] * 20)
    with pytest.raises(tfw2v.InputError, match="this part has none"):
        read(*[SEGMENTED] * 20, *[RAW] * 20)


def test_a_segmented_model_cuts_queries_by_its_words_and_keeps_the_decision():
    tfw2v.train(iter([SEGMENTED]), "m", min_count=1, dim=2, epochs=1)
    vectors = tfw2v.load_vectors("m")
    assert vectors.tokenize(["区块链和元宇宙很火のカメラiPhone", "区块链 和"]) == [
        ["区块链", "和", "元宇宙", "很", "火", "のカメラ", "iphone"],
        ["区块链", "和"],
    ]
    np.testing.assert_allclose(*vectors.sentence_vectors([SEGMENTED, SEGMENTED.replace(" ", "")]))
    assert "云原生" in tfw2v.train(iter(["云原生，对"]), start_from="m", epochs=1).vocabulary
    with pytest.raises(tfw2v.InputError, match='segment="yes"'):
        tfw2v.train(iter([RAW]), start_from="m")
    more = tfw2v.train(iter([RAW]), start_from="m", segment="yes", epochs=1).vocabulary
    assert "东西" in more
    assert more.tokenizer.options.segment == "no"
