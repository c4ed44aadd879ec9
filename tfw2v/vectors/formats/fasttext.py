"""Reading fastText's `.bin` models: the words, and the table of words' and n-grams' rows."""

import contextlib
import io
import mmap
import shutil
import struct
import tempfile

import numpy as np

from tfw2v.errors import InputError
from tfw2v.files import naming_tmpdir
from tfw2v.vectors.formats.readers import decode_words
from tfw2v.vectors.means import mean_rows
from tfw2v.vectors.subwords import FastTextNgrams, Subwords

_MAGIC = struct.pack("<i", 793712314)
_OPTIONS = struct.Struct("<12id")  # dim first; then the model's kind at 7, buckets, min_n and max_n
_SUPERVISED = 3
_WORDS_AT_A_TIME = 1 << 15


def is_fasttext(file: io.BufferedReader) -> bool:
    """Tell a model by its start. Before 2017 it had no mark, so look at its loss and its kind."""
    head = file.peek(_OPTIONS.size)
    if len(head) < _OPTIONS.size or head.startswith(_MAGIC):
        return head.startswith(_MAGIC)
    dim, *_, loss, kind = struct.unpack_from("<8i", head)
    return 0 < dim < 1 << 16 and 1 <= loss <= 3 and 1 <= kind <= _SUPERVISED


def _mapped(file: io.BufferedReader) -> mmap.mmap:
    with contextlib.ExitStack() as stack:
        if not isinstance(getattr(file, "raw", None), io.FileIO):  # it is being decompressed
            unpacked = stack.enter_context(tempfile.TemporaryFile())
            with naming_tmpdir():
                shutil.copyfileobj(file, unpacked)
                unpacked.flush()
            return mmap.mmap(unpacked.fileno(), 0, access=mmap.ACCESS_READ)
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _parse(data: mmap.mmap, name: str) -> tuple[list[bytes], np.ndarray, FastTextNgrams]:
    def take(layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, data.read(struct.calcsize(layout)))

    is_marked = data[:4] == _MAGIC
    version = take("<2i")[1] if is_marked else 0
    dim, *_, kind, buckets, min_n, max_n = take(_OPTIONS.format)[:11]
    entries, word_count, _labels, _tokens = take("<3iq")
    pruned = take("<q")[0] if is_marked else -1
    words = []
    for _ in range(entries):
        words.append(data.read(data.find(b"\0") - data.tell()))
        data.seek(10, io.SEEK_CUR)  # the zero, its count and its kind
    if pruned >= 0 or (is_marked and take("?")[0]):
        raise InputError(
            f"{name} is a quantized fastText model; use the .bin that it was made from"
        )
    if take("<2q") != (word_count + buckets, dim):
        raise ValueError("its table does not fit its words")
    table = np.frombuffer(data, "<f4", (word_count + buckets) * dim, data.tell()).reshape(-1, dim)
    if kind == _SUPERVISED and version == 11:  # these have the option, but did not use it
        max_n = 0
    return words[:word_count], table, FastTextNgrams(min_n, max_n, buckets)


def read_fasttext(
    file: io.BufferedReader, name: str, encoding: str, limit: int | None
) -> tuple[list[str], np.ndarray, Subwords | None]:
    """Return the words, their vectors, and the n-grams, which stay memory-mapped."""
    try:
        spellings, table, ngrams = _parse(_mapped(file), name)
    except InputError:
        raise
    except (struct.error, ValueError) as error:
        raise InputError(
            f"{name} is a fastText model that is cut off or damaged: {error}"
        ) from None
    words, count = decode_words(spellings[:limit], encoding), len(spellings)
    if not (ngrams.buckets and ngrams.max_n):
        return words, table[: len(words)].copy(), None
    subwords = Subwords(ngrams, table[count:])
    vectors = np.empty((len(words), table.shape[1]), np.float32)
    for start in range(0, len(words), _WORDS_AT_A_TIME):
        some = slice(start, min(start + _WORDS_AT_A_TIME, len(words)))
        rows, offsets = ngrams.runs(words[some])
        sizes = np.diff(offsets).astype(np.float32)[:, None]
        vectors[some] = (mean_rows(subwords.table, rows, offsets) * sizes + table[some]) / (
            sizes + 1
        )
    return words, vectors, subwords
