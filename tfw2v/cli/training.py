"""Commands that read text: `train` and `corpus`."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import tfw2v
from tfw2v.cli.flags import target_option, with_options
from tfw2v.cli.terminal import say, start_tensorflow
from tfw2v.files import claiming
from tfw2v.machine import has_nvidia_gpu, usable_cores
from tfw2v.options import CORPUS_GROUPS, TRAIN_GROUPS, ModelOptions, parse

Inputs = Annotated[
    list[str],
    typer.Argument(metavar="INPUT", help="Files, folders, patterns, or - for standard input."),
]


def _local(name: str) -> str:
    """Return the name of a local file. With no such file, "text8" is downloaded."""
    if name != "text8" or os.path.exists(name):
        return name
    from rich.progress import DownloadColumn

    from tfw2v.cli.progress import bar
    from tfw2v.text.reading.text8 import fetch_text8

    with bar("Downloading text8", DownloadColumn()) as update:
        return str(fetch_text8(lambda done, total: update(completed=done, total=total)))


def _checked_inputs(inputs: list[str]) -> list[str]:
    """Refuse a missing file before TensorFlow takes its seconds to load."""
    from tfw2v.folders import CORPUS
    from tfw2v.text.reading.sources import find_files

    names = list(map(_local, inputs))
    if not (len(names) == 1 and CORPUS.holds(names[0])):
        find_files(names)
    return names


@contextlib.contextmanager
def _compiling_meanwhile(options: dict[str, Any]) -> Iterator[Callable[[], Any]]:
    """Let another core compile the kernel while TensorFlow loads; yield a wait for it."""
    from tfw2v.model.objectives import OBJECTIVES

    # A guess, as only TensorFlow can tell. A wrong one costs time on the first run, no more.
    objective = OBJECTIVES[options.get("objective", ModelOptions.objective)]
    other = options.get("engine") == "graph" or not objective.runs_on_engines
    if other or has_nvidia_gpu() or usable_cores() == 1 or "tensorflow" in sys.modules:
        yield lambda: None
        return
    command = sys.executable, "-P", "-m", "tfw2v.engines.fused.warm_up"
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as helper:
        try:
            yield helper.wait
        finally:
            helper.kill()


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
    from tfw2v.cli.progress import bar
    from tfw2v.folders import MODEL

    parse(options, *TRAIN_GROUPS)
    MODEL.check_target(output)
    if "TF_CONFIG" not in os.environ:  # refuse a busy output before TensorFlow loads
        with claiming(output):
            pass
    names = _checked_inputs(inputs)
    with _compiling_meanwhile(options) as wait:
        gpus = options.get("engine") != "fused" or options.get("all_gpus", False)
        start_tensorflow(options.get("threads"), gpus=gpus)
        from keras.callbacks import LambdaCallback

        from tfw2v.cli.fit_report import FitReport

        with bar("Reading", "{task.fields[status]}") as update:
            callbacks = [LambdaCallback(on_train_begin=lambda _: wait()), FitReport(update)]
            callbacks += [tfw2v.WatchWords(watch, show=say)] if watch else []
            tfw2v.train(
                names, output, start_from=start_from, logdir=logdir, callbacks=callbacks, **options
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
    names = _checked_inputs(inputs)
    made = tfw2v.Corpus.from_files(names, **options)
    say(f"Read {made.summary()}")
    made.save(output)
    say(f"Saved {output}")
