"""Reading evaluation files: analogy questions, and word or sentence pairs with human scores."""

import csv
import dataclasses
import math
import re
import unicodedata

from tfw2v.errors import InputError
from tfw2v.files import PathLike
from tfw2v.text.reading.decoding import read_text


@dataclasses.dataclass(frozen=True)
class Questions:
    """A file's contents. It holds either analogies or pairs."""

    analogies: dict[str, list[list[str]]]  # by section
    pairs: list[tuple[str, str, float]]


def _cells(line: str) -> list[str]:
    ways = []
    for delimiter in "\t;,":
        if line.count(delimiter) >= 2:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if delimiter == "\t" and len(cells) <= line.count("\t"):  # a quote mark was just text
                cells = line.split("\t")
            ways.append([cell.strip() for cell in cells if cell.strip()])
    # A sentence may hold the other marks.
    scored = [cells for cells in ways if len(cells) > 2 and _number(cells[2]) is not None]
    return (scored or ways or [line.split()])[0]


def _number(cell: str) -> float | None:
    try:
        number = float(unicodedata.normalize("NFKC", cell).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _is_scored(cells: list[str]) -> bool:
    """Tell a row with a score from an analogy, whose words may all be items' numbers."""
    is_analogy_of_ids = len(cells) == 4 and all(map(str.isdigit, cells))
    return not is_analogy_of_ids and any(_number(cell) is not None for cell in cells[2:])


def _is_heading(cells: list[str]) -> bool:
    """Tell a title or a header row from a first pair whose score is missing or spoilt."""
    return len(cells) != 2 and not re.search(r"(?i)\d|^(?:#|(?:nan|n/?a|-?inf\w*)$)", cells[-1])


def read_questions(path: PathLike, encoding: str = "utf-8") -> Questions:
    """Read lines of four words under ": section" lines, or lines of two words and a score."""
    lines = enumerate(map(str.strip, read_text(path, encoding).split("\n")), 1)
    rows = [(n, line, cells) for n, line in lines if (cells := _cells(line)) and line[0] != "#"]
    has_sections = any(line[0] == ":" for _, line, _ in rows)
    holds_pairs = not has_sections and 2 * sum(_is_scored(row[2]) for row in rows) >= len(rows)
    found, section, header_width = Questions({}, []), "", 0
    for place, (number, line, cells) in enumerate(rows):
        score = _number(cells[2]) if holds_pairs and len(cells) > 2 else None
        # Further columns are fine. But with no header, "8,58" may be one score in two cells.
        if score is not None and (len(cells) in (3, header_width) or not cells[2].isdigit()):
            found.pairs.append((cells[0], cells[1], score))
        elif line[0] == ":":
            section = line.strip(": \t")
        elif len(cells) == 4 and not holds_pairs:
            found.analogies.setdefault(section, []).append(cells)
        elif place == 0 and _is_heading(cells):
            header_width = len(cells)
        else:
            a_pair = "two words or sentences, and then a number as their score"
            wanted = a_pair if holds_pairs else f"four words, or {a_pair}"
            raise InputError(f"{path}, line {number:,}: expected {wanted}; got {line!r:.200}")
    if not (found.pairs or found.analogies):
        raise InputError(f"{path} holds no analogies and no scored word pairs")
    return found
