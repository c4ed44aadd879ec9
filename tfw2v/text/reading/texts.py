"""Texts that are already in memory: any iterable, a pandas Series or a `tf.data.Dataset`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from tfw2v.errors import InputError
from tfw2v.text.reading.cells import SINGLE_ITEMS
from tfw2v.text.reading.decoding import CHUNK

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # half an emoji is common in cut-off JSON


def _is_missing(value: Any) -> bool:
    """Tell None, NaN and pandas' NA, without importing pandas."""
    return (
        value is None or type(value).__name__ in ("NAType", "NaTType") or (value != value) is True
    )


def is_dataset_or_table(source: Any) -> bool:
    """Tell a `tf.data.Dataset`, a data frame or a column, whose first item does not show that."""
    return hasattr(source, "as_numpy_iterator") or hasattr(source, "columns") or _is_column(source)


def _is_column(source: Any) -> bool:
    """Tell an array, a tensor or a data frame that is one column of texts."""
    if tuple(getattr(source, "shape", ()))[1:] != (1,):
        return False
    return hasattr(source, "columns") or np.asarray(source).dtype.kind in "OSUT"


def is_token_list(item: Any) -> bool:
    """Tell a sentence that is already cut from a text."""
    return isinstance(item, Iterable) and not isinstance(item, str | bytes)


def _elements(texts: Any) -> Iterable[Any]:
    if _is_column(texts):
        return np.asarray(texts)[:, 0]
    if isinstance(texts, str | bytes | Mapping) or hasattr(texts, "columns"):
        raise InputError(f"expected a list or a column of texts; got one {type(texts).__name__}")
    if not hasattr(texts, "as_numpy_iterator"):
        return texts if isinstance(texts, Iterable) else [texts]
    if getattr(texts.element_spec, "dtype", None) != "string":
        raise InputError(f"the dataset must hold strings alone; it holds {texts.element_spec}")
    batches = texts.batch(1024) if texts.element_spec.shape.rank == 0 else texts
    return (text for batch in batches.as_numpy_iterator() for text in batch.flat)


def strings_of(texts: Any, encoding: str = "utf-8") -> Iterator[str]:
    """Yield each text as a string. A missing one is empty."""
    for number, text in enumerate(_elements(texts), 1):
        if isinstance(text, str):
            yield text
        elif isinstance(text, bytes):
            try:
                yield text.decode(encoding)
            except UnicodeError:
                raise InputError(f"text {number:,} is not {encoding}; name its encoding") from None
        elif _is_missing(text.item() if getattr(text, "shape", None) == () else text):
            yield ""
        else:
            raise InputError(
                f"text {number:,} must be a string; got {text!r:.60}. "
                f"For lists of tokens use Corpus.from_sentences; {SINGLE_ITEMS}"
            )


def as_chunks(texts: Iterable[str]) -> Iterator[str]:
    """Join texts, a line or more each, into chunks like those that a file gives."""

    def cleaned(batch: list[str]) -> Iterator[str]:
        text = "\n".join([*batch, ""]).replace("\r\n", "\n").replace("\r", "\n")
        text = _NOT_TEXT.sub(" ", text).replace("\ufeff", "")
        return (text[start : start + CHUNK] for start in range(0, len(text), CHUNK))

    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size >= CHUNK // 2:
            yield from cleaned(batch)
            batch, size = [], 0
    yield from cleaned(batch)
