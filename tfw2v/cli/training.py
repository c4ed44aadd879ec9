"""Commands that read text: `train` and `corpus`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import tfw2v
from tfw2v.cli.flags import target_option, with_options
from tfw2v.cli.terminal import start_tensorflow
from tfw2v.console import progress_bar, say
from tfw2v.files import claiming
from tfw2v.options import CORPUS_GROUPS, TRAIN_GROUPS, VocabularyOptions, parse, pick

Inputs = Annotated[
    list[str],
    typer.Argument(metavar="INPUT", help="Files, folders, patterns, or - for standard input."),
]


def _local(name: str) -> str:
    """Return the name of a local file. With no such file, "text8" is downloaded."""
    if name != "text8" or os.path.exists(name):
        return name
    from tfw2v.text.reading.text8 import fetch_text8

    with progress_bar(desc="Downloading text8", unit="B", unit_scale=True, leave=False) as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        return str(fetch_text8(show))


def _text_files(names: list[str]) -> list[Path]:
    """List the files, or none for a saved corpus. This refuses a missing one at once."""
    from tfw2v.folders import CORPUS
    from tfw2v.text.reading.sources import find_files

    return [] if len(names) == 1 and CORPUS.holds(names[0]) else find_files(names)


@with_options(*TRAIN_GROUPS)
def train(
    inputs: Inputs,
    output: Annotated[Path, target_option("--output", "-o", help="The model folder to write.")],
    start_from: Annotated[
        Path | None, typer.Option("--from", help="Continue from this model or vector file.")
    ] = None,
    logdir: Annotated[
        Path | None, target_option(help="Write TensorBoard's curves and projector here.")
    ] = None,
    watch: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Show its neighbors; may repeat.")
    ] = None,
    **options: Any,
) -> None:
    """Train word vectors. A line is a sentence."""
    from tfw2v.cli.reading_ahead import reading_ahead
    from tfw2v.engines.fused import warm_up
    from tfw2v.folders import MODEL

    parse(options, *TRAIN_GROUPS)
    MODEL.check_target(output)
    if "TF_CONFIG" not in os.environ:  # refuse a busy output before TensorFlow loads
        with claiming(output):
            pass
    names, reading = list(map(_local, inputs)), pick(options, *CORPUS_GROUPS)
    files = _text_files(names)
    is_plain = not (start_from or options.get("hold_out") or "tensorflow" in sys.modules)
    with reading_ahead(files if is_plain else [], reading) as corpus_if_read:
        warm_up.start()
        gpus = options.get("engine") != "fused" or options.get("all_gpus", False)
        start_tensorflow(options.get("threads"), gpus=gpus)
        read = corpus_if_read()
    if read:  # the other options for reading have done their work
        done = reading.keys() - pick(options, VocabularyOptions).keys()
        options = {name: value for name, value in options.items() if name not in done}
    callbacks = [tfw2v.WatchWords(watch, show=say)] if watch else []
    tfw2v.train(
        read or names, output, start_from=start_from, logdir=logdir, callbacks=callbacks, **options
    )


@with_options(*CORPUS_GROUPS)
def corpus(
    inputs: Inputs,
    output: Annotated[Path, target_option("--output", "-o", help="The corpus folder to write.")],
    **options: Any,
) -> None:
    """Tokenize text once, into a folder that `train` takes as its INPUT."""
    from tfw2v.folders import CORPUS

    parse(options, *CORPUS_GROUPS)
    CORPUS.check_target(output)
    made = tfw2v.Corpus.from_files(list(map(_local, inputs)), **options)
    say(f"Read {made.summary()}")
    made.save(output)
    say(f"Saved {output}")
