"""The pipeline's loops over words. They hold no GIL, so several steps can be made at once."""

import numpy as np

from tfw2v.jit import entry_point, inlined
from tfw2v.sampling.blocks import NO_SENTENCE, SENTENCE_NUMBERS
from tfw2v.sampling.distributions import alias_table
from tfw2v.sampling.recycling import Recycler

_BITS = 31  # of a random number, and of a chance
_USUAL_BASKET = 10


def _table(chances: np.ndarray, *ids: np.ndarray) -> np.ndarray:
    """Lay each chance beside its ids, so that one cache miss fetches them all."""
    return np.stack([np.rint(chances * 2**_BITS).astype(np.int64), *ids], axis=1).astype(np.uint32)


def _seed(random: np.random.Generator) -> int:
    return int(random.integers(2**63))


@inlined
def _advance(state: int) -> tuple[int, int]:
    """Return a linear congruential generator's next state, and its best bits."""
    state = state * 6364136223846793005 + 1442695040888963407
    return state, state >> (64 - _BITS) & (2**_BITS - 1)


@entry_point
def _subsample(
    ids: np.ndarray,
    ends: np.ndarray,
    table: np.ndarray,
    state: int,
    start: int,
    stop: int,
    out: np.ndarray,
    count: int,
) -> tuple[int, int, int]:
    first = last = count
    begin = 0
    for sentence in range(len(ends)):
        number = sentence % SENTENCE_NUMBERS
        for position in range(begin, ends[sentence]):
            word = np.uintp(ids[np.uintp(position)])  # unsigned indices need no check for a sign
            out[0, np.uintp(count)], out[1, np.uintp(count)] = table[word, 1], number
            state, toss = _advance(state)
            count += toss < table[word, 0]
            if position < stop:
                first, last = count if position < start else first, count
        begin = ends[sentence]
    return first, last, count


class Subsampler:
    """Keeps each token with its word's probability, and gives it a new id."""

    def __init__(self, probabilities: np.ndarray, new_ids: np.ndarray, padding: int) -> None:
        self._table, self._padding = _table(probabilities, new_ids), padding
        self._memory = Recycler()

    def __call__(
        self, ids: np.ndarray, ends: np.ndarray, start: int, stop: int, random: np.random.Generator
    ) -> tuple[np.ndarray, int, int]:
        """Return the survivors' ids and sentences, [2, N], and where `start` and `stop` went."""
        padding, seed = self._padding, _seed(random)
        out = self._memory.integers(2 * (len(ids) + 2 * padding)).reshape(2, -1)
        first, last, end = _subsample(ids, ends, self._table, seed, start, stop, out, padding)
        out[:, :padding] = out[:, end : end + padding] = [[0], [NO_SENTENCE]]
        return out[:, : end + padding], first, last


@entry_point
def _shuffle(ids: np.ndarray, ends: np.ndarray, sizes: np.ndarray, state: int) -> None:
    count = begin = 0
    for basket in range(len(ends)):
        for place in range(begin, begin + sizes[basket]):  # Fisher and Yates, cut short
            state, toss = _advance(state)
            other = place + (toss * (ends[basket] - place) >> _BITS)
            drawn, ids[other] = ids[other], ids[place]
            ids[count] = drawn
            count += 1
        begin = ends[basket]


def shuffle_baskets(
    ids: np.ndarray, ends: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return each basket's items in random order, and the new ends.

    A wholesale order says less about each of its items, so of n > 10 only √(10 n) are drawn.
    """
    sizes, shuffled = np.diff(ends, prepend=0), np.array(ids)
    sizes = np.minimum(sizes, np.rint(np.sqrt(_USUAL_BASKET * sizes)).astype(np.int64))
    _shuffle(shuffled, ends, sizes, _seed(random))
    shuffled.flags.writeable = ids.flags.writeable  # or numba would compile the next loop again
    return shuffled[: sizes.sum()], np.cumsum(sizes)


@entry_point
def copy_frames(stream: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    """Fill each row of `out` with the values of `stream` from one of `starts`."""
    for row in range(len(starts)):
        source, target = stream[starts[row] :], out[row]
        for column in range(len(target)):
            target[column] = source[column]


@entry_point
def _draw(table: np.ndarray, state: int, out: np.ndarray) -> None:
    for place in range(len(out)):
        state, pick = _advance(state)
        state, toss = _advance(state)
        column = np.uintp(pick * len(table) >> _BITS)
        out[place] = table[column, 1 + (toss >= table[column, 0])]  # a branch would be slower


class CandidateSampler:
    """Draws ids from any distribution in constant time.

    TensorFlow's candidate samplers keep state, so their draws could not be made again.
    """

    def __init__(self, probabilities: np.ndarray) -> None:
        own, alias = alias_table(probabilities)
        self._table = _table(own, np.arange(len(own)), alias)

    def fill(self, out: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Draw ids into a contiguous int32 array, and return it."""
        _draw(self._table, _seed(random), out.reshape(-1))
        return out
