"""Stop-word lists and user dictionaries, as people keep them."""

import os
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from tfw2v.errors import InputError
from tfw2v.text.reading.decoding import read_text

# jieba's format: a word, then perhaps a frequency, then perhaps a part of speech.
_WITH_FREQUENCY = re.compile(r"(.+?)\s+([0-9]+)(?:\.[0-9]+)?(?:\s+[A-Za-z]\w*)?")
_WITH_TAG = re.compile(r"(.*[^\0-\x7f].*?)\s+(?:[a-z]+|[A-Za-z]{1,3}[0-9]?)")
# After an ASCII word, only jieba's own tags for nouns count, so that "new york" stays whole.
_ASCII_WITH_TAG = re.compile(r"(.+?)\s+(?:n[rstzwx]?|nrt|nrfg|vn|eng)")


def entries(source: Any, encoding: str) -> list[str]:
    """Return the lines of a file, or the words of a list, without blanks. There are no comments."""
    if source is None:
        return []
    words: Iterable[Any] = source
    if isinstance(source, str | os.PathLike):
        words = read_text(source, encoding, "--list-encoding").split("\n")
    return [entry for word in words if (entry := str(word).strip())]


def is_symbol(entry: str) -> bool:
    """Tell an entry such as "①" or "Ⅲ", whose folded form "1" or "iii" is another word."""
    return any(
        unicodedata.category(character) in ("No", "Nl", "So")
        and unicodedata.decomposition(character)
        for character in entry
    )


def dictionary_words(source: Any, encoding: str) -> list[str]:
    """Return the words of a list, or of a file in jieba's format."""
    lines = entries(source, encoding)
    return list(map(_word_of, lines)) if isinstance(source, str | os.PathLike) else lines


def _word_of(line: str) -> str:
    counted = _WITH_FREQUENCY.fullmatch(line)
    if counted and not int(counted[2]):
        raise InputError(
            f"the dictionary line {line!r} has frequency 0; to split a word, list its parts"
        )
    match = counted or _WITH_TAG.fullmatch(line) or _ASCII_WITH_TAG.fullmatch(line)
    return match[1].strip() if match else line
