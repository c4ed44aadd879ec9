"""HTML entities, read as the `words` tokenizer reads them."""

import html.entities

import tensorflow as tf
import tensorflow_text as tf_text

from tfw2v.export.graph.tables import Replacements
from tfw2v.text.tokens.tokenizer import ENTITY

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
    low = [html.unescape(f"&#{number};") for number in range(_REMAPPED)]
    return tf.where(
        numbers < _REMAPPED,
        tf.gather(low, tf.minimum(numbers, _REMAPPED - 1)),
        tf.strings.unicode_encode(numbers[:, None], "UTF-8"),
    )


class Unescape(tf.Module):
    """Replaces each entity by its character."""

    def __init__(self) -> None:
        super().__init__()
        named = {name[:-1]: text for name, text in html.entities.html5.items() if name[-1] == ";"}
        self.named = Replacements(named)

    def __call__(self, texts: tf.Tensor) -> tf.Tensor:
        """Return [N] texts without entities."""
        pattern = f"([A-Za-z]?){ENTITY.pattern}"
        pieces = tf_text.regex_split(texts, pattern, keep_delim_regex_pattern=pattern)
        places = tf.where(tf.strings.regex_full_match(pieces.values, pattern))
        found = tf.gather_nd(pieces.values, places)
        letter, name, end = (tf.strings.regex_replace(found, pattern, f"\\{n}") for n in (1, 2, 3))
        is_number = tf.strings.regex_full_match(name, "#.*")
        character = tf.where(is_number, _numbered(name), self.named.lookup(name))
        known = (is_number | (character != "")) & ((end != "") | (letter == ""))
        read = tf.where(known, letter + character, tf.strings.regex_replace(found, "amp;", ""))
        pieces = pieces.with_values(tf.tensor_scatter_nd_update(pieces.values, places, read))
        return tf.strings.reduce_join(pieces, axis=1)
