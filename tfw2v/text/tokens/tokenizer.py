"""A tokenizer's settings: what training applies to text, and queries to words."""

import dataclasses
import functools
import hashlib
import html.entities
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from tfw2v.errors import InputError
from tfw2v.options import EncodingOptions, TokenizerOptions, WordListOptions, pick, require_same
from tfw2v.text.tokens.folding import IGNORABLE, fold
from tfw2v.text.tokens.segmenting import GLUE, HAS_HAN, Segmenter
from tfw2v.text.tokens.word_lists import dictionary_words, entries, is_symbol

# Escaped twice, or cut off before the semicolon, as in real reviews.
ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31})(;?)")
# Pieces that are one token as they stand, under each tokenizer.
_PLAIN = re.compile("[a-z0-9]+|[\u4e00-\u9fff]+")
_VISIBLE = re.compile("[!-~\u4e00-\u9fff]+")
_SHOWS = re.compile("[^\0-\x1f\x7f-\x9f]")


def _unescape(match: re.Match[str]) -> str:
    known = match[1].startswith("#") or f"{match[1]};" in html.entities.html5
    in_word = not match[2] and match.string[match.start() - 1].encode().isalpha()  # salt&not
    return html.unescape(f"&{match[1]};") if known and not in_word else match[0].replace("amp;", "")


@functools.cache
def converter(direction: str) -> Any:
    """Return OpenCC's converter "t2s", from Traditional to Simplified, or "s2t"."""
    try:
        import opencc
    except ImportError:
        raise InputError("--simplified needs OpenCC: pip install opencc") from None
    return opencc.OpenCC(direction)


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    """Turns text into pieces, cut at white space, and pieces into tokens.

    Attributes:
        options: The settings.
        stopwords: Tokens to remove, folded.
        user_dict: Words to keep whole, folded.
        custom: Whether a Python function cut the text. It is not saved with a model.
        function: That function.
    """

    options: TokenizerOptions
    stopwords: frozenset[str] = frozenset()
    user_dict: frozenset[str] = frozenset()
    custom: bool = False
    function: Callable[[str], Iterable[Any]] | None = None

    @classmethod
    def create(
        cls, keywords: Mapping[str, Any], inherited: "Tokenizer | None" = None
    ) -> "Tokenizer":
        """Make the tokenizer that options ask for. With `inherited`, they must agree with it."""
        settings = pick(keywords, TokenizerOptions)
        function = settings.pop("tokenizer") if callable(settings.get("tokenizer")) else None
        if function or settings.get("separator"):
            settings.setdefault("tokenizer", "whitespace")
        options = TokenizerOptions(**(inherited.options.as_dict() if inherited else {}) | settings)
        made = cls(options, custom=function is not None, function=function)

        lists = WordListOptions(**pick(keywords, WordListOptions))
        encoding = EncodingOptions(
            encoding=lists.list_encoding or keywords.get("encoding", "utf-8")
        ).encoding
        stopwords = [
            w for w in entries(lists.stopwords, encoding) if not (made.folds and is_symbol(w))
        ]
        dictionary = dictionary_words(lists.user_dict, encoding)
        if options.separator and made.folds:
            raise InputError(
                "with a separator items are kept exactly, so the tokenizer cannot be words"
            )
        if (dictionary or options.simplified) and not made.folds:
            raise InputError("user_dict and simplified work with the words tokenizer only")
        if options.han_only and not made.splits_at_spaces:
            raise InputError("han_only works with the words and whitespace tokenizers only")
        made = dataclasses.replace(
            made,
            stopwords=frozenset(filter(None, map(made.normalize, stopwords))),
            user_dict=frozenset(filter(None, map(made.normalize, dictionary))),
        )
        if inherited is None:
            return made
        given = {name: value for name, value in made.summary().items() if name in keywords}
        require_same(inherited.summary(), given, "how the earlier text was read")
        return dataclasses.replace(inherited, function=function or inherited.function)

    @property
    def folds(self) -> bool:
        """Whether tokens are case-folded."""
        return self.options.tokenizer == "words"

    def normalize(self, word: str) -> str:
        """Spell a query word as training would have."""
        if not self.folds:
            return word
        folded = fold(word)
        return (
            converter("t2s").convert(folded)
            if self.options.simplified and HAS_HAN.search(folded)
            else folded
        )

    @property
    def splits_at_spaces(self) -> bool:
        """Whether `prepare` and `split_pieces` apply, and not `split_line`."""
        return not (self.custom or self.options.separator)

    def split_line(self, line: str) -> Iterable[Any]:
        """Cut a line by the separator, or by the user's function."""
        if not self.custom:
            return [item.strip() for item in line.split(self.options.separator)]
        if self.function is None:
            raise InputError("this text was cut by a Python function; pass it again as `tokenizer`")
        return self.function(line) if line.strip() else []

    @functools.cached_property
    def _segment(self) -> Segmenter:
        return Segmenter(self.user_dict)

    def prepare(self, text: str) -> str:
        """Return the text with white space between its pieces."""
        if not self.folds:
            return text
        text = ENTITY.sub(_unescape, text) if "&" in text else text
        if self.options.simplified and not text.isascii():
            text = converter("t2s").convert(text)
        return self._segment(text)

    def split_pieces(self, pieces: list[str]) -> tuple[list[str], np.ndarray]:
        """Return all the pieces' tokens in order, and how many each piece gave."""
        every = np.array(pieces, object)
        whole = _where((_PLAIN if self.folds else _VISIBLE).fullmatch, pieces)
        if self.user_dict:
            words = np.array([fold(piece.replace(GLUE, " ")) for piece in pieces], object)
            listed = _where(self.user_dict.__contains__, words)
            every[listed] = words[listed]
            whole |= listed
        lengths = np.ones(len(pieces), np.int64)
        if not whole.all():
            rest, lengths[~whole] = (_apply_rules if self.folds else _visible_parts)(every[~whole])
            every = every.repeat(lengths)
            every[~whole.repeat(lengths)] = rest
        if self.options.han_only:
            kept = _where(HAS_HAN.search, every)
            owners = np.arange(len(pieces)).repeat(lengths)
            every, lengths = every[kept], np.bincount(owners[kept], minlength=len(pieces))
        return every.tolist(), lengths

    def summary(self) -> dict[str, Any]:
        """Return the settings in brief."""
        lists = {"stopwords": _brief(self.stopwords), "user_dict": _brief(self.user_dict)}
        return self.options.as_dict() | lists | ({"tokenizer": "custom"} if self.custom else {})

    def to_json(self) -> dict[str, Any]:
        """Return the settings as plain data."""
        lists = {"stopwords": sorted(self.stopwords), "user_dict": sorted(self.user_dict)}
        return {"options": self.options.as_dict(), "custom": self.custom, **lists}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Tokenizer":
        """Invert `to_json`."""
        lists = frozenset(saved["stopwords"]), frozenset(saved["user_dict"])
        return cls(TokenizerOptions(**saved["options"]), *lists, custom=saved["custom"])


def _where(test: Callable[[str], Any], texts: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(bool, map(test, texts)), bool)


def _visible_parts(pieces: np.ndarray) -> tuple[list[str], Any]:
    parts = [
        [part for part in piece.split() if _SHOWS.search(IGNORABLE.sub("", part))]
        for piece in pieces
    ]
    return [part for some in parts for part in some], list(map(len, parts))


def _apply_rules(pieces: np.ndarray) -> tuple[list[str], Any]:
    from tfw2v.text.tokens.rules import words_and_counts  # imports TensorFlow

    words, counts = words_and_counts(pieces)
    return [word.decode() for word in words.numpy()], counts.numpy()


def _brief(words: frozenset[str]) -> str | None:
    digest = hashlib.sha256("\n".join(sorted(words)).encode()).hexdigest()[:8]
    return f"{len(words):,} words ({digest})" if words else None


EXACT = Tokenizer(TokenizerOptions(tokenizer="whitespace"))
