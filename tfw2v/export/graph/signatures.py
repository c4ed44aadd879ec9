"""The signatures. savedmodel/README.md is their reference.

Every input is [B] or [B, N], every output starts with B, and no row depends on another. That
suits both of TF Serving's request formats, and its batching.
"""

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tfw2v.export.graph.neighbors import Search, unit
from tfw2v.export.graph.patterns import as_lines
from tfw2v.export.graph.recommending import Ranking
from tfw2v.export.graph.slicing import sum_by_texts
from tfw2v.export.graph.tables import rows_of
from tfw2v.export.graph.texts import Tokens
from tfw2v.export.graph.words import Found, Words
from tfw2v.options import ExportOptions
from tfw2v.text.tokens.tokenizer import Tokenizer
from tfw2v.vectors.sentences import rarity_weights
from tfw2v.vectors.word_vectors import WordVectors

Reply = dict[str, tf.Tensor]


def why_no_text(tokenizer: Tokenizer, options: ExportOptions) -> str | None:
    """Return the reason, if any, that a model cannot have `embed_text`."""
    if tokenizer.custom:
        return "its text was cut by a Python function"
    return "--no-text-ops leaves it out" if tokenizer.folds and options.no_text_ops else None


def _traced(method: Callable[..., Reply], **specs: tf.TensorSpec) -> Any:
    def checked(**inputs: tf.Tensor) -> Reply:
        # The server does not check a request's shapes against the signature.
        shaped = (tf.raw_ops.EnsureShape(input=inputs[n], shape=s.shape) for n, s in specs.items())
        return method(*tf.unstack(tf.stack(list(shaped))))  # which refuses unequal lengths

    checked.__name__ = method.__name__
    return tf.function(checked, autograph=False).get_concrete_function(**specs)


def _has_vector(word: Found) -> tf.Tensor:
    return (word.ids >= 0) | tf.reduce_any(word.vectors != 0, axis=1)


class Signatures(tf.Module):
    """The queries of `WordVectors`, as a graph."""

    def __init__(self, vectors: WordVectors, options: ExportOptions) -> None:
        super().__init__()
        self._k, vocabulary = min(options.top_k, len(vectors)), vectors.vocabulary
        with tf.device("CPU"):
            self.words = Words(vectors)
            self.search = Search(self.words.table, vectors.inverse_lengths)
            self.ranking = Ranking(vectors, self.search)
            has_text = not why_no_text(vocabulary.tokenizer, options)
            self.tokens = Tokens(vocabulary, self.words) if has_text else None
            weights = rarity_weights(vocabulary) if options.weighted else None
            self.weights = None if weights is None else tf.Variable(weights, False, name="weights")

    def trace(self) -> dict[str, Any]:
        """Return each signature's concrete function."""
        strings, rows = (
            tf.TensorSpec([None], tf.string),
            tf.TensorSpec([None, self.words.table.shape[1]]),
        )
        return {
            "serving_default": _traced(self._lookup, words=strings),
            "similar": _traced(self._similar, words=strings),
            "similar_by_vector": _traced(self._similar_by_vector, vectors=rows),
            "analogy": _traced(self._analogy, a=strings, b=strings, c=strings),
            "similarity": _traced(self._similarity, a=strings, b=strings),
            "recommend": _traced(self._recommend, items=tf.TensorSpec([None, None], tf.string)),
        } | ({"embed_text": _traced(self._embed_text, texts=strings)} if self.tokens else {})

    def _neighbors(self, queries: tf.Tensor, left_out: tf.Tensor, answered: tf.Tensor) -> Reply:
        ids, scores = self.search(unit(queries), left_out, self._k)
        return self._named(tf.where(answered[:, None], ids, -1), scores)

    def _named(self, ids: tf.Tensor, scores: tf.Tensor) -> Reply:
        return {
            "neighbors": tf.where(ids >= 0, rows_of(self.words.spellings, ids), ""),
            "scores": tf.where(ids >= 0, scores, 0.0),
        }

    def _each(self, inputs: Sequence[tf.Tensor]) -> list[Found]:
        """Look up several inputs in one go, which keeps the graph small."""
        found = (tf.split(field, len(inputs)) for field in self.words(tf.concat(inputs, 0)))
        return list(map(Found, *found))

    def _lookup(self, words: tf.Tensor) -> Reply:
        ids, vectors = self.words(words)
        return {"vectors": vectors, "found": ids >= 0}

    def _similar(self, words: tf.Tensor) -> Reply:
        word = self.words(words)
        reply = self._neighbors(word.vectors, word.ids[:, None], _has_vector(word))
        return reply | {"found": word.ids >= 0}

    def _similar_by_vector(self, vectors: tf.Tensor) -> Reply:
        found = tf.reduce_any(unit(vectors) != 0, axis=1)
        none = tf.fill([tf.size(found), 1], -1)
        return self._neighbors(vectors, none, found) | {"found": found}

    def _analogy(self, *words: tf.Tensor) -> Reply:
        a, b, c = self._each(words)
        ids = tf.stack([a.ids, b.ids, c.ids], axis=1)
        queries = unit(b.vectors) + unit(c.vectors) - unit(a.vectors)
        reply = self._neighbors(queries, ids, _has_vector(a) & _has_vector(b) & _has_vector(c))
        return reply | {"found": tf.reduce_all(ids >= 0, axis=1)}

    def _similarity(self, *words: tf.Tensor) -> Reply:
        a, b = self._each(words)
        scores = tf.reduce_sum(unit(a.vectors) * unit(b.vectors), axis=1)
        return {"scores": scores, "found": (a.ids >= 0) & (b.ids >= 0)}

    def _recommend(self, items: tf.Tensor) -> Reply:
        ids = self.words.ids.lookup(self.words.spelling(tf.reshape(items, [-1])))
        ids = tf.reshape(ids, tf.shape(items))
        return self._named(*self.ranking(ids, self._k)) | {"found": tf.reduce_any(ids >= 0, axis=1)}

    def _embed_text(self, texts: tf.Tensor) -> Reply:
        assert self.tokens
        dim = self.words.table.shape[1]
        sums = sum_by_texts(self._word_sums, as_lines(texts), dim + 2, self.tokens.boundary)
        return {
            "vectors": tf.math.divide_no_nan(sums[:, :dim], sums[:, dim : dim + 1]),
            "found": sums[:, -1] > 0,
        }

    def _word_sums(self, texts: tf.Tensor) -> tf.Tensor:
        """Return each text's sum of vectors, then how many words have one, and are known."""
        assert self.tokens
        tokens = self.tokens(texts)
        distinct, places = tf.unique(tokens.values)  # so no row is copied for each occurrence
        word = self.words.exactly(distinct)
        counts = tf.cast(tf.stack([_has_vector(word), word.ids >= 0], axis=1), tf.float32)
        if self.weights is None:
            vectors = unit(word.vectors)
        else:
            weights = tf.where(word.ids < 0, 1.0, rows_of(self.weights, word.ids))
            vectors = word.vectors * weights[:, None]
        values = tf.concat([vectors, counts], axis=1)
        return tf.sparse.segment_sum(values, places, tokens.value_rowids(), tf.size(texts))
