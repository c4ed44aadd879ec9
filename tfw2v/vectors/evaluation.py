"""Scoring vectors on analogies and word pairs, by gensim's rules, and on sentence pairs."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfw2v.errors import require_type
from tfw2v.files import PathLike
from tfw2v.options import EvaluationOptions, parse
from tfw2v.vectors.formats.question_files import read_questions
from tfw2v.vectors.search import unit
from tfw2v.vectors.word_vectors import WordVectors

_CANDIDATES = 8  # the answer is the nearest word that is no spelling of the three given


@dataclasses.dataclass(frozen=True)
class Score:
    """The result on one file, or on one section of it.

    Attributes:
        measure: "accuracy" for analogies, or "spearman" for word pairs.
        value: Over the covered questions; None if there are too few to say.
        covered: Questions whose words are all known; in a pair, subwords will do.
        total: All questions.
        sections: Each section's score, for analogies; for sentences, that of "weighted" means.
    """

    measure: str
    value: float | None
    covered: int
    total: int
    sections: dict[str, "Score"] = dataclasses.field(default_factory=dict)

    @property
    def kinds(self) -> dict[str, "Score"]:
        """The semantic and the syntactic analogies, where "gram" marks the latter's sections."""
        kinds = {}
        for kind, is_syntactic in ("semantic", False), ("syntactic", True):
            parts = [
                s for name, s in self.sections.items() if name.startswith("gram") == is_syntactic
            ]
            if not parts:
                return {}
            covered = sum(part.covered for part in parts)
            right = sum((part.value or 0) * part.covered for part in parts)
            total = sum(part.total for part in parts)
            kinds[kind] = Score("accuracy", right / covered if covered else None, covered, total)
        return kinds

    @property
    def coverage(self) -> float:
        """The share of questions that were covered."""
        return self.covered / self.total


class _Judge:
    def __init__(self, vectors: WordVectors, options: EvaluationOptions) -> None:
        self._vectors, self._limit = vectors, options.restrict_vocab
        self._key = str.upper if options.case_insensitive else str
        keys = list(map(self._key, vectors.vocabulary.words[: self._limit]))
        # Of several spellings, the most frequent stands for all.
        self._row_of = dict(zip(keys[::-1], range(len(keys))[::-1], strict=True))
        self._keys = keys

    def _rows(self, questions: Sequence[Sequence[str]], width: int) -> np.ndarray:
        """Return [questions, width] rows, with -1 for an unknown word."""
        normalize = self._vectors.vocabulary.tokenizer.normalize

        @functools.cache
        def row(word: str) -> int:
            found = self._row_of.get(self._key(word))
            return self._row_of.get(self._key(normalize(word)), -1) if found is None else found

        return np.array([[row(word) for word in words[:width]] for words in questions], np.intp)

    def analogies(self, sections: dict[str, list[list[str]]]) -> Score:
        rows = self._rows(
            [question for questions in sections.values() for question in questions], 4
        )
        covered = rows.min(axis=1) >= 0
        right = np.zeros(len(rows), bool)
        right[covered] = self._answers(rows[covered, :3]) == rows[covered, 3]

        def score(part: slice) -> Score:
            asked = int(covered[part].sum())
            accuracy = int(right[part].sum()) / asked if asked else None
            return Score("accuracy", accuracy, asked, len(rows[part]))

        ends = np.cumsum([0, *map(len, sections.values())])
        parts = dict(zip(sections, map(score, map(slice, ends, ends[1:])), strict=True))
        return dataclasses.replace(score(slice(None)), sections=parts)

    def _answers(self, given: np.ndarray) -> np.ndarray:
        distinct, places = np.unique(given, return_inverse=True)
        units, (a, b, c) = unit(self._vectors.vectors[distinct]), places.reshape(-1, 3).T
        near, _ = self._vectors.nearest(units[b] + units[c] - units[a], _CANDIDATES, self._limit)
        near = np.array([self._row_of[key] for key in self._keys])[near]
        fresh = (near[:, :, None] != given[:, None, :]).all(axis=2)
        return np.where(fresh.any(axis=1), near[np.arange(len(near)), fresh.argmax(axis=1)], -1)

    def pairs(self, pairs: list[Any]) -> Score:
        rows = self._rows(pairs, 2)
        vectors, meant = self._vectors.vectors[rows], rows >= 0
        if self._vectors.subwords:
            spell = self._vectors.vocabulary.spelling
            unseen = [spell(pairs[pair][side]) for pair, side in np.argwhere(~meant)]
            vectors[~meant], meant[~meant] = self._vectors.embed(unseen)
        covered = meant.all(axis=1)
        cosines = unit(vectors[covered]).prod(axis=1).sum(axis=1)
        human = np.array([score for _, _, score in pairs])[covered]
        return Score("spearman", spearman(human, cosines), len(human), len(pairs))


def _are_sentences(vectors: WordVectors, pairs: list[tuple[str, str, float]]) -> bool:
    """Tell sentences from words, of which a segmenter may make two or three tokens."""
    if not vectors.vocabulary.tokenizer.splits_at_spaces:
        return False
    firsts = [pair[0] for pair in pairs[:20] if len(pair[0]) > 4 and pair[0] not in vectors]
    unknown = [first for first in firsts if " " in first or not first.isascii()]
    sizes = map(len, vectors.tokenize(unknown)) if unknown else []
    return 2 * sum(size > 2 for size in sizes) > len(pairs[:20])


def _sentence_pairs(vectors: WordVectors, pairs: list[tuple[str, str, float]]) -> Score:
    firsts, seconds, human = zip(*pairs, strict=True)

    def score(weighted: bool) -> Score:
        a, b = (vectors.sentence_vectors(texts, weighted=weighted) for texts in (firsts, seconds))
        covered = a.any(axis=1) & b.any(axis=1)
        value = spearman(np.array(human)[covered], (unit(a) * unit(b)).sum(axis=1)[covered])
        return Score("spearman", value, int(covered.sum()), len(pairs))

    return dataclasses.replace(score(False), sections={"weighted": score(True)})


def _ranks(values: np.ndarray) -> np.ndarray:
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - (ties - 1) / 2)[places]


def spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    """Return the correlation of two arrays' ranks, or None if either is constant."""
    if min(len(np.unique(first)), len(np.unique(second))) < 2:
        return None
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def evaluate(vectors: WordVectors, path: PathLike, **options: Any) -> Score:
    """Score vectors on a file of analogies, of word pairs, or of sentence pairs.

    Args:
        vectors: What to score.
        path: The questions; docs/vectors.md gives the formats.
        **options: `restrict_vocab`, `case_insensitive` and `encoding`.
    """
    require_type(vectors, WordVectors, "model.vectors")
    (settings,) = parse(options, EvaluationOptions)
    questions, judge = read_questions(path, settings.encoding), _Judge(vectors, settings)
    if questions.analogies:
        return judge.analogies(questions.analogies)
    if _are_sentences(vectors, questions.pairs):
        return _sentence_pairs(vectors, questions.pairs)
    return judge.pairs(questions.pairs)
