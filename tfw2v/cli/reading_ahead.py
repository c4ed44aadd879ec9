"""Reading a corpus in another process while this one loads TensorFlow.

Run as a program, this reads pickled file names and options, and writes the pickled corpus.
"""

import contextlib
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tfw2v.cli.terminal import speaking_as_a_command
from tfw2v.corpus.corpus import Corpus
from tfw2v.machine import usable_cores

_MOST_BYTES = 1 << 27  # the ids come back in memory, and beyond this the wait is not felt


@contextlib.contextmanager
def reading_ahead(files: list[Path], options: dict[str, Any]) -> Iterator[Callable[[], Any]]:
    """Start to read, and yield a wait for the corpus. That gives None if it was not read."""
    can_reread = files and all(file.is_file() for file in files)
    if not can_reread or usable_cores() == 1 or sum(f.stat().st_size for f in files) > _MOST_BYTES:
        yield lambda: None
        return
    command, pipe = (sys.executable, "-P", "-m", __name__), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as helper:
        assert helper.stdin

        def wait() -> Corpus | None:
            corpus, messages = helper.communicate()
            if helper.returncode:  # the caller's own reading will say why
                return None
            sys.stderr.write(messages.decode(sys.stderr.encoding))
            return pickle.loads(corpus)

        try:
            with contextlib.suppress(BrokenPipeError):
                helper.stdin.write(pickle.dumps((files, options)))
                helper.stdin.flush()
            yield wait
        finally:
            helper.kill()


if __name__ == "__main__":
    names, settings = pickle.load(sys.stdin.buffer)
    with speaking_as_a_command():
        sys.stdout.buffer.write(pickle.dumps(Corpus.from_files(names, **settings)))
