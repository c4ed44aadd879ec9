from pathlib import Path

import numpy as np
import pytest

import tfw2v
from tests.support.peers import twins

WORDS = [f"w{n}" for n in range(14)] + ["W3", "W5", "Rare"]
OURS, THEIRS = twins(WORDS, dim=4)
SETTINGS = [{}, {"restrict_vocab": 12}, {"case_insensitive": False}]


@pytest.mark.parametrize("options", SETTINGS)
def test_analogies_score_as_in_gensim(options):
    random = np.random.default_rng(0)
    questions = [" ".join(random.choice([*WORDS, "unknown"], 4)) for _ in range(900)]
    Path("q.txt").write_text("\n".join([": one", *questions[:400], ": two", *questions[400:]]))
    accuracy, sections = THEIRS.evaluate_word_analogies("q.txt", **options)
    score = tfw2v.evaluate(OURS, "q.txt", **options)
    assert (score.value, score.total) == (accuracy, 900)
    assert accuracy > 0
    for theirs in sections[:-1]:
        right, wrong, ours = (
            len(theirs["correct"]),
            len(theirs["incorrect"]),
            score.sections[theirs["section"]],
        )
        assert (ours.covered, ours.value) == (right + wrong, right / (right + wrong))


@pytest.mark.parametrize("options", SETTINGS)
@pytest.mark.parametrize(
    "form", ["{}\t{}\t{}\n", "{} {}  {}\r\n", "{},{},{}\n", '"{}";"{}";{},0\n']
)
def test_pairs_score_as_in_gensim(options, form):
    random = np.random.default_rng(0)
    rows = [
        (*random.choice([*WORDS, "unknown"], 2, replace=False), random.integers(5))
        for _ in range(99)
    ]
    Path("clean.tsv").write_text(
        "# comment\n" + "".join("{}\t{}\t{}\n".format(*row) for row in rows)
    )
    Path("p.txt").write_text(
        "\ufeffWord 1,Word 2,Score\n" + "".join(form.format(*row) for row in rows)
    )
    _, (spearman, _), unknown = THEIRS.evaluate_word_pairs("clean.tsv", **options)
    score = tfw2v.evaluate(OURS, "p.txt", **options)
    assert (score.value, score.coverage) == pytest.approx((spearman, 1 - unknown / 100))


def test_nothing_covered_has_no_score():
    for text in ": s\na b c d", "a b 1":
        Path("q.txt").write_text(text)
        score = tfw2v.evaluate(OURS, "q.txt")
        assert (score.value, score.coverage) == (None, 0)


@pytest.mark.parametrize("score", ["", "nan", "n/a", "#REF!", "about 8"])
def test_spoilt_first_pair_is_not_taken_for_a_header(score):
    Path("p.tsv").write_text(f"a\tb\t{score}\nc\td\t1\n")
    with pytest.raises(tfw2v.InputError, match="line 1"):
        tfw2v.evaluate(OURS, "p.tsv")


def test_a_sentence_pairs_spoilt_score_is_shown():
    Path("p.csv").write_text(f"a b,c d,1\n{'a b ' * 20},c d,n/a\n")
    with pytest.raises(tfw2v.InputError, match=r"line 2: expected two words or sentences.*n/a"):
        tfw2v.evaluate(OURS, "p.csv")


def test_broken_line_is_named():
    Path("q.txt").write_text(": s\na b c d\na b c\n")
    with pytest.raises(tfw2v.InputError, match="line 3"):
        tfw2v.evaluate(OURS, "q.txt")


def test_pairs_may_have_further_columns(tmp_path):
    vectors = tfw2v.WordVectors(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    (tmp_path / "pairs.csv").write_text("one,two,mean,spread\na,b,8,0.5\na,c,1.5,2\n")
    score = tfw2v.evaluate(vectors, "pairs.csv")
    assert (score.measure, score.value, score.covered) == ("spearman", pytest.approx(1), 2)
    (tmp_path / "pairs.csv").write_text("a,b,8,5\na,c,1,5\n")
    with pytest.raises(tfw2v.InputError, match="line 1"):
        tfw2v.evaluate(vectors, "pairs.csv")
