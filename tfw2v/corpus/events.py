"""A corpus from an event log."""

from typing import Any

from tfw2v.corpus.building import CorpusBuilder, CorpusFields
from tfw2v.corpus.held_out import Case, HeldOut
from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.errors import InputError, require_package
from tfw2v.files import naming_tmpdir
from tfw2v.options import CORPUS_GROUPS, EventOptions, ReadingOptions, TokenizerOptions, parse, pick


@naming_tmpdir()
def read_events(
    source: Any, known: Vocabulary | None, options: dict[str, Any], late_share: float
) -> tuple[CorpusFields, list[Case]]:
    """Return the fields of a `Corpus`, and what was held out of it."""
    parse(options, *CORPUS_GROUPS)
    if cutting := pick(options, TokenizerOptions):
        raise InputError(f"an event's cell is one item, so {', '.join(cutting)} cannot apply")
    if known is not None and known.has_counts and known.tokenizer.folds:
        raise InputError("the model was trained on text, so an event log does not go with it")
    require_package("duckdb", "event logs")
    from tfw2v.text.reading.events import open_log

    reading = ReadingOptions(**pick(options, ReadingOptions))
    with open_log(source, reading, EventOptions(**pick(options, EventOptions))) as log:
        if options.get("items", "auto") == "auto" and not (known is not None and known.item_order):
            options = options | {"items": "ordered" if log.has_order() else "unordered"}
        held_out = HeldOut(log.items)
        sequences = held_out.watch(log.sequences(late_share))
        fields = CorpusBuilder(options, known).from_sequences(log.items, sequences, log.names)
    return fields, held_out.cases
