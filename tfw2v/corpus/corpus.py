"""A corpus as word ids and sentence offsets, memory-mapped."""

import dataclasses
import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from tfw2v.corpus.building import CorpusBuilder
from tfw2v.corpus.vocabulary import Vocabulary, Word
from tfw2v.errors import InputError
from tfw2v.files import PathLike
from tfw2v.folders import CORPUS
from tfw2v.options import ReadingOptions, TokenizerOptions, pick
from tfw2v.text.reading.sources import find_files, read_chunks, read_rows
from tfw2v.text.reading.texts import as_chunks, strings_of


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
    def from_files(
        cls,
        paths: PathLike | Iterable[PathLike],
        *,
        known: Vocabulary | None = None,
        **options: Any,
    ) -> "Corpus":
        """Read files, folders, patterns or "-" (standard input) once. A line is a sentence."""
        builder, files = CorpusBuilder(options, known), find_files(paths)
        reading, separator = (
            ReadingOptions(**pick(options, ReadingOptions)),
            builder.tokenizer.options.separator,
        )
        if separator and len(separator) == 1 and reading.column is None:
            return cls(*builder.from_sentences(read_rows(files, reading, separator)))
        return cls(*builder.from_text(read_chunks(files, reading, builder.tokenizer.custom)))

    @classmethod
    def from_texts(cls, texts: Any, *, known: Vocabulary | None = None, **options: Any) -> "Corpus":
        """Read an iterable of strings, a pandas Series or a `tf.data.Dataset` once."""
        _refuse(set(pick(options, ReadingOptions)) - {"encoding"}, "the texts are not in a table")
        builder = CorpusBuilder(options, known)
        return cls(
            *builder.from_text(as_chunks(strings_of(texts, options.get("encoding", "utf-8"))))
        )

    @classmethod
    def from_sentences(
        cls, sentences: Iterable[Iterable[Word]], *, known: Vocabulary | None = None, **options: Any
    ) -> "Corpus":
        """Read lists of strings or integers once, so a generator will do. They are kept exactly."""
        _refuse(pick(options, ReadingOptions, TokenizerOptions), "the sentences are already cut")
        exact = {} if known is not None and known.has_counts else {"tokenizer": "whitespace"}
        return cls(*CorpusBuilder(options | exact, known).from_sentences(sentences))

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

    def summary(self) -> str:
        """Describe the corpus in a line."""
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


def _refuse(names: Iterable[str], reason: str) -> None:
    if names:
        raise InputError(f"{reason}, so {', '.join(names)} cannot apply")
