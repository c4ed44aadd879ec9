"""Scoring recommendations on held-out events, beside popularity and counting."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfw2v.corpus.corpus import Corpus
from tfw2v.corpus.held_out import Case, HeldOut
from tfw2v.corpus.opening import open_corpus
from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError, require_package, require_type
from tfw2v.options import CORPUS_GROUPS, HeldOutOptions, parse, pick
from tfw2v.vectors import recommending
from tfw2v.vectors.search import best
from tfw2v.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TOP = 10
_MOST_QUESTIONS, _MOST_GIVEN, _LONGEST_HISTORY = 50_000, 10, 200
_SCORES_AT_A_TIME = 1 << 22


class Question(NamedTuple):
    """A history, and the item that should be recommended for it."""

    history: list[str]
    answer: str


class HitRate(NamedTuple):
    """How one way of recommending did with its best ten.

    Attributes:
        hit_rate: The share of questions whose answer was among them.
        mrr: The mean of one over the answer's place, or of zero where it had none.
        coverage: The share of the model's items that were ever among them.
    """

    hit_rate: float
    mrr: float
    coverage: float


@dataclasses.dataclass(frozen=True)
class RecommendationReport:
    """The scores of "model", "popularity" and, if its events were given, "counting".

    Attributes:
        questions: How many were asked.
        unknown_answers: Those whose answer the model has never seen. All miss them.
        counting_rule: Which of three rules did best.
    """

    scores: dict[str, HitRate]
    questions: int
    unknown_answers: int
    counting_rule: str | None = None

    def __str__(self) -> str:
        lines = [f"{'':10}  hit rate@{TOP}  MRR@{TOP}  coverage@{TOP}"]
        for name, score in self.scores.items():
            rule = f"  (best rule: {self.counting_rule})" if name == "counting" else ""
            numbers = f"{score.hit_rate:11.3f}  {score.mrr:6.3f}  {score.coverage:11.1%}"
            lines.append(f"{name:10}  {numbers}{rule}")
        asked = f"{self.questions:,} tests; in {self.unknown_answers:,}, the right item was "
        asked += "not in the training data"
        return "\n".join([*lines, asked])


def _next_items(case: Case, last_only: bool) -> Iterator[Question]:
    """Ask for each item that is new to its sequence, given all before it."""
    items, seen = case.before + case.held_out, set(case.before)
    for place in range(len(case.before), len(items)):
        if seen and items[place] not in seen and (not last_only or place == len(items) - 1):
            yield Question(items[max(place - _LONGEST_HISTORY, 0) : place], items[place])
        seen.add(items[place])


def _hidden_item(case: Case, random: np.random.Generator) -> Iterator[Question]:
    """Hide one held-out item of a basket, and give up to ten others."""
    if new := sorted(set(case.held_out) - set(case.before)):
        answer = new[random.integers(len(new))]
        if others := sorted({*case.before, *case.held_out} - {answer}):
            yield Question(
                [others[n] for n in random.permutation(len(others))[:_MOST_GIVEN]], answer
            )


def questions_of(cases: Iterable[Case], ordered: bool, last_only: bool = False) -> list[Question]:
    """Return what the held-out events can ask."""
    random = np.random.default_rng(0)
    each = (_next_items(c, last_only) if ordered else _hidden_item(c, random) for c in cases)
    questions = list(itertools.islice(itertools.chain.from_iterable(each), _MOST_QUESTIONS))
    if not questions:
        raise InputError("no held-out sequence has two different items, so there is nothing to ask")
    return questions


def _score(found: np.ndarray, answers: np.ndarray, items: int) -> HitRate:
    places = np.nonzero((found == answers[:, None]) & (found >= 0))[1]
    coverage = len(np.unique(found[found >= 0])) / items
    return HitRate(len(places) / len(found), float(np.sum(1 / (1 + places))) / len(found), coverage)


def _by_rule(vocabulary: Vocabulary, rule: "csr_array", questions: list[Question]) -> np.ndarray:
    """Rank by a rule's [V, V] scores. Items without one follow by popularity."""
    from scipy import sparse

    ids, offsets = recommending.known_ids(vocabulary, (asked.history for asked in questions))
    age = np.repeat(offsets[1:], np.diff(offsets)) - 1 - np.arange(len(ids))
    weights = (recommending.recency(vocabulary) ** age).astype(np.float32)
    scores = sparse.csr_array((weights, ids, offsets), (len(questions), len(vocabulary)))
    found = np.full((len(questions), TOP), -1)
    size = _SCORES_AT_A_TIME // len(vocabulary) + 1
    for first in range(0, len(questions), size):
        some = scores[first : first + size] @ rule
        for row, (start, stop) in enumerate(itertools.pairwise(some.indptr.tolist()), first):
            own = set(ids[offsets[row] : offsets[row + 1]].tolist())
            counted = some.indices[start:stop][best(some.data[start:stop], TOP + len(own))[0]]
            ranked = dict.fromkeys([*counted.tolist(), *range(min(TOP + len(own), rule.shape[0]))])
            top = [item for item in ranked if item not in own][:TOP]
            found[row, : len(top)] = top
    return found


def _answers(vocabulary: Vocabulary, questions: list[Question]) -> np.ndarray:
    return np.array([vocabulary.ids.get(question.answer, -1) for question in questions])


def score_questions(
    vectors: WordVectors, questions: list[Question], trained_on: Corpus | None
) -> RecommendationReport:
    """Score the model, popularity, and the best of the rules that count on `trained_on`."""
    require_package("scipy", "hit rates")
    from scipy import sparse

    from tfw2v.vectors.counting import counting_rules

    def score(vocabulary: Vocabulary, rule: "csr_array") -> HitRate:
        found = _by_rule(vocabulary, rule, questions)
        return _score(found, _answers(vocabulary, questions), len(vocabulary))

    answers, items = _answers(vectors.vocabulary, questions), len(vectors)
    found = recommending.rank(vectors, (question.history for question in questions), TOP)[0]
    scores, name = {"model": _score(found, answers, items)}, None
    scores["popularity"] = score(vectors.vocabulary, sparse.csr_array((items, items), dtype="f"))
    if trained_on is not None:
        rules, events = counting_rules(trained_on)
        counted = {name: score(trained_on.vocabulary, rule) for name, rule in rules.items()}
        name = max(counted, key=counted.__getitem__)
        scores["counting"] = counted[name]
        name += f", on {events:,} of the events" if events < len(trained_on) else ""
    return RecommendationReport(scores, len(questions), int(np.sum(answers < 0)), name)


def evaluate_recommendations(
    vectors: WordVectors, held_out: Any, trained_on: Any = None, **options: Any
) -> RecommendationReport:
    """Score `vectors.recommend` on events that training has not seen.

    Args:
        vectors: What to score.
        held_out: Anything that `train` takes.
        trained_on: The same, for a counting rule to count on.
        **options: How both are read, as for `train`, and `last_only`.
    """
    require_type(vectors, WordVectors, "model.vectors")
    settings, *_ = parse(options, HeldOutOptions, *CORPUS_GROUPS)
    reading, vocabulary = pick(options, *CORPUS_GROUPS), vectors.vocabulary

    def read(source: Any) -> Corpus:
        every_item = {} if isinstance(source, Corpus) else {"min_count": 1}
        return open_corpus(source, vocabulary, reading | every_item)

    corpus = read(held_out)
    if not (order := corpus.vocabulary.item_order or vocabulary.item_order):
        raise InputError("say whether the items are --items ordered or --items unordered")
    sample = HeldOut(corpus.vocabulary.words)
    for some in corpus.sequences(late_share=1):
        sample.add(some)
    questions = questions_of(sample.cases, order == "ordered", settings.last_only)
    return score_questions(vectors, questions, None if trained_on is None else read(trained_on))
