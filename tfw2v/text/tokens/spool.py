"""Token numbers kept on disk, to be read again without the text."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator

import numpy as np

from tfw2v.machine import require_memory
from tfw2v.text.tokens.numbering import SENTENCE_END, Numbering

_CHUNK_BYTES = 1 << 22
_BYTES_PER_TOKEN = 200  # a Python string, its dict entry and its count


class Spool:
    """A stream of token numbers in a temporary file, and how often each occurs.

    The file has no name, so it goes with the process however that ends.
    """

    def __init__(self, chunks: Iterable[np.ndarray], tokens: Numbering) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        counts = np.zeros(1, np.int64)
        for chunk in chunks:
            if len(counts) < len(tokens):
                counts = np.pad(counts, (0, len(tokens)))
                size, purpose = len(tokens) * _BYTES_PER_TOKEN, f"{len(tokens):,} distinct tokens"
                require_memory(2 * size, f"counting beyond {purpose}", "clean the text first")
            np.add.at(counts, chunk, 1)
            self._file.write(chunk.data)
        counts[SENTENCE_END] = 0
        self.counts = np.pad(counts, (0, len(tokens)))[: len(tokens)]

    def __iter__(self) -> Iterator[np.ndarray]:
        self._file.seek(0)
        while data := self._file.read(_CHUNK_BYTES):
            yield np.frombuffer(data, np.int32)
