import pickle
import unicodedata

import jieba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfw2v
from tests.support.corpora import spelt
from tfw2v.text.reading import decoding, texts
from tfw2v.text.tokens import pieces
from tfw2v.text.tokens.cleaning import clean, regex
from tfw2v.text.tokens.tokenizer import WORDS


def tokens(text, **options):
    corpus = tfw2v.Corpus.from_texts([text], min_count=1, **options)
    return "|".join(word for sentence in spelt(corpus) for word in sentence)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Buße Busse GRÜẞE", "buße|busse|grüße"),
        ("İzmir izmir I\u0307ZMİR Ilık ılık Iaşi", "izmir|izmir|izmir|ılık|ılık|iaşi"),
        ("ΚΟΣΜΟΣ, Κόσμος 2Σ ᾠδή", "κοσμος|κόσμος|2σ|ᾠδή"),
        ("ㅎㅎㅜㅜ ﾾﾾ \u1112\u1161\u11ab글", "ㅎㅎㅜㅜ|ㅎㅎ|한글"),
        ("น้ำ ທຳ m² ½ 1º µm և ᏣᎳᎩ", "น้ำ|ທຳ|m²|½|1º|µm|և|ᏣᎳᎩ"),
        ("ﬁne Ĳs 5㎏ Ⅲ 𝐁𝐨𝐥𝐝 ﺳﻼﻡ ｶﾞｽ", "fine|ijs|5kg|iii|bold|سلام|ガス"),
        ("می\u200cروم ශ්\u200dරී auf\u200clage", "می\u200cروم|ශ්\u200dරී|auflage"),
        ("one\u200btwo", "one|two"),
    ],
)
def test_words_keep_their_spelling(text, wanted):
    assert tokens(text) == wanted


@given(st.text(max_size=8))
def test_folding_is_final_and_ignores_how_accents_are_stored(word):
    folded = WORDS.normalize(unicodedata.normalize("NFC", word))
    assert WORDS.normalize(folded) == folded == WORDS.normalize(unicodedata.normalize("NFD", word))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            '<doc id="7" url="https://a.example/?b=7" title="A > B">\nDogs bark.\n</doc>',
            "dogs|bark",
        ),
        ("<P>one<B>two</B><img src=a.png alt='x y'/><input disabled value=\"3\"></P>", "one|two"),
        ('&lt;a href="Big%20cat"&gt;lion&lt;/a&gt;&lt;ref /&gt;', "lion"),
        ('<?xml version="1.0"?>\n <page>\n<rating> 5 </rating><body>Good\nbook', "5|good|book"),
        ("<!DOCTYPE html><!-- note --><style>p {}</style><![CDATA[kept]]>", "kept"),
        ("a < b, c<d and e>f <3", "a|b|c|d|and|e|f|3"),
        ("<unk> saw <p>the <unk></p>\n<EOS>", "unk|saw|the|unk|eos"),
        ("<name> uses vector<int> in <stdio.h>", "name|uses|vector|int|in|stdio|h"),
    ],
)
def test_markup_is_not_text(text, wanted):
    assert tokens(text) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("古い新聞を駅で読む", "古い|新聞|を|駅|で|読む"),
        ("経済政策", "経済|政策"),
        ("ฉันกินข้าวที่บ้าน", "ฉัน|กิน|ข้าว|ที่|บ้าน"),
        ("ຂ້ອຍຮັກພາສາລາວ", "ຂ້ອຍ|ຮັກ|ພາສາ|ລາວ"),
        ("ខ្ញុំស្រលាញ់អ្នក", "ខ្ញុំ|ស្រលាញ់|អ្នក"),
        ("ကျွန်တော်ကျောင်းသွားတယ်", "ကျွန်တော်|ကျောင်း|သွား|တယ်"),
        (
            "図書館へ行く\n他毕业于中国科学院の计算所",
            "図書館|へ|行く|他|毕业|于|中国科学院|の|计算所",
        ),
    ],
)
def test_unspaced_scripts_are_cut_into_words(text, wanted):
    assert tokens(text) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('Hello, "World"! (well-known) --', "hello|world|well|known"),
        ("Don’t 3.14 1,000 1,2 new_york U.S. 'quoted'", "don't|3.14|1,000|1|2|new_york|u|s|quoted"),
        ("café CAFE\u0301 Straße हिन्दी ＡＢＣ", "café|café|straße|हिन्दी|abc"),
        ("C++ c# AT&amp;T salt&pepper abc++", "c++|c#|at&t|salt|pepper|abc"),
        ("a\u00a0b\u3000c\u200b \ufeffd\u00ad \x07 \u2060", "a|b|c|d"),
        ("好&hellip;&amp;hellip;&#20013;&nbsp;x<br />y 很好&hellip", "好|中|x|y|很|好"),
        ("see http://a.com/x?y=1 看www.b.cn好", "see|看|好"),
        ("www.b.com,great,phone \x1b[32m10²\x1b[0m m²", "great|phone|10²|m²"),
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


@given(st.text("aZI9 .,'\"()!?:;_+#&-/éıΣ\u200cب", max_size=30))
def test_shortcuts_agree_with_the_rules(text):
    stages = *WORDS.rules.line_stages, *WORDS.rules.word_stages
    wanted = regex(WORDS.rules.token).findall(clean(text + " end", stages))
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
    (tmp_path / "dict.txt").write_text(
        "vitamin c\n苹果 iphone 3\n机器学习 3 N\nwindows 10 5\n云原生 product\nNode.js nz"
    )
    words = ["vitamin c", "苹果 iphone", "机器学习", "windows 10", "云原生", "node.js"]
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
        "Long <a b=c d=e>words, cut&hellip; 我们学习汉语，他来到了大厦。T恤\r\nsecond line\n\nx" * 3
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


def vectors_of(texts, **options):
    vocabulary = tfw2v.Corpus.from_texts(texts, min_count=1, **options).vocabulary
    return tfw2v.WordVectors(vocabulary, np.eye(len(vocabulary)))


@pytest.mark.parametrize("options", [{}, {"tokenizer": "whitespace"}, {"separator": ","}])
def test_every_text_gives_one_row(options):
    vectors = vectors_of(["a", "b"], **options)
    odd = ["a&#xA;b", "a&NewLine;b&#13;", "a\r\n\x85\u2028\0b", '"a', "<p", "x=y>", "\ud83d", None]
    for text in odd:
        assert vectors.tokenize([text, "b"])[1:] == [["b"]]
    rows = vectors.sentence_vectors([*odd, "b"])
    np.testing.assert_array_equal(rows[len(odd) :], vectors[["b"]])


def test_one_column_is_a_list_of_texts():
    column = [["A b"], ["c!"]]
    for given_as in np.array(column), np.array(column, object), pd.DataFrame(column):
        assert vectors_of(given_as).tokenize(given_as) == [["a", "b"], ["c"]]
    with pytest.raises(tfw2v.InputError, match="a column of texts"):
        vectors_of(["a"]).tokenize(pd.DataFrame([["a", "b"]]))


def test_a_query_is_spelt_as_training_spells_it():
    typed = ["👍🏽", "AT&amp;T", "King\0", "Brand™", "<unk>", ".NET"]
    vectors = vectors_of([*typed, "net"], user_dict=[".net"])
    found = [vectors.index_to_key[vectors.vocabulary.id_of(word)] for word in typed]
    assert found == ["👍", "at&t", "king", "brand", "unk", ".net"]
    assert "king brand" not in vectors


def test_quoted_items_are_read_alike_everywhere(tmp_path):
    line = 'tea, "milk, whole","a ""b""",5" disk'
    items = ["tea", "milk, whole", 'a "b"', '5" disk']
    (tmp_path / "a.txt").write_text(line)
    assert spelt(tfw2v.Corpus.from_files("a.txt", separator=",", min_count=1)) == [items]
    vectors = vectors_of([line], separator=",")
    assert vectors.tokenize([line]) == [items] == [vectors.index_to_key]
    assert '"milk, whole"' in vectors
    as_text = tfw2v.Corpus.from_files("a.txt", separator=",", min_count=1, literal_quotes=True)
    literal = tfw2v.WordVectors(as_text.vocabulary, np.eye(5))
    assert literal.tokenize([line]) == spelt(as_text)


def test_a_vector_file_finds_the_words_of_a_sentence(tmp_path):
    words = ["she", "left", "Paris", "paris", "u.s.", ",", "123", "好吃", "很"]
    tfw2v.WordVectors(words, np.eye(9)).save_word2vec_format("v.txt")
    text = "She left Paris. U.S. , A-123 很好吃！"
    plain = tfw2v.load_vectors("v.txt")
    assert plain.tokenize([text]) == [["she", "left", "Paris", "u.s.", ",", "A-123", "很好吃！"]]
    assert "She" not in plain
    assert tfw2v.load_vectors("v.txt", tokenizer="whitespace").tokenize([text]) == [text.split()]
    folding = tfw2v.load_vectors("v.txt", tokenizer="words")
    assert "|".join(folding.tokenize([text])[0]) == "she|left|paris|u|s|a|123|很|好吃"
    assert "She" in pickle.loads(pickle.dumps(folding))


def test_json_lines_without_a_suffix_ask_for_a_column(tmp_path):
    (tmp_path / "part_00").write_text('{"id": 1, "body": "a b"}\n\n{"id": 2, "body": "c"}\n')
    with pytest.raises(tfw2v.InputError, match=r"column= .it has 'id', 'body'"):
        tfw2v.Corpus.from_files("part_00")
    assert len(tfw2v.Corpus.from_files("part_00", tokenizer=str.split, min_count=1)) == 9
    (tmp_path / "prose").write_text('{"a": 1} is JSON,\nand this is not')
    assert len(tfw2v.Corpus.from_files("prose", min_count=1)) == 8
