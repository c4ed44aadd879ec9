"""Stop-word lists and user dictionaries, as people keep them."""

import os
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from tfw2v.errors import InputError
from tfw2v.text.decoding import read_text

# jieba's format: a word, then perhaps a frequency, then perhaps a part of speech.
_DICTIONARY_LINE = re.compile(r"(.+?)(?:\s+([0-9]+)(?:\.[0-9]+)?)?(?:\s+([a-z]+))?")
_PARTS_OF_SPEECH = re.compile(r"[a-z]{1,2}|[nuv][a-z]{2}|nrfg|eng")


def entries(source: Any, encoding: str) -> list[str]:
    """Return the lines of a file, or the words of a list, without blanks. There are no comments."""
    if source is None:
        return []
    words: Iterable[Any] = source
    if isinstance(source, str | os.PathLike):
        words = read_text(source, encoding).split("\n")
    return [entry for word in words if (entry := str(word).strip())]


def is_symbol(entry: str) -> bool:
    """Tell an entry such as "①" or "Ⅲ", whose folded form "1" or "iii" is another word."""
    return any(
        unicodedata.category(character) in ("No", "Nl", "So")
        and unicodedata.decomposition(character)
        for character in entry
    )


def dictionary_words(lines: list[str]) -> list[str]:
    """Return the words of a dictionary in jieba's format."""
    words = []
    for line in lines:
        word, frequency, tag = _DICTIONARY_LINE.fullmatch(line).groups()  # type: ignore[union-attr]
        if frequency and not int(frequency):
            raise InputError(
                f"the dictionary line {line!r} has frequency 0; to split a word, list its parts"
            )
        is_tagged = frequency or not tag or not word.isascii() or _PARTS_OF_SPEECH.fullmatch(tag)
        words.append(word if is_tagged else line)
    return words
