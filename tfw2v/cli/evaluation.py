"""The `evaluate` command: on questions about words, or on held-out events."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tfw2v
from tfw2v.cli.flags import AsJson, Model, with_options
from tfw2v.cli.terminal import print_json, print_table
from tfw2v.console import say
from tfw2v.options import (
    EvaluationOptions,
    EventOptions,
    HeldOutOptions,
    ItemOptions,
    ReadingOptions,
    VectorFileOptions,
    pick,
)

if TYPE_CHECKING:
    from tfw2v.vectors.evaluation import Score
    from tfw2v.vectors.hit_rates import RecommendationReport

_FOR_EVENTS = ReadingOptions, EventOptions, ItemOptions, HeldOutOptions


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
    kinds = {name: kind.value for name, kind in score.kinds.items()}
    return dataclasses.asdict(score) | kinds | {"coverage": score.coverage, "sections": sections}


def _print_scores(scores: dict[str, "Score"], as_json: bool) -> None:
    if as_json:
        print_json({path: _score_json(score) for path, score in scores.items()})
        return
    rows = []
    for path, score in scores.items():
        rows.append(_score_row(Path(path).name, score))
        parts = score.kinds | score.sections
        rows += [_score_row(f"  {name}", part) for name, part in parts.items() if name]
    print_table(("file", "measure", "score", "covered", ""), rows, "<<>>>")


def _print_report(report: "RecommendationReport", as_json: bool) -> None:
    if as_json:
        scores = {name: score._asdict() for name, score in report.scores.items()}
        print_json(dataclasses.asdict(report) | {"scores": scores})
    else:
        print(report)
    if "counting" not in report.scores:
        say("To see a counting rule beside these, give the training events with --trained-on")


@with_options(VectorFileOptions, EvaluationOptions, *_FOR_EVENTS)
def evaluate(
    model: Model,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="Analogies, pairs, or held-out events.")
    ],
    trained_on: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="The events for a counting rule; may repeat."),
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Score vectors on analogies or rated pairs, or recommendations on held-out events."""
    vectors = tfw2v.load_vectors(model, **pick(options, VectorFileOptions))
    for_events = pick(options, *_FOR_EVENTS)
    if vectors.vocabulary.item_order or trained_on or for_events.keys() - {"encoding"}:
        report = tfw2v.evaluate_recommendations(vectors, files, trained_on or None, **for_events)
        _print_report(report, as_json)
    else:
        settings = pick(options, EvaluationOptions)
        scores = {str(path): tfw2v.evaluate(vectors, path, **settings) for path in files}
        _print_scores(scores, as_json)
