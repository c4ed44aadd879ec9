"""The `words` tokenizer's rules, as TensorFlow ops. Training and serving share them."""

import tensorflow as tf
import tensorflow_text as tf_text

from tfw2v.text.folding import CURLY_APOSTROPHE

_LETTER = r"[\pL\pN]\pM*"
# Letters and digits, held together by the marks inside "don't", "new_york", "3.14" and "1,000".
_UNIT = rf"(?:\pN(?:[.,]\pN)+|{_LETTER})"
_WORD = rf"{_UNIT}+(?:(?:'|_+){_UNIT}+)*"


def fold(texts: tf.Tensor) -> tf.Tensor:
    """Fold case, width and ligatures, and drop invisible characters."""
    return tf.strings.regex_replace(tf_text.case_fold_utf8(texts), CURLY_APOSTROPHE, "'")


def split_words(texts: tf.Tensor) -> tf.RaggedTensor:
    """Cut [N] strings into [N, None] folded words."""
    return tf_text.regex_split(fold(texts), rf"{_WORD}|[^\pL\pN]+", keep_delim_regex_pattern=_WORD)
