"""One vector for each of many texts."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError
from tfw2v.text.numbering import END, Numbering, number_sentences
from tfw2v.text.texts import as_chunks, strings_of
from tfw2v.text.tokenizing import number_text

_NUMBERS_AT_A_TIME = 1 << 18


def _is_token_list(item: Any) -> bool:
    return isinstance(item, Iterable) and not isinstance(item, str | bytes)


def _numbered(vocabulary: Vocabulary, texts: Any) -> tuple[np.ndarray, Numbering]:
    """Treat texts or token lists as training did, up to the removal of stop words."""
    if isinstance(texts, str | bytes):
        raise InputError("expected a list of texts; got one string")
    tokens = Numbering()
    items = (
        texts if hasattr(texts, "as_numpy_iterator") or hasattr(texts, "columns") else list(texts)
    )
    if isinstance(items, list) and items and _is_token_list(items[0]):
        chunks = list(number_sentences(items, tokens, vocabulary.spelling))
    else:
        lines = (text.replace("\n", " ").replace("\r", " ") for text in strings_of(items))
        chunks = list(number_text(as_chunks(lines), vocabulary.tokenizer, tokens))
    numbers = np.concatenate(
        [np.zeros(0, np.int32), *vocabulary.phrases.apply_numbers(chunks, tokens)]
    )
    return numbers, tokens


def tokenize(vocabulary: Vocabulary, texts: Any) -> list[list[str]]:
    """Return each text's tokens, unknown words included."""
    numbers, tokens = _numbered(vocabulary, texts)
    return tokens.spell_sentences(
        numbers[~np.isin(numbers, tokens.find(vocabulary.tokenizer.stopwords))]
    )


def sentence_ids(vocabulary: Vocabulary, texts: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of all the texts' known words, and the offsets of each text's."""
    numbers, tokens = _numbered(vocabulary, texts)
    ids = np.array([vocabulary.ids.get(token, -1) for token in tokens.keys_from(END)])[numbers]
    known = ids >= 0
    return ids[known], np.concatenate([[0], np.cumsum(known)[numbers == END]])


def mean_rows(table: np.ndarray, scales: Any, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the mean of each run of scaled rows, or zeros for an empty run."""
    lengths = np.diff(offsets)
    means = np.zeros((len(lengths), table.shape[1]), np.float32)
    # Runs of one length make one batched product, which is far faster than a sum for each.
    order = np.argsort(lengths, kind="stable")
    for same in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        length = int(lengths[same].max(initial=0))
        width = min(length, _NUMBERS_AT_A_TIME // table.shape[1] + 1) or 1
        for runs in np.array_split(
            same, len(same) * width * table.shape[1] // _NUMBERS_AT_A_TIME + 1
        ):
            for start in range(0, length, width):
                rows = ids[offsets[runs, None] + np.arange(start, min(start + width, length))]
                means[runs] += (scales[rows][:, None] / length @ table.take(rows, axis=0))[:, 0]
    return means
