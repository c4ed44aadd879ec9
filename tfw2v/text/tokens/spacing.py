"""Deciding, once for a corpus, whether its Chinese, Japanese or Thai already has spaces.

Segmented text, as in "深度学习 和 区块链", has short runs of letters with spaces between them.
Raw text has runs as long as a clause, with punctuation between them.
"""

import dataclasses
import logging
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from tfw2v.errors import InputError
from tfw2v.option_names import for_the_reader
from tfw2v.text.tokens.characters import HAN, UNSPACED, ZERO_WIDTH_SPACE
from tfw2v.text.tokens.cleaning import clean, regex
from tfw2v.text.tokens.rules import Rules
from tfw2v.text.tokens.tokenizer import Tokenizer

# Lengths are in Han characters. A letter of the other scripts says less, and counts as this much.
_OTHER_LETTER = 0.4
_LONGEST_MEAN_WORD, _LONGEST_WORD = 4, 8
_LEAST_SPACED = 0.3  # the share of a segmented text's runs that a space parts from the next
_MOST_CLAUSES_IF_SEGMENTED, _LEAST_CLAUSES_IF_RAW = 0.1, 0.3  # shares of the length

_ENOUGH = 5000  # to decide on
_MOST_HELD = 1 << 23  # characters that may wait for the decision
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 20_000  # of each chunk


@dataclasses.dataclass
class _Evidence:
    """What samples of a text show of its runs of unspaced letters."""

    runs: int = 0
    spaced_runs: int = 0
    length: float = 0
    length_of_clauses: float = 0

    def add(self, chunk: str, rules: Rules) -> None:
        lines = [] if chunk.isascii() else [x for x in chunk.split("\n") if not x.isascii()]
        lines = lines[:: len(lines) // _SAMPLE_LINES + 1]
        spaced = regex(f"[{UNSPACED}][ \t\u3000{ZERO_WIDTH_SPACE}]+(?=[{UNSPACED}])")
        starts = (line[: _SAMPLE_CHARACTERS // len(lines)] for line in lines)
        for start in filter(regex(f"[{UNSPACED}]").search, starts):
            line = clean(start, rules.line_stages)
            runs = regex(f"[{UNSPACED}]+").findall(line)
            if 4 * sum(map(len, runs)) < len(line):  # a name in an English sentence shows nothing
                continue
            lengths = list(map(_length, runs))
            self.runs += len(runs)
            self.spaced_runs += len(spaced.findall(line))
            self.length += sum(lengths)
            self.length_of_clauses += sum(n for n in lengths if n > _LONGEST_WORD)

    @property
    def is_segmented(self) -> bool:
        return (
            self.spaced_runs >= _LEAST_SPACED * self.runs
            and self.length <= _LONGEST_MEAN_WORD * self.runs
            and self.length_of_clauses <= _MOST_CLAUSES_IF_SEGMENTED * self.length
        )

    @property
    def is_raw(self) -> bool:
        return self.length_of_clauses > _LEAST_CLAUSES_IF_RAW * self.length


def _length(run: str) -> float:
    others = len(re.sub(f"[{HAN}]+", "", run))
    return len(run) - others * (1 - _OTHER_LETTER)


class SpacingSurvey:
    """Settles a tokenizer's `segment` from the start of the text, as that is read.

    Args:
        tokenizer: With `segment` as it was given, or as an earlier text left it.
        overruled: Whether the user gave it.

    Attributes:
        tokenizer: As settled so far. `segment` stays "auto" if the text has no such script.
    """

    def __init__(self, tokenizer: Tokenizer, overruled: bool) -> None:
        self.tokenizer, self._overruled = tokenizer, overruled

    def __call__(self, chunks: Iterable[str]) -> Iterator[tuple[Tokenizer, str]]:
        """Yield each chunk with the tokenizer for it."""
        held: list[str] = []
        evidence = _Evidence()
        for chunk in chunks:
            held.append(chunk)
            if self._is_watching:
                evidence.add(chunk, self.tokenizer.rules)
            if evidence.length >= _ENOUGH:
                self._judge(evidence)
            elif evidence.runs and sum(map(len, held)) < _MOST_HELD:
                continue
            yield from ((self.tokenizer, text) for text in held)
            held, evidence = [], _Evidence()
        if evidence.runs:
            self._judge(evidence)
        yield from ((self.tokenizer, text) for text in held)

    @property
    def _is_watching(self) -> bool:
        tokenizer = self.tokenizer
        return tokenizer.folds and tokenizer.options.segment != "yes" and not self._overruled

    def _judge(self, evidence: _Evidence) -> None:
        if self.tokenizer.options.segment == "auto":
            segment: Literal["yes", "no"] = "no" if evidence.is_segmented else "yes"
            self.tokenizer = self.tokenizer.with_segment(segment)
            message = (
                "The text is already segmented, so its words are kept; --segment yes cuts it again"
                if evidence.is_segmented
                else "The text is not segmented, so it is cut into words; --segment no stops that"
            )
            logging.getLogger(__name__).info(for_the_reader(message))
        elif evidence.is_raw:  # each of its clauses would become a word
            raise InputError(
                "the earlier text has spaces between its words, and this part has none; segment "
                "all of it alike, or pass --segment yes to cut it, or --segment no to keep it"
            )
