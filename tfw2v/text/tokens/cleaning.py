"""Runs the rules' stages in Python."""

import functools
import re
import string
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from tfw2v.errors import InputError
from tfw2v.text.tokens.markup import ENTITY, character_of
from tfw2v.text.tokens.stages import Fold, Rewrite, Stage, Step


@functools.cache
def regex(pattern: str) -> re.Pattern[str]:
    r"""Compile one of the rules' patterns. As in RE2, `\b` knows only ASCII letters."""
    return re.compile(pattern, re.ASCII)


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


def _rewrite(rule: Rewrite, text: str) -> str:
    if rule.clue not in text:
        return text
    replace = functools.partial(regex(rule.pattern).sub, rule.replacement)
    if not rule.clue:
        return replace(text)
    return "\n".join(replace(line) if rule.clue in line else line for line in text.split("\n"))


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
                text = _rewrite(stage, text)
            case Fold():
                text = text.translate(_table_of(stage.character))
            case Step.COMPOSE:
                text = unicodedata.normalize("NFC", text)
            case Step.ENTITIES:
                text = regex(ENTITY).sub(lambda match: _read_entity(match, line_break), text)
            case Step.SIMPLIFY if simplified and not text.isascii():
                text = converter("t2s").convert(text)
    return text
