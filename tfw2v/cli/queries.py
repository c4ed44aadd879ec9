"""Commands that ask something of trained vectors."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tfw2v
from tfw2v.cli.flags import AsJson, Model, TopK, with_options
from tfw2v.cli.terminal import print_json, print_table, say
from tfw2v.options import EvaluationOptions, VectorFileOptions, pick

if TYPE_CHECKING:
    from tfw2v.vectors.evaluation import Score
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
    found = dict(zip(words, _vectors_for(words, model, options).neighbors(words, k), strict=True))
    if as_json:
        print_json({word: _rounded(neighbors) for word, neighbors in found.items()})
        return
    rows = [
        ("" if place else word, neighbor, f"{cosine:.3f}")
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
    answers = _vectors_for([a, b, c], model, options).most_similar([b, c], [a], k)
    if as_json:
        print_json(_rounded(answers))
    else:
        print_table(("answer", "cosine"), [(word, f"{score:.3f}") for word, score in answers], "<>")


def _score_row(name: str, score: "Score") -> tuple[str, ...]:
    style = ".1%" if score.measure == "accuracy" else ".3f"
    value = "-" if score.value is None else format(score.value, style)
    return (
        name,
        score.measure,
        value,
        f"{score.covered:,} of {score.total:,}",
        f"{score.coverage:.0%}",
    )


def _score_json(score: "Score") -> dict[str, Any]:
    sections = {name: _score_json(section) for name, section in score.sections.items()}
    return dataclasses.asdict(score) | {"coverage": score.coverage, "sections": sections}


@with_options(VectorFileOptions, EvaluationOptions)
def evaluate(
    model: Model,
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Analogies or word pairs.")],
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Score vectors on analogies, or on word pairs that people rated."""
    vectors = tfw2v.load_vectors(model, **pick(options, VectorFileOptions))
    settings = pick(options, EvaluationOptions)
    scores = {str(path): tfw2v.evaluate(vectors, path, **settings) for path in files}
    if as_json:
        print_json({path: _score_json(score) for path, score in scores.items()})
        return
    rows = []
    for path, score in scores.items():
        rows.append(_score_row(Path(path).name, score))
        rows += [_score_row(f"  {name}", part) for name, part in score.sections.items() if name]
    print_table(("file", "measure", "score", "covered", ""), rows, "<<>>>")


@with_options(VectorFileOptions)
def info(model: Model, as_json: AsJson = False, **options: Any) -> None:
    """Show a model's size and settings."""
    from tfw2v.folders import MODEL
    from tfw2v.model.storage import progress_in

    vectors = tfw2v.load_vectors(model, **options)
    vocabulary = vectors.vocabulary
    facts: dict[str, Any] = {"words": len(vectors), "dim": vectors.vector_size}
    if model.is_dir():
        with MODEL.read(model) as saved:
            facts |= {"tokens": int(vocabulary.counts.sum()), "epochs": progress_in(saved).epochs}
            facts |= vocabulary.settings() | saved["options"]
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
