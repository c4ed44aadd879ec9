"""Working on a request a slice at a time, so that its memory does not follow its size."""

from collections.abc import Callable

import tensorflow as tf

_CHARACTERS, _LONGEST_TAIL = 1 << 16, 200

Function = Callable[[tf.Tensor], tf.Tensor]


def by_words(
    function: Function, words: tf.Tensor, nothing: tf.Tensor, size: int = 128
) -> tf.Tensor:
    """Return `function(words)`, a row for each word. `nothing` is its result for none."""
    return tf.while_loop(
        lambda first, _: first < tf.size(words),
        lambda first, done: (
            first + size,
            tf.concat([done, function(words[first : first + size])], 0),
        ),
        (tf.constant(0), nothing),
        (tf.TensorShape([]), tf.TensorShape([None, *nothing.shape[1:]])),
        parallel_iterations=1,
    )[1]


def sum_by_texts(function: Function, lines: tf.Tensor, width: int, boundary: str) -> tf.Tensor:
    """Return `function(lines)`, [N, width], where a line's result is the sum of its parts'.

    Short lines go together. A long one is cut after the character `boundary`, if one is near.
    """
    lengths = tf.strings.length(lines, unit="UTF8_CHAR")
    ends = tf.cumsum(lengths)
    tail = f"[^\\x{{{ord(boundary):x}}}]{{0,{_LONGEST_TAIL}}}$"

    def add_slice(row: tf.Tensor, offset: tf.Tensor, sums: tf.Tensor) -> tuple[tf.Tensor, ...]:
        fitting = tf.searchsorted(ends, [ends[row] - lengths[row] + _CHARACTERS], "right")[0]
        stop, has_more = tf.maximum(fitting, row + 1), lengths[row] - offset > _CHARACTERS
        parts = tf.strings.substr(lines[row:stop], offset, _CHARACTERS, unit="UTF8_CHAR")
        parts = tf.where(has_more, tf.strings.regex_replace(parts, tail, ""), parts)
        sums = tf.tensor_scatter_nd_add(sums, tf.range(row, stop)[:, None], function(parts))
        offset += tf.strings.length(parts[0], unit="UTF8_CHAR")
        return tf.where(has_more, row, stop), tf.where(has_more, offset, 0), sums

    return tf.while_loop(
        lambda row, *_: row < tf.size(lines),
        add_slice,
        (tf.constant(0), tf.constant(0), tf.zeros([tf.size(lines), width])),
        (tf.TensorShape([]), tf.TensorShape([]), tf.TensorShape([None, width])),
        parallel_iterations=1,
    )[2]
