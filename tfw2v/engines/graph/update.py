"""The update as TensorFlow ops: a pure function of fixed shapes, and the loop that applies it."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tfw2v.engines.graph.summing import Changes, sum_and_clip
from tfw2v.engines.rule import MAX_UPDATE_NORM, Rule, Trainable
from tfw2v.sampling.blocks import BLOCK, Blocks


def _closeness(blocks: Blocks) -> tf.Tensor:
    """[B, span, BLOCK]: window + 1 - distance where a position is in a centre's context."""
    span = blocks.words.shape[1]
    halo = (span - BLOCK) // 2
    distance = tf.abs(tf.range(span)[:, None] - tf.range(halo, halo + BLOCK))
    together = blocks.sentences[:, :, None] == blocks.sentences[:, None, halo : halo + BLOCK]
    closeness = tf.maximum(blocks.windows[:, None, :] + 1 - distance, 0)
    return tf.cast(tf.where(together & (distance > 0), closeness, 0), tf.float32)


def _centres(blocks: Blocks) -> tf.Tensor:
    halo = (blocks.words.shape[1] - BLOCK) // 2
    return blocks.words[:, halo : halo + BLOCK]


def _by_side(blocks: Blocks, before: float, after: float) -> tf.Tensor:
    """[span, BLOCK]: a weight for the positions before a centre, and one for those after it."""
    span = blocks.words.shape[1]
    halo = (span - BLOCK) // 2
    return tf.constant(np.where(np.tri(span, BLOCK, -halo), after, before), tf.float32)


def _centre_predicts_context(blocks: Blocks, backward: float) -> tuple[tf.Tensor, ...]:
    """Return the input rows, their mix (none), the predicted words and their weights."""
    windows = tf.cast(tf.maximum(blocks.windows, 1), tf.float32)
    weights = _closeness(blocks) / windows[:, None, :] * _by_side(blocks, backward, 1)
    return _centres(blocks), None, blocks.words, weights


def _context_predicts_centre(blocks: Blocks, backward: float) -> tuple[tf.Tensor, ...]:
    """Return the input rows, their mix [B, span, BLOCK], the predicted words and weights."""
    context = tf.sign(_closeness(blocks)) * _by_side(blocks, 1, backward)
    paired = tf.sign(tf.reduce_max(context, axis=1))
    return blocks.words, context, _centres(blocks), tf.linalg.diag(paired)


def _negative_sampling(
    words: tf.Tensor, weights: tf.Tensor, negatives: tf.Tensor, rule: Rule
) -> tuple[tf.Tensor, ...]:
    """Return the output rows, how often each counts for each centre, and its label."""
    differs = tf.cast(negatives[:, :, None] != words[:, None, :], tf.float32)
    against = tf.matmul(differs, weights) * (rule.negatives / negatives.shape[1])
    labels = tf.constant([[1.0]] * words.shape[1] + [[0.0]] * negatives.shape[1])
    return tf.concat([words, negatives], 1), tf.concat([weights, against], 1), labels


def _path_nodes(words: tf.Tensor, weights: tf.Tensor, paths: tf.Variable) -> tuple[tf.Tensor, ...]:
    """Like `_negative_sampling`, for the nodes on each word's path."""
    turns = tf.cast(tf.gather(paths, words), tf.int32)
    counts = tf.cast(turns >= 0, tf.float32)[..., None] * weights[:, :, None, :]
    turns = tf.reshape(tf.maximum(turns, 0), [words.shape[0], -1])
    labels = tf.cast(1 - turns % 2, tf.float32)[..., None]
    return turns // 2, tf.reshape(counts, [words.shape[0], -1, BLOCK]), labels


class Update:
    """The changes that some blocks make to both tables. Only the rows that they name are read.

    Args:
        rule: The architecture and the objective.
        xla: Give every intermediate a static shape.
        products: The type that the matrix products take. Sums of changes are always float32.
    """

    def __init__(self, rule: Rule, xla: bool, products: tf.DType) -> None:
        self._xla, self._products = xla, products
        # As constants, these would be copied into the compiled program.
        # TensorFlow would keep an int32 variable on the host, where a GPU cannot read it.
        self._rule, self._paths = rule, tf.Variable(rule.paths.astype(np.int64), trainable=False)
        self._frozen = tf.Variable(rule.frozen, trainable=False) if rule.frozen.any() else None
        self._paces = tf.Variable(rule.paces, trainable=False) if len(rule.paces) else None

    def _product(self, left: tf.Tensor, right: tf.Tensor, **transposes: bool) -> tf.Tensor:
        return tf.matmul(*(tf.cast(side, self._products) for side in (left, right)), **transposes)

    def _changes(
        self, side: int, table: tf.Tensor, rows: tf.Tensor, amounts: tf.Tensor, uses: tf.Tensor,
        limit: tf.Tensor,
    ) -> Changes:  # fmt: skip
        """Sum up the changes to the input table, which is side 0, or to the output table."""
        if self._paces is not None:
            paces = tf.gather(self._paces[side], rows)
            amounts, uses = tf.cast(amounts, tf.float32) * paces[..., None], uses * paces
        shrinks = self._rule.weight_decay * uses if self._rule.weight_decay else None
        return sum_and_clip(table, rows, amounts, shrinks, limit, self._xla)

    def _without_frozen(self, changes: Changes) -> Changes:
        rows, amounts = changes
        if (frozen := self._frozen) is not None:  # adding -0.0 changes no bit
            held = frozen.value() if rows is None else tf.gather(frozen, rows)
            amounts = tf.where(held[:, None], -0.0, amounts)
        return Changes(rows, amounts)

    def __call__(
        self, tables: Sequence[tf.Variable], blocks: Blocks, rate: tf.Tensor, limit: tf.Tensor
    ) -> tuple[Changes, Changes, tf.Tensor]:
        """Return the changes to each table, and the summed [loss, pairs]."""
        (inputs, outputs), rule = tables, self._rule
        pair_up = _context_predicts_centre if rule.averages_context else _centre_predicts_context
        input_rows, mix, words, weights = pair_up(blocks, rule.backward_weight)
        if rule.follows_paths:
            output_rows, counts, labels = _path_nodes(words, weights, self._paths)
        else:
            output_rows, counts, labels = _negative_sampling(words, weights, blocks.negatives, rule)

        hidden = tf.gather(inputs, input_rows)
        if mix is not None:
            mean = tf.math.divide_no_nan(mix, tf.reduce_sum(mix, axis=1, keepdims=True))
            hidden = self._product(mean, hidden, transpose_a=True)
        targets, sign = tf.gather(outputs, output_rows), 1 - 2 * labels
        errors = sign * tf.cast(self._product(targets, hidden, transpose_b=True), tf.float32)
        wrong = tf.sigmoid(errors)
        softplus = tf.nn.relu(errors) - tf.math.log(0.5 + tf.abs(wrong - 0.5))  # tf's own is slow
        gradients = counts * wrong * (-rate * sign)

        # As in the C tool, each row of a mean gets the whole change.
        amounts = self._product(gradients, targets, transpose_a=True)
        if mix is not None:
            amounts = self._product(mix, amounts)
        output_amounts = self._product(gradients, hidden)

        input_uses = tf.reduce_sum(weights, axis=1) if mix is None else tf.reduce_sum(mix, axis=2)
        output_uses = tf.reduce_sum(counts if rule.follows_paths else counts * labels, axis=2)
        of_inputs = self._changes(0, inputs, input_rows, amounts, rate * input_uses, limit)
        return (
            self._without_frozen(of_inputs),
            self._changes(1, outputs, output_rows, output_amounts, rate * output_uses, limit),
            tf.stack([tf.reduce_sum(counts * softplus), tf.reduce_sum(weights)]),
        )


class GraphEngine:
    """Applies the update to a batch, `group` blocks at a time."""

    def __init__(
        self,
        tables: Sequence[tf.Variable],
        rule: Rule,
        group: int,
        xla: bool,
        products: tf.DType = tf.float32,
    ) -> None:
        self._tables, self._group, self._xla = tables, group, xla
        self._update = Update(rule, xla, products)
        self.apply_group = tf.function(self._apply_group, jit_compile=xla, autograph=False)

    def _apply_group(
        self, blocks: Blocks, rate: tf.Tensor, limit: tf.Tensor, learn: Trainable
    ) -> tf.Tensor:
        *changes, totals = self._update(self._tables, blocks, rate, limit)
        for table, (rows, amounts), wanted in zip(self._tables, changes, learn, strict=True):
            if wanted and rows is None:
                table.assign_add(amounts, read_value=False)
            elif wanted and self._xla:
                table.scatter_add(tf.IndexedSlices(amounts, rows))
            elif wanted:  # the CPU's scatter_add goes one number at a time
                table.scatter_update(tf.IndexedSlices(tf.gather(table, rows) + amounts, rows))
        return totals

    def step(
        self, blocks: Blocks, rate: tf.Tensor, decay: tf.Tensor, learn: Trainable
    ) -> tf.Tensor:
        """Train on a batch and return its [loss, pairs]."""
        size = self._group
        groups = (tf.shape(blocks.words)[0] + size - 1) // size

        def one_group(index: tf.Tensor, totals: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            def padded(field: tf.Tensor) -> tf.Tensor:
                part = field[index * size : (index + 1) * size]
                part = tf.pad(part, [[0, size - tf.shape(part)[0]], [0, 0]])
                return tf.ensure_shape(part, [size, field.shape[1]])

            group, factor = Blocks(*map(padded, blocks)), decay[index * size]
            limit = MAX_UPDATE_NORM * factor
            return index + 1, totals + self.apply_group(group, rate * factor, limit, learn)

        start = tf.constant(0), tf.zeros(2)
        return tf.while_loop(lambda i, _: i < groups, one_group, start, parallel_iterations=1)[1]
