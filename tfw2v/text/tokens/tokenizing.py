"""The one pass over the text: from chunks to token numbers."""

import functools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np

from tfw2v.errors import InputError
from tfw2v.machine import usable_cores
from tfw2v.text.reading.decoding import CHUNK, lines
from tfw2v.text.tokens.characters import HAN
from tfw2v.text.tokens.cutting import Cutter
from tfw2v.text.tokens.numbering import SENTENCE_END, Numbering, number_sentences
from tfw2v.text.tokens.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tfw2v.text.tokens.pieces import Pieces

Survey = Callable[[Iterable[str]], Iterable[tuple[Tokenizer, str]]]

LONGEST_PIECE = 1_000_000
_MOST_HELPERS = 8  # numbering, on one thread, cannot keep up with more

# Where a chunk may end, best first. A tag may hold spaces, and Chinese may have none at all.
_LAST_LINE = re.compile(r".*\n", re.DOTALL)
_LAST_TAG = re.compile(".*>", re.DOTALL)
_LAST_SPACE = re.compile(r".*\s", re.DOTALL)
_LAST_STOP = re.compile(r".*[\s。，！？；、]", re.DOTALL)
_LAST_HAN = re.compile(f".*[{HAN}]", re.DOTALL)


def _require_short(piece: str) -> None:
    if len(piece) > LONGEST_PIECE:
        raise InputError(
            f"the text runs for over {LONGEST_PIECE:,} characters unbroken, from {piece[:20]!r}"
        )


def _token_numbers(
    texts: Iterable["Pieces"], cutter: Cutter, tokens: Numbering
) -> Iterator[np.ndarray]:
    """Turn piece numbers into token numbers. Piece p's are `numbers[bounds[p]:bounds[p + 1]]`."""
    numbers, bounds = np.array([SENTENCE_END], np.int32), np.array([0, 1], np.int32)
    for pieces, new, first_new in texts:
        if new:
            _require_short(max(new, key=len))
            spellings, sizes = cutter.split_pieces(new)
            known = bounds[first_new]
            numbers = np.concatenate([numbers[:known], tokens(spellings)])
            bounds = np.concatenate(
                [bounds[: first_new + 1], known + np.cumsum(sizes, dtype=np.int32)]
            )
        places = bounds.take(pieces)
        lengths = bounds[1:].take(pieces) - places
        if not (lengths == 1).all():
            places = np.repeat(places + lengths - np.cumsum(lengths, dtype=np.int32), lengths)
            places += np.arange(len(places), dtype=np.int32)
        yield numbers.take(places)


def _whole_pieces(chunks: Iterable[str], stops: list[re.Pattern[str]]) -> Iterator[str]:
    """Move each chunk's end back to where no word is cut."""
    unfinished = ""
    for chunk in chunks:
        text = unfinished + chunk
        end = 0
        for stop in stops:
            end = max(end, match.end() if (match := stop.match(text)) else 0)
            if len(text) - end <= LONGEST_PIECE:
                break
        unfinished = text[end:]
        _require_short(unfinished)
        yield text[:end]
    yield unfinished


def _map_ahead[In, Out](
    function: Callable[[In], Out], chunks: Iterable[In], helpers: int
) -> Iterator[Out]:
    """Map on threads, in order, holding only a few chunks at a time."""
    with ThreadPoolExecutor(helpers) as pool:
        waiting: deque[Future[Out]] = deque()
        for chunk in chunks:
            waiting.append(pool.submit(function, chunk))
            if len(waiting) > helpers + 1:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def number_text(
    chunks: Iterable[str], cutter: Cutter, tokens: Numbering, survey: Survey | None = None
) -> Iterator[np.ndarray]:
    """Yield int32 arrays of token numbers.

    Args:
        chunks: The text. A chunk may end inside a word.
        cutter: What cuts it.
        tokens: What numbers its tokens.
        survey: Gives each chunk its tokenizer, where the text decides whether it is segmented.
    """
    tokenizer = cutter.tokenizer
    if not tokenizer.splits_at_spaces:
        yield from number_sentences((cutter.split_line(x[:-1]) for x in lines(chunks)), tokens)
        return
    from tfw2v.text.tokens.pieces import PieceTable  # imports numba

    stops = [_LAST_LINE, _LAST_TAG, _LAST_STOP, _LAST_HAN] if tokenizer.folds else [_LAST_SPACE]
    whole, helpers = _whole_pieces(chunks, stops), min(usable_cores(), _MOST_HELPERS)
    if survey:
        cutter_for = functools.cache(Cutter)
        jobs = ((cutter_for(settled), text) for settled, text in survey(whole))
    else:
        jobs = ((cutter, text) for text in whole)
    prepared = _map_ahead(lambda job: Cutter.prepare(*job), jobs, helpers)
    # A dictionary word may end in "!", so then nothing is trimmed.
    table = PieceTable(LONGEST_PIECE + CHUNK, trim=tokenizer.folds and not tokenizer.user_dict)
    yield from _token_numbers(_map_ahead(table, prepared, 1), cutter, tokens)
