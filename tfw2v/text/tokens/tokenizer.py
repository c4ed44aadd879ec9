"""A tokenizer's settings, which a model keeps, and how they spell one word."""

import dataclasses
import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from tfw2v.errors import InputError, NewerVersionError
from tfw2v.options import EncodingOptions, TokenizerOptions, WordListOptions, pick, require_same
from tfw2v.text.tokens.characters import holds
from tfw2v.text.tokens.cleaning import clean, find_all, regex
from tfw2v.text.tokens.items import split_items
from tfw2v.text.tokens.rules import NEWEST_RULES, RULES, Rules
from tfw2v.text.tokens.stages import Step
from tfw2v.text.tokens.word_lists import dictionary_words, entries, is_symbol


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    """How text becomes tokens. `Cutter` does the work.

    Attributes:
        options: The settings.
        stopwords: Tokens to remove, folded.
        user_dict: Words to keep whole, folded.
        custom: Whether a Python function cut the text. It is not saved with a model.
        function: That function.
        version: That of the rules.
        quoted: Whether an item in quotes may hold the separator.
        recorded: False for a vector file, which does not say how its text was cut.
    """

    options: TokenizerOptions
    stopwords: frozenset[str] = frozenset()
    user_dict: frozenset[str] = frozenset()
    custom: bool = False
    function: Callable[[str], Iterable[Any]] | None = None
    version: int = NEWEST_RULES
    quoted: bool = False
    recorded: bool = True

    @classmethod
    def create(
        cls, keywords: Mapping[str, Any], inherited: "Tokenizer | None" = None
    ) -> "Tokenizer":
        """Make the tokenizer that options ask for. With `inherited`, they must agree with it."""
        settings = pick(keywords, TokenizerOptions)
        function = settings.pop("tokenizer") if callable(settings.get("tokenizer")) else None
        if function or settings.get("separator"):
            settings.setdefault("tokenizer", "whitespace")
        if settings.get("segment") == "auto":
            del settings["segment"]
        options = TokenizerOptions(**(inherited.options.as_dict() if inherited else {}) | settings)
        made = cls(
            options,
            custom=function is not None,
            function=function,
            version=inherited.version if inherited else NEWEST_RULES,
            quoted=len(options.separator or "") == 1 and not keywords.get("literal_quotes"),
        )._with_lists(keywords)
        made._require_consistent()
        if inherited is None:
            return made
        given = {name: value for name, value in made.summary().items() if name in keywords}
        given.pop("segment", None)  # it describes a text, and each text may differ
        require_same(inherited.summary(), given, "how the earlier text was read")
        return dataclasses.replace(
            inherited, options=options, function=function or inherited.function
        )

    def _with_lists(self, keywords: Mapping[str, Any]) -> "Tokenizer":
        lists = WordListOptions(**pick(keywords, WordListOptions))
        encoding = EncodingOptions(encoding=lists.list_encoding).encoding
        stopwords = [
            word
            for word in entries(lists.stopwords, encoding)
            if not is_symbol(word) or self.normalize(word) == word
        ]
        dictionary = dictionary_words(lists.user_dict, encoding)
        return dataclasses.replace(
            self,
            stopwords=frozenset(filter(None, map(self.normalize, stopwords))),
            user_dict=frozenset(filter(None, map(self.normalize, dictionary))),
        )

    def _require_consistent(self) -> None:
        options = self.options
        if options.separator and self.folds:
            raise InputError(
                "with --separator items are kept exactly, so leave out --tokenizer words"
            )
        if (self.user_dict or options.simplified or options.segment == "yes") and not self.folds:
            raise InputError("--user-dict, --simplified and --segment need --tokenizer words")
        if options.han_only and not self.splits_at_spaces:
            raise InputError("--han-only works with the words and whitespace tokenizers only")

    def with_segment(self, segment: Literal["auto", "yes", "no"]) -> "Tokenizer":
        """Return a copy for text that does, or does not, need segmenting."""
        return dataclasses.replace(self, options=dataclasses.replace(self.options, segment=segment))

    @property
    def rules(self) -> Rules:
        """The rules of the `words` tokenizer, as they were when this one was first used."""
        return RULES[self.version]

    @property
    def folds(self) -> bool:
        """Whether it is the `words` tokenizer."""
        return self.options.tokenizer == "words"

    @property
    def splits_at_spaces(self) -> bool:
        """Whether text is cut at white space, and not by a separator or a function."""
        return not (self.custom or self.options.separator)

    @property
    def words_to_protect(self) -> list[str]:
        """The dictionary's words, less those that would only split a word of segmented text."""
        segmented = self.options.segment == "no"
        return sorted(w for w in self.user_dict if not (segmented and self.is_unspaced_word(w)))

    def is_unspaced_word(self, word: str) -> bool:
        """Tell a word that a segmenter would have to find, such as 区块链 or t恤."""
        return holds(self.rules.unspaced, word) and find_all(self.rules.token, word) == [word]

    def normalize(self, word: str) -> str:
        """Fold a word as training would have, without cutting it."""
        if not self.folds:
            return word
        if word.isascii() and word.isprintable():
            return word.lower()
        stages = *self.rules.spelling, Step.SIMPLIFY
        return clean(word, stages, simplified=self.options.simplified)

    @property
    def reads_queries_as_text(self) -> bool:
        """Whether `sole_token` applies."""
        return self.quoted or (self.folds and self.version > 1)

    def sole_token(self, word: str) -> str | None:
        """Return the token that training makes of a word, such as 👍 of 👍🏽, if it is just one."""
        if not self.reads_queries_as_text or (word.isascii() and word.isalnum()):
            return None
        line = regex(r"[\r\n\x00\ud800-\udfff]").sub(" ", word).replace("\ufeff", "")
        if self.options.separator:
            tokens = list(filter(None, split_items(line, self.options.separator, self.quoted)))
        else:
            stages = *self.rules.line_stages, *self.rules.word_stages
            line = clean(line, stages, simplified=self.options.simplified)
            tokens = find_all(self.rules.token, line)
        return tokens[0] if len(tokens) == 1 else None

    def summary(self) -> dict[str, Any]:
        """Return the settings in brief."""
        lists = {"stopwords": _brief(self.stopwords), "user_dict": _brief(self.user_dict)}
        summary = self.options.as_dict() | lists | ({"tokenizer": "custom"} if self.custom else {})
        return summary if self.folds else summary | {"segment": None}

    def to_json(self) -> dict[str, Any]:
        """Return the settings as plain data."""
        return {
            "options": self.options.as_dict(),
            "stopwords": sorted(self.stopwords),
            "user_dict": sorted(self.user_dict),
            "custom": self.custom,
            "rules": self.version,
            "quoted": self.quoted,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Tokenizer":
        """Invert `to_json`."""
        if "rules" not in saved:  # format 1, which segmented every text
            segment = "yes" if saved["options"]["tokenizer"] == "words" else "auto"
            options = saved["options"] | {"segment": segment}
            saved = saved | {"options": options, "rules": 1, "quoted": False}
        if saved["rules"] not in RULES:
            raise NewerVersionError(f"its tokenizer has rules {saved['rules']}")
        return cls(
            TokenizerOptions.from_saved(saved["options"]),
            frozenset(saved["stopwords"]),
            frozenset(saved["user_dict"]),
            custom=saved["custom"],
            version=saved["rules"],
            quoted=saved["quoted"],
        )


def _brief(words: frozenset[str]) -> str | None:
    digest = hashlib.sha256("\n".join(sorted(words)).encode()).hexdigest()[:8]
    return f"{len(words):,} words ({digest})" if words else None


EXACT = Tokenizer(TokenizerOptions(tokenizer="whitespace"))
WORDS = Tokenizer(TokenizerOptions())
UNRECORDED = dataclasses.replace(EXACT, recorded=False)
