"""Putting spaces into text where words end: in Han runs by jieba, and round dictionary words.

jieba reads a probe, not the text. In the probe, full-width letters are narrow and Latin letters
are capitals, as in jieba's dictionary, so "t恤" is found as "T恤" is. Only cuts beside a Han
character count; the tokenizer's own rules cut the rest.
"""

import functools
import re
from collections.abc import Iterable

import numpy as np

from tfw2v.text.tokens.folding import IGNORABLE, fold

HAN = "\u2e80-\u2fdf\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
HAS_HAN = re.compile(f"[{HAN}]")
WITH_HAN = f"(?s:.*[{HAN}].*)"  # the same, for TensorFlow, which matches whole strings

GLUE = "\ue000"
"""Stands for a space inside a dictionary word, which must stay one piece."""

_OTHER, _HAN, _ALPHANUMERIC, _INVISIBLE = range(4)
_LONGEST_LATIN_PART = 5  # of a mixed word in jieba's dictionary
_SPACE = ord(" ")


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def _text(codes: np.ndarray) -> str:
    return str(codes.data, "utf-32-le")


@functools.cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """Return, by code point, its form in the probe and its kind."""
    probe, kinds = np.arange(0x110000, dtype=np.uint32), np.zeros(0x110000, np.uint8)
    for code in *range(0x3400), *range(0xF900, 0x10000):
        folded = fold(character := chr(code))
        if len(folded) == 1:
            probe[code] = ord(folded.upper() if folded.isascii() else folded)
        if code < 0x530 or 0xFF00 < code < 0xFF5B:  # scripts that put spaces between words
            kinds[code] = _ALPHANUMERIC * character.isalnum()
    for kind, ranges in (_HAN, HAN), (_INVISIBLE, IGNORABLE.pattern[1:-1]):
        for first, last in re.findall("(.)(?:-(.))?", ranges):
            kinds[ord(first) : ord(last or first) + 1] = kind
    return probe, kinds


def _jieba_cuts(probe: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Return, for each place between two characters and both ends, whether to cut there."""
    import rjieba  # loads its dictionary

    han = kinds == _HAN
    near = han.copy()
    for _ in range(_LONGEST_LATIN_PART):
        near[1:] |= near[:-1].copy()
        near[:-1] |= near[1:].copy()
    wanted = near & (kinds != _OTHER)
    shown = np.flatnonzero(wanted | np.roll(wanted, 1))  # one space stands for all the rest
    tokens = rjieba.cut(_text(np.where(wanted[shown], probe[shown], np.uint32(_SPACE))))
    lengths = np.fromiter(map(len, tokens), np.intp, len(tokens))
    starts = shown[np.cumsum(lengths) - lengths]
    cuts = np.zeros(len(kinds) + 1, bool)
    cuts[starts] = True

    # A mixed word must not take a bite of a longer one, as "D版" would of "Android版".
    padded = np.pad(kinds, 1)
    before, after = padded[:-1], padded[1:]
    mixed = np.flatnonzero(~cuts & ((before == _HAN) != (after == _HAN)))
    token = np.searchsorted(starts, mixed) - 1
    inside_word = (before == _ALPHANUMERIC) & (after == _ALPHANUMERIC)
    cuts[mixed] = inside_word[
        np.where(before[mixed] == _HAN, starts[token] + lengths[token], starts[token])
    ]
    return cuts & ((before == _HAN) | (after == _HAN))


class Segmenter:
    """Cuts text, letting a user's dictionary win: its longest match is always one word."""

    def __init__(self, dictionary: Iterable[str]) -> None:
        self._matcher = None
        if patterns := [_text(_tables()[0].take(_codes(word))) for word in dictionary]:
            import ahocorasick_rs

            self._matcher = ahocorasick_rs.AhoCorasick(patterns)

    def __call__(self, text: str) -> str:
        """Return the text with spaces added."""
        if not text or (text.isascii() and not self._matcher):
            return text
        codes = _codes(text)
        kinds = _tables()[1].take(codes)
        has_han, visible = (kinds == _HAN).any(), kinds != _INVISIBLE
        if not (has_han or self._matcher):
            return text
        codes, kinds = codes[visible], kinds[visible]
        probe = _tables()[0].take(codes)
        matches = self._matches(probe, kinds)
        for start, end in matches:
            kinds[start:end] = _OTHER
            codes[start:end][probe[start:end] == _SPACE] = ord(GLUE)
        cuts = _jieba_cuts(probe, kinds) if has_han else np.zeros(len(codes) + 1, bool)
        cuts[np.array(matches, np.intp)] = True
        cuts = cuts[:-1]
        spaced = np.full(len(codes) + np.count_nonzero(cuts), _SPACE, np.uint32)
        spaced[np.cumsum(cuts + np.uint8(1), dtype=np.int32) - 1] = codes
        return _text(spaced)

    def _matches(self, probe: np.ndarray, kinds: np.ndarray) -> list[tuple[int, int]]:
        if self._matcher is None:
            return []
        letter = np.pad(kinds == _ALPHANUMERIC, 1)
        inside_word = (letter[:-1] & letter[1:]).tolist()
        found = self._matcher.find_matches_as_indexes(_text(probe), overlapping=True)
        matches, free = [], 0
        for _, start, end in sorted(found, key=lambda match: (match[1], -match[2])):
            if start >= free and not (inside_word[start] or inside_word[end]):
                matches.append((start, end))
                free = end
        return matches
