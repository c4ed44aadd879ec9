"""The `compare` command."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

import tfw2v
from tfw2v.cli.flags import AsJson, TopK, with_options
from tfw2v.cli.terminal import print_json, print_table
from tfw2v.options import VectorFileOptions

_SHOWN_NEIGHBORS = 4


@with_options(VectorFileOptions)
def compare(
    a: Annotated[Path, typer.Argument(metavar="A", help="A model folder or a vector file.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="Another.")],
    words: Annotated[list[str] | None, typer.Argument(metavar="WORD")] = None,
    k: TopK = 20,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Show the words that two models use most differently, or how they use some words."""
    first, second = (tfw2v.load_vectors(path, **options) for path in (a, b))
    found = tfw2v.compare(first, second, words, topn=k)
    if as_json:
        print_json(dataclasses.asdict(found))
        return
    rows = [
        (
            shift.word,
            f"{shift.score:.1f}",
            f"{shift.distance:.2f}",
            f"{shift.usual:.2f}",
            ", ".join(shift.neighbors_a[:_SHOWN_NEIGHBORS]),
            ", ".join(shift.neighbors_b[:_SHOWN_NEIGHBORS]),
        )
        for shift in found.shifted
    ]
    if rows:
        print_table(("word", "score", "distance", "usual", f"in {a}", f"in {b}"), rows, "<>>><<")
    print(
        f"Words in both models: {found.shared_words:,}. With a score above 5: "
        f"{found.shifted_words:,}.\nOn average, {10 * found.stability:.1f} of a word's ten nearest "
        "neighbors are the same in both."
    )
