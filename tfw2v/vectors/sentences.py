"""One vector for each of many texts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError
from tfw2v.text.reading.texts import as_chunks, is_dataset_or_table, is_token_list, strings_of
from tfw2v.text.tokens.numbering import SENTENCE_END, Numbering, number_sentences
from tfw2v.text.tokens.tokenizing import number_text
from tfw2v.vectors.means import mean_rows

_HALF_WEIGHT = 0.001  # the share of the corpus at which a word counts half


def rarity_weights(vocabulary: Vocabulary) -> np.ndarray:
    """Return each word's weight: Arora, Liang and Ma's smooth inverse frequency."""
    counts = vocabulary.likely_counts()
    return (_HALF_WEIGHT / (_HALF_WEIGHT + counts / counts.sum())).astype(np.float32)


def _numbered(vocabulary: Vocabulary, texts: Any) -> tuple[np.ndarray, Numbering]:
    """Treat texts or token lists as training did, up to the removal of stop words."""
    if isinstance(texts, str | bytes):
        raise InputError("expected a list of texts; got one string")
    tokens = Numbering()
    items = texts if is_dataset_or_table(texts) else list(texts)
    if isinstance(items, list) and items and is_token_list(items[0]):
        chunks = list(number_sentences(items, tokens, vocabulary.spelling))
    else:
        lines = (text.replace("\n", " ").replace("\r", " ") for text in strings_of(items))
        chunks = list(number_text(as_chunks(lines), vocabulary.cutter, tokens))
        if not vocabulary.tokenizer.recorded:
            pieces, tokens = tokens.keys_from(SENTENCE_END + 1), Numbering()
            renumbered = tokens([None, *map(vocabulary.nearest_spelling, pieces)])
            chunks = [renumbered[chunk] for chunk in chunks]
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


def sentence_means(
    vocabulary: Vocabulary, texts: Any, embed: Callable[[list[str]], tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Return each text's mean vector. `embed` gives some tokens' vectors, and which have one."""
    numbers, tokens = _numbered(vocabulary, texts)
    table, has_vector = embed(tokens.keys_from(SENTENCE_END + 1))
    counted = np.concatenate([[False], has_vector])
    counted[tokens.find(vocabulary.tokenizer.stopwords)] = False
    kept = counted[numbers]
    offsets = np.concatenate([[0], np.cumsum(kept)[numbers == SENTENCE_END]])
    return mean_rows(table, numbers[kept] - (SENTENCE_END + 1), offsets)
