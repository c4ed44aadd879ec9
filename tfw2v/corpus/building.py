"""From a stream of tokens to a vocabulary, and to ids on disk."""

import itertools
import logging
import tempfile
from collections.abc import Iterable, Mapping
from typing import IO, Any

import numpy as np

from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError, require_type
from tfw2v.files import naming_tmpdir
from tfw2v.options import CORPUS_GROUPS, PhraseOptions, VocabularyOptions, parse, pick
from tfw2v.text.phrases.phrases import Phrases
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
        self.tokenizer = Tokenizer.create(options, earlier.tokenizer if earlier else None)
        self._survey = SpacingSurvey(self.tokenizer, options.get("segment", "auto") != "auto")
        if (
            known is not None
            and not earlier
            and self.tokenizer.folds
            and "tokenizer" not in options
        ):
            _require_folded(known)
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
        return self._build(number_text(chunks, Cutter(self.tokenizer), self._tokens, self._survey))

    def from_sentences(self, sentences: Iterable[Iterable[Any]]) -> CorpusFields:
        """Build from lists of tokens."""
        return self._build(number_sentences(sentences, self._tokens, self.tokenizer.normalize))

    @naming_tmpdir()
    def _build(self, chunks: Iterable[np.ndarray]) -> CorpusFields:
        tokens, phrases = self._tokens, self._phrases
        spool = Spool(chunks, tokens)
        if not spool.counts.any():
            raise InputError("the corpus is empty: it holds no words")
        if not (self.tokenizer.options.separator or self.tokenizer.user_dict):
            _require_split(tokens, spool.counts)
        if phrases.passes:
            spool = Spool(phrases.apply_numbers(spool, tokens), tokens)
        elif self._learning:
            phrases, spool = Phrases.learn_numbers(spool, tokens, self._learning, self.tokenizer)

        spellings, counts = tokens.keys_from(SENTENCE_END), spool.counts.copy()
        counts[tokens.find(self.tokenizer.stopwords)] = 0
        kept = self._frequent(counts)
        words = [spellings[number] for number in kept.tolist()]
        _require_unicode(words)
        vocabulary = Vocabulary(words, counts[kept], self._survey.tokenizer, phrases, self._limits)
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
                f"no word occurs min_count={self._limits.min_count} times (the highest count is "
                f"{counts.max()}); lower --min-count, or use more text"
            )
        return order[keep]


def _require_folded(known: Vocabulary) -> None:
    """Refuse to guess where folded text would miss many of a vector file's words."""
    cased = [word for word in known.words[:10_000] if word != word.lower()]
    if len(cased) > min(len(known), 10_000) / 100:
        raise InputError(
            f"the vectors have capitals, as in {cased[0]!r}; pass --tokenizer whitespace to match "
            "them, or --tokenizer words to train lower-case words beside them"
        )


def _require_split(tokens: Numbering, counts: np.ndarray) -> None:
    """Notice tokens that are whole sentences. Items' names hold spaces too, but they recur."""
    sample = list(itertools.islice(tokens, 1000))
    unsplit = [token for token in sample if len(token.split()) > 2]
    if len(unsplit) > 0.8 * len(sample):
        message = (
            f"the tokens look like whole sentences, such as {unsplit[0]!r:.40}; split each into "
            "a list of words, or pass the texts to tfw2v.Corpus.from_texts"
        )
        if counts.sum() < 1.5 * np.count_nonzero(counts):
            raise InputError(message)
        logging.getLogger(__name__).warning("Unless they are items, %s", message)


def _require_unicode(words: list[str]) -> None:
    """Refuse now the words that could not be saved after training."""
    try:
        "".join(words).encode()
    except UnicodeEncodeError as error:
        around = error.object[max(error.start - 10, 0) : error.end + 10]
        raise InputError(f"a token is not valid Unicode, near {around!r}") from None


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
