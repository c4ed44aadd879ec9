"""`tfw2v train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import tfw2v
from tfw2v.cli.flags import with_options
from tfw2v.cli.terminal import say, start_tensorflow
from tfw2v.options import CORPUS_GROUPS, TRAIN_GROUPS, parse, pick


def _local(name: str) -> Path:
    """Return the file that a name means. With no such file, "text8" is downloaded."""
    if name != "text8" or Path(name).exists():
        return Path(name)
    from rich.progress import DownloadColumn

    from tfw2v.cli.progress import bar
    from tfw2v.text.text8 import fetch_text8

    with bar("Downloading text8", DownloadColumn()) as update:
        return fetch_text8(lambda done, total: update(completed=done, total=total))


@with_options(*TRAIN_GROUPS)
def train(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Text with a sentence on each line.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    **options: Any,
) -> None:
    """Train word vectors."""
    from tfw2v.cli.progress import bar
    from tfw2v.folders import MODEL
    from tfw2v.text.sources import find_files

    parse(options, *TRAIN_GROUPS)
    MODEL.check_target(output)
    files = find_files(map(_local, inputs))
    start_tensorflow()
    from tfw2v.cli.fit_report import FitReport

    for_corpus = pick(options, *CORPUS_GROUPS)
    corpus = tfw2v.Corpus.from_files(files, **for_corpus)
    say(
        f"Read {corpus.sentence_count:,} sentences and {corpus.tokens_read:,} tokens; "
        f"{len(corpus.vocabulary):,} words cover {len(corpus) / corpus.tokens_read:.1%} of them"
    )
    with bar("Starting", "{task.fields[status]},") as update:
        rest = {name: value for name, value in options.items() if name not in for_corpus}
        model = tfw2v.train(corpus, callbacks=[FitReport(corpus.tokens_read, update)], **rest)
    tfw2v.save_model(model, output)
    say(f"Saved {output}")
