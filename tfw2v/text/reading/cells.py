"""What the cells of a column are: texts, lists of items, or single items."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from tfw2v.errors import InputError
from tfw2v.text.tokens.items import split_items

Cell = str | list[Any]

SINGLE_ITEMS = "if each row is one event, give the table, with --column ITEM and --group-by USER"

_SAMPLE, _FEWEST_TO_JUDGE = 1000, 50
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_LITERAL = rf"(?:{_QUOTED}|-?\d++(?:\.0?)?)"
_LIST_OF_LITERALS = re.compile(rf"\s*[\[{{]\s*(?:{_LITERAL}[\s,]*+)*+[\]}}]\s*")
_IN_BRACKETS = re.compile(r"\s*(?:\[(.*)\]|\{(.*)\}|\((.*,.*)\))\s*", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u(d[89ab]..)\\u(d[c-f]..)|u([0-9a-f]{4})|(.))", re.IGNORECASE)
_ID = re.compile(r"\s*[A-Za-z0-9_.:/-]+\s*")


def with_sample(cells: Iterable[Cell]) -> tuple[list[Cell], Iterator[Cell]]:
    """Return the first cells that are not blank, and then all."""
    rest = iter(cells)
    head = list(itertools.islice(rest, _SAMPLE))
    sample = [cell for cell in head if isinstance(cell, list) or cell.strip()]
    return sample, itertools.chain(head, rest)


def are_lists(sample: list[Cell], are_items: bool) -> bool:
    """Tell lists, or their spelling by Python, NumPy, JSON or a database, from texts.

    A text may be "[deleted]", so bare words count only where items are expected.
    """
    pattern = _IN_BRACKETS if are_items else _LIST_OF_LITERALS
    return 2 * sum(isinstance(c, list) or bool(pattern.fullmatch(c)) for c in sample) > len(sample)


def refuse_single_items(sample: list[Cell]) -> None:
    """Notice a column of ids, in which there is nothing to learn from."""
    ids = [cell for cell in sample if isinstance(cell, str) and _ID.fullmatch(cell)]
    if len(sample) >= _FEWEST_TO_JUDGE and len(ids) > 0.9 * len(sample):
        raise InputError(f"the cells hold one item each, such as {ids[0]!r:.40}; {SINGLE_ITEMS}")


def _unescaped(match: re.Match[str]) -> str:
    *codes, character = match.groups()
    return character or bytes.fromhex("".join(filter(None, codes))).decode("utf-16-be", "replace")


def _item(spelling: str) -> str:
    if re.fullmatch(_QUOTED, spelling):
        return _ESCAPE.sub(_unescaped, spelling[1:-1]).strip()
    return re.sub(r"^(-?\d+)\.0?$", r"\1", spelling.strip())


def items_in(cell: Cell, separator: str | None) -> list[Any]:
    """Return the items of a cell in a column of lists."""
    if isinstance(cell, list):
        return [_item(item) if str(item).endswith(".0") else item for item in map(_plain, cell)]
    if not (match := _IN_BRACKETS.fullmatch(cell)):
        return split_items(cell, separator or ",", quoted=len(separator or ",") == 1)
    inside = "".join(filter(None, match.groups()))
    has_commas = "," in re.sub(_QUOTED, "", inside)  # NumPy prints none
    if separator and separator in inside and not has_commas and not re.search(_QUOTED, inside):
        return split_items(inside, separator, quoted=False)
    bare = r"[^\s,][^,]*" if has_commas or not _LIST_OF_LITERALS.fullmatch(cell) else r"\S+"
    items = re.findall(f"{_QUOTED}|{bare}", inside)
    if "..." in items:
        raise InputError(
            f"the list {cell!r:.60} was cut short as it was printed; save it as a list"
        )
    return list(map(_item, items))


def _plain(item: Any) -> Any:
    """Spell a missing item as nothing, and a float as text."""
    return "" if item is None else str(item) if isinstance(item, float) else item


def as_text(cell: Cell) -> str:
    """Return a cell in a column of texts."""
    return cell if isinstance(cell, str) else " ".join(map(str, items_in(cell, None)))
