"""A tokenizer's settings: what training applies to text, and queries to words."""

import dataclasses
from typing import Any

import numpy as np

from tfw2v.options import TokenizerOptions
from tfw2v.text.folding import fold


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    """Text is first cut at white space into pieces; this turns pieces into tokens."""

    options: TokenizerOptions

    @property
    def folds(self) -> bool:
        """Whether tokens are case-folded."""
        return self.options.tokenizer == "words"

    def normalize(self, word: str) -> str:
        """Spell a query word as training would have."""
        return fold(word) if self.folds else word

    def split_pieces(self, pieces: list[str]) -> tuple[list[str], np.ndarray]:
        """Return all the pieces' tokens in order, and how many each piece gave."""
        if not self.folds:
            return pieces, np.ones(len(pieces), np.int64)
        from tfw2v.text.rules import split_words  # imports TensorFlow

        words = split_words(np.array(pieces, object))
        return [word.decode() for word in words.values.numpy()], words.row_lengths().numpy()

    def summary(self) -> dict[str, Any]:
        """Return the settings in brief."""
        return self.options.as_dict()

    def to_json(self) -> dict[str, Any]:
        """Return the settings as plain data."""
        return self.options.as_dict()

    @classmethod
    def from_json(cls, settings: dict[str, Any]) -> "Tokenizer":
        """Invert `to_json`."""
        return cls(TokenizerOptions(**settings))


EXACT = Tokenizer(TokenizerOptions(tokenizer="whitespace"))
