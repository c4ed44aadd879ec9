"""An event log as sequences of items: grouped, sorted, and cut into sessions."""

import contextlib
import logging
from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np

from tfw2v.errors import InputError
from tfw2v.options import EventOptions, ReadingOptions
from tfw2v.text.reading.database import connect
from tfw2v.text.reading.event_tables import Columns, EventTable
from tfw2v.text.reading.sequences import Sequences
from tfw2v.text.reading.sources import find_files
from tfw2v.text.reading.times import Reading, find_reading

_log = logging.getLogger(__name__)

_EVENTS_AT_A_TIME = 1 << 21
_ROUNDED = r"[0-9](\.[0-9]+)?[Ee]\+[0-9]+"  # a long number that a spreadsheet has cut short


class EventLog:
    """The sorted events, in DuckDB.

    Attributes:
        items: The distinct items, which `Sequences.items` refers to.
        names: The name that most of an item's rows give it.
    """

    def __init__(
        self, database: duckdb.DuckDBPyConnection, columns: Columns, options: EventOptions
    ) -> None:
        self._database, self._columns = database, columns
        self._skip_blanks()
        reading = Reading("0::DOUBLE")
        if columns.time:
            reading = find_reading(database, columns.time, options.date_order)
        self._gap = self._gap_in_units(options.session_gap, reading)
        # Groups go as their keys would if they were numbers.
        database.execute("""
            CREATE TABLE items AS SELECT item, row_number() OVER (ORDER BY item)::INT - 1 AS number
                FROM (SELECT DISTINCT item FROM events) ORDER BY number;
            CREATE TABLE keys AS
                SELECT key, row_number() OVER (ORDER BY length(key), key)::INT AS owner
                FROM (SELECT DISTINCT key FROM events);
        """)
        self._refuse_spoilt_ids()
        self.items = [item for (item,) in self._rows("SELECT item FROM items")]
        self.names = dict(self._rows(_USUAL_NAMES)) if columns.name else {}
        database.execute(f"""
            CREATE TABLE sorted AS SELECT owner, ({reading.sql})::DOUBLE AS moment, number
                FROM events JOIN items USING (item) JOIN keys USING (key)
                ORDER BY owner, moment, events.rowid;
            DROP TABLE events;
            DROP TABLE keys;
        """)

    def _rows(self, sql: str) -> list[Any]:
        return self._database.sql(sql).fetchall()

    def _skip_blanks(self) -> None:
        for own, column in self._columns._asdict().items():
            if column is not None and own != "name":
                deleting = self._database.execute(f"DELETE FROM events WHERE {own} IS NULL")
                if skipped := deleting.fetchall()[0][0]:
                    _log.warning("Skipped %s rows with a blank %s", f"{skipped:,}", column)
        [(self._count,)] = self._rows("SELECT count(*) FROM events")
        if not self._count:
            raise InputError("the log holds no events")

    def _gap_in_units(self, minutes: float | None, reading: Reading) -> float:
        if minutes is None:
            return np.inf
        if reading.seconds is None:
            raise InputError(
                f"the numbers in the column {self._columns.time!r} are no time since 1970, so "
                "--session-gap cannot tell their unit; write them as dates, or as such seconds"
            )
        return minutes * 60 / reading.seconds

    def _refuse_spoilt_ids(self) -> None:
        for own, column in ("item", self._columns.item), ("key", self._columns.key):
            matching = f"SELECT {own} FROM {own}s WHERE regexp_full_match({own}, '{{}}') LIMIT 1"
            for (found,) in self._rows(matching.format(_ROUNDED)):
                raise InputError(
                    f"the id {found} in the column {column!r} has lost digits, as in a "
                    "spreadsheet; export that column again, as text"
                )
            for (found,) in self._rows(matching.format(r"\[.*,.*\]")):
                raise InputError(
                    f"the column {column!r} holds lists, such as {found:.40}; "
                    "if each row is a whole sequence, leave out --group-by"
                )

    def has_order(self) -> bool:
        """Tell whether time often passes within a group. An invoice's lines have one stamp."""
        timed = pairs = 0
        for owners, moments, _ in self._stretches():
            together = owners[1:] == owners[:-1]
            pairs += int(together.sum())
            timed += int((together & (moments[1:] != moments[:-1])).sum())
        return 4 * timed > pairs

    def _stretches(self) -> Iterator[list[np.ndarray]]:
        """Yield the columns of `sorted`, some whole groups at a time."""
        [(owners,)] = self._rows("SELECT max(owner) FROM sorted")
        step = max(owners * _EVENTS_AT_A_TIME // self._count, 1)
        for first in range(1, owners + 1, step):
            stretch = f"FROM sorted WHERE owner >= {first} AND owner < {first + step}"
            yield list(self._database.sql(stretch).fetchnumpy().values())

    def sequences(self, late_share: float) -> Iterator[Sequences]:
        """Yield the sequences, with about `late_share` of all events marked as the latest."""
        clock, cutoff = "moment" if self._columns.time else "owner", np.inf
        if late_share:
            latest = f"SELECT {clock} FROM sorted ORDER BY {clock} DESC"
            [(cutoff,)] = self._rows(f"{latest} LIMIT 1 OFFSET {int(late_share * self._count)}")
        for owners, moments, items in self._stretches():
            starts = np.append(True, (np.diff(owners) != 0) | (np.diff(moments) > self._gap))
            yield Sequences(items, starts, (moments if self._columns.time else owners) > cutoff)


_USUAL_NAMES = """
    SELECT item, first(name ORDER BY uses DESC, name)
    FROM (SELECT item, name, count(*) AS uses FROM events WHERE name IS NOT NULL GROUP BY ALL)
    GROUP BY item
"""


@contextlib.contextmanager
def open_log(source: Any, reading: ReadingOptions, options: EventOptions) -> Iterator[EventLog]:
    """Read files or a data frame."""
    if reading.column is None or options.group_by is None:
        raise InputError("an event log needs --column, for the item, and --group-by")
    columns = Columns(reading.column, options.group_by, options.order_by, options.names)
    with connect() as database:
        table = EventTable(database, columns)
        if hasattr(source, "iloc"):
            table.add_frame(source)
        else:
            table.add_files(find_files(source), reading)
        yield EventLog(database, columns, options)
