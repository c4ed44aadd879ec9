"""Time and check the graph engine's step on a GPU host that has JAX but no TensorFlow.

    python scripts/gpu_step.py dump CORPUS FOLDER      # where TensorFlow is
    python scripts/gpu_step.py run FOLDER QUESTIONS... # where JAX, numba and orjson are

`dump` saves the StableHLO that TensorFlow compiles, with the corpus's ids. `run` trains with
that very program. Batches are made and moved beforehand, so it times the step alone.
"""

import argparse
import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tfw2v
from tfw2v.options import ModelOptions
from tfw2v.training.block_maker import BlockMaker
from tfw2v.training.blocks import BLOCK, MAX_UPDATE_NORM, Blocks, Rule

EPOCHS, STEP_WORDS = 5, 1 << 21
OPTIONS = ModelOptions(sample=1e-3, learning_rate=0.025)


def dump(corpus_path: Path, folder: Path, dim: int, table_rows: list[int]) -> None:
    """Save the corpus, and one program for each size of table."""
    import tensorflow as tf

    from tfw2v.training.engines.choice import group_size
    from tfw2v.training.engines.graph import Update

    corpus = tfw2v.Corpus.from_files(corpus_path)
    maker, group = BlockMaker(corpus, corpus.vocabulary, OPTIONS), group_size(len(corpus), True)
    rule = Rule(False, False, OPTIONS.negatives, np.zeros(0), np.zeros(0, bool))
    update = Update(rule, xla=True, products=tf.bfloat16)

    @tf.function(jit_compile=True, autograph=False)
    def step(inputs: Any, outputs: Any, decay: Any, *fields: Any) -> Any:
        rate, limit = OPTIONS.rate * decay, MAX_UPDATE_NORM * decay
        *changes, totals = update((inputs, outputs), Blocks(*fields), rate, limit)
        tables = [
            table + sums if rows is None else tf.tensor_scatter_nd_add(table, rows[:, None], sums)
            for table, (rows, sums) in zip((inputs, outputs), changes, strict=True)
        ]
        return *tables, totals

    folder.mkdir(parents=True, exist_ok=True)
    fields = [tf.TensorSpec([group, width], tf.int32) for width in maker.widths]
    for rows in len(corpus.vocabulary), *table_rows:
        table = tf.TensorSpec([rows, dim])
        program = step.experimental_get_compiler_ir(table, table, tf.TensorSpec([]), *fields)
        (folder / f"{rows}-{dim}-{group}.mlir").write_text(program(stage="stablehlo"))
    corpus.save(folder / "corpus")


def compile_step(program: Path) -> Callable[..., Any]:
    """Compile a dumped program so that it updates both tables in place."""
    import jax
    from jax.extend.core import Primitive
    from jax.extend.mlir import ir
    from jax.extend.mlir.dialects import func
    from jax.interpreters import mlir

    def lower(context: Any, *arguments: Any) -> Any:
        module, source = context.module_context, ir.Module.parse(program.read_text())
        results = ir.SymbolTable(source.operation)["main"].type.results
        name = mlir.merge_mlir_modules(module.module, "step", source, module.symbol_table)
        return func.CallOp(results, ir.FlatSymbolRefAttr.get(name), list(arguments)).results

    step = Primitive("step")
    step.multiple_results = True
    totals = jax.core.ShapedArray((2,), np.float32)
    step.def_abstract_eval(lambda inputs, outputs, *_: (inputs, outputs, totals))
    mlir.register_lowering(step, lower)
    return jax.jit(step.bind, donate_argnums=(0, 1))


def make_groups(maker: BlockMaker, group: int) -> list[list[np.ndarray]]:
    """Make every epoch's groups of blocks, in the pipeline's kind of order."""
    random, size, groups = np.random.default_rng(1), len(maker.corpus), []
    for _ in range(EPOCHS):
        for start in random.permutation(range(0, size, STEP_WORDS)):
            blocks = maker(start, min(start + STEP_WORDS, size), random)
            padded = [np.pad(field, [(0, -len(field) % group), (0, 0)]) for field in blocks]
            parts = (np.split(field, len(field) // group) for field in padded)
            groups += map(list, zip(*parts, strict=True))
    return groups


def run(folder: Path, questions: list[Path]) -> None:
    """Train with each dumped program, and print its speed and quality."""
    import jax

    corpus = tfw2v.Corpus.load(folder / "corpus")
    for program in sorted(folder.glob("*.mlir")):
        rows, dim, group = map(int, program.stem.split("-"))
        groups = make_groups(BlockMaker(corpus, corpus.vocabulary, OPTIONS), group)
        decays = np.linspace(1, 0, len(groups), endpoint=False, dtype=np.float32)
        steps = jax.device_put([[decay, *g] for g, decay in zip(groups, decays, strict=True)])
        start = np.random.default_rng(1).uniform(-1 / dim, 1 / dim, (rows, dim))
        fresh = functools.partial(jax.device_put, [start.astype("f"), np.zeros(start.shape, "f")])
        step = compile_step(program)
        jax.block_until_ready(step(*fresh(), *steps[0]))
        tables = jax.block_until_ready(fresh())
        began = time.perf_counter()
        for arguments in steps:
            *tables, _ = step(*tables, *arguments)
        jax.block_until_ready(tables)
        speed = EPOCHS * corpus.tokens_read / (time.perf_counter() - began) / 1e6
        vectors = tfw2v.WordVectors(corpus.vocabulary, tables[0][: len(corpus.vocabulary)])
        scores = [tfw2v.evaluate(vectors, path, restrict_vocab=30_000).value for path in questions]
        print(
            f"{jax.devices()[0].device_kind}, {rows:,} × {dim}, {group * BLOCK:,} tokens a step: "
            f"{speed:.1f} million words/s; scores {np.round(scores, 3)}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["dump", "run"])
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--dim", type=int, default=128)
    parser.add_argument(
        "--rows", type=int, nargs="+", default=[], help="also with tables this long"
    )
    given = parser.parse_args()
    if given.action == "dump":
        dump(*given.paths, given.dim, given.rows)
    else:
        run(given.paths[0], given.paths[1:])
