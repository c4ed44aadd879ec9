"""Writing the word2vec text and binary formats."""

import logging
import re
from collections.abc import Iterator

import numpy as np

from tfw2v.archives import format_suffix
from tfw2v.errors import InputError
from tfw2v.files import PathLike, writing

_SEPARATOR = re.compile(r"[ \t\n\r\v\f\0]")
_NUMBERS_AT_A_TIME = 1 << 18


def is_binary(path: PathLike, binary: bool | None) -> bool:
    """Settle a file's format: as told, or else by its name."""
    return format_suffix(path) == ".bin" if binary is None else binary


def _respellings(words: list[str]) -> dict[str, str]:
    """Turn white space into "_", and add more at the end until no two words are alike."""
    if all(words) and not _SEPARATOR.search("".join(words)):
        return {}
    taken, respelt = set(words), {}
    for word in words:
        if not word or _SEPARATOR.search(word):
            spelling = _SEPARATOR.sub("_", word)
            while spelling in taken:
                spelling += "_"
            taken.add(spelling)
            respelt[word] = spelling
    return respelt


def _chunks(vectors: np.ndarray) -> Iterator[np.ndarray]:
    step = _NUMBERS_AT_A_TIME // vectors.shape[1] + 1
    for start in range(0, len(vectors), step):
        chunk = np.ascontiguousarray(vectors[start : start + step], "<f4")
        if not np.isfinite(chunk).all():
            raise InputError("the vectors hold NaN or infinity, so they were not written")
        yield chunk


def text_rows(vectors: np.ndarray, separator: bytes) -> Iterator[bytes]:
    """Yield each row in the shortest digits that read back as the same float32."""
    import orjson

    for chunk in _chunks(vectors):
        rows = orjson.dumps(chunk, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
        yield from rows.replace(b",", separator).split(b"]" + separator + b"[")


def write_vectors(
    path: PathLike, words: list[str], vectors: np.ndarray, binary: bool | None
) -> dict[str, str]:
    """Write a vector file whole or not at all; return the words that had to be respelt."""
    respelt = _respellings(words)
    names = (respelt.get(word, word).encode() for word in words)
    rows = text_rows(vectors, b" ")
    if is_binary(path, binary):
        rows = (row.tobytes() for chunk in _chunks(vectors) for row in chunk)
    with writing(path) as file:
        file.write(b"%d %d\n" % vectors.shape)
        file.writelines(map(b"%b %b\n".__mod__, zip(names, rows, strict=True)))
    if respelt:
        logging.getLogger(__name__).warning(
            "%d words hold white space, which the format cannot; %r, for one, is written as %r",
            len(respelt),
            *next(iter(respelt.items())),
        )
    return respelt
