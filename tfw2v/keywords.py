"""The options, for editors. scripts/generate.py writes this file."""

from typing import Any, Literal, TypedDict


class CorpusKeywords(TypedDict, total=False):
    """Those of `Corpus`."""

    encoding: str
    """Encoding of the input files."""
    column: str | None
    """The column of text, or of items, in CSV, TSV, JSON Lines or Parquet."""
    literal_quotes: bool
    """Read a table's quote marks as ordinary text."""
    group_by: str | None
    """The column whose rows belong together, such as a user's."""
    order_by: str | None
    """The column of the events' times."""
    session_gap: float | None
    """Start anew after a pause of so many minutes."""
    date_order: Literal["auto", "dmy", "mdy", "ymd"]
    """How to read a date such as 01/02/24."""
    names: str | None
    """The column of the items' names, to show beside their ids."""
    items: Literal["auto", "ordered", "unordered"]
    """The tokens are items, in sequences or in baskets; auto: only with group_by=."""
    tokenizer: Any
    """words folds case, segments and drops punctuation; whitespace changes nothing."""
    segment: Literal["auto", "yes", "no"]
    """Cut Chinese, Japanese or Thai into words; auto does unless it already is."""
    separator: str | None
    """Read items, kept exactly, between this: , or \\t, say."""
    han_only: bool
    """Keep only words that hold a Han character."""
    simplified: bool
    """Fold Traditional Chinese into Simplified."""
    stopwords: Any
    """Remove these words."""
    user_dict: Any
    """Keep these words whole; in jieba's format."""
    list_encoding: str
    """Encoding of those two files."""
    phrases: Any
    """Learn and join phrases such as new_york."""
    phrase_scoring: Literal["npmi", "mikolov"]
    """How a pair of words is scored."""
    phrase_threshold: float | None
    """Join pairs that score above this; by default 0.6, or 10 for mikolov."""
    phrase_min_count: int
    """Join only pairs that occur this often."""
    phrase_passes: int
    """Each pass can join the phrases of the one before."""
    connectors: Any
    """Words that may stand inside a phrase, such as of,the."""
    min_count: int
    """Drop words that occur fewer times than this; 1 for items."""
    max_vocab: int | None
    """Keep only this many of the most frequent words."""


class ModelKeywords(TypedDict, total=False):
    """Those of `Word2Vec`."""

    architecture: Literal["skipgram", "cbow"]
    """skipgram predicts a word's context; cbow predicts a word from its context."""
    objective: Literal["negative", "hierarchical", "softmax"]
    """Negative sampling, hierarchical softmax, or full softmax for few words."""
    dim: int
    """Length of each vector."""
    window: int
    """Farthest context word on each side; 6 for much text."""
    negatives: int
    """Negative samples for each pair; 20 for much text."""
    shared_negatives: int | None
    """Size of the one set of negative samples that each 16 words share."""
    sampler: Literal["unigram", "log-uniform", "uniform"]
    """Distribution of the negative samples."""
    exponent: float
    """Power that the unigram sampler raises counts to."""
    sample: float | None
    """Subsample words above this share, by default 1e-4 for text; 0 keeps all."""
    learning_rate: float | None
    """Starting rate; by default, to suit the corpus and the other settings."""
    weight_decay: float | None
    """Each pair shrinks its rows by this times the rate; by default, to suit the corpus."""
    seed: int
    """Seed of the starting vectors and of all sampling."""
    subwords: bool
    """Fit character n-grams too, so unseen words get vectors."""
    min_n: int
    """Shortest n-gram. Han words always take 1 and 2."""
    max_n: int
    """Longest n-gram."""
    buckets: int | None
    """Rows that the n-grams are hashed into; by default, from the vocabulary."""
    engine: Literal["auto", "fused", "graph"]
    """auto takes graph on a GPU, and fused otherwise."""
    threads: int | None
    """CPU threads; by default, every usable core."""


class TrainKeywords(CorpusKeywords, ModelKeywords, total=False):
    """Those of `train`."""

    epochs: int | None
    """Passes over the corpus; by default, more if it is small."""
    freeze: bool
    """Keep the vectors of the start_from model's words as they are."""
    hold_out: float
    """Keep this share of the latest events out, and score recommendations on it."""
    all_gpus: bool
    """Train on every GPU of this machine, not only the first."""
    resume: bool
    """Go on from the checkpoint of an unfinished run."""
    checkpoint_seconds: float
    """Time between checkpoints."""
