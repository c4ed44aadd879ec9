"""Signs that a corpus is not being read as its owner means it."""

import itertools
import logging
import re

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError
from tfw2v.text.tokens.numbering import SENTENCE_END, Numbering

_SEPARATORS = ",;\t|"


def require_folded(known: Vocabulary) -> None:
    """Refuse to guess where folded text would miss many of a vector file's words."""
    cased = [word for word in known.words[:10_000] if word != word.lower()]
    if len(cased) > min(len(known), 10_000) / 100:
        raise InputError(
            f"the vectors have capitals, as in {cased[0]!r}; pass --tokenizer whitespace to match "
            "them, or --tokenizer words to train lower-case words beside them"
        )


def require_split(tokens: Numbering, counts: np.ndarray) -> None:
    """Notice tokens that are whole sentences. Items' names hold spaces too, but they recur."""
    sample = list(itertools.islice(tokens, 1000))
    unsplit = [token for token in sample if len(token.split()) > 2]
    if len(unsplit) > 0.8 * len(sample):
        message = (
            f"the tokens look like whole sentences, such as {unsplit[0]!r:.40}; split each into "
            "a list of words, or pass the texts to tfw2v.Corpus.from_texts"
        )
        if counts.sum() < 1.5 * np.count_nonzero(counts):
            raise InputError(message)
        logging.getLogger(__name__).warning("Unless they are items, %s", message)


def require_unicode(words: list[str]) -> None:
    """Refuse now the words that could not be saved after training."""
    try:
        "".join(words).encode()
    except UnicodeEncodeError as error:
        around = error.object[max(error.start - 10, 0) : error.end + 10]
        raise InputError(f"a token is not valid Unicode, near {around!r}") from None


def require_no_numbers_joined(start: str) -> None:
    """Notice lines of ids between commas, of which the words tokenizer would take 1,200 for one."""
    lines = start[:10_000].split()
    are_lists = all(re.fullmatch(r"[\w,-]+", line, re.ASCII) for line in lines)
    if are_lists and " " not in start[:10_000]:
        for line in lines:
            if re.search(r"\d,\d.*,", line):
                raise InputError(
                    f"lines such as {line!r:.40} look like lists of ids; give --separator ','"
                )


def require_right_separator(tokens: Numbering, numbers: np.ndarray) -> None:
    """Notice lines that are each one item, and that hold another separator."""
    ends = numbers == SENTENCE_END
    if np.count_nonzero(~ends[1:] & ~ends[:-1]) > 0.1 * np.count_nonzero(ends):
        return
    sample = list(itertools.islice(tokens, 1000))
    for separator in _SEPARATORS:
        holding = [token for token in sample if separator in token]
        if 2 * len(holding) > len(sample):
            raise InputError(
                f"whole lines, such as {holding[0]!r:.40}, are being read as one item; "
                f"give --separator {separator!r}"
            )
