"""Runs the rules' stages in a graph, as `text/tokens/cleaning.py` does in Python."""

import sys
from collections.abc import Iterable

import tensorflow as tf

from tfw2v.export.graph.entities import Unescape
from tfw2v.export.graph.tables import Replacements, shared
from tfw2v.export.graph.unicode import Composing, Folding
from tfw2v.text.tokens.characters import HAN
from tfw2v.text.tokens.cleaning import converter, regex
from tfw2v.text.tokens.stages import Fold, OnLinesWith, Rewrite, Stage, Step
from tfw2v.text.tokens.tokenizer import Tokenizer


def simplified_characters() -> dict[str, str]:
    """Return what OpenCC makes of each Traditional character on its own."""
    han = regex(f"[{HAN}]").findall("".join(map(chr, range(sys.maxunicode))))
    pairs = zip(han, converter("t2s").convert("\n".join(han)).split("\n"), strict=True)
    return {traditional: simple for traditional, simple in pairs if traditional != simple}


class Cleaner(tf.Module):
    """The tables that a `words` tokenizer's stages need."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self._rules = tokenizer.rules
        (fold,) = (stage for stage in self._rules.spelling if isinstance(stage, Fold))
        self.fold, self.compose, self.unescape = Folding(fold.character), Composing(), Unescape()
        self._fold, self._compose = shared(self.fold), shared(self.compose)
        self._unescape = shared(self.unescape)
        self.simple = (
            Replacements(simplified_characters()) if tokenizer.options.simplified else None
        )

    def normalize(self, words: tf.Tensor) -> tf.Tensor:
        """Fold [N] words as `Tokenizer.normalize` does."""
        return self._run((*self._rules.spelling, Step.SIMPLIFY), words)

    def clean(self, lines: tf.Tensor) -> tf.Tensor:
        """Make [N] lines ready to be cut."""
        return self._run((*self._rules.line_stages, *self._rules.word_stages), lines)

    def _run(self, stages: Iterable[Stage], texts: tf.Tensor) -> tf.Tensor:
        for stage in stages:
            match stage:
                case Rewrite():
                    texts = tf.strings.regex_replace(texts, stage.pattern, stage.replacement)
                case OnLinesWith():
                    texts = self._run(stage.rewrites, texts)
                case Fold():
                    texts = self._fold(texts)
                case Step.COMPOSE:
                    texts = self._compose(texts)
                case Step.ENTITIES:
                    texts = self._unescape(texts)
                case Step.SIMPLIFY if self.simple:
                    old = tf.strings.unicode_split(texts, "UTF-8")
                    new = self.simple.lookup(old.values)
                    texts = tf.strings.reduce_join(
                        old.with_values(tf.where(new == "", old.values, new)), axis=1
                    )
        return texts
