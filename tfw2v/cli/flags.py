"""Command-line flags, made from the declarations in `tfw2v.options`."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from tfw2v.files import require_local
from tfw2v.options import Options

Command = Callable[..., None]


def local(path: Path | None) -> Path | None:
    """Refuse a URL as a place to write, while the arguments are read."""
    if path is not None:
        require_local(path)
    return path


def target_option(*names: str, **settings: Any) -> Any:
    """Declare an option that names a place to write."""
    return typer.Option(*names, callback=local, **settings)


Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder or a vector file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
TopK = Annotated[int, typer.Option("-k", min=1, help="How many words to show.")]


def _flag(field: dataclasses.Field[Any]) -> inspect.Parameter:
    # Every default is None, so that a command can tell which options were given.
    shown = "" if field.default in (None, False) else f"  [default: {field.default}]"
    names = ["--" + field.name.replace("_", "-")] if field.default is False else []
    option = typer.Option(*names, help=field.metadata["help"] + shown, show_default=False)
    annotation = Annotated[typing.Optional[field.type], option]  # type: ignore[name-defined]  # noqa: UP045
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def with_options(*groups: type[Options]) -> Callable[[Command], Command]:
    """Give a command a flag for each option of the groups. Those given reach its `**options`."""
    flags = {field.name: _flag(field) for group in groups for field in dataclasses.fields(group)}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**values: Any) -> None:
            command(**{k: v for k, v in values.items() if v is not None or k not in flags})

        *own, _options = inspect.signature(command).parameters.values()
        signature = inspect.Signature([*own, *flags.values()])
        run.__signature__ = signature  # type: ignore[attr-defined]
        run.__annotations__ = {name: p.annotation for name, p in signature.parameters.items()}
        return run

    return decorate
