"""The kinds of stage that a tokenizer's rules are made of.

`cleaning.py` runs them in Python, and `export/graph/cleaning.py` in a graph. A pattern must mean
the same to Python's `re` and to RE2, so it has no lookaround and no backreference. It may not match
across a line break, since Python cleans many lines at once.
"""

import dataclasses
import enum
from collections.abc import Callable


@dataclasses.dataclass(frozen=True)
class Rewrite:
    """Replace each match of a pattern."""

    pattern: str
    replacement: str = " "


@dataclasses.dataclass(frozen=True)
class OnLinesWith:
    """Rewrites that cannot match in a line without `clue`. Python skips such lines, for speed."""

    clue: str
    rewrites: tuple[Rewrite, ...]


@dataclasses.dataclass(frozen=True)
class Fold:
    """Replace each character by what a function gives for it."""

    character: Callable[[str], str]


class Step(enum.Enum):
    """The stages that take no settings."""

    ENTITIES = "read HTML's entities"
    SIMPLIFY = "turn Traditional Chinese into Simplified, if the tokenizer says so"
    COMPOSE = "join letters and their accents, as Unicode's NFC does"


Stage = Rewrite | OnLinesWith | Fold | Step
