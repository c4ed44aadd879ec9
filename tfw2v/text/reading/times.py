"""Times as people save them. One reading must fit a whole column, and no other may."""

import itertools
from typing import TYPE_CHECKING, NamedTuple

from tfw2v.errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


class Reading(NamedTuple):
    """SQL that makes a number of the column `time`, and what one of its units is, if we know."""

    sql: str
    seconds: float | None = 1.0


def _dates(order: str, marks: str, years: str = "yY") -> list[str]:
    """Return formats such as %d/%m/%y. %Y would take 24 for the year 24, so it comes last."""
    return [
        mark.join("%" + part for part in order.replace("y", year))
        for mark, year in itertools.product(marks, years)
    ]


_NAMED_MONTHS = [
    *("%d-%b-%y", "%d-%b-%Y", "%d/%b/%Y", "%d %b %y", "%d %b %Y", "%d %B %Y", "%d. %B %Y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%a, %d %b %Y", "%A, %B %d, %Y"),
    "%Y年%m月%d日",
]
_DATES = {
    "dmy": _dates("dmy", "/-."),
    "mdy": _dates("mdy", "/-"),  # nobody writes that with dots
    "ymd": _dates("ymd", "/-.", "y"),
}
_YEAR_FIRST = _dates("ymd", "/-.", "Y")
_CLOCKS = "%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S,%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p"
_ZONES = "", "%z", " %z", " UTC", " GMT"

# A zone is slow to look for, and a short time has no room for one.
_ISO = """CASE WHEN strlen(time) <= 19 THEN epoch(try_cast(time AS TIMESTAMP))
    ELSE epoch(try_cast(time AS TIMESTAMPTZ)) END"""
_STARTS_WITH_YEAR = "time GLOB '[0-9][0-9][0-9][0-9][!0-9]*'"
_NUMBER = "try_cast(replace(time, ',', '.') AS DOUBLE)"
_DIGITS_OF_A_DATE = r"""CASE WHEN regexp_full_match(time, '(19|20)(\d{6}|\d{10}|\d{12})')
    THEN epoch(try_strptime(rpad(time, 14, '0'), '%Y%m%d%H%M%S')) END"""
_YEAR_1973 = 1e8


def _misfit(database: "DuckDBPyConnection", condition: str) -> str | None:
    found = database.sql(f"SELECT time FROM events WHERE {condition} LIMIT 1").fetchall()
    return found[0][0] if found else None


def _fits(database: "DuckDBPyConnection", sql: str) -> bool:
    return _misfit(database, f"NOT coalesce(isfinite({sql}), false)") is None


def _as_numbers(database: "DuckDBPyConnection") -> Reading:
    """Take numbers for seconds since 1970, or their thousandths and so on, by their size."""
    [(latest,)] = database.sql(f"SELECT max({_NUMBER}) FROM events").fetchall()
    units = (unit for unit in (1e-9, 1e-6, 1e-3, 1.0) if latest * unit >= _YEAR_1973)
    return Reading(_NUMBER, next(units, None))


def _by_formats(database: "DuckDBPyConnection", dates: list[str], examples: list[str]) -> str:
    """Return SQL that tries those formats that fit any example, as trying all would be slow."""
    clocks = [clock + zone for clock in _CLOCKS for zone in _ZONES]
    endings = ["", *(mark + clock for mark in (" ", ", ", ":") for clock in clocks)]
    fitting: list[str] = []
    for date in dates:
        formats = [date + ending for ending in endings] if date else clocks
        if _parse_any(database, examples, [formats])[0]:
            fits = _parse_any(database, examples, [[each] for each in formats])
            fitting += itertools.compress(formats, fits)
    tries = (f"epoch(try_strptime(time, '{each}'))" for each in fitting)
    return f"coalesce(NULL::DOUBLE, {', '.join([*tries, 'NULL'])})"


def _parse_any(
    database: "DuckDBPyConnection", examples: list[str], choices: list[list[str]]
) -> list[bool]:
    """Tell, for each list of formats, whether it fits any example."""
    counts = ", ".join(f"count(try_strptime(time, {formats})) > 0" for formats in choices)
    sql = f"SELECT {counts} FROM (SELECT unnest(?::VARCHAR[]) AS time)"
    return list(database.execute(sql, [examples]).fetchall()[0])


def find_reading(database: "DuckDBPyConnection", column: str, date_order: str) -> Reading:
    """Return how to read the text in `events.time`, which is the user's `column`."""
    for sql in _DIGITS_OF_A_DATE, f"CASE WHEN {_STARTS_WITH_YEAR} THEN {_ISO} END":
        if _fits(database, sql):
            return Reading(sql)
    if _fits(database, _NUMBER):
        return _as_numbers(database)

    shape = "translate(time, '123456789', '000000000')"
    extremes = database.sql(f"SELECT min(time), max(time) FROM events GROUP BY {shape} LIMIT 1000")
    examples = list(itertools.chain(*extremes.fetchall()))
    year_first = f"coalesce({_ISO}, {_by_formats(database, _YEAR_FIRST, examples)})"
    plain = _by_formats(database, [*_NAMED_MONTHS, ""], examples)
    readings = [
        f"coalesce({plain}, CASE WHEN {_STARTS_WITH_YEAR} THEN {year_first} "
        f"ELSE {_by_formats(database, _DATES[order], examples)} END)"
        for order in (("dmy", "mdy") if date_order == "auto" else (date_order,))
    ]
    fitting = [sql for sql in readings if _fits(database, sql)]
    if not fitting:
        raise _unreadable(database, column, readings)
    if len(fitting) > 1 and (time := _misfit(database, " != ".join(fitting))):
        raise InputError(
            f"in the column {column!r}, the day and the month of {time!r} are ambiguous; "
            "give --date-order dmy or --date-order mdy"
        )
    return Reading(fitting[0])


def _unreadable(database: "DuckDBPyConnection", column: str, readings: list[str]) -> InputError:
    if time := _misfit(database, f"coalesce({', '.join([*readings, _NUMBER])}) IS NULL"):
        problem = f"cannot read {time!r:.60} as a time"
    else:
        misfits = {_misfit(database, f"{sql} IS NULL") for sql in [*readings, _NUMBER]}
        problem = f"no one way of reading fits {' and '.join(sorted(map(repr, misfits)))}"
    return InputError(
        f"in the column {column!r}, {problem}; write all times alike, such as 2024-01-31 18:30:00"
    )
