"""Copying the columns of an event log, from files or a data frame, into one table of DuckDB."""

import csv
import itertools
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import duckdb

from tfw2v.errors import InputError
from tfw2v.options import ReadingOptions
from tfw2v.text.reading import tables
from tfw2v.text.reading.database import first_line, is_parquet, parquet_table, path_of, quoted
from tfw2v.text.reading.decoding import decode, lines
from tfw2v.text.reading.sources import streams

# As R, pandas, Excel and databases write a missing value. An item may well be called so.
_MISSING = r"('', 'NA', 'N/A', '#N/A', '<NA>', 'NaN', 'nan', 'NaT', 'NULL', 'null', 'None', '\N')"


class Columns(NamedTuple):
    """The user's name for each column of the table `events`, or None."""

    item: str
    key: str
    time: str | None
    name: str | None

    @property
    def given(self) -> list[str]:
        """Those that have one."""
        return [column for column in self if column is not None]


class EventTable:
    """Fills `events(item, key, time, name)` with text. A blank cell becomes NULL."""

    def __init__(self, database: duckdb.DuckDBPyConnection, columns: Columns) -> None:
        self._database, self._columns = database, columns
        database.execute(f"""
            CREATE MACRO trimmed(cell) AS trim(replace(cell::VARCHAR, chr(9), ' '));
            CREATE MACRO unless_missing(text) AS CASE WHEN text NOT IN {_MISSING} THEN text END;
            -- pandas turns a column of whole numbers into floats if one is missing.
            CREATE MACRO whole(text) AS
                CASE WHEN ends_with(text, '.0') THEN regexp_replace(text, '^(-?[0-9]+)[.]0$', '\\1')
                ELSE text END;
        """)
        own = [field for field, column in columns._asdict().items() if column is not None]
        database.execute(f"CREATE TABLE events ({', '.join(f'{c} VARCHAR' for c in own)})")
        self._own = own

    def _insert(self, table: Any, cells: list[str]) -> None:
        """Add a relation's rows. `cells` is the SQL of each given column."""
        cleaned = {
            "item": "whole(nullif(item, ''))",
            "key": "whole(unless_missing(key))",
            "time": "unless_missing(time)",
            "name": "unless_missing(name)",
        }
        named = zip(cells, self._own, strict=True)
        table = table.select(", ".join(f"trimmed({cell}) AS {own}" for cell, own in named))
        table = table.filter("item != '' OR key != ''")  # an empty row is no event
        table.select(", ".join(cleaned[own] for own in self._own)).insert_into("events")

    def _insert_typed(self, table: Any, name: str) -> None:
        places = [tables.find_column(name, column, table.columns) for column in self._columns.given]
        cells = [quoted(table.columns[place]) for place in places]
        if table.types[places[0]].id in ("float", "double"):
            cells[0] = f"nullif({cells[0]}, 'nan')"
        self._insert(table, cells)

    def add_frame(self, frame: Any) -> None:
        """Add a pandas data frame."""
        labels, name = list(map(str, frame.columns)), "the data frame"
        places = {tables.find_column(name, column, labels) for column in self._columns.given}
        self._database.register("frame", frame.iloc[:, sorted(places)])
        self._insert_typed(self._database.table("frame"), name)

    def add_files(self, paths: Iterable[Path], options: ReadingOptions) -> None:
        """Add CSV, TSV, JSON Lines and Parquet files."""
        for path in paths:
            if is_parquet(path):
                with parquet_table(self._database, path) as table:
                    self._insert_typed(table, str(path))
                continue
            for name, stream in streams([path]):
                # DuckDB knows few encodings and archives, so it gets a plain copy.
                with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as text:
                    self._add_text(decode(stream, name, options.encoding), text, name, options)

    def _add_text(
        self, chunks: Iterator[str], text: IO[str], name: str, options: ReadingOptions
    ) -> None:
        start = next(chunks, "")
        head = list(itertools.islice(lines([start]), tables.HEADER_LINES))
        if not start.strip():
            return
        if tables.is_json_lines(head, name):
            text.writelines(itertools.chain([start], chunks))
            self._add_json(text, head, name)
            return
        header = tables.find_header(head, name, options)
        above = sum(map(len, head[: header.last_line]))
        text.writelines(itertools.chain([start[above:]], chunks))
        places = [tables.find_column(name, column, header.cells) for column in self._columns.given]
        try:
            self._add_csv(text, header, places, options.literal_quotes)
        except duckdb.InvalidInputException:
            self._add_ragged_csv(text, name, header, places, options)

    def _add_csv(
        self, text: IO[str], header: tables.Header, places: list[int], literal_quotes: bool
    ) -> None:
        text.seek(0)
        quote = "" if literal_quotes else '"'
        table = self._database.read_csv(
            path_of(text),
            columns={f"c{place}": "VARCHAR" for place in range(len(header.cells))},
            delimiter=header.delimiter,
            quotechar=quote,
            escapechar=quote,
            header=False,
            auto_detect=False,
        )
        # Joined files repeat the header.
        differences = (
            f"c{place} IS DISTINCT FROM {duckdb.ConstantExpression(header.cells[place])}"
            for place in places[:2]
        )
        self._insert(table.filter(" OR ".join(differences)), [f"c{place}" for place in places])

    def _add_ragged_csv(
        self,
        text: IO[str],
        name: str,
        header: tables.Header,
        places: list[int],
        options: ReadingOptions,
    ) -> None:
        """Take the slow reader, which allows what is harmless, and explains what is not."""
        text.seek(0)
        rows = tables.rows_below(header, text, name, places[:2], options)
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as regular:
            csv.writer(regular).writerows(
                [row[place] if place < len(row) else "" for place in places] for row in rows
            )
            plain = tables.Header(0, ",", self._columns.given)
            self._add_csv(regular, plain, list(range(len(places))), literal_quotes=False)

    def _add_json(self, text: IO[str], head: list[str], name: str) -> None:
        text.seek(0)
        records = tables.json_records(head[:-1] or head, name)  # the last may be cut short
        known = list(dict.fromkeys(key for _, record in records for key in record))
        keys = [known[tables.find_column(name, column, known)] for column in self._columns.given]
        try:
            table = self._database.read_json(
                path_of(text), columns=dict.fromkeys(keys, "VARCHAR"), format="newline_delimited"
            )
            self._insert(table, list(map(quoted, keys)))
        except duckdb.InvalidInputException as error:
            reason = re.sub(r' in file "[^"]*"| Try auto.*', "", first_line(error))
            raise InputError(f"{name}: {reason}") from None
