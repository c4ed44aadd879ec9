"""The update as TensorFlow ops: a pure function of fixed shapes, and the loop that applies it."""

from typing import Any, NamedTuple

import tensorflow as tf

from tfw2v.training.blocks import BLOCK, MAX_UPDATE_NORM, Blocks, Rule


class Changes(NamedTuple):
    """What to add to a table. Apart from padding, whose change is zero, no row comes twice."""

    rows: tf.Tensor
    amounts: tf.Tensor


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


def _skipgram(blocks: Blocks) -> tuple[Any, Any, Any, Any]:
    """Return the input rows, their mix (none), the predicted words and their weights."""
    windows = tf.cast(tf.maximum(blocks.windows, 1), tf.float32)
    return _centres(blocks), None, blocks.words, _closeness(blocks) / windows[:, None, :]


def _cbow(blocks: Blocks) -> tuple[Any, Any, Any, Any]:
    """Return the input rows, their mix [B, span, BLOCK], the predicted words and weights."""
    context = tf.sign(_closeness(blocks))
    return blocks.words, context, _centres(blocks), tf.linalg.diag(tf.reduce_max(context, axis=1))


def _negative_sampling(words: Any, weights: Any, negatives: Any, rule: Rule) -> tuple[Any, ...]:
    """Return the output rows, how often each counts for each centre, and its label."""
    differs = tf.cast(negatives[:, :, None] != words[:, None, :], tf.float32)
    against = tf.matmul(differs, weights) * (rule.negatives / negatives.shape[1])
    labels = tf.constant([[1.0]] * words.shape[1] + [[0.0]] * negatives.shape[1])
    return tf.concat([words, negatives], 1), tf.concat([weights, against], 1), labels


def _hierarchical_softmax(words: Any, weights: Any, rule: Rule) -> tuple[Any, ...]:
    """Like `_negative_sampling`, for the nodes on each word's path."""
    turns = tf.gather(rule.paths, words)
    counts = tf.cast(turns >= 0, tf.float32)[..., None] * weights[:, :, None, :]
    turns = tf.reshape(tf.maximum(turns, 0), [words.shape[0], -1])
    labels = tf.cast(1 - turns % 2, tf.float32)[..., None]
    return turns // 2, tf.reshape(counts, [words.shape[0], -1, BLOCK]), labels


def _sum_by_sorting(rows: Any, amounts: Any) -> Changes:
    order = tf.argsort(rows)
    rows = tf.gather(rows, order)
    place = tf.cumsum(tf.cast(rows != tf.concat([rows[:1], rows[:-1]], 0), tf.int32))
    sums = tf.math.unsorted_segment_sum(tf.gather(amounts, order), place, rows.shape[0])
    return Changes(tf.tensor_scatter_nd_update(rows, place[:, None], rows), sums)


def _sum_by_hashing(rows: Any, amounts: Any) -> Changes:
    distinct, place = tf.unique(rows)
    dim = amounts.shape[1]
    if dim % 2:
        return Changes(distinct, tf.math.unsorted_segment_sum(amounts, place, tf.size(distinct)))
    # The CPU kernel adds one number at a time, so give it two floats in each.
    doubled = tf.bitcast(tf.reshape(amounts, [-1, dim // 2, 2]), tf.complex64)
    sums = tf.math.unsorted_segment_sum(doubled, place, tf.size(distinct))
    return Changes(distinct, tf.reshape(tf.bitcast(sums, tf.float32), [-1, dim]))


def _merge(rows: Any, amounts: Any, limit: Any, fixed_shape: bool) -> Changes:
    """Add up each row's changes, then clip the sum's length to `limit`."""
    add_up = _sum_by_sorting if fixed_shape else _sum_by_hashing
    distinct, sums = add_up(tf.reshape(rows, [-1]), tf.reshape(amounts, [-1, amounts.shape[-1]]))
    length = tf.sqrt(tf.reduce_sum(tf.square(sums), axis=1, keepdims=True))
    return Changes(distinct, sums * (limit / tf.maximum(length, limit)))


def update(
    inputs: Any, outputs: Any, blocks: Blocks, rate: Any, limit: Any, rule: Rule, fixed_shape: bool
) -> tuple[Changes, Changes, tf.Tensor, tf.Tensor]:
    """Return the changes to both tables, the summed loss and the number of pairs.

    Only the rows that the blocks name are read. With `fixed_shape`, every intermediate
    has a static shape, as XLA needs.
    """
    input_rows, mix, words, weights = (_cbow if rule.cbow else _skipgram)(blocks)
    if rule.hierarchical:
        output_rows, counts, labels = _hierarchical_softmax(words, weights, rule)
    else:
        output_rows, counts, labels = _negative_sampling(words, weights, blocks.negatives, rule)

    hidden = tf.gather(inputs, input_rows)
    if mix is not None:
        mean = mix / tf.maximum(tf.reduce_sum(mix, axis=1, keepdims=True), 1.0)
        hidden = tf.matmul(mean, hidden, transpose_a=True)
    targets = tf.gather(outputs, output_rows)
    sign = 1 - 2 * labels
    errors = sign * tf.matmul(targets, hidden, transpose_b=True)
    wrong = tf.sigmoid(errors)
    softplus = tf.nn.relu(errors) - tf.math.log(0.5 + tf.abs(wrong - 0.5))  # TensorFlow's is slow
    loss = tf.reduce_sum(counts * softplus)
    gradients = counts * wrong * (-rate * sign)

    input_amounts = tf.matmul(gradients, targets, transpose_a=True)
    if mix is not None:  # as in the C tool, each context word gets the whole change
        input_amounts = tf.matmul(mix, input_amounts)
    input_changes = _merge(input_rows, input_amounts, limit, fixed_shape)
    if rule.frozen is not None:  # adding -0.0 changes no number, not even -0.0
        held = tf.gather(rule.frozen, input_changes.rows)[:, None]
        input_changes = Changes(input_changes.rows, tf.where(held, -0.0, input_changes.amounts))
    return (
        input_changes,
        _merge(output_rows, tf.matmul(gradients, hidden), limit, fixed_shape),
        loss,
        tf.reduce_sum(weights),
    )


class GraphEngine:
    """Applies `update` to a batch, `group` blocks at a time."""

    def __init__(self, inputs: Any, outputs: Any, rule: Rule, group: int, xla: bool) -> None:
        self._inputs, self._outputs, self._group, self._xla = inputs, outputs, group, xla
        # As constants, these would be copied into the compiled program.
        paths, frozen = (tf.Variable(array, trainable=False) for array in (rule.paths, rule.frozen))
        self._rule = rule._replace(paths=paths, frozen=frozen if rule.frozen.any() else None)
        self.apply_group = tf.function(self._apply_group, jit_compile=xla, autograph=False)

    def _apply_group(self, blocks: Blocks, rate: Any, limit: Any, learn: tuple[bool, bool]) -> Any:
        tables = self._inputs, self._outputs
        *changes, loss, pairs = update(*tables, blocks, rate, limit, self._rule, self._xla)
        for table, (rows, amounts), wanted in zip(tables, changes, learn, strict=True):
            if wanted and self._xla:
                table.scatter_add(tf.IndexedSlices(amounts, rows))
            elif wanted:  # the CPU's scatter_add goes one number at a time
                table.scatter_update(tf.IndexedSlices(tf.gather(table, rows) + amounts, rows))
        return tf.stack([loss, pairs])

    def step(self, blocks: Blocks, rate: Any, decay: Any, learn: tuple[bool, bool]) -> tf.Tensor:
        """Train on a batch and return its [loss, pairs]."""
        size = self._group
        groups = (tf.shape(blocks.words)[0] + size - 1) // size

        def one_group(index: tf.Tensor, totals: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            def padded(field: tf.Tensor) -> tf.Tensor:
                part = field[index * size : (index + 1) * size]
                part = tf.pad(part, [[0, size - tf.shape(part)[0]], [0, 0]])
                return tf.ensure_shape(part, [size, field.shape[1]])

            group = Blocks(*map(padded, blocks))
            return index + 1, totals + self.apply_group(
                group, rate * decay, MAX_UPDATE_NORM * decay, learn
            )

        start = tf.constant(0), tf.zeros(2)
        return tf.while_loop(lambda i, _: i < groups, one_group, start, parallel_iterations=1)[1]
