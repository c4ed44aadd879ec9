"""From a stream of tokens to a vocabulary, and to ids on disk."""

import itertools
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

import numpy as np

from tfw2v.corpus.checks import (
    require_folded,
    require_no_numbers_joined,
    require_right_separator,
    require_split,
    require_unicode,
)
from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError, require_type
from tfw2v.files import naming_tmpdir
from tfw2v.options import CORPUS_GROUPS, PhraseOptions, VocabularyOptions, parse, pick
from tfw2v.text.phrases.phrases import Phrases
from tfw2v.text.reading.sequences import Sequences
from tfw2v.text.tokens.cutting import Cutter
from tfw2v.text.tokens.numbering import SENTENCE_END, Numbering, number_sentences
from tfw2v.text.tokens.spacing import SpacingSurvey
from tfw2v.text.tokens.spool import Spool
from tfw2v.text.tokens.tokenizer import Tokenizer
from tfw2v.text.tokens.tokenizing import number_text

CorpusFields = tuple[Vocabulary, np.ndarray, np.ndarray, int, int, int]


class CorpusBuilder:
    """Settles a corpus's options, then makes the fields of a `Corpus`, once."""

    def __init__(self, options: Mapping[str, Any], known: Vocabulary | None) -> None:
        parse(options, *CORPUS_GROUPS)
        require_type(known, Vocabulary | None, "model.vocabulary")
        earlier = known if known is not None and known.has_counts else None
        order = options.get("items", "auto")
        self._item_order = order if order != "auto" else earlier.item_order if earlier else None
        self._names: Mapping[str, str] = {}
        if self._item_order and not earlier:
            options = {"tokenizer": "whitespace", "min_count": 1} | dict(options)
        self.tokenizer = Tokenizer.create(options, earlier.tokenizer if earlier else None)
        self._survey = SpacingSurvey(self.tokenizer, options.get("segment", "auto") != "auto")
        if (
            known is not None
            and not earlier
            and self.tokenizer.folds
            and "tokenizer" not in options
        ):
            require_folded(known)
        limits = (earlier.limits.as_dict() if earlier else {}) | pick(options, VocabularyOptions)
        self._limits, self._known, self._tokens = VocabularyOptions(**limits), known, Numbering()

        wanted, tuning = options.get("phrases"), pick(options, PhraseOptions)
        self._phrases = wanted if isinstance(wanted, Phrases) else Phrases()
        self._learning = PhraseOptions(**tuning) if wanted is True or tuning else None
        if tuning and wanted not in (True, None):
            raise InputError(f"no phrases are learned here, so {', '.join(tuning)} cannot apply")
        if earlier:
            if tuning:
                raise InputError(
                    f"the earlier text's phrases carry over, so {', '.join(tuning)} cannot apply"
                )
            if (self._learning or self._phrases) and not earlier.phrases.passes:
                raise InputError("the earlier text was read without phrases, and so this must be")
            self._phrases, self._learning = earlier.phrases, None

    def from_text(self, chunks: Iterable[str]) -> CorpusFields:
        """Build from chunks of text."""
        chunks = iter(chunks)
        start = next(chunks, "")
        if self.tokenizer.folds:
            require_no_numbers_joined(start)
        chunks = itertools.chain([start], chunks)
        return self._build(number_text(chunks, Cutter(self.tokenizer), self._tokens, self._survey))

    def from_sentences(self, sentences: Iterable[Iterable[Any]]) -> CorpusFields:
        """Build from lists of tokens."""
        return self._build(number_sentences(sentences, self._tokens, self.tokenizer.normalize))

    def from_sequences(
        self, items: Sequence[str], sequences: Iterable[Sequences], names: Mapping[str, str]
    ) -> CorpusFields:
        """Build from the events that are not held out."""
        self._names, numbers = names, self._tokens(items)

        def numbered(some: Sequences) -> np.ndarray:
            kept = numbers[some.items[~some.late]]
            ends = np.append(np.flatnonzero(some.starts[~some.late]), len(kept))
            return np.insert(kept, ends, SENTENCE_END)

        return self._build(map(numbered, sequences), is_cut_by_column=True)

    @naming_tmpdir()
    def _build(self, chunks: Iterable[np.ndarray], is_cut_by_column: bool = False) -> CorpusFields:
        tokens, phrases = self._tokens, self._phrases
        spool = Spool(chunks, tokens)
        if not spool.counts.any():
            raise InputError("the corpus is empty: it holds no words")
        if not (self.tokenizer.options.separator or self._item_order or self.tokenizer.user_dict):
            require_split(tokens, spool.counts)
        elif not is_cut_by_column:
            require_right_separator(tokens, next(iter(spool)))
        if phrases.passes:
            spool = Spool(phrases.apply_numbers(spool, tokens), tokens)
        elif self._learning:
            phrases, spool = Phrases.learn_numbers(spool, tokens, self._learning, self.tokenizer)

        spellings, counts = tokens.keys_from(SENTENCE_END), spool.counts.copy()
        counts[tokens.find(self.tokenizer.stopwords)] = 0
        kept = self._frequent(counts)
        words = [spellings[number] for number in kept.tolist()]
        require_unicode(words)
        names = {word: self._names[word] for word in filter(self._names.__contains__, words)}
        settings = self._survey.tokenizer, phrases, self._limits, self._item_order, names
        vocabulary = Vocabulary(words, counts[kept], *settings)
        id_of_number = np.full(len(counts), -1, np.int32)
        id_of_number[kept] = np.arange(len(kept))
        with tempfile.TemporaryFile() as ids, tempfile.TemporaryFile() as offsets:
            longest = _write_ids(spool, id_of_number, ids, offsets)
            mapped = np.memmap(ids, np.int32, "r"), np.memmap(offsets, np.int64, "r")
        read = int(spool.counts.sum())
        return vocabulary, *mapped, read, read - int(counts.sum()), longest

    def _frequent(self, counts: np.ndarray) -> np.ndarray:
        """Return the numbers of the tokens to keep, most frequent first."""
        if not counts.any():
            raise InputError("the corpus is empty: every word is a stop word")
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        keep = counts[order] >= self._limits.min_count
        keep[self._limits.max_vocab or len(keep) :] = False
        if self._known is not None:
            keep |= np.isin(order, self._tokens.find(self._known.words))
        if not keep.any():
            raise InputError(
                f"no word occurs {self._limits.min_count} times (the highest count is "
                f"{counts.max()}); lower --min-count, or use more text"
            )
        return order[keep]


def _write_ids(spool: Spool, id_of_number: np.ndarray, ids: IO[bytes], offsets: IO[bytes]) -> int:
    """Write the kept tokens' ids and where their sentences end; return the longest's length."""
    written = last_end = longest = 0
    offsets.write(np.zeros(1, np.int64).data)
    for numbers in spool:
        renumbered = id_of_number.take(numbers)
        kept = renumbered >= 0
        dropped = np.flatnonzero(~kept)
        ends = written + (dropped - np.arange(len(dropped)))[numbers[dropped] == SENTENCE_END]
        lengths = np.diff(ends, prepend=last_end)
        offsets.write(ends[lengths > 0].data)
        last_end, longest = ends.max(initial=last_end), lengths.max(initial=longest)
        written += ids.write(renumbered[kept].data) // 4
    ids.flush()
    offsets.flush()
    return int(longest)
