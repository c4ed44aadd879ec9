"""Subsample a stretch of the corpus, cut it into blocks, and draw their windows and negatives."""

import numpy as np

from tfw2v.corpus.corpus import Corpus
from tfw2v.errors import InputError, require_type
from tfw2v.jit import LINE
from tfw2v.sampling.blocks import BLOCK, Blocks
from tfw2v.sampling.distributions import Sampling, keep_probabilities
from tfw2v.sampling.draws import CandidateSampler, Subsampler, copy_frames, shuffle_baskets
from tfw2v.sampling.recycling import Recycler
from tfw2v.text.reading.cells import SINGLE_ITEMS

_FEWEST_BLOCKS = 256  # in an epoch; a tiny corpus learns less from fewer, fuller ones
_RUN = 4  # neighbouring blocks that stay together when shuffled, as they share rows in the cache
_MARGIN = 64  # raw words read past a stretch's end for each halo word, as subsampling thins them


def _empty_blocks(count: int, widths: tuple[int, ...], memory: Recycler) -> Blocks:
    """Start each field on a cache line, or TensorFlow would copy it."""
    rows = -(-count // LINE) * LINE
    parts = np.split(memory.integers(rows * sum(widths)), rows * np.cumsum(widths[:-1]))
    return Blocks(
        *(part.reshape(rows, width)[:count] for part, width in zip(parts, widths, strict=True))
    )


class BlockMaker:
    """Makes the blocks of any stretch of a corpus, in the ids of a model's vocabulary."""

    def __init__(self, corpus: Corpus, sampling: Sampling) -> None:
        require_type(corpus, Corpus, "a tfw2v.Corpus")
        self.corpus, self.sampling = corpus, sampling
        self.halo = min(sampling.window, corpus.longest_sentence - 1)
        self.span, self.shared = BLOCK + 2 * self.halo, sampling.shared_negatives
        self.widths = self.span, self.span, BLOCK, self.shared
        model_ids = corpus.vocabulary.ids_in(sampling.vocabulary)
        if model_ids.max() < 0:
            raise InputError("the corpus holds no word of the model's vocabulary")
        if not self.halo:
            raise InputError(
                "no sentence has two vocabulary words, so there are no pairs to learn from; "
                f"a line is a sentence, so put each sentence's words on one line, or {SINGLE_ITEMS}"
            )
        keep = keep_probabilities(corpus.vocabulary.counts, sampling.sample)
        keep *= model_ids >= 0
        self._subsample = Subsampler(keep, model_ids, self.span)
        self._centres = int(np.clip(keep @ corpus.vocabulary.counts // _FEWEST_BLOCKS, 1, BLOCK))
        self._memory = Recycler()
        self.negatives = CandidateSampler(sampling.negative_chances)

    def _stretch(
        self, start: int, stop: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, int, int]:
        """Return some ids, their sentences' ends, and where in them the centres start and stop."""
        corpus, margin = self.corpus, _MARGIN * self.halo
        if self.sampling.shuffles:  # a basket belongs to the stretch in which it starts
            low, high = corpus.offsets[np.searchsorted(corpus.offsets, [start, stop])].tolist()
        else:
            low, high = max(start - margin, 0), min(stop + margin, len(corpus))
        ids, ends = np.asarray(corpus.ids[low:high]), corpus.sentence_ends(low, high)
        if not self.sampling.shuffles:
            return ids, ends, start - low, stop - low
        ids, ends = shuffle_baskets(ids, ends, random)
        return ids, ends, 0, len(ids)

    def __call__(self, start: int, stop: int, random: np.random.Generator) -> Blocks:
        """Make, in random order, the blocks whose centres survive from `start` to `stop`."""
        stream, first, last = self._subsample(*self._stretch(start, stop, random), random)
        run = np.arange(_RUN if self._centres == BLOCK else 1) * self._centres
        starts = random.permutation(np.arange(first, last, len(run) * self._centres))[:, None] + run
        starts = starts[starts < last]

        blocks = _empty_blocks(len(starts), self.widths, self._memory)
        edges = starts - self.halo
        copy_frames(stream[0], edges, blocks.words)
        copy_frames(stream[1], edges, blocks.sentences)
        self.negatives.fill(blocks.negatives, random)
        windows, window = blocks.windows, self.sampling.window
        if self.sampling.draws_windows:
            windows[:] = random.integers(1, window + 1, windows.shape, np.int32)
        else:  # the engines use the draw's expectation
            windows[:] = window
        windows[:, self._centres :] = 0
        windows[starts + self._centres > last, (last - first) % self._centres :] = 0
        return blocks
