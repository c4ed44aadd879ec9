"""Kinds of characters, each as the inside of a regular expression's brackets.

Letters, marks and numbers are spelt out as ranges. Python's engine and TensorFlow's then agree on
every character, whichever version of Unicode each was built with.
"""

import functools
import re
import unicodedata
from collections.abc import Iterator

HAN = "\u2e80-\u2fdf\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3005\u3006\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff\uff66-\uff9f"  # with 々
SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
UNSPACED = HAN + KANA + SOUTHEAST_ASIAN
"""The scripts that put no spaces between words."""

EMOJI = "\u2600-\u27bf\u2b50\u2b55\U0001f300-\U0001f3fa\U0001f400-\U0001faff"  # no skin tones
FLAG_HALVES = "\U0001f1e6-\U0001f1ff"

IGNORABLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
"""Unicode's Default_Ignorable_Code_Point, which `unicodedata` does not expose."""
INVISIBLE = rf"\x00-\x1f\x7f-\x9f{IGNORABLE}"
ZERO_WIDTH_SPACE, JOINERS = "\u200b", "\u200c\u200d"
WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))

LAST_ALPHABETIC = 0x52F
"""Latin, Greek and Cyrillic end here. No dictionary entry may match part of one of their words."""

_IDEOGRAPHS = 0x20000, 0x323B0  # reserved for Han, so they are letters even if newer than Python


def holds(characters: str, text: str) -> bool:
    """Tell whether a text holds any of a kind of characters."""
    return _finder(characters).search(text) is not None


@functools.cache
def _finder(characters: str) -> re.Pattern[str]:
    return re.compile(f"[{characters}]")


def spans(characters: str) -> Iterator[slice]:
    """Yield the code points of each range, for a kind that is written without backslashes."""
    for first, last in re.findall("(.)(?:-(.))?", characters):
        yield slice(ord(first), ord(last or first) + 1)


@functools.cache
def _major_categories() -> bytes:
    first, end = _IDEOGRAPHS
    named = "".join(map(unicodedata.category, map(chr, range(first))))
    return named[::2].encode() + b"L" * (end - first)


@functools.cache
def of_category(majors: str, *, within: str = "", without: str = "") -> str:
    """Return the characters of Unicode's major categories, such as "LN": letters and numbers."""
    known = _major_categories()
    categories = bytearray(len(known) if within else known)
    for span in spans(within):
        categories[span] = known[span]
    for span in spans(without):
        categories[span] = bytes(span.stop - span.start)
    runs = re.finditer(f"[{majors}]+".encode(), categories)
    return "".join(f"{chr(run.start())}-{chr(run.end() - 1)}" for run in runs)
