"""Every option and its default, declared once for Python, the command line and saved models."""

import dataclasses
import difflib
import math
import numbers
import typing
from collections.abc import Callable, Iterable, Mapping, Sized
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from tfw2v.errors import InputError, NewerVersionError
from tfw2v.gensim_names import OPTIONS as GENSIM_OPTIONS
from tfw2v.option_names import flag

LONGEST_SPELLING = 24
"""A word's n-grams come from this many of its first characters."""


def option(
    default: Any, help_text: str, low: float = -math.inf, high: float = math.inf, *, also: Any = ()
) -> Any:
    """Declare a field with its help text and, for a number, its inclusive range.

    `also` names the types that Python callers may give besides the command line's.
    """
    metadata = {"help": help_text, "range": (low, high), "also": also}
    return dataclasses.field(default=default, metadata=metadata)


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    """Return `value` as a plain Python value of the field's type, or refuse it."""
    kinds = typing.get_args(field.type) or (field.type,)
    low, high = field.metadata["range"]
    if isinstance(value, field.metadata["also"]):
        return value
    if typing.get_origin(field.type) is Literal:
        if isinstance(value, str) and value in kinds:
            return value
        rule = "one of " + ", ".join(kinds)
    elif value is None and type(None) in kinds:
        return None
    elif kinds[0] in (int, float):
        kind = numbers.Integral if kinds[0] is int else numbers.Real
        is_number = isinstance(value, kind) and not isinstance(value, bool)
        if is_number and low <= value <= high and abs(value) < math.inf:
            return kinds[0](value)
        rule = "a whole number" if kinds[0] is int else "a number"
        rule += f" from {low:,} to {high:,}" if high < math.inf else f" of at least {low:,}"
    elif isinstance(value, kinds[0]):
        return value
    else:
        rule = f"a {kinds[0].__name__}"
    raise InputError(f"{flag(field.name)} must be {rule}; got {value!r}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options, checked when it is made."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Invert `as_dict`. An option or a choice that we do not know is from a later release."""
        kinds = {field.name: field.type for field in dataclasses.fields(cls)}
        for name, value in saved.items():
            is_choice = typing.get_origin(kinds.get(name)) is Literal
            if name not in kinds or (is_choice and value not in typing.get_args(kinds[name])):
                raise NewerVersionError(f"it has the option {name}={value!r}")
        return cls(**saved)

    def as_dict(self) -> dict[str, Any]:
        """Return the options as keywords."""
        return dataclasses.asdict(self)


@dataclasses.dataclass(frozen=True, kw_only=True)
class EncodingOptions(Options):
    """How bytes become text."""

    encoding: str = option("utf-8", "Encoding of the input files.")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise InputError(f"--encoding: {self.encoding!r} is not a known encoding") from None


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReadingOptions(EncodingOptions):
    """How files become text."""

    column: str | None = option(
        None, "The column of text, or of items, in CSV, TSV, JSON Lines or Parquet."
    )
    literal_quotes: bool = option(False, "Read a table's quote marks as ordinary text.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class EventOptions(Options):
    """How a table with a row for each event becomes sequences of items."""

    group_by: str | None = option(None, "The column whose rows belong together, such as a user's.")
    order_by: str | None = option(None, "The column of the events' times.")
    session_gap: float | None = option(None, "Start anew after a pause of so many minutes.", 0)
    date_order: Literal["auto", "dmy", "mdy", "ymd"] = option(
        "auto", "How to read a date such as 01/02/24."
    )
    names: str | None = option(None, "The column of the items' names, to show beside their ids.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.group_by is None and (self.order_by or self.names):
            raise InputError("--order-by and --names are for an event log, which needs --group-by")
        if self.order_by is None and (self.session_gap is not None or self.date_order != "auto"):
            raise InputError("--session-gap and --date-order need the times; give --order-by")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ItemOptions(Options):
    """Whether the tokens are items. That changes the defaults; docs/items.md has them."""

    items: Literal["auto", "ordered", "unordered"] = option(
        "auto", "The tokens are items, in sequences or in baskets; auto: only with --group-by."
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class VectorFileOptions(EncodingOptions):
    """How a vector file is read."""

    binary: bool | None = option(None, "Whether it is word2vec binary; by default, if named .bin.")
    limit: int | None = option(None, "Read only this many vectors.", 1)
    tokenizer: str | None = option(
        None, "Cut and fold queries to a vector file by this: words or whitespace.", also=Callable
    )
    subwords: bool = option(False, "Fit character n-grams, so that unseen words get vectors.")
    output_vectors: bool = option(False, "Read a model folder's output table, not its vectors.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class EvaluationOptions(EncodingOptions):
    """How questions meet the vocabulary. The defaults are gensim's."""

    restrict_vocab: int = option(300_000, "Use only this many of the most frequent words.", 1)
    case_insensitive: bool = option(True, "Let the most frequent spelling stand for all cases.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class HeldOutOptions(Options):
    """Which held-out items are asked for."""

    last_only: bool = option(False, "Ask only for the last item of each sequence.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class TokenizerOptions(Options):
    """How text becomes tokens."""

    tokenizer: Literal["words", "whitespace"] = option(
        "words",
        "words folds case, segments and drops punctuation; whitespace changes nothing.",
        also=Callable,
    )
    segment: Literal["auto", "yes", "no"] = option(
        "auto", "Cut Chinese, Japanese or Thai into words; auto does unless it already is."
    )
    separator: str | None = option(None, r"Read items, kept exactly, between this: , or \t, say.")
    han_only: bool = option(False, "Keep only words that hold a Han character.")
    simplified: bool = option(False, "Fold Traditional Chinese into Simplified.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.separator == r"\t":
            object.__setattr__(self, "separator", "\t")
        if self.separator in ("", '"') or {"\n", "\r"} & set(self.separator or ""):
            raise InputError(f"--separator cannot be {self.separator!r}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class WordListOptions(Options):
    """Lists of words: files with one on each line or, in Python, any iterable."""

    stopwords: Path | None = option(None, "Remove these words.", also=Iterable | PathLike)
    user_dict: Path | None = option(
        None, "Keep these words whole; in jieba's format.", also=Iterable | PathLike
    )
    list_encoding: str = option("utf-8", "Encoding of those two files.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class PhraseSwitch(Options):
    """Whether to join phrases. In Python, a learned `Phrases` is applied as it is."""

    phrases: bool = option(False, "Learn and join phrases such as new_york.", also=Sized)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.phrases, bool) or hasattr(self.phrases, "passes")):
            raise InputError(f"phrases must be True, False or a Phrases; got {self.phrases!r:.60}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class PhraseOptions(Options):
    """How phrases are learned. Giving any of these turns them on."""

    phrase_scoring: Literal["npmi", "mikolov"] = option("npmi", "How a pair of words is scored.")
    phrase_threshold: float | None = option(
        None, "Join pairs that score above this; by default 0.6, or 10 for mikolov.", -1
    )
    phrase_min_count: int = option(5, "Join only pairs that occur this often.", 1)
    phrase_passes: int = option(1, "Each pass can join the phrases of the one before.", 1, 10)
    connectors: str | None = option(
        None, "Words that may stand inside a phrase, such as of,the.", also=Iterable
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.phrase_scoring == "npmi" and self.threshold >= 1:
            raise InputError(f"--phrase-threshold must be below 1 for npmi; got {self.threshold}")

    @property
    def threshold(self) -> float:
        """The threshold, with its default settled."""
        usual = 0.6 if self.phrase_scoring == "npmi" else 10.0
        return usual if self.phrase_threshold is None else self.phrase_threshold

    @property
    def connector_words(self) -> list[str]:
        """The connectors as a list."""
        words = self.connectors or ()
        return words.replace(",", " ").split() if isinstance(words, str) else list(words)


@dataclasses.dataclass(frozen=True, kw_only=True)
class VocabularyOptions(Options):
    """Which words get a vector."""

    min_count: int = option(5, "Drop words that occur fewer times than this; 1 for items.", 0)
    max_vocab: int | None = option(None, "Keep only this many of the most frequent words.", 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "min_count", max(self.min_count, 1))  # 0 is usual in gensim


@dataclasses.dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    """What is learned, and how. These are saved with the model."""

    architecture: Literal["skipgram", "cbow"] = option(
        "skipgram", "skipgram predicts a word's context; cbow predicts a word from its context."
    )
    objective: Literal["negative", "hierarchical", "softmax"] = option(
        "negative", "Negative sampling, hierarchical softmax, or full softmax for few words."
    )
    dim: int = option(100, "Length of each vector.", 1)
    window: int = option(5, "Farthest context word on each side; 6 for much text.", 1, 10_000)
    negatives: int = option(5, "Negative samples for each pair; 20 for much text.", 1, 10_000)
    shared_negatives: int | None = option(
        None, "Size of the one set of negative samples that each 16 words share.", 1, 10_000
    )
    sampler: Literal["unigram", "log-uniform", "uniform"] = option(
        "unigram", "Distribution of the negative samples."
    )
    exponent: float = option(0.75, "Power that the unigram sampler raises counts to.", -10, 10)
    sample: float | None = option(
        None, "Subsample words above this share, by default 1e-4 for text; 0 keeps all.", 0, 1
    )
    learning_rate: float | None = option(
        None,
        "Starting rate; by default, to suit the corpus and the other settings.",
        1e-12,
        10**6,
    )
    weight_decay: float | None = option(
        None,
        "Each pair shrinks its rows by this times the rate; by default, to suit the corpus.",
        0,
        1,
    )
    seed: int = option(1, "Seed of the starting vectors and of all sampling.", 0, 2**32 - 1)
    subwords: bool = option(False, "Fit character n-grams too, so unseen words get vectors.")
    min_n: int = option(3, "Shortest n-gram. Han words always take 1 and 2.", 1, LONGEST_SPELLING)
    max_n: int = option(6, "Longest n-gram.", 1, LONGEST_SPELLING)
    buckets: int | None = option(
        None, "Rows that the n-grams are hashed into; by default, from the vocabulary.", 1, 10**9
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_n > self.max_n:
            raise InputError(f"--min-n must be at most --max-n; got {self.min_n} and {self.max_n}")
        usual = ModelOptions.min_n, ModelOptions.max_n, None
        if not self.subwords and (self.min_n, self.max_n, self.buckets) != usual:
            raise InputError("--min-n, --max-n and --buckets need --subwords")


@dataclasses.dataclass(frozen=True, kw_only=True)
class MachineOptions(Options):
    """Where the work runs. These belong to the machine, so they are not saved."""

    engine: Literal["auto", "fused", "graph"] = option(
        "auto", "auto takes graph on a GPU, and fused otherwise."
    )
    threads: int | None = option(None, "CPU threads; by default, every usable core.", 1, 1024)


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    """How `train` runs."""

    epochs: int | None = option(None, "Passes over the corpus; by default, more if it is small.", 1)
    freeze: bool = option(False, "Keep the vectors of the --from model's words as they are.")
    hold_out: float = option(
        0.0, "Keep this share of the latest events out, and score recommendations on it.", 0, 0.9
    )
    all_gpus: bool = option(False, "Train on every GPU of this machine, not only the first.")
    resume: bool = option(False, "Go on from the checkpoint of an unfinished run.")
    checkpoint_seconds: float = option(60.0, "Time between checkpoints.", 0)


@dataclasses.dataclass(frozen=True, kw_only=True)
class ExportOptions(Options):
    """What a SavedModel holds."""

    top_k: int = option(10, "How many neighbors the SavedModel gives.", 1, 1000)
    weighted: bool = option(False, "Let rare words weigh more in embed_text.")
    no_text_ops: bool = option(False, "Leave out the words tokenizer's embed_text.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ServeOptions(Options):
    """Where the local endpoint answers."""

    host: str = option("127.0.0.1", "The address to listen on; 0.0.0.0 opens it to the network.")
    port: int = option(8501, "The port; 0 takes any free one.", 0, 65_535)
    name: str = option("word2vec", "The model's name in the URL.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.host:
            raise InputError("--host cannot be empty; 0.0.0.0 listens on every address")
        if not self.name or {"/", ":"} & set(self.name):
            raise InputError(f"--name must be characters other than / and :; got {self.name!r}")


CORPUS_GROUPS = (
    ReadingOptions,
    EventOptions,
    ItemOptions,
    TokenizerOptions,
    WordListOptions,
    PhraseSwitch,
    PhraseOptions,
    VocabularyOptions,
)
TRAIN_GROUPS = *CORPUS_GROUPS, ModelOptions, RunOptions, MachineOptions


def pick(keywords: Mapping[str, Any], *groups: type[Options]) -> dict[str, Any]:
    """Return those keywords that belong to the groups."""
    names = {field.name for group in groups for field in dataclasses.fields(group)}
    return {name: value for name, value in keywords.items() if name in names}


def closest_option(name: str, known: Iterable[str]) -> str | None:
    """Return the known option that a misspelt one, or one of gensim's, stands for."""
    return next(iter(difflib.get_close_matches(GENSIM_OPTIONS.get(name, name), known, n=1)), None)


def parse(keywords: Mapping[str, Any], *groups: type[Options]) -> tuple[Any, ...]:
    """Share keywords out to one checked instance of each group, and refuse any left over."""
    known = [field.name for group in groups for field in dataclasses.fields(group)]
    for name in keywords:
        if name not in known:
            near = closest_option(name, known)
            hint = f"did you mean {near!r}?" if near else f"here they are {', '.join(known)}"
            raise InputError(f"{name!r} is not an option; {hint}")
    return tuple(group(**pick(keywords, group)) for group in groups)


def require_same(fixed: Mapping[str, Any], given: Mapping[str, Any], owner: str) -> None:
    """Refuse given settings that differ from fixed ones, and name the differences."""
    differences = [
        f"{flag(name)} is {value} there and {given[name]} here"
        for name, value in fixed.items()
        if given.get(name, value) != value
    ]
    if differences:
        raise InputError(f"this does not match {owner}: {'; '.join(differences)}")
