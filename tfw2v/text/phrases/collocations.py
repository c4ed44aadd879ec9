"""Counting and joining neighbouring tokens, on arrays of token numbers."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tfw2v.text.tokens.numbering import SENTENCE_END, Numbering

MOST_CONNECTORS = 16  # between a phrase's two words
_PAIRS_PER_BUCKET, _MOST_BUCKETS = 1 << 22, 1 << 10
_SCATTER = 0x9E3779B97F4A7C15  # odd, so multiplying by it spreads keys evenly and can be undone

WORD, CONNECTOR, BARRIER = 0, 1, 2
"""A token's role: it may end a phrase, stand inside one, or be in none."""


class Candidates(NamedTuple):
    """A chunk's possible phrases: two words with only connectors between."""

    first: np.ndarray  # positions
    last: np.ndarray
    keys: np.ndarray  # uint64: the number of all but the last token, then the last token's


class Keys:
    """Packs a candidate of any length into 64 bits, by numbering its beginnings too."""

    def __init__(self, roles: np.ndarray) -> None:
        self.roles, self._beginnings = roles, Numbering()
        self._roles_matter = bool((roles == CONNECTOR).any())

    def _extend(self, beginnings: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        distinct, places = np.unique(self._pack(beginnings, tokens), return_inverse=True)
        return self._beginnings(distinct.tolist())[places] + len(self.roles)

    @staticmethod
    def _pack(beginnings: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        return np.stack([tokens, beginnings], axis=1).astype("<u4", copy=False).view("<u8")[:, 0]

    def find(self, chunk: np.ndarray) -> Candidates:
        """List the candidates that lie wholly in a chunk, in order."""
        roles = self.roles.take(chunk)
        if self._roles_matter:
            solid = np.flatnonzero(roles != CONNECTOR)
            is_word = roles[solid] == WORD
            pair = np.flatnonzero(
                is_word[:-1] & is_word[1:] & (np.diff(solid) <= MOST_CONNECTORS + 1)
            )
            first, last = solid[pair], solid[pair + 1]
        else:
            first = np.flatnonzero((roles[:-1] | roles[1:]) == WORD)
            last = first + 1
        beginnings, longer, depth = chunk.take(first), np.flatnonzero(last - first > 1), 1
        while longer.size:
            beginnings[longer] = self._extend(beginnings[longer], chunk[first[longer] + depth])
            depth += 1
            longer = longer[last[longer] - first[longer] > depth]
        return Candidates(first, last, self._pack(beginnings, chunk.take(last)))

    def unfinished(self, chunk: np.ndarray) -> int:
        """Return where a candidate starts that the next chunk might end, or the chunk's length."""
        tail = self.roles[chunk[-MOST_CONNECTORS - 1 :]]
        solid = np.flatnonzero(tail != CONNECTOR)
        waits = solid.size and tail[solid[-1]] == WORD
        return len(chunk) - len(tail) + int(solid[-1]) if waits else len(chunk)

    def ends(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the numbers of the candidates' first and last tokens."""
        shorter = np.array([0, *self._beginnings.keys_from(SENTENCE_END + 1)], np.uint64) >> 32
        first = keys >> 32
        while (longer := np.flatnonzero(first >= len(self.roles))).size:
            first[longer] = shorter[first[longer] - len(self.roles)]
        return first, keys & 0xFFFFFFFF

    def unpack(self, keys: np.ndarray) -> Iterator[list[int]]:
        """Yield the numbers of all of each candidate's tokens."""
        beginnings = self._beginnings.keys_from(SENTENCE_END)
        for key in keys.tolist():
            beginning, numbers = key >> 32, [key & 0xFFFFFFFF]
            while beginning >= len(self.roles):
                beginning, number = divmod(beginnings[beginning - len(self.roles)], 1 << 32)
                numbers.append(number)
            yield [beginning, *reversed(numbers)]


def _run_starts(ordered: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.concatenate([[ordered.size > 0], ordered[1:] != ordered[:-1]]))


def count_candidates(
    chunks: Iterable[np.ndarray], keys: Keys, tokens: int, min_count: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the keys that occur `min_count` times, their counts, and how many keys occur at all.

    Each chunk's counts go to disk in buckets, so memory does not grow with the text.
    """
    buckets = min(tokens // _PAIRS_PER_BUCKET + 1, _MOST_BUCKETS)
    bounds = np.array([2**64 * bucket // buckets for bucket in range(buckets)], np.uint64)
    with tempfile.TemporaryFile() as file:
        places, held = [], np.zeros(0, np.int32)
        for chunk in chunks:
            chunk = np.concatenate([held, chunk])
            held = chunk[keys.unfinished(chunk) :]
            ordered = np.sort(keys.find(chunk).keys * np.uint64(_SCATTER))
            starts = _run_starts(ordered)
            distinct, counts = ordered[starts], np.diff(starts, append=len(ordered))
            places.append(
                file.tell() + 16 * np.append(np.searchsorted(distinct, bounds), len(starts))
            )
            file.write(np.stack([distinct, counts.view(np.uint64)], axis=1).data)

        frequent, total = [], 0
        for bucket in range(buckets):
            data = bytearray()
            for place in places:
                file.seek(place[bucket])
                data += file.read(place[bucket + 1] - place[bucket])
            rows = np.frombuffer(data, np.uint64).reshape(-1, 2)
            rows = rows.take(np.argsort(rows[:, 0], kind="stable"), axis=0)
            starts = _run_starts(rows[:, 0])
            counts = np.add.reduceat(rows[:, 1], starts)
            frequent.append((rows[starts[counts >= min_count], 0], counts[counts >= min_count]))
            total += len(starts)
    found, counts = map(np.concatenate, zip(*frequent, strict=True))
    return found * np.uint64(pow(_SCATTER, -1, 2**64)), counts.astype(np.int64), total


def join_candidates(
    chunks: Iterable[np.ndarray], keys: Keys, phrases: np.ndarray, joined: np.ndarray
) -> Iterator[np.ndarray]:
    """Replace each of the keys `phrases` by its number in `joined`, from left to right."""
    order = np.argsort(phrases)
    phrases, joined = np.append(phrases[order], np.uint64(2**64 - 1)), joined[order]

    def bit(packed: np.ndarray) -> np.ndarray:
        return (packed * np.uint64(_SCATTER) >> 42).view(np.int64)

    maybe = np.zeros(1 << 22, bool)  # spares nearly every candidate the search
    maybe[bit(phrases)] = True
    held = np.zeros(0, np.int32)
    for chunk in chunks:
        chunk = np.concatenate([held, chunk])
        first, last, packed = keys.find(chunk)
        hits = np.flatnonzero(maybe.take(bit(packed)))
        hits = hits[phrases[np.searchsorted(phrases, packed[hits])] == packed[hits]]
        # Where hits share a word, the first takes it: every other one of such a run wins.
        number = np.arange(len(hits))
        opens_run = first[hits] != np.roll(last[hits], 1)
        hits = hits[(number - np.maximum.accumulate(number * opens_run)) % 2 == 0]

        end = keys.unfinished(chunk)
        end = len(chunk) if hits.size and last[hits[-1]] == end else end
        held = chunk[end:]
        chunk[first[hits]] = joined[np.searchsorted(phrases, packed[hits])]
        kept, swallowed = np.ones(end, bool), first[hits] + 1
        while hits.size:
            kept[swallowed] = False
            more = swallowed < last[hits]
            hits, swallowed = hits[more], swallowed[more] + 1
        yield chunk[:end][kept]
    yield held
