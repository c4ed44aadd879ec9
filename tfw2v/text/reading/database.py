"""DuckDB, which reads Parquet, and groups and sorts event logs, on disk where they are large."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from tfw2v.errors import InputError, require_package
from tfw2v.machine import usable_cores, usable_memory
from tfw2v.text.reading.tables import find_column

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MOST_BYTES, _BYTES_PER_THREAD = 2_000_000_000, 250_000_000
_ROWS_AT_A_TIME = 2048


@contextlib.contextmanager
def connect() -> Iterator["DuckDBPyConnection"]:
    """Open an empty database that spills into TMPDIR, and downloads nothing."""
    require_package("duckdb", "Parquet files")
    import duckdb

    memory = min(usable_memory() // 3, _MOST_BYTES)
    with tempfile.TemporaryDirectory(prefix="tfw2v-") as spill:
        settings: dict[str, Any] = {
            "memory_limit": f"{memory}B",
            "threads": max(min(usable_cores(), memory // _BYTES_PER_THREAD), 1),
            "temp_directory": spill,
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,  # `path_of` gives many files one name
            "pandas_analyze_sample": 0,  # or a column of mixed ids would be taken for numbers
        }
        with duckdb.connect(config=settings) as database:
            database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            try:
                yield database
            except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
                raise InputError(f"{first_line(error)}; is there room in TMPDIR?") from error


def first_line(error: Exception) -> str:
    """Return what DuckDB has to say, without its advice on SQL."""
    return str(error).splitlines()[0].partition("Error: ")[2]


def path_of(file: IO[Any]) -> str:
    """Name an open file. DuckDB would take its own name, if it has one, for a pattern."""
    return f"/dev/fd/{file.fileno()}"


def quoted(column: str) -> str:
    """Return a column's name for SQL."""
    return '"' + column.replace('"', '""') + '"'


def is_parquet(path: Path) -> bool:
    """Tell a Parquet file by its contents."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(5) == b"PAR1\x15"


@contextlib.contextmanager
def parquet_table(database: "DuckDBPyConnection", path: Path) -> Iterator[Any]:
    """Open a Parquet file as a relation."""
    import duckdb

    with open(path, "rb") as file:
        try:
            yield database.read_parquet(path_of(file))
        except duckdb.Error as error:
            reason = first_line(error).replace(path_of(file), str(path))
            raise InputError(f"cannot read {path}: {reason}") from error


def parquet_cells(path: Path, column: str | None) -> Iterator[str | list[Any]]:
    """Yield the cells of a column, as `tables.read_column` does."""
    with connect() as database, parquet_table(database, path) as table:
        place = find_column(str(path), column, table.columns)
        is_list = table.types[place].id in ("list", "array")
        cells = table.select(f"{quoted(table.columns[place])}::VARCHAR{'[]' * is_list}")
        cells.create_view("cells")
        result = database.execute("FROM cells")
        while rows := result.fetchmany(_ROWS_AT_A_TIME):
            yield from (cell for (cell,) in rows if cell is not None)
