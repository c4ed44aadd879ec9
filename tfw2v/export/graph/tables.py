"""Lookup tables with string keys, and other small parts of the graph."""

import functools
from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf


class StringTable(tf.Module):
    """A table that is saved with the variables, so it has no limit of size or characters."""

    def __init__(self, entries: Mapping[str, int], missing: int) -> None:
        super().__init__()
        self.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, missing)
        keys = tf.constant(np.array(list(entries), object), tf.string)
        self.table.insert(keys, np.array(list(entries.values()), np.int32))

    def lookup(self, keys: tf.Tensor) -> tf.Tensor:
        """Return the values of [N] keys."""
        return tf.ensure_shape(self.table.lookup(keys), [None])


class Replacements(tf.Module):
    """A small table from strings to strings. A key that it lacks gives the empty string."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        super().__init__()
        self.places = StringTable({key: place for place, key in enumerate(entries, 1)}, 0)
        self.values = tf.Variable(np.array(["", *entries.values()], object), trainable=False)

    def lookup(self, keys: tf.Tensor) -> tf.Tensor:
        """Return the values of [N] keys."""
        return rows_of(self.values, self.places.lookup(keys))


def rows_of(variable: tf.Variable, ids: tf.Tensor) -> tf.Tensor:
    """Gather rows; an id of -1 gives row 0.

    After one sparse read of a variable, TensorFlow would copy all of it on every plain read.
    """
    return tf.gather(variable.value(), tf.maximum(ids, 0))


def shared(function: Callable[[tf.Tensor], tf.Tensor]) -> Callable[[tf.Tensor], tf.Tensor]:
    """Make a function of [N] strings stand once in the graph, however many signatures call it."""
    traced = tf.function(function, [tf.TensorSpec([None], tf.string)], autograph=False)
    return functools.partial(traced)  # hidden from the save, which would trace it again
