"""The `tfw2v` command: its subcommands, and one clear line for a user's mistake."""

import atexit
import gc
import sys
from typing import Annotated, Any

import typer

import tfw2v
from tfw2v.cli import comparison, demo, evaluation, queries, training, transfer
from tfw2v.cli.terminal import complain, speaking_as_a_command
from tfw2v.errors import Tfw2vError
from tfw2v.options import closest_option

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    training.train,
    training.corpus,
    queries.similar,
    queries.analogy,
    queries.recommend,
    evaluation.evaluate,
    comparison.compare,
    queries.info,
    queries.phrases,
    transfer.plot,
    transfer.convert,
    transfer.export,
    transfer.serve,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _before_any_command(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Train, query and serve word2vec. Start with `tfw2v demo`."""
    if context.invoked_subcommand is None:
        typer.echo(tfw2v.__version__ if version else context.get_help())


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return "out of memory" if isinstance(error, MemoryError) else str(error)


def _usage_mistake(error: Any) -> str:
    """Suggest our flag for one of gensim's, where typer would go by the spelling."""
    if hasattr(error, "possibilities") and error.ctx:
        flags = [flag for parameter in error.ctx.command.params for flag in parameter.opts]
        known = {flag[2:].replace("-", "_"): flag for flag in flags if flag.startswith("--")}
        near = closest_option(error.option_name.lstrip("-").replace("-", "_"), known)
        error.possibilities = [known[near]] if near else None
    return error.format_message()


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit."""
    atexit.register(gc.freeze)  # a last collection would take tenths of a second, for nothing
    with speaking_as_a_command():
        try:
            sys.exit(app(arguments, prog_name="tfw2v", standalone_mode=False))
        except typer.TyperException as error:
            complain(_usage_mistake(error))
            sys.exit(2)
        except (Tfw2vError, OSError, MemoryError) as error:
            complain(_describe(error))
            sys.exit(1)
