"""The events that training does not see, on which recommendations are then scored."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tfw2v.text.reading.sequences import Sequences

_MOST_SEQUENCES, _LONGEST = 50_000, 2_000


class Case(NamedTuple):
    """One sequence: what came before the held-out events, and those events."""

    before: list[str]
    held_out: list[str]


class HeldOut:
    """Keeps a random sample of the sequences that have late events, as they go by."""

    def __init__(self, items: Sequence[str]) -> None:
        self._items, self._random = np.array(items, object), np.random.default_rng(0)
        self._kept: list[tuple[float, Case]] = []

    @property
    def cases(self) -> list[Case]:
        """The sample."""
        return [case for _, case in self._kept]

    def watch(self, sequences: Iterable[Sequences]) -> Iterator[Sequences]:
        """Pass the sequences on."""
        for some in sequences:
            self.add(some)
            yield some

    def add(self, some: Sequences) -> None:
        """Let some sequences into the draw."""
        starts = np.flatnonzero(some.starts)
        stops = np.append(starts[1:], len(some.items))
        candidates = np.flatnonzero(some.late[stops - 1])
        tickets = self._random.random(len(candidates))
        highest = self._kept[-1][0] if len(self._kept) == _MOST_SEQUENCES else 1.0
        for place in np.argsort(tickets)[:_MOST_SEQUENCES].tolist():
            if tickets[place] > highest:
                break
            start, stop = starts[candidates[place]], stops[candidates[place]]
            cut = start + int(np.argmax(some.late[start:stop]))
            parts = slice(max(cut - _LONGEST, start), cut), slice(cut, min(cut + _LONGEST, stop))
            case = Case(*(self._items[some.items[part]].tolist() for part in parts))
            self._kept.append((tickets[place], case))
        self._kept = sorted(self._kept)[:_MOST_SEQUENCES]
