"""Progress bars. Where there is no terminal, training prints a line for each epoch."""

import contextlib
from collections.abc import Iterator
from typing import Any

from rich import progress
from rich.console import Console


@contextlib.contextmanager
def bar(label: str, *columns: Any) -> Iterator[Any]:
    """Show a bar until the block ends, and yield a function that updates it as rich's does."""
    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        *columns,
        progress.TimeRemainingColumn(),
        "left",
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=4,
    ) as display:
        task = display.add_task(label, total=None, status="")
        yield lambda **fields: display.update(task, **fields)
