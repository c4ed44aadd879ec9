"""Bytes to text, a bounded chunk at a time."""

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import IO

from tfw2v.archives import PathLike, naming_damage, reading
from tfw2v.errors import InputError

CHUNK = 1 << 20

# Text holds no NUL, so one search finds both binary data and undecodable bytes, with their line.
codecs.register_error("tfw2v-nul", lambda error: ("\0", error.end))


def decode(
    stream: IO[bytes], name: PathLike, encoding: str, option: str = "--encoding"
) -> Iterator[str]:
    r"""Yield a stream's text, with "\n" for every line ending and no byte-order marks."""
    text, line = io.TextIOWrapper(stream, encoding, "tfw2v-nul"), 1
    try:
        with naming_damage(name):
            while chunk := text.read(CHUNK):
                if "\0" in chunk:
                    line += chunk.count("\n", 0, chunk.index("\0"))
                    raise UnicodeError
                line += chunk.count("\n")
                yield chunk.replace("\ufeff", "")
    except UnicodeError:
        raise InputError(
            f"{name}, line {line:,}: this is not {encoding} text. Unless the file is binary or "
            f"was cut off in the middle of a character, name its encoding with {option} "
            "(such as gbk, big5, utf-16 or cp1252)"
        ) from None


def lines(chunks: Iterable[str]) -> Iterator[str]:
    """Regroup chunks into lines, each with its line break."""
    unfinished: list[str] = []
    for chunk in chunks:
        *whole, rest = chunk.split("\n")
        if whole:
            whole[0], unfinished = "".join([*unfinished, whole[0]]), []
            yield from (line + "\n" for line in whole)
        unfinished.append(rest)
    if last := "".join(unfinished):
        yield last + "\n"


def read_text(path: PathLike, encoding: str = "utf-8", option: str = "--encoding") -> str:
    """Read a small file whole."""
    with reading(path) as (name, stream):
        return "".join(decode(stream, name, encoding, option))
