"""Check and time the graph engine's step on a GPU host that has JAX but no TensorFlow.

    python scripts/gpu_step.py dump CORPUS FOLDER      # in a clone, where TensorFlow is
    python scripts/gpu_step.py run FOLDER QUESTIONS... # where JAX and numba are

For each mode, `dump` saves the StableHLO that TensorFlow compiles. `run` first compares one step of
that very program with the tests' reference, and then trains with it. Batches are made and moved
beforehand, so it times the step alone.
"""

import argparse
import itertools
import json
import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tfw2v
from tfw2v.engines.rule import MAX_UPDATE_NORM
from tfw2v.model import defaults
from tfw2v.model.state import ModelState
from tfw2v.options import ModelOptions
from tfw2v.sampling.block_maker import BlockMaker
from tfw2v.sampling.blocks import BLOCK, Blocks

STEP_WORDS = 1 << 21
MODES = [
    "-".join(filter(None, parts))
    for parts in itertools.product(
        ["skipgram", "cbow"], ["negative", "hierarchical"], ["", "continued"]
    )
] + ["skipgram-negative-defaults"]
reference = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/reference.py"))


class Mode:
    """The benchmark's settings in one mode, such as "cbow-negative-continued"."""

    def __init__(self, name: str, corpus: tfw2v.Corpus, dim: int) -> None:
        architecture, objective, *extras = name.split("-")
        rate = 0.05 if architecture == "cbow" else 0.025
        options = ModelOptions(
            architecture=architecture,
            objective=objective,
            dim=dim,
            sample=1e-3,
            learning_rate=rate,
        )
        if "defaults" in extras:
            options = defaults.model_options({"dim": dim}, corpus.vocabulary)
            rate = defaults.learning_rate(options, corpus.vocabulary)
        self.state = ModelState.new(corpus.vocabulary, options)
        if "continued" in extras:
            self.state.frozen[3::7] = True
            self.state.paces = np.full((2, len(corpus.vocabulary)), 0.9, np.float32)
        self.maker, self.rule = BlockMaker(corpus, self.state.sampling()), self.state.rule()
        self.shapes, self.rate = (self.state.inputs.shape, self.state.outputs.shape), rate
        self.lookups = {"paths": self.rule.paths, "frozen": self.rule.frozen}
        self.lookups["paces"] = self.rule.paces


def dump_program(mode: Mode, group: int) -> dict[str, Any]:
    """Return a mode's StableHLO, and the lookup tables that it takes after its own arguments."""
    import tensorflow as tf

    from tfw2v.engines.graph.update import Update

    update = Update(mode.rule, xla=True, products=tf.bfloat16)

    @tf.function(jit_compile=True, autograph=False)
    def step(inputs: Any, outputs: Any, decay: Any, *fields: Any) -> Any:
        rate, limit = mode.rate * decay, MAX_UPDATE_NORM * decay
        *changes, totals = update((inputs, outputs), Blocks(*fields), rate, limit)
        tables = [
            table + sums if rows is None else tf.tensor_scatter_nd_add(table, rows[:, None], sums)
            for table, (rows, sums) in zip((inputs, outputs), changes, strict=True)
        ]
        return *tables, totals

    fields = [tf.zeros([group, width], tf.int32) for width in mode.maker.widths]
    arguments = *map(tf.zeros, mode.shapes), tf.ones([]), *fields
    traced = step.get_concrete_function(*arguments)
    variables = {id(variable.handle): variable.numpy() for variable in traced.variables}
    lookups = [
        next(name for name, table in mode.lookups.items() if np.array_equal(table, value))
        for value in (variables[id(handle)] for handle in traced.captured_inputs)
    ]
    program = step.experimental_get_compiler_ir(*arguments)(stage="stablehlo")
    return {"program": program, "lookups": lookups}


def dump(corpus_path: Path, folder: Path, dim: int, modes: list[str]) -> None:
    """Save the corpus, compressed for the journey, and each mode's program."""
    from tfw2v.engines.placement import group_size

    corpus = tfw2v.Corpus.from_files(corpus_path)
    group = group_size(len(corpus), gpu=True)
    folder.mkdir(parents=True, exist_ok=True)
    arrays = {"counts": corpus.vocabulary.counts, "ids": corpus.ids, "offsets": corpus.offsets}
    np.savez_compressed(folder / "corpus.npz", **arrays)
    facts = {
        "words": corpus.vocabulary.words,
        "sizes": [corpus.tokens_read, corpus.tokens_stopped, corpus.longest_sentence],
        "dim": dim,
        "group": group,
        "modes": {name: dump_program(Mode(name, corpus, dim), group) for name in modes},
    }
    (folder / "programs.json").write_text(json.dumps(facts))


def compile_step(program: str) -> Callable[..., Any]:
    """Compile a dumped program so that it updates both tables in place."""
    import jax
    from jax.extend.core import Primitive
    from jax.extend.mlir import ir
    from jax.extend.mlir.dialects import func
    from jax.interpreters import mlir

    def lower(context: Any, *arguments: Any) -> Any:
        module, source = context.module_context, ir.Module.parse(program)
        results = ir.SymbolTable(source.operation)["main"].type.results
        name = mlir.merge_mlir_modules(module.module, "step", source, module.symbol_table)
        return func.CallOp(results, ir.FlatSymbolRefAttr.get(name), list(arguments)).results

    step = Primitive("step")
    step.multiple_results = True
    totals = jax.core.ShapedArray((2,), np.float32)
    step.def_abstract_eval(lambda inputs, outputs, *_: (inputs, outputs, totals))
    mlir.register_lowering(step, lower)
    return jax.jit(step.bind, donate_argnums=(0, 1))


def in_groups(blocks: Blocks, group: int) -> list[tuple[np.ndarray, ...]]:
    """Cut a batch into groups, padding the last."""
    padded = [np.pad(field, [(0, -len(field) % group), (0, 0)]) for field in blocks]
    return list(zip(*(np.split(field, len(field) // group) for field in padded), strict=True))


def error_of_one_step(mode: Mode, step: Callable[..., Any], group: int) -> float:
    """Return the step's distance from the reference's, as a share of the reference's change."""
    random = np.random.default_rng(0)
    blocks = Blocks(*(field[:1] for field in mode.maker(0, len(mode.maker.corpus) // 9, random)))
    tables = [random.normal(0, 0.3, shape).astype("f") for shape in mode.shapes]
    wanted = reference["update"](*tables, blocks, mode.rule, mode.rate)
    got = step(*tables, np.float32(1), *in_groups(blocks, group)[0])
    return max(
        np.linalg.norm(got[n] - wanted[n]) / np.linalg.norm(wanted[n] - tables[n]) for n in (0, 1)
    )


def train(mode: Mode, step: Callable[..., Any], group: int, epochs: int) -> tuple[Any, float]:
    """Return the trained input table, and the seconds that the steps took."""
    import jax

    random, size, groups = np.random.default_rng(1), len(mode.maker.corpus), []
    for _ in range(epochs):  # in the pipeline's kind of order
        for start in random.permutation(range(0, size, STEP_WORDS)):
            groups += in_groups(mode.maker(start, min(start + STEP_WORDS, size), random), group)
    decays = np.linspace(1, 0, len(groups), endpoint=False, dtype=np.float32)
    steps = jax.device_put([[decay, *g] for g, decay in zip(groups, decays, strict=True)])
    tables = [mode.state.inputs, mode.state.outputs]
    jax.block_until_ready(
        step(*jax.device_put([table.copy() for table in tables]), *steps[0])
    )  # it may compile again
    tables = jax.block_until_ready(jax.device_put(tables))
    began = time.perf_counter()
    for arguments in steps:
        *tables, _ = step(*tables, *arguments)
    jax.block_until_ready(tables)
    seconds = time.perf_counter() - began
    return np.asarray(tables[0]), seconds


def run(folder: Path, questions: list[Path], epochs: int) -> None:
    """Print each dumped mode's error, speed and quality. Exit with 1 if any step is wrong."""
    import jax

    jax.config.update("jax_enable_x64", True)  # the lookup tables are int64
    facts, arrays = (
        json.loads((folder / "programs.json").read_text()),
        np.load(folder / "corpus.npz"),
    )
    vocabulary = tfw2v.Vocabulary(facts["words"], arrays["counts"])
    corpus = tfw2v.Corpus(vocabulary, arrays["ids"], arrays["offsets"], *facts["sizes"])
    group, errors = facts["group"], []
    print(f"{jax.devices()[0].device_kind}, dim {facts['dim']}, {group * BLOCK:,} tokens a step")
    for name, dumped in facts["modes"].items():
        mode, compiled = Mode(name, corpus, facts["dim"]), compile_step(dumped["program"])
        tables = [mode.lookups[lookup] for lookup in dumped["lookups"]]
        lookups = jax.device_put([t.astype(np.int64) if t.dtype == np.int32 else t for t in tables])

        def step(*arguments: Any, compiled: Any = compiled, lookups: Any = lookups) -> Any:
            # TensorFlow leaves an empty argument out, as the negatives are under a tree.
            return compiled(*(argument for argument in arguments if argument.size), *lookups)

        errors.append(error_of_one_step(mode, step, group))
        table, seconds = train(mode, step, group, epochs)
        vectors = mode.state.with_tables(table, mode.state.outputs).vectors()
        scores = [tfw2v.evaluate(vectors, path, restrict_vocab=30_000).value for path in questions]
        print(
            f"{name}: {errors[-1]:.2%} from the reference; "
            f"{epochs * corpus.tokens_read / seconds / 1e6:.1f} million words/s; "
            f"scores {[score and round(score, 3) for score in scores]}",
            flush=True,
        )
    sys.exit(not all(error < 0.01 for error in errors))  # bfloat16 has 8 bits


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["dump", "run"])
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--dim", type=int, default=128, help="for dump")
    parser.add_argument("--modes", nargs="+", default=MODES, help="for dump")
    parser.add_argument("--epochs", type=int, default=5, help="for run")
    given = parser.parse_args()
    if given.action == "dump":
        dump(*given.paths, given.dim, given.modes)
    else:
        run(given.paths[0], given.paths[1:], given.epochs)
