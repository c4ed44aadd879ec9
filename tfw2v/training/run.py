"""The short way: from text to a fitted model in one call. The command line calls it too."""

import contextlib
import dataclasses
import gc
import logging
import os
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import keras
import tensorflow as tf

from tfw2v.console import showing_log
from tfw2v.corpus.corpus import Corpus
from tfw2v.corpus.opening import open_corpus, open_holding_out
from tfw2v.corpus.vocabulary import Vocabulary
from tfw2v.distributed.cluster import is_chief_task, scope_for_run
from tfw2v.engines.placement import Callbacks
from tfw2v.errors import InputError, require_type
from tfw2v.export.projector import check_projector_folder, export_projector
from tfw2v.files import PathLike, claiming
from tfw2v.folders import MODEL
from tfw2v.keywords import TrainKeywords
from tfw2v.machine import has_nvidia_gpu
from tfw2v.model import defaults, storage
from tfw2v.model.keras.callbacks.monitoring import TrainingCurves
from tfw2v.model.keras.saving import load_model
from tfw2v.model.keras.word2vec import Word2Vec
from tfw2v.model.state import ModelState, Progress
from tfw2v.option_names import for_the_reader
from tfw2v.options import (
    CORPUS_GROUPS,
    TRAIN_GROUPS,
    MachineOptions,
    ModelOptions,
    RunOptions,
    VocabularyOptions,
    parse,
    pick,
)
from tfw2v.signatures import listing_options
from tfw2v.training import checkpoints
from tfw2v.training.continuing import extend_model, inherited_options
from tfw2v.training.fit_report import reporting
from tfw2v.training.output import Output
from tfw2v.vectors.drift import measure_drift
from tfw2v.vectors.formats.readers import UndecodableWordError
from tfw2v.vectors.hit_rates import Question, questions_of, score_questions
from tfw2v.vectors.loading import load_vectors
from tfw2v.vectors.subwords import Ngrams
from tfw2v.vectors.word_vectors import WordVectors

_log = logging.getLogger(__name__)

_MOST_UNCOLLECTED_BYTES, _MOST_UNCOLLECTED_MODELS = 1 << 22, 4
_sizes: weakref.WeakKeyDictionary[Word2Vec, int] = weakref.WeakKeyDictionary()


@listing_options(*TRAIN_GROUPS)
def train(
    source: Any,
    output: PathLike | None = None,
    *,
    start_from: Word2Vec | WordVectors | PathLike | None = None,
    logdir: PathLike | None = None,
    callbacks: Sequence[keras.callbacks.Callback] | None = None,
    verbose: int = 1,
    **options: Unpack[TrainKeywords],
) -> Word2Vec:
    """Train, and return the fitted model.

    Args:
        source: Files, texts, lists of tokens, a DataFrame, a `Corpus` or a saved one's folder.
        output: A model folder to write. The run then checkpoints beside it.
        start_from: A model or vectors to continue from, or the path of either.
        logdir: A folder for TensorBoard's curves and projector.
        callbacks: Keras callbacks for the fit.
        verbose: 0 hides the settings that were chosen, and the progress.
        **options: Those of `tfw2v train`, with underscores.
    """
    parse(options, *TRAIN_GROUPS)
    _check_arguments(RunOptions(**pick(options, RunOptions)), output, start_from, logdir)
    _free_earlier_models()
    with contextlib.ExitStack() as held:
        if verbose:
            held.enter_context(showing_log())
        if output is not None and is_chief_task():
            held.enter_context(claiming(output))
        watchers = [*(callbacks or []), *([TrainingCurves(logdir)] if logdir else [])]
        model = _train(source, output, start_from, watchers, bool(verbose), dict(options))
    if logdir and model.placement.is_chief:
        export_projector(model.vectors, logdir)
    return model


def _train(
    source: Any,
    output: PathLike | None,
    start_from: Word2Vec | WordVectors | PathLike | None,
    callbacks: Callbacks,
    verbose: bool,
    options: dict[str, Any],
) -> Word2Vec:
    run = RunOptions(**pick(options, RunOptions))
    scope = scope_for_run(run.all_gpus)  # first, as a cluster is joined before any other work
    settings = pick(options, ModelOptions, MachineOptions)
    old = None if start_from is None else _open(start_from, options.get("encoding", "utf-8"))
    settings = settings if old is None else inherited_options(old, settings)
    known = None if old is None else old.vocabulary
    corpus, questions = _read(source, known, pick(options, *CORPUS_GROUPS), run.hold_out)

    with scope:
        model = _compiled_model(old, corpus, run.freeze, settings)
    model.placement.require_same(
        lambda: {"resume": run.resume, "freeze": run.freeze, "output": output is not None}
    )
    epochs = run.epochs or defaults.epochs(model.options, model.vocabulary)

    def fit(dataset: tf.data.Dataset, ours: Callbacks) -> None:
        _report_choices(model, epochs, settings.get("engine"))
        _fit(model, dataset, corpus.tokens_read, epochs, [*ours, *callbacks], verbose)

    if output is None:
        fit(model.method.dataset(corpus), [])
    else:
        in_place = isinstance(start_from, str | os.PathLike) and _is_same(start_from, output)
        request = _request(model, run, pick(options, ModelOptions, VocabularyOptions), in_place)
        target = Output(output, model, corpus, dataclasses.replace(run, epochs=epochs), request)
        if run.resume and target.is_finished():
            _log.info("%s is already the result of this run, so it stays as it is", output)
            return _finished_model(model, old if in_place else None, output, options)
        target.fit_and_save(fit)
    if old is not None:
        _report_drift(old if isinstance(old, WordVectors) else old.vectors(), model.vectors)
    if questions:
        model.report = score_questions(model.vectors, questions, corpus)
        if verbose:
            print(model.report, flush=True)  # noqa: T201 (it is what `hold_out` asks for)
        advice = "This model has not seen the latest events; to serve one, train without --hold-out"
        _log.info(for_the_reader(advice))
    return model


def _read(
    source: Any, known: Vocabulary | None, options: dict[str, Any], hold_out: float
) -> tuple[Corpus, list[Question]]:
    if hold_out:
        corpus, cases = open_holding_out(source, known, options, hold_out)
        questions = questions_of(cases, ordered=corpus.vocabulary.item_order == "ordered")
    else:
        corpus, questions = open_corpus(source, known, options), []
    _log.info("Read %s", corpus.summary())
    return corpus, questions


def _free_earlier_models() -> None:
    """Collect the models of earlier calls, if they are large or many.

    Keras ties a model into reference cycles. Python would get round to those only after a quarter
    as many new objects as TensorFlow has, and it does not count the bytes that they hold.
    """
    if sum(_sizes.values()) > _MOST_UNCOLLECTED_BYTES or len(_sizes) >= _MOST_UNCOLLECTED_MODELS:
        gc.collect()


def _compiled_model(
    old: ModelState | WordVectors | None, corpus: Corpus, freeze: bool, settings: dict[str, Any]
) -> Word2Vec:
    if old is None:
        model = Word2Vec(corpus.vocabulary, **settings)
    else:
        model = extend_model(old, corpus.vocabulary, freeze=freeze, **settings)
    model.compile()
    _sizes[model] = sum(4 * table.shape.num_elements() for table in model.tables)
    return model


def _is_same(first: PathLike, second: PathLike) -> bool:
    return Path(first).resolve() == Path(second).resolve()


def _request(
    model: Word2Vec, run: RunOptions, given: dict[str, Any], in_place: bool
) -> dict[str, Any]:
    """Describe a run. One that replaces its own start cannot be known by that start."""
    start = None if in_place else model.identity()
    return {"options": repr(sorted(given.items())), "run": [run.epochs, run.freeze], "start": start}


def _finished_model(
    model: Word2Vec, old: ModelState | WordVectors | None, output: PathLike, options: dict[str, Any]
) -> Word2Vec:
    if isinstance(old, ModelState):
        model = Word2Vec(old, **pick(options, MachineOptions))
        model.compile()
        return model
    placement = model.placement  # other workers need not see the chief's disk
    state = storage.load(output) if placement.is_chief else model.state()
    model.set_weights([placement.from_chief(table) for table in (state.inputs, state.outputs)])
    model.progress = placement.gather(state.progress)[0]
    return model


def _check_arguments(
    run: RunOptions, output: PathLike | None, start_from: object, logdir: PathLike | None
) -> None:
    if run.freeze and start_from is None:
        raise InputError("--freeze holds the words of an older model; name it with --from")
    if run.resume and output is None:
        raise InputError("--resume needs the --output of the run to go on with")
    if output is not None:
        storage.check_target(output)
        MODEL.check_target(checkpoints.checkpoint_folder(output))
    if logdir:
        check_projector_folder(logdir)
        if output is not None and Path(logdir).resolve().is_relative_to(Path(output).resolve()):
            raise InputError("--logdir must lie outside the model folder")


def _open(old: Word2Vec | WordVectors | PathLike, encoding: str) -> ModelState | WordVectors:
    if not isinstance(old, str | os.PathLike):
        require_type(old, Word2Vec | WordVectors, "a Word2Vec, WordVectors or a path")
        return old.state() if isinstance(old, Word2Vec) else old
    if os.path.isdir(old):
        return storage.load(old)
    if os.fspath(old).endswith(".keras"):
        return load_model(old).state()
    try:  # published vectors are UTF-8, whatever the new text is in
        return load_vectors(old)
    except UndecodableWordError:
        return load_vectors(old, encoding=encoding)


def _report_choices(model: Word2Vec, epochs: int, wanted_engine: str | None) -> None:
    options = model.options
    _log.info("Using %s", defaults.summary(options, model.vocabulary, epochs))
    if options.buckets and 4 * options.buckets < (
        usual := Ngrams.usual_buckets(len(model.vocabulary))
    ):
        _log.warning("That is few buckets for these words; a new model gets %s", f"{usual:,}")
    _log.info("Training with %s on %s", model.method.name, model.placement.describe())
    if wanted_engine != "fused" and has_nvidia_gpu() and not tf.config.list_physical_devices("GPU"):
        _log.warning(
            "This machine has a GPU that TensorFlow cannot use. "
            "The `gpu` extra installs its CUDA libraries; docs/scaling.md says how"
        )


def _fit(
    model: Word2Vec,
    dataset: tf.data.Dataset,
    words: int,
    epochs: int,
    callbacks: Callbacks,
    verbose: bool,
) -> None:
    """Run from wherever the optimizer's step count stands."""
    steps_done = int(model.optimizer.iterations.numpy())
    epoch, step = divmod(steps_done, len(dataset))
    model.progress = Progress(model.progress.epochs + epoch, model.progress.passes + epoch)
    if epoch or step:
        _log.info("Resuming at %.1f%% of the run", 100 * (epoch + step / len(dataset)) / epochs)
    with contextlib.ExitStack() as held:
        held.enter_context(model.schedule.spanning(epochs, len(dataset), words / len(dataset)))
        if verbose:
            report = held.enter_context(reporting(epochs, steps_done, epochs * len(dataset)))
            callbacks = [*callbacks, report]
        keywords = {"callbacks": callbacks, "verbose": 0}
        if step:
            model.fit(dataset.skip(step), initial_epoch=epoch, epochs=epoch + 1, **keywords)
        model.fit(dataset, initial_epoch=epoch + bool(step), epochs=epochs, **keywords)
    if model.options.subwords:
        _log.info("Fitting the n-grams")
    model.finish_vectors()


def _report_drift(old: WordVectors, new: WordVectors) -> None:
    moved = measure_drift(old, new)
    farthest = ", ".join(f"{word} ({distance:.2f})" for word, distance in moved.farthest)
    _log.info(
        "Added %s words, making %s; the %s old ones moved by a mean cosine distance of %.3f%s",
        f"{len(new) - len(old):,}",
        f"{len(new):,}",
        f"{len(old):,}",
        moved.mean,
        farthest and f", most of all {farthest}",
    )
