"""All that a model knows, as plain data."""

import dataclasses
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary, Word
from tfw2v.engines.rule import NO_PACES, NO_PATHS, Rule
from tfw2v.errors import InputError
from tfw2v.machine import require_memory
from tfw2v.model import defaults
from tfw2v.model.architectures import ARCHITECTURES, Architecture
from tfw2v.model.huffman import HuffmanTree
from tfw2v.model.objectives import OBJECTIVES, Objective
from tfw2v.options import ModelOptions
from tfw2v.sampling.distributions import Sampling, keep_probabilities, negative_probabilities
from tfw2v.vectors.loading import require_words_as_outputs
from tfw2v.vectors.recommending import Predictor
from tfw2v.vectors.subword_fitting import fit_subwords, spelling_shares
from tfw2v.vectors.subwords import Ngrams, Subwords
from tfw2v.vectors.word_vectors import Neighbors, WordVectors, as_list, top_words


class Progress(NamedTuple):
    """How far a model has come."""

    epochs: int = 0  # that it has finished
    passes: int = 0  # that were drawn for them; each has its own random numbers


@dataclasses.dataclass(eq=False)
class ModelState:
    """A model without Keras. Saving, loading, continuing and checkpoints work on this.

    Attributes:
        inputs: float32 [V + buckets, D]: the words' vectors, then any n-grams'.
        outputs: float32 [V, D]: what the vectors are scored against.
        frozen: bool [V], the words whose vectors stay as they are.
        paces: See `Rule`. They belong to the new text of a continued model, and are not saved.
    """

    vocabulary: Vocabulary
    options: ModelOptions
    inputs: np.ndarray
    outputs: np.ndarray
    tree: HuffmanTree | None
    frozen: np.ndarray
    progress: Progress = Progress()
    paces: np.ndarray = dataclasses.field(default_factory=lambda: NO_PACES)

    @classmethod
    def new(cls, vocabulary: Vocabulary, options: ModelOptions) -> "ModelState":
        """Draw vectors from ±1/dim, as gensim does. N-grams are zero until they are fitted."""
        options, words = defaults.with_buckets(options, vocabulary), len(vocabulary)
        require_feasible(words, options)
        inputs = np.zeros((words + (options.buckets or 0), options.dim), np.float32)
        vectors = np.random.default_rng(options.seed).random(dtype=np.float32, out=inputs[:words])
        vectors -= 0.5
        vectors *= 2 / options.dim
        has_tree = OBJECTIVES[options.objective].has_tree
        tree = HuffmanTree.from_counts(vocabulary.counts) if has_tree else None
        outputs = np.zeros(vectors.shape, np.float32)
        return cls(vocabulary, options, inputs, outputs, tree, np.zeros(words, bool))

    def with_tables(self, inputs: np.ndarray, outputs: np.ndarray) -> "ModelState":
        """Return a copy with other tables."""
        return dataclasses.replace(self, inputs=inputs, outputs=outputs)

    @property
    def architecture(self) -> Architecture:
        """What the option of that name stands for."""
        return ARCHITECTURES[self.options.architecture]

    @property
    def objective(self) -> Objective:
        """What the option of that name stands for."""
        return OBJECTIVES[self.options.objective]

    @property
    def paths(self) -> np.ndarray:
        """Each word's way through the tree, if there is one."""
        return self.tree.paths if self.tree else NO_PATHS

    def words_checksum(self) -> int:
        """Return what tells these words from others."""
        return zlib.crc32("\0".join(self.vocabulary.words).encode())

    def vectors(self) -> WordVectors:
        """Return the word vectors."""
        table, ngram_rows = np.split(self.inputs, [len(self.vocabulary)])
        subwords = Subwords(ngrams, ngram_rows) if (ngrams := Ngrams.of(self.options)) else None
        predictor = Predictor.of(self.vocabulary, self.options, self.outputs)
        return WordVectors(self.vocabulary, table, subwords, predictor)

    def inputs_with_subwords(self, move_words: bool) -> np.ndarray:
        """Return `inputs` with the n-grams fitted, and each word moved towards their mean."""
        ngrams, words = Ngrams.of(self.options), self.vocabulary.words
        assert ngrams
        vectors = np.array(self.inputs[: len(words)])
        subwords = fit_subwords(self.vocabulary, vectors, ngrams)
        spelt = subwords.vectors(words)
        # What an earlier fit has moved must not be moved again.
        shares = spelling_shares(self.vocabulary) * (self.paces[0] if len(self.paces) else 1)
        moving = move_words & ~self.frozen & spelt.any(axis=1)
        vectors[moving] += shares[moving, None].astype(np.float32) * (spelt - vectors)[moving]
        return np.concatenate([vectors, subwords.table])

    def output_vectors(self) -> WordVectors:
        """Return the output table by word."""
        require_words_as_outputs(self.objective.has_tree)
        return WordVectors(self.vocabulary, self.outputs)

    def predict_words(self, words: Word | Iterable[Word], topn: int) -> Neighbors:
        """Return the likeliest (word, probability) pairs."""
        given = self.vectors()[as_list(words)]
        if not len(given):
            raise InputError("predict_words needs at least one word")
        scores = (self.architecture.hidden(given) @ self.outputs.T).astype(np.float64)
        mean = np.mean([self.objective.probabilities(self, row) for row in scores], axis=0)
        return top_words(self.vocabulary, mean, topn)

    # What sampling and the engines are told

    def negative_chances(self) -> np.ndarray:
        """Return each word's chance to be drawn as a negative."""
        return negative_probabilities(self.vocabulary.counts, self.options)

    def sampling(self) -> Sampling:
        """Return how blocks are drawn for this model."""
        return Sampling(
            vocabulary=self.vocabulary,
            window=self.options.window,
            draws_windows=self.architecture.draws_windows,
            shuffles=self.vocabulary.item_order == "unordered",
            sample=defaults.sample(self.options, self.vocabulary),
            shared_negatives=defaults.shared_negatives(self.options, self.vocabulary),
            negative_chances=self.negative_chances(),
            seed=self.options.seed,
        )

    def frozen_rows(self) -> np.ndarray:
        """Return `frozen`, checked, for every input row."""
        words = np.asarray(self.frozen)
        if words.dtype != bool or words.shape != (len(self.vocabulary),):
            raise InputError(f"model.frozen must be {len(self.vocabulary):,} bools, one a word")
        return np.pad(words, (0, self.options.buckets or 0))

    def rule(self) -> Rule:
        """Return what an engine must know."""
        kind = self.architecture.averages_context, self.objective.has_tree
        negatives = float(self.options.negatives)
        return Rule(
            *kind,
            negatives,
            self.paths,
            self.frozen_rows(),
            defaults.weight_decay(self.options, self.vocabulary),
            defaults.backward_weight(self.vocabulary),
            self.paces,
        )

    def uses_per_pair(self, text: Vocabulary) -> list[np.ndarray]:
        """Return, for the rows of each table, how many of a pair's scores they are in on a text."""
        ids, sample = text.ids_in(self.vocabulary), defaults.sample(self.options, self.vocabulary)
        kept = (keep_probabilities(text.counts, sample) * text.counts)[ids >= 0]
        shares = np.bincount(ids[ids >= 0], kept / kept.sum(), len(self.vocabulary))
        outputs = self.objective.output_uses(self, shares)
        inputs = shares * outputs.sum() * self.architecture.inputs_per_pair(self.options.window)
        return [np.pad(inputs, (0, self.options.buckets or 0)), outputs]


def require_feasible(words: int, options: ModelOptions) -> None:
    """Refuse a model that is too large for its objective or for this machine."""
    remedy = "lower --max-vocab or raise --min-count"
    if words > (most := OBJECTIVES[options.objective].most_words):
        raise InputError(f"full softmax takes up to {most:,} words, not {words:,}; {remedy}")
    rows = words + (options.buckets or 0)
    size = 4 * (2 * rows + words) * options.dim  # two tables, and a copy of one as it is read
    sizes = "--dim or --buckets" if options.subwords else "--dim"
    require_memory(size, f"{rows:,} rows of {options.dim:,} numbers", f"lower {sizes}, {remedy}")
