"""The `words` tokenizer's rules, as TensorFlow ops. Training and serving share them."""

import tensorflow as tf
import tensorflow_text as tf_text

from tfw2v.text.tokens.folding import CURLY_APOSTROPHE

# Folding would join these to a word: list numbers such as ①, ™, and the comma of "1，000".
_DROPPED_UNFOLDED = (
    "[\u2460-\u249b\u24ea-\u24ff\u2776-\u2793\u3220-\u3229\u3251-\u325f\u3280-\u3289™℠，]"
)
_RAISED_AFTER_DIGIT = "([0-9])([¹²³⁰-⁹¼-¾⅐-⅞])"  # 10² is not 102
# Web addresses, HTML's line break, and terminal colours.
_DROPPED = r"(?:\b(?:https?|ftp)://|\bwww\.)[!#-+--;=?-~]+|<br\b|\x1b\[[0-9;]*m"

_UNIT = r"(?:\pN(?:\.\pN+|,\pN{3})+|[\pL\pN]\pM*)"
_EMOJI = "[\u2600-\u27bf\u2b50\u2b55\U0001f300-\U0001f3fa\U0001f400-\U0001faff]"
_TOKEN = "|".join(
    [
        r"[a-z](?:\+\+|#)\B",  # c++, c#
        r"[a-z]{1,2}&[a-z]\b",  # at&t, r&d
        rf"{_UNIT}+(?:(?:'|_+){_UNIT}+)*",  # don't, new_york, 3.14, 1,000
        "[\U0001f1e6-\U0001f1ff]{2}",  # a flag
        _EMOJI,
    ]
)


def fold(texts: tf.Tensor) -> tf.Tensor:
    """Fold case, width and ligatures, and drop invisible characters."""
    texts = tf.strings.regex_replace(texts, r"\x00", " ")  # the op would stop at one
    return tf.strings.regex_replace(tf_text.case_fold_utf8(texts), CURLY_APOSTROPHE, "'")


def clean(texts: tf.Tensor) -> tf.Tensor:
    """Fold [N] strings, and blank out what must not become words."""
    texts = tf.strings.regex_replace(texts, _RAISED_AFTER_DIGIT, r"\1 \2")
    folded = fold(tf.strings.regex_replace(texts, _DROPPED_UNFOLDED, " "))
    return tf.strings.regex_replace(folded, _DROPPED, " ")


def find_all(texts: tf.Tensor, wanted: str, other: str) -> tf.RaggedTensor:
    """Return the matches of `wanted` in texts that consist of those and of `other`."""
    return tf_text.regex_split(texts, f"{wanted}|{other}", keep_delim_regex_pattern=wanted)


def cut(cleaned: tf.Tensor, *also: str) -> tf.RaggedTensor:
    """Cut [N] cleaned strings into [N, None] words. `also` are further patterns of a word."""
    return find_all(cleaned, "|".join([*also, _TOKEN]), r"[^\pL\pN]")


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def words_and_counts(texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return all the texts' words, and how many each has. Eager ragged ops are slow."""
    words = cut(clean(texts))
    return words.values, words.row_lengths()
