"""Trained vectors and their queries, under gensim's names where gensim has one."""

import functools
import itertools
import numbers
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary, Word
from tfw2v.errors import InputError, require_count
from tfw2v.files import PathLike
from tfw2v.gensim_names import with_hints
from tfw2v.vectors import recommending
from tfw2v.vectors.formats.writers import write_vectors
from tfw2v.vectors.recommending import Predictor
from tfw2v.vectors.search import best, inverse_lengths, nearest, unit
from tfw2v.vectors.sentences import rarity_weights, sentence_means, tokenize
from tfw2v.vectors.subwords import Subwords

Query = Word | np.ndarray
Neighbors = list[tuple[str, float]]


def as_list(queries: Any) -> list[Any]:
    """Take one word or vector, or none, as a list of them."""
    if queries is None:
        return []
    is_vector = isinstance(queries, np.ndarray) and queries.ndim == 1 and queries.dtype.kind == "f"
    return [queries] if is_vector or isinstance(queries, str | numbers.Integral) else list(queries)


def _first_rows(restrict_vocab: int | None) -> slice:
    return slice(
        None if restrict_vocab is None else require_count("restrict_vocab", restrict_vocab, 1)
    )


def _named(vocabulary: Vocabulary, ids: Any, scores: Any, left_out: Any, topn: int) -> Neighbors:
    pairs = zip(ids, scores, strict=True)
    return [(vocabulary.words[row], score) for row, score in pairs if row not in left_out][:topn]


def top_words(
    vocabulary: Vocabulary, scores: np.ndarray, topn: int, left_out: Iterable[Any] = ()
) -> Neighbors:
    """Return the (word, score) pairs with the highest of [V] scores."""
    skipped = set(map(vocabulary.find, left_out))
    ids, top = best(scores, require_count("topn", topn, 0) + len(skipped))
    return _named(vocabulary, ids.tolist(), top.tolist(), skipped, topn)


@with_hints
class WordVectors:
    """Words and their vectors. A query word is folded as the training text was.

    Args:
        vocabulary: A `Vocabulary`, or a list of distinct words.
        vectors: [V, D], one row for each word.
        subwords: What gives vectors to words outside the vocabulary.
        predictor: What `recommend` ranks by. Without one, it ranks by cosine.

    Attributes:
        vocabulary: The words, their counts and their tokenizer.
        vectors: Read-only float32 [V, D].
    """

    def __init__(
        self,
        vocabulary: Vocabulary | Sequence[str],
        vectors: Any,
        subwords: Subwords | None = None,
        predictor: Predictor | None = None,
    ) -> None:
        if not isinstance(vocabulary, Vocabulary):
            vocabulary = Vocabulary([str(word) for word in vocabulary])
            if len(vocabulary.ids) < len(vocabulary):
                raise InputError("the words must be distinct")
        self.vocabulary, self.subwords, self.predictor = vocabulary, subwords, predictor
        self.vectors = np.asarray(vectors, np.float32).view()
        self.vectors.flags.writeable = False  # the rows' lengths are cached
        if self.vectors.ndim != 2 or len(self.vectors) != len(vocabulary) or not self.vectors.size:
            raise InputError(
                f"{len(vocabulary):,} words need as many rows; got shape {self.vectors.shape}"
            )

    @property
    def index_to_key(self) -> list[str]:
        """The word of each row."""
        return self.vocabulary.words

    @property
    def key_to_index(self) -> dict[str, int]:
        """The row of each word."""
        return self.vocabulary.ids

    @property
    def vector_size(self) -> int:
        """The length of each vector."""
        return int(self.vectors.shape[1])

    @functools.cached_property
    def inverse_lengths(self) -> np.ndarray:
        """One over each vector's length, or zero for a zero vector."""
        return inverse_lengths(self.vectors)

    @functools.cached_property
    def _rarity_weights(self) -> np.ndarray:
        return rarity_weights(self.vocabulary)

    def __len__(self) -> int:
        return len(self.vocabulary)

    def __iter__(self) -> Iterator[str]:
        return iter(self.vocabulary)

    def __contains__(self, word: object) -> bool:
        return word in self.vocabulary

    def __getitem__(self, words: Word | Iterable[Word]) -> np.ndarray:
        """Return one word's vector, or a row for each of several words."""
        if isinstance(words, str) or not isinstance(words, Iterable):
            return self.get_vector(words)
        words = list(words)
        vectors, has_vector = self.embed(list(map(self.vocabulary.spelling_of, words)))
        for word in itertools.compress(words, ~has_vector):
            self.vocabulary.id_of(word)
        return vectors

    def embed(self, tokens: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """Return the vectors of tokens, as spelt, and which have one. The others get zeros."""
        ids = np.fromiter(map(self.vocabulary.exact_id, tokens), np.intp, len(tokens))
        vectors, has_vector = self.vectors[ids], ids >= 0
        vectors[~has_vector] = 0
        if self.subwords and not has_vector.all():
            unseen = [n for n in np.flatnonzero(~has_vector).tolist() if isinstance(tokens[n], str)]
            vectors[unseen] = self.subwords.vectors([tokens[place] for place in unseen])
            has_vector[unseen] = vectors[unseen].any(axis=1)
        return vectors, has_vector

    def has_vector(self, word: object) -> bool:
        """Tell whether a word is `in` the vocabulary, or gets a vector from its n-grams."""
        return word in self or bool(self.embed([self.vocabulary.spelling_of(word)])[1][0])

    def __repr__(self) -> str:
        return f"<WordVectors of {len(self):,} words by {self.vector_size} dimensions>"

    def get_vector(self, key: Query, norm: bool = False) -> np.ndarray:
        """Return a copy of a word's vector; with `norm`, at length one."""
        if not isinstance(key, np.ndarray):
            row = self.vocabulary.find(key)
            key = self[[key]][0] if row is None else self.vectors[row]
        elif key.shape != (self.vector_size,) or not np.isfinite(key).all():
            raise InputError(f"a query must be {self.vector_size} finite numbers; got {key.shape}")
        return unit(key) if norm else np.array(key, np.float32)

    def get_normed_vectors(self) -> np.ndarray:
        """Return [V, D]: every vector at length one."""
        return self.vectors * self.inverse_lengths[:, None]

    def vectors_for_all(self, keys: Iterable[Word]) -> "WordVectors":
        """Return the vectors of only these words, in this order. Those with none are skipped."""
        spellings = dict.fromkeys(map(self.vocabulary.spelling_of, as_list(keys)))
        rows, has_vector = self.embed(list(spellings))
        if not has_vector.any():
            raise InputError("none of these words has a vector")
        words = list(map(str, itertools.compress(spellings, has_vector)))
        return WordVectors(self.vocabulary.with_words(words), rows[has_vector])

    def get_mean_vector(
        self,
        keys: Iterable[Query],
        weights: Sequence[float] | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """Return the weighted mean of words' vectors, or zeros if none is known.

        `pre_normalize` applies to words; a vector among `keys` counts as it is.
        """
        keys = as_list(keys)
        if weights is not None and len(weights) != len(keys):
            raise InputError(f"there are {len(keys)} keys but {len(weights)} weights")
        mean, total = np.zeros(self.vector_size, np.float32), 0.0
        for key, weight in zip(
            keys, [1.0] * len(keys) if weights is None else weights, strict=True
        ):
            is_vector = isinstance(key, np.ndarray)
            if is_vector or not ignore_missing or self.has_vector(key):
                mean += weight * self.get_vector(key, pre_normalize and not is_vector)
                total += abs(weight)
        return unit(mean) if post_normalize else mean / float(total or 1)

    def tokenize(self, texts: Iterable[str]) -> list[list[str]]:
        """Cut texts into tokens as training did: folded, with phrases, without stop words."""
        return tokenize(self.vocabulary, texts)

    def sentence_vectors(
        self, texts: Iterable[Any], pre_normalize: bool = True, *, weighted: bool = False
    ) -> np.ndarray:
        """Return [N, D]: the mean vector of each text or token list; zeros if none is known.

        With `weighted`, each vector is scaled by its word's rarity, and not to length one.
        """

        def embed(tokens: list[str]) -> tuple[np.ndarray, np.ndarray]:
            vectors, has_vector = self.embed(tokens)
            if weighted:
                ids = np.fromiter(map(self.vocabulary.exact_id, tokens), np.intp, len(tokens))
                vectors *= np.where(ids < 0, 1, self._rarity_weights[ids])[:, None]
            elif pre_normalize:
                vectors *= inverse_lengths(vectors)[:, None]
            return vectors, has_vector

        return sentence_means(self.vocabulary, texts, embed)

    def _cosines(self, query: np.ndarray, restrict_vocab: int | None = None) -> np.ndarray:
        rows = _first_rows(restrict_vocab)
        return self.vectors[rows] @ unit(query) * self.inverse_lengths[rows]

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int = 10,
        restrict_vocab: int | None = None,
    ) -> Neighbors:
        """Return the words nearest to the positives less the negatives, which are left out.

        Args:
            positive: A word or a vector, or a list of them or of (word, weight) pairs.
            negative: The same, to be subtracted.
            topn: How many (word, cosine) pairs to return.
            restrict_vocab: Search only this many of the most frequent words.
        """
        weighted = [
            query if isinstance(query, tuple) else (query, sign)
            for queries, sign in ((positive, 1.0), (negative, -1.0))
            for query in as_list(queries)
        ]
        if not weighted:
            raise InputError("most_similar needs a positive or a negative word")
        queries, weights = map(list, zip(*weighted, strict=True))
        mean = self.get_mean_vector(queries, weights, ignore_missing=False)
        return top_words(self.vocabulary, self._cosines(mean, restrict_vocab), topn, queries)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int = 10,
        restrict_vocab: int | None = None,
    ) -> Neighbors:
        """Like `most_similar`, by Levy and Goldberg's product of shifted cosines."""
        positive, negative = as_list(positive), as_list(negative)
        if not positive:
            raise InputError("most_similar_cosmul needs a positive word")

        def product(queries: list[Query]) -> Any:
            cosines = [self._cosines(self.get_vector(query), restrict_vocab) for query in queries]
            return np.prod([np.maximum(1 + cosine, 0) / 2 for cosine in cosines], axis=0)

        scores = product(positive) / (product(negative) + 1e-6)
        return top_words(self.vocabulary, scores, topn, positive + negative)

    def similar_by_word(
        self, word: Word, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbors:
        """Return the words nearest to a word."""
        return self.most_similar([word], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_vector(
        self, vector: Any, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbors:
        """Return the words nearest to a vector."""
        return self.most_similar([np.asarray(vector)], topn=topn, restrict_vocab=restrict_vocab)

    def nearest(
        self, queries: np.ndarray, k: int, restrict_vocab: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows nearest to each of [Q, D] vectors and their cosines, both [Q, k]."""
        rows = _first_rows(restrict_vocab)
        if np.shape(queries)[1:] != (self.vector_size,) or not np.isfinite(queries).all():
            raise InputError(
                f"queries must be finite, of shape [Q, {self.vector_size}]; got {np.shape(queries)}"
            )
        table = self.vectors[rows]
        return nearest(
            table,
            self.inverse_lengths[rows],
            unit(queries),
            min(require_count("k", k, 0), len(table)),
        )

    def neighbors(
        self, words: Iterable[Word], topn: int = 10, restrict_vocab: int | None = None
    ) -> list[Neighbors]:
        """Return `most_similar` for each of many words, many times faster than a loop."""
        words = as_list(words)
        rows = map(self.vocabulary.find, words)
        found = self.nearest(self[words], require_count("topn", topn, 0) + 1, restrict_vocab)
        return [
            _named(self.vocabulary, ids, top, {row}, topn)
            for row, ids, top in zip(rows, *(part.tolist() for part in found), strict=True)
        ]

    def recommend(self, histories: Iterable[Iterable[Word]], topn: int = 10) -> list[Neighbors]:
        """Return, for each history, the (item, score) pairs that are likeliest to go with it.

        A history has its latest item last. Its own items are left out, and unknown ones are
        skipped. One with no known item gets the most popular, with scores of zero.
        """
        found = recommending.rank(self, histories, require_count("topn", topn, 0))
        return [
            _named(self.vocabulary, ids, scores, {-1}, topn)
            for ids, scores in zip(*(part.tolist() for part in found), strict=True)
        ]

    def similarity(self, w1: Query, w2: Query) -> float:
        """Return the cosine of two words."""
        return float(self.get_vector(w1, norm=True) @ self.get_vector(w2, norm=True))

    def distance(self, w1: Query, w2: Query) -> float:
        """Return one less the cosine of two words."""
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Query, other_words: Iterable[Word] = ()) -> np.ndarray:
        """Return its `distance` from each of some words, or else from every word."""
        query, others = self.get_vector(word_or_vector, norm=True), as_list(other_words)
        return 1 - (unit(self[others]) @ query if others else self._cosines(query))

    def n_similarity(self, ws1: Iterable[Word], ws2: Iterable[Word]) -> float:
        """Return the cosine of two lists' mean vectors. Unknown words are skipped."""
        return self.similarity(
            *(self.get_mean_vector(ws, pre_normalize=False) for ws in (ws1, ws2))
        )

    def doesnt_match(self, words: Iterable[Word]) -> Word:
        """Return the word farthest from the mean of all. Unknown words are skipped."""
        known = [word for word in as_list(words) if self.has_vector(word)]
        if not known:
            raise InputError("doesnt_match needs words that are in the vocabulary")
        odd: Word = known[np.argmin(unit(self[known]) @ self.get_mean_vector(known))]
        return odd

    def closer_than(self, key1: Word, key2: Word) -> list[str]:
        """Return the words that are nearer to `key1` than `key2` is."""
        first, second = map(self.vocabulary.find, (key1, key2))
        cosines = self._cosines(self.get_vector(key1))
        bar = self.similarity(key1, key2) if second is None else cosines[second]
        closer = np.flatnonzero(cosines > bar).tolist()
        return [self.vocabulary.words[row] for row in closer if row != first]

    def rank(self, key1: Word, key2: Word) -> int:
        """Return the place of `key2` among the neighbours of `key1`, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    def save_word2vec_format(self, path: PathLike, binary: bool | None = None) -> dict[str, str]:
        """Write a vector file: binary if it ends in `.bin`, compressed for `.gz`, `.bz2`, `.xz`.

        Returns:
            The new spelling of each word that held white space, which the format cannot.
        """
        return write_vectors(path, self.vocabulary.words, self.vectors, binary)
