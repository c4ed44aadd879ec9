"""Commands that hand vectors to other tools."""

import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import tfw2v
from tfw2v.cli.flags import Model, local, target_option, with_options
from tfw2v.cli.terminal import start_tensorflow
from tfw2v.console import say
from tfw2v.errors import InputError
from tfw2v.options import ExportOptions, ServeOptions, VectorFileOptions, parse, pick


@with_options(VectorFileOptions)
def convert(
    source: Model,
    target: Annotated[
        Path, typer.Argument(metavar="TARGET", callback=local, help="Ends in .bin, .txt or .vec.")
    ],
    **options: Any,
) -> None:
    """Write vectors as word2vec binary (.bin) or text (.txt, .vec), compressed if so named."""
    from tfw2v.archives import format_suffix
    from tfw2v.vectors.formats.readers import is_word2vec_file
    from tfw2v.vectors.formats.writers import is_binary

    if format_suffix(target) not in (".bin", ".txt", ".vec"):
        raise InputError(
            f"{target} must end in .bin, .txt or .vec, which .gz, .bz2 or .xz may follow"
        )
    # A slip such as `convert model corpus.txt` must not cost the corpus.
    if (
        target.exists()
        and target.stat().st_size
        and not is_word2vec_file(target, is_binary(target, None))
    ):
        raise InputError(f"{target} exists and is not a vector file; pick another name")
    vectors = tfw2v.load_vectors(source, **options)
    vectors.save_word2vec_format(target)
    say(f"Wrote {len(vectors):,} vectors to {target}")


@with_options(ExportOptions, VectorFileOptions)
def export(
    model: Model,
    savedmodel: Annotated[
        Path | None,
        target_option(metavar="BASE", help="Write the next version for TF Serving here."),
    ] = None,
    projector: Annotated[
        Path | None, target_option(metavar="DIR", help="Write TensorBoard projector files here.")
    ] = None,
    **options: Any,
) -> None:
    """Export vectors for TF Serving, or for TensorBoard's projector."""
    if not (savedmodel or projector):
        raise InputError("say what to export: --savedmodel BASE, --projector DIR or both")
    _, settings = parse(options, VectorFileOptions, ExportOptions)
    vectors = tfw2v.load_vectors(model, **pick(options, VectorFileOptions))
    if projector:
        say(f"Wrote projector files to {tfw2v.export_projector(vectors, projector)}")
    if savedmodel:
        start_tensorflow()
        version = tfw2v.export_savedmodel(vectors, savedmodel, **settings.as_dict())
        say(f"Wrote a SavedModel to {version}")


@with_options(ServeOptions, ExportOptions, VectorFileOptions)
def serve(
    base: Annotated[
        Path, typer.Argument(metavar="BASE", help="An export, a model folder or a vector file.")
    ],
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Answer under this host name too.")
    ] = None,
    **options: Any,
) -> None:
    """Serve vectors through TF Serving's REST API, and pick up new versions."""
    from tfw2v.serving import server

    address, export, reading = parse(options, ServeOptions, ExportOptions, VectorFileOptions)
    base.stat()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # clears temporaries
    with server.listen(address) as listener:
        start_tensorflow()
        server.serve(base, listener, address, export, reading, allow_host or [])


@with_options(VectorFileOptions)
def plot(
    model: Model,
    words: Annotated[list[str], typer.Argument(metavar="WORD")],
    output: Annotated[Path, target_option("--output", "-o", help="A .png, .svg or .pdf file.")],
    k: Annotated[int, typer.Option("-k", min=0, help="Neighbors of each word.")] = 8,
    title: Annotated[str, typer.Option(help="Shown above the words.")] = "",
    beside: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Show the words in this model too.")
    ] = None,
    **options: Any,
) -> None:
    """Draw words and their neighbors in two dimensions."""
    other = None if beside is None else tfw2v.load_vectors(beside, **options)
    tfw2v.plot(tfw2v.load_vectors(model, **options), words, output, k, title=title, beside=other)
    say(f"Wrote {output}")
