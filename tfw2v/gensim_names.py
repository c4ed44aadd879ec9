"""What to write in place of gensim's names. This makes the errors, and docs/gensim.md's table."""

from typing import NamedTuple, NoReturn

OPTIONS = {
    "vector_size": "dim",
    "size": "dim",
    "sg": "architecture",
    "hs": "objective",
    "iter": "epochs",
    "negative": "negatives",
    "alpha": "learning_rate",
    "ns_exponent": "exponent",
    "workers": "threads",
    "bucket": "buckets",
    "max_final_vocab": "max_vocab",
}


class Line(NamedTuple):
    """A line for gensim, ours, and the names that someone would try on one of our classes."""

    gensim: str
    ours: str
    tried: str


LINES = [
    Line("Word2Vec(sentences, vector_size=100)", "tfw2v.train(sentences, dim=100)", "Word2Vec()"),
    Line("FastText(sentences)", "tfw2v.train(sentences, subwords=True)", "tfw2v.FastText"),
    Line("LineSentence(path)", 'tfw2v.train(path, tokenizer="whitespace")', "tfw2v.LineSentence"),
    Line(
        "model.build_vocab(sentences)",
        "tfw2v.Corpus.from_sentences(sentences)",
        "Word2Vec.build_vocab",
    ),
    Line("model.train(sentences)", "tfw2v.train(sentences, start_from=model)", "Word2Vec.train"),
    Line("model.wv", "model.vectors", "Word2Vec.wv"),
    Line("model.syn1neg", "model.output_vectors", "Word2Vec.syn1neg"),
    Line(
        "model.predict_output_word(words)",
        "model.predict_words(words)",
        "Word2Vec.predict_output_word",
    ),
    Line(
        "model.get_latest_training_loss()",
        'model.history.history["loss"]',
        "Word2Vec.get_latest_training_loss",
    ),
    Line("model.save(path)", "tfw2v.save_model(model, path)", "Word2Vec.save()"),
    Line("Word2Vec.load(path)", "tfw2v.load_model(path)", "Word2Vec.load"),
    Line("wv.save(path)", "vectors.save_word2vec_format(path)", "WordVectors.save"),
    Line(
        "KeyedVectors.load_word2vec_format(path)",
        "tfw2v.load_vectors(path)",
        "tfw2v.KeyedVectors WordVectors.load WordVectors.load_word2vec_format",
    ),
    Line("load_facebook_vectors(path)", "tfw2v.load_vectors(path)", "tfw2v.load_facebook_vectors"),
    Line(
        "wv.evaluate_word_analogies(path)",
        "tfw2v.evaluate(vectors, path)",
        "WordVectors.evaluate_word_analogies",
    ),
    Line(
        "wv.evaluate_word_pairs(path)",
        "tfw2v.evaluate(vectors, path)",
        "WordVectors.evaluate_word_pairs",
    ),
    Line("wv.get_index(word)", "vectors.key_to_index[word]", "WordVectors.get_index"),
    Line("wv.has_index_for(word)", "word in vectors", "WordVectors.has_index_for"),
    Line("wv.similar_by_key(word)", "vectors.similar_by_word(word)", "WordVectors.similar_by_key"),
    Line(
        'wv.get_vecattr(word, "count")',
        "vectors.vocabulary.counts[vectors.key_to_index[word]]",
        "WordVectors.get_vecattr WordVectors.vocab",
    ),
    Line(
        "Phrases(sentences, min_count=5)",
        "tfw2v.Phrases.learn(sentences, phrase_min_count=5)",
        "Phrases()",
    ),
    Line("phrases[sentences]", "phrases.apply(sentences)", "Phrases.__getitem__()"),
]


def hint(owner: str, name: str = "") -> str | None:
    """Return what to say to someone who tried `owner.name`, or who called `owner` as in gensim."""
    tried = f"{owner}.{name}" if name else f"{owner}()"
    hints = (
        f"for gensim's `{x.gensim}`, write `{x.ours}`" for x in LINES if tried in x.tried.split()
    )
    return next(hints, None)


class _Absent:
    """An attribute that neither a class nor its objects have, and that says what they do have."""

    def __init__(self, message: str | None) -> None:
        self._message = message

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise AttributeError(self._message)


def with_hints[T: type](owner: T) -> T:
    """Let gensim's attributes of a class fail with the line to write instead."""
    for tried in (tried for line in LINES for tried in line.tried.split()):
        class_name, _, name = tried.partition(".")
        if class_name == owner.__name__ and name.isidentifier():
            setattr(owner, name, _Absent(hint(class_name, name)))
    return owner
