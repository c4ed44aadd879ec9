"""Finding a pattern's matches with TensorFlow's core ops, which can only replace them."""

import tensorflow as tf


def as_lines(texts: tf.Tensor) -> tf.Tensor:
    """Make each text one line of valid UTF-8, as reading does. Bad bytes would fail the batch."""
    texts = tf.strings.regex_replace(valid_utf8(texts), r"[\r\n\x00]", " ")
    return tf.strings.regex_replace(texts, "\ufeff", "")


def valid_utf8(texts: tf.Tensor) -> tf.Tensor:
    """Replace bytes that are not text."""
    return tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")


def holding(characters: str, texts: tf.Tensor) -> tf.Tensor:
    """Tell which texts hold any of a kind of characters."""
    return tf.strings.regex_full_match(texts, f"(?s:.*[{characters}].*)")


def split_at_matches(lines: tf.Tensor, pattern: str) -> tuple[tf.RaggedTensor, tf.Tensor]:
    """Cut [N] lines into what lies between matches and the matches, by turns.

    Returns:
        The [N, None] parts, and the places of the matches among their values.
    """
    parts = tf.strings.split(tf.strings.regex_replace(lines, pattern, "\n\\0\n"), "\n")
    # A line with m matches has 2m + 1 parts.
    matches = tf.RaggedTensor.from_row_lengths(
        tf.range((tf.size(parts.values, tf.int64) - parts.nrows()) // 2),
        parts.row_lengths() // 2,
        validate=False,
    )
    return parts, 2 * matches.values + 1 + matches.value_rowids()


def find_all(lines: tf.Tensor, pattern: str) -> tf.RaggedTensor:
    """Return the [N, None] matches in [N] lines."""
    parts, places = split_at_matches(lines, pattern)
    matches = tf.gather(parts.values, places)
    return tf.RaggedTensor.from_row_lengths(matches, parts.row_lengths() // 2, validate=False)


def keep(tokens: tf.RaggedTensor, kept: tf.Tensor) -> tf.RaggedTensor:
    """Return the rows without the values that `kept` rules out."""
    before = tf.concat([[0], tf.cumsum(tf.cast(kept, tf.int32))], 0)
    splits = tf.gather(before, tokens.row_splits)
    return tf.RaggedTensor.from_row_splits(tokens.values[kept], splits, validate=False)
