"""Folding and composing characters by tables of our own.

tensorflow-text has ops for this, but they read ICU's data files, which the stock server lacks.
"""

import functools
import unicodedata
from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf

from tfw2v.text.tokens.characters import IGNORABLE, spans

_CODE_BITS = 21
_LAST_WITH_PROPERTIES = 0x2FFFF
_MOST_ROUNDS = 8  # no character is composed of more than four


@functools.cache
def _assigned() -> list[str]:
    characters = map(chr, range(_LAST_WITH_PROPERTIES + 1))
    return [c for c in characters if unicodedata.category(c) not in ("Cn", "Co", "Cs")]


class _NumberTable(tf.Module):
    """From numbers to positive numbers. Any other key gives 0."""

    def __init__(self, entries: Mapping[int, int]) -> None:
        super().__init__()
        keys, values = np.array([*sorted(entries.items()), (2**62, 0)], np.int64).T
        self.keys, self.values = tf.Variable(keys, False), tf.Variable(values, False, dtype="int64")

    def lookup(self, keys: tf.Tensor) -> tf.Tensor:
        keys = tf.cast(keys, tf.int64)
        places = tf.searchsorted(self.keys.value(), keys)
        found = tf.gather(self.keys.value(), places) == keys
        return tf.where(found, tf.cast(tf.gather(self.values.value(), places), tf.int32), 0)


@functools.cache
def _changes(fold: Callable[[str], str]) -> dict[str, str]:
    ignorable = [chr(code) for span in spans(IGNORABLE) for code in range(span.start, span.stop)]
    return {c: folded for c in {*_assigned(), *ignorable} if (folded := fold(c)) != c}


class Folding(tf.Module):
    """Replaces each character by what a function gives for it."""

    def __init__(self, fold: Callable[[str], str]) -> None:
        super().__init__()
        changes = sorted(_changes(fold).items())
        self.rows = _NumberTable({ord(old): row for row, (old, _) in enumerate(changes, 1)})
        replacements = ["?", *(new for _, new in changes)]  # row 0 stands for an unchanged one
        self.codes = tf.Variable(np.array(list(map(ord, "".join(replacements))), "i4"), False)
        self.starts = tf.Variable(np.cumsum([0, *map(len, replacements)], dtype="i4"), False)

    def __call__(self, texts: tf.Tensor) -> tf.Tensor:
        """Fold [N] texts."""
        old = tf.strings.unicode_decode(texts, "UTF-8")
        rows, starts = self.rows.lookup(old.values), self.starts.value()
        places = tf.ragged.range(tf.gather(starts, rows), tf.gather(starts, rows + 1))
        unchanged = tf.gather(old.values, places.value_rowids())
        new = tf.where(places.values == 0, unchanged, tf.gather(self.codes.value(), places.values))
        splits = tf.gather(places.row_splits, old.row_splits)
        return _encode(tf.RaggedTensor.from_row_splits(new, splits, validate=False))


def _encode(codes: tf.RaggedTensor) -> tf.Tensor:
    return tf.strings.unicode_encode(codes, "UTF-8")


@functools.cache
def _compositions() -> dict[int, int]:
    """Return the character that each pair makes, by the pair's packed code points."""
    pairs = {}
    for character in _assigned():
        parts = unicodedata.normalize("NFD", character)
        if len(parts) > 1 and unicodedata.normalize("NFC", parts) == character:
            named = [int(code, 16) for code in unicodedata.decomposition(character).split()]
            # A Hangul syllable names no parts. It is a shorter syllable and its last letter.
            shorter = unicodedata.normalize("NFC", parts[:-1])
            first, second = named if len(named) == 2 else (ord(shorter), ord(parts[-1]))
            pairs[first << _CODE_BITS | second] = ord(character)
    return pairs


class Composing(tf.Module):
    """Turns decomposed text into NFC, by Unicode's algorithm on all characters at once.

    A character of combining class 0 is a starter. The others are marks, and belong to the starter
    before them.
    """

    def __init__(self) -> None:
        super().__init__()
        classes = {
            ord(c): unicodedata.combining(c) for c in filter(unicodedata.combining, _assigned())
        }
        self.classes, self.pairs = _NumberTable(classes), _NumberTable(_compositions())

    def _sort_marks(self, codes: tf.Tensor) -> tf.Tensor:
        classes = tf.cast(self.classes.lookup(codes), tf.int64)
        marks = tf.where(classes > 0)
        keys = tf.cumsum(tf.cast(classes == 0, tf.int64)) * 256 + classes
        order = tf.math.top_k(-tf.gather_nd(keys, marks), tf.shape(marks)[0]).indices  # stable
        return tf.tensor_scatter_nd_update(
            codes, marks, tf.gather_nd(codes, tf.gather(marks, order))
        )

    def _compose_once(
        self, codes: tf.Tensor, rows: tf.Tensor, _: tf.Tensor
    ) -> tuple[tf.Tensor, ...]:
        """Join each starter with the first character after it that makes a pair with it."""
        classes, places = self.classes.lookup(codes), tf.range(tf.size(codes))
        starters_before = tf.cumsum(tf.cast(classes == 0, tf.int32), exclusive=True)
        starters = tf.gather(places[classes == 0], tf.maximum(starters_before - 1, 0))
        pairs = tf.cast(tf.gather(codes, starters), tf.int64) * 2**_CODE_BITS
        composed = self.pairs.lookup(pairs + tf.cast(codes, tf.int64))
        previous = tf.gather(classes, tf.maximum(places - 1, 0))
        joins = (composed > 0) & ((previous == 0) | (previous < classes))
        first = tf.math.unsorted_segment_min(places[joins], starters[joins], tf.size(codes))
        joins = (tf.gather(first, starters) == places) & ~tf.gather(joins, starters)
        codes = tf.tensor_scatter_nd_update(codes, starters[joins][:, None], composed[joins])
        return codes[~joins], rows[~joins], tf.reduce_any(joins)

    def __call__(self, texts: tf.Tensor) -> tf.Tensor:
        """Compose [N] texts."""
        # The space joins nothing, so no text's first mark can reach the text before it.
        spaced = tf.strings.unicode_decode(" " + texts, "UTF-8")
        codes, rows, _ = tf.while_loop(
            lambda _codes, _rows, any_joined: any_joined,
            self._compose_once,
            (self._sort_marks(spaced.values), spaced.value_rowids(), tf.constant(True)),
            (tf.TensorShape([None]), tf.TensorShape([None]), tf.TensorShape([])),
            maximum_iterations=_MOST_ROUNDS,
        )
        composed = tf.RaggedTensor.from_value_rowids(codes, rows, spaced.nrows(), validate=False)
        return tf.strings.substr(_encode(composed), 1, -1)
