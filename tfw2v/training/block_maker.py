"""Subsample a stretch of the corpus, cut it into blocks, and draw their windows and negatives.

This is NumPy, which frees the GIL, because TensorFlow's CPU gather is four times slower.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tfw2v.corpus.corpus import Corpus
from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError, require_type
from tfw2v.options import ModelOptions
from tfw2v.training.blocks import BLOCK, NO_SENTENCE, Blocks
from tfw2v.training.defaults import sample_of, shared_negatives
from tfw2v.training.sampling import (
    CandidateSampler,
    Subsampler,
    keep_probabilities,
    negative_probabilities,
)

_FEWEST_BLOCKS = 256  # in an epoch; a tiny corpus learns less from fewer, fuller ones
_RUN = 4  # neighbouring blocks that stay together when shuffled, as they share rows in the cache
_MARGIN = 64  # raw words read past a stretch's end for each halo word, as subsampling thins them


class BlockMaker:
    """Makes the blocks of any stretch of a corpus, in the ids of a model's vocabulary."""

    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, options: ModelOptions) -> None:
        require_type(corpus, Corpus, "a tfw2v.Corpus")
        self.corpus, self.options = corpus, options
        self.halo = min(options.window, corpus.longest_sentence - 1)
        self.span, self.shared = BLOCK + 2 * self.halo, shared_negatives(options, vocabulary)
        model_ids = corpus.vocabulary.ids_in(vocabulary)
        if model_ids.max() < 0:
            raise InputError("the corpus holds no word of the model's vocabulary")
        if not self.halo:
            raise InputError(
                "no sentence has two vocabulary words, so there are no pairs to learn from; "
                "a line is a sentence, so put each sentence's words on one line"
            )
        self._model_ids = None if corpus.vocabulary is vocabulary else model_ids
        keep = keep_probabilities(corpus.vocabulary.counts, sample_of(options, vocabulary))
        self._subsample = Subsampler(keep * (model_ids >= 0))
        self._centres = int(np.clip(keep @ corpus.vocabulary.counts // _FEWEST_BLOCKS, 1, BLOCK))
        self.sample_negatives = CandidateSampler(negative_probabilities(vocabulary.counts, options))

    def __call__(
        self, start: int, stop: int, random: np.random.Generator, *, draw_windows: bool = False
    ) -> Blocks:
        """Make, in random order, the blocks whose centres survive from `start` to `stop`."""
        corpus, margin = self.corpus, _MARGIN * self.halo
        low, high = max(start - margin, 0), min(stop + margin, len(corpus))
        ids = np.asarray(corpus.ids[low:high])
        kept = self._subsample(ids, random)
        words = ids.take(kept) if self._model_ids is None else self._model_ids.take(ids.take(kept))
        first, last = np.searchsorted(kept, [start - low, stop - low])
        run = np.arange(_RUN if self._centres == BLOCK else 1) * self._centres
        starts = random.permutation(np.arange(first, last, len(run) * self._centres))[:, None] + run
        starts = starts[starts < last]

        def framed(stream: np.ndarray, padding: int) -> np.ndarray:
            padded = np.pad(stream, (self.halo, BLOCK + self.halo), constant_values=padding)
            return sliding_window_view(padded, self.span)[starts]

        shape, window = (len(starts), BLOCK), self.options.window
        if draw_windows or self.options.architecture == "cbow":
            windows = random.integers(1, window + 1, shape, np.int32)
        else:  # the engines use the draw's expectation
            windows = np.full(shape, window, np.int32)
        windows[:, self._centres :] = 0
        windows[starts + self._centres > last, (last - first) % self._centres :] = 0
        negatives = self.sample_negatives(len(starts) * self.shared, random)
        return Blocks(
            words=framed(words, 0),
            sentences=framed(corpus.sentence_numbers(low, high).take(kept), NO_SENTENCE),
            windows=windows,
            negatives=negatives.reshape(len(starts), self.shared),
        )
