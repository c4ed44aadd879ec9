"""Sequences of items as arrays."""

from typing import NamedTuple

import numpy as np


class Sequences(NamedTuple):
    """Some whole sequences, one after another.

    Attributes:
        items: int32 [N], places in a list of the items' spellings.
        starts: bool [N], whether the event is the first of its sequence.
        late: bool [N], whether it is held out. Such events end their sequence.
    """

    items: np.ndarray
    starts: np.ndarray
    late: np.ndarray
