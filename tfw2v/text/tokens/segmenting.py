"""Putting spaces where words end: Chinese by jieba, other unspaced scripts by ICU's dictionaries.

Both read a probe, not the text. In the probe, full-width letters are narrow and Latin letters
are capitals, as in jieba's dictionary, so "t恤" is found as "T恤" is. Only cuts beside an unspaced
script count; the tokenizer's own rules cut the rest.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from tfw2v.text.tokens import characters
from tfw2v.text.tokens.cleaning import clean, edit_lines
from tfw2v.text.tokens.rules import Rules

GLUE = "\ue000"
"""Stands for a space inside a dictionary word, which must stay one piece."""

_INVISIBLE, _OTHER, _ALPHANUMERIC, _HAN, _KANJI, _KANA, _SOUTHEAST_ASIAN = range(7)
"""The kinds of character. `_KANJI` is a Han character that is known to be Japanese."""

_LONGEST_LATIN_PART = 5  # of a mixed word in jieba's dictionary
_LEAST_JAPANESE = 0.2  # a Japanese line's share of kana, and of kanji that Chinese lacks
_STRAY_SHARE = 0.0005  # with fewer unspaced characters, it is faster to cut only their lines
_SHORT_PART = re.compile("(?s).{1,2000}[^ ]*")  # its words stay in the cache, which saves a third
_SPACE, _NEWLINE = ord(" "), ord("\n")


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def _text(codes: np.ndarray) -> str:
    return str(codes.data, "utf-32-le")


class _Tables(NamedTuple):
    """By code point, its form in the probe and its kind."""

    probe: np.ndarray
    kinds: np.ndarray


def _only_japanese() -> np.ndarray:
    """Return the Han characters, such as 図 and 済, that neither way of writing Chinese has."""
    han = _text(np.arange(0x4E00, 0xA000, dtype=np.uint32))
    japanese, simplified, traditional = (
        _codes(han.encode(charset, "ignore").decode(charset))
        for charset in ("shift_jis", "gb2312", "big5")
    )
    return japanese[~np.isin(japanese, np.concatenate([simplified, traditional]))]


@functools.cache
def _tables(rules: Rules) -> _Tables:
    probe, kinds = np.arange(0x110000, dtype=np.uint32), np.full(0x110000, _OTHER, np.uint8)
    codes = *range(_SPACE, 0x3400), *range(0xF900, 0x10000)
    spelt = clean("\n".join(map(chr, codes)), rules.spelling).split("\n")
    for code, folded in zip(codes, spelt, strict=True):
        if len(folded) == 1:
            probe[code] = ord(folded.upper() if folded.isascii() else folded)
        if (code <= characters.LAST_ALPHABETIC or 0xFF00 < code < 0xFF5B) and chr(code).isalnum():
            kinds[code] = _ALPHANUMERIC
    scripts = {_HAN: characters.HAN, _KANA: characters.KANA}
    scripts[_SOUTHEAST_ASIAN] = characters.SOUTHEAST_ASIAN
    for kind, script in scripts.items():
        for span in characters.spans(script if script in rules.unspaced else ""):
            kinds[span] = kind
    if characters.KANA in rules.unspaced:
        kinds[_only_japanese()] = _KANJI
    for span in characters.spans(characters.IGNORABLE):
        kinds[span] = _INVISIBLE
    for character in characters.ZERO_WIDTH_SPACE + characters.JOINERS:
        if clean(f"\u0628{character}", rules.spelling) != "\u0628":  # these rules have a use for it
            kinds[ord(character)] = _OTHER
    return _Tables(probe, kinds)


def _settle_kanji(probe: np.ndarray, kinds: np.ndarray) -> None:
    """Make every Han character of a Japanese line `_KANJI`, and those of other lines `_HAN`."""
    signs = np.flatnonzero((kinds == _KANJI) | (kinds == _KANA))
    bounds = np.concatenate([[0], np.flatnonzero(probe == _NEWLINE), [len(probe)]])
    counts = np.diff(np.searchsorted(signs, bounds))
    for line in np.flatnonzero(counts).tolist():
        own = kinds[bounds[line] : bounds[line + 1]]
        is_han = own == _HAN
        if counts[line] >= _LEAST_JAPANESE * (counts[line] + np.count_nonzero(is_han)):
            own[is_han] = _KANJI
        else:
            own[own == _KANJI] = _HAN


def _word_spans(
    probe: np.ndarray, wanted: np.ndarray, cut: Callable[[str], list[str]]
) -> tuple[np.ndarray, np.ndarray]:
    """Let a library cut the wanted characters; return where each word starts, and its length."""
    shown = np.flatnonzero(wanted | np.roll(wanted, 1))  # one space stands for all the rest
    text = _text(np.where(wanted[shown], probe[shown], np.uint32(_SPACE)))
    words = itertools.chain.from_iterable(map(cut, _SHORT_PART.findall(text)))
    lengths = np.fromiter(map(len, words), np.intp)
    return shown[np.cumsum(lengths) - lengths], lengths


def _jieba_cuts(probe: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Return, for each place between two characters and both ends, whether to cut there."""
    import rjieba  # loads its dictionary

    han = kinds == _HAN
    near = han.copy()
    for _ in range(_LONGEST_LATIN_PART):
        near[1:] |= near[:-1].copy()
        near[:-1] |= near[1:].copy()
    starts, lengths = _word_spans(probe, han | (near & (kinds == _ALPHANUMERIC)), rjieba.cut)
    cuts = np.zeros(len(kinds) + 1, bool)
    cuts[starts] = True

    # A mixed word must not take a bite of a longer one, as "D版" would of "Android版".
    padded = np.pad(kinds, 1, constant_values=_OTHER)
    before, after = padded[:-1], padded[1:]
    mixed = np.flatnonzero(~cuts & ((before == _HAN) != (after == _HAN)))
    token = np.searchsorted(starts, mixed) - 1
    inside_word = (before == _ALPHANUMERIC) & (after == _ALPHANUMERIC)
    cuts[mixed] = inside_word[
        np.where(before[mixed] == _HAN, starts[token] + lengths[token], starts[token])
    ]
    return cuts & ((before == _HAN) | (after == _HAN))


def _icu_starts(probe: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return the places where a word of the wanted characters starts or ends."""
    from icu4py.breakers import WordBreaker

    # ICU picks its dictionary by the script, whatever the locale.
    return _word_spans(probe, wanted, lambda text: list(WordBreaker(text, "ja")))[0]


class Segmenter:
    """Cuts text, letting a user's dictionary win: its longest match is always one word.

    Args:
        rules: The tokenizer's.
        dictionary: Words to keep whole, folded.
        by_library: Whether to cut unspaced scripts too, or only round the dictionary's words.
    """

    def __init__(self, rules: Rules, dictionary: Iterable[str], by_library: bool) -> None:
        self._rules, self._by_library, self._matcher = rules, by_library, None
        if patterns := [_text(_tables(rules).probe.take(_codes(word))) for word in dictionary]:
            import ahocorasick_rs

            self._matcher = ahocorasick_rs.AhoCorasick(patterns)

    def __call__(self, text: str) -> str:
        """Return the text with spaces added."""
        if not text or not (self._matcher or (self._by_library and not text.isascii())):
            return text
        codes = _codes(text)
        kinds = _tables(self._rules).kinds.take(codes)
        unspaced = kinds >= _HAN
        if self._matcher or np.count_nonzero(unspaced) > _STRAY_SHARE * len(text):
            return self._spaced(codes, kinds)

        def segment_line(line: str) -> str:
            return self._spaced(_codes(line), _tables(self._rules).kinds.take(_codes(line)))

        return edit_lines(text, functools.partial(unspaced.tobytes().find, 1), segment_line)

    def _spaced(self, codes: np.ndarray, kinds: np.ndarray) -> str:
        visible = kinds != _INVISIBLE
        codes, kinds = codes[visible], kinds[visible]
        probe = _tables(self._rules).probe.take(codes)
        _settle_kanji(probe, kinds)
        matches = self._matches(probe, kinds)
        for start, end in matches:
            kinds[start:end] = _OTHER
            codes[start:end][probe[start:end] == _SPACE] = ord(GLUE)
        cuts = np.zeros(len(codes) + 1, bool)
        cuts[np.array(matches, np.intp)] = True
        if self._by_library and (kinds == _HAN).any():
            cuts |= _jieba_cuts(probe, kinds)
        if self._by_library and (others := kinds > _HAN).any():
            cuts[_icu_starts(probe, others)] = True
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
