import collections
import itertools

import numpy as np
import pytest

import tfw2v
from tfw2v.model import defaults
from tfw2v.model.state import ModelState
from tfw2v.sampling.block_maker import BlockMaker
from tfw2v.sampling.pairs import contexts_in


def pair_counts(baskets, passes, **options):
    """Count (centre, context) over passes that are cut into steps in the middle of baskets."""
    corpus = tfw2v.Corpus.from_sentences(baskets, items="unordered")
    state = ModelState.new(corpus.vocabulary, defaults.model_options(options, corpus.vocabulary))
    maker, random = BlockMaker(corpus, state.sampling()), np.random.default_rng(0)
    counts, words = collections.Counter(), corpus.vocabulary.words
    for _ in range(passes):
        for start, stop in itertools.pairwise([0, 1, 3, len(corpus) // 2 + 1, len(corpus)]):
            for centre, context in zip(*contexts_in(maker(start, stop, random)), strict=True):
                counts.update((words[centre], words[other]) for other in context if other >= 0)
    return counts


def test_every_pair_of_a_basket_is_as_likely_whatever_the_order():
    counts = pair_counts([[*"abcde"]] * 100, 40, window=1)
    assert set(counts) == set(itertools.permutations("abcde", 2))
    assert list(counts.values()) == pytest.approx([4000 * 8 / 20] * 20, rel=0.08)


@pytest.mark.parametrize("architecture", ["cbow", "skipgram"])
def test_a_basket_of_a_thousand_does_not_outweigh_a_hundred_of_ten(architecture):
    small = [[f"small{n}" for n in range(10)]] * 100
    counts = pair_counts([range(1000), *small], 60, architecture=architecture)
    of_small = sum(count for (centre, _), count in counts.items() if centre.startswith("small"))
    assert counts.total() - of_small < 0.3 * of_small
    assert len({centre for centre, _ in counts}) > 1000  # over the passes, nearly all are drawn
