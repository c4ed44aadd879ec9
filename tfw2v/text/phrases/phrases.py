"""Collocations such as "new_york": learning them, listing them and applying them."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

import numpy as np

from tfw2v.errors import InputError
from tfw2v.files import naming_tmpdir
from tfw2v.gensim_names import hint
from tfw2v.options import PhraseOptions, parse
from tfw2v.text.phrases.collocations import (
    BARRIER,
    CONNECTOR,
    WORD,
    Keys,
    count_candidates,
    join_candidates,
)
from tfw2v.text.tokens.numbering import SENTENCE_END, Numbering, number_sentences
from tfw2v.text.tokens.spool import Spool
from tfw2v.text.tokens.tokenizer import EXACT, Tokenizer

Found = dict[tuple[str, ...], float]


def _roles(
    tokens: Numbering, connectors: Iterable[str], barriers: Iterable[str] = ()
) -> np.ndarray:
    special = tokens(sorted(barriers)), tokens(sorted(connectors))
    roles = np.full(len(tokens), WORD, np.uint8)
    roles[SENTENCE_END] = roles[special[0]] = BARRIER
    roles[special[1]] = CONNECTOR
    return roles


def _learn_pass(
    spool: Spool, tokens: Numbering, roles: np.ndarray, options: PhraseOptions
) -> Found:
    keys, total, least = Keys(roles), int(spool.counts.sum()), options.phrase_min_count
    found, together, distinct = count_candidates(spool, keys, total, least)
    first, last = (spool.counts[end].astype(np.float64) for end in keys.ends(found))
    if options.phrase_scoring == "npmi":
        scores = np.log(together / first / last * total) / -np.log(together / total)
    else:  # scaled as gensim does, by the number of distinct words and pairs
        distinct += int(np.count_nonzero(spool.counts[roles[: len(spool.counts)] != CONNECTOR]))
        scores = (together - least) / (first * last) * distinct
    best = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > options.threshold)]
    spellings = tokens.keys_from(SENTENCE_END)
    phrases = (
        tuple(spellings[number] for number in numbers) for numbers in keys.unpack(found[best])
    )
    return dict(zip(phrases, scores[best].tolist(), strict=True))


def _apply_pass(
    chunks: Iterable[np.ndarray], tokens: Numbering, found: Found
) -> Iterator[np.ndarray]:
    """Join one pass's phrases. `tokens` must already hold every token of the chunks."""
    parts = tokens([part for phrase in found for part in (*phrase, None)])
    keys = Keys(_roles(tokens, {part for phrase in found for part in phrase[1:-1]}))
    joined = tokens(["_".join(phrase) for phrase in found])
    return join_candidates(chunks, keys, keys.find(parts).keys, joined)


@dataclasses.dataclass(frozen=True)
class Phrases:
    """Learned collocations. Each pass joins tokens of the one before, so phrases can grow.

    Example:
        phrases = Phrases.learn(sentences)
        phrases.scores["new_york"]
        phrases.apply([["i", "love", "new", "york"]])
    """

    passes: tuple[Found, ...]

    def __init__(self, passes: tuple[Found, ...] = (), *others: object, **keywords: object) -> None:
        is_learned = isinstance(passes, tuple) and all(isinstance(one, dict) for one in passes)
        if others or keywords or not is_learned:
            raise InputError(hint("Phrases"))
        object.__setattr__(self, "passes", passes)

    def __getitem__(self, _: object) -> NoReturn:
        raise InputError(hint("Phrases", "__getitem__()"))

    @classmethod
    @naming_tmpdir()
    def learn(cls, sentences: Iterable[Iterable[Any]], **options: Any) -> "Phrases":
        """Learn from lists of tokens, with the options of `PhraseOptions`."""
        (settings,), tokens = parse(options, PhraseOptions), Numbering()
        spool = Spool(number_sentences(sentences, tokens), tokens)
        return cls.learn_numbers(spool, tokens, settings, EXACT)[0]

    @classmethod
    def learn_numbers(
        cls, spool: Spool, tokens: Numbering, options: PhraseOptions, tokenizer: Tokenizer
    ) -> tuple["Phrases", Spool]:
        """Learn from token numbers, and return them joined too. No phrase ends in a stop word."""
        connectors = [tokenizer.normalize(word) for word in options.connector_words]
        passes = []
        for _ in range(options.phrase_passes):
            roles = _roles(tokens, connectors, tokenizer.stopwords)
            passes.append(_learn_pass(spool, tokens, roles, options))
            spool = Spool(_apply_pass(spool, tokens, passes[-1]), tokens)
        return cls(tuple(passes)), spool

    @property
    def scores(self) -> dict[str, float]:
        """Each phrase and its score, highest first."""
        scored = [
            ("_".join(parts), score) for found in self.passes for parts, score in found.items()
        ]
        return dict(sorted(dict(reversed(scored)).items(), key=lambda item: (-item[1], item[0])))

    def apply_numbers(
        self, chunks: Iterable[np.ndarray], tokens: Numbering
    ) -> Iterable[np.ndarray]:
        """Join phrases in token numbers, all of which `tokens` already holds."""
        for found in self.passes:
            chunks = _apply_pass(chunks, tokens, found)
        return chunks

    def apply(self, sentences: Iterable[Iterable[Any]]) -> list[list[str]]:
        """Return lists of tokens with their phrases joined."""
        tokens = Numbering()
        numbers = np.concatenate(
            list(self.apply_numbers(list(number_sentences(sentences, tokens)), tokens))
        )
        return tokens.spell_sentences(numbers)

    def to_json(self) -> list[Any]:
        """Return the passes as plain data."""
        return [list(found.items()) for found in self.passes]

    @classmethod
    def from_json(cls, passes: list[Any]) -> "Phrases":
        """Invert `to_json`."""
        return cls(tuple({tuple(parts): score for parts, score in found} for found in passes))

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<Phrases: {len(self):,} in {len(self.passes)} passes>"
