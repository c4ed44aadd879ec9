"""`tfw2v demo`."""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from tfw2v.cli import queries, training, transfer
from tfw2v.cli.flags import target_option
from tfw2v.console import say


def _program(name: str) -> str:
    """Spell a program of our environment so that it runs, activated or not."""
    ours = Path(sys.executable).with_name(name)
    if shutil.which(name) == str(ours) or not ours.exists():
        return name
    return shlex.quote(
        str(ours.relative_to(Path.cwd()) if ours.is_relative_to(Path.cwd()) else ours)
    )


def demo(
    folder: Annotated[Path, target_option("--output", "-o", help="Where to write.")] = Path(
        "tfw2v-demo"
    ),
) -> None:
    """Train on the docstrings installed here, show neighbors, and export. Needs no network."""
    from tfw2v.text.reading.docstrings import installed_prose

    model, serving, logs = folder / "model.w2v", folder / "serving", folder / "logs"
    say("Collecting the docstrings of Python and of the installed packages")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".txt") as text:
        text.writelines(line + "\n" for line in installed_prose())
        text.flush()
        training.train(inputs=[text.name], output=model)
    print()
    queries.similar(model=model, words=["file", "three", "error", "larger"], k=4)
    print(flush=True)
    transfer.export(model=model, savedmodel=serving, projector=logs)
    tfw2v = _program("tfw2v")
    print(
        "\nTry next:\n"
        f"  {tfw2v} similar {shlex.quote(str(model))} thread socket\n"
        f"  {tfw2v} analogy {shlex.quote(str(model))} input output read\n"
        f"  {tfw2v} serve {shlex.quote(str(serving))}\n"
        f"  {_program('tensorboard')} --logdir {shlex.quote(str(logs))}\n"
        f"  {tfw2v} train your-text.txt -o your.w2v"
    )
