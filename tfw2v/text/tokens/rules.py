"""The rules of the `words` tokenizer, as data. Python and the exported graph both run these.

    <b>Don&#8217;t</b> BUY Ｔ恤！    a line
       Don’t     BUY Ｔ恤！          after `line_stages`
       don't     buy t恤!            after `word_stages`
    don't | buy | t恤                the matches of `token`, once unspaced scripts are segmented

A model keeps the version of the rules that made it, so a change to them is a new version.
"""

import dataclasses
import functools

from tfw2v.text.tokens.characters import (
    EMOJI,
    FLAG_HALVES,
    HAN,
    JOINERS,
    KANA,
    LAST_ALPHABETIC,
    SOUTHEAST_ASIAN,
    UNSPACED,
    ZERO_WIDTH_SPACE,
    of_category,
)
from tfw2v.text.tokens.folding import fold_nfkc, fold_shape_and_case
from tfw2v.text.tokens.markup import TAGS
from tfw2v.text.tokens.stages import Fold, OnLinesWith, Rewrite, Stage, Step

OPEN, CLOSE = "\ue001", "\ue002"
"""These go round a word that was found in a list, and is then one token as it stands."""

# List numbers such as ①, ™, and the comma of "1，000" would join the word beside them.
_DROP_BEFORE_FOLDING = Rewrite(
    "[\u2460-\u249b\u24ea-\u24ff\u2776-\u2793\u3220-\u3229\u3251-\u325f\u3280-\u3289™℠，"
    f"{OPEN}{CLOSE}]"
)
# Web addresses, HTML's line break, and terminal colours.
_DROP_AFTER_FOLDING = Rewrite(
    r"(?:\b(?:https?|ftp)://|\bwww\.)[!#-+\--;=?-~]+|<br\b|\x1b\[[0-9;]*m"
)

_ACCENTS = "\u0300-\u036f"
_GREEK = f"\u0386\u0388-\u03ff\u1f00-\u1fbc\u1fc2-\u1ffc{_ACCENTS}"
_JOINING_SCRIPTS = "\u0600-\u0dff"  # from Arabic to Sinhala


@dataclasses.dataclass(frozen=True)
class Rules:
    """One version of the rules.

    Attributes:
        line_stages: What needs a whole line, as a tag does.
        word_stages: What needs only the text between two spaces. They include `spelling`.
        spelling: Folds a word without cutting it, as for a stop word.
        unspaced: The scripts that are segmented.
        joiner: What may stand inside a word, between two of its letters.
    """

    line_stages: tuple[Stage, ...]
    word_stages: tuple[Stage, ...]
    spelling: tuple[Stage, ...]
    unspaced: str
    joiner: str

    def _token(self, letters: str) -> str:
        number, mark = f"[{of_category('N')}]", f"[{of_category('M')}]"
        unit = rf"(?:{number}(?:\.{number}+|,{number}{{3}})+|[{letters}]{mark}*)"
        return "|".join(
            [
                r"[a-z](?:\+\+|#)\B",  # c++, c#
                r"[a-z]{1,2}&[a-z]\b",  # at&t, r&d
                f"{unit}+(?:(?:{self.joiner}){unit}+)*",  # don't, new_york, 3.14, 1,000
                f"[{FLAG_HALVES}]{{2}}",
                f"[{EMOJI}]",
            ]
        )

    @functools.cached_property
    def token(self) -> str:
        """The pattern of a token, in text that is clean and segmented."""
        return self._token(of_category("LN"))

    # Where no segmenter can run, as in a graph, the longest known word at each place is marked
    # with OPEN and CLOSE. These two patterns serve that way of cutting.

    @functools.cached_property
    def unit(self) -> str:
        """The pattern of what a known word may not end inside: a Latin word, a Thai syllable."""
        alphabetic = of_category("LN", within=f"0-{chr(LAST_ALPHABETIC)}")
        marks = of_category("M", within=SOUTHEAST_ASIAN)
        return f"[{alphabetic}]+|[{self.unspaced}][{marks}]*|."

    @functools.cached_property
    def marked_token(self) -> str:
        """The pattern of a token among marked words. An unknown Han character stands alone."""
        others = "" if self.unspaced == HAN else KANA + SOUTHEAST_ASIAN
        patterns = [
            f"{OPEN}[^{CLOSE}]*{CLOSE}",
            f"[{of_category('LN', within=HAN)}]",
            self._token(of_category("LN", without=self.unspaced)),
        ]
        if others:
            patterns.append(
                f"[{of_category('LN', within=others)}][{of_category('LNM', within=others)}]*"
            )
        return "|".join(patterns)


_NFKC = Fold(fold_nfkc), Step.COMPOSE
_ORDINARY_SPELLING = (
    OnLinesWith("ı", (Rewrite(f"I([A-HJ-Za-zçğöşü{_ACCENTS}]{{0,20}}ı)", r"ı\1"),)),  # Işık is ışık
    OnLinesWith("Σ", (Rewrite(f"([{_GREEK}])Σ([^{_GREEK}]|$)", r"\1ς\2"),)),  # ΟΔΟΣ is οδος
    Fold(fold_shape_and_case),
    Rewrite("i\u0307", "i"),  # İyi is iyi
    # Persian and Sinhala spell with these. Elsewhere they only steer a font.
    Rewrite(f"(^|[^{_JOINING_SCRIPTS}{JOINERS}])[{JOINERS}]+", r"\1"),
    Step.COMPOSE,
)

RULES = {
    1: Rules(
        line_stages=(Step.ENTITIES, Step.SIMPLIFY),
        word_stages=(
            Rewrite("([0-9])([¹²³⁰-⁹¼-¾⅐-⅞])", r"\1 \2"),  # 10² is not 102
            _DROP_BEFORE_FOLDING,
            *_NFKC,
            _DROP_AFTER_FOLDING,
        ),
        spelling=_NFKC,
        unspaced=HAN,
        joiner="'|_+",
    ),
    2: Rules(
        line_stages=(
            Step.ENTITIES,
            TAGS,
            # Editors strew these through Chinese. In other scripts they part words.
            OnLinesWith(ZERO_WIDTH_SPACE, (Rewrite(f"([{HAN}]){ZERO_WIDTH_SPACE}+", r"\1"),)),
            Step.SIMPLIFY,
        ),
        word_stages=(_DROP_BEFORE_FOLDING, *_ORDINARY_SPELLING, _DROP_AFTER_FOLDING),
        spelling=_ORDINARY_SPELLING,
        unspaced=UNSPACED,
        joiner=f"'|_+|[{JOINERS}]+\u09cd?",  # Bengali puts its virama after the joiner
    ),
}
NEWEST_RULES = max(RULES)

OUTER_PUNCTUATION = "\"'()[]{},.:;!?«»‘’“”…、。！（），：；？"
"""What is trimmed from a word that a vector file does not hold as it was typed."""
