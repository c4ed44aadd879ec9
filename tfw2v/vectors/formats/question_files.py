"""Reading evaluation files: analogy questions, and word pairs with human scores."""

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
    for delimiter in "\t;,":
        if line.count(delimiter) >= 2:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            return [cell.strip() for cell in cells if cell.strip()]
    return line.split()


def _score(cells: list[str]) -> float | None:
    try:
        score = (
            float(unicodedata.normalize("NFKC", cells[2]).replace(",", "."))
            if len(cells) == 3
            else math.nan
        )
    except ValueError:
        return None
    return score if math.isfinite(score) else None


def read_questions(path: PathLike, encoding: str = "utf-8") -> Questions:
    """Read lines of four words under ": section" lines, or lines of two words and a score."""
    found, section, titles = Questions({}, []), "", 0
    for number, line in enumerate(map(str.strip, read_text(path, encoding).split("\n")), 1):
        cells = _cells(line)
        if line.startswith(":"):
            section = line.strip(": \t")
        elif not cells or line.startswith("#"):
            continue
        elif (score := _score(cells)) is not None and not found.analogies:
            found.pairs.append((cells[0], cells[1], score))
        elif len(cells) == 4 and not found.pairs and (section or not _is_scored(cells)):
            found.analogies.setdefault(section, []).append(cells)
        elif not (found.pairs or found.analogies or section or titles) and _is_heading(cells):
            titles += 1  # a header row
        else:
            raise InputError(
                f"{path}, line {number:,}: expected four words, or two words and a score; "
                f"got {line!r:.60}"
            )
    if not (found.pairs or found.analogies):
        raise InputError(f"{path} holds no analogies and no scored word pairs")
    return found


def _is_scored(cells: list[str]) -> bool:
    return _score(cells[1:]) is not None and not cells[0].isdigit()


def _is_heading(cells: list[str]) -> bool:
    """Tell a title or a header row from a first pair whose score is missing or spoilt."""
    return len(cells) != 2 and not re.search(
        r"\d|^(?:#|(?:nan|n/?a|-?inf\w*)$)", cells[-1], re.IGNORECASE
    )
