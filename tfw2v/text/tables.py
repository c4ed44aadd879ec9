"""One column of a CSV, TSV or JSON Lines file, and rows of items."""

import csv
import itertools
import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

from tfw2v.errors import InputError
from tfw2v.options import ReadingOptions

TABLE_SUFFIXES = ".csv", ".tsv", ".jsonl", ".ndjson"

_DELIMITERS = ",", "\t", ";", "|"
_NO_DELIMITER = "\0"  # decoded text never holds it
_HEADER_LINES = 100
LONGEST_CELL = 1 << 28


def _same(name: str, column: str | None) -> bool:
    return column is not None and name.strip().casefold() == column.strip().casefold()


def _no_such_column(name: str, column: str | None, columns: Iterable[str]) -> InputError:
    listed = ", ".join(f"{cell.strip()!r:.40}" for cell in itertools.islice(columns, 50))
    if column is None:
        return InputError(
            f"{name} is a table: name its text with --column (it has {listed}), "
            "or give --separator if each row is a list of items"
        )
    return InputError(f"{name} has no column {column!r}; it has {listed}")


def _place(name: str, column: str | None, cells: list[str]) -> int | None:
    """Find a column among a row's cells, by its exact spelling first."""
    places = [place for place, cell in enumerate(cells) if _same(cell, column)]
    places = [place for place in places if cells[place].strip() == column] or places
    if len(places) > 1:
        raise InputError(f"{name} has more than one column named {column!r}")
    return places[0] if places else None


def _rows(
    lines: Iterable[str], name: str, delimiter: str, options: ReadingOptions, skipped: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the line that it starts on."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    quoting: Any = csv.QUOTE_NONE if options.literal_quotes else csv.QUOTE_MINIMAL
    reader = csv.reader(
        lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
    start = skipped + 1
    try:
        for row in reader:
            yield start, row
            start = skipped + reader.line_num + 1
    except csv.Error as error:
        reason = (
            "a cell is too long"
            if "limit" in str(error)
            else "a quoted cell is not closed properly"
        )
        raise InputError(
            f"{name}, line {start:,}: {reason}; "
            "if its quote marks are just text, use --literal-quotes"
        ) from None


def _find_header(head: list[str], name: str, column: str | None) -> tuple[int, str, list[str], int]:
    """Return the first row that names the column: its line, delimiter, cells and the place."""
    readings = []
    for number, line in enumerate(head, 1):
        ways = [
            (d, next(csv.reader([line[:100_000]], delimiter=d, skipinitialspace=True)))
            for d in _DELIMITERS
        ]
        for delimiter, cells in sorted(ways, key=lambda way: -len(way[1])):
            if (place := _place(name, column, cells)) is not None:
                return number, delimiter if len(cells) > 1 else _NO_DELIMITER, cells, place
        readings.append(
            [cell for cell in max((cells for _, cells in ways), key=len) if cell.strip()]
        )
    likeliest = next((row for row in readings if len(row) > 1), next(filter(None, readings), []))
    raise _no_such_column(name, column, likeliest)


def _delimited(
    head: list[str], rest: Iterator[str], name: str, options: ReadingOptions
) -> Iterator[str]:
    skipped, delimiter, header, place = _find_header(head, name, options.column)
    for line, row in _rows(
        itertools.chain(head[skipped:], rest), name, delimiter, options, skipped
    ):
        if len(row) != len(header) and (len(row) <= place or "".join(row[len(header) :]).strip()):
            if "".join(row).strip():
                raise InputError(
                    f"{name}, line {line:,}: the row has {len(row)} cells and the header "
                    f"{len(header)}; a cell that holds {delimiter!r} or a line break needs quotes"
                )
        elif row != header or len(header) == 1:  # joined files repeat their header
            yield row[place]


def _json_lines(lines: Iterable[str], name: str, column: str | None) -> Iterator[str]:
    found = False
    columns: dict[str, Any] = {}
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{name}, line {number:,}: expected one JSON object on each line")
        key = column
        if column not in record:
            place = _place(name, column, list(record))
            key = None if place is None else list(record)[place]
        found |= key is not None
        if not found and len(columns) < 50:
            columns |= dict.fromkeys(record)
        if column is None:
            break
        value = record.get(key)
        if isinstance(value, list | dict | bool):
            raise InputError(f"{name}, line {number:,}: {key!r} is not text; it is {value!r:.40}")
        if value is not None and not (isinstance(value, float) and math.isnan(value)):
            yield str(value)
    if not found:
        raise _no_such_column(name, column, columns)


def read_column(lines: Iterator[str], name: str, options: ReadingOptions) -> Iterator[str]:
    """Yield the cells of `options.column`."""
    head = list(itertools.islice(lines, _HEADER_LINES))
    first = next(filter(None, map(str.strip, head)), "")
    if first.startswith(("{", "[{")) or first == "[":
        yield from _json_lines(itertools.chain(head, lines), name, options.column)
    elif first or len(head) == _HEADER_LINES:
        yield from _delimited(head, lines, name, options)


def read_baskets(
    lines: Iterator[str], name: str, separator: str, options: ReadingOptions
) -> Iterator[list[str]]:
    """Yield each row's items, without the spaces round them."""
    for _, row in _rows(lines, name, separator, options):
        yield [item.strip() for item in row]
