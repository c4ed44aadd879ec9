"""A corpus from whatever `train` was given."""

import copy
import dataclasses
import itertools
import os
from collections.abc import Iterable
from typing import Any

from tfw2v.corpus.building import CorpusBuilder
from tfw2v.corpus.corpus import Corpus
from tfw2v.corpus.events import read_events
from tfw2v.corpus.held_out import Case, HeldOut
from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError
from tfw2v.folders import CORPUS
from tfw2v.option_names import flag
from tfw2v.options import require_same
from tfw2v.text.reading.tables import find_column
from tfw2v.text.reading.texts import is_dataset_or_table, is_token_list
from tfw2v.text.tokens.tokenizer import EXACT


def open_corpus(source: Any, known: Vocabulary | None, options: dict[str, Any]) -> Corpus:
    """Read files, texts or token lists, or take a corpus that is already made.

    Strings in a list or a tuple are file names. In any other iterable they are texts.
    """
    source = [source] if isinstance(source, str | os.PathLike) else source
    if isinstance(source, Corpus):
        return _as_made(source, known, options)
    if not isinstance(source, Iterable):
        raise InputError(f"cannot train on a {type(source).__name__}")
    if options.get("group_by") is not None:
        return Corpus.from_events(source, known=known, **options)
    if hasattr(source, "iloc") and hasattr(source, "columns") and options.get("column") is not None:
        options, labels = dict(options), list(map(str, source.columns))
        place = find_column("the data frame", options.pop("column"), labels)
        return open_corpus(source.iloc[:, place].dropna(), known, options)
    if is_dataset_or_table(source):
        return Corpus.from_texts(source, known=known, **options)

    head, rest = [], iter(source)
    for first in rest:  # texts may open with missing values
        head.append(first)
        if isinstance(first, Iterable | os.PathLike):
            break
    first, items = head[-1] if head else "", itertools.chain(head, rest)
    if isinstance(first, os.PathLike) or (
        isinstance(first, str) and isinstance(source, list | tuple)
    ):
        return _from_names(list(items), known, options)
    if is_token_list(first):
        return Corpus.from_sentences(items, known=known, **options)
    return Corpus.from_texts(items, known=known, **options)


def open_holding_out(
    source: Any, known: Vocabulary | None, options: dict[str, Any], share: float
) -> tuple[Corpus, list[Case]]:
    """Like `open_corpus`, without about `share` of the events: the latest, or the last lines."""
    if options.get("group_by") is not None:
        fields, cases = read_events(source, known, options, share)
        corpus = Corpus(*fields)
    else:
        whole = open_corpus(source, known, options)
        vocabulary, held_out = whole.vocabulary, HeldOut(whole.vocabulary.words)
        if not vocabulary.item_order:
            raise InputError("--hold-out scores recommendations; give --items or --group-by")
        builder = CorpusBuilder({}, vocabulary)
        sequences = held_out.watch(whole.sequences(share))
        corpus = Corpus(*builder.from_sequences(vocabulary.words, sequences, vocabulary.names))
        cases = held_out.cases
    return corpus, cases


def _from_names(names: list[Any], known: Vocabulary | None, options: dict[str, Any]) -> Corpus:
    if len(names) == 1 and CORPUS.holds(names[0]):
        return _as_made(Corpus.load(names[0]), known, options)
    try:
        return Corpus.from_files(names, known=known, **options)
    except FileNotFoundError as error:
        error.add_note("If these are texts and not file names, use tfw2v.Corpus.from_texts.")
        raise


def _as_made(corpus: Corpus, known: Vocabulary | None, options: dict[str, Any]) -> Corpus:
    options = options | ({"min_count": 1} if options.get("min_count") == 0 else {})
    if options.get("items", "auto") != "auto":  # it changes nothing in the ids
        corpus = dataclasses.replace(corpus, vocabulary=copy.copy(corpus.vocabulary))
        corpus.vocabulary.item_order = options["items"]
    settings = corpus.vocabulary.settings()
    made = settings | {"phrases": bool(settings["phrases"])}
    if fixed := [name for name, value in options.items() if value not in (made.get(name), "auto")]:
        raise InputError(
            f"the corpus is already made, so {', '.join(map(flag, fixed))} cannot change"
        )
    is_exact = corpus.vocabulary.tokenizer.summary() == EXACT.summary()
    if known is not None and known.has_counts and not is_exact:
        _require_read_alike(known, corpus.vocabulary)
    return corpus


def _require_read_alike(earlier: Vocabulary, new: Vocabulary) -> None:
    may_differ = "segment", "items", *earlier.limits.as_dict()
    fixed = {name: value for name, value in earlier.settings().items() if name not in may_differ}
    require_same(fixed, new.settings(), "how the earlier text was read")
    if earlier.tokenizer.version != new.tokenizer.version:
        for word in new.words:
            if (spelling := earlier.tokenizer.normalize(word)) != word:
                raise InputError(
                    f"the model is older than this corpus, and spells {word!r} as {spelling!r}; "
                    "continue on the text itself, which is then read by the model's rules"
                )
