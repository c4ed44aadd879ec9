"""What each character folds to. The result is decomposed; a later stage composes the text again."""

import unicodedata

from tfw2v.text.tokens.characters import IGNORABLE, JOINERS, ZERO_WIDTH_SPACE, holds

_PLAIN_FORMS = {"\0": " ", "\u2019": "'"}

# Unicode's tags for another width, typeface or joined shape of the same letters: Ａ, 𝐀, ㎏.
_SHAPES = (
    "<wide>", "<narrow>", "<small>", "<vertical>", "<noBreak>", "<square>", "<font>",
    "<isolated>", "<initial>", "<medial>", "<final>",
)  # fmt: skip
# Of the characters that it merely calls compatible: ligatures, the long s, spaces of other widths,
# Roman numerals, and the radicals that PDF files put in place of Han characters.
_OTHER_SHAPES = "ĲĳſǄ-ǌǱ-ǳ\ufb00-\ufb17\ufb4f\u2002-\u200a\u2160-\u217f\u2e80-\u2fdf"
_CHEROKEE = "\u13a0-\u13fd\uab70-\uabbf"  # it is written in capitals


def fold_shape_and_case(character: str) -> str:
    """Fold case, width and ligatures. ß, ς, ², ㅋ and ำ are spelling, so they stay."""
    if character == ZERO_WIDTH_SPACE:
        return " "
    if holds(IGNORABLE, character) and character not in JOINERS:
        return ""
    decomposed = unicodedata.normalize("NFD", character)
    if decomposed != character:
        return "".join(map(fold_shape_and_case, decomposed))
    tag, *parts = unicodedata.decomposition(character).split() or [""]
    if tag in _SHAPES or (parts and holds(_OTHER_SHAPES, character)):
        return "".join(fold_shape_and_case(chr(int(part, 16))) for part in parts)
    lower = character.casefold() if holds(_CHEROKEE, character) else character.lower()
    return _PLAIN_FORMS.get(lower, lower)


def fold_nfkc(character: str) -> str:
    """Fold as Unicode's NFKC_Casefold does, which also turns ß into ss and ² into 2."""
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(_PLAIN_FORMS.get(c, c) for c in folded.casefold() if not holds(IGNORABLE, c))
