"""Runs the rules' stages in Python."""

import functools
import re
import string
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from tfw2v.errors import InputError
from tfw2v.text.tokens.markup import ENTITY, character_of
from tfw2v.text.tokens.stages import Fold, OnLinesWith, Rewrite, Stage, Step

_BEYOND_BASIC_PLANE = "[\U00010000-\U0010ffff]"


@functools.cache
def regex(pattern: str) -> re.Pattern[str]:
    r"""Compile one of the rules' patterns. As in RE2, `\b` knows only ASCII letters."""
    return re.compile(pattern, re.ASCII)


@functools.cache
def _for_basic_plane(pattern: str) -> re.Pattern[str]:
    return regex(re.sub(f"(?:{_BEYOND_BASIC_PLANE}-.)+", "\U00010000", pattern))


def find_all(pattern: str, text: str) -> list[str]:
    """Return the matches of a pattern that has long lists of characters.

    Python looks U+0000 to U+FFFF up in a table, but then tries every higher range in turn. Few
    texts need those ranges, and the rest are cut several times faster without them.
    """
    needs_all = not text.isascii() and regex(_BEYOND_BASIC_PLANE).search(text)
    return (regex if needs_all else _for_basic_plane)(pattern).findall(text)


@functools.cache
def converter(direction: str) -> Any:
    """Return OpenCC's converter "t2s", from Traditional to Simplified, or "s2t"."""
    try:
        import opencc
    except ImportError:
        raise InputError("--simplified needs OpenCC: pip install opencc") from None
    return opencc.OpenCC(direction)


class _FoldingTable(dict[int, str]):
    """A table for `str.translate` that works out only the characters that it meets."""

    def __init__(self, fold: Callable[[str], str]) -> None:
        self._fold = fold

    def __missing__(self, code: int) -> str:
        self[code] = self._fold(chr(code))
        return self[code]


_table_of = functools.cache(_FoldingTable)


def edit_lines(text: str, find: Callable[[int], int], edit: Callable[[str], str]) -> str:
    """Edit some of a text's lines. From a place on, `find` gives one in the next line, or -1."""
    parts: list[str] = []
    done = 0
    while (found := find(done)) >= 0:
        start, end = text.rfind("\n", 0, found) + 1, text.find("\n", found)
        end = len(text) if end < 0 else end
        parts += text[done:start], edit(text[start:end])
        done = end
    return "".join([*parts, text[done:]])


def _read_entity(match: re.Match[str], line_break: str) -> str:
    (name, semicolon), start = match.groups(), match.start()
    character = character_of(name)
    after_letter = start > 0 and match.string[start - 1] in string.ascii_letters
    if character is None or (after_letter and not semicolon):
        return match[0].replace("amp;", "")
    return line_break if character == "\n" else character


def clean(
    text: str, stages: Iterable[Stage], *, simplified: bool = False, line_break: str = " "
) -> str:
    """Run stages on a text.

    Args:
        text: One line or many.
        stages: In order.
        simplified: Whether `Step.SIMPLIFY` does anything.
        line_break: What the entity for a line break becomes.
    """
    for stage in stages:
        match stage:
            case Rewrite():
                text = regex(stage.pattern).sub(stage.replacement, text)
            case OnLinesWith():
                find = functools.partial(text.find, stage.clue)
                text = edit_lines(text, find, functools.partial(clean, stages=stage.rewrites))
            case Fold():
                text = text.translate(_table_of(stage.character))
            case Step.COMPOSE:
                text = unicodedata.normalize("NFC", text)
            case Step.ENTITIES:
                text = regex(ENTITY).sub(lambda match: _read_entity(match, line_break), text)
            case Step.SIMPLIFY if simplified and not text.isascii():
                text = converter("t2s").convert(text)
    return text
