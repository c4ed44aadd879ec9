"""A corpus as word ids and sentence offsets, memory-mapped."""

import dataclasses
import hashlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Unpack

import numpy as np

from tfw2v.corpus.building import CorpusBuilder
from tfw2v.corpus.events import read_events
from tfw2v.corpus.vocabulary import Vocabulary, Word
from tfw2v.errors import InputError
from tfw2v.files import PathLike
from tfw2v.folders import CORPUS
from tfw2v.keywords import CorpusKeywords
from tfw2v.option_names import flag
from tfw2v.options import CORPUS_GROUPS, EventOptions, ReadingOptions, TokenizerOptions, parse, pick
from tfw2v.signatures import listing_options
from tfw2v.text.reading.cells import (
    Cell,
    are_lists,
    as_text,
    items_in,
    refuse_single_items,
    with_sample,
)
from tfw2v.text.reading.sequences import Sequences
from tfw2v.text.reading.sources import find_files, read_cells, read_chunks, read_rows
from tfw2v.text.reading.texts import as_chunks, strings_of

_IDS_AT_A_TIME = 1 << 21


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Text that has been read, counted and turned into ids.

    The constructors take the corpus options of docs/text.md as keywords, and `known`: the
    vocabulary of a model, whose tokenizer, phrases and limits then apply, and whose words
    are kept however rare they are here.

    Attributes:
        vocabulary: The words, by falling frequency.
        ids: int32 [N], every token that is in the vocabulary.
        offsets: int64 [sentences + 1]; sentence s is `ids[offsets[s]:offsets[s + 1]]`.
        tokens_read: Tokens in the text, rare ones and stop words included.
        tokens_stopped: Those that were stop words.
        longest_sentence: In ids.
    """

    vocabulary: Vocabulary
    ids: np.ndarray
    offsets: np.ndarray
    tokens_read: int
    tokens_stopped: int
    longest_sentence: int

    @classmethod
    @listing_options(*CORPUS_GROUPS)
    def from_files(
        cls,
        paths: PathLike | Iterable[PathLike],
        *,
        known: Vocabulary | None = None,
        **options: Unpack[CorpusKeywords],
    ) -> "Corpus":
        """Read files, folders, patterns or "-" (standard input) once. A line is a sentence."""
        if options.get("group_by") is not None:
            return cls.from_events(paths, known=known, **options)
        if options.get("column") is not None:
            parse(options, *CORPUS_GROUPS)
            cells = read_cells(find_files(paths), ReadingOptions(**pick(options, ReadingOptions)))
            return cls._from_cells(cells, known, options)
        builder, files = CorpusBuilder(options, known), find_files(paths)
        reading = ReadingOptions(**pick(options, ReadingOptions))
        separator = builder.tokenizer.options.separator
        if separator and len(separator) == 1:
            return cls(*builder.from_sentences(read_rows(files, reading, separator)))
        return cls(*builder.from_text(read_chunks(files, reading, builder.tokenizer.custom)))

    @classmethod
    @listing_options(*CORPUS_GROUPS)
    def from_events(
        cls, source: Any, *, known: Vocabulary | None = None, **options: Unpack[CorpusKeywords]
    ) -> "Corpus":
        """Read files or a pandas DataFrame with a row for each event. docs/items.md says how."""
        return cls(*read_events(source, known, dict(options), late_share=0)[0])

    @classmethod
    @listing_options(*CORPUS_GROUPS)
    def from_texts(
        cls, texts: Any, *, known: Vocabulary | None = None, **options: Unpack[CorpusKeywords]
    ) -> "Corpus":
        """Read an iterable of strings, a pandas Series or a `tf.data.Dataset` once."""
        tabular = set(pick(options, ReadingOptions, EventOptions)) - {"encoding"}
        _refuse(tabular, "the texts are not in a table")
        parse(options, *CORPUS_GROUPS)
        return cls._from_cells(strings_of(texts, options.get("encoding", "utf-8")), known, options)

    @classmethod
    def _from_cells(
        cls, cells: Iterable[Cell], known: Vocabulary | None, options: Mapping[str, Any]
    ) -> "Corpus":
        sample, cells = with_sample(cells)
        refuse_single_items(sample)
        tokenizing, separator = pick(options, TokenizerOptions), options.get("separator")
        wants_words = tokenizing.items() - {("separator", separator), ("tokenizer", "whitespace")}
        are_items = bool(separator) or options.get("items", "auto") != "auto"
        if wants_words or not are_lists(sample, are_items):
            return cls(*CorpusBuilder(options, known).from_text(as_chunks(map(as_text, cells))))
        builder = CorpusBuilder({**options, **_exact_unless(known)}, known)
        separator = builder.tokenizer.options.separator
        return cls(*builder.from_sentences(items_in(cell, separator) for cell in cells))

    @classmethod
    @listing_options(*CORPUS_GROUPS)
    def from_sentences(
        cls,
        sentences: Iterable[Iterable[Word]],
        *,
        known: Vocabulary | None = None,
        **options: Unpack[CorpusKeywords],
    ) -> "Corpus":
        """Read lists of strings or integers once, so a generator will do. They are kept exactly."""
        cutting = pick(options, ReadingOptions, EventOptions, TokenizerOptions)
        _refuse(cutting, "the sentences are already cut")
        builder = CorpusBuilder({**options, **_exact_unless(known)}, known)
        return cls(*builder.from_sentences(sentences))

    def save(self, path: PathLike) -> None:
        """Write a folder that `Corpus.load` and `train` open without tokenizing again."""
        facts = {"tokens_read": self.tokens_read, "tokens_stopped": self.tokens_stopped}
        parts = self.vocabulary.to_parts() | {"ids": self.ids, "offsets": self.offsets}
        CORPUS.write(path, facts | {"longest_sentence": self.longest_sentence}, parts)

    @classmethod
    def load(cls, path: PathLike) -> "Corpus":
        """Open what `save` wrote."""
        with CORPUS.read(path) as saved:
            names = [field.name for field in dataclasses.fields(cls)[1:]]
            corpus = cls(Vocabulary.from_parts(saved), *(saved[name] for name in names))
            # Compiled loops trust ids and offsets with memory addresses.
            if not 0 <= corpus.ids.min() <= corpus.ids.max() < len(corpus.vocabulary):
                raise ValueError("its ids do not fit its vocabulary")
            starts, ends = corpus.offsets[:-1], corpus.offsets[1:]
            if starts[0] or ends[-1] != len(corpus) or (ends <= starts).any():
                raise ValueError("its sentences do not fit its ids")
        return corpus

    @property
    def sentence_count(self) -> int:
        """The number of sentences that hold an id."""
        return len(self.offsets) - 1

    def sentence_ends(self, start: int, stop: int) -> np.ndarray:
        """Return where each sentence ends in `ids[start:stop]`."""
        first, last = np.searchsorted(self.offsets, [start + 1, stop])
        return np.append(self.offsets[first:last], stop) - start

    def sequences(self, late_share: float) -> Iterator[Sequences]:
        """Yield the sentences. The last, with about `late_share` of the ids, are the late ones."""
        cutoff = self.offsets[np.searchsorted(self.offsets, len(self) * (1 - late_share))]
        firsts = np.searchsorted(self.offsets, np.arange(0, len(self), _IDS_AT_A_TIME))
        for first, last in itertools.pairwise(np.unique([*firsts, self.sentence_count])):
            places = np.arange(self.offsets[first], self.offsets[last])
            starts = np.zeros(len(places), bool)
            starts[self.offsets[first:last] - places[0]] = True
            yield Sequences(self.ids[places], starts, places >= cutoff)

    def summary(self) -> str:
        """Describe the corpus in a line."""
        if order := self.vocabulary.item_order:
            return (
                f"{self.tokens_read:,} events in {self.sentence_count:,} "
                f"{'ordered sequences' if order == 'ordered' else 'unordered baskets'}; "
                f"{len(self.vocabulary):,} items cover {len(self) / self.tokens_read:.1%} of them"
            )
        stopped = f", and stop words removed {self.tokens_stopped / self.tokens_read:.1%}"
        return (
            f"{self.sentence_count:,} sentences, {self.tokens_read:,} tokens; "
            f"a vocabulary of {len(self.vocabulary):,} words covers "
            f"{len(self) / self.tokens_read:.1%} of them{stopped if self.tokens_stopped else ''}"
        )

    def identity(self) -> dict[str, Any]:
        """Return facts that are equal only for the same text, read the same way."""
        digest = hashlib.sha256("\0".join(self.vocabulary.words).encode())
        digest.update(self.ids.data)
        digest.update(self.offsets.data)
        text = f"{self.tokens_read:,} tokens ({digest.hexdigest()[:12]})"
        return self.vocabulary.settings() | {"the text": text}

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Corpus of {self.summary()}>"


def _exact_unless(known: Vocabulary | None) -> dict[str, Any]:
    return {} if known is not None and known.has_counts else {"tokenizer": "whitespace"}


def _refuse(names: Iterable[str], reason: str) -> None:
    if names:
        raise InputError(f"{reason}, so {', '.join(map(flag, names))} cannot apply")
