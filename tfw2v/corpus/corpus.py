"""A corpus as word ids and sentence offsets, memory-mapped."""

import dataclasses
import tempfile
from collections.abc import Iterable
from typing import IO, Any

import numpy as np

from tfw2v.corpus.numbering import END, Numbering, number_sentences, number_text
from tfw2v.corpus.vocabulary import Vocabulary, Word
from tfw2v.errors import InputError
from tfw2v.files import PathLike
from tfw2v.options import CORPUS_GROUPS, VocabularyOptions, parse
from tfw2v.text.sources import find_files, read_files
from tfw2v.text.tokenizer import EXACT, Tokenizer

_CHUNK_BYTES = 1 << 22


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Text that has been read, counted and turned into ids.

    Attributes:
        vocabulary: The words, by falling frequency.
        ids: int32 [N], every token that is in the vocabulary.
        offsets: int64 [sentences + 1]; sentence s is `ids[offsets[s]:offsets[s + 1]]`.
        tokens_read: Tokens in the text, the dropped rare ones included.
        longest_sentence: In ids.
    """

    vocabulary: Vocabulary
    ids: np.ndarray
    offsets: np.ndarray
    tokens_read: int
    longest_sentence: int

    @classmethod
    def from_files(cls, paths: PathLike | Iterable[PathLike], **options: Any) -> "Corpus":
        """Read text files once. Each line is a sentence.

        Args:
            paths: One file or several, plain or compressed.
            **options: `encoding`, `tokenizer`, `min_count` and `max_vocab`.
        """
        reading, tokenizing, limits = parse(options, *CORPUS_GROUPS)
        tokenizer, tokens = Tokenizer(tokenizing), Numbering()
        text = read_files(find_files(paths), reading)
        return _build(number_text(text, tokenizer, tokens), tokens, tokenizer, limits)

    @classmethod
    def from_sentences(cls, sentences: Iterable[Iterable[Word]], **options: Any) -> "Corpus":
        """Read lists of tokens once, so a generator will do. Tokens are kept exactly.

        Args:
            sentences: Each is an iterable of strings or integers.
            **options: `min_count` and `max_vocab`.
        """
        (limits,) = parse(options, VocabularyOptions)
        tokens = Numbering()
        return _build(number_sentences(sentences, tokens), tokens, EXACT, limits)

    @property
    def sentence_count(self) -> int:
        """The number of sentences that hold an id."""
        return len(self.offsets) - 1

    def sentence_numbers(self, start: int, stop: int) -> np.ndarray:
        """Number the sentences of `ids[start:stop]` from zero, with one int32 for each id."""
        first, last = np.searchsorted(self.offsets, [start + 1, stop])
        lengths = np.diff(self.offsets[first:last], prepend=start, append=stop)
        return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return (
            f"<Corpus of {self.sentence_count:,} sentences, {len(self):,} tokens "
            f"and {len(self.vocabulary):,} words>"
        )


def _build(
    chunks: Iterable[np.ndarray], tokens: Numbering, tokenizer: Tokenizer, limits: VocabularyOptions
) -> Corpus:
    # Temporary files have no name, so they go with the process however it ends.
    with tempfile.TemporaryFile() as ids, tempfile.TemporaryFile() as offsets:
        counts = np.zeros(1, np.int64)
        for chunk in chunks:
            if len(counts) < len(tokens):
                counts = np.pad(counts, (0, len(tokens)))
            np.add.at(counts, chunk, 1)
            ids.write(chunk.data)
        counts[END] = 0
        kept = _frequent(counts, limits)
        spellings = tokens.keys_from(0)
        vocabulary = Vocabulary([spellings[number] for number in kept], counts[kept], tokenizer)
        _require_unicode(vocabulary.words)
        id_of_number = np.full(len(counts), -1, np.int32)
        id_of_number[kept] = np.arange(len(kept))
        longest = _renumber(ids, offsets, id_of_number)
        mapped = np.memmap(ids, np.int32, "r"), np.memmap(offsets, np.int64, "r")
        return Corpus(vocabulary, *mapped, int(counts.sum()), longest)


def _frequent(counts: np.ndarray, limits: VocabularyOptions) -> np.ndarray:
    """Return the numbers of the tokens to keep, most frequent first."""
    if not counts.any():
        raise InputError("the corpus is empty: it holds no words")
    kept = np.flatnonzero(counts >= limits.min_count)
    if not kept.size:
        raise InputError(
            f"no word occurs min_count={limits.min_count} times (the highest count is "
            f"{counts.max()}); lower --min-count, or use more text"
        )
    return kept[np.argsort(-counts[kept], kind="stable")][: limits.max_vocab]


def _require_unicode(words: list[str]) -> None:
    """Refuse now the words that could not be saved after training."""
    try:
        "".join(words).encode()
    except UnicodeEncodeError as error:
        around = error.object[max(error.start - 10, 0) : error.end + 10]
        raise InputError(f"a token is not valid Unicode, near {around!r}") from None


def _renumber(ids: IO[bytes], offsets: IO[bytes], id_of_number: np.ndarray) -> int:
    """Rewrite token numbers as ids in place, note where sentences end, and return the longest."""
    read = written = last_end = longest = 0
    offsets.write(np.zeros(1, np.int64).data)
    ids.seek(0)
    while data := ids.read(_CHUNK_BYTES):
        read += len(data)
        numbers = np.frombuffer(data, np.int32)
        renumbered = id_of_number[numbers]
        kept = renumbered >= 0
        dropped = np.flatnonzero(~kept)
        ends = written + (dropped - np.arange(len(dropped)))[numbers[dropped] == END]
        lengths = np.diff(ends, prepend=last_end)
        offsets.write(ends[lengths > 0].data)
        last_end, longest = ends.max(initial=last_end), lengths.max(initial=longest)
        ids.seek(written * 4)
        written += ids.write(renumbered[kept].data) // 4
        ids.seek(read)
    ids.truncate(written * 4)
    offsets.flush()
    return int(longest)
