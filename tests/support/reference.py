"""word2vec pair by pair in float64 NumPy: what both engines must match on a block."""

import numpy as np

BLOCK = 16


def _examples(blocks, rule):
    """Yield (input rows, true word, weight) for one block."""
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
                yield [words[centre]], words[position], chance
        elif context:
            yield list(words[context]), words[centre], 1.0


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


def _pieces(word, rule):
    rows, offsets = rule.subwords
    return rows[offsets[word] : offsets[word + 1]] if len(rows) else [word]


def descend(inputs, outputs, blocks, rule, *, whole_change=True):
    """Return the loss, the pairs, and minus the gradient of each table.

    With `whole_change`, each row of a mean gets the undivided change, as in the C tool.
    """
    loss = pairs = 0.0
    into_inputs, into_outputs = np.zeros(inputs.shape), np.zeros(outputs.shape)
    for rows, word, weight in _examples(blocks, rule):
        pairs += weight
        each = [_pieces(row, rule) for row in rows]
        hidden = np.mean([inputs[own].astype(float).mean(axis=0) for own in each], axis=0)
        for row, label, share in _decisions(word, blocks, rule):
            score = hidden @ outputs[row]
            loss += weight * share * np.logaddexp(0, -score if label else score)
            step = weight * share * (label - np.exp(-np.logaddexp(0, -score)))
            into_outputs[row] += step * hidden
            for own in each:
                divisor = 1 if whole_change else len(each) * len(own)
                np.add.at(into_inputs, own, step * outputs[row] / divisor)
    return loss, pairs, into_inputs, into_outputs


def update(inputs, outputs, blocks, rule, rate):
    """Return both tables after one block, then the loss and the pairs."""
    loss, pairs, *directions = descend(inputs, outputs, blocks, rule)
    directions[0][rule.frozen] = 0
    tables = []
    for table, direction in zip((inputs, outputs), directions, strict=True):
        change = rate * direction
        tables.append(table + change / np.maximum(np.linalg.norm(change, axis=1)[:, None], 1))
    return *tables, loss, pairs
