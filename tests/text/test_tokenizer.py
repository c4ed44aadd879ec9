import unicodedata

import jieba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfw2v
from tests.support.corpora import spelt
from tfw2v.text.reading import decoding, texts
from tfw2v.text.tokens import pieces, rules
from tfw2v.text.tokens.folding import fold

# Python and TensorFlow's ICU may know different versions of Unicode, so keep to settled letters.
OLD_CHARACTERS = [
    c
    for c in map(chr, range(1, 0x10000))
    if unicodedata.ucd_3_2_0.category(c) not in ("Cn", "Cs", "Co")
]


def tokens(text, **options):
    corpus = tfw2v.Corpus.from_texts([text], min_count=1, **options)
    return "|".join(word for sentence in spelt(corpus) for word in sentence)


def graph_fold(words):
    return [word.decode() for word in rules.fold(np.array(words, object)).numpy()]


def test_each_character_folds_as_tensorflow_does():
    assert list(map(fold, OLD_CHARACTERS)) == graph_fold(OLD_CHARACTERS)


@settings(max_examples=300)
@given(
    st.text(
        "aEßİıΣςǅﬁé\u0301\u0308\u0323\u0345ᾳΐ\u200d\u00adＡ①’한\u1100\u1161カ\uff9e", max_size=6
    )
)
def test_words_fold_as_tensorflow_does(word):
    assert [fold(word)] == graph_fold([word])


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('Hello, "World"! (well-known) --', "hello|world|well|known"),
        ("Don’t 3.14 1,000 1,2 new_york U.S. 'quoted'", "don't|3.14|1,000|1|2|new_york|u|s|quoted"),
        ("café CAFE\u0301 Straße हिन्दी ＡＢＣ", "café|café|strasse|हिन्दी|abc"),
        ("C++ c# AT&amp;T salt&pepper abc++", "c++|c#|at&t|salt|pepper|abc"),
        ("a\u00a0b\u3000c\u200b \ufeffd\u00ad \x07 \u2060", "a|b|c|d"),
        ("好&hellip;&amp;hellip;&#20013;&nbsp;x<br />y 很好&hellip", "好|中|x|y|很|好"),
        ("see http://a.com/x?y=1 看www.b.cn好", "see|看|好"),
        ("www.b.com,great,phone \x1b[32m10²\x1b[0m m²", "great|phone|10|2|m2"),
        ("good😀👍🏽❤️🇨🇳", "good|😀|👍|❤|🇨🇳"),
        ("我买了T恤、t恤和Ｕ盘，学C++语言。", "我|买|了|t恤|t恤|和|u盘|学|c++|语言"),
        ("Android版iPhone手机，2008，2009年①5个", "android|版|iphone|手机|2008|2009|年|5|个"),
        ("中\u200b国人\ufeff民", "中国|人民"),
    ],
)
def test_words_tokenizer(text, wanted):
    assert tokens(text) == wanted


def test_han_runs_are_cut_as_jieba_cuts_them():
    text = "小明硕士毕业于中国科学院计算所，后在日本京都大学深造。他来到了网易杭研大厦"
    assert tokens(text).split("|") == [word for word in jieba.lcut(text) if word.isalpha()]


@given(st.text("aZ9 .,'\"()!?:;_+#&-/é", max_size=30))
def test_shortcuts_agree_with_the_rules(text):
    wanted = [word.decode() for word in rules.words_and_counts([text + " end"])[0].numpy()]
    assert tokens(text + " end").split("|") == wanted


def test_whitespace_tokenizer_keeps_tokens():
    assert (
        tokens("Hello, ＡＢ\t你好世界\u00a0&amp; \u200b x", tokenizer="whitespace")
        == "Hello,|ＡＢ|你好世界|&amp;|x"
    )


def test_user_dictionary_wins(tmp_path):
    lines = "\ufeff科学院计算 3 n \r\n哈利·波特 nr\r\n\r\n"
    lines += "Edu Trust认证 2000\r\n.NET\r\nai\r\nnew york\r\n"
    (tmp_path / "dict.txt").write_bytes(lines.encode())
    got = tokens(
        "中国科学院计算所和哈利·波特的edu trust认证, .Net said New York", user_dict="dict.txt"
    )
    assert got == "中国|科学院计算|所|和|哈利·波特|的|edu trust认证|.net|said|new york"


def test_dictionary_words_that_look_like_a_word_and_a_tag(tmp_path):
    (tmp_path / "dict.txt").write_text("vitamin c\n苹果 iphone\n机器学习 3 N\nwindows 10 5\n")
    words = ["vitamin c", "苹果 iphone", "机器学习", "windows 10"]
    assert (
        tokens(" ".join(words), user_dict="dict.txt")
        == tokens(" ".join(words), user_dict=words)
        == "|".join(words)
    )


def test_han_only_and_simplified():
    assert tokens("我的 iPhone 和T恤 123", han_only=True) == "我|的|和|t恤"
    corpus = tfw2v.Corpus.from_texts(
        ["我們學習漢語"], min_count=1, simplified=True, stopwords=["我們"]
    )
    assert spelt(corpus) == [["学习", "汉语"]]
    assert "漢語" in corpus.vocabulary


def test_stop_words_are_folded_and_never_split(tmp_path):
    (tmp_path / "stop.txt").write_bytes(
        '\ufeffTHE  \r\n#\r\n"\r\n的\r\n的\r\n①\r\nⅢ\r\ne.g.\r\nof course\r\n'.encode()
    )
    corpus = tfw2v.Corpus.from_texts(["the 1 iii e of 我的"], min_count=1, stopwords="stop.txt")
    assert spelt(corpus) == [["1", "iii", "e", "of", "我"]]
    assert (corpus.tokens_read, corpus.tokens_stopped) == (7, 2)
    assert tokens('a # " b', tokenizer="whitespace", stopwords="stop.txt") == "a|b"


def test_custom_tokenizer_must_be_given_again():
    old = tfw2v.train(
        iter(["a-b c-d"]), "m.w2v", tokenizer=lambda line: line.split("-"), min_count=1, dim=2
    )
    assert old.vocabulary.words == ["a", "b c", "d"]
    with pytest.raises(tfw2v.InputError, match="pass it again"):
        tfw2v.train(iter(["a-e"]), start_from="m.w2v")
    assert "e" in tfw2v.train(iter(["a-e"]), start_from="m.w2v", tokenizer=list).vocabulary


@pytest.mark.parametrize("size", [1, 7, 50])
def test_chunk_ends_and_a_full_cache_change_nothing(tmp_path, monkeypatch, size):
    text = (
        "Long words, cut anywhere&hellip; 我们学习汉语，他来到了大厦。T恤\r\nsecond line\n\nx" * 3
    )
    (tmp_path / "a.txt").write_bytes(text.encode())
    wanted = spelt(tfw2v.Corpus.from_files("a.txt", min_count=1))
    monkeypatch.setattr(decoding, "CHUNK", size)
    monkeypatch.setattr(texts, "CHUNK", size)
    monkeypatch.setattr(pieces, "_MOST_PIECES", 3)
    assert spelt(tfw2v.Corpus.from_files("a.txt", min_count=1)) == wanted
    assert spelt(tfw2v.Corpus.from_texts([text], min_count=1)) == wanted


def test_unbroken_text():
    assert len(tfw2v.Corpus.from_texts(["中国" * 1_200_000])) == 1_200_000
    with pytest.raises(tfw2v.InputError, match="over 1,000,000 characters"):
        tfw2v.Corpus.from_texts(["a" * 1_000_001])
