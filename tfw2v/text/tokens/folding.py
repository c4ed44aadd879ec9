"""Case folding for queries, without TensorFlow."""

import re
import unicodedata

# Unicode's Default_Ignorable_Code_Point, which `unicodedata` does not expose.
IGNORABLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)

CURLY_APOSTROPHE = "\u2019"


def _fold_character(character: str) -> str:
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())


def fold(text: str) -> str:
    """Fold as the `words` tokenizer does: Unicode's NFKC_Casefold, and straight apostrophes."""
    if text.isascii():
        return text.lower()
    folded = "".join(map(_fold_character, text)).casefold()
    return unicodedata.normalize("NFC", IGNORABLE.sub("", folded)).replace(CURLY_APOSTROPHE, "'")
