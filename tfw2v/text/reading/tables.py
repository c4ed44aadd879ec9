"""The rows of a CSV, TSV or JSON Lines file: one column of them, or all their items."""

import csv
import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tfw2v.archives import format_suffix
from tfw2v.errors import InputError
from tfw2v.options import ReadingOptions

TABLE_SUFFIXES = ".csv", ".tsv", ".json", ".jsonl", ".ndjson"

_DELIMITERS = ",", "\t", ";", "|"
_NO_DELIMITER = "\0"  # decoded text never holds it
HEADER_LINES = 100
LONGEST_CELL = 1 << 28
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))


def opens_as_json(text: str) -> bool:
    """Tell whether a text's first line, and any second, starts as a JSON object does."""
    record = r'\s*\{\s*"[^"\n]*"\s*:'
    return re.match(rf"{record}.*+(?:{record}|\s*$)", text) is not None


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


def find_column(name: str, column: str | None, cells: list[str]) -> int:
    """Return the place of a column in a header, or refuse it."""
    if (place := _place(name, column, cells)) is None:
        raise _no_such_column(name, column, cells)
    return place


def _reader(lines: Iterable[str], delimiter: str, options: ReadingOptions, *, strict: bool) -> Any:
    quoting: Any = csv.QUOTE_NONE if options.literal_quotes else csv.QUOTE_MINIMAL
    return csv.reader(
        lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=strict
    )


def _rows(
    lines: Iterable[str], name: str, delimiter: str, options: ReadingOptions, skipped: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the line that it starts on."""
    reader = _reader(lines, delimiter, options, strict=True)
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


class Header(NamedTuple):
    """A row that names the column."""

    last_line: int
    delimiter: str
    cells: list[str]


def _filled_rows(head: list[str], delimiter: str, options: ReadingOptions) -> list[Header]:
    reader = _reader(head, delimiter, options, strict=False)
    return [Header(reader.line_num, delimiter, row) for row in reader if "".join(row).strip()]


def _naming_row(rows: list[Header], column: str | None) -> Header | None:
    """Return the first row that names the column, unless full rows above show it to be a value."""
    widths: list[int] = []
    for row in rows:
        if any(_same(cell, column) for cell in row.cells):
            return None if widths[-2:] == [len(row.cells)] * 2 != [1, 1] else row
        widths.append(sum(1 for cell in row.cells if cell.strip()))
    return None


def find_header(head: list[str], name: str, options: ReadingOptions) -> Header:
    """Find the header among any titles, and with it the delimiter."""
    ways = [_filled_rows(head, delimiter, options) for delimiter in _DELIMITERS]
    found = [row for rows in ways if (row := _naming_row(rows, options.column))]
    if not found:
        wide = [row for rows in ways for row in rows if sum(map(bool, row.cells)) > 1] or ways[0]
        first = min(wide, key=lambda row: (row.last_line, -len(row.cells)), default=None)
        raise _no_such_column(name, options.column, first.cells if first else [])
    header = min(found, key=lambda row: (row.last_line, -len(row.cells)))
    if sum(1 for cell in header.cells if cell.strip()) == 1:  # a title may be the column's name
        for rows in ways:
            below = [row for row in rows if row.last_line > header.last_line][:1]
            if (row := _naming_row(below, options.column)) and len(row.cells) > 1:
                return row
    return header if len(header.cells) > 1 else header._replace(delimiter=_NO_DELIMITER)


def rows_below(
    top: Header, lines: Iterable[str], name: str, needed: list[int], options: ReadingOptions
) -> Iterator[list[str]]:
    """Yield the rows of the lines below a header. Each reaches the `needed` places."""
    (skipped, delimiter, header), place = top, max(needed)
    rows = _rows(lines, name, delimiter, options, skipped)
    width, usual, before = len(header), 0, 0
    for line, row in rows:
        if not "".join(row).strip() or (row == header and width > 1):  # joined files repeat it
            continue
        usual = usual or len(row)
        # Empty cells may be left off a row's end, or every row may end in a delimiter. But two
        # short rows that make one whole are a line break, and one long row is a stray delimiter.
        too_long = len(row) > width and (
            "".join(row[width:]).strip() or (len(row) != usual and place < width - 1)
        )
        if (
            too_long
            or len(row) <= place
            or (max(before, len(row)) < width and before + len(row) == width + 1)
        ):
            raise InputError(
                f"{name}, line {line:,}: the row has {len(row)} cells and the header {width}; "
                f"a cell that holds {delimiter!r} or a line break needs quotes"
            )
        before = len(row)
        yield row


def json_records(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each line's number and object."""
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"{name}, line {number:,}: expected one JSON object on each line")
        yield number, record


def _json_cells(lines: Iterable[str], name: str, column: str | None) -> Iterator[str | list[Any]]:
    found = False
    columns: dict[str, Any] = {}
    for number, record in json_records(lines, name):
        key = column
        if column not in record:
            place = _place(name, column, list(record))
            key = None if place is None else list(record)[place]
        found |= key is not None
        if not found and len(columns) < 50:
            columns |= dict.fromkeys(record)
        if column is None:
            break
        value = None if key is None else record[key]
        parts = value if isinstance(value, list) else [value]
        if any(isinstance(part, list | dict | bool) for part in parts):
            raise InputError(f"{name}, line {number:,}: {key!r} is not text; it is {value!r:.40}")
        if value is not None and not (isinstance(value, float) and math.isnan(value)):
            yield value if isinstance(value, list) else str(value)
    if not found:
        raise _no_such_column(name, column, columns)


def is_json_lines(head: list[str], name: str) -> bool:
    """Tell JSON Lines from CSV or TSV."""
    return next(filter(None, map(str.strip, head)), "")[:1] == "{" or "json" in format_suffix(name)


def read_column(
    lines: Iterator[str], name: str, options: ReadingOptions
) -> Iterator[str | list[Any]]:
    """Yield the cells of `options.column`."""
    head = list(itertools.islice(lines, HEADER_LINES))
    if is_json_lines(head, name):
        yield from _json_cells(itertools.chain(head, lines), name, options.column)
    elif "".join(head).strip() or len(head) == HEADER_LINES:
        header = find_header(head, name, options)
        place = find_column(name, options.column, header.cells)
        below = itertools.chain(head[header.last_line :], lines)
        yield from (row[place] for row in rows_below(header, below, name, [place], options))


def read_baskets(
    lines: Iterator[str], name: str, separator: str, options: ReadingOptions
) -> Iterator[list[str]]:
    """Yield each row's items, without the spaces round them."""
    head = list(itertools.islice(lines, 1))
    if for_excel := re.fullmatch(r'"?sep=(.)"?\n', "".join(head)):
        if for_excel[1] != separator:
            raise InputError(f"{name} says that its separator is {for_excel[1]!r}; pass that")
        head = ["\n"]
    for _, row in _rows(itertools.chain(head, lines), name, separator, options):
        yield [item.strip() for item in row]
