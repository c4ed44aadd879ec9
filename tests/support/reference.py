"""word2vec pair by pair in float64 NumPy: what both engines must match on a block."""

import numpy as np

BLOCK = 16


def _examples(blocks, rule):
    """Yield (input rows, what each counts for, true word, weight) for one block."""
    (words,), (sentences,), (windows,) = blocks[:3]
    halo = (len(words) - BLOCK) // 2
    for centre, window in enumerate(windows, halo):
        context = [
            position
            for position in range(len(words))
            if 0 < abs(position - centre) <= window and sentences[position] == sentences[centre]
        ]
        if not rule.averages_context:
            for position in context:
                chance = np.mean([abs(position - centre) <= w for w in range(1, window + 1)])
                side = rule.backward_weight if position < centre else 1
                yield [words[centre]], [1], words[position], chance * side
        elif context:
            sides = [rule.backward_weight if position > centre else 1 for position in context]
            yield list(words[context]), sides, words[centre], 1.0


def _decisions(word, blocks, rule):
    """Yield (output row, label, weight) for one example."""
    if rule.follows_paths:
        for turn in rule.paths[word]:
            if turn >= 0:
                yield turn // 2, 1 - turn % 2, 1.0
        return
    yield word, 1, 1.0
    for negative in blocks.negatives[0]:
        if negative != word:
            yield negative, 0, rule.negatives / blocks.negatives.shape[1]


def descend(inputs, outputs, blocks, rule, *, whole_change=True):
    """Return the loss, the pairs, and minus the gradient of each table.

    With `whole_change`, each row of a mean gets the undivided change, as in the C tool.
    """
    loss = pairs = 0.0
    into_inputs, into_outputs = np.zeros(inputs.shape), np.zeros(outputs.shape)
    for rows, sides, word, weight in _examples(blocks, rule):
        pairs += weight
        hidden = np.average(inputs[rows].astype(float), 0, sides)
        for row, label, share in _decisions(word, blocks, rule):
            score = hidden @ outputs[row]
            loss += weight * share * np.logaddexp(0, -score if label else score)
            step = weight * share * (label - np.exp(-np.logaddexp(0, -score)))
            into_outputs[row] += step * hidden
            for own, side in zip(rows, sides, strict=True):
                divisor = 1 if whole_change else sum(sides)
                into_inputs[own] += side * step * outputs[row] / divisor
    return loss, pairs, into_inputs, into_outputs


def _uses(inputs, outputs, blocks, rule):
    """Return how often each row of each table stands for a word of a pair."""
    of_inputs, of_outputs = np.zeros(len(inputs)), np.zeros(len(outputs))
    for rows, sides, word, weight in _examples(blocks, rule):
        for row, side in zip(rows, sides, strict=True):
            of_inputs[row] += side * weight
        path = rule.paths[word] if rule.follows_paths else None
        of_outputs[word if path is None else path[path >= 0] // 2] += weight
    return of_inputs, of_outputs


def update(inputs, outputs, blocks, rule, rate):
    """Return both tables after one block, then the loss and the pairs."""
    loss, pairs, *directions = descend(inputs, outputs, blocks, rule)
    uses = _uses(inputs, outputs, blocks, rule)
    directions[0][rule.frozen] = uses[0][rule.frozen] = 0
    tables, rates = [], rate * rule.paces[..., None] if len(rule.paces) else (rate, rate)
    for table, direction, used, own in zip((inputs, outputs), directions, uses, rates, strict=True):
        step = own / np.maximum(np.linalg.norm(own * direction, axis=1)[:, None], 1)
        shrink = np.minimum(step * rule.weight_decay * used[:, None], 1)
        tables.append(table * (1 - shrink) + step * direction)
    return *tables, loss, pairs
