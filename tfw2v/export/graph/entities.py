"""HTML entities, read as the `words` tokenizer reads them."""

import html.entities
import sys

import tensorflow as tf

from tfw2v.export.graph.patterns import split_at_matches
from tfw2v.export.graph.tables import Replacements
from tfw2v.text.tokens.markup import ENTITY, character_of

_REMAPPED = 160  # HTML reads lower numbers as Windows-1252
_MOST_DIGITS = 7
_DIGITS = [int(chr(c), 16) if chr(c) in "0123456789abcdefABCDEF" else 0 for c in range(256)]


def _numbered(names: tf.Tensor) -> tf.Tensor:
    """Return the character of each name such as "#20013" or "#x4e2d"."""
    digits = tf.strings.regex_replace(names, "^#[xX]?", "")
    codes = tf.cast(tf.io.decode_raw(digits, tf.uint8, fixed_length=_MOST_DIGITS), tf.int32)
    base = tf.where(tf.strings.regex_full_match(names, "#[xX].*"), 16, 10)[:, None]
    powers = tf.strings.length(digits)[:, None] - 1 - tf.range(_MOST_DIGITS)
    worth = base ** tf.clip_by_value(powers, 0, _MOST_DIGITS - 1)
    numbers = tf.reduce_sum(tf.gather(_DIGITS, codes) * worth, axis=1)
    low = [character_of(f"#{number}") for number in range(_REMAPPED)]
    # HTML drops the code points that Unicode sets aside as no character.
    dropped = (numbers % 0x10000 >= 0xFFFE) | ((numbers >= 0xFDD0) & (numbers <= 0xFDEF))
    high = tf.strings.unicode_encode(numbers[:, None], "UTF-8")
    high = tf.where(dropped & (numbers <= sys.maxunicode), "", high)
    return tf.where(numbers < _REMAPPED, tf.gather(low, tf.minimum(numbers, _REMAPPED - 1)), high)


class Unescape(tf.Module):
    """Replaces each entity by its character."""

    def __init__(self) -> None:
        super().__init__()
        named = {name[:-1]: text for name, text in html.entities.html5.items() if name[-1] == ";"}
        self.named = Replacements(named)

    def __call__(self, lines: tf.Tensor) -> tf.Tensor:
        """Return [N] lines without entities."""
        parts, places = split_at_matches(lines, ENTITY)
        found, between, earlier = (
            tf.gather(parts.values, tf.maximum(places - back, 0)) for back in range(3)
        )
        is_first = (
            tf.gather(parts.row_starts(), tf.gather(parts.value_rowids(), places)) == places - 1
        )
        before = tf.where(is_first, between, earlier + between)
        after_letter = tf.strings.regex_full_match(before, ".*[A-Za-z]")

        name, semicolon = (tf.strings.regex_replace(found, ENTITY, f"\\{n}") for n in (1, 2))
        is_number = tf.strings.regex_full_match(name, "#.*")
        character = tf.where(is_number, _numbered(name), self.named.lookup(name))
        known = (is_number | (character != "")) & ((semicolon != "") | ~after_letter)
        character = tf.strings.regex_replace(character, "\n", " ")
        read = tf.where(known, character, tf.strings.regex_replace(found, "amp;", ""))
        parts = parts.with_values(tf.tensor_scatter_nd_update(parts.values, places[:, None], read))
        return tf.strings.reduce_join(parts, axis=1)
