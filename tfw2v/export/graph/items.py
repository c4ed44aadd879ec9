"""Cutting lines into items, as `text/tokens/items.py` does in Python."""

import tensorflow as tf

from tfw2v.export.graph.patterns import find_all, keep
from tfw2v.text.tokens.characters import WHITE_SPACE
from tfw2v.text.tokens.items import QUOTED, item_pattern


def _stripped(cells: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_replace(cells, f"^[{WHITE_SPACE}]+|[{WHITE_SPACE}]+$", "")


def split_items(lines: tf.Tensor, separator: str, quoted: bool) -> tf.RaggedTensor:
    """Return the [N, None] items of [N] lines, without the empty ones."""
    if quoted:
        cells = find_all(lines + separator, item_pattern(separator))
        items = _stripped(tf.strings.regex_replace(cells.values, ".$", ""))
        inside = tf.strings.regex_replace(items, f"^{QUOTED}$", r"\1")
        unquoted = _stripped(tf.strings.regex_replace(inside, '""', '"'))
        items = tf.where(inside != items, unquoted, items)
    else:
        cells = tf.strings.split(lines, separator)
        items = _stripped(cells.values)
    return keep(cells.with_values(items), items != "")
