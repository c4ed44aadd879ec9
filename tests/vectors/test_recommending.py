import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfw2v
from tests.support.corpora import planted_clusters, shop_log
from tests.support.exports import ask
from tfw2v.corpus.held_out import Case
from tfw2v.options import ModelOptions
from tfw2v.vectors import search
from tfw2v.vectors.counting import counting_rules
from tfw2v.vectors.hit_rates import questions_of
from tfw2v.vectors.recommending import Predictor

COLUMNS = {"column": "item", "group_by": "user", "order_by": "time"}


def random_vectors(size, order, learned=True):
    counts = np.arange(size, 0, -1) ** 2
    vocabulary = tfw2v.Vocabulary(list(map(str, range(size))), counts, item_order=order)
    inputs, outputs = np.random.default_rng(size).normal(size=(2, size, 8)).astype(np.float32)
    predictor = Predictor.of(vocabulary, ModelOptions(), outputs) if learned else None
    return tfw2v.WordVectors(vocabulary, inputs, predictor=predictor)


def by_hand(vectors, history, topn):
    known = [item for item in history if item < len(vectors)]
    if not known:
        return [(str(item), 0) for item in range(min(topn, len(vectors)))]
    weights = (
        0.5 ** np.arange(len(known))[::-1] if vectors.vocabulary.item_order == "ordered" else None
    )
    mean, counts = np.average(vectors.vectors[known], 0, weights), vectors.vocabulary.counts
    power = 0.2 if weights is None else 0.375
    draws = 5 * counts**0.75 / np.mean(counts**0.75)
    scores = vectors.predictor.outputs @ mean + np.log(draws / (counts / counts.mean()) ** power)
    return [(str(item), scores[item]) for item in np.argsort(-scores) if item not in known][:topn]


@settings(max_examples=60)
@given(
    size=st.sampled_from([1, 5, 700]),
    order=st.sampled_from(["ordered", "unordered"]),
    histories=st.lists(st.lists(st.integers(0, 7) | st.integers(0, 800), max_size=40), max_size=5),
    topn=st.integers(0, 12),
)
def test_recommend_is_the_stated_ranking(size, order, histories, topn):
    vectors = random_vectors(size, order)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_SCORES", 400)
        found = vectors.recommend(histories, topn)
    wanted = [by_hand(vectors, history, topn) for history in histories]
    assert found == [[(item, pytest.approx(s, abs=1e-4)) for item, s in row] for row in wanted]


def test_ids_may_be_numbers_and_one_history_needs_its_list():
    vectors = random_vectors(50, "ordered")
    assert vectors.recommend([pd.Series([1.0, None, 2.0])]) == vectors.recommend([["1", "2"]])
    with pytest.raises(tfw2v.InputError, match="list of histories"):
        vectors.recommend(["1", "2"])


@pytest.mark.parametrize(
    ("size", "order", "learned"),
    [(900, "ordered", True), (6, "unordered", True), (900, None, False)],
)
@pytest.mark.usefixtures("unverified_exports")
def test_the_export_agrees_with_python(size, order, learned):
    vectors = random_vectors(size, order, learned)
    choices = ["", "", "unknown", *map(str, range(9))]
    histories = [*np.random.default_rng(0).choice(choices, (70, 4)).tolist(), [""] * 4]
    version = tfw2v.export_savedmodel(vectors, "base")
    reply, empty = ask(version, ("recommend", {"items": histories}), ("recommend", {"items": [[]]}))
    wanted = [row + [("", 0)] * (min(size, 10) - len(row)) for row in vectors.recommend(histories)]
    assert reply["neighbors"] == [[item for item, _ in row] for row in wanted]
    np.testing.assert_allclose(reply["scores"], [[s for _, s in row] for row in wanted], atol=1e-4)
    assert reply["found"] == [any(item in vectors for item in row) for row in histories]
    assert empty["neighbors"] == reply["neighbors"][-1:]


@pytest.mark.parametrize("engine", ["fused", "graph"])
def test_an_ordered_model_looks_forward(engine, capsys):
    log = pd.DataFrame(shop_log(), columns=["user", "time", "item", "name"])
    model = tfw2v.train(log, "m", hold_out=0.2, engine=engine, epochs=12, dim=16, **COLUMNS)
    scores = model.report.scores
    assert scores["model"].mrr > 0.9 * scores["counting"].mrr > 3 * scores["popularity"].mrr
    assert str(model.report) in capsys.readouterr().out
    found = tfw2v.load_vectors("m").recommend([["020", "005"]], 1)
    assert found == model.vectors.recommend([["020", "005"]], 1)
    assert found[0][0][0] == "006"


def test_baskets_get_their_own_defaults_and_keep_them():
    baskets = planted_clusters(sentences=500)
    model = tfw2v.train(baskets, items="unordered", epochs=10, window=7)
    assert (model.options.architecture, model.options.window) == ("cbow", 7)
    (found,) = model.vectors.recommend([["c1w1", "c1w2"]], 5)
    assert all(item.startswith("c1") for item, _ in found)
    model.save("m.keras")
    continued = tfw2v.train([["c1w1", "new"]] * 3, start_from="m.keras", epochs=1)
    assert (continued.vocabulary.item_order, "new" in continued.vectors) == ("unordered", True)


def test_questions_follow_the_protocol():
    cases = [Case(["a"], [*"bac"]), Case([], ["z"])]
    assert questions_of(cases, ordered=True) == [(["a"], "b"), ([*"aba"], "c")]
    assert questions_of(cases, ordered=True, last_only=True) == [([*"aba"], "c")]
    ((history, answer),) = questions_of([Case([], [*"abcdefghijklmn"] * 2)], ordered=False)
    assert (len(set(history)), answer in history) == (10, False)


def test_counting_rules_and_scores_by_hand():
    corpus = tfw2v.Corpus.from_sentences([[*"abc"], [*"ab"], ["a"]], items="ordered")
    rules = {name: rule.toarray()[0, 1:] for name, rule in counting_rules(corpus)[0].items()}
    assert rules == {
        "what follows": pytest.approx([0.8, 0.2]),
        "what goes with it": pytest.approx([2 / 3, 1 / 3]),
        "cosine of counts": pytest.approx([2 / 6**0.5, 1 / 3**0.5]),
    }
    vectors = tfw2v.WordVectors(corpus.vocabulary, [[1, 0], [0, 1], [1, 0.1]])
    report = tfw2v.evaluate_recommendations(vectors, [[*"ab"], [*"ab"], [*"ax"]], corpus)
    assert (report.questions, report.unknown_answers) == (3, 1)
    assert report.scores["model"] == pytest.approx((2 / 3, 1 / 3, 2 / 3))
    assert report.scores["counting"] == report.scores["popularity"] == pytest.approx((2 / 3,) * 3)
