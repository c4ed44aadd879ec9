"""Commands that ask something of trained vectors."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tfw2v
from tfw2v.cli.flags import AsJson, Model, TopK, with_options
from tfw2v.cli.terminal import print_json, print_table
from tfw2v.console import say
from tfw2v.errors import UnknownWordError
from tfw2v.options import ModelOptions, VectorFileOptions

if TYPE_CHECKING:
    from tfw2v.vectors.word_vectors import Neighbors, WordVectors


def _vectors_for(words: list[str], model: Path, options: dict[str, Any]) -> "WordVectors":
    vectors = tfw2v.load_vectors(model, **options)
    for word in words if vectors.subwords else []:
        if word not in vectors and vectors.has_vector(word):
            say(f"{word} is not in the vocabulary, so its vector comes from its n-grams")
    return vectors


def _rounded(neighbors: "Neighbors") -> "Neighbors":
    return [(word, round(score, 6)) for word, score in neighbors]


@with_options(VectorFileOptions)
def similar(
    model: Model,
    words: Annotated[list[str], typer.Argument(metavar="WORD")],
    k: TopK = 10,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Show the nearest words to each word."""
    vectors = _vectors_for(words, model, options)
    known = [word for word in words if vectors.has_vector(word)]
    for word in (word for word in words if word not in known):
        try:
            vectors.vocabulary.id_of(word)
        except UnknownWordError as error:
            if not known:
                raise
            say(str(error))
    found = dict(zip(known, vectors.neighbors(known, k), strict=True))
    label = vectors.vocabulary.label
    if as_json:
        print_json({word: _rounded(neighbors) for word, neighbors in found.items()})
        return
    rows = [
        ("" if place else label(word), label(neighbor), f"{cosine:.3f}")
        for word, neighbors in found.items()
        for place, (neighbor, cosine) in enumerate(neighbors)
    ]
    print_table(("word", "neighbor", "cosine"), rows, "<<>")


@with_options(VectorFileOptions)
def analogy(
    model: Model,
    a: Annotated[str, typer.Argument(metavar="A")],
    b: Annotated[str, typer.Argument(metavar="B")],
    c: Annotated[str, typer.Argument(metavar="C")],
    k: TopK = 10,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """A is to B as C is to what?"""
    vectors = _vectors_for([a, b, c], model, options)
    answers = vectors.most_similar([b, c], [a], k)
    if as_json:
        print_json(_rounded(answers))
    else:
        rows = [(vectors.vocabulary.label(word), f"{score:.3f}") for word, score in answers]
        print_table(("answer", "cosine"), rows, "<>")


@with_options(VectorFileOptions)
def recommend(
    model: Model,
    items: Annotated[
        list[str] | None, typer.Argument(metavar="ITEM", help="A history, the latest last.")
    ] = None,
    k: TopK = 10,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Show the items that go best with a history or a basket."""
    vectors, items = tfw2v.load_vectors(model, **options), items or []
    if unknown := [item for item in items if item not in vectors]:
        say(f"Skipped, as the model does not know them: {', '.join(unknown)}")
    if len(unknown) == len(items):
        say("With no known item to go by, these are the most popular")
    (found,), names = vectors.recommend([items], k), vectors.vocabulary.names
    if as_json:
        print_json([(*pair, names.get(pair[0])) if names else pair for pair in _rounded(found)])
    else:
        rows = [(vectors.vocabulary.label(item), f"{score:.3f}") for item, score in found]
        print_table(("item", "score"), rows, "<>")


@with_options(VectorFileOptions)
def info(model: Model, as_json: AsJson = False, **options: Any) -> None:
    """Show a model's size and settings."""
    from tfw2v.folders import MODEL
    from tfw2v.model import defaults
    from tfw2v.model.storage import progress_in

    vectors = tfw2v.load_vectors(model, **options)
    vocabulary = vectors.vocabulary
    facts: dict[str, Any] = {"words": len(vectors), "dim": vectors.vector_size}
    if model.is_dir():
        with MODEL.read(model) as saved:
            facts |= {"tokens": int(vocabulary.counts.sum()), "epochs": progress_in(saved).epochs}
            used = defaults.settled(ModelOptions.from_saved(saved["options"]), vocabulary).as_dict()
            is_format_1 = "weight_decay" not in saved["options"]  # it had other defaults
            facts |= vocabulary.settings() | (saved["options"] if is_format_1 else used)
    facts["first_words"] = vocabulary.words[:10]
    if as_json:
        print_json(facts)
        return
    facts["first_words"] = " ".join(facts["first_words"])
    rows = [
        (name, str(value))
        for name, value in facts.items()
        if value is not None and value is not False
    ]
    print_table(rows[0], rows[1:], "<<")


def phrases(
    folder: Annotated[Path, typer.Argument(metavar="MODEL", help="A model or corpus folder.")],
    k: Annotated[int | None, typer.Option("-k", min=1, help="Show only the best few.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the phrases that were learned, with their scores."""
    from tfw2v.folders import CORPUS

    saved = tfw2v.Corpus.load(folder) if CORPUS.holds(folder) else tfw2v.load_vectors(folder)
    scores = list(saved.vocabulary.phrases.scores.items())[:k]
    if as_json:
        print_json(dict(scores))
    else:
        print_table(("phrase", "score"), [(name, f"{score:.3f}") for name, score in scores], "<>")
